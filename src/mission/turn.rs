//! The door to the rules, and the moves that every rule is made of.

use super::{
    Action, Cause, Counter, Decision, DecisionId, Event, Failure, Finding, Hold, Input, Lane, Mission, Note, Record,
    Refusal, Settlement, Step, Timestamp, Track,
};

/// One input being worked out. Each event takes effect as it is emitted, so a rule sees what the last one did.
pub(super) struct Turn<'a> {
    pub mission: &'a mut Mission,
    pub now: Timestamp,
    events: Vec<Event>,
}

impl Mission {
    /// Works out what follows from the input, and applies it. The caller journals the record before acting on it.
    pub fn handle(&mut self, input: Input, now: Timestamp) -> Result<Record, Refusal> {
        let mut turn = Turn { mission: self, now, events: Vec::new() };
        match input {
            Input::Ended(task, outcome) => turn.task_ended(task, outcome),
            Input::Command(command) => turn.obey(command)?,
            Input::Configure { rules, settings, changes } => {
                if (&rules, &settings) != (&turn.mission.rules, &turn.mission.settings) {
                    turn.emit(Event::Configured { rules: Box::new(rules), settings, changes });
                }
            }
            Input::BranchSeen(tip) => turn.branch_seen(tip),
            Input::Rebased(base) => turn.emit(Event::Rebased(base)),
            Input::Notice(text) => turn.emit(Event::Noticed(text)),
        }
        Ok(Record { at: now, events: turn.events })
    }

    /// Starts every task that is due. Only a live engine calls this, since it has to run them.
    pub fn advance(&mut self, now: Timestamp) -> Record {
        let mut turn = Turn { mission: self, now, events: Vec::new() };
        if !turn.mission.is_over() {
            turn.settle_by_default();
            turn.begin_review_if_due();
            turn.start_due_tasks();
        }
        Record { at: now, events: turn.events }
    }
}

impl Turn<'_> {
    pub fn emit(&mut self, event: Event) {
        self.mission.apply_event(event.clone(), self.now).expect("the rules refer only to what the mission holds");
        self.events.push(event);
    }

    pub fn track(&self, lane: &Lane) -> &Track {
        self.mission.track(lane).expect("the rules refer only to lanes that the mission holds")
    }

    /// Stops what runs in the lane from counting.
    pub fn supersede(&mut self, lane: &Lane) {
        if self.track(lane).running.iter().any(|id| !self.mission.task(*id).superseded) {
            self.emit(Event::Superseded(lane.clone()));
        }
    }

    pub fn move_to(&mut self, lane: &Lane, to: impl Into<Option<Step>>) {
        self.supersede(lane);
        self.emit(Event::Moved { lane: lane.clone(), to: to.into() });
    }

    pub fn brief(&mut self, lane: &Lane, findings: Vec<Finding>) {
        if findings != self.track(lane).findings {
            self.emit(Event::Briefed { lane: lane.clone(), findings });
        }
    }

    pub fn reset(&mut self, lane: &Lane, counter: Counter) {
        self.emit(Event::Reset { lane: lane.clone(), counter });
    }

    pub fn note(&mut self, lane: Option<&Lane>, text: &str) {
        if !text.trim().is_empty() {
            self.emit(Event::Noted(Note { lane: lane.cloned(), text: text.to_owned() }));
        }
    }

    pub fn raise(&mut self, lane: Option<&Lane>, cause: Cause, reason: String, evidence: String) {
        if let Some(lane) = lane {
            self.supersede(lane);
        }
        let id = DecisionId(self.mission.decisions.len() as u32 + 1);
        let (lane, actions) = (lane.cloned(), cause.actions());
        let decision = Decision { id, lane, cause, reason, evidence, actions, raised: self.now, settlement: None };
        self.emit(Event::Raised(Box::new(decision)));
    }

    pub fn hold(&mut self, lane: &Lane, hold: Hold, lead_in: &str, failure: &Failure) {
        self.raise(Some(lane), Cause::Held(hold), format!("{lead_in}: {}", failure.summary), failure.evidence.clone());
    }

    /// Takes back the decision that the lane waits for, if there is one.
    pub fn withdraw(&mut self, lane: &Lane, why: &str) {
        if let Some(decision) = self.track(lane).decision {
            self.emit(Event::Settled { decision, how: Settlement::Withdrawn(why.to_owned()) });
        }
    }
}

impl Cause {
    fn actions(&self) -> Vec<Action> {
        use Action::{Accept, Amend, Answer, Approve, Drop, Retry, SendBack};
        match self {
            Self::Questions(_) => vec![Answer, Accept],
            Self::Plan { .. } | Self::Final => vec![Approve, SendBack],
            Self::Blocked { overrule: Some(_), .. } => vec![Retry, Amend, Accept, Drop],
            Self::Blocked { overrule: None, .. } => vec![Retry, Amend, Drop],
            Self::Escalation => vec![SendBack, Approve],
            Self::Held(Hold::Baseline { .. }) => vec![Retry, Accept],
            Self::Held(Hold::FinalChecks) => vec![Retry, SendBack],
            Self::Held(Hold::NothingBuilt) => vec![SendBack],
            Self::Held(Hold::Backend(_) | Hold::Budget | Hold::Step) => vec![Retry],
        }
    }
}

/// Findings as the evidence of a decision.
pub(super) fn listed(findings: &[Finding]) -> String {
    let entry = |finding: &Finding| {
        let evidence = finding.evidence.lines().map(|line| format!("\n  {line}"));
        format!("- {}{}", finding.labelled(), evidence.collect::<String>())
    };
    findings.iter().map(entry).collect::<Vec<_>>().join("\n")
}
