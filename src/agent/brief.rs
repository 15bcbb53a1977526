//! The facts of one task, copied out of the mission so that its prompt can be written on another thread.

use crate::mission::{
    CheckReport, Commit, Conversation, Coverage, Divergence, Failure, Finding, Finish, Item, ItemId, ItemSpec, Lane,
    Mission, Plan, Progress, Requirement, Role, Step, Task, TaskId, Unnoticed, Verdict,
};

/// How many of the plan's other items an item's agents are told of.
const NEIGHBOURS: usize = 30;

#[derive(Clone, Debug)]
pub struct Brief {
    pub role: Role,
    /// The change under review, from and to, for a role that is given one.
    pub diff: Option<(Commit, Commit)>,
    /// What has changed since this role's last verdict.
    pub since: Option<(Commit, Commit)>,
    /// The failed check or run that this one follows.
    pub failed_task: Option<TaskId>,
    /// The red check whose output B.A. starts from.
    pub red_task: Option<TaskId>,
    pub(super) mission: String,
    pub(super) item: Option<ItemFacts>,
    pub(super) plan: Option<PlanFacts>,
    /// What there is to answer, to settle or to rule on.
    pub(super) findings: Vec<Finding>,
    /// The makers' latest verdicts, and for Face, Sosa's.
    pub(super) replies: Vec<(Role, Verdict)>,
    /// The latest check that bears on the role: red for B.A., green or final for a reviewer.
    pub(super) check: Option<CheckReport>,
    pub(super) notes: Vec<String>,
    pub(super) failure: Option<(Step, Failure)>,
    pub(super) in_a_rut: bool,
    pub(super) interrupted: bool,
    /// The role has given a verdict in this lane before.
    pub(super) again: bool,
    pub(super) conversation: Option<Conversation>,
    /// Whole files that B.A. may not edit.
    pub(super) locked: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct ItemFacts {
    pub spec: ItemSpec,
    pub mission_title: String,
    pub requirements: Vec<Requirement>,
    pub neighbours: Vec<(ItemId, String, Progress)>,
    pub rework: bool,
    /// Its commits that are on the mission branch already.
    pub landed: Vec<Commit>,
    /// The files that hold its locked tests.
    pub tests: Vec<String>,
    /// A merge that went wrong since this role last had its turn.
    pub divergence: Option<Divergence>,
    pub overruled: Vec<String>,
    pub restored: Vec<String>,
    pub unnoticed: Vec<Unnoticed>,
}

#[derive(Clone, Debug)]
pub(super) struct PlanFacts {
    pub plan: Option<Plan>,
    pub has_test_command: bool,
    pub protected: Vec<String>,
    pub danger: Vec<String>,
    pub started: Vec<Started>,
    /// The requirements that Stockwell has to cover.
    pub delivered: Vec<String>,
}

/// What became of an item that has left the plan's pages.
#[derive(Clone, Debug)]
pub(super) struct Started {
    pub id: ItemId,
    pub progress: Progress,
    pub amending: bool,
    pub notes: Vec<String>,
    /// For Face, why an item to amend is stuck. For Stockwell, what its reviewers let pass.
    pub findings: Vec<Finding>,
    /// Why it came to the person: for Face when he is to amend it, and for Stockwell when they overruled someone.
    pub decisions: Vec<String>,
    pub evidence: Vec<Coverage>,
}

impl Brief {
    /// # Panics
    /// If the task is not an agent's.
    pub fn of(mission: &Mission, task: &Task) -> Self {
        let role = task.step.role().expect("only an agent's task has a brief");
        let lane = &task.lane;
        let item = mission.item_in(lane);
        let own = || mission.history(lane).rev().filter(|other| other.step == task.step && other.id < task.id);
        let judged =
            own().find(|other| other.verdict().is_some()).filter(|_| !matches!(role, Role::Juror | Role::Sweep));
        let failure = mission.failures(lane).rfind(|(failed, _)| failed.step.visit() == task.step);
        let reviews = !role.edits() && *lane != Lane::Planning;
        let base = item.map_or(Some(&mission.base), |item| item.base.as_ref()).filter(|_| reviews);
        // After a merge, a diff from the last review would be full of other items' work.
        let moved = |last: &Task| {
            let mut later = mission.history(lane).filter(|other| other.id > last.id);
            later.any(|other| matches!(other.finish(), Some(Finish::Diverged(_) | Finish::Landed(_))))
        };
        let interrupted = |last: &Task| last.superseded || matches!(last.finish(), Some(Finish::Interrupted(_)));
        Self {
            role,
            diff: base.map(|base| (base.clone(), task.from.clone())),
            since: judged.filter(|last| reviews && !moved(last)).map(|last| (last.from.clone(), task.from.clone())),
            red_task: red(mission, lane).filter(|_| role == Role::Ba).map(|red| red.id),
            failed_task: failure.map(|(failed, _)| failed.id),
            mission: mission.id().to_owned(),
            item: item.map(|item| ItemFacts::of(mission, item, judged.map(|last| last.id))),
            plan: (item.is_none() && role != Role::Sweep).then(|| PlanFacts::of(mission, role)),
            findings: findings(mission, lane, role, judged),
            replies: replies(mission, lane, role),
            check: check(mission, lane, role).cloned(),
            notes: mission.notes_for(lane).map(str::to_owned).collect(),
            failure: failure.map(|(failed, failure)| (failed.step, failure.clone())),
            in_a_rut: failure.is_some() && mission.in_a_rut(lane),
            interrupted: own().next().is_some_and(interrupted),
            again: judged.is_some(),
            conversation: mission.conversation(task).map(|(_, conversation)| conversation.clone()),
            locked: item.filter(|_| role == Role::Ba).map(locked).unwrap_or_default(),
        }
    }
}

fn findings(mission: &Mission, lane: &Lane, role: Role, judged: Option<&Task>) -> Vec<Finding> {
    let mut findings = match role {
        Role::Juror => return mission.charges(lane),
        Role::Sweep => return Vec::new(),
        _ => mission.track(lane).map(|track| track.findings.clone()).unwrap_or_default(),
    };
    // Whoever has objected since, a rival still has to see that what he last objected to is mended.
    if !role.edits() && lane.item().map_or(findings.is_empty(), |id| overruled(mission, id).is_empty()) {
        let mut own = judged.map(|task| mission.upheld(task)).unwrap_or_default();
        own.retain(|finding| !findings.contains(finding));
        findings.extend(own);
    }
    findings
}

fn replies(mission: &Mission, lane: &Lane, role: Role) -> Vec<(Role, Verdict)> {
    let speakers: &[Role] = match role {
        // What she said of a plan that has been adopted since was dealt with then.
        Role::Face if mission.planning.draft.is_some() => &[Role::Sosa],
        Role::Murdock => &[Role::Ba],
        Role::Ba => &[Role::Murdock],
        Role::Lynch | Role::Amy => &[Role::Murdock, Role::Ba],
        _ => &[],
    };
    speakers.iter().filter_map(|&speaker| Some((speaker, mission.last_verdict(lane, speaker)?.clone()))).collect()
}

/// The red check, if no other has held since.
fn red<'a>(mission: &'a Mission, lane: &Lane) -> Option<&'a Task> {
    mission.history(lane).rev().find(|task| task.report().is_some()).filter(|task| task.step == Step::Red)
}

