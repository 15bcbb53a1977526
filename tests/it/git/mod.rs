//! The `git` module against real repositories.

mod hooks;
mod nested;
mod refs;
mod slots;
mod trees;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rivals::git::{Pool, Repo, SIGNING_LIMIT, Slot, with_item_trailer};
use rivals::process::Cancel;
use tempfile::TempDir;

/// A repository with one commit, at a path with a space in it.
struct Project {
    scratch: TempDir,
    root: PathBuf,
    repo: Repo,
}

impl Project {
    fn new() -> Self {
        Self::made_with("")
    }

    fn made_with(init_options: &str) -> Self {
        let project = Self::empty(init_options);
        project.commit("mkdir src; echo a > src/a.txt; echo b > b.txt; printf 'target/\\n.env\\n' > .gitignore");
        project
    }

    fn empty(init_options: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("my project");
        fs::create_dir(&root).unwrap();
        // The library reads the developer's own git config too, so whatever matters is set here.
        let settings =
            "git config user.name Test; git config user.email test@example.com; git config commit.gpgSign false
            git config core.hooksPath .git/hooks; git config core.autocrlf false; mkdir -p .git/hooks .git/info";
        sh(&root, &format!("git init -q -b main {init_options}; {settings}"));
        Self { repo: Repo::discover(&root).unwrap(), scratch, root }
    }

    fn sh(&self, script: &str) -> String {
        sh(&self.root, script)
    }

    /// Runs `script` in the checkout and commits everything.
    fn commit(&self, script: &str) -> String {
        self.sh(&format!("{script}\ngit add -A; git commit -q --no-verify --allow-empty -m Change"));
        self.head()
    }

    /// Like `commit`, on `parent`, leaving `main` where it was.
    fn commit_on(&self, parent: &str, script: &str) -> String {
        let commit = self.commit(&format!("git checkout -q --detach {parent}\n{script}"));
        self.sh("git checkout -q main");
        commit
    }

    fn head(&self) -> String {
        self.repo.head().unwrap().unwrap()
    }

    fn state(&self) -> PathBuf {
        self.scratch.path().join("state")
    }

    fn pool(&self, mission: &str) -> Pool {
        Pool::new(&self.repo, &self.state(), mission, &[".env"]).unwrap()
    }

    /// A slot at `HEAD`.
    fn slot(&self) -> Slot {
        let slot = self.pool("m").claim(None).unwrap();
        checkout(&slot, &self.head());
        slot
    }

    /// Commits `tree` for `item`, without moving a branch.
    fn landing(&self, parent: &str, tree: &str, item: &str) -> rivals::git::Result<String> {
        self.repo.commit(parent, tree, &with_item_trailer("Add it", item), SIGNING_LIMIT, &Cancel::new())
    }

    fn text(&self, tree: &str, path: &str) -> Option<String> {
        self.repo.read(tree, path).unwrap().map(|bytes| String::from_utf8(bytes).unwrap())
    }

    /// `Added a, Deleted b`
    fn changes(&self, from: &str, to: &str) -> String {
        let changes = self.repo.changes(from, to).unwrap();
        let names = changes.iter().map(|change| format!("{:?} {}", change.status, change.path.display()));
        names.collect::<Vec<_>>().join(", ")
    }

    fn script(&self, path: &str, body: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

fn checkout(slot: &Slot, commit: &str) {
    slot.checkout(commit, &Cancel::new()).unwrap();
}

/// Runs a script that must succeed, and gives what it printed.
#[track_caller]
fn sh(cwd: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(cwd).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    let output = command.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

/// The options of `git init` for each kind of repository that this git can make.
fn formats() -> Vec<&'static str> {
    let reftable = sh(Path::new("/"), "git init -h 2>&1 || true").contains("--ref-format");
    ["", "--object-format=sha256"].into_iter().chain(reftable.then_some("--ref-format=reftable")).collect()
}
