//! An item's way through its gates, and back.

use super::round::Opinion;
use super::turn::{Turn, listed};
use super::{
    Area, Cause, Commit, Counter, Divergence, Event, Finding, Gate, Item, ItemId, ItemKind, Lane, Lock, Overrule,
    Progress, Role, Step,
};

/// The merge that goes wrong this many times goes to the person.
pub(super) const MOST_LAPS: u32 = 3;

/// B.A. cannot edit tests, so starting a mixed verdict with him would leave the gap open and cost another rejection.
pub(super) fn maker_for(findings: &[Finding]) -> Option<Role> {
    let blocks_in = |area| findings.iter().any(|finding| finding.blocks() && finding.area == area);
    blocks_in(Area::Tests).then_some(Role::Murdock).or(blocks_in(Area::Code).then_some(Role::Ba))
}

impl Turn<'_> {
    pub fn item(&self, lane: &Lane) -> &Item {
        self.mission.item_in(lane).expect("only an item's lane has gates")
    }

    pub fn pass(&mut self, lane: &Lane, gate: Gate) {
        self.emit(Event::Passed { item: self.item(lane).id().clone(), gate });
    }

    /// To the first gate not yet passed. This is the only way to the merge.
    pub fn go_on(&mut self, lane: &Lane) {
        let step = self.item(lane).next_gate().map_or(Step::Land, |gate| Step::Agent(gate.role()));
        self.move_to(lane, step);
    }

    /// To this step, from where every later gate has to be passed again.
    pub fn send_to(&mut self, lane: &Lane, step: Step) {
        match step.visit().role().and_then(Gate::of) {
            Some(gate) => {
                self.emit(Event::Revoked { item: self.item(lane).id().clone(), gate });
                // Amy's run beside Lynch may be what stopped, with his gate still to pass.
                if gate == Gate::Amy { self.go_on(lane) } else { self.move_to(lane, step) }
            }
            None => self.go_on(lane),
        }
    }

    pub fn gate_held(&mut self, lane: &Lane, step: Step, lock: Option<Lock>) {
        let item = self.item(lane);
        let (id, kind) = (item.id().clone(), item.spec.kind);
        if step == Step::Red {
            self.emit(Event::Locked { lock: lock.unwrap_or_else(|| self.item(lane).lock.clone()), item: id });
            self.pass(lane, Gate::Red);
            return self.go_on(lane);
        }
        self.pass(lane, Gate::Green);
        // No test is meant to notice a refactor or a chore.
        if self.mission.rules.bite && matches!(kind, ItemKind::Feature | ItemKind::Bug) {
            self.move_to(lane, Step::Bite);
        } else {
            self.go_on(lane);
        }
    }

    pub fn item_judged(&mut self, lane: &Lane, opinions: Vec<Opinion>) {
        let (objectors, assenters): (Vec<Opinion>, Vec<Opinion>) = opinions.into_iter().partition(Opinion::objects);
        for opinion in &assenters {
            match opinion.role {
                Role::Murdock => return self.move_to(lane, Step::Red),
                Role::Ba => return self.move_to(lane, Step::Green),
                rival => Gate::of(rival).into_iter().for_each(|gate| self.pass(lane, gate)),
            }
        }
        let Some(Opinion { role: by, summary, .. }) = objectors.first() else { return self.go_on(lane) };
        let findings = objectors.iter().flat_map(|opinion| &opinion.findings).filter(|f| f.area != Area::Elsewhere);
        let findings: Vec<Finding> = findings.cloned().collect();
        let rivals: Vec<Role> = objectors.iter().map(|opinion| opinion.role).collect();
        let (maker, evidence) = (maker_for(&findings), listed(&findings));
        let faults_the_plan = findings.iter().any(|finding| finding.blocks() && finding.area == Area::Plan);
        let headed = Step::Agent(maker.unwrap_or(*by));
        // A maker who objects has yet to mend the code that he was sent in for.
        let is_owed = |open: &&Finding| by.edits() && open.area == Area::Code && !findings.contains(open);
        let owed: Vec<Finding> = self.track(lane).findings.iter().filter(is_owed).cloned().collect();
        self.brief(lane, [findings, owed].concat());

        let (reason, counter) = if faults_the_plan {
            (format!("{by} faults the plan: {summary}"), Counter::Attempts)
        } else if self.count_rejection(lane, *by, maker) {
            return self.send_to(lane, headed);
        } else {
            let (count, cap) = (self.track(lane).rejections, self.mission.cap(lane));
            (format!("{by}'s rejection makes {count}/{cap}: {summary}"), Counter::Rejections)
        };
        let overrule = self.item(lane).proof.has(Gate::Green).then_some(Overrule::Rivals(rivals));
        self.raise(Some(lane), Cause::Blocked { headed, overrule, counter }, reason, evidence);
    }

    /// Blocks the item at a step that could not be completed.
    pub fn stall(&mut self, lane: &Lane, headed: Step, reason: String, evidence: String) {
        let overrule = match headed {
            Step::Agent(rival @ (Role::Lynch | Role::Amy)) => Some(Overrule::Rivals(vec![rival])),
            _ => self.mission.failures(lane).next_back().and_then(|(task, failure)| {
                let alarms = failure.waivable.clone();
                (!alarms.is_empty()).then_some(Overrule::Alarms { alarms, check: task.step })
            }),
        };
        self.raise(Some(lane), Cause::Blocked { headed, overrule, counter: Counter::Attempts }, reason, evidence);
    }

    pub fn diverged(&mut self, lane: &Lane, trouble: Divergence) {
        let Divergence { base, conflicts, in_tests, failure } = trouble;
        let id = self.item(lane).id().clone();
        let (area, maker, gate) =
            if in_tests { (Area::Tests, Role::Murdock, Gate::Red) } else { (Area::Code, Role::Ba, Gate::Green) };
        self.emit(Event::Lapped { item: id.clone(), base });
        self.emit(Event::Revoked { item: id, gate });
        let files = conflicts.iter().map(|path| format!("Conflict markers in {path}\n"));
        let evidence = files.collect::<String>() + &failure.evidence;
        self.brief(lane, vec![Finding::blocker(area, failure.summary.clone(), evidence.clone())]);
        if self.track(lane).laps < MOST_LAPS {
            return self.move_to(lane, Step::Agent(maker));
        }
        let cause = Cause::Blocked { headed: Step::Agent(maker), overrule: None, counter: Counter::Laps };
        self.raise(Some(lane), cause, format!("It failed to merge {MOST_LAPS} times: {}", failure.summary), evidence);
    }

    pub fn landed(&mut self, lane: &Lane, commit: Commit) {
        self.emit(Event::Merged { item: self.item(lane).id().clone(), commit });
    }

    pub fn drop_item(&mut self, id: &ItemId) {
        let lane = Lane::Item(id.clone());
        self.withdraw(&lane, "the item was dropped");
        self.supersede(&lane);
        self.emit(Event::Dropped(id.clone()));
    }

    /// Drops every item that waits for one which will never merge.
    pub fn drop_orphans(&mut self) {
        loop {
            let items = &self.mission.items;
            let gone = |id: &ItemId| items.get(id).is_some_and(|item| item.progress == Progress::Dropped);
            let orphan = |item: &&Item| {
                item.progress == Progress::Open && item.commits.is_empty() && item.spec.after.iter().any(gone)
            };
            let Some(id) = items.values().find(orphan).map(|item| item.id().clone()) else { return };
            self.drop_item(&id);
        }
    }
}
