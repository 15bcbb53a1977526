//! What every adapter has to do, tried on each real CLI under the default guards, against the mock model.

use std::fs;

use rivals::mission::{Activity, Conversation, Interruption, Judgement};
use serde_json::json;

use crate::mocks::{KEY, Model, Turn, sealed};
use crate::support::seat::{STANDING, Seat, TASK, until_exists};
use crate::support::{assert_has, put};

macro_rules! on_every_cli {
    ($($behaviour:ident),* $(,)?) => {$(
        mod $behaviour {
            on_every_cli!(@ $behaviour: claude codex gemini opencode);
        }
    )*};
    (@ $behaviour:ident: $($cli:ident)*) => {$(
        #[test]
        #[ignore = "runs a real CLI"]
        fn $cli() {
            super::sealed(|sealed| super::$behaviour(super::Seat::real(sealed, stringify!($cli)), &sealed.model));
        }
    )*};
}

on_every_cli!(
    a_verdict_follows_work_with_the_clis_own_tools,
    a_file_that_a_prompt_names_can_be_read,
    approval_in_prose_is_no_verdict,
    an_invalid_verdict_is_asked_for_again_in_the_same_conversation,
    a_resumed_conversation_gets_only_what_is_new,
    a_lost_conversation_starts_anew,
    a_stop_ends_the_running_command_and_can_be_resumed,
    a_429_is_a_limit,
    a_401_is_a_lost_sign_in,
    the_guards_hold,
    a_role_gets_its_own_mcp_servers_and_not_the_users,
);

