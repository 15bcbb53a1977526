//! `setup`: run in each worktree, and again only when its inputs have changed or what it made has gone.

use super::command::Kind;
use super::job::{Checked, Halt, Job};
use super::ledger::digest;
use super::lock::read;
use super::order::ItemOrder;
use super::paths::{is_dependency_file, is_lock_file, text_of};
use crate::git::{Hook, Status};

const STAMP: &str = "setup";
/// Set when the last `setup` wrote a lock file that nobody kept.
const UNKEPT: &str = "setup-wrote-locks";
/// The ignored files and folders that were there after the last `setup`, each ended by a NUL.
const MADE: &str = "setup-made";
const GREETED: &str = "post-checkout";

impl Job<'_> {
    pub fn prepare(&mut self) -> Checked<()> {
        let from = &self.order.from;
        match self.set_up(from) {
            Err(Halt::Failed(failure)) => self.notice(format!("{}; the agent starts without it.", failure.summary)),
            other => other?,
        }
        if self.commands_run > 0 {
            // What it left behind would pass for the agent's work.
            self.slot.checkout(from, self.cancel)?;
        }
        Ok(())
    }

    /// Gives the slot the files of `tree`, and what they depend on. A failure is the maker's only if he may have caused it.
    pub fn set_up(&mut self, tree: &str) -> Checked<()> {
        self.stage(tree)?;
        if std::mem::replace(&mut self.is_set_up, true) {
            return Ok(());
        }
        self.greet_new_worktree()?;
        let Some(command) = self.settings.checks.setup.clone() else { return Ok(()) };
        let recipe = digest((&command, &self.settings.worktree.env));
        let stamp = self.slot.stamp(STAMP).unwrap_or_default();
        if let Some((_, done_for)) = stamp.split_once(' ').filter(|(done, _)| *done == recipe)
            && self.inputs_differ(done_for, tree).is_ok_and(|differ| !differ)
            && self.holds_what_setup_made()
        {
            return Ok(());
        }

        self.slot.set_stamp(STAMP, "")?;
        let first = self.execute(Kind::Setup, &command)?;
        let run = self.second_run(Kind::Setup, &command, first)?;
        if !self.holds(&run) {
            self.is_set_up = false;
            let failure = self.failure(Kind::Setup, &command, &run);
            let stuck = match &self.order.item {
                Some(item) => self.order.proposed.is_none() && !self.inputs_differ(&item.base, tree)?,
                None => false,
            };
            return Err(if stuck { Halt::Stuck(failure) } else { Halt::Failed(failure) });
        }
        // The next checkout removes whatever it made that git does not ignore, and then it has to run again.
        let left = self.repo.changes(tree, &self.slot.snapshot()?)?;
        let (locks, others): (Vec<_>, Vec<_>) = left.iter().partition(|change| is_lock_file(&text_of(&change.path)));
        self.slot.set_stamp(UNKEPT, if locks.is_empty() { "" } else { "yes" })?;
        let is_dispensable = |path: &str| path.contains(".egg-info/") || path.contains("__pycache__/");
        if others.iter().all(|change| change.status != Status::Added || is_dispensable(&text_of(&change.path))) {
            let made: String = self.slot.ignored()?.iter().map(|path| format!("{}\0", path.display())).collect();
            self.slot.set_stamp(MADE, &made)?;
            self.slot.set_stamp(STAMP, &format!("{recipe} {}", self.repo.tree_of(tree)?))?;
        }
        Ok(())
    }

    /// If the item changes a manifest, gives `tree` with the lock files that `setup` makes of it.
    pub fn lock_dependencies(&mut self, item: &ItemOrder, tree: String) -> Checked<String> {
        if self.settings.checks.setup.is_none() || !self.changes_dependencies(item, &tree)? {
            return Ok(tree);
        }
        if self.slot.stamp(UNKEPT).is_some_and(|unkept| !unkept.is_empty()) {
            self.slot.set_stamp(STAMP, "")?;
        }
        self.set_up(&tree)?;
        let tree = self.keep_generated(item, tree, false)?;
        if let Some((recipe, _)) = self.slot.stamp(STAMP).unwrap_or_default().split_once(' ') {
            self.slot.set_stamp(STAMP, &format!("{recipe} {tree}"))?;
            self.slot.set_stamp(UNKEPT, "")?;
        }
        Ok(tree)
    }

    pub fn changes_dependencies(&self, item: &ItemOrder, tree: &str) -> Checked<bool> {
        Ok(self.changed(&item.base, tree)?.iter().any(|path| is_dependency_file(path)))
    }

    /// An agent's `git clean -x` or `rm -r node_modules` outlasts his run, as no checkout restores ignored files.
    fn holds_what_setup_made(&self) -> bool {
        let made = self.slot.stamp(MADE).unwrap_or_default();
        made.split_terminator('\0').all(|path| self.slot.worktree().join(path).symlink_metadata().is_ok())
    }

    fn greet_new_worktree(&mut self) -> Checked<()> {
        if self.repo.has_hook(Hook::PostCheckout)? && self.slot.stamp(GREETED).is_none() {
            let (slot, commit) = (self.slot, &self.order.from);
            self.commands_run += 1;
            self.hooks(|run| slot.post_checkout(commit, run))?;
            self.slot.set_stamp(GREETED, commit)?;
        }
        Ok(())
    }

    fn inputs_differ(&self, from: &str, to: &str) -> Checked<bool> {
        let changed = self.changed(from, to)?;
        Ok(!changed.is_empty() && changed.iter().map(String::as_str).any(self.setup_inputs(to)))
    }

    /// Tells whether a path is an input of `setup`: a manifest, a lock file, or a file that is mentioned by the command
    /// or by a script that it names.
    pub fn setup_inputs(&self, tree: &str) -> impl Fn(&str) -> bool + use<> {
        let command = self.settings.checks.setup.as_deref().unwrap_or_default();
        let mut mentioned = Vec::new();
        for word in words(command) {
            let path = if word == "make" { "Makefile" } else { word };
            let script = read(self.repo, tree, path).unwrap_or_default();
            mentioned.extend(words(&script).chain([path]).map(str::to_owned));
        }
        move |path| {
            let name = path.rsplit('/').next().unwrap_or_default();
            let holds_it = |word: &str| word.contains('/') && path.starts_with(word.trim_end_matches('*'));
            is_dependency_file(path) || mentioned.iter().any(|word| word == name || holds_it(word))
        }
    }
}

fn words(script: &str) -> impl Iterator<Item = &str> {
    let words = script.split(|c: char| c.is_whitespace() || "\"'`;&|()<>=:,".contains(c));
    words.map(|word| word.trim_start_matches("./")).filter(|word| !word.is_empty())
}
