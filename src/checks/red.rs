//! The check of Murdock's work: his tests fail now, and for a reason of their own.

use std::collections::BTreeSet;

use super::command::{Ending, Kind, Run};
use super::declared::declared_tests;
use super::job::{Checked, Job, failed, listed};
use super::lock::{Author, read};
use super::order::ItemOrder;
use super::paths::is_snapshot;
use super::results::{Results, Status, answers_to, short_name};
use crate::mission::{CheckReport, ItemKind, Lock, LockedFile};

const NEVER_RED: &str = "A run that hangs or cannot start proves nothing. Where a test calls a program that does not \
                         exist yet, have it fail in the ordinary way.";

/// Murdock's tests, as text.
struct Written {
    files: Vec<LockedFile>,
    /// One for each file: all of it, or the locked blocks.
    sources: Vec<String>,
}

impl Written {
    fn is_in_his_file(&self, test: &str) -> bool {
        self.files.iter().any(|file| file.blocks.is_empty() && answers_to(test, &file.path))
    }

    fn names(&self, test: &str) -> bool {
        self.is_in_his_file(test) || self.sources.iter().any(|source| source.contains(short_name(test)))
    }
}

impl Job<'_> {
    pub fn red(&mut self, item: &ItemOrder) -> Checked<CheckReport> {
        let his = BTreeSet::from_iter(self.changed(&item.murdock_from, &self.order.from)?);
        let is_protected = self.protection()?;
        // B.A. may have altered a test and then rejected, so that no green check has put it back.
        let (tree, restored) =
            self.restore(item, |path| is_protected(path) || (item.locks_whole(path) && !his.contains(path)))?;
        if !item.rework && self.repo.changes(&item.murdock_from, &tree)?.is_empty() {
            return Err(failed(
                "no test was written",
                format!("Write the item's tests in:\n{}", listed(&item.spec.tests)),
            ));
        }
        let repo = self.repo;
        self.refuse_markers(item, &tree, |path| item.conflicts_in_tests(repo, &tree, path).unwrap_or(true))?;
        let alarms = self.added_credentials(&item.murdock_from, &tree)?;
        let report = self.prove_red(item, tree).map(|report| CheckReport { restored, ..report });
        self.heed(alarms, report)
    }

    fn prove_red(&mut self, item: &ItemOrder, mut tree: String) -> Checked<CheckReport> {
        // Markers outside the tests are B.A.'s to remove, and nothing can be run until he has.
        let runnable = self.refuse_markers(item, &tree, |_| true).is_ok();
        if runnable {
            tree = self.lock_dependencies(item, tree)?;
            tree = self.format(item, tree, |_| false)?;
        }
        let author =
            Author { repo: self.repo, spec: &item.spec, base: &item.base, from: &item.murdock_from, tree: &tree };
        let (files, mut tests) = (author.locked_files(&item.lock)?, author.tests_left(&item.lock)?);
        if !runnable {
            let summary = "the tests are merged; the code still has conflicts".into();
            return Ok(CheckReport { summary, lock: Some(Lock { files, tests }), ..CheckReport::default() });
        }
        let source = |file: &LockedFile| {
            if file.blocks.is_empty() { read(self.repo, &tree, &file.path) } else { Ok(file.blocks.concat()) }
        };
        let written = Written { sources: files.iter().map(source).collect::<Result<_, _>>()?, files };

        let paths = written.files.iter().map(|file| &*file.path).filter(|path| !is_snapshot(path));
        let command = self.quick_test_command(paths)?;
        let mut run = if item.spec.kind == ItemKind::Refactor && !item.rework {
            self.require(&tree, Kind::Test, &command)?
        } else {
            self.set_up(&tree)?;
            self.execute(Kind::Test, &command)?
        };
        if matches!(run.ending, Ending::TimedOut | Ending::CouldNotRun) {
            let failure = self.failure(Kind::Test, &command, &run);
            return Err(failed(failure.summary, format!("{}\n{NEVER_RED}", failure.evidence)));
        }
        let tree = self.keep_generated(item, tree, false)?;
        let base = self.results_on_base(item, &run.results)?;
        if item.spec.kind != ItemKind::Refactor && !item.rework {
            run = self.demand_red(&tree, &command, run, &base, &written)?;
        }

        tests.extend(self.tests_to_lock(item, &run, &base, &written));
        let tests = Vec::from_iter(BTreeSet::from_iter(tests));
        let summary = match (self.holds(&run), self.failing(&run).count()) {
            (true, _) => "the tests pass".into(),
            (false, _) if run.results.is_partial() => "the tests do not build yet".into(),
            (false, 0) => "the tests fail".into(),
            (false, 1) => "1 test fails".into(),
            (false, count) => format!("{count} tests fail"),
        };
        let (lock, flaky) = (Some(Lock { files: written.files, tests }), std::mem::take(&mut self.flaky));
        Ok(CheckReport { summary, output: run.output, lock, flaky, ..CheckReport::default() })
    }

    fn demand_red(
        &mut self,
        tree: &str,
        command: &str,
        mut run: Run,
        base: &Results,
        written: &Written,
    ) -> Checked<Run> {
        let is_new = |test: &str| !base.tests.contains_key(test);
        let fails_anew = |job: &Self, run: &Run| run.results.unbuilt || job.failing(run).any(is_new);
        if !fails_anew(self, &run) && self.failing(&run).next().is_some() {
            // Only older tests fail, and perhaps by chance.
            self.set_up(tree)?;
            run = self.second_run(Kind::Test, command, run)?;
        }
        let new_tests: Vec<&String> = run.results.tests.keys().filter(|test| is_new(test)).collect();
        let changed_fails = self.failing(&run).any(|test| written.names(test));
        // With no new test to go by, what he changed is data, or a suite that has no per-test results.
        let otherwise_fails =
            new_tests.is_empty() && !self.holds(&run) && !written.files.is_empty() && !run.found_no_tests();
        if fails_anew(self, &run) || changed_fails || otherwise_fails {
            return Ok(run);
        }
        let (summary, advice) = if self.holds(&run) {
            ("the tests pass already", "A test has to fail until the item is built. Check that the command runs yours.")
        } else {
            ("no new or changed test fails", "The command fails, but not in a test that you wrote for this item.")
        };
        Err(failed(summary, format!("$ {command}\n{}\n{advice}", run.output)))
    }

    fn tests_to_lock(&self, item: &ItemOrder, run: &Run, base: &Results, written: &Written) -> Vec<String> {
        // On rework B.A. may have added tests, and `focused` may use a runner that names the old ones otherwise.
        let all_new_are_his = !item.rework && self.settings.checks.focused.is_none();
        let is_his = |test: &str, status: Status| match status {
            Status::Skipped | Status::Broken => false,
            _ if !base.tests.contains_key(test) => all_new_are_his || written.names(test),
            Status::Failed => written.names(test),
            Status::Passed => written.is_in_his_file(test),
        };
        let ran =
            run.results.tests.iter().filter(|(test, status)| is_his(test, **status)).map(|(test, _)| test.clone());
        let mut tests: Vec<String> = ran.collect();
        if run.results.is_partial() || (base.reported && !run.results.reported) {
            // If the runner says which of his files it could not load, the others may be for another runner.
            let unloaded = |file: &LockedFile| run.results.could_not_load(&file.path);
            let any_will_do = run.results.unbuilt || !written.files.iter().any(unloaded);
            let hidden = written.files.iter().zip(&written.sources).filter(|(file, _)| any_will_do || unloaded(file));
            let declared = hidden.flat_map(|(file, source)| declared_tests(&file.path, source));
            let had_its_turn = |name: &String| {
                let skipped_before =
                    base.tests.iter().any(|(test, status)| *status == Status::Skipped && answers_to(test, name));
                skipped_before
                    || run.results.tests.keys().any(|test| answers_to(test, name) && !base.tests.contains_key(test))
            };
            tests.extend(declared.filter(|name| !had_its_turn(name)));
        }
        tests
    }
}
