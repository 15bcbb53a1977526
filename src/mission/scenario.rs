//! Drives a real mission through the rules, for tests of the rules and of the screens.

use super::*;

pub struct Scenario {
    pub mission: Mission,
    pub journal: Vec<Record>,
    pub now: Timestamp,
    /// What an honest Face answers.
    pub plan: Plan,
}

pub fn spec(id: &str) -> ItemSpec {
    let criterion = |id: &str, kind, text: &str| Criterion { id: id.into(), kind, text: text.into() };
    ItemSpec {
        id: id.into(),
        title: format!("Widget {id}"),
        kind: ItemKind::Feature,
        size: Size::Small,
        objective: format!("Build widget {id}."),
        context: String::new(),
        requirements: vec!["R1".into()],
        criteria: vec![
            criterion("C1", CriterionKind::Positive, "the widget works"),
            criterion("C2", CriterionKind::Negative, "an empty widget is refused"),
        ],
        tests: vec![format!("tests/{id}.sh")],
        files: vec![format!("src/{id}.txt")],
        after: Vec::new(),
        commit: None,
    }
}

pub fn spec_after(id: &str, after: &[&str]) -> ItemSpec {
    ItemSpec { after: after.iter().map(|id| (*id).into()).collect(), ..spec(id) }
}

pub fn plan(items: Vec<ItemSpec>) -> Plan {
    let requirements = vec![Requirement { id: "R1".into(), text: "Widgets work".into() }];
    Plan { title: "Widgets".into(), summary: "Build them.".into(), checks: None, requirements, items }
}

pub fn blocker(area: Area, text: &str) -> Finding {
    Finding::blocker(area, text.into(), "seen in a run".into())
}

pub fn verdict(outcome: Judgement, findings: Vec<Finding>) -> Verdict {
    let coverage = ["C1", "C2", "R1"].map(|id| Coverage { id: id.into(), met: true, evidence: "ran it".into() });
    let summary = if outcome == Judgement::Pass { "It holds." } else { "Not yet." }.into();
    Verdict { outcome, summary, findings, coverage: coverage.into(), questions: Vec::new() }
}

pub fn rejection(area: Area) -> Finish {
    Finish::Judged(verdict(Judgement::Reject, vec![blocker(area, "It is wrong.")]))
}

pub fn failure(summary: &str) -> Finish {
    Finish::Failed(Failure::new(summary, "the end of the output"))
}

pub fn item(id: &str) -> Lane {
    Lane::Item(id.into())
}

/// The rules of a scenario: the defaults, with `--yes`, a test command and one backend.
pub fn rules() -> Rules {
    let crew = Role::ALL.map(|role| (role, Seat { backend: "claude".into(), fallback: None })).into();
    Rules { yes: true, has_test_command: true, crew, ..Rules::default() }
}

impl Scenario {
    /// Face and the baseline are running.
    pub fn new(items: Vec<ItemSpec>, rules: Rules) -> Self {
        let now = Timestamp::constant(1_800_000_000, 0);
        let origin = Origin {
            id: "widgets".into(),
            branch: "rivals/widgets".into(),
            base_rev: "HEAD".into(),
            base: "0".repeat(40).into(),
            source: "prd.md".into(),
            from_tracker: false,
            title: "Widgets".into(),
            scripted: false,
            started: now,
        };
        let mut scenario = Self { mission: Mission::new(origin), journal: Vec::new(), now, plan: plan(items) };
        scenario.configure(rules);
        scenario
    }

    pub fn of(ids: &[&str]) -> Self {
        Self::new(ids.iter().map(|id| spec(id)).collect(), rules())
    }

    pub fn configure(&mut self, rules: Rules) {
        self.feed(Input::Configure { rules, settings: serde_json::Value::Null, changes: Vec::new() }).unwrap();
    }

    pub fn feed(&mut self, input: Input) -> Result<(), Refusal> {
        self.journal.push(self.mission.handle(input, self.now)?);
        self.wait(1);
        Ok(())
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now += jiff::SignedDuration::from_secs(seconds);
        self.journal.push(self.mission.advance(self.now));
    }

    pub fn command(&mut self, command: Command) -> Result<(), Refusal> {
        self.feed(Input::Command(command))
    }

    /// Settles the oldest open decision of this kind.
    pub fn decide(&mut self, kind: Kind, ruling: impl Into<Ruling>) -> Result<(), Refusal> {
        let id = self.mission.inbox().find(|decision| decision.kind() == kind).expect("such a decision is open").id;
        self.command(Command::Decide(id, ruling.into()))
    }

