//! The score and its gate, from the journal alone. `docs/reports.md` has the table.
//!
//! What depends on a mission's size is charged per item, so that a long mission is not marked down for being long.

use std::fmt;

use serde::Serialize;

use super::{
    Action, Area, Cause, Decision, Finding, Finish, Item, Judgement, Kind, Lane, Mission, Overrule, Progress, Role,
    Severity, Step, Task, counted,
};

const SHIP_TOTAL: u32 = 70;
const SHIP_OUTPUT: u32 = 25;
const FIX_TOTAL: u32 = 50;
const RIVALS: [Role; 2] = [Role::Lynch, Role::Amy];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// Out of 100.
    pub total: u32,
    pub gate: Readiness,
    /// Why the gate is not SHIP.
    pub reasons: Vec<String>,
    /// Input, throughput and output.
    pub parts: [Part; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Readiness {
    Ship,
    Fix,
    Reject,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Part {
    pub name: &'static str,
    pub points: u32,
    pub of: u32,
    /// They add up to `of - points`.
    pub losses: Vec<Loss>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Loss {
    pub points: u32,
    pub reason: String,
}

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ship => "SHIP",
            Self::Fix => "FIX",
            Self::Reject => "REJECT",
        })
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/100", self.gate, self.total)
    }
}

/// One cause of lost points: `each` for every one of `count`, shared among `among`, and at most `cap`.
struct Charge {
    count: usize,
    each: usize,
    among: usize,
    cap: u32,
    reason: String,
}

/// `reason` has `{}` where the count of `noun`s goes.
fn charge(count: usize, noun: &str, reason: &str, each: usize, cap: u32) -> Charge {
    Charge { count, each, among: 1, cap, reason: reason.replacen("{}", &counted(count, noun), 1) }
}

impl Charge {
    fn among(self, among: usize) -> Self {
        Self { among: among.max(1), ..self }
    }
}

impl Part {
    /// It is worth the sum of its caps, so it never runs out before every loss is counted.
    fn new(name: &'static str, charges: Vec<Charge>) -> Self {
        let of = charges.iter().map(|charge| charge.cap).sum();
        let loss = |Charge { count, each, among, cap, reason }| Loss {
            points: (count * each).div_ceil(among).min(cap as usize) as u32,
            reason,
        };
        let losses: Vec<Loss> = charges.into_iter().map(loss).filter(|loss| loss.points > 0).collect();
        Self { name, points: of - losses.iter().map(|loss| loss.points).sum::<u32>(), of, losses }
    }
}

impl Mission {
    /// The final review awaits the person, or they have approved it.
    pub fn is_reviewed(&self) -> bool {
        self.completed.is_some()
            || self.inbox().any(|decision| matches!(decision.kind(), Kind::Final | Kind::Escalation))
    }

    /// A mission has a score while it [`Mission::is_reviewed`].
    pub fn score(&self) -> Option<Score> {
        if !self.is_reviewed() {
            return None;
        }
        let (mut rejects, doubts) = (self.standing_rejection(), self.doubts());
        let parts = [self.input(), self.throughput(), self.output(rejects.len() + doubts.len())];
        let (total, output) = (parts.iter().map(|part| part.points).sum(), &parts[2]);
        let mut fixes = doubts;
        if output.points < SHIP_OUTPUT {
            fixes.push(format!("Output has {} of {} points, and SHIP needs {SHIP_OUTPUT}", output.points, output.of));
        }
        if total < FIX_TOTAL {
            rejects.push(format!("The score is under {FIX_TOTAL}"));
        } else if total < SHIP_TOTAL {
            fixes.push(format!("The score is under {SHIP_TOTAL}"));
        }
        let gate = match (rejects.is_empty(), fixes.is_empty()) {
            (true, true) => Readiness::Ship,
            (true, false) => Readiness::Fix,
            (false, _) => Readiness::Reject,
        };
        Some(Score { total, gate, reasons: [rejects, fixes].concat(), parts })
    }

