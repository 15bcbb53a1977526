//! What follows when a task ends, in any lane: vetting its answer, attempts, and waiting a backend out.

use jiff::SignedDuration;

use super::turn::{Turn, listed};
use super::{
    Cause, Event, Failure, Finish, Hold, Interruption, Judgement, Lane, Outage, Outcome, Role, Step, TaskId, Timestamp,
    counted,
};

const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(5);
/// About eight hours of pauses. After that the trouble is not one that passes.
const MOST_WAITS: u32 = 100;

impl Outage {
    /// The next wait: until the time that the backend has `told`, else twice as long as the `earlier` one.
    pub fn after(earlier: Option<&Self>, told: Option<Timestamp>, limited: bool, now: Timestamp) -> Self {
        let waiting_until = earlier.map(|outage| outage.until).filter(|until| *until > now);
        // Several runs that meet one outage make one wait.
        let streak = earlier.map_or(0, |outage| outage.streak) + u32::from(waiting_until.is_none());
        let pause = SignedDuration::from_secs(1 << streak.min(16)).min(LONGEST_PAUSE);
        let backed_off = now.checked_add(pause).unwrap_or(Timestamp::MAX);
        let until = told.filter(|until| *until > now).max(waiting_until).unwrap_or(backed_off);
        Self { until, limited, streak }
    }
}

