//! The bite check: which of B.A.'s hunks can be undone with no test noticing.

use std::time::Duration;

use super::blocks::is_telling;
use super::command::Kind;
use super::job::{Checked, Job};
use super::order::ItemOrder;
use super::paths::{is_prose, is_snapshot, is_test_file, text_of};
use crate::git::{Change, Hunk, LineKind, Status};
use crate::mission::{CheckReport, Unnoticed};

/// A suite is slow if the time allowed holds fewer runs than this.
const FEWEST_RUNS: u32 = 3;

/// Undoing a hunk can make a loop endless. It gets this much longer than the suite took, for the rebuild.
const PATIENCE: Duration = Duration::from_secs(10);

impl Job<'_> {
    pub fn bite(&mut self, item: &ItemOrder) -> Checked<CheckReport> {
        let said = |summary: &str| Ok(CheckReport { summary: summary.into(), ..CheckReport::default() });
        let tree = &self.order.from;
        let hunks = self.hunks_of_his(item)?;
        if hunks.is_empty() {
            return said("there is no code to undo");
        }
        if hunks.len() == 1 && !item.rework && self.repo.changes(&item.locked_at, tree)?.len() == 1 {
            return said("the one hunk is noticed, as the red check showed");
        }
        let tests = item.lock.files.iter().map(|file| &*file.path).filter(|path| !is_snapshot(path));
        let (command, mut left) = (self.quick_test_command(tests)?, self.settings.limits.bite);
        let usual = match self.recall(tree, &command)? {
            Some(run) => run,
            None => {
                self.set_up(tree)?;
                self.execute_within(Kind::Probe, &command, left / FEWEST_RUNS)?
            }
        };
        if usual.took * FEWEST_RUNS > left || !self.holds(&usual) {
            return said("skipped, as the tests are slow; `[checks] focused` can give it quicker ones");
        }

        // One run is kept back for the end.
        left -= usual.took;
        let (mut tried, mut unnoticed, runs_before) = (0, Vec::new(), self.commands_run);
        for (change, hunk) in &hunks {
            if left < usual.took {
                break;
            }
            let (file, line) = (text_of(&change.path).into_owned(), hunk.new_start.max(1));
            let undone = self.repo.revert_hunk(tree, change, hunk)?;
            let run = match self.recall(&undone, &command)? {
                Some(run) => run,
                None => {
                    self.notice(format!("Undoing the change at {file}:{line}."));
                    self.set_up(&undone)?;
                    let run = self.execute_within(Kind::Probe, &command, left.min(usual.took * 2 + PATIENCE))?;
                    left = left.saturating_sub(run.took);
                    run
                }
            };
            if self.holds(&run) {
                unnoticed.push(Unnoticed { file, line, lines: hunk.new_lines });
            } else if left.is_zero() {
                break;
            }
            tried += 1;
        }
        if self.commands_run > runs_before {
            // Ignored build output outlasts a checkout, and Amy must not be left one that has a hunk undone.
            self.notice("Running the tests once more, to rebuild with every change in place.");
            self.set_up(tree)?;
            self.execute(Kind::Probe, &command)?;
        }
        let untried = match hunks.len() - tried {
            0 => String::new(),
            count => format!("; no time for {count} more"),
        };
        let summary = format!("the tests notice {} of {tried} hunks{untried}", tried - unnoticed.len());
        Ok(CheckReport { summary, unnoticed, ..CheckReport::default() })
    }

    /// The hunks that a test could be expected to notice, largest first.
    fn hunks_of_his(&self, item: &ItemOrder) -> Checked<Vec<(Change, Hunk)>> {
        let tree = &self.order.from;
        let is_locked = |change: &Change| item.lock.files.iter().any(|file| file.path == text_of(&change.path));
        // In a file with inline tests, only what came after the lock is sure to be his.
        let mut changes = self.repo.changes(&item.base, tree)?;
        changes.retain(|change| !is_locked(change) && !is_test_file(&text_of(&change.path)));
        changes.extend(self.repo.changes(&item.locked_at, tree)?.into_iter().filter(is_locked));
        let (mut hunks, is_setup_input) = (Vec::new(), self.setup_inputs(tree));
        for change in changes {
            let path = text_of(&change.path);
            if change.status != Status::Deleted && !is_prose(&path) && !is_setup_input(&path) && !item.owns_whole(&path)
            {
                let telling = self.repo.file_diff(&change, 0)?.hunks.into_iter().filter(changes_code);
                hunks.extend(telling.map(|hunk| (change.clone(), hunk)));
            }
        }
        hunks.sort_by_key(|(_, hunk)| std::cmp::Reverse(hunk.lines.len()));
        Ok(hunks)
    }
}

fn changes_code(hunk: &Hunk) -> bool {
    let is_comment = |line: &str| ["//", "# ", "/*", "* ", "-- "].iter().any(|opening| line.starts_with(opening));
    let changed = hunk.lines.iter().filter(|line| line.kind != LineKind::Context).map(|line| line.text.trim());
    changed.into_iter().any(|line| is_telling(line) && !is_comment(line))
}
