//! The checks on one tree: none is repeated once it has passed, and a failure gets a second run.

use super::command::{Ending, Kind, Run};
use super::job::{Checked, Halt, Job};
use super::ledger::digest;
use super::order::ItemOrder;
use super::results::{Results, answers_to};
use crate::mission::{PathSet, Step};

/// Among what a person may set aside when it fails on the base.
pub(super) const LINT: &str = "the lint command";

impl Job<'_> {
    pub fn test_command(&self) -> Checked<String> {
        let advice = "Set `test` under `[checks]` in .rivals/config.toml.";
        let missing = || Halt::Stuck(crate::mission::Failure::new("there is no test command", advice));
        self.settings.checks.test.clone().ok_or_else(missing)
    }

    /// `focused` on these test files, or failing that `test`.
    pub fn quick_test_command<'p>(&self, tests: impl Iterator<Item = &'p str>) -> Checked<String> {
        // A name must not be taken for a flag.
        let paths: Vec<String> =
            tests.map(|path| if path.starts_with('-') { format!("./{path}") } else { path.into() }).collect();
        match (&self.settings.checks.focused, shlex::try_join(paths.iter().map(String::as_str))) {
            (Some(focused), Ok(quoted)) if !paths.is_empty() => Ok(focused.replace("{tests}", &quoted)),
            _ => self.test_command(),
        }
    }

    pub fn is_set_aside(&self, test: &str) -> bool {
        self.order.waived.iter().any(|waived| waived == test)
            || self.settings.checks.quarantine.iter().any(|name| answers_to(test, name))
    }

    /// The failures that count.
    pub fn failing<'r>(&self, run: &'r Run) -> impl Iterator<Item = &'r str> {
        run.results.failed().filter(|test| !self.is_set_aside(test))
    }

    /// It passed, or failed only in tests that are set aside.
    pub fn holds(&self, run: &Run) -> bool {
        let excused = || run.results.failed().next().is_some() && self.failing(run).next().is_none();
        run.ending == Ending::Passed || (run.ending == Ending::Failed && !run.results.unbuilt && excused())
    }

    pub fn recall(&self, tree: &str, command: &str) -> Checked<Option<Run>> {
        Ok(self.ledger.recall(&self.key(tree, command)?))
    }

    pub fn remember(&self, tree: &str, command: &str, run: &Run) -> Checked<()> {
        self.ledger.remember(&self.key(tree, command)?, run);
        Ok(())
    }

    /// The run of a command that is expected to pass.
    pub fn attempt(&mut self, tree: &str, kind: Kind, command: &str) -> Checked<Run> {
        let afresh = self.order.step == Step::FinalChecks;
        if let Some(run) = self.recall(tree, command)?.filter(|run| !afresh && self.holds(run)) {
            self.notice(format!("These files have passed `{}` already.", kind.name()));
            return Ok(run);
        }
        self.set_up(tree)?;
        let first = self.execute(kind, command)?;
        let run = self.second_run(kind, command, first)?;
        self.remember(tree, command, &run)?;
        Ok(run)
    }

    /// Runs a failed command once more before anyone is blamed.
    pub fn second_run(&mut self, kind: Kind, command: &str, first: Run) -> Checked<Run> {
        if first.ending != Ending::Failed || self.holds(&first) {
            return Ok(first);
        }
        let second = self.execute(kind, command)?;
        let mut flaky: Vec<String> =
            self.failing(&first).filter(|test| second.results.passed(test)).map(str::to_owned).collect();
        if flaky.is_empty() && self.holds(&second) {
            flaky.push(format!("`{command}`"));
        }
        for name in &flaky {
            self.notice(format!("Flaky: {name} failed and then passed."));
        }
        self.flaky.extend(flaky);
        Ok(second)
    }

    pub fn require(&mut self, tree: &str, kind: Kind, command: &str) -> Checked<Run> {
        let run = self.attempt(tree, kind, command)?;
        if self.holds(&run) { Ok(run) } else { Err(Halt::Failed(self.failure(kind, command, &run))) }
    }

    /// `lint`, unless a person has set it aside.
    pub fn lint_command(&self) -> Option<String> {
        self.settings.checks.lint.clone().filter(|_| !self.order.waived.iter().any(|waived| waived == LINT))
    }

    /// `test`, `lint` and the extra checks that the change from `base` calls for. Gives the run of `test`.
    pub fn verify(&mut self, base: &str, tree: &str) -> Checked<Run> {
        let run = self.require(tree, Kind::Test, &self.test_command()?)?;
        if let Some(lint) = self.lint_command() {
            self.require(tree, Kind::Lint, &lint)?;
        }
        for extra in self.settings.checks.extra.clone() {
            let paths = path_set(&extra.paths);
            if self.changed(base, tree)?.iter().any(|path| paths.contains(path)) {
                self.require(tree, Kind::Extra, &extra.run)?;
            }
        }
        Ok(run)
    }

    /// The tests of the item's base. If no run there is on record, one is made only when `now` has tests to compare.
    pub fn results_on_base(&mut self, item: &ItemOrder, now: &Results) -> Checked<Results> {
        let command = self.test_command()?;
        match self.recall(&item.base, &command)? {
            Some(run) => Ok(run.results),
            None if !now.reported => Ok(Results::default()),
            None => {
                self.notice("Running the tests on the item's base, to compare.");
                match self.set_up(&item.base) {
                    Err(Halt::Failed(_)) => return Ok(Results::default()),
                    other => other?,
                }
                let run = self.execute(Kind::Probe, &command)?;
                self.remember(&item.base, &command, &run)?;
                Ok(run.results)
            }
        }
    }

    fn key(&self, tree: &str, command: &str) -> Checked<String> {
        let (checks, worktree) = (&self.settings.checks, &self.settings.worktree);
        let circumstances = digest((command, &checks.setup, &checks.junit, &worktree.env, &worktree.copy));
        Ok(format!("{}-{circumstances}", self.repo.tree_of(tree)?))
    }
}

pub(super) fn path_set(globs: &[String]) -> PathSet {
    PathSet::new(globs).expect("globs are checked when the config is read")
}