impl Turn<'_> {
    pub fn task_ended(&mut self, id: TaskId, mut outcome: Outcome) {
        if !self.mission.running.contains(&id) {
            return;
        }
        let task = self.mission.task(id);
        let (lane, step, backend, superseded) = (task.lane.clone(), task.step, task.backend.clone(), task.superseded);
        if !superseded {
            outcome.finish = self.vet(&lane, step, outcome.finish);
        }
        let finish = outcome.finish.clone();
        self.emit(Event::TaskEnded { task: id, outcome: Box::new(outcome) });
        if let Some(backend) = backend.filter(|_| self.mission.abandoned.is_none()) {
            self.mind_backend(backend.into(), &finish);
        }
        match (finish, step) {
            // The commit is on the branch, whatever has happened since it set out.
            (Finish::Landed(commit), Step::Land) => self.landed(&lane, commit),
            _ if superseded => {}
            (finish, Step::Baseline) => self.baseline_ran(finish),
            (Finish::Interrupted(_), _) => {}
            (_, Step::Bite) => self.go_on(&lane),
            (finish, Step::FinalChecks) => self.final_checks_ran(finish),
            (Finish::Planned(plan), _) => self.planned(*plan),
            (Finish::Judged(verdict), Step::Agent(Role::Sosa)) => self.challenged(&verdict),
            (Finish::Judged(_), _) => self.verdict_given(id),
            (Finish::Ruled(_), _) => self.close_round(&lane),
            (Finish::Checked(report), _) => self.gate_held(&lane, step, report.lock),
            (Finish::Diverged(trouble), _) => self.diverged(&lane, *trouble),
            (Finish::Failed(failure), Step::Land) | (Finish::Stuck(failure), _) => {
                self.give_up(&lane, step, &format!("{} cannot go on", step.name()), &failure);
            }
            (Finish::Failed(failure), _) => self.use_attempt(id, &failure),
            (Finish::Landed(_), _) => unreachable!("vetted"),
        }
    }

    /// An answer that the rules cannot take becomes a failure, so that nothing later can mistake it for a pass.
    fn vet(&self, lane: &Lane, step: Step, finish: Finish) -> Finish {
        let mission = &*self.mission;
        match (step, finish) {
            (Step::Agent(Role::Face), Finish::Planned(plan)) => match mission.admit(*plan) {
                Ok(plan) => Finish::Planned(Box::new(plan)),
                Err(faults) => Finish::Failed(Failure::new("the validator refuses the plan", faults)),
            },
            (Step::Agent(role), Finish::Judged(mut verdict)) if !matches!(role, Role::Face | Role::Juror) => {
                let owed = mission.must_cover(lane, role);
                if role == Role::Stockwell {
                    let planned = |id: &str| mission.plan.iter().flat_map(|p| &p.requirements).any(|r| r.id == id);
                    verdict.coverage.retain(|entry| owed.contains(&&*entry.id) || !planned(&entry.id));
                }
                // The juror can turn a rejection into a pass, so with him it has to be as complete as one.
                let may_pass = mission.rules.juror && verdict.judgement(role) == Judgement::Reject;
                let gap = || verdict.gap(owed.iter().copied()).filter(|_| may_pass);
                match verdict.flaw(role, owed.iter().copied()).or_else(gap) {
                    None => Finish::Judged(verdict),
                    Some(flaw) => {
                        // The next try may be a fresh conversation, which must not lose what this one found.
                        let said = format!("{}\n{}", verdict.summary, listed(&verdict.findings));
                        Finish::Failed(Failure::new(format!("invalid verdict: {flaw}"), said.trim_end()))
                    }
                }
            }
            (Step::Agent(Role::Juror), finish @ Finish::Ruled(_))
            | (Step::Land, finish @ (Finish::Landed(_) | Finish::Diverged(_)))
            | (
                Step::Baseline | Step::Red | Step::Green | Step::Bite | Step::FinalChecks,
                finish @ Finish::Checked(_),
            )
            | (_, finish @ (Finish::Failed(_) | Finish::Stuck(_) | Finish::Interrupted(_))) => finish,
            _ => Finish::Failed(Failure::new("the result is of the wrong kind", "")),
        }
    }

    fn baseline_ran(&mut self, finish: Finish) {
        match finish {
            Finish::Checked(_) => self.move_to(&Lane::Baseline, None),
            Finish::Failed(failure) | Finish::Stuck(failure) => {
                let hold = Hold::Baseline { waivable: failure.waivable.clone() };
                self.hold(&Lane::Baseline, hold, "The checks fail before any change", &failure);
            }
            _ => {}
        }
    }

    fn use_attempt(&mut self, id: TaskId, failure: &Failure) {
        self.emit(Event::AttemptUsed(id));
        let (lane, step) = (self.mission.task(id).lane.clone(), self.mission.task(id).step);
        let used = self.track(&lane).failures.len();
        if used >= self.mission.rules.attempts as usize {
            let lead_in = format!("{} used {}", step.visit().name(), counted(used, "attempt"));
            self.give_up(&lane, step.visit(), &lead_in, failure);
        } else if step != step.visit() {
            self.move_to(&lane, step.visit());
        }
    }

    /// Hands a step that cannot succeed to the person.
    pub fn give_up(&mut self, lane: &Lane, step: Step, lead_in: &str, failure: &Failure) {
        match lane {
            // A finding with no ruling stands.
            _ if step == Step::Agent(Role::Juror) => self.close_round(lane),
            Lane::Item(_) => {
                self.stall(lane, step, format!("{lead_in}: {}", failure.summary), failure.evidence.clone())
            }
            Lane::Sweep => {
                self.emit(Event::Noticed(format!("{lead_in}: {}. Nothing was reviewed.", failure.summary)));
                self.move_to(lane, None);
            }
            Lane::Planning | Lane::Baseline | Lane::Review => self.hold(lane, Hold::Step, lead_in, failure),
        }
    }

    fn mind_backend(&mut self, backend: String, finish: &Finish) {
        match finish {
            Finish::Interrupted(Interruption::Stopped) => {}
            Finish::Interrupted(Interruption::Limited { until }) => self.wait_out(backend, *until, None),
            Finish::Interrupted(Interruption::Unreachable { detail }) => self.wait_out(backend, None, Some(detail)),
            Finish::Interrupted(Interruption::SignedOut { detail }) => {
                let reason = format!("{backend} cannot sign in. Sign in again or add credit, then retry.");
                self.hold_backend(backend, reason, detail);
            }
            // A run that began before the limit says nothing about whether it has lifted.
            _ if self.mission.outages.get(&backend).is_some_and(|outage| outage.until <= self.now) => {
                self.emit(Event::BackendRecovered(backend));
            }
            _ => {}
        }
    }

    fn wait_out(&mut self, backend: String, told: Option<Timestamp>, unreachable: Option<&String>) {
        let outage = Outage::after(self.mission.outages.get(&backend), told, unreachable.is_none(), self.now);
        if outage.streak > MOST_WAITS {
            let reason = format!("{backend} has been out of reach for {MOST_WAITS} tries. Retry once it is back.");
            return self.hold_backend(backend, reason, unreachable.map_or("It is rate-limited.", String::as_str));
        }
        self.emit(Event::BackendWaits { backend, outage });
    }

    fn hold_backend(&mut self, backend: String, reason: String, detail: &str) {
        let cause = Cause::Held(Hold::Backend(backend));
        if !self.mission.inbox().any(|decision| decision.cause == cause) {
            self.raise(None, cause, reason, detail.to_owned());
        }
    }
}
