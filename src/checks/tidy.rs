//! What the supervisor itself changes in a maker's work: undoing, formatting, and keeping what the checks generate.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::blocks::Ink;
use super::command::{Ending, Kind, Run};
use super::job::{Checked, Halt, Job, failed, listed};
use super::lock::read;
use super::order::ItemOrder;
use super::paths::{is_lock_file, is_snapshot, litter, text_of};
use super::suite::path_set;
use crate::git::{Hook, Hooked, Status};
use crate::mission::covers;

impl Job<'_> {
    /// Tells whether a path is one that no agent may change.
    pub fn protection(&self) -> Checked<impl Fn(&str) -> bool + use<>> {
        let (protected, hooks) = (path_set(&self.settings.protected()), self.repo.hook_paths()?);
        Ok(move |path: &str| protected.contains(path) || hooks.iter().any(|hooks| covers(hooks, path)))
    }

    /// The task's tree with the `forbidden` paths as they were when the lock was taken, and without litter; and which
    /// paths were put back.
    pub fn restore(&mut self, item: &ItemOrder, forbidden: impl Fn(&str) -> bool) -> Checked<(String, Vec<String>)> {
        let tree = self.repo.tree_of(&self.order.from)?;
        let (mut undone, mut restored) = (BTreeSet::<PathBuf>::new(), Vec::new());
        for change in self.repo.changes(&item.locked_at, &tree)? {
            let path = text_of(&change.path);
            if forbidden(&path) {
                restored.push(path.into_owned());
                undone.insert(change.path);
            } else if let Some(litter) = litter(&path).filter(|_| change.status == Status::Added)
                && !item.spec.scope().any(|scope| covers(litter, scope))
                && (undone.contains(&PathBuf::from(litter)) || !self.repo.exists(&item.locked_at, litter)?)
            {
                undone.insert(litter.into());
            }
        }
        if undone.is_empty() {
            return Ok((tree, restored));
        }
        let tree = self.repo.take_paths(&tree, &item.locked_at, &Vec::from_iter(undone))?;
        self.save(item, &tree, "put back what may not change")?;
        if !restored.is_empty() {
            self.notice(format!("Put back: {}", restored.join(", ")));
        }
        Ok((tree, restored))
    }

    pub fn refuse_markers(&self, item: &ItemOrder, tree: &str, concerns: impl Fn(&str) -> bool) -> Checked<()> {
        let mut paths = if item.merged_before { self.repo.unresolved(&item.base, tree)? } else { Vec::new() };
        paths.retain(|path| concerns(&text_of(path)));
        let Some(first) = paths.first() else { return Ok(()) };
        let evidence = format!(
            "Merge the two sides, and remove the markers, in:\n{}",
            listed(paths.iter().map(|path| text_of(path)))
        );
        Err(failed(format!("conflict markers are left in {}", first.display()), evidence))
    }

    /// Runs `format`, and keeps what it does to the files that the item touched. In the `fixed` ones, only the
    /// layout may change.
    pub fn format(&mut self, item: &ItemOrder, tree: String, fixed: impl Fn(&str) -> bool) -> Checked<String> {
        let Some(command) = self.settings.checks.format.clone() else { return Ok(tree) };
        if self.recall(&tree, &command)?.is_some() {
            return Ok(tree);
        }
        self.set_up(&tree)?;
        let run = self.execute(Kind::Format, &command)?;
        if run.ending != Ending::Passed {
            self.notice("`format` failed, which blames nobody: `test` and `lint` decide.");
        }
        let after = self.slot.snapshot()?;
        let touched =
            self.repo.changes(&item.base, &tree)?.into_iter().filter(|change| change.status != Status::Deleted);
        let rewritten = self.repo.changes(&tree, &after)?;
        let touched: BTreeSet<PathBuf> = touched.map(|change| change.path).collect();
        let modified =
            || rewritten.iter().filter(|change| change.status == Status::Modified).map(|change| &change.path);
        let mut kept = Vec::new();
        for path in modified().filter(|path| touched.contains(*path)) {
            let name = text_of(path);
            if !fixed(&name) || Ink::of(&read(self.repo, &tree, &name)?).matches(&read(self.repo, &after, &name)?) {
                kept.push(path);
            }
        }
        let formatted = self.repo.take_paths(&tree, &after, &kept)?;
        let is_exact = rewritten.iter().filter(|change| change.status != Status::Added).count() == kept.len();
        self.staged = is_exact.then(|| formatted.clone());
        self.save(item, &formatted, "format")?;
        if run.ending == Ending::Passed {
            self.remember(&formatted, &command, &Run::default())?;
        }
        Ok(formatted)
    }

    /// Runs the `pre-commit` hook on `tree` as a commit on `parent`, and gives the tree as the hook left it.
    pub fn pre_commit(&mut self, parent: &str, tree: String) -> Checked<String> {
        let key = format!("pre-commit on {parent}");
        if !self.repo.has_hook(Hook::PreCommit)? || self.recall(&tree, &key)?.is_some() {
            return Ok(tree);
        }
        self.set_up(&tree)?;
        self.staged = None;
        let slot = self.slot;
        match self.hooks(|run| slot.pre_commit(parent, &tree, run))? {
            Hooked::Passed(tree) => self.remember(&tree, &key, &Run::default()).map(|()| tree),
            Hooked::Refused { output, .. } => {
                Err(Halt::Failed(self.hook_failure("the pre-commit hook refuses", &output)))
            }
        }
    }

    /// `tree` with what the commands just run on it generated for keeps: the lock files that follow from a manifest which
    /// the item changed and, if `snapshots`, new snapshots. Whatever else they left behind goes with the next checkout.
    pub fn keep_generated(&mut self, item: &ItemOrder, tree: String, snapshots: bool) -> Checked<String> {
        let locks = self.changes_dependencies(item, &tree)?;
        if !(locks || snapshots) || self.staged.is_none() || !self.is_set_up {
            return Ok(tree);
        }
        let after = self.slot.snapshot()?;
        let is_protected = self.protection()?;
        let mut generated = self.repo.changes(&tree, &after)?;
        generated.retain(|change| {
            let path = text_of(&change.path);
            let wanted = match change.status {
                Status::Added if is_snapshot(&path) => snapshots,
                Status::Added | Status::Modified => locks && is_lock_file(&path),
                Status::Deleted => false,
            };
            wanted && litter(&path).is_none() && !is_protected(&path)
        });
        let paths: Vec<PathBuf> = generated.into_iter().map(|change| change.path).collect();
        let tree = self.repo.take_paths(&tree, &after, &paths)?;
        self.staged = Some(tree.clone());
        self.save(item, &tree, "keep generated files")?;
        Ok(tree)
    }
}
