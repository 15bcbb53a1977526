//! The only way a test reaches a real agent CLI: with loopback as its network, no environment and a scratch home.

use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, net};

use serde_json::json;

use super::Model;

const CLIS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
/// What a sealed test may take from the caller's `PATH`.
const TOOLS: [&str; 3] = ["actionlint", "gh", "node"];

/// The npm prefix that holds the CLIs. None is ever taken from `PATH`.
const PREFIX: &str = "RIVALS_TEST_CLIS";
const INSIDE: &str = "RIVALS_TEST_SEALED";
pub const KEY: &str = "dummy-key-5e5e";

/// Proof that the test is sealed.
pub struct Sealed {
    pub model: Model,
    pub home: PathBuf,
    pub prefix: PathBuf,
}

/// Runs the calling test again in a sealed process, and there runs `test`.
pub fn sealed(test: impl FnOnce(&Sealed)) {
    let prefix = env::var_os(PREFIX).unwrap_or_else(|| panic!("set {PREFIX} to an npm prefix, as .ci/run does"));
    let prefix = fs::canonicalize(prefix).unwrap();
    if env::var_os(INSIDE).is_some() {
        raise_loopback();
        return test(&Sealed { model: Model::start(), home: env::home_dir().unwrap(), prefix });
    }
    // Codex will not keep its helper programs under /tmp.
    let home = tempfile::Builder::new().prefix("rv").tempdir_in("/var/tmp").unwrap();
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let tools = home.path().join("tools");
    fs::create_dir(&tools).unwrap();
    for (name, program) in TOOLS.iter().filter_map(|name| Some((name, which::which(name).ok()?))) {
        std::os::unix::fs::symlink(program, tools.join(name)).unwrap();
    }
    let path = format!("{}:{}/bin:/usr/bin:/bin", tools.display(), String::from_utf8_lossy(&sysroot).trim());
    let output = Command::new("unshare")
        .arg("--net")
        .args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"))
        .arg(env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact", "--ignored", "--nocapture"])
        .env_clear()
        .envs([("PATH", &*path), ("LANG", "C.UTF-8"), (INSIDE, "1")])
        .envs([("HOME", home.path()), (PREFIX, &prefix)])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
}

fn raise_loopback() {
    let routes = fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "this process has a network, so it is not sealed");
    let socket = net::UdpSocket::bind("0.0.0.0:0").unwrap();
    // SAFETY: an all-zero `ifreq` is valid, and the call only reads it.
    let raised = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    assert_eq!(raised, 0);
}

impl Sealed {
    /// Config that names each CLI by its place in the npm prefix.
    pub fn backends(&self) -> String {
        let program = |cli| self.prefix.join("node_modules/.bin").join(cli);
        CLIS.map(|cli| format!("backends.{cli}.command = [{:?}]\n", program(cli))).concat()
    }

    /// Sets each CLI up for the model as a user would: in its own settings under `home`, and with these variables.
    pub fn sign_in(&self, home: &Path) -> Vec<(String, String)> {
        let url = &self.model.url;
        let codex = format!(
            "model_provider = 'mock'\nanalytics.enabled = false\n[model_providers.mock]\nname = 'Mock'\n\
             base_url = '{url}/v1'\nenv_key = 'MOCK_API_KEY'\nstream_max_retries = 0\nrequest_max_retries = 0\n"
        );
        let gemini = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": false},
        });
        let model = json!({"limit": {"context": 100_000, "output": 8000}, "cost": {"input": 1, "output": 2}});
        let opencode = json!({"model": "mock/usual", "enabled_providers": ["mock"], "provider": {"mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{url}/v1"), "apiKey": "{env:MOCK_API_KEY}"},
            "models": {"usual": model, "stronger": model},
        }}});
        let files = [
            (".codex/config.toml", codex),
            (".gemini/settings.json", gemini.to_string()),
            (".config/opencode/opencode.jsonc", format!("// The user's own.\n{opencode}")),
        ];
        files.iter().for_each(|(path, text)| crate::support::put(&home.join(path), text));
        let variables = [
            ("ANTHROPIC_BASE_URL", &**url),
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("ANTHROPIC_API_KEY", KEY),
            ("GEMINI_API_KEY", KEY),
            ("MOCK_API_KEY", KEY),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            ("npm_config_offline", "true"),
            ("PATH", &env::var("PATH").unwrap()),
        ];
        variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
    }
}
