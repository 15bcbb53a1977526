//! A scratch repository with a home folder of its own, a scripted crew, and the real binary.

mod checkout;
mod crew;
pub mod processes;
pub mod seat;
mod tty;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use crew::{Crew, answer, item, plan, with};
use serde_json::Value;
pub use tty::Tty;

pub const RIVALS: &str = env!("CARGO_BIN_EXE_rivals");
/// Only a failing test ever waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
const RUN_TESTS: &str = "for t in tests/*.sh; do sh \"$t\" || { echo \"FAILED $t\"; exit 1; }; done\n";

pub struct Project {
    pub repo: PathBuf,
    pub home: PathBuf,
    pub crew: Crew,
    /// The whole environment of rivals and git.
    pub env: BTreeMap<String, OsString>,
    pub root: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// With a PRD, one passing test, and `sh run-tests.sh` as the test command.
    pub fn new() -> Self {
        let project = Self::empty();
        project.commit(&[
            ("prd.md", "# Widgets\n\nEach widget file says done.\n"),
            ("run-tests.sh", RUN_TESTS),
            ("tests/base.sh", "true\n"),
            (".gitignore", "*.local\n"),
        ]);
        project.configure_user("[checks]\ntest = 'sh run-tests.sh'");
        project
    }

    /// With no commit and no checks.
    pub fn empty() -> Self {
        let root = tempfile::Builder::new().prefix("rv").tempdir().unwrap();
        let top = root.path().canonicalize().unwrap();
        let (repo, home) = (top.join("repo"), top.join("home"));
        fs::create_dir(&repo).unwrap();
        put(&home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
        let env = [("HOME", home.as_os_str()), ("PATH", "/usr/bin:/bin".as_ref()), ("LANG", "C.UTF-8".as_ref())];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let project = Self { crew: Crew::new(&top.join("crew")), repo, home, env, root };
        project.git(&["init", "-q", "-b", "main"]);
        project.configure_user("");
        project
    }

    /// An empty one that can reach this machine's toolchains and registries.
    pub fn equipped() -> Self {
        let mut project = Self::empty();
        let wanted = |name: &str| {
            ["CERT", "_CA_", "PROXY", "PIP_", "NPM_CONFIG_"].iter().any(|word| name.to_uppercase().contains(word))
        };
        project.env.extend(
            std::env::vars()
                .filter(|(name, _)| name == "PATH" || wanted(name))
                .map(|(name, value)| (name, value.into())),
        );
        let home = std::env::home_dir().unwrap();
        for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")] {
            project.env.insert(name.into(), std::env::var_os(name).unwrap_or_else(|| home.join(usual).into()));
        }
        project
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let ran = finish(&mut self.command("sh", &["-ec", script]));
        assert_eq!(ran.code, Some(0), "{script}\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    /// Writes the repository's config, which lies over the user's.
    pub fn configure(&self, toml: &str) {
        self.write(".rivals/config.toml", toml);
    }

    /// The user's config makes the scripted crew the backend, so that no test can start a real agent by default.
    pub fn configure_user(&self, more: &str) {
        let (crew, agent) = (&self.crew.folder, self.crew.folder.join("agent.sh"));
        let base = format!(
            "backend = 'scripted'\nbackends.scripted.command = ['sh', {agent:?}]\nsandbox.writable = [{crew:?}]"
        );
        put(&self.home.join(".config/rivals/config.toml"), format!("{base}\n{more}\n"));
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        put(&self.repo.join(path), content);
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            self.write(path, text);
            self.git(&["add", "--", path]);
        }
        self.git(&["commit", "-qm", "Prepare"]);
    }

    /// A program that runs in the repository, with only the project's environment.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.repo).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let ran = finish(&mut self.command("git", arguments));
        assert_eq!(ran.code, Some(0), "git {arguments:?}: {}", ran.stderr);
        ran.stdout
    }

    /// Runs rivals, and insists on its exit status.
    #[track_caller]
    pub fn rivals(&self, arguments: &[&str], exit: i32) -> Ran {
        let ran = finish(&mut self.command(RIVALS, arguments));
        assert_eq!(
            ran.code,
            Some(exit),
            "rivals {arguments:?}\nagents: {}\n{}{}",
            self.crew.order(""),
            ran.stdout,
            ran.stderr
        );
        ran
    }

    #[track_caller]
    pub fn launch(&self, exit: i32) -> Ran {
        self.rivals(&["run", "prd.md", "--yes"], exit)
    }

    #[track_caller]
    pub fn resume(&self, exit: i32) -> Ran {
        self.rivals(&["resume", "--yes"], exit)
    }

    /// Starts rivals without waiting for it. Whatever is still running is stopped when the project is dropped.
    pub fn background(&self, arguments: &[&str]) -> Child {
        self.command(RIVALS, arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        serde_json::from_str(&self.rivals(&["status", "--json"], 0).stdout).unwrap()
    }

    #[track_caller]
    pub fn card(&self, id: &str) -> Value {
        self.status()["items"].as_array().unwrap().iter().find(|card| card["id"] == id).unwrap().clone()
    }

    /// The kinds of the open decisions.
    pub fn inbox(&self) -> Vec<String> {
        self.status()["inbox"].as_array().unwrap().iter().map(|decision| text(&decision["kind"])).collect()
    }

    /// The id of the oldest open decision of this kind.
    #[track_caller]
    pub fn decision(&self, kind: &str) -> String {
        let status = self.status();
        let decision = status["inbox"].as_array().unwrap().iter().find(|decision| decision["kind"] == kind);
        text(&decision.unwrap_or_else(|| panic!("no {kind} decision in {status}"))["id"])
    }

    /// `arguments` begin with the action.
    #[track_caller]
    pub fn decide(&self, kind: &str, arguments: &[&str]) -> Ran {
        self.rivals(&[&["decide", &self.decision(kind)], arguments].concat(), 0)
    }

    pub fn branch(&self) -> String {
        text(&self.status()["branch"])
    }

    /// A file's text on the mission branch.
    pub fn landed(&self, path: &str) -> Option<String> {
        let ran = finish(&mut self.command("git", &["show", &format!("{}:{path}", self.branch())]));
        (ran.code == Some(0)).then_some(ran.stdout)
    }

    /// The items on the mission branch, by their trailers, oldest first.
    pub fn landings(&self) -> Vec<String> {
        let log = self.git(&["log", "--reverse", "--format=%(trailers:key=Rivals-Item,valueonly)", &self.branch()]);
        log.split_whitespace().map(str::to_owned).collect()
    }

    /// A file's text in an item's latest checkpoint.
    #[track_caller]
    pub fn checkpoint(&self, id: &str, path: &str) -> String {
        self.git(&["show", &format!("refs/rivals/{}/{id}:{path}", text(&self.status()["mission"]))])
    }

    pub fn mission_folder(&self) -> PathBuf {
        self.repo.join(".git/rivals/missions").join(text(&self.status()["mission"]))
    }

    #[track_caller]
    pub fn until(&self, what: &str, mut condition: impl FnMut() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !condition() {
            assert!(Instant::now() < deadline, "never happened: {what} (agents: {})", self.crew.order(""));
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        for mission in fs::read_dir(self.repo.join(".git/rivals/missions")).into_iter().flatten().flatten() {
            let _ = self.command(RIVALS, &["stop", "--mission", &mission.file_name().to_string_lossy()]).output();
        }
    }
}

/// Runs a command to its end.
pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code(), stdout: lossy(&output.stdout), stderr: lossy(&output.stderr) }
}

/// Writes a file, making its folder.
pub fn put(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
