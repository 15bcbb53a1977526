//! The lock on Murdock's tests: taking it, and seeing whether it held.

use std::collections::HashSet;

use super::blocks::{Ink, blocks_of, is_telling};
use super::declared::declared_tests;
use super::job::Alarm;
use super::order::ItemOrder;
use super::paths::{is_dependency_file, is_snapshot, is_test_file, text_of};
use super::removals::Removals;
use crate::git::{self, Change, LineKind, Repo, Status};
use crate::mission::{Item, ItemSpec, Lock, LockedFile, covers};

/// The lock once a person has taken `item` over and made `work` of its checkpoint.
pub fn lock_for_take_over(repo: &Repo, item: &Item, work: &str) -> git::Result<Lock> {
    let (base, from) = (item.base.as_deref().unwrap_or(work), item.work.as_deref().unwrap_or(work));
    let author = Author { repo, spec: &item.spec, base, from, tree: work };
    Ok(Lock { files: author.locked_files(&item.lock)?, tests: author.tests_left(&item.lock)? })
}

/// Murdock, or a person in his place, who has made `tree` of `from`.
pub(super) struct Author<'a> {
    pub repo: &'a Repo,
    pub spec: &'a ItemSpec,
    pub base: &'a str,
    pub from: &'a str,
    pub tree: &'a str,
}

impl Author<'_> {
    /// The earlier lock, with the files that he changed taken afresh.
    pub fn locked_files(&self, earlier: &Lock) -> git::Result<Vec<LockedFile>> {
        let mut files = earlier.files.clone();
        for change in self.repo.changes(self.from, self.tree)? {
            let path = text_of(&change.path).into_owned();
            let before = files.iter().position(|file| file.path == path).map(|at| files.remove(at));
            if change.status == Status::Deleted || is_dependency_file(&path) {
                continue;
            }
            let in_tests = self.spec.tests.iter().any(|scope| covers(scope, &path));
            if !self.is_inline(&path) && (in_tests || is_test_file(&path)) {
                files.push(LockedFile { path, blocks: Vec::new() });
                continue;
            }
            let known = before.is_some();
            let blocks = self.blocks(&change, before.map(|file| file.blocks).unwrap_or_default())?;
            // Anywhere else, what he wrote is locked only if it is a test, and not a stub.
            let holds_tests = || blocks.iter().any(|block| !declared_tests(&path, block).is_empty());
            if !blocks.is_empty() && (in_tests || known || holds_tests()) {
                files.push(LockedFile { path, blocks });
            }
        }
        Ok(files)
    }

    /// The earlier lock's tests, less those that he may have renamed or removed.
    pub fn tests_left(&self, earlier: &Lock) -> git::Result<Vec<String>> {
        if earlier.tests.is_empty() {
            return Ok(Vec::new());
        }
        let removals = Removals::of(self.repo, &self.repo.changes(self.from, self.tree)?)?;
        Ok(earlier.tests.iter().filter(|test| !removals.may_include(test)).cloned().collect())
    }

    /// Whether B.A. has to be able to edit the file too.
    fn is_inline(&self, path: &str) -> bool {
        let mut scopes = self.spec.files.iter().filter(|scope| covers(scope, path));
        if is_test_file(path) {
            scopes.any(|scope| covers(path, scope))
        } else {
            scopes.next().is_some() || path.ends_with(".rs")
        }
    }

    /// The lines that the item adds to the file and that are his: added just now, or part of an earlier block.
    fn blocks(&self, change: &Change, earlier: Vec<String>) -> git::Result<Vec<String>> {
        let text = read(self.repo, self.tree, &text_of(&change.path))?;
        let diff = self.repo.file_diff(change, 0)?;
        let mut his: HashSet<usize> = diff.lines(LineKind::Added).filter_map(|line| Some(line.new? as usize)).collect();
        let ink = Ink::of(&text);
        let (mut blocks, broken): (Vec<String>, Vec<String>) = earlier.into_iter().partition(|block| ink.holds(block));
        let remnants: HashSet<&str> = broken.iter().flat_map(|block| block.lines()).map(str::trim).collect();
        if let Some(whole) = self.repo.changes(self.base, self.tree)?.iter().find(|whole| whole.path == change.path) {
            let diff = self.repo.file_diff(whole, 0)?;
            let kept = diff.lines(LineKind::Added).filter(|line| remnants.contains(line.text.trim()));
            his.extend(kept.filter_map(|line| Some(line.new? as usize)));
        }
        blocks.extend(blocks_of(&text, &his));
        Ok(blocks)
    }
}

