//! What the outside world can tell a mission.

use serde::{Deserialize, Serialize};

use super::{Commit, DecisionId, ItemId, Lane, Lock, Outcome, Plan, Receipt, Rules, Ruling, TaskId};

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Ended(TaskId, Outcome),
    Command(Command),
    /// `settings` is opaque to the rules; `changes` says in words how it differs from what was in force.
    Configure {
        rules: Rules,
        settings: serde_json::Value,
        changes: Vec<String>,
    },
    /// Where the mission branch stands, which a person may have changed.
    BranchSeen(Commit),
    /// The base was taken afresh, for a baseline that is to be tried again.
    Rebased(Commit),
    /// Something for the person to know.
    Notice(String),
}

/// What a person can ask for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Decide(DecisionId, Ruling),
    /// Replaces the plan that a `plan` decision is about. The decision stays open.
    EditPlan(DecisionId, Box<Plan>),
    /// Ends a take-over of a blocked item: this is its work now, and these are its tests.
    HandBack {
        decision: DecisionId,
        work: Commit,
        lock: Lock,
    },
    /// A note for the lane's next prompt. An agent at work there is interrupted and resumed with it.
    Message(Lane, String),
    Drop(ItemId),
    /// While paused, nothing new starts.
    Pause(bool),
    Abandon,
    /// A fresh look at a finished mission.
    Sweep,
    /// Notes what was done outside the mission, even after its end.
    Record(Receipt),
}

/// Why a command cannot be carried out. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);
