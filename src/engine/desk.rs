//! Which lane has which slot. A lane keeps its slot while it is at work, so builds stay warm and conversations resume.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Result, Session, state_folder};
use crate::config::Settings;
use crate::git::{self, Pool, Slot};
use crate::mission::{Lane, Mission, Role, Step, Task};
use crate::process::{self, Site};

/// A slot, and the port that goes with it.
pub struct Desk {
    pub slot: Slot,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub lane: Lane,
    /// Amy at work while Lynch has the item's own slot.
    pub beside: bool,
}

/// Where a task's desk comes from. Claiming one can mean deleting files, so the task's thread does it.
pub enum Claim {
    Held(Desk),
    Pooled {
        prefer: Option<u32>,
    },
    /// The final checks must not find anything that earlier work left behind.
    Fresh {
        stale: Option<Desk>,
    },
}

/// The desks that are held between tasks.
#[derive(Default)]
pub struct Desks(HashMap<Place, Desk>);

pub fn pool(session: &Session, settings: &Settings) -> Result<Pool> {
    Ok(Pool::new(&session.repo, &state_folder()?, session.dir.id(), &settings.worktree.copy)?)
}

impl Desk {
    pub fn at(slot: Slot) -> Self {
        // Without a loopback there is no port to be had, and nothing could listen on one either.
        Self { slot, port: process::free_port().unwrap_or_default() }
    }

    /// Where agents, checks and hooks run, with every guard that the settings leave on.
    pub fn site(&self, settings: &Settings) -> Site {
        let number = self.slot.number();
        let mut spec = self.slot.site_spec();
        spec.unsandboxed = !settings.sandbox.enabled;
        spec.writable.extend(settings.sandbox.writable.iter().map(PathBuf::from));
        spec.pass_env.clone_from(&settings.sandbox.env);
        spec.env.extend([("RIVALS_SLOT".into(), number.to_string()), ("RIVALS_PORT".into(), self.port.to_string())]);
        spec.env.extend(settings.worktree.env_for(number, self.port));
        let mut site = Site::new(&spec);
        site.import_instead_of(self.slot.repo().root());
        site
    }
}

impl Claim {
    pub fn take(self, pool: &Pool) -> git::Result<Desk> {
        match self {
            Self::Held(desk) => Ok(desk),
            Self::Pooled { prefer } => pool.claim(prefer).map(Desk::at),
            Self::Fresh { stale } => {
                drop(stale);
                pool.fresh().map(Desk::at)
            }
        }
    }
}

/// A conversation resumes only in its own slot, so even a check goes back to where the lane's agents last were.
fn former_slot(mission: &Mission, task: &Task) -> Option<u32> {
    let own = mission.conversation(task).map(|(_, conversation)| conversation);
    let latest = || mission.history(&task.lane).rev().find_map(|task| task.outcome.as_ref()?.conversation.as_deref());
    own.or_else(latest).map(|conversation| conversation.slot)
}

impl Desks {
    pub fn claim_for(&mut self, mission: &Mission, task: &Task) -> (Place, Claim) {
        let with_lynch = mission.track(&task.lane).is_some_and(|track| track.step == Some(Step::Agent(Role::Lynch)));
        let place = Place { lane: task.lane.clone(), beside: with_lynch && task.step == Step::Agent(Role::Amy) };
        let claim = match self.0.remove(&place) {
            stale if task.step == Step::FinalChecks => Claim::Fresh { stale },
            Some(desk) => Claim::Held(desk),
            None if task.lane == Lane::Review => Claim::Fresh { stale: None },
            None => Claim::Pooled { prefer: former_slot(mission, task) },
        };
        (place, claim)
    }

    pub fn put(&mut self, place: Place, desk: Desk) {
        self.0.insert(place, desk);
    }

    /// Gives up the desks of lanes that have stopped work. One with unsaved work stays, for the retry.
    pub fn vacate(&mut self, mission: &Mission) -> Vec<(Place, Desk)> {
        let at_work = |lane: &Lane| match (mission.item_in(lane), mission.track(lane)) {
            (Some(item), _) => item.seated,
            (None, track) => track.is_some_and(|track| track.step.is_some() && track.decision.is_none()),
        };
        self.0.extract_if(|place, desk| !at_work(&place.lane) && desk.slot.unsaved().is_none()).collect()
    }
}
