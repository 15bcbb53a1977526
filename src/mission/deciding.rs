//! What a person can do. Each command is checked in full before it changes anything.

use super::turn::Turn;
use super::{
    Action, Area, Cause, Command, Commit, Counter, Decision, DecisionId, Event, Finding, Gate, Hold, Item, ItemId,
    Kind, Lane, Lock, Mission, Overrule, Plan, Progress, Readiness, Refusal, Role, Ruling, Settlement, Step,
};

type Checked<T = ()> = Result<T, Refusal>;

fn refuse<T>(why: impl Into<String>) -> Checked<T> {
    Err(Refusal(why.into()))
}

/// What a person could have named instead. A command in its place would act on the latest mission, not on this one.
fn choices(label: &str, ids: impl IntoIterator<Item = impl ToString>) -> String {
    const MOST: usize = 20;
    let mut ids = ids.into_iter().map(|id| id.to_string());
    let shown: Vec<String> = ids.by_ref().take(MOST).collect();
    let more = if ids.next().is_some() { ", ..." } else { "" };
    format!("{label}: {}{more}", if shown.is_empty() { "none".into() } else { shown.join(", ") })
}

impl Mission {
    pub fn open_decision(&self, id: DecisionId) -> Checked<&Decision> {
        let open = || choices("open decisions", &self.open);
        let Some(decision) = self.decision(id) else { return refuse(format!("there is no decision {id}; {}", open())) };
        match &decision.settlement {
            None => Ok(decision),
            Some(Settlement::Withdrawn(why)) => refuse(format!("{id} was withdrawn: {why}")),
            Some(_) => refuse(format!("{id} is already settled; {}", open())),
        }
    }

    pub fn known_item(&self, id: &str) -> Checked<&Item> {
        let unknown = || Refusal(format!("there is no item {id}; {}", choices("items", self.items.keys())));
        self.items.get(id).ok_or_else(unknown)
    }

    /// The lane that a person means by an item's id, or by the name of a mission-level agent.
    pub fn lane_named(&self, name: &str) -> Checked<Lane> {
        match Role::from_key(&name.to_lowercase()).filter(|_| !self.items.contains_key(name)) {
            Some(Role::Face | Role::Sosa) => Ok(Lane::Planning),
            Some(Role::Stockwell) => Ok(Lane::Review),
            Some(Role::Sweep) => Ok(Lane::Sweep),
            _ => self.known_item(name).map(Item::lane),
        }
    }

    /// The stages that `retry` can send a blocked item to: none past a gate that it has yet to pass.
    pub fn retry_stages(&self, item: &Item) -> Vec<Role> {
        Gate::ALL.into_iter().filter(|gate| item.next_gate().is_none_or(|owed| *gate <= owed)).map(Gate::role).collect()
    }

    /// Whether the action goes against a rival, a guard or the score, and is recorded as such.
    pub fn overrides(&self, decision: &Decision, action: Action) -> bool {
        match decision.cause {
            Cause::Plan { contested } => contested && action == Action::Approve,
            Cause::Blocked { .. } | Cause::Held(_) => action == Action::Accept,
            Cause::Escalation => action == Action::Approve,
            Cause::Final => action == Action::Approve && self.score().is_none_or(|score| score.gate != Readiness::Ship),
            Cause::Questions(_) => false,
        }
    }

