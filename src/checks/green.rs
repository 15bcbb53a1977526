//! The check of B.A.'s work: the tests are intact, they all ran, and they pass.

use super::command::Run;
use super::job::{Alarm, Checked, Halt, Job, failed, listed};
use super::order::ItemOrder;
use super::paths::{is_dependency_file, is_lock_file};
use super::results::answers_to;
use super::suite::path_set;
use crate::mission::{CheckReport, covers};

const UNCHANGED: &str = "the item holds no change but its tests";

impl Job<'_> {
    pub fn green(&mut self, item: &ItemOrder) -> Checked<CheckReport> {
        let is_protected = self.protection()?;
        let forbidden = |path: &str| is_protected(path) || item.locks_whole(path);
        let (tree, _) = self.restore(item, forbidden)?;
        // An earlier attempt's check may have put a file back, and Lynch is still to be told.
        let mut restored = Vec::new();
        for (from, to) in &item.ba_runs {
            restored.extend(self.changed(from, to)?.into_iter().filter(|path| forbidden(path)));
        }
        restored.sort();
        restored.dedup();

        let mut alarms = Vec::new();
        let proof = self.prove_green(item, tree, &mut alarms).map_err(|halt| match halt {
            Halt::Failed(failure) if !restored.is_empty() => {
                let note = format!("These may not change, so they were put back first:\n{}", listed(&restored));
                failed(failure.summary, format!("{note}\n{}", failure.evidence))
            }
            other => other,
        });
        let (tree, run) = self.heed(alarms, proof)?;

        let mut strayed = self.changed(&item.base, &tree)?;
        let manifest_in_scope = item.spec.scope().any(is_dependency_file);
        strayed.retain(|path| {
            !(item.spec.scope().any(|scope| covers(scope, path)) || manifest_in_scope && is_lock_file(path))
        });
        let label = |test: String| {
            let own = test.starts_with('`') || item.lock.tests.iter().any(|name| answers_to(&test, name));
            if own { test } else { test + CheckReport::NOT_OWN }
        };
        let flaky = std::mem::take(&mut self.flaky).into_iter().map(label).collect();
        Ok(CheckReport {
            summary: self.passed(&run),
            output: run.output,
            restored,
            strayed,
            flaky,
            ..CheckReport::default()
        })
    }

    /// Gives the tree that passed, and its run of `test`.
    fn prove_green(&mut self, item: &ItemOrder, tree: String, alarms: &mut Vec<Alarm>) -> Checked<(String, Run)> {
        self.refuse_markers(item, &tree, |_| true)?;
        if !self.holds_his_change(item, &tree)? {
            let advice = format!("Build it in:\n{}", listed(&item.spec.files));
            alarms.push(Alarm { what: UNCHANGED.into(), advice: advice.trim_end().to_owned().into() });
        }
        alarms.extend(self.added_credentials(&item.base, &tree)?);
        alarms.extend(self.unmet_requirements(item, &tree)?);
        let tree = self.lock_dependencies(item, tree)?;
        let tree = self.format(item, tree, |path| item.locks_whole(path))?;
        alarms.extend(item.broken_blocks(self.repo, &tree)?);

        let tree = self.pre_commit(&item.base, tree)?;
        self.save(item, &tree, "keep the pre-commit hook's changes")?;
        let run = self.verify(&item.base, &tree)?;
        let kept = self.keep_generated(item, tree.clone(), run.results.reported)?;
        if kept != tree {
            // The checks ran with these files in place.
            self.remember(&kept, &self.test_command()?, &run)?;
        }
        alarms.extend(self.roll_call(item, &run.results)?);
        Ok((kept, run))
    }

    /// One line on what a run of `test`, and the checks after it, proved.
    pub fn passed(&self, run: &Run) -> String {
        let checks = if self.lint_command().is_some() { "`test` and `lint` pass" } else { "`test` passes" };
        if run.results.tests.is_empty() { checks.into() } else { format!("{checks} ({})", run.results.tally()) }
    }

    fn holds_his_change(&self, item: &ItemOrder, tree: &str) -> Checked<bool> {
        let since = if item.rework { &item.base } else { &item.locked_at };
        Ok(!item.commits.is_empty() || self.changed(since, tree)?.iter().any(|path| !item.owns_whole(path)))
    }

    fn unmet_requirements(&self, item: &ItemOrder, tree: &str) -> Checked<Vec<Alarm>> {
        let mut alarms = Vec::new();
        for rule in &self.settings.guards.requires {
            let (when, then, changed) = (path_set(&rule.when), path_set(&rule.then), self.changed(&item.base, tree)?);
            let cause = changed.iter().find(|path| when.contains(path) && !item.owns_whole(path));
            if let Some(cause) = cause.filter(|_| !changed.iter().any(|path| then.contains(path))) {
                let (when, then) = (rule.when.join(" or "), rule.then.join(" or "));
                let advice = format!("{cause} changed, so the project requires a change in {then} too.").into();
                alarms.push(Alarm { what: format!("a change in {when} has none in {then}"), advice });
            }
        }
        Ok(alarms)
    }
}