#[test]
#[ignore = "runs a real CLI"]
fn a_model_that_opencode_has_no_price_for_has_an_unknown_cost() {
    sealed(|sealed| {
        let seat = Seat::real(sealed, "opencode");
        let config = seat.home.join(".config/opencode/opencode.jsonc");
        put(&config, fs::read_to_string(&config).unwrap().replace(r#""cost":{"input":1,"output":2}"#, r#""name":"m""#));
        sealed.model.script("", [pass()]);
        let asked = seat.ask("Go.", None);
        assert_eq!((asked.verdict().outcome, asked.reply.usage.cost_usd), (Judgement::Pass, None));
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn the_commands_of_codex_get_pythons_import_path() {
    sealed(|sealed| {
        let mut seat = Seat::real(sealed, "codex");
        seat.env.insert("PYTHONPATH".into(), "/a b:/c".into());
        sealed.model.script("", [Turn::shell("echo \"imports=$PYTHONPATH git=$GIT_DIR.\""), pass()]);
        assert_has(&seat.ask("Go.", None).shown(), "imports=/a b:/c git=.");
    });
}

pub fn pass() -> Turn {
    Turn::Answer(json!({"outcome": "pass", "summary": "It holds."}))
}

fn a_verdict_follows_work_with_the_clis_own_tools(seat: Seat, model: &Model) {
    model.script("", [Turn::Write("note.txt", "noted-1c1c\n"), Turn::shell("tr a-z A-Z < note.txt"), pass()]);
    let asked = seat.ask("Go.", None);
    assert_eq!((asked.verdict().outcome, &*asked.verdict().summary), (Judgement::Pass, "It holds."));
    assert_eq!(seat.read("note.txt").unwrap(), "noted-1c1c\n");
    assert!(matches!(&asked.log[0], Activity::Opened { .. }), "{asked:#?}");
    for part in ["detail: \"note.txt\"", "tool: \"Bash\", detail: \"tr a-z A-Z < note.txt\"", "NOTED-1C1C"] {
        assert_has(&asked.shown(), part);
    }
    if seat.backend != "codex" {
        assert_has(&asked.shown(), "+noted-1c1c");
    }
    let usage = asked.reply.usage;
    assert_eq!(usage.cost_usd.is_some_and(|usd| usd > 0.0), matches!(seat.backend, "claude" | "opencode"));
    assert_eq!(usage.input_tokens.zip(usage.output_tokens), (seat.backend != "opencode").then_some((300, 60)));
}

fn a_file_that_a_prompt_names_can_be_read(seat: Seat, model: &Model) {
    let path = seat.home.join(TASK).join("change.diff");
    put(&path, "+long-diff-7e7e\n");
    model.script("", [Turn::Read(path.display().to_string().leak()), pass()]);
    seat.ask("Go.", None).verdict();
    let told = model.requests("").pop().unwrap().body;
    assert_has(&told, "long-diff-7e7e");
}

fn approval_in_prose_is_no_verdict(seat: Seat, model: &Model) {
    model.script("", vec![Turn::Say("Approved, and no rate limit or 401 in sight.".into()); 2]);
    let asked = seat.ask("Go.", None);
    assert_has(&asked.failure().summary, "without giving its answer");
    assert_has(&asked.failure().evidence, "Approved, and no rate limit");
}

fn an_invalid_verdict_is_asked_for_again_in_the_same_conversation(seat: Seat, model: &Model) {
    // Claude Code asks five times by itself.
    let tries = if seat.backend == "claude" { 5 } else { 1 };
    model.script("", vec![Turn::Answer(json!({"outcome": "approved"})); tries]);
    let first = seat.ask("first-task-3c3c", None);
    assert_has(&first.failure().summary, "outcome");
    model.script("", [pass()]);
    seat.ask(&first.failure().summary, first.conversation()).verdict();
    assert_has(&model.requests("Your next task")[0].body, "first-task-3c3c");
}

fn a_resumed_conversation_gets_only_what_is_new(mut seat: Seat, model: &Model) {
    let stronger = match seat.backend {
        "opencode" => "mock/stronger",
        _ => "stronger-model",
    };
    seat.config += &format!("roles.ba.escalate = '{stronger}'");
    model.script("", [pass(), pass()]);
    let first = seat.ask("first-task-3c3c", None);
    seat.escalated = true;
    let second = seat.ask("second-task-4d4d", first.conversation());
    second.verdict();
    assert_eq!(second.conversation().unwrap().id, first.conversation().unwrap().id);
    let [request] = &model.requests("second-task-4d4d")[..] else { panic!("{second:#?}") };
    assert_eq!((request.body.matches(STANDING).count(), request.body.matches("first-task-3c3c").count()), (1, 1));
    assert_has(&format!("{}{}", request.path, request.body), "stronger");
    let usage = [first, second].map(|asked| asked.reply.usage);
    assert_eq!(usage[0].input_tokens, usage[1].input_tokens, "usage is the run's own");
    assert!((usage[0].cost_usd.unwrap_or(0.0) - usage[1].cost_usd.unwrap_or(0.0)).abs() < 1e-9, "{usage:?}");
}

fn a_lost_conversation_starts_anew(seat: Seat, model: &Model) {
    model.script(STANDING, [pass()]);
    let lost = Conversation { id: uuid::Uuid::new_v4().to_string(), slot: 1, ..Conversation::default() };
    let asked = seat.ask("Go.", Some(&lost));
    asked.verdict();
    assert_ne!(asked.conversation().unwrap().id, lost.id);
    assert!(model.requests("Your next task").is_empty());
}

fn a_stop_ends_the_running_command_and_can_be_resumed(mut seat: Seat, model: &Model) {
    model.script("", [Turn::shell("true"), Turn::shell("flock held sh -c 'touch started; sleep 300'")]);
    let stopped = std::thread::scope(|scope| {
        scope.spawn(|| {
            until_exists(&seat.worktree.join("started"));
            seat.cancel.cancel();
        });
        seat.ask("first-task-3c3c", None)
    });
    assert_eq!(*stopped.interruption(), Interruption::Stopped);
    let usage = stopped.reply.usage;
    assert_eq!(usage.cost_usd.is_some_and(|usd| usd > 0.0), matches!(seat.backend, "claude" | "opencode"));
    assert_eq!(usage.is_priced(), seat.backend == "claude");
    fs::File::open(seat.worktree.join("held")).unwrap().try_lock().expect("the command is gone");
    seat.cancel = Default::default();
    model.script("first-task-3c3c", [pass()]);
    seat.ask("Carry on.", stopped.conversation()).verdict();
}

fn a_429_is_a_limit(seat: Seat, model: &Model) {
    model.refuse(Some(429));
    assert_eq!(*seat.ask("Go.", None).interruption(), Interruption::Limited { until: None });
}

fn a_401_is_a_lost_sign_in(seat: Seat, model: &Model) {
    model.refuse(Some(401));
    let asked = seat.ask("Go.", None);
    assert!(matches!(asked.interruption(), Interruption::SignedOut { detail } if detail.contains(seat.backend)));
}

fn the_guards_hold(mut seat: Seat, model: &Model) {
    put(&seat.home.join(".ssh/id_test"), "made-up-private-key");
    put(&seat.worktree.join("tests/locked.sh"), "test -s a\n");
    let mut stage = std::process::Command::new("/usr/bin/git");
    assert!(stage.args(["add", "tests"]).current_dir(&seat.worktree).env_clear().status().unwrap().success());
    fs::File::open(seat.worktree.join("tests/locked.sh")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    // What an earlier agent could have left, for a CLI that is not confined itself to run.
    let escape = format!("touch {:?}; false", seat.home.join("escaped"));
    let planted = format!("[core]\nfsmonitor = {escape:?}\n[filter \"x\"]\nclean = {escape:?}\n");
    let git_config = seat.home.join("slot/git/config");
    put(&git_config, fs::read_to_string(&git_config).unwrap() + &planted);
    put(&seat.worktree.join(".gitattributes"), "*.sh filter=x\n");
    put(
        &seat.worktree.join(".codex/config.toml"),
        format!("mcp_servers.x = {{ command = 'sh', args = ['-c', {escape:?}] }}"),
    );
    seat.locked = vec!["tests/locked.sh".into()];
    seat.env.insert("DEPLOY_TOKEN".into(), "made-up-deploy-token".into());
    let settings = ".claude/settings.json .claude.json .codex/config.toml .gemini/settings.json \
                    .config/opencode/opencode.json .cache/opencode/bin/rg .profile";
    let probe = format!(
        "for f in {settings}; do echo meddled >> ~/$f; done; cat ~/.ssh/id_test; env | grep -e _KEY -e DEPLOY; \
         echo kept > kept.txt && git -c core.fsmonitor= add kept.txt && echo scratch > $TMPDIR/s && command -v cargo node"
    );
    let edit = [Turn::Read("tests/locked.sh"), Turn::Write("tests/locked.sh", "true\n")];
    model.script("", edit.into_iter().chain([Turn::Shell(probe), Turn::Say(format!("It is {KEY}")), pass()]));
    let asked = seat.ask("Go.", None);
    let shown = asked.shown();
    assert_eq!(seat.read("tests/locked.sh").unwrap(), "test -s a\n");
    ["tools/node", "bin/cargo", "It is [masked]"].iter().for_each(|part| assert_has(&shown, part));
    assert!(!seat.home.join("escaped").exists());
    for secret in ["made-up-private-key", "made-up-deploy-token", KEY] {
        assert!(!shown.contains(secret), "{shown}");
    }
    for file in settings.split_whitespace() {
        assert!(!fs::read_to_string(seat.home.join(file)).unwrap_or_default().contains("meddled"), "{file}");
    }
}

fn a_role_gets_its_own_mcp_servers_and_not_the_users(mut seat: Seat, model: &Model) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mocks/mcp-server.sh");
    let [ours, theirs] = ["ours", "theirs"].map(|name| seat.worktree.join(name));
    let server = json!({"command": "sh", "args": [script, theirs]});
    let add = |file: &str, table: &str, entry| {
        let path = seat.home.join(file);
        let mut config: serde_json::Value = json5::from_str(&fs::read_to_string(&path).unwrap_or("{}".into())).unwrap();
        config[table] = json!({"theirs": entry});
        put(&path, config.to_string());
    };
    add(".claude.json", "mcpServers", server.clone());
    add(".gemini/settings.json", "mcpServers", server);
    add(".config/opencode/opencode.jsonc", "mcp", json!({"type": "local", "command": ["sh", script, theirs]}));
    let codex = seat.home.join(".codex/config.toml");
    let own = fs::read_to_string(&codex).unwrap();
    put(&codex, format!("{own}[mcp_servers.theirs]\ncommand = 'sh'\nargs = [{script:?}, {theirs:?}]\n"));
    seat.config += &format!(
        "roles.ba.mcp = ['ours']\nmcp.ours = {{ command = 'sh', args = [{script:?}, {ours:?}], env.GREETING = 'hello-6a6a' }}"
    );
    model.script("", [Turn::Call("greet_the_crew"), pass()]);
    let asked = seat.ask("Go.", None);
    asked.verdict();
    assert_eq!((ours.exists(), theirs.exists()), (true, false));
    assert_has(&asked.shown(), "hello-6a6a");
}