    fn check_ruling(&self, decision: &Decision, ruling: &Ruling) -> Checked {
        let (id, action) = (decision.id, ruling.action);
        if !decision.actions.contains(&action) {
            let offered: Vec<&str> = decision.actions.iter().map(|action| action.name()).collect();
            return refuse(format!("{id} ({}) takes {}, not {action}", decision.kind(), offered.join(", ")));
        }
        let reopens = action == Action::SendBack && decision.lane == Some(Lane::Review);
        let named = || ruling.items.iter().chain(ruling.comments.iter().filter_map(|comment| comment.item.as_ref()));
        if !reopens && ruling.items.len() + ruling.comments.len() > 0 {
            return refuse("--item goes only with a send-back of the final review");
        }
        for id in named() {
            if self.known_item(id)?.progress != Progress::Merged {
                return refuse(format!("{id} has not merged, so it cannot be sent back; leave it out, and tell Face"));
            }
        }
        if let Some(stage) = ruling.stage {
            let blocked = decision.item().filter(|_| action == Action::Retry).and_then(|id| self.items.get(id));
            if Gate::of(stage).is_none() || !(reopens || blocked.is_some()) {
                return refuse("--stage (murdock, ba, lynch or amy) goes only with an item's retry or a send-back");
            }
            if let Some(item) = blocked.filter(|item| !self.retry_stages(item).contains(&stage)) {
                let owed = item.next_gate().map_or(stage, Gate::role);
                let or_accept =
                    if decision.actions.contains(&Action::Accept) { ", or `accept` to overrule" } else { "" };
                return refuse(format!(
                    "{} has not passed {owed}'s stage, and no gate is skipped; use --stage {}{or_accept}",
                    item.id(),
                    owed.key()
                ));
            }
        }
        if decision.lacks_note(ruling) {
            return refuse(format!("{action} needs a note that says what you want: add --note \"...\""));
        }
        Ok(())
    }
}

impl Decision {
    /// Whether the ruling would leave the next agent with nothing to go on.
    pub fn lacks_note(&self, ruling: &Ruling) -> bool {
        let explains_itself = match &self.cause {
            Cause::Plan { contested } => *contested,
            Cause::Escalation | Cause::Held(Hold::FinalChecks) => true,
            _ => !ruling.items.is_empty() || !ruling.comments.is_empty(),
        };
        let needs_note = matches!(ruling.action, Action::Answer | Action::Amend)
            || (ruling.action == Action::SendBack && !explains_itself);
        needs_note && ruling.note.trim().is_empty()
    }
}

