//! The checks on the whole project: the baseline before any item, and the final checks in a fresh checkout.

use super::command::Kind;
use super::job::{Checked, Halt, Job};
use super::suite::LINT;
use crate::mission::{CheckReport, Failure, Step};

const NOTHING_TO_SET_ASIDE: &str = "\nNo single test is known to fail, so `accept` can set none aside: no item will pass \
    until one of them makes the whole command pass. `[checks] junit` gives per-test results for other runners.\n";

impl Job<'_> {
    pub fn whole(&mut self) -> Checked<CheckReport> {
        self.check_whole().map_err(|halt| match halt {
            Halt::Failed(failure) => Halt::Failed(Failure { evidence: failure.evidence + &self.hint(), ..failure }),
            other => other,
        })
    }

    fn check_whole(&mut self) -> Checked<CheckReport> {
        let (tree, is_baseline) = (&self.order.from, self.order.step == Step::Baseline);
        if is_baseline && self.settings.checks.test.is_none() {
            return Ok(CheckReport { summary: "the project has no checks yet".into(), ..CheckReport::default() });
        }
        self.set_up(tree)?;
        let test = self.test_command()?;
        let run = self.attempt(tree, Kind::Test, &test)?;
        let mut failures = Vec::new();
        let none_yet = is_baseline && run.found_no_tests();
        if !self.holds(&run) && !none_yet {
            let waivable = self.failing(&run).map(str::to_owned).collect();
            let mut failure = Failure { waivable, ..self.failure(Kind::Test, &test, &run) };
            if is_baseline && failure.waivable.is_empty() {
                failure.evidence += NOTHING_TO_SET_ASIDE;
            }
            failures.push(failure);
        }
        if let Some(lint) = self.lint_command() {
            let run = self.attempt(tree, Kind::Lint, &lint)?;
            if !self.holds(&run) {
                failures.push(Failure { waivable: vec![LINT.into()], ..self.failure(Kind::Lint, &lint, &run) });
            }
        }
        let both = |test: Failure, lint: Failure| Failure {
            summary: format!("{}, and {}", test.summary, lint.summary),
            evidence: format!("{}\n{}", test.evidence, lint.evidence),
            waivable: [test.waivable, lint.waivable].concat(),
        };
        match failures.into_iter().reduce(both) {
            Some(failure) if is_baseline => Err(Halt::Failed(failure)),
            Some(failure) => Err(Halt::Failed(Failure { waivable: Vec::new(), ..failure })),
            None => {
                let flaky = std::mem::take(&mut self.flaky);
                Ok(CheckReport { summary: self.passed(&run), output: run.output, flaky, ..CheckReport::default() })
            }
        }
    }

    fn hint(&self) -> String {
        let mut missing = super::env_files(self.repo, &self.order.from);
        missing.retain(|name| !self.settings.worktree.copy.contains(name));
        let example = if missing.is_empty() { vec![".env".to_owned()] } else { missing };
        format!(
            "\nThis ran in a worktree that holds only committed files: ignored ones are absent. If the checks need some, \
             make them with `[checks] setup`, or put `copy = {example:?}` under `[worktree]` in .rivals/config.toml.\n"
        )
    }
}