fn check<'a>(mission: &'a Mission, lane: &Lane, role: Role) -> Option<&'a CheckReport> {
    match role {
        Role::Ba => red(mission, lane)?.report(),
        Role::Lynch => mission.last_report(lane, Step::Green),
        Role::Stockwell => mission.last_report(lane, Step::FinalChecks),
        _ => None,
    }
}

/// Only the item's own: some of what other items locked, such as their snapshots, is B.A.'s to change.
fn locked(item: &Item) -> Vec<String> {
    item.lock.files.iter().filter(|file| file.blocks.is_empty()).map(|file| file.path.clone()).collect()
}

/// What was held against the item each time that the person let it pass all the same.
fn overruled(mission: &Mission, item: &ItemId) -> Vec<String> {
    let decisions = mission.decisions.iter().filter(|decision| decision.item() == Some(item));
    let overruled = decisions.filter(|decision| decision.is_override());
    overruled.map(|decision| format!("{}\n{}", decision.reason, decision.evidence).trim_end().to_owned()).collect()
}

impl ItemFacts {
    fn of(mission: &Mission, item: &Item, judged: Option<TaskId>) -> Self {
        let (lane, spec) = (item.lane(), &item.spec);
        let recent = || mission.history(&lane).filter(|task| Some(task.id) > judged);
        let mut restored: Vec<String> =
            recent().filter_map(Task::report).flat_map(|report| report.restored.clone()).collect();
        restored.sort();
        restored.dedup();
        let divergence = recent().rev().find_map(|task| match task.finish() {
            Some(Finish::Diverged(divergence)) => Some((**divergence).clone()),
            _ => None,
        });
        let last_check = mission.history(&lane).rev().find(|task| matches!(task.step, Step::Green | Step::Bite));
        let related = |other: &&Item| spec.after.contains(other.id()) || other.spec.after.contains(&spec.id);
        let others = mission.items.values().filter(|other| other.id() != item.id());
        let neighbours = others.clone().filter(related).chain(others.filter(|other| !related(other)));
        let requirements = mission.plan.iter().flat_map(|plan| &plan.requirements);
        Self {
            spec: spec.clone(),
            mission_title: mission.title().to_owned(),
            requirements: requirements.filter(|each| spec.requirements.contains(&each.id)).cloned().collect(),
            neighbours: neighbours
                .filter(|other| matches!(other.progress, Progress::Open | Progress::Merged))
                .take(NEIGHBOURS)
                .map(|other| (other.id().clone(), other.spec.title.clone(), other.progress))
                .collect(),
            rework: item.rework,
            landed: item.commits.clone(),
            tests: item.lock.files.iter().map(|file| file.path.clone()).collect(),
            divergence,
            overruled: overruled(mission, item.id()),
            restored,
            unnoticed: last_check.and_then(Task::report).map(|report| report.unnoticed.clone()).unwrap_or_default(),
        }
    }
}