impl ItemOrder {
    /// Whether the file is one of the item's own tests, locked from top to bottom.
    pub fn owns_whole(&self, path: &str) -> bool {
        self.lock.files.iter().any(|file| file.path == path && file.blocks.is_empty())
    }

    /// Whether B.A.'s edits to this file are undone.
    pub fn locks_whole(&self, path: &str) -> bool {
        let shared = || self.lock.files.iter().any(|file| file.path == path) || is_snapshot(path);
        let by_another = || self.others_locked.iter().any(|file| file.path == path && file.blocks.is_empty());
        self.owns_whole(path) || (by_another() && !shared())
    }

    /// The inline tests, of this item or another, that `tree` no longer holds.
    pub fn broken_blocks(&self, repo: &Repo, tree: &str) -> git::Result<Vec<Alarm>> {
        let changed: HashSet<String> =
            repo.changes(&self.base, tree)?.iter().map(|change| text_of(&change.path).into()).collect();
        let own = self.lock.files.iter().map(|file| (file, self.commits.is_empty()));
        let others = self.others_locked.iter().map(|file| (file, false));
        let mut alarms = Vec::new();
        for (file, unmerged) in own.chain(others).filter(|(file, _)| !file.blocks.is_empty()) {
            if !unmerged && !changed.contains(&file.path) {
                continue;
            }
            let (locked, now) =
                (Ink::of(&read(repo, &self.locked_at, &file.path)?), Ink::of(&read(repo, tree, &file.path)?));
            // Once a block has merged, Murdock may have rewritten it for a later item.
            for block in file.blocks.iter().filter(|block| !now.holds(block) && (unmerged || locked.holds(block))) {
                let start: String = block.chars().take(2000).collect();
                let opening = block.lines().map(str::trim).find(|line| is_telling(line) && !line.starts_with("#["));
                alarms.push(Alarm {
                    what: format!(
                        "Murdock's test in {} was altered: `{:.60}`",
                        file.path,
                        opening.unwrap_or(start.trim())
                    ),
                    advice: format!("{} must hold this block unbroken. If it is wrong, reject it.\n{start}", file.path)
                        .into(),
                });
            }
        }
        Ok(alarms)
    }

    /// Whether a conflict in this file of the merged `tree` lies in tests, which only Murdock may change.
    pub fn conflicts_in_tests(&self, repo: &Repo, tree: &str, path: &str) -> git::Result<bool> {
        let files = self.lock.files.iter().filter(|file| file.path == path);
        let locked: HashSet<&str> =
            files.flat_map(|file| &file.blocks).flat_map(|block| block.lines()).map(str::trim).collect();
        let text = read(repo, tree, path)?;
        let conflicts = text.split("<<<<<<< ").skip(1).filter_map(|rest| rest.split(">>>>>>> ").next());
        let mut lines = conflicts.flat_map(str::lines).map(str::trim);
        Ok(self.locks_whole(path) || lines.any(|line| is_telling(line) && locked.contains(line)))
    }
}

/// A file's text, which is empty if there is no such file.
pub(super) fn read(repo: &Repo, tree: &str, path: &str) -> git::Result<String> {
    Ok(repo.read_text(tree, path)?.unwrap_or_default())
}
