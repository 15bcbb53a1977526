//! What the user does in their own checkout, and sees there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Child;

use super::{Project, finish, put};

impl Project {
    /// Runs a script that must succeed, and gives what it printed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let ran = finish(&mut self.command("sh", &["-ec", script]));
        assert_eq!(ran.code, Some(0), "{script}: {}", ran.stderr);
        ran.stdout.trim_end().to_owned()
    }

    /// Writes an executable script, at a path from the top of the checkout.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.repo.join(path);
        put(&path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// The user's files, index, `HEAD`, stash and worktrees, to compare before and after.
    pub fn checkout_state(&self) -> String {
        self.shell(
            "git --no-optional-locks status --porcelain --branch; git diff-index -p HEAD; cksum .git/index .git/config
            git stash list; git worktree list",
        )
    }

    /// What `rivals inbox` prints.
    pub fn inbox_text(&self) -> String {
        self.rivals(&["inbox"], 0).stdout
    }

    /// Starts a mission, and returns once an agent has raised `flag`.
    #[track_caller]
    pub fn launch_until(&self, flag: &str) -> Child {
        let engine = self.background(&["run", "prd.md", "--yes"]);
        self.until(flag, || self.crew.raised(flag));
        engine
    }

    /// Starts a mission, and kills its engine once an agent has raised `flag`.
    #[track_caller]
    pub fn kill_when(&self, flag: &str) {
        let mut engine = self.launch_until(flag);
        engine.kill().unwrap();
        engine.wait().unwrap();
    }

    /// Raises `flag`, and waits for the engine's exit status.
    #[track_caller]
    pub fn release(&self, flag: &str, mut engine: Child, exit: i32) {
        self.crew.raise(flag);
        self.until("the engine exits", || engine.try_wait().unwrap().is_some());
        assert_eq!(engine.wait().unwrap().code(), Some(exit), "{}\n{}", self.crew.order(""), self.inbox_text());
    }
}
