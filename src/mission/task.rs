//! A task is one agent run or one check. This is what it is asked to do and what it brings back.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::{Commit, Confidence, Finding, Lane, Plan, Role, TaskId, Timestamp, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Agent(Role),
    /// Set-up and checks on the base.
    Baseline,
    Red,
    Green,
    /// Which of B.A.'s hunks can be reverted with no test noticing.
    Bite,
    /// One commit on the mission branch.
    Land,
    /// Set-up and checks in a fresh checkout of the mission branch.
    FinalChecks,
}

impl Step {
    pub fn role(self) -> Option<Role> {
        if let Self::Agent(role) = self { Some(role) } else { None }
    }

    /// The step that opens this step's stage: a maker and the check of his work share their attempts.
    pub fn visit(self) -> Self {
        match self {
            Self::Red => Self::Agent(Role::Murdock),
            Self::Green => Self::Agent(Role::Ba),
            Self::Agent(_) | Self::Baseline | Self::Bite | Self::Land | Self::FinalChecks => self,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Agent(role) => role.name(),
            Self::Baseline => "Baseline",
            Self::Red => "Red check",
            Self::Green => "Green check",
            Self::Bite => "Bite check",
            Self::Land => "Merge",
            Self::FinalChecks => "Final checks",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    pub lane: Lane,
    pub step: Step,
    /// The backend of an agent run.
    pub backend: Option<CompactString>,
    /// Counts from 1 within a visit to a stage.
    pub attempt: u32,
    /// The commit that its worktree starts from.
    pub from: Commit,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub outcome: Option<Box<Outcome>>,
    /// The mission moved on while it ran, so it is stopped and only its cost and its edits count.
    pub superseded: bool,
}

impl Task {
    pub fn finish(&self) -> Option<&Finish> {
        self.outcome.as_ref().map(|outcome| &outcome.finish)
    }

    /// The verdict, if the run gave one that counted.
    pub fn verdict(&self) -> Option<&Verdict> {
        match self.finish() {
            Some(Finish::Judged(verdict)) if !self.superseded => Some(verdict),
            _ => None,
        }
    }

    /// The verdict's findings, with what it leaves unmet. A maker's blockers on his own work are no objection.
    pub fn objections(&self) -> Vec<Finding> {
        let Some(verdict) = self.verdict() else { return Vec::new() };
        match self.step.role().filter(|role| role.edits()) {
            Some(maker) => verdict.findings.iter().filter(|f| !f.blocks() || f.binds(maker)).cloned().collect(),
            None => verdict.objections(),
        }
    }

    pub fn report(&self) -> Option<&CheckReport> {
        if let Some(Finish::Checked(report)) = self.finish() { Some(report) } else { None }
    }

    /// It went wrong in a way that counted against it.
    pub fn failed(&self) -> bool {
        !self.superseded && self.step != Step::Bite && matches!(self.finish(), Some(Finish::Failed(_)))
    }

    pub fn landed(&self) -> bool {
        matches!(self.finish(), Some(Finish::Landed(_)))
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.outcome.as_ref()?.usage.cost_usd
    }

    /// An agent's run that has ended, and whose cost is not known in full.
    pub fn unpriced(&self) -> bool {
        self.step.role().is_some() && self.outcome.as_ref().is_some_and(|outcome| !outcome.usage.is_priced())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub finish: Finish,
    /// The item's checkpoint, if the task moved it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<Commit>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Box<Conversation>>,
}

impl From<Finish> for Outcome {
    fn from(finish: Finish) -> Self {
        Self { finish, work: None, usage: Usage::default(), conversation: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// Face's answer, which the rules validate.
    Planned(Box<Plan>),
    /// An answer of the right shape, which the rules validate.
    Judged(Verdict),
    /// The juror's answer.
    Ruled(Vec<Confidence>),
    /// The check holds.
    Checked(Box<CheckReport>),
    /// The item is on the mission branch, whose tip this is.
    Landed(Commit),
    /// The item cannot land as it is. `work` is the item on its new base.
    Diverged(Box<Divergence>),
    /// The agent's doing: it uses up an attempt.
    Failed(Failure),
    /// Nothing that another agent run could mend: it goes to the person at once.
    Stuck(Failure),
    /// Nobody's doing: the step runs again and no attempt is used.
    Interrupted(Interruption),
}

impl Finish {
    /// Stuck, for a reason that needs no evidence.
    pub fn stuck(why: impl ToString) -> Self {
        Self::Stuck(Failure::new(why.to_string(), ""))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// One line. Failures with the same summary and much the same evidence count as identical.
    pub summary: String,
    /// The end of the output, a few kilobytes at most. The task's log has the whole.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub evidence: String,
    /// What a person's `accept` would set aside: a guard's alarms on work that is otherwise sound, or what
    /// fails on the base. Each reads well in a list and is matched by the check that raised it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivable: Vec<String>,
}

impl Failure {
    pub fn new(summary: impl Into<String>, evidence: impl Into<String>) -> Self {
        Self { summary: summary.into(), evidence: evidence.into(), waivable: Vec::new() }
    }

    /// Equal but for digits, which is where timings, process ids and addresses differ from run to run.
    pub fn repeats(&self, other: &Self) -> bool {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|c| !c.is_ascii_digit())
        }
        self.summary == other.summary && letters(&self.evidence).eq(letters(&other.evidence))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interruption {
    /// By a stop, a crash of the engine, a steering note or a sleeping machine.
    Stopped,
    /// A rate or usage limit, with the time it lifts if the CLI tells.
    Limited { until: Option<Timestamp> },
    /// No network, or a service that is overloaded.
    Unreachable { detail: String },
    /// The sign-in has expired, or the account has no credit.
    SignedOut { detail: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckReport {
    /// One line: what was proved.
    pub summary: String,
    /// Red: the end of the failing output, for B.A. Otherwise the end of the output, for reviewers.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Red: the item's tests as they now stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lock: Option<Lock>,
    /// Locked tests and protected paths that were put back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restored: Vec<String>,
    /// Paths that the item changed outside its scope.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strayed: Vec<String>,
    /// Tests, or whole commands, that failed and then passed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flaky: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unnoticed: Vec<Unnoticed>,
}

impl CheckReport {
    /// Ends the name of a flaky test that the item did not write.
    pub const NOT_OWN: &str = " (not this item's)";

    pub fn own_flaky(&self) -> impl Iterator<Item = &String> {
        self.flaky.iter().filter(|test| !test.ends_with(Self::NOT_OWN))
    }
}

/// A hunk that could be reverted with every test still passing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unnoticed {
    pub file: String,
    pub line: u32,
    pub lines: u32,
}

/// The tests that B.A. may not alter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lock {
    pub files: Vec<LockedFile>,
    /// Tests that must run and pass, where there are per-test results.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LockedFile {
    pub path: String,
    /// For inline tests, the blocks that must stay. Without any, the whole file is locked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Divergence {
    /// The tip of the mission branch, which is now the item's base.
    pub base: Commit,
    /// Paths that hold conflict markers; none if the merge was clean and a check or hook failed.
    pub conflicts: Vec<String>,
    /// A conflict lies in a test, which only Murdock may change.
    pub in_tests: bool,
    pub failure: Failure,
}

/// What one run used. `None` is unknown, which is never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub cost_usd: Option<f64>,
    /// Cached tokens included.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// The run was cut short, and may have used more than its CLI says.
    #[serde(skip_serializing_if = "is_default")]
    pub partial: bool,
}

impl Usage {
    /// Whether the whole cost is known.
    pub fn is_priced(self) -> bool {
        self.cost_usd.is_some() && !self.partial
    }
}

/// An agent's session with its CLI, which a later run in the same role may resume.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    /// The slot that it knows its files by.
    pub slot: u32,
    /// The CLI's running total, as far as it has been counted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub total: Usage,
    /// A digest of each part of the prompt that it has been given, so that a later run sends only what is new.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub told: Vec<u64>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