    /// How clear the request was, and how sound the plan.
    fn input(&self) -> Part {
        let rejections = self.rejections().filter(|(lane, _)| **lane == Lane::Planning).count();
        let asked = |d: &Decision| if let Cause::Questions(questions) = &d.cause { questions.len() } else { 0 };
        let questions = self.decisions.iter().map(asked).sum();
        let failures = self.history(&Lane::Planning).filter(|task| task.failed()).count();
        let sent_back = self.rulings_of(Action::SendBack).filter(|d| d.kind() == Kind::Plan).count();
        let contested = self.rulings_of(Action::Approve).filter(|d| d.cause == Cause::Plan { contested: true }).count();
        let faulted = |item: &&Item| {
            let of_the_plan = |finding: &Finding| finding.area == Area::Plan;
            let faults = |task: &Task| {
                task.verdict().is_some_and(|verdict| verdict.findings.iter().any(of_the_plan))
                    && self.upheld(task).iter().any(of_the_plan)
            };
            item.first_task > 0 || self.tasks_of(item).any(faults)
        };
        let faulted = self.items.values().filter(faulted).count();
        Part::new(
            "Input",
            vec![
                charge(rejections, "time", "Sosa rejected the plan {}", 4, 8),
                charge(questions, "question", "The request left {} open", 1, 4),
                charge(failures, "attempt", "Planning failed at {}", 1, 3),
                charge(sent_back, "time", "A person sent the plan back {}", 2, 4),
                charge(contested, "time", "The plan was approved over Sosa's objections {}", 5, 5),
                charge(faulted, "item", "The plan proved wrong for {}", 3, 6),
            ],
        )
    }

    /// How directly the work got through its gates.
    fn throughput(&self) -> Part {
        let items = self.items.values().filter(|item| !item.track.tasks.is_empty()).count();
        let per_item = |count, noun, each, cap| {
            charge(count, noun, &format!("{{}} over {}", counted(items, "item")), each, cap).among(items)
        };
        let tasks = || self.tasks.iter().filter(|task| task.lane.item().is_some());
        let rejections = self.rejections().filter(|(lane, _)| lane.item().is_some()).count();
        let laps = tasks().filter(|task| matches!(task.finish(), Some(Finish::Diverged(_)))).count();
        let blocks = self.decisions.iter().filter(|decision| decision.kind() == Kind::Blocked).count();
        let by_stockwell = self.rejections().filter(|(lane, _)| **lane == Lane::Review).count();
        // At an escalation, Stockwell's rejection has been counted already.
        let by_person = |d: &&Decision| d.lane == Some(Lane::Review) && d.kind() != Kind::Escalation;
        let by_sweep = self.history(&Lane::Sweep).filter(|task| !self.upheld(task).is_empty()).count();
        let late = by_stockwell + self.rulings_of(Action::SendBack).filter(by_person).count() + by_sweep;
        Part::new(
            "Throughput",
            vec![
                per_item(rejections, "rejection", 5, 15),
                per_item(tasks().filter(|task| task.failed()).count(), "failed attempt", 2, 6),
                per_item(blocks, "block", 8, 8),
                per_item(laps, "failed merge", 2, 3),
                charge(late, "time", "Work that had merged was turned down {}", 4, 8),
            ],
        )
    }

