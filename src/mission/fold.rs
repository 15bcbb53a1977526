//! How each event changes a mission. No rule lives here.

use compact_str::CompactString;

use super::{
    Counter, Entry, Event, Finish, Gate, Happening, Item, ItemId, ItemSpec, Lane, Lock, Mission, Origin, Outcome, Plan,
    Planning, Progress, Proof, Record, Role, Rules, Step, Task, TaskId, Timestamp, Track,
};

/// Sosa's second rejection goes to the person.
pub(super) const PLAN_REJECTIONS: u32 = 2;

/// An event that cannot follow the ones before it, so the journal is damaged.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("it refers to {0} that the lines before it do not account for")]
pub struct Inconsistency(&'static str);

type Applied<T = ()> = Result<T, Inconsistency>;

impl Mission {
    pub fn new(origin: Origin) -> Self {
        let at = |step| Track { step: Some(step), ..Track::default() };
        Self {
            base: origin.base.clone(),
            tip: origin.base.clone(),
            updated: origin.started,
            origin,
            rules: Rules::default(),
            settings: serde_json::Value::Null,
            plan: None,
            planning: Planning { track: at(Step::Agent(Role::Face)), ..Planning::default() },
            baseline: at(Step::Baseline),
            review: Track::default(),
            sweep: Track::default(),
            items: Default::default(),
            landed: Default::default(),
            reviewed: None,
            tasks: Vec::new(),
            running: Vec::new(),
            rulings: Default::default(),
            decisions: Vec::new(),
            open: Vec::new(),
            notes: Vec::new(),
            waived: Vec::new(),
            outages: Default::default(),
            cost_usd: None,
            unpriced_runs: 0,
            granted_usd: 0.0,
            paused: false,
            completed: None,
            abandoned: None,
            receipts: Vec::new(),
            feed: Vec::new(),
        }
    }

    pub fn apply(&mut self, record: Record) -> Applied {
        record.events.into_iter().try_for_each(|event| self.apply_event(event, record.at))
    }

    pub(super) fn apply_event(&mut self, event: Event, at: Timestamp) -> Applied {
        self.updated = at;
        match event {
            Event::Configured { rules, settings, changes } => {
                (self.rules, self.settings) = (*rules, settings);
                if !changes.is_empty() {
                    self.notice(format!("Settings changed: {}", changes.join("; ")));
                }
            }
            Event::Noticed(text) => self.notice(text),
            Event::Noted(note) => {
                self.tell(Happening::Noted(self.notes.len()));
                self.notes.push(note);
            }
            Event::Paused(paused) => {
                self.paused = paused;
                self.notice(if paused { "Paused: nothing new starts." } else { "No longer paused." }.into());
            }
            Event::BranchMoved(tip) => self.tip = tip,
            Event::Rebased(base) => {
                self.notice(format!("The mission now starts from {}.", base.short()));
                (self.tip, self.base) = (base.clone(), base);
            }

            Event::TaskStarted { task, lane, step, backend } => self.start_task(task, lane, step, backend)?,
            Event::TaskEnded { task, outcome } => self.end_task(task, outcome)?,
            Event::Superseded(lane) => {
                for id in self.track_mut(&lane)?.running.clone() {
                    self.task_mut(id)?.superseded = true;
                }
            }
            Event::Moved { lane, to } => {
                let track = self.track_mut(&lane)?;
                if to.map(Step::visit) != track.step.map(Step::visit) {
                    track.failures.clear();
                }
                if to != Some(Step::Agent(Role::Juror)) {
                    track.held.clear();
                }
                track.step = to;
            }
            Event::AttemptUsed(task) => self.track_of(task)?.failures.push(task),
            Event::VerdictHeld(task) => self.track_of(task)?.held.push(task),
            Event::Briefed { lane, findings } => self.track_mut(&lane)?.findings = findings,
            Event::Rejected { lane, by, to } => {
                let cap = self.cap(&lane);
                let track = self.track_mut(&lane)?;
                track.rejections += 1;
                let count = track.rejections;
                self.tell(Happening::Rejected { lane, by, to, count, cap });
            }
            Event::Reset { lane, counter } => {
                let track = self.track_mut(&lane)?;
                match counter {
                    Counter::Attempts => track.failures.clear(),
                    Counter::Rejections => track.rejections = 0,
                    Counter::Laps => track.laps = 0,
                }
            }

            Event::PlanningBegan { amending } => {
                for id in &amending {
                    self.item_mut(id)?.seated = false;
                }
                self.planning.second_pass = false;
                self.planning.amending.extend(amending);
            }
            Event::SecondPassBegan => self.planning.second_pass = true,
            Event::Drafted(plan) => self.draft(*plan),
            Event::PlanAdopted => self.adopt()?,

            Event::Passed { item, gate } => self.item_mut(&item)?.proof.pass(gate),
            Event::Revoked { item, gate } => {
                let item = self.item_mut(&item)?;
                item.rework |= item.proof.has(Gate::Red) || item.proof.has(Gate::Green);
                item.proof.revoke(gate);
            }
            Event::Locked { item, lock } => {
                let item = self.item_mut(&item)?;
                (item.lock, item.locked_at) = (lock, item.work.clone());
            }
            Event::HandedBack { item, work } => {
                let item = self.item_mut(&item)?;
                (item.work, item.rework) = (Some(work), true);
            }
            Event::Lapped { item, base } => {
                self.tip = base.clone();
                let item = self.item_mut(&item)?;
                (item.base, item.locked_at) = (Some(base), item.work.clone());
                item.track.laps += 1;
            }
            Event::Merged { item, commit } => {
                self.tip = commit.clone();
                // Rework that changed nothing lands nothing, and reports the tip as it was.
                let is_new = self.landed.insert(commit.clone());
                let item = self.item_mut(&item)?;
                if is_new || item.commits.is_empty() {
                    item.commits.push(commit);
                }
                item.leave(Progress::Merged);
            }
            Event::Reopened(item) => {
                let item = self.item_mut(&item)?;
                (item.progress, item.rework) = (Progress::Open, true);
                (item.base, item.work, item.locked_at, item.track.laps) = (None, None, None, 0);
            }
            Event::Dropped(id) => {
                let item = self.item_mut(&id)?;
                item.leave(if item.commits.is_empty() { Progress::Dropped } else { Progress::Merged });
                self.planning.amending.retain(|other| *other != id);
                self.tell(Happening::Dropped(id));
            }
            Event::Waived { item: Some(item), what } => self.item_mut(&item)?.waived.extend(what),
            Event::Waived { item: None, what } => self.waived.extend(what),

            Event::Raised(decision) => {
                if decision.id.0 as usize != self.decisions.len() + 1 {
                    return Err(Inconsistency("a decision"));
                }
                if let Some(lane) = &decision.lane {
                    self.track_mut(lane)?.decision = Some(decision.id);
                }
                if let Some(item) = decision.item() {
                    self.item_mut(item)?.seated = false;
                }
                self.open.push(decision.id);
                self.tell(Happening::Raised(decision.id));
                self.decisions.push(*decision);
            }
            Event::Settled { decision: id, how } => {
                let place = self.open.iter().position(|open| *open == id).ok_or(Inconsistency("a decision"))?;
                self.open.remove(place);
                let decision = &mut self.decisions[id.0 as usize - 1];
                decision.settlement = Some(how);
                if let Some(lane) = decision.lane.clone() {
                    self.track_mut(&lane)?.decision = None;
                }
                self.tell(Happening::Settled(id));
            }
            Event::BackendWaits { backend, outage } => drop(self.outages.insert(backend, outage)),
            Event::BackendRecovered(backend) => drop(self.outages.remove(&backend)),
            Event::BudgetGranted(usd) => self.granted_usd += usd,

            Event::Reviewing(commit) => self.reviewed = commit,
            Event::Completed => self.completed = Some(at),
            Event::Recorded(receipt) => {
                self.notice(receipt.to_string());
                self.receipts.push(receipt);
            }
            Event::Revived => self.completed = None,
            Event::Abandoned => {
                self.abandoned = Some(at);
                self.items.values_mut().for_each(|item| item.seated = false);
                self.notice("The mission was abandoned. Its branch and checkpoints are kept.".into());
            }
        }
        Ok(())
    }

    /// The rejection that reaches this number goes to the person.
    pub fn cap(&self, lane: &Lane) -> u32 {
        match lane {
            Lane::Item(_) => self.rules.item_rejections,
            Lane::Planning => PLAN_REJECTIONS,
            Lane::Review | Lane::Sweep | Lane::Baseline => self.rules.final_rejections,
        }
    }

    fn start_task(&mut self, id: TaskId, lane: Lane, step: Step, backend: Option<CompactString>) -> Applied {
        if id.0 as usize != self.tasks.len() + 1 {
            return Err(Inconsistency("a task"));
        }
        let mut from = self.reviewed.as_ref().filter(|_| lane == Lane::Review).unwrap_or(&self.tip).clone();
        if let Some(item) = lane.item() {
            let item = self.item_mut(item)?;
            item.seated = true;
            item.base.get_or_insert_with(|| from.clone());
            item.locked_at.get_or_insert_with(|| from.clone());
            from = item.work.get_or_insert(from).clone();
        }
        let track = self.track_mut(&lane)?;
        track.running.push(id);
        track.tasks.push(id);
        let attempt = track.failures.len() as u32 + 1;
        self.running.push(id);
        let (started, ended, outcome, superseded) = (self.updated, None, None, false);
        self.tasks.push(Task { id, lane, step, backend, attempt, from, started, ended, outcome, superseded });
        Ok(())
    }

    fn end_task(&mut self, id: TaskId, mut outcome: Box<Outcome>) -> Applied {
        // Verdicts are kept for good, and their lists were read with room to spare.
        if let Finish::Judged(verdict) = &mut outcome.finish {
            verdict.findings.shrink_to_fit();
            verdict.coverage.shrink_to_fit();
        }
        let place = self.running.iter().position(|running| *running == id).ok_or(Inconsistency("a task"))?;
        self.running.remove(place);
        self.track_of(id)?.running.retain(|running| *running != id);
        let (task, work) = (&mut self.tasks[id.0 as usize - 1], outcome.work.clone());
        (task.ended, task.outcome) = (Some(self.updated), Some(outcome));
        let add_cost = |total: &mut Option<f64>, unpriced_runs: &mut usize| {
            if let Some(cost) = task.cost_usd() {
                *total.get_or_insert(0.0) += cost;
            }
            *unpriced_runs += usize::from(task.unpriced());
        };
        add_cost(&mut self.cost_usd, &mut self.unpriced_runs);
        if let Some(item) = task.lane.item().and_then(|item| self.items.get_mut(item)) {
            add_cost(&mut item.cost_usd, &mut item.unpriced_runs);
            // A run that outlasted a drop or an amendment no longer speaks for the item.
            if work.is_some() && item.work.as_ref() == Some(&task.from) {
                item.work = work;
            }
        }
        self.file_rulings(id);
        self.tell(Happening::Ended(id));
        Ok(())
    }

    fn draft(&mut self, plan: Plan) {
        self.items.retain(|_, item| item.progress != Progress::Proposed);
        for spec in &plan.items {
            self.items.entry(spec.id.clone()).or_insert_with(|| Item::proposed(spec.clone()));
        }
        self.planning.draft = Some(plan);
    }

    fn adopt(&mut self) -> Applied {
        let mut plan = self.planning.draft.take().ok_or(Inconsistency("a plan"))?;
        let amending = std::mem::take(&mut self.planning.amending);
        let mut earlier = std::mem::take(&mut self.items);
        for spec in &mut plan.items {
            let mut item = earlier.swap_remove(&spec.id).ok_or(Inconsistency("an item"))?;
            if item.started() && !amending.contains(&spec.id) {
                *spec = item.spec.clone();
            } else {
                item.begin_anew(spec.clone());
            }
            self.items.insert(spec.id.clone(), item);
        }
        // An item that Face replaced stays on the board if it has a history.
        for (id, mut item) in earlier.into_iter().filter(|(_, item)| !item.track.tasks.is_empty()) {
            item.leave(if item.commits.is_empty() { Progress::Dropped } else { Progress::Merged });
            self.items.insert(id, item);
        }
        self.plan = Some(plan);
        self.planning.second_pass = false;
        Ok(())
    }

    fn notice(&mut self, text: String) {
        self.tell(Happening::Notice(text));
    }

    fn tell(&mut self, what: Happening) {
        self.feed.push(Entry { at: self.updated, what });
    }

    fn item_mut(&mut self, id: &ItemId) -> Applied<&mut Item> {
        self.items.get_mut(id).ok_or(Inconsistency("an item"))
    }

    fn task_mut(&mut self, id: TaskId) -> Applied<&mut Task> {
        self.tasks.get_mut((id.0 as usize).wrapping_sub(1)).ok_or(Inconsistency("a task"))
    }

    fn track_of(&mut self, id: TaskId) -> Applied<&mut Track> {
        let lane = self.task_mut(id)?.lane.clone();
        self.track_mut(&lane)
    }

    fn track_mut(&mut self, lane: &Lane) -> Applied<&mut Track> {
        Ok(match lane {
            Lane::Planning => &mut self.planning.track,
            Lane::Baseline => &mut self.baseline,
            Lane::Review => &mut self.review,
            Lane::Sweep => &mut self.sweep,
            Lane::Item(id) => &mut self.item_mut(id)?.track,
        })
    }
}

impl Item {
    fn proposed(spec: ItemSpec) -> Self {
        Self {
            spec,
            progress: Progress::Proposed,
            track: Track::default(),
            seated: false,
            base: None,
            work: None,
            locked_at: None,
            lock: Lock::default(),
            proof: Proof::default(),
            rework: false,
            waived: Vec::new(),
            commits: Vec::new(),
            first_task: 0,
            cost_usd: None,
            unpriced_runs: 0,
        }
    }

    /// Starts from the mission branch under a new spec, keeping only its history.
    fn begin_anew(&mut self, spec: ItemSpec) {
        let old = std::mem::replace(self, Self::proposed(spec));
        self.progress = Progress::Open;
        self.first_task = old.track.tasks.len();
        (self.track.tasks, self.track.running) = (old.track.tasks, old.track.running);
        self.track.step = self.next_gate().map(|gate| Step::Agent(gate.role()));
        (self.cost_usd, self.unpriced_runs) = (old.cost_usd, old.unpriced_runs);
        if !old.commits.is_empty() {
            (self.commits, self.lock, self.rework) = (old.commits, old.lock, true);
        }
    }

    fn leave(&mut self, progress: Progress) {
        (self.progress, self.seated, self.track.step) = (progress, false, None);
        self.track.findings.clear();
        self.track.failures.clear();
        self.track.held.clear();
        if progress == Progress::Merged {
            Gate::ALL.into_iter().for_each(|gate| self.proof.pass(gate));
        }
    }
}
