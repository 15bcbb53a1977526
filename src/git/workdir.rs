//! Moves files between a folder and a tree. git is told the repository and the index, so nothing that an agent can
//! write (the `.git` link, its own index, config or hooks) is ever read.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use git2::Index;

use super::error::{Error, Result};
use super::folder;
use super::repo::{Repo, path_bytes, path_from, paths_in};
use crate::process::{Cancel, read_untrusted};

/// A slot's worktree, or a submodule in it.
pub(super) struct Workdir {
    pub repo: Repo,
    pub folder: PathBuf,
    /// The supervisor's own index, which no agent can write.
    pub index: PathBuf,
    /// The git folder that agents see.
    pub agent_dir: PathBuf,
    pub marker: String,
}

impl Workdir {
    /// Makes the tracked files those of `tree`.
    pub fn write_files(&self, tree: &str, cancel: &Cancel) -> Result<()> {
        self.read_tree(&["--reset", "-u", tree], cancel)
    }

    /// Makes the index that of `tree`, and leaves the files alone.
    pub fn reset_index(&self, tree: &str) -> Result<()> {
        self.read_tree(&["--reset", tree], &Cancel::new())
    }

    fn read_tree(&self, args: &[&str], cancel: &Cancel) -> Result<()> {
        let read = || {
            folder::remove(&self.index.with_added_extension("lock"))?;
            self.git("read-tree")?.args(args).cancel(cancel).run().map(drop)
        };
        match read() {
            // A power cut can damage the index, and an agent can take away a folder's permissions.
            Err(Error::Command { .. }) => {
                folder::remove(&self.index)?;
                folder::unlock(&self.folder);
                read()
            }
            other => other,
        }
    }

    /// Removes every file that is not in `tree`, ignored or in `keep`.
    pub fn remove_strays(&self, tree: &str, keep: &[PathBuf], cancel: &Cancel) -> Result<()> {
        let clean = || {
            let patterns = keep.iter().map(|path| pattern("--exclude=/", path, ""));
            self.git("clean")?.arg("-ffd").args(patterns).cancel(cancel).run()
        };
        loop {
            let report = clean().or_else(|_| {
                folder::unlock(&self.folder);
                clean()
            })?;
            let removed = report.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(b"Removing "));
            // A stray ignore file hides other strays, and a stray link may have stood in for a tracked folder.
            let hid_more = |path: &Path| path.ends_with(".gitignore") || self.repo.exists(tree, path).unwrap_or(false);
            if !removed.map(path_from).any(hid_more) {
                return Ok(());
            }
            self.write_files(tree, cancel)?;
        }
    }

    /// Takes every change to the files into the index, but for those at or under `except`.
    pub fn add(&self, except: &BTreeSet<&Path>) -> Result<()> {
        self.git("add")?.args(["--all", "--", "."]).args(except.iter().flat_map(|path| excluding(path))).run().map(drop)
    }

    /// Writes the index as a tree.
    pub fn tree(&self) -> Result<String> {
        let objects = self.repo.objects()?;
        Ok(Index::open_ext(&self.index, objects.object_format())?.write_tree_to(&objects)?.to_string())
    }

    /// The files that `git ls-files` lists with these flags. A nested repository is listed as its folder.
    pub fn list(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        Ok(paths_in(&self.git("ls-files")?.args(["-z", "--exclude-standard"]).args(flags).run()?))
    }

    /// How many files the index holds, from its header.
    pub fn tracked_count(&self) -> usize {
        let header = read_untrusted(&self.index, 12).unwrap_or_default();
        header.last_chunk().map_or(0, |count| u32::from_be_bytes(*count) as usize)
    }
}

/// Pathspecs that leave out a file or a folder. They are patterns because `git add` refuses a literal path that is ignored,
/// even an excluded one.
pub(super) fn excluding(path: &Path) -> [OsString; 2] {
    [pattern(":(exclude)", path, ""), pattern(":(exclude)", path, "/*")]
}

/// A wildcard pattern that matches `path` alone, between `before` and `after`.
pub(super) fn pattern(before: &str, path: &Path, after: &str) -> OsString {
    let mut pattern = Vec::from(before);
    for (position, &byte) in path_bytes(path).iter().enumerate() {
        if position == 0 || b"\\*?[ ".contains(&byte) {
            pattern.push(b'\\');
        }
        pattern.push(byte);
    }
    pattern.extend(after.bytes());
    OsString::from_vec(pattern)
}
