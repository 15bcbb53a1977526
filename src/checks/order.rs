//! What a check needs to know of the mission, copied out so that it can run on a thread of its own.

use super::land::REFUSED_SUBJECT;
use crate::mission::{
    Commit, Decision, Item, ItemSpec, Lock, LockedFile, Mission, ProposedChecks, Role, Settlement, Step, Task,
};

#[derive(Clone, Debug)]
pub struct Order {
    /// The commit that the slot is checked out at.
    pub from: Commit,
    pub(super) step: Step,
    pub(super) branch: String,
    /// Face's commands, in a project that had none. They cannot be expected to work before an item has built it.
    pub(super) proposed: Option<ProposedChecks>,
    /// What a person has set aside, for the mission and for the item.
    pub(super) waived: Vec<String>,
    pub(super) subject_refused_before: bool,
    pub(super) item: Option<ItemOrder>,
}

#[derive(Clone, Debug)]
pub(super) struct ItemOrder {
    pub spec: ItemSpec,
    pub reference: String,
    pub base: Commit,
    pub locked_at: Commit,
    pub lock: Lock,
    /// What Murdock wrote for the items that have merged.
    pub others_locked: Vec<LockedFile>,
    pub rework: bool,
    /// It has been through a merge or a take-over, which may have left conflict markers.
    pub merged_before: bool,
    pub commits: Vec<Commit>,
    /// Where Murdock's present visit began.
    pub murdock_from: Commit,
    /// What each of his runs started from, and left.
    pub murdock_runs: Vec<(Commit, Commit)>,
    /// The same for B.A.'s runs since the last green check.
    pub ba_runs: Vec<(Commit, Commit)>,
}

impl Order {
    pub fn of(mission: &Mission, task: &Task) -> Self {
        let item = mission.item_in(&task.lane);
        let proposed = mission.proposed_checks().cloned();
        Self {
            from: task.from.clone(),
            step: task.step,
            branch: mission.origin.branch.clone(),
            proposed: proposed.filter(|_| !mission.rules.has_test_command && task.step != Step::Baseline),
            waived: mission.waived.iter().chain(item.iter().flat_map(|item| &item.waived)).cloned().collect(),
            subject_refused_before: mission.failures(&task.lane).any(|(_, failure)| failure.summary == REFUSED_SUBJECT),
            item: item.map(|item| ItemOrder::of(mission, item, task)),
        }
    }

    /// The final checks, on a commit that no task is about.
    pub fn final_checks(mission: &Mission, commit: &Commit) -> Self {
        Self {
            from: commit.clone(),
            step: Step::FinalChecks,
            branch: mission.origin.branch.clone(),
            proposed: mission.proposed_checks().cloned(),
            waived: mission.waived.clone(),
            subject_refused_before: false,
            item: None,
        }
    }
}

impl ItemOrder {
    fn of(mission: &Mission, item: &Item, task: &Task) -> Self {
        let earlier = || mission.history(&task.lane).rev();
        let murdocks = |task: &&Task| task.step.visit() == Step::Agent(Role::Murdock) && task.report().is_none();
        let since_green = earlier().take_while(|task| task.step != Step::Green || task.report().is_none());
        let edits = |run: &Task, role| {
            let work = run.outcome.as_ref().filter(|_| run.step == Step::Agent(role))?.work.clone()?;
            Some((run.from.clone(), work))
        };
        let taken_over = |d: &Decision| d.item() == Some(item.id()) && d.settlement == Some(Settlement::TakenOver);
        let locks = matches!(task.step, Step::Red | Step::Green | Step::Land);
        let others =
            mission.items.values().filter(|other| locks && !other.commits.is_empty() && other.id() != item.id());
        Self {
            spec: item.spec.clone(),
            reference: mission.checkpoint_ref(item.id()),
            base: item.base.as_ref().unwrap_or(&task.from).clone(),
            locked_at: item.locked_at.as_ref().unwrap_or(&task.from).clone(),
            lock: item.lock.clone(),
            others_locked: others.flat_map(|other| &other.lock.files).cloned().collect(),
            rework: item.rework,
            merged_before: earlier().any(|task| task.step == Step::Land) || mission.decisions.iter().any(taken_over),
            commits: item.commits.clone(),
            murdock_from: earlier().take_while(murdocks).last().unwrap_or(task).from.clone(),
            murdock_runs: earlier().filter_map(|run| edits(run, Role::Murdock)).collect(),
            ba_runs: since_green.filter_map(|run| edits(run, Role::Ba)).collect(),
        }
    }
}
