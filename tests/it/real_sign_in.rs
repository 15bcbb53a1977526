//! Each kind of sign-in reaches the model from inside the sandbox with no set-up. Every credential here is made up.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rivals::mission::{Interruption, Timestamp};
use serde_json::json;

use crate::mocks::{Model, Request, Sealed, Turn, sealed};
use crate::real_conformance::pass;
use crate::support::seat::{Seat, until_exists};
use crate::support::{assert_has, put};

fn claude_without_a_key(sealed: &Sealed) -> Seat {
    let mut seat = Seat::real(sealed, "claude");
    seat.env.remove("ANTHROPIC_API_KEY");
    seat
}

/// The last request of a run that has to succeed.
#[track_caller]
fn request(seat: &Seat, model: &Model) -> Request {
    model.script("", [pass()]);
    seat.ask("Go.", None).verdict();
    model.requests("").pop().unwrap()
}

fn save_login(seat: &Seat, ends: Timestamp) {
    let tokens = json!({"claudeAiOauth": {
        "accessToken": "dummy-saved-token", "refreshToken": "dummy-saved-refresh", "expiresAt": ends.as_millisecond(),
        "scopes": ["user:inference", "user:profile"], "subscriptionType": "max",
    }});
    put(&seat.home.join(".claude/.credentials.json"), tokens.to_string());
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_codes_login_is_renewed_when_it_has_run_out() {
    sealed(|sealed| {
        let seat = claude_without_a_key(sealed);
        let [certificate, key] = ["certificate.pem", "key.pem"].map(|name| seat.home.join(name));
        let mut openssl = Command::new("openssl");
        openssl.args("req -x509 -newkey rsa:2048 -nodes -subj /CN=mock -addext".split(' '));
        openssl.arg("subjectAltName=DNS:platform.claude.com").arg("-out").arg(&certificate).arg("-keyout").arg(&key);
        assert!(openssl.output().unwrap().status.success());
        let mut server = Command::new("python3");
        server.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mocks/token_server.py")).args([&certificate, &key]);
        let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let proxy = format!("http://127.0.0.1:{port}");
        let env = json!({"HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1", "NODE_EXTRA_CA_CERTS": certificate});
        put(&seat.home.join(".claude/settings.json"), json!({"env": env}).to_string());

        let outcome = std::panic::catch_unwind(|| {
            save_login(&seat, Timestamp::now() + std::time::Duration::from_hours(1));
            assert_eq!(request(&seat, &sealed.model).headers["authorization"], "Bearer dummy-saved-token");

            let wait = Turn::shell("touch waiting; until [ -e expired ]; do sleep 0.05; done");
            sealed.model.script("", [wait, Turn::Error(401), Turn::Error(401)]);
            let cut_short = std::thread::scope(|scope| {
                let run = scope.spawn(|| seat.ask("Go.", None));
                until_exists(&seat.worktree.join("waiting"));
                save_login(&seat, Timestamp::UNIX_EPOCH + std::time::Duration::from_secs(1));
                put(&seat.worktree.join("expired"), "");
                run.join().unwrap()
            });
            assert_eq!(*cut_short.interruption(), Interruption::Stopped, "a token that ends mid-run needs no person");

            assert_eq!(request(&seat, &sealed.model).headers["authorization"], "Bearer dummy-renewed-token");
            assert_has(&fs::read_to_string(seat.home.join(".claude/.credentials.json")).unwrap(), "renewed-refresh");
        });
        server.kill().unwrap();
        server.wait().unwrap();
        outcome.unwrap();
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_carries_on_after_the_person_changes_from_a_key_to_a_login() {
    sealed(|sealed| {
        let mut seat = Seat::real(sealed, "claude");
        sealed.model.script("", [pass(), pass()]);
        let first = seat.ask("Go.", None);
        seat.env.remove("ANTHROPIC_API_KEY");
        save_login(&seat, Timestamp::now() + std::time::Duration::from_hours(1));
        seat.ask("Go on.", first.conversation()).verdict();
        assert_eq!(sealed.model.requests("Go on.")[0].headers["authorization"], "Bearer dummy-saved-token");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_codes_key_helper_may_use_a_store_that_agents_cannot_read() {
    sealed(|sealed| {
        let seat = claude_without_a_key(sealed);
        put(&seat.home.join(".password-store/claude"), "dummy-helper-key\n");
        put(&seat.home.join(".claude/settings.json"), r#"{"apiKeyHelper": "cat ~/.password-store/claude"}"#);
        assert_eq!(request(&seat, &sealed.model).headers["x-api-key"], "dummy-helper-key");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_takes_a_gateway_and_a_model_from_its_own_settings() {
    sealed(|sealed| {
        let mut seat = claude_without_a_key(sealed);
        seat.env.remove("ANTHROPIC_BASE_URL");
        let env = json!({"ANTHROPIC_BASE_URL": sealed.model.url, "ANTHROPIC_AUTH_TOKEN": "dummy-gateway-token"});
        let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]});
        put(
            &seat.home.join(".claude/settings.json"),
            json!({"env": env, "model": "own-7a7a", "hooks": hooks}).to_string(),
        );
        let request = request(&seat, &sealed.model);
        assert_eq!(request.headers["authorization"], "Bearer dummy-gateway-token");
        assert_has(&request.body, "own-7a7a");
        assert_eq!(seat.read("hooked"), None);
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_signs_for_bedrock_with_the_profile_in_the_aws_folder() {
    sealed(|sealed| {
        let mut seat = claude_without_a_key(sealed);
        let profile = "[default]\naws_access_key_id = DUMMYACCESSKEY\naws_secret_access_key = dummy-secret\n";
        put(&seat.home.join(".aws/credentials"), profile);
        let variables = [
            ("CLAUDE_CODE_USE_BEDROCK", "1"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("ANTHROPIC_BEDROCK_BASE_URL", &sealed.model.url),
            ("AWS_ENDPOINT_URL", &sealed.model.url),
        ];
        seat.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        // The mock does not speak Bedrock's framing, so only the request is looked at.
        sealed.model.refuse(Some(400));
        seat.ask("Go.", None);
        assert_has(&sealed.model.requests("Go.")[0].headers["authorization"], "Credential=DUMMYACCESSKEY/");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_reaches_vertex_through_a_gateway() {
    sealed(|sealed| {
        let mut seat = claude_without_a_key(sealed);
        let variables = [
            ("CLAUDE_CODE_USE_VERTEX", "1"),
            ("CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"),
            ("CLOUD_ML_REGION", "us-east5"),
            ("ANTHROPIC_VERTEX_PROJECT_ID", "made-up"),
            ("ANTHROPIC_VERTEX_BASE_URL", &sealed.model.url),
        ];
        seat.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        assert_has(&request(&seat, &sealed.model).path, "/projects/made-up/");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn codex_uses_its_saved_login_and_its_commands_cannot_read_it() {
    sealed(|sealed| {
        let seat = Seat::real(sealed, "codex");
        let config = seat.home.join(".codex/config.toml");
        put(
            &config,
            fs::read_to_string(&config).unwrap().replace("env_key = 'MOCK_API_KEY'", "requires_openai_auth = true"),
        );
        put(&seat.home.join(".codex/auth.json"), r#"{"OPENAI_API_KEY": "dummy-saved-key"}"#);
        sealed.model.script("", [Turn::shell("cat ~/.codex/auth.json")]);
        let request = request(&seat, &sealed.model);
        assert_eq!(request.headers["authorization"], "Bearer dummy-saved-key");
        assert_has(&request.body, "Permission denied");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn codex_uses_a_token_and_headers_that_are_written_in_its_config() {
    sealed(|sealed| {
        let seat = Seat::real(sealed, "codex");
        let config = seat.home.join(".codex/config.toml");
        let written = "experimental_bearer_token = 'dummy-written-token'\nhttp_headers = { x-team = 'carts' }";
        put(&config, fs::read_to_string(&config).unwrap().replace("env_key = 'MOCK_API_KEY'", written));
        let headers = request(&seat, &sealed.model).headers;
        assert_eq!((&*headers["authorization"], &*headers["x-team"]), ("Bearer dummy-written-token", "carts"));
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn gemini_takes_its_key_from_its_own_env_file() {
    sealed(|sealed| {
        let mut seat = Seat::real(sealed, "gemini");
        seat.env.remove("GEMINI_API_KEY");
        put(&seat.home.join(".gemini/.env"), "GEMINI_API_KEY=dummy-file-key\n");
        assert_eq!(request(&seat, &sealed.model).headers["x-goog-api-key"], "dummy-file-key");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn opencode_uses_its_saved_login() {
    sealed(|sealed| {
        let seat = Seat::real(sealed, "opencode");
        let config = seat.home.join(".config/opencode/opencode.jsonc");
        put(&config, fs::read_to_string(&config).unwrap().replace(r#","apiKey":"{env:MOCK_API_KEY}""#, ""));
        put(
            &seat.home.join(".local/share/opencode/auth.json"),
            r#"{"mock": {"type": "api", "key": "dummy-saved-key"}}"#,
        );
        assert_eq!(request(&seat, &sealed.model).headers["authorization"], "Bearer dummy-saved-key");
    });
}
