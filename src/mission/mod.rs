//! The rules of a mission, with no I/O and no clock.
//!
//! [`Mission::handle`] turns an [`Input`] into [`Event`]s and [`Mission::advance`] starts what is due. The events are
//! journalled, and [`Mission::apply`] folds them, so a live, a resumed and a replayed mission are the same value.

mod activity;
mod board;
mod building;
mod deciding;
mod decision;
mod event;
mod fold;
mod hindsight;
mod ids;
mod input;
mod interface;
mod outcomes;
mod plan;
mod planning;
mod receipt;
mod remark;
mod reviewing;
mod role;
mod round;
mod rules;
#[cfg(test)]
pub mod scenario;
mod schedule;
mod score;
mod state;
mod task;
#[cfg(test)]
mod tests;
mod turn;
mod validate;
mod verdict;
mod wording;

pub use activity::{Activity, Sink};
pub use board::{Phase, Stage, Standing};
pub use decision::{Action, Cause, Comment, Decision, Hold, Kind, Overrule, Ruling, Settlement};
pub use event::{Counter, Event, Gate, Origin, Record};
pub use fold::Inconsistency;
pub use hindsight::Weighed;
pub use ids::{CHECKPOINTS, Commit, DecisionId, ItemId, TaskId, checkpoint_ref};
pub use input::{Command, Input, Refusal};
pub use interface::is_user_interface;
pub use jiff::Timestamp;
pub use plan::{
    Criterion, CriterionKind, ItemKind, ItemSpec, Plan, ProposedChecks, Requirement, Size, covers, named_commands,
};
pub use receipt::{IssuePost, Receipt, Route};
pub use remark::{Mark, Remark, Speaker};
pub use role::Role;
pub use rules::{PathSet, Rules, Seat};
pub use score::{Loss, Readiness, Score};
pub use state::{Entry, Happening, Item, Lane, Mission, Note, Outage, Planning, Progress, Proof, Track};
pub use task::{
    CheckReport, Conversation, Divergence, Failure, Finish, Interruption, Lock, LockedFile, Outcome, Step, Task,
    Unnoticed, Usage,
};
pub use verdict::{Area, Confidence, Coverage, Finding, Judgement, JurorAnswer, Question, Severity, Verdict};
pub use wording::{bullet, bullets, counted, dollars, fenced, inline_code, total_cost};
