//! The journal's vocabulary. Events state what was decided, not why, so a stored mission replays the same under
//! later rules. Once released, a variant keeps its name and its meaning.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::task::is_default;
use super::{
    Commit, Decision, DecisionId, Finding, ItemId, Lane, Lock, Note, Outage, Outcome, Plan, Receipt, Role, Rules,
    Settlement, Step, TaskId, Timestamp,
};

/// Events that happened together. A record is one line of the journal, so it is stored whole or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Timestamp,
    pub events: Vec<Event>,
}

/// What never changes about a mission.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub id: String,
    pub branch: String,
    /// The revision that the base was taken from, and is taken from again on a baseline `retry`.
    pub base_rev: String,
    /// The commit at the start.
    pub base: Commit,
    /// The PRD's absolute path, or a tracker's reference.
    pub source: String,
    #[serde(default)]
    pub from_tracker: bool,
    /// Stands in until Face has named the mission.
    pub title: String,
    /// The crew is the demo's script.
    #[serde(default)]
    pub scripted: bool,
    pub started: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    Red,
    Green,
    Lynch,
    Amy,
}

/// What a lane counts towards a cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counter {
    Attempts,
    Rejections,
    Laps,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Configured {
        rules: Box<Rules>,
        settings: serde_json::Value,
        changes: Vec<String>,
    },
    Noticed(String),
    Noted(Note),
    Paused(bool),
    BranchMoved(Commit),
    Rebased(Commit),

    TaskStarted {
        task: TaskId,
        lane: Lane,
        step: Step,
        #[serde(default, skip_serializing_if = "is_default")]
        backend: Option<CompactString>,
    },
    TaskEnded {
        task: TaskId,
        outcome: Box<Outcome>,
    },
    /// What runs in the lane no longer counts.
    Superseded(Lane),
    /// The lane's next step. Entering another stage starts its attempts afresh.
    Moved {
        lane: Lane,
        to: Option<Step>,
    },
    /// The task's failure used up an attempt.
    AttemptUsed(TaskId),
    /// The task's verdict waits for the rest of the round.
    VerdictHeld(TaskId),
    /// These findings replace the lane's open ones.
    Briefed {
        lane: Lane,
        findings: Vec<Finding>,
    },
    /// The lane's counter goes up. `to` is who has to answer.
    Rejected {
        lane: Lane,
        by: Role,
        to: Option<Role>,
    },
    Reset {
        lane: Lane,
        counter: Counter,
    },

    /// Face goes to work, on these started items too.
    PlanningBegan {
        amending: Vec<ItemId>,
    },
    /// Sosa has passed the draft, and Face works her remarks in.
    SecondPassBegan,
    Drafted(Box<Plan>),
    PlanAdopted,

    Passed {
        item: ItemId,
        gate: Gate,
    },
    /// This gate and the later ones have to be passed again.
    Revoked {
        item: ItemId,
        gate: Gate,
    },
    /// B.A. may not alter these tests from how they stand in the item's checkpoint.
    Locked {
        item: ItemId,
        lock: Lock,
    },
    /// The item's checkpoint is a person's.
    HandedBack {
        item: ItemId,
        work: Commit,
    },
    /// The item's checkpoint now stands on this base.
    Lapped {
        item: ItemId,
        base: Commit,
    },
    Merged {
        item: ItemId,
        commit: Commit,
    },
    Reopened(ItemId),
    /// For a reopened item, only the rework.
    Dropped(ItemId),
    /// Without an item, for the whole mission.
    Waived {
        item: Option<ItemId>,
        what: Vec<String>,
    },

    Raised(Box<Decision>),
    Settled {
        decision: DecisionId,
        how: Settlement,
    },
    BackendWaits {
        backend: String,
        outage: Outage,
    },
    BackendRecovered(String),
    BudgetGranted(f64),

    /// The final review is about this commit; without one, there is no review under way.
    Reviewing(Option<Commit>),
    Completed,
    /// A completed mission has work again.
    Revived,
    Abandoned,
    Recorded(Receipt),
}
