//! A round of verdicts: waiting for the whole panel, the juror, and counting a rejection.

use super::turn::{Turn, listed};
use super::{Event, Failure, Finding, Gate, Judgement, Lane, Mission, Role, Step, TaskId};

/// One agent's part in a round, after the juror.
pub(super) struct Opinion {
    pub role: Role,
    pub summary: String,
    pub findings: Vec<Finding>,
}

impl Opinion {
    pub fn objects(&self) -> bool {
        self.findings.iter().any(Finding::blocks)
    }
}

impl Mission {
    /// Everyone who has to speak before the lane's step is over.
    pub(super) fn panel(&self, lane: &Lane) -> Vec<Role> {
        let amy_owed = self.item_in(lane).is_some_and(|item| !item.proof.has(Gate::Amy));
        match self.track(lane).and_then(|track| track.step?.role()) {
            Some(Role::Lynch) if self.rules.side_by_side && amy_owed => vec![Role::Lynch, Role::Amy],
            role => role.into_iter().collect(),
        }
    }

    pub(super) fn has_spoken(&self, lane: &Lane, role: Role) -> bool {
        self.track(lane).is_some_and(|track| track.held.iter().any(|id| self.task(*id).step == Step::Agent(role)))
    }
}

impl Turn<'_> {
    pub fn verdict_given(&mut self, id: TaskId) {
        let task = self.mission.task(id);
        let (lane, step) = (task.lane.clone(), task.step);
        let (Some(role), Some(verdict)) = (step.role(), task.verdict()) else { return };
        if verdict.judgement(role) == Judgement::Blocked {
            let failure = Failure::new(&verdict.summary, listed(&verdict.findings));
            return self.give_up(&lane, step, &format!("{role} is blocked"), &failure);
        }
        self.emit(Event::VerdictHeld(id));
        self.close_round_if_complete(&lane);
    }

    pub fn close_round_if_complete(&mut self, lane: &Lane) {
        if !self.mission.panel(lane).into_iter().all(|role| self.mission.has_spoken(lane, role)) {
            return;
        }
        let for_the_juror = !self.mission.has_spoken(lane, Role::Murdock) && self.mission.rules.juror;
        if for_the_juror && self.mission.charges(lane).iter().any(|charge| !charge.security) {
            self.move_to(lane, Step::Agent(Role::Juror));
        } else {
            self.close_round(lane);
        }
    }

    pub fn close_round(&mut self, lane: &Lane) {
        let mut opinions = Vec::new();
        for task in self.track(lane).held.iter().map(|id| self.mission.task(*id)) {
            let (Some(role), Some(verdict)) = (task.step.role(), task.verdict()) else { continue };
            let findings = self.mission.weighed(task).into_iter().map(|weighed| weighed.finding).collect();
            opinions.push(Opinion { role, summary: verdict.summary.clone(), findings });
        }
        opinions.sort_by_key(|opinion| opinion.role);
        match lane {
            Lane::Item(_) => self.item_judged(lane, opinions),
            Lane::Review => opinions.into_iter().for_each(|opinion| self.mission_judged(opinion)),
            Lane::Sweep => opinions.into_iter().for_each(|opinion| self.swept(opinion)),
            Lane::Planning | Lane::Baseline => {}
        }
    }

    /// Returns whether the lane is still under its cap.
    pub fn count_rejection(&mut self, lane: &Lane, by: Role, to: Option<Role>) -> bool {
        let under_cap = self.track(lane).rejections + 1 < self.mission.cap(lane);
        self.emit(Event::Rejected { lane: lane.clone(), by, to: to.filter(|_| under_cap) });
        under_cap
    }
}