    pub fn inbox(&self) -> Vec<Kind> {
        self.mission.inbox().map(Decision::kind).collect()
    }

    pub fn running(&self, lane: &Lane, step: Step) -> Option<TaskId> {
        self.mission.track(lane)?.running.iter().copied().find(|id| self.mission.task(*id).step == step)
    }

    /// Ends a task. A maker's run leaves a new checkpoint.
    pub fn end(&mut self, task: TaskId, outcome: impl Into<Outcome>) {
        let mut outcome = outcome.into();
        let moves_work = self.mission.task(task).step.role().is_some_and(Role::edits);
        if moves_work || matches!(outcome.finish, Finish::Diverged(_)) {
            outcome.work = Some(commit(task));
        }
        self.feed(Input::Ended(task, outcome)).unwrap();
    }

    pub fn honest(&self, task: TaskId) -> Finish {
        match self.mission.task(task).step {
            Step::Agent(Role::Face) => Finish::Planned(Box::new(self.plan.clone())),
            Step::Agent(Role::Juror) => Finish::Ruled(Vec::new()),
            Step::Agent(_) => Finish::Judged(verdict(Judgement::Pass, Vec::new())),
            Step::Land => Finish::Landed(commit(task)),
            _ => Finish::Checked(Box::new(CheckReport { summary: "as it should be".into(), ..Default::default() })),
        }
    }

    /// Lets everyone do honest work, oldest task first, until this step is running.
    pub fn reach(&mut self, lane: &Lane, step: Step) -> TaskId {
        loop {
            if let Some(task) = self.running(lane, step) {
                return task;
            }
            let next = *self.mission.running.first().unwrap_or_else(|| panic!("{lane:?} never reaches {step:?}"));
            self.end(next, self.honest(next));
        }
    }

    /// Reaches the role's next run in the lane, and ends it so.
    pub fn answer(&mut self, lane: &Lane, role: Role, outcome: impl Into<Outcome>) {
        let task = self.reach(lane, Step::Agent(role));
        self.end(task, outcome);
    }

    /// Lets everyone do honest work until nothing runs.
    pub fn settle(&mut self) {
        while let Some(&next) = self.mission.running.first() {
            self.end(next, self.honest(next));
        }
    }

    /// The agents that have run in the lane, by key.
    pub fn order(&self, lane: &Lane) -> String {
        let roles = self.mission.tasks.iter().filter(|task| task.lane == *lane).filter_map(|task| task.step.role());
        roles.map(Role::key).collect::<Vec<_>>().join(" ")
    }

    /// A mission of up to six items after `moves` random moves.
    pub fn random(seed: u64, moves: usize) -> Self {
        let mut dice = Dice(seed);
        let mut items: Vec<ItemSpec> = Vec::new();
        for number in 1..=1 + dice.roll(6) {
            let mut new = spec(&format!("W{number}"));
            new.after = items.iter().filter(|_| dice.roll(4) == 0).map(|earlier| earlier.id.clone()).collect();
            new.kind = dice.pick(&[ItemKind::Feature, ItemKind::Feature, ItemKind::Refactor, ItemKind::Chore]);
            new.files.extend((dice.roll(4) == 0).then(|| "src/shared/".to_owned()));
            items.push(new);
        }
        let rules = Rules {
            jobs: 1 + dice.roll(3),
            item_rejections: 1 + dice.roll(4) as u32,
            attempts: 1 + dice.roll(4) as u32,
            budget_usd: Some(dice.pick(&[3.0, 500.0])),
            yes: dice.roll(2) == 0,
            juror: dice.roll(3) == 0,
            side_by_side: dice.roll(3) == 0,
            ..rules()
        };
        let mut scenario = Self::new(items, rules);
        (0..moves).for_each(|_| scenario.random_move(&mut dice));
        scenario
    }