impl PlanFacts {
    fn of(mission: &Mission, role: Role) -> Self {
        let started = mission.items.values().filter(|item| item.started());
        Self {
            plan: mission.latest_plan().cloned(),
            has_test_command: mission.rules.has_test_command,
            protected: mission.rules.protected.clone(),
            danger: mission.rules.danger.clone(),
            started: started.map(|item| Started::of(mission, item, role)).collect(),
            delivered: mission.delivered().map(|requirement| requirement.id.clone()).collect(),
        }
    }
}

impl Started {
    fn of(mission: &Mission, item: &Item, role: Role) -> Self {
        let (id, lane) = (item.id().clone(), item.lane());
        let amending = mission.planning.amending.contains(&id);
        let own_notes = mission.notes.iter().filter(|note| note.lane.as_ref() == Some(&lane));
        let notes = own_notes.map(|note| note.text.clone()).collect();
        let mut decisions = mission.decisions.iter().filter(|decision| decision.item() == Some(&id));
        let (findings, decisions, evidence) = match role {
            Role::Stockwell => {
                let verdicts = [Role::Lynch, Role::Amy].map(|rival| mission.last_verdict(&lane, rival));
                (
                    verdicts.iter().flatten().flat_map(|verdict| verdict.findings.clone()).collect(),
                    overruled(mission, &id),
                    verdicts[1].map(|amy| amy.coverage.clone()).unwrap_or_default(),
                )
            }
            _ if amending => {
                let reason = decisions.next_back().map(|decision| decision.reason.clone());
                (item.track.findings.clone(), reason.into_iter().collect(), Vec::new())
            }
            _ => Default::default(),
        };
        Self { id, progress: item.progress, amending, notes, findings, decisions, evidence }
    }
}
