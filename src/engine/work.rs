//! One task, from its checkout to its outcome, on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::context::Context;
use super::desk::{Claim, Desk, Place};
use super::materials::run_agent;
use crate::agent::Brief;
use crate::checks::{self, Order};
use crate::git;
use crate::mission::{Commit, Finish, Interruption, ItemId, Mission, Outcome, Role, Task, TaskId};
use crate::process::{Cancel, Site};
use crate::store::{self, LogWriter};

/// A task with all that it needs of the mission, which moves on while it runs.
pub struct Errand {
    pub context: Arc<Context>,
    pub task: TaskId,
    pub item: Option<ItemId>,
    pub from: Commit,
    pub backend: Option<String>,
    pub budget_left_usd: f64,
    pub cancel: Cancel,
    order: Order,
    /// For an agent's run.
    brief: Option<Brief>,
}

pub struct Done {
    pub task: TaskId,
    pub outcome: Outcome,
    pub place: Place,
    pub desk: Option<Desk>,
    /// The slot's mark can be cleared, once the outcome is in the journal.
    pub saved: bool,
}

/// What ends a task before it has an outcome of its own.
pub struct Stop(pub Finish);

impl From<git::Error> for Stop {
    fn from(error: git::Error) -> Self {
        Self(match error {
            git::Error::Cancelled => Finish::Interrupted(Interruption::Stopped),
            error => Finish::stuck(error),
        })
    }
}

impl From<store::Error> for Stop {
    fn from(error: store::Error) -> Self {
        Self(Finish::stuck(error))
    }
}

impl Errand {
    pub fn new(context: &Arc<Context>, mission: &Mission, task: &Task) -> Self {
        Self {
            context: Arc::clone(context),
            task: task.id,
            item: task.lane.item().cloned(),
            from: task.from.clone(),
            backend: task.backend.as_deref().map(str::to_owned),
            budget_left_usd: mission.budget_usd() - mission.cost_usd.unwrap_or(0.0),
            cancel: Cancel::new(),
            order: Order::of(mission, task),
            brief: task.step.role().map(|_| Brief::of(mission, task)),
        }
    }

    pub fn run(self, place: Place, claim: Claim) -> Done {
        let (mut desk, mut saved) = (None, false);
        let attempt = AssertUnwindSafe(|| self.work(desk.insert(claim.take(&self.context.pool)?), &mut saved));
        let bug = || Stop(Finish::stuck("rivals met a bug of its own; its log has the details"));
        let outcome = catch_unwind(attempt).unwrap_or_else(|_| Err(bug())).unwrap_or_else(|Stop(finish)| finish.into());
        Done { task: self.task, outcome, place, desk, saved }
    }

    fn work(&self, desk: &Desk, saved: &mut bool) -> Result<Outcome, Stop> {
        let context = &*self.context;
        let mut log = LogWriter::create(&context.session.dir.log(self.task))?;
        let maker = self.item.as_ref().filter(|_| self.brief.as_ref().is_some_and(|brief| brief.role.edits()));

        // Work that could not be saved last time is still in the slot, and this run carries on from it.
        let carries_on = maker.is_some() && desk.slot.unsaved().is_some_and(|unsaved| *unsaved.parent == *self.from);
        let rescued = desk.slot.save("saved late")?.filter(|_| carries_on).map(Commit::from);
        desk.slot.mark_saved()?;
        desk.slot.checkout(rescued.as_ref().unwrap_or(&self.from), &self.cancel)?;

        let site = desk.site(&context.settings);
        let Some(brief) = &self.brief else { return Ok(checks::run(&self.order, self.bench(desk, &site, &mut log))) };
        if !matches!(brief.role, Role::Face | Role::Sosa) {
            checks::prepare(&self.order, self.bench(desk, &site, &mut log)).map_err(Stop)?;
        }
        if let Some(item) = maker {
            desk.slot.mark_unsaved(item)?;
        }
        let mut outcome = run_agent(self, brief, desk, &site, &mut log).unwrap_or_else(|Stop(finish)| finish.into());
        if maker.is_some() {
            match desk.slot.save(brief.role.name()) {
                Ok(work) => (outcome.work, *saved) = (work.map(Commit::from).or(rescued), true),
                Err(error) => outcome.finish = Finish::stuck(format!("the work could not be saved: {error}")),
            }
        }
        if let Finish::Planned(plan) = &outcome.finish
            && let Err(refusal) = checks::check_subjects(&self.order, plan, self.bench(desk, &site, &mut log))
        {
            outcome.finish = refusal;
        }
        Ok(outcome)
    }

    fn bench<'a>(&'a self, desk: &'a Desk, site: &'a Site, sink: &'a mut LogWriter) -> checks::Bench<'a> {
        let Context { settings, checks, .. } = &*self.context;
        checks::Bench { settings, slot: &desk.slot, site, cancel: &self.cancel, sink, ledger: checks }
    }
}
