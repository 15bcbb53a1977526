//! Where the mission and each item stand, and why an item waits. The scheduler and the screens share these answers.

use std::fmt;

use serde::Serialize;

use super::{Cause, Hold, Item, ItemId, Lane, Mission, Outage, Progress, Role, Step, TaskId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Planning,
    Building,
    Reviewing,
    Complete,
    Abandoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Face,
    Sosa,
    Ready,
    Murdock,
    Ba,
    Lynch,
    Amy,
    /// Merged, and awaiting the final review.
    Stockwell,
    Done,
    Dropped,
}

/// What an item is doing, or why it is not.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing<'a> {
    Running(TaskId),
    /// Its next step can start.
    Due,
    Blocked,
    /// Face and Sosa have it, or their plan awaits the person.
    InPlanning,
    /// The baseline has not passed yet.
    Baseline,
    After(&'a ItemId),
    Shares {
        path: &'a str,
        with: &'a ItemId,
    },
    NoFreeSlot,
    /// Another item is landing.
    MergeQueue,
    Paused,
    Outage(&'a Outage),
    /// A `held` decision stops its backend, or every agent.
    Held(&'a Hold),
    /// Merged, dropped or abandoned.
    Finished,
}

impl Mission {
    pub fn phase(&self) -> Phase {
        if self.abandoned.is_some() {
            Phase::Abandoned
        } else if self.completed.is_some() {
            Phase::Complete
        } else if self.items.values().any(|item| item.progress == Progress::Open) {
            Phase::Building
        } else if self.plan.is_none() || self.planning.track.step.is_some() {
            Phase::Planning
        } else {
            Phase::Reviewing
        }
    }

    /// Complete or abandoned, with nothing more to run.
    pub fn is_over(&self) -> bool {
        self.abandoned.is_some() || (self.completed.is_some() && self.sweep.step.is_none())
    }

    pub fn stage(&self, item: &Item) -> Stage {
        if item.progress == Progress::Proposed || self.planning.amending.contains(item.id()) {
            let with_face = self.planning.track.step == Some(Step::Agent(Role::Face));
            return if with_face && self.planning.track.decision.is_none() { Stage::Face } else { Stage::Sosa };
        }
        match item.progress {
            Progress::Dropped => Stage::Dropped,
            Progress::Merged if self.completed.is_some() => Stage::Done,
            Progress::Merged => Stage::Stockwell,
            Progress::Proposed | Progress::Open if !item.seated && !item.blocked() => Stage::Ready,
            Progress::Proposed | Progress::Open => match item.track.step.map(Step::visit) {
                Some(Step::Agent(Role::Murdock)) => Stage::Murdock,
                Some(Step::Agent(Role::Ba) | Step::Bite) => Stage::Ba,
                Some(Step::Agent(Role::Lynch)) => Stage::Lynch,
                Some(Step::Agent(Role::Juror)) => {
                    match item.track.held.first().and_then(|id| self.task(*id).step.role()) {
                        Some(Role::Ba) => Stage::Ba,
                        Some(Role::Lynch) => Stage::Lynch,
                        _ => Stage::Amy,
                    }
                }
                _ => Stage::Amy,
            },
        }
    }

    /// The items that count against `jobs`.
    pub fn seated(&self) -> Vec<&Item> {
        self.items.values().filter(|item| item.seated).collect()
    }

    /// `seated` is [`Mission::seated`], which a caller with many items works out once.
    pub fn standing<'a>(&'a self, item: &'a Item, seated: &[&'a Item], now: Timestamp) -> Standing<'a> {
        if item.blocked() {
            return Standing::Blocked;
        }
        if let Some(task) = item.track.running.first() {
            return Standing::Running(*task);
        }
        if item.progress == Progress::Proposed || self.planning.amending.contains(item.id()) {
            return Standing::InPlanning;
        }
        let Some(step) = item.track.step.filter(|_| self.abandoned.is_none()) else { return Standing::Finished };
        if !item.seated
            && let Some(reason) = self.why_not_seated(item, seated)
        {
            return reason;
        }
        if step == Step::Land && self.is_landing() {
            return Standing::MergeQueue;
        }
        self.backend_for(step, now).err().unwrap_or(Standing::Due)
    }

    fn why_not_seated<'a>(&'a self, item: &'a Item, seated: &[&'a Item]) -> Option<Standing<'a>> {
        let unmerged = |id: &&ItemId| {
            self.items.get(*id).is_some_and(|other| matches!(other.progress, Progress::Open | Progress::Proposed))
        };
        if let Some(id) = item.spec.after.iter().find(unmerged) {
            return Some(Standing::After(id));
        }
        if self.baseline.step.is_some() {
            return Some(Standing::Baseline);
        }
        let redrafted = |draft| super::Plan::item(draft, item.id()) != Some(&item.spec);
        if !item.started() && self.planning.draft.as_ref().is_some_and(redrafted) {
            return Some(Standing::InPlanning);
        }
        let shared = seated.iter().find_map(|other| Some((item.spec.overlap(&other.spec)?, other.id())));
        let full = (seated.len() >= self.rules.jobs).then_some(Standing::NoFreeSlot);
        shared.map(|(path, with)| Standing::Shares { path, with }).or(full)
    }

    /// The backend that would run the step now (none for a check), or why the step cannot start.
    pub fn backend_for(&self, step: Step, now: Timestamp) -> Result<Option<&str>, Standing<'_>> {
        if self.paused {
            return Err(Standing::Paused);
        }
        let Some(role) = step.role() else { return Ok(None) };
        let holds = || self.inbox().filter_map(|d| if let Cause::Held(hold) = &d.cause { Some(hold) } else { None });
        if let Some(hold) = holds().find(|hold| **hold == Hold::Budget) {
            return Err(Standing::Held(hold));
        }
        let Some(seat) = self.rules.crew.get(&role) else { return Ok(None) };
        let trouble = |backend: &str| {
            let held = holds().find(|hold| matches!(hold, Hold::Backend(name) if name == backend));
            let outage = self.outages.get(backend).filter(|outage| outage.until > now);
            held.map(Standing::Held).or(outage.map(Standing::Outage))
        };
        match (trouble(&seat.backend), &seat.fallback) {
            (None, _) => Ok(Some(&seat.backend)),
            (Some(Standing::Outage(_)), Some(fallback)) if trouble(fallback).is_none() => Ok(Some(fallback)),
            (Some(reason), _) => Err(reason),
        }
    }

    /// Items land one at a time.
    pub fn is_landing(&self) -> bool {
        self.running.iter().any(|id| self.task(*id).step == Step::Land)
    }

    /// The lanes that are not items.
    pub fn mission_lanes() -> [Lane; 4] {
        [Lane::Planning, Lane::Baseline, Lane::Review, Lane::Sweep]
    }
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Face => Role::Face.name(),
            Self::Sosa => Role::Sosa.name(),
            Self::Ready => "Ready",
            Self::Murdock => Role::Murdock.name(),
            Self::Ba => Role::Ba.name(),
            Self::Lynch => Role::Lynch.name(),
            Self::Amy => Role::Amy.name(),
            Self::Stockwell => Role::Stockwell.name(),
            Self::Done => "Done",
            Self::Dropped => "Dropped",
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Planning => "planning",
            Self::Building => "building",
            Self::Reviewing => "reviewing",
            Self::Complete => "complete",
            Self::Abandoned => "abandoned",
        })
    }
}

