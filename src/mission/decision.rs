//! What goes in the inbox, and how a person settles it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Counter, DecisionId, ItemId, Lane, Question, Role, Step, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub id: DecisionId,
    /// The lane that waits for it. The budget and a backend's trouble belong to none.
    pub lane: Option<Lane>,
    pub cause: Cause,
    pub reason: String,
    /// Plain text: output, findings or questions.
    pub evidence: String,
    pub actions: Vec<Action>,
    pub raised: Timestamp,
    #[serde(skip)]
    pub settlement: Option<Settlement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Questions(Vec<Question>),
    /// `contested`: Sosa's objections stand.
    Plan {
        contested: bool,
    },
    /// `headed`: where `retry` resumes. `counter`: the one that reached its cap.
    Blocked {
        headed: Step,
        overrule: Option<Overrule>,
        counter: Counter,
    },
    Escalation,
    Final,
    Held(Hold),
}

/// What `accept` does for a blocked item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Overrule {
    /// Counts the work as passed by these rivals.
    Rivals(Vec<Role>),
    /// Sets these alarms aside and runs the check again.
    Alarms { alarms: Vec<String>, check: Step },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    /// Its sign-in failed, or it has been out of reach for hours.
    Backend(String),
    Budget,
    Baseline {
        waivable: Vec<String>,
    },
    FinalChecks,
    /// Every item was dropped.
    NothingBuilt,
    /// A mission-level step cannot go on.
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Questions,
    Plan,
    Blocked,
    Escalation,
    Final,
    Held,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Answer,
    Accept,
    Approve,
    SendBack,
    Retry,
    Amend,
    Drop,
}

/// A person's choice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub action: Action,
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    pub items: Vec<ItemId>,
    /// Murdock, B.A., Lynch or Amy.
    #[serde(default)]
    pub stage: Option<Role>,
    #[serde(default)]
    pub comments: Vec<Comment>,
}

/// A remark on a line of the final diff. One on a line that no item owns goes to Face.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub item: Option<ItemId>,
    pub file: String,
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settlement {
    /// `overrides`: it went against a rival, a guard or the score.
    Ruled {
        ruling: Ruling,
        overrides: bool,
    },
    /// By `--yes`.
    Automatic(Action),
    TakenOver,
    /// It stopped being a question, for this reason.
    Withdrawn(String),
}

impl Decision {
    pub fn kind(&self) -> Kind {
        match self.cause {
            Cause::Questions(_) => Kind::Questions,
            Cause::Plan { .. } => Kind::Plan,
            Cause::Blocked { .. } => Kind::Blocked,
            Cause::Escalation => Kind::Escalation,
            Cause::Final => Kind::Final,
            Cause::Held(_) => Kind::Held,
        }
    }

    pub fn item(&self) -> Option<&ItemId> {
        self.lane.as_ref()?.item()
    }

    /// What a person chose, if one has.
    pub fn ruled(&self) -> Option<Action> {
        if let Some(Settlement::Ruled { ruling, .. }) = &self.settlement { Some(ruling.action) } else { None }
    }

    /// A person settled it against a rival, a guard or the score.
    pub fn is_override(&self) -> bool {
        matches!(self.settlement, Some(Settlement::Ruled { overrides: true, .. }))
    }
}

impl From<Action> for Ruling {
    fn from(action: Action) -> Self {
        Self { action, note: String::new(), items: Vec::new(), stage: None, comments: Vec::new() }
    }
}

impl Action {
    pub const ALL: [Self; 7] =
        [Self::Answer, Self::Accept, Self::Approve, Self::SendBack, Self::Retry, Self::Amend, Self::Drop];

    pub fn name(self) -> &'static str {
        match self {
            Self::Answer => "answer",
            Self::Accept => "accept",
            Self::Approve => "approve",
            Self::SendBack => "send-back",
            Self::Retry => "retry",
            Self::Amend => "amend",
            Self::Drop => "drop",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Questions => "questions",
            Self::Plan => "plan",
            Self::Blocked => "blocked",
            Self::Escalation => "escalation",
            Self::Final => "final",
            Self::Held => "held",
        })
    }
}