    pub fn random_move(&mut self, dice: &mut Dice) {
        let ids: Vec<ItemId> = self.plan.items.iter().map(|spec| spec.id.clone()).collect();
        let id = dice.pick(&ids);
        let command = match dice.roll(400) {
            0 => Command::Abandon,
            1..=3 => Command::Drop(id),
            4..=9 => Command::Message(dice.pick(&[Lane::Item(id), Lane::Planning, Lane::Review]), "Mind this.".into()),
            10..=17 => Command::Pause(dice.roll(4) == 0),
            18..=21 => Command::Sweep,
            22..=25 => return self.feed(Input::BranchSeen(commit(TaskId(dice.roll(999) as u32)))).unwrap(),
            26..=28 => {
                let rules = self.mission.rules.clone();
                return self.configure(Rules { side_by_side: !rules.side_by_side, ..rules });
            }
            29..=40 => return self.wait(300),
            roll if !self.mission.running.is_empty() && (roll > 100 || self.mission.open.is_empty()) => {
                let task = dice.pick(&self.mission.running);
                let finish = self.random_finish(task, id, dice);
                let usage = Usage { cost_usd: self.mission.task(task).step.role().map(|_| 0.25), ..Usage::default() };
                return self.end(task, Outcome { usage, ..finish.into() });
            }
            _ if self.mission.open.is_empty() => return self.wait(5),
            _ => self.random_ruling(id, dice),
        };
        let before = self.mission.clone();
        if self.command(command).is_err() {
            assert_eq!(self.mission, before, "a refused command changed the mission");
        }
    }

    fn random_ruling(&self, id: ItemId, dice: &mut Dice) -> Command {
        let decision = self.mission.decision(dice.pick(&self.mission.open)).unwrap();
        if dice.roll(12) == 0 {
            return Command::HandBack { decision: decision.id, work: commit(TaskId(0)), lock: Lock::default() };
        }
        let ruling = Ruling {
            note: dice.pick(&["", "Do it this way.", "And this."]).into(),
            items: (dice.roll(4) == 0).then_some(id).into_iter().collect(),
            stage: (dice.roll(4) == 0).then(|| dice.pick(&Gate::ALL).role()),
            ..dice.pick(&[&decision.actions[..], &decision.actions[..1], &[Action::Accept]].concat()).into()
        };
        Command::Decide(decision.id, ruling)
    }

    fn random_finish(&mut self, task: TaskId, id: ItemId, dice: &mut Dice) -> Finish {
        let step = self.mission.task(task).step;
        let area = dice.pick(&[Area::Code, Area::Code, Area::Tests, Area::Plan, Area::Elsewhere]);
        let finding = Finding { item: (dice.roll(3) > 0).then_some(id), ..blocker(area, "It is wrong.") };
        match (dice.roll(40), step) {
            (0 | 1, _) => failure("it failed"),
            (2, _) => Finish::Failed(Failure { waivable: vec!["an alarm".into()], ..Failure::new("a guard", "") }),
            (3, _) => Finish::Stuck(Failure::new("it is stuck", "")),
            (4, _) => Finish::Interrupted(dice.pick(&[
                Interruption::Stopped,
                Interruption::Limited { until: None },
                Interruption::Unreachable { detail: "overloaded".into() },
                Interruption::SignedOut { detail: "401".into() },
            ])),
            (5, _) => Finish::Judged(verdict(Judgement::Blocked, Vec::new())),
            (6, _) => Finish::Judged(Verdict { coverage: Vec::new(), ..verdict(Judgement::Pass, Vec::new()) }),
            (7..=16, Step::Land) => Finish::Diverged(Box::new(Divergence {
                base: self.mission.tip.clone(),
                conflicts: vec!["src/shared/a".into()],
                in_tests: dice.roll(2) == 0,
                failure: Failure::new("it conflicts", ""),
            })),
            (7..=26, Step::Agent(Role::Juror)) => Finish::Ruled(vec![Confidence {
                finding: 1,
                reason: "Read it.".into(),
                confidence: dice.roll(11) as u8,
            }]),
            (7..=16, Step::Agent(Role::Face)) => {
                match self.plan.items.len() {
                    count if count > 1 && dice.roll(2) == 0 => drop(self.plan.items.pop()),
                    count => self.plan.items.push(spec(&format!("W{}", count + 1))),
                }
                self.honest(task)
            }
            (7..=16, Step::Agent(Role::Sosa)) => {
                let options = vec!["files".to_owned(), "sqlite".to_owned()];
                let question = Question { text: "Which store?".into(), recommended: options.first().cloned(), options };
                Finish::Judged(Verdict { questions: vec![question], ..verdict(Judgement::Pass, Vec::new()) })
            }
            (17..=23, Step::Agent(_)) => Finish::Judged(verdict(Judgement::Reject, vec![finding])),
            _ => self.honest(task),
        }
    }
}

fn commit(task: TaskId) -> Commit {
    format!("{:08x}", task.0.wrapping_mul(0x9e37_79b9)).repeat(5).into()
}

/// A seeded source of choices (SplitMix64), so that one number reproduces a whole mission.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % sides
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())].clone()
    }
}