impl Standing<'_> {
    /// A few words for a card. `zone` is the person's time zone.
    pub fn describe(&self, mission: &Mission, zone: &jiff::tz::TimeZone) -> String {
        match self {
            Self::Running(task) => match mission.task(*task).step {
                Step::Agent(Role::Face) => "planning",
                Step::Agent(Role::Murdock) => "writing tests",
                Step::Agent(Role::Ba) => "writing code",
                Step::Agent(Role::Amy) => "probing",
                Step::Agent(Role::Juror) => "before the juror",
                Step::Agent(_) => "in review",
                Step::Baseline | Step::Red | Step::Green | Step::FinalChecks => "running tests",
                Step::Bite => "bite check",
                Step::Land => "merging",
            }
            .into(),
            Self::Due => "up next".into(),
            Self::Blocked => "blocked".into(),
            Self::InPlanning if mission.planning.track.decision.is_some() => "plan needs you".into(),
            Self::InPlanning => "being planned".into(),
            Self::Baseline if mission.baseline.decision.is_some() => "baseline fails".into(),
            Self::Baseline => "after the baseline".into(),
            Self::After(id) => format!("after {id}"),
            Self::Shares { path, with } => format!("shares {path} with {with}"),
            Self::NoFreeSlot => "no free slot".into(),
            Self::MergeQueue => "queued to merge".into(),
            Self::Paused => "paused".into(),
            Self::Outage(outage) => {
                let what = if outage.limited { "rate limit" } else { "no connection" };
                format!("{what} until {}", outage.until.to_zoned_datetime(zone.clone()).strftime("%H:%M"))
            }
            Self::Held(Hold::Backend(name)) => format!("{name} needs you"),
            Self::Held(_) => "budget spent".into(),
            Self::Finished => String::new(),
        }
    }
}