impl Turn<'_> {
    pub fn obey(&mut self, command: Command) -> Checked {
        let outlasts =
            matches!(command, Command::Record(_)) || (command == Command::Sweep && self.mission.abandoned.is_none());
        if self.mission.is_over() && !outlasts {
            return match command {
                Command::Decide(id, _) => self.mission.open_decision(id).map(drop),
                _ => refuse(format!("the mission is {}; `rivals run` starts another", self.mission.phase())),
            };
        }
        match command {
            Command::Decide(id, ruling) => self.decide(id, ruling),
            Command::EditPlan(id, plan) => self.edit_plan(id, *plan),
            Command::HandBack { decision, work, lock } => self.hand_back(decision, work, lock),
            Command::Message(lane, text) => self.steer(&lane, &text),
            Command::Drop(id) => self.drop_on_request(&id),
            Command::Pause(paused) => {
                if paused != self.mission.paused {
                    self.emit(Event::Paused(paused));
                }
                Ok(())
            }
            Command::Abandon => self.abandon(),
            Command::Sweep => self.begin_sweep(),
            Command::Record(receipt) => {
                self.emit(Event::Recorded(receipt));
                Ok(())
            }
        }
    }

    /// Settles what `--yes` covers, and a budget hold that a higher budget has made moot.
    pub fn settle_by_default(&mut self) {
        for decision in self.mission.inbox().cloned().collect::<Vec<_>>() {
            let settled = |how| Event::Settled { decision: decision.id, how };
            match &decision.cause {
                Cause::Questions(questions) if self.mission.rules.yes => {
                    self.emit(settled(Settlement::Automatic(Action::Accept)));
                    self.answer(questions, None);
                }
                Cause::Plan { contested: false } if self.mission.rules.yes => {
                    self.emit(settled(Settlement::Automatic(Action::Approve)));
                    self.adopt_plan();
                }
                Cause::Held(Hold::Budget) if !self.mission.budget_spent() => {
                    self.emit(settled(Settlement::Withdrawn("the budget was raised".into())));
                }
                _ => {}
            }
        }
    }

    fn decide(&mut self, id: DecisionId, ruling: Ruling) -> Checked {
        let decision = self.mission.open_decision(id)?.clone();
        self.mission.check_ruling(&decision, &ruling)?;
        let overrides = self.mission.overrides(&decision, ruling.action);
        self.emit(Event::Settled { decision: id, how: Settlement::Ruled { ruling: ruling.clone(), overrides } });

        let (action, note) = (ruling.action, ruling.note.as_str());
        let lane = decision.lane.as_ref();
        if let Some(lane) = lane {
            self.reset(lane, Counter::Attempts);
        }
        match (&decision.cause, action) {
            (Cause::Questions(questions), Action::Answer) => self.answer(questions, Some(note)),
            (Cause::Questions(questions), _) => {
                self.answer(questions, None);
                self.note(lane, note);
            }
            (Cause::Plan { .. }, Action::Approve) => {
                self.note(None, note);
                self.adopt_plan();
            }
            (Cause::Plan { contested }, _) => {
                if !contested {
                    self.brief(&Lane::Planning, Vec::new());
                }
                self.note(lane, note);
                self.replan(Vec::new(), Vec::new());
            }
            (Cause::Blocked { .. }, _) => self.unblock(&decision, &ruling),
            (Cause::Final | Cause::Escalation, Action::Approve) => {
                self.note(lane, note);
                self.move_to(&Lane::Review, None);
                self.emit(Event::Completed);
            }
            (Cause::Escalation, _) => {
                self.reset(&Lane::Review, Counter::Rejections);
                self.send_back(&ruling, None);
            }
            (Cause::Held(Hold::FinalChecks), Action::SendBack) => {
                self.send_back(&ruling, Some(Finding::blocker(Area::Code, decision.reason, decision.evidence)));
            }
            (Cause::Final | Cause::Held(Hold::NothingBuilt), _) => self.send_back(&ruling, None),
            (Cause::Held(hold), _) => {
                self.note(lane.filter(|lane| **lane != Lane::Baseline), note);
                self.release(hold, action);
            }
        }
        Ok(())
    }

    fn release(&mut self, hold: &Hold, action: Action) {
        match hold {
            Hold::Baseline { waivable } if action == Action::Accept => {
                self.emit(Event::Waived { item: None, what: waivable.clone() });
                self.move_to(&Lane::Baseline, None);
            }
            Hold::Backend(backend) => self.emit(Event::BackendRecovered(backend.clone())),
            Hold::Budget if self.mission.budget_spent() => {
                // One run can overshoot a small budget many times over, and a retry has to let the next one start.
                let allowance = self.mission.allowance_usd();
                let overshoot = self.mission.cost_usd.unwrap_or(0.0) - self.mission.budget_usd();
                self.emit(Event::BudgetGranted(if overshoot < allowance { allowance } else { overshoot + allowance }));
            }
            Hold::Baseline { .. } | Hold::Budget | Hold::FinalChecks | Hold::NothingBuilt | Hold::Step => {}
        }
    }

    fn unblock(&mut self, decision: &Decision, ruling: &Ruling) {
        let (Cause::Blocked { headed, overrule, counter }, Some(lane @ Lane::Item(id))) =
            (&decision.cause, &decision.lane)
        else {
            return;
        };
        if ruling.action == Action::Drop {
            self.note(None, &ruling.note);
            self.drop_item(id);
            return self.drop_orphans();
        }
        self.reset(lane, *counter);
        if ruling.action == Action::Amend {
            self.note(Some(&Lane::Planning), &format!("Amend {id}: {}", ruling.note));
            let why = Finding::blocker(Area::Plan, decision.reason.clone(), decision.evidence.clone());
            return self.replan(vec![Finding { item: Some(id.clone()), ..why }], vec![id.clone()]);
        }
        self.note(Some(lane), &ruling.note);
        match overrule.as_ref().filter(|_| ruling.action == Action::Accept) {
            Some(Overrule::Rivals(rivals)) => {
                rivals.iter().filter_map(|rival| Gate::of(*rival)).for_each(|gate| self.pass(lane, gate));
                self.brief(lane, Vec::new());
                self.go_on(lane);
            }
            Some(Overrule::Alarms { alarms, check }) => {
                self.emit(Event::Waived { item: Some(id.clone()), what: alarms.clone() });
                self.move_to(lane, *check);
            }
            None => self.send_to(lane, ruling.stage.map_or(*headed, Step::Agent)),
        }
    }

    fn edit_plan(&mut self, id: DecisionId, plan: Plan) -> Checked {
        if self.mission.open_decision(id)?.kind() != Kind::Plan {
            return refuse(format!("{id} is not about the plan"));
        }
        let plan = self.mission.admit(plan).map_err(|faults| Refusal(format!("the plan cannot be used:\n{faults}")))?;
        self.emit(Event::Drafted(Box::new(plan)));
        self.emit(Event::Noticed("The plan was edited by hand.".into()));
        Ok(())
    }

    fn hand_back(&mut self, id: DecisionId, work: Commit, lock: Lock) -> Checked {
        let decision = self.mission.open_decision(id)?;
        let (Cause::Blocked { counter, .. }, Some(item)) = (decision.cause.clone(), decision.item().cloned()) else {
            return refuse(format!("{id} is not about a blocked item"));
        };
        let lane = Lane::Item(item.clone());
        self.emit(Event::Settled { decision: id, how: Settlement::TakenOver });
        self.emit(Event::HandedBack { item: item.clone(), work });
        self.emit(Event::Locked { item, lock });
        self.reset(&lane, Counter::Attempts);
        self.reset(&lane, counter);
        self.pass(&lane, Gate::Red);
        self.send_to(&lane, Step::Green);
        Ok(())
    }

    fn steer(&mut self, lane: &Lane, text: &str) -> Checked {
        if text.trim().is_empty() {
            return refuse("the message is empty");
        }
        if let Some(id) = lane.item()
            && !matches!(self.mission.known_item(id)?.progress, Progress::Open | Progress::Proposed)
        {
            return refuse(format!("no agent will work on {id} again, unless you send it back at the final review"));
        }
        self.note(Some(lane), text);
        if self.track(lane).running.iter().any(|id| self.mission.task(*id).step.role().is_some()) {
            self.supersede(lane);
        }
        Ok(())
    }

    fn drop_on_request(&mut self, id: &ItemId) -> Checked {
        let item = self.mission.known_item(id)?;
        match item.progress {
            Progress::Proposed => refuse(format!("{id} is only proposed; send the plan back or edit it")),
            Progress::Merged => refuse(format!("{id} has merged, and the branch is never rewritten; send it back")),
            Progress::Dropped => refuse(format!("{id} is already dropped")),
            Progress::Open if item.track.running.iter().any(|task| self.mission.task(*task).step == Step::Land) => {
                refuse(format!("{id} is being merged at this moment; try again when that has ended"))
            }
            Progress::Open => {
                self.drop_item(id);
                self.drop_orphans();
                Ok(())
            }
        }
    }

    fn abandon(&mut self) -> Checked {
        if self.mission.completed.is_some() {
            return refuse("the mission is complete");
        }
        for decision in self.mission.open.clone() {
            self.emit(Event::Settled { decision, how: Settlement::Withdrawn("the mission was abandoned".into()) });
        }
        for task in self.mission.running.clone() {
            self.supersede(&self.mission.task(task).lane.clone());
        }
        self.emit(Event::Abandoned);
        Ok(())
    }

    fn begin_sweep(&mut self) -> Checked {
        if !self.mission.is_reviewed() {
            return refuse("a sweep looks at a finished mission, and this one has not had its final review yet");
        }
        if self.mission.sweep.step.is_none() {
            self.move_to(&Lane::Sweep, Step::Agent(Role::Sweep));
        }
        Ok(())
    }
}
