//! A mission that its caller steps through, choosing for each task whether it really runs.

use std::process::Output;
use std::sync::Arc;

use super::clerk::Clerk;
use super::context::Context;
use super::desk::{Desk, Desks};
use super::work::{Done, Errand};
use super::{Error, Launch, Prd, Result, Session, state_folder};
use crate::config::Settings;
use crate::git::{Pool, Repo};
use crate::mission::{Input, Mission, Outcome, Task, TaskId, Timestamp};
use crate::process::{self, Cancel};
use crate::store::EngineLock;

pub struct Rehearsal {
    clerk: Clerk,
    context: Arc<Context>,
    desks: Desks,
}

impl Rehearsal {
    /// Starts a mission on `HEAD` of a scratch repository, as with `--yes`.
    pub fn begin(repo: &Repo, prd: Prd, settings: Settings) -> Result<Self> {
        let session = Launch::with_settings(repo, prd, settings.clone())?.create()?;
        let lock =
            EngineLock::try_take(&session.dir)?.ok_or_else(|| Error::Failed("the new mission is in use".into()))?;
        let mut clerk = Clerk::open(&session, lock)?;
        clerk.settings = Arc::new(settings);
        session.dir.copy_guidance(&crate::config::project_folder(repo.root()))?;
        repo.create_branch(&clerk.mission.origin.branch, &clerk.mission.base)?;
        let context = Context::new(&clerk)?;
        Ok(Self { clerk, context, desks: Desks::default() })
    }

    pub fn mission(&self) -> &Mission {
        &self.clerk.mission
    }

    pub fn session(&self) -> &Session {
        &self.clerk.session
    }

    /// The oldest task that has yet to end. There is none while the mission waits for a person or a backend.
    pub fn due(&mut self) -> Option<Task> {
        self.clerk.advance(Timestamp::now());
        let mission = &self.clerk.mission;
        self.desks.vacate(mission);
        mission.running.first().map(|id| mission.task(*id).clone())
    }

    /// Runs the task as the engine would.
    pub fn perform(&mut self, task: &Task, cancel: &Cancel) -> Result<()> {
        let (place, claim) = self.desks.claim_for(&self.clerk.mission, task);
        let mut errand = Errand::new(&self.context, &self.clerk.mission, task);
        errand.cancel = cancel.clone();
        let Done { outcome, place, desk, .. } = errand.run(place, claim);
        if let Some(desk) = desk {
            self.desks.put(place, desk);
        }
        self.assume(task.id, outcome)
    }

    /// Ends the task as if it had run.
    pub fn assume(&mut self, task: TaskId, outcome: Outcome) -> Result<()> {
        self.clerk.feed(Input::Ended(task, outcome))
    }

    /// Runs a shell command, guarded like a check, in a fresh checkout of what the task starts from.
    pub fn probe(&self, task: &Task, command: &str, cancel: &Cancel) -> Result<Output> {
        let (desk, settings) = (Desk::at(self.context.pool.fresh()?), &self.context.settings);
        desk.slot.checkout(&task.from, cancel)?;
        process::capture(&desk.site(settings), "sh", ["-c", command], b"", settings.limits.check, cancel)
            .map_err(|error| Error::Failed(error.to_string()))
    }
}

impl Drop for Rehearsal {
    fn drop(&mut self) {
        self.desks = Desks::default();
        if let Ok(state) = state_folder() {
            let _ = Pool::clean(&self.clerk.session.repo, &state, |_| true);
        }
    }
}
