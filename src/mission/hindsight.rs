//! Looking back: which verdicts and checks stand for the work as it is, and what the juror made of each finding.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::{
    CheckReport, Confidence, Finding, Finish, Happening, Item, Judgement, Lane, Mission, Progress, Requirement, Role,
    Severity, Step, Task, TaskId, Unnoticed,
};

/// Out of 10. A blocker that the juror is less sure of becomes minor.
const CONVINCING: u8 = 8;

/// A finding as it counted: minor, if the juror was not convinced.
#[derive(Clone, Debug, PartialEq)]
pub struct Weighed<'a> {
    pub finding: Finding,
    pub ruling: Option<&'a Confidence>,
}

impl Mission {
    /// Files the juror's rulings under the verdicts that they are about, numbered as each verdict's own blockers.
    pub(super) fn file_rulings(&mut self, juror: TaskId) {
        let task = self.task(juror);
        let (Some(Finish::Ruled(rulings)), false) = (task.finish(), task.superseded) else { return };
        let (mut before, mut filed) = (0, Vec::new());
        for &verdict in self.track(&task.lane).into_iter().flat_map(|track| &track.held) {
            let count = self.task(verdict).objections().iter().filter(|finding| finding.blocks()).count();
            let own = rulings.iter().filter(|ruling| (before + 1..=before + count).contains(&ruling.finding));
            let own = own.map(|ruling| Confidence { finding: ruling.finding - before, ..ruling.clone() });
            filed.push((verdict, own.collect()));
            before += count;
        }
        self.rulings.extend(filed);
    }

    /// The findings of a task's verdict, after the juror.
    pub fn weighed(&self, task: &Task) -> Vec<Weighed<'_>> {
        let rulings = self.rulings.get(&task.id).map_or(&[][..], Vec::as_slice);
        let mut number = 0;
        let weigh = |mut finding: Finding| {
            if !finding.blocks() {
                return Weighed { finding, ruling: None };
            }
            number += 1;
            let ruling = rulings.iter().filter(|ruling| ruling.finding == number).max_by_key(|r| r.confidence);
            if ruling.is_some_and(|ruling| ruling.confidence < CONVINCING) && !finding.security {
                finding.severity = Severity::Minor;
            }
            Weighed { finding, ruling }
        };
        task.objections().into_iter().map(weigh).collect()
    }

    /// The blockers of a task's verdict that counted.
    pub fn upheld(&self, task: &Task) -> Vec<Finding> {
        self.weighed(task).into_iter().map(|weighed| weighed.finding).filter(Finding::blocks).collect()
    }

    /// Every task of the item, under each spec that it has had.
    pub fn tasks_of<'a>(&'a self, item: &'a Item) -> impl DoubleEndedIterator<Item = &'a Task> {
        item.track.tasks.iter().map(|id| self.task(*id))
    }

    /// The step's last result on the item's work as it stands, or as it landed: none from before its last green check.
    pub fn last_word<'a>(&'a self, item: &'a Item, step: Step) -> Option<&'a Task> {
        let after_landing = |task: &&Task| item.progress == Progress::Merged && !task.landed();
        let is_stale = |task: &Task| task.step == Step::Green && !matches!(step, Step::Agent(Role::Murdock | Role::Ba));
        let mut tasks = self.tasks_of(item).rev().skip_while(after_landing).take_while(|task| !is_stale(task));
        tasks.find(|task| task.step == step && (task.verdict().is_some() || task.report().is_some()))
    }

    /// The step's last result on the commit that the final review is about.
    pub fn final_word(&self, step: Step) -> Option<&Task> {
        let current = |task: &&Task| task.step == step && Some(&task.from) == self.reviewed.as_ref();
        self.history(&Lane::Review).rev().filter(current).find(|t| t.verdict().is_some() || t.report().is_some())
    }

    /// What the bite check found in the item's work as it stands.
    pub fn unnoticed<'a>(&'a self, item: &'a Item) -> &'a [Unnoticed] {
        self.last_word(item, Step::Bite).and_then(Task::report).map_or(&[], |report| &report.unnoticed)
    }

    /// Each test that failed and then passed, once.
    pub fn flaky(&self) -> IndexSet<&str> {
        let tests = self.tasks.iter().filter_map(Task::report).flat_map(|report| &report.flaky);
        tests.map(|test| test.trim_end_matches(CheckReport::NOT_OWN)).collect()
    }

    /// Every rejection that counted, with who gave it, whatever counters have been reset since.
    pub fn rejections(&self) -> impl Iterator<Item = (&Lane, Role)> {
        self.feed.iter().filter_map(|entry| match &entry.what {
            Happening::Rejected { lane, by, .. } => Some((lane, *by)),
            _ => None,
        })
    }

    /// The last run of the latest sweep, once that has ended.
    pub fn last_sweep(&self) -> Option<&Task> {
        self.history(&Lane::Sweep)
            .rfind(|task| task.step == Step::Agent(Role::Sweep))
            .filter(|_| self.sweep.step.is_none())
    }

    /// The latest sweep has ended with no verdict, so nothing was reviewed.
    pub fn sweep_failed(&self) -> bool {
        self.last_sweep().is_some_and(|task| task.verdict().is_none_or(|verdict| verdict.outcome == Judgement::Blocked))
    }

    /// The requirements whose items were all dropped.
    pub fn waived_requirements(&self) -> impl Iterator<Item = &Requirement> {
        let live = self.items.values().filter(|item| item.progress != Progress::Dropped);
        let served: HashSet<&String> = live.flat_map(|item| &item.spec.requirements).collect();
        self.plan.iter().flat_map(|plan| &plan.requirements).filter(move |each| !served.contains(&each.id))
    }
}