    /// How well the result is proved.
    fn output(&self, open_doubts: usize) -> Part {
        let merged = || self.items.values().filter(|item| item.progress == Progress::Merged);
        let stockwell = self.final_word(Step::Agent(Role::Stockwell));
        let requirements = self.plan.as_ref().map_or(&[][..], |plan| &plan.requirements);
        let coverage = stockwell.and_then(Task::verdict).map_or(&[][..], |verdict| &verdict.coverage);
        let unmet = requirements.iter().filter(|each| !coverage.iter().any(|c| c.id == each.id && c.met)).count();
        let guards = |d: &&Decision| {
            matches!(d.cause, Cause::Held(_) | Cause::Blocked { overrule: Some(Overrule::Alarms { .. }), .. })
        };
        let reviews = merged().flat_map(|item| RIVALS.map(|rival| self.last_word(item, Step::Agent(rival))));
        let findings = reviews.chain([stockwell]).flatten().flat_map(|task| self.weighed(task));
        let minor = findings.filter(|w| w.finding.severity == Severity::Minor && w.finding.area != Area::Elsewhere);
        let unnoticed = merged().filter(|item| !self.unnoticed(item).is_empty()).count();
        let (all, items) = (requirements.len(), merged().count());
        Part::new(
            "Output",
            vec![
                charge(unmet, "requirement", &format!("{{}} of {all} waived or not met"), 12, 12).among(all),
                charge(open_doubts, "open point", "The gate names {}", 4, 8),
                charge(
                    self.rulings_of(Action::Accept).filter(guards).count(),
                    "time",
                    "A check was set aside {}",
                    2,
                    3,
                ),
                charge(minor.count(), "minor finding", "{} left open", 1, 2).among(items),
                charge(unnoticed, "item", "{} with a change that no test notices", 3, 3).among(items),
                charge(self.flaky().len(), "flaky test", "{}", 1, 2),
            ],
        )
    }

    fn standing_rejection(&self) -> Vec<String> {
        let blockers = self.final_word(Step::Agent(Role::Stockwell)).map_or(0, |task| self.upheld(task).len());
        (blockers > 0)
            .then(|| format!("Stockwell rejects it, with {}", counted(blockers, "blocker")))
            .into_iter()
            .collect()
    }

    /// Proof that is missing, and objections that nobody has answered. Cost is no proof, so it may be unknown.
    fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        for item in self.items.values().filter(|item| item.progress == Progress::Merged) {
            for rival in RIVALS {
                let task = self.last_word(item, Step::Agent(rival));
                match task.filter(|task| task.verdict().is_some_and(|v| v.outcome != Judgement::Blocked)) {
                    None => doubts.push(format!("{} merged with no verdict from {rival}", item.id())),
                    Some(task) if self.upheld(task).is_empty() => {}
                    Some(_) => doubts.push(format!("{} merged over {rival}'s objection", item.id())),
                }
            }
        }
        if self.final_word(Step::FinalChecks).is_none() {
            doubts.push("The checks have not passed on the reviewed commit".into());
        }
        match self.final_word(Step::Agent(Role::Stockwell)).and_then(Task::verdict) {
            None => doubts.push("Stockwell has given no verdict on the reviewed commit".into()),
            Some(_) if self.delivered().next().is_none() => doubts.push("No requirement is traced to the work".into()),
            Some(verdict) => {
                let shown = |id: &str| verdict.coverage.iter().any(|c| c.id == id && !c.evidence.trim().is_empty());
                let bare: Vec<&str> = self.delivered().map(|each| &*each.id).filter(|id| !shown(id)).collect();
                doubts.extend((!bare.is_empty()).then(|| format!("There is no evidence for {}", bare.join(", "))));
            }
        }
        if self.sweep.step.is_some() && self.completed.is_none() {
            doubts.push("The sweep has not ended".into());
        }
        let sweep = self.history(&Lane::Sweep).rev().find(|task| task.verdict().is_some());
        let landed_after = |sweep: &Task| self.tasks[sweep.id.0 as usize..].iter().any(Task::landed);
        if let Some(bugs) =
            sweep.filter(|task| !landed_after(task)).map(|task| self.upheld(task).len()).filter(|n| *n > 0)
        {
            doubts.push(format!("The sweep found {}, and nothing has merged since", counted(bugs, "bug")));
        }
        doubts
    }

    fn rulings_of(&self, action: Action) -> impl Iterator<Item = &Decision> {
        self.decisions.iter().filter(move |decision| decision.ruled() == Some(action))
    }
}
