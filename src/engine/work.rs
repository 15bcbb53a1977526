//! One task, from its checkout to its outcome, on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::Session;
use super::bench::{Bench, Claim, Place};
use super::materials::run_agent;
use crate::agent::Brief;
use crate::checks::{self, Order};
use crate::config::Settings;
use crate::git::{self, Pool, Slot};
use crate::mission::{Commit, Failure, Finish, Interruption, ItemId, Mission, Outcome, Role, Task, TaskId};
use crate::process::Cancel;
use crate::store::{self, LogWriter};

/// What the tasks of a mission share, for as long as its settings and its base stay the same.
pub struct Context {
    pub session: Session,
    pub settings: Arc<Settings>,
    pub pool: Pool,
    pub prd: Arc<str>,
    pub instructions: String,
    pub checks: Arc<checks::Shared>,
}

/// A task with all that it needs of the mission, which moves on while it runs.
pub struct Job {
    pub context: Arc<Context>,
    pub task: TaskId,
    pub item: Option<ItemId>,
    pub from: Commit,
    pub backend: Option<String>,
    pub budget_left_usd: f64,
    pub cancel: Cancel,
    duty: Duty,
}

enum Duty {
    Agent(Box<Brief>),
    Check(Box<Order>),
}

pub struct Done {
    pub task: TaskId,
    pub outcome: Outcome,
    pub place: Place,
    pub bench: Option<Bench>,
    /// The slot's mark can be cleared, once the outcome is in the journal.
    pub saved: bool,
}

/// What ends a task before it has an outcome of its own.
pub struct Stop(pub Finish);

impl From<git::Error> for Stop {
    fn from(error: git::Error) -> Self {
        Self(match error {
            git::Error::Cancelled => Finish::Interrupted(Interruption::Stopped),
            error => Finish::Stuck(Failure::new(error.to_string(), "")),
        })
    }
}

impl From<store::Error> for Stop {
    fn from(error: store::Error) -> Self {
        Self(Finish::Stuck(Failure::new(error.to_string(), "")))
    }
}

impl Job {
    pub fn new(context: &Arc<Context>, mission: &Mission, task: &Task) -> Self {
        let duty = match task.step.role() {
            Some(_) => Duty::Agent(Box::new(Brief::of(mission, task))),
            None => Duty::Check(Box::new(Order::of(mission, task))),
        };
        Self {
            context: Arc::clone(context),
            task: task.id,
            item: task.lane.item().cloned(),
            from: task.from.clone(),
            backend: task.backend.clone(),
            budget_left_usd: mission.budget_usd() - mission.cost_usd.unwrap_or(0.0),
            cancel: Cancel::new(),
            duty,
        }
    }

    pub fn run(self, place: Place, claim: Claim) -> Done {
        let (mut bench, mut saved) = (None, false);
        let attempt = AssertUnwindSafe(|| self.work(bench.insert(claim.take(&self.context.pool)?), &mut saved));
        let bug = || Stop(Finish::Stuck(Failure::new("rivals met a bug of its own; its log has the details", "")));
        let outcome = catch_unwind(attempt).unwrap_or_else(|_| Err(bug())).unwrap_or_else(|Stop(finish)| finish.into());
        Done { task: self.task, outcome, place, bench, saved }
    }

    fn work(&self, bench: &mut Bench, saved: &mut bool) -> Result<Outcome, Stop> {
        let context = &*self.context;
        let mut log = LogWriter::create(&context.session.dir.log(self.task))?;
        let maker = self.item.as_ref().filter(|_| matches!(&self.duty, Duty::Agent(brief) if brief.role.edits()));

        // Work that could not be saved last time is still in the slot, and this run carries on from it.
        let rescued = save(&bench.slot, "saved late")?;
        bench.slot.mark_saved()?;
        let rescued = rescued.filter(|_| maker.is_some());
        bench.slot.checkout(rescued.as_ref().unwrap_or(&self.from), &self.cancel)?;

        let site = bench.site(&context.settings);
        let brief = match &self.duty {
            Duty::Check(order) => return Ok(CHECKS_RUN),
            Duty::Agent(brief) => brief,
        };
        if !matches!(brief.role, Role::Face | Role::Sosa) {
            CHECKS_PREPARE
        }
        if let Some(item) = maker {
            bench.slot.mark_unsaved(item)?;
        }
        let mut outcome = run_agent(self, brief, bench, &site, &mut log).unwrap_or_else(|Stop(finish)| finish.into());
        if maker.is_some() {
            match save(&bench.slot, brief.role.name()) {
                Ok(work) => (outcome.work, *saved) = (work.or(rescued), true),
                Err(error) => outcome.finish = Finish::Stuck(Failure::new(format!("the work could not be saved: {error}"), "")),
            }
        }
        Ok(outcome)
    }
}

/// Checkpoints the work that the slot is marked as holding, and returns the commit if anything had changed.
pub fn save(slot: &Slot, note: &str) -> git::Result<Option<Commit>> {
    let Some(unsaved) = slot.unsaved() else { return Ok(None) };
    let reference = git::checkpoint_ref(&unsaved.mission, &unsaved.item);
    let message = format!("{}: {note}", unsaved.item);
    let commit = slot.repo().checkpoint(&reference, &unsaved.parent, &slot.snapshot()?, &message)?;
    Ok((commit != unsaved.parent).then(|| commit.into()))
}
