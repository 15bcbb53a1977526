//! Everyone else's answer. The doc comments here become the descriptions in the schema that agents are given.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ItemId, Role};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub outcome: Judgement,
    /// A sentence or two for the person who watches.
    #[serde(default)]
    pub summary: String,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub coverage: Vec<Coverage>,
    /// Product decisions for the person. Only Sosa's are asked.
    #[serde(default)]
    pub questions: Vec<Question>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    Pass,
    Reject,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    /// Where the fix belongs.
    pub area: Area,
    /// The id of the item that the finding is about.
    #[serde(default)]
    pub item: Option<ItemId>,
    #[serde(default)]
    pub file: Option<String>,
    #[serde(default)]
    pub line: Option<u32>,
    /// The trigger and the wrong result.
    pub text: String,
    /// The command and its output, or the lines that show it.
    #[serde(default)]
    pub evidence: String,
    #[serde(default)]
    pub security: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Blocker,
    Minor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Area {
    Tests,
    Code,
    Plan,
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// A criterion's id; in the final review, a requirement's.
    pub id: String,
    pub met: bool,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub text: String,
    #[serde(default)]
    pub options: Vec<String>,
    /// The answer to take if the person has no view.
    #[serde(default)]
    pub recommended: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JurorAnswer {
    #[serde(default)]
    pub rulings: Vec<Confidence>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Confidence {
    /// The finding's number in the prompt, from 1.
    pub finding: usize,
    #[serde(default)]
    pub reason: String,
    /// How sure you are, from 0 to 10, that it is real and belongs to this work.
    pub confidence: u8,
}

impl Question {
    /// The options with the recommendation among them, and its place.
    pub fn choices(&self) -> (Vec<&String>, Option<usize>) {
        let apart = self.recommended.iter().filter(|recommended| !self.options.contains(recommended));
        let options: Vec<&String> = apart.chain(&self.options).collect();
        let recommended = options.iter().position(|option| Some(*option) == self.recommended.as_ref());
        (options, recommended)
    }
}

impl Area {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tests => "tests",
            Self::Code => "code",
            Self::Plan => "plan",
            Self::Elsewhere => "elsewhere",
        }
    }
}

impl Finding {
    pub fn blocker(area: Area, text: String, evidence: String) -> Self {
        Self { severity: Severity::Blocker, area, item: None, file: None, line: None, text, evidence, security: false }
    }

    pub fn blocks(&self) -> bool {
        self.severity == Severity::Blocker && self.area != Area::Elsewhere
    }

    /// Whether it blocks, coming from this role. Murdock's tests are meant to fail and the code is B.A.'s own,
    /// so what a maker says of those is no objection.
    pub(super) fn binds(&self, role: Role) -> bool {
        match role {
            Role::Murdock => self.blocks() && self.area == Area::Plan,
            Role::Ba => self.blocks() && self.area != Area::Code,
            _ => self.blocks(),
        }
    }

    /// `file:line`, as far as it is known.
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_deref().filter(|file| !file.is_empty())?;
        Some(self.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}")))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            Some(place) => write!(f, "{place} {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

impl Verdict {
    /// What it says of a criterion or a requirement. If it says both things, "not met" is what counted.
    pub fn coverage_of(&self, id: &str) -> Option<&Coverage> {
        self.coverage.iter().filter(|entry| entry.id == id).min_by_key(|entry| entry.met)
    }

    /// The findings, with a blocker for each criterion or requirement that is not met.
    pub fn objections(&self) -> Vec<Finding> {
        let unmet = self.coverage.iter().filter(|entry| !entry.met);
        let unmet = unmet.map(|entry| Finding::blocker(Area::Code, unmet_text(&entry.id), entry.evidence.clone()));
        self.findings.iter().cloned().chain(unmet).collect()
    }

    /// What the verdict amounts to for the role that gave it, whatever its `outcome` claims.
    pub fn judgement(&self, role: Role) -> Judgement {
        let unmet = !role.edits() && self.coverage.iter().any(|entry| !entry.met);
        let objects = unmet || self.findings.iter().any(|finding| finding.binds(role));
        match self.outcome {
            Judgement::Blocked => Judgement::Blocked,
            Judgement::Pass | Judgement::Reject if objects => Judgement::Reject,
            Judgement::Pass | Judgement::Reject => Judgement::Pass,
        }
    }

    /// Why the verdict cannot be taken, in words for the agent that gave it.
    pub fn flaw<'a>(&self, role: Role, must_cover: impl Iterator<Item = &'a str>) -> Option<String> {
        if self.judgement(role) != Judgement::Pass {
            return None;
        }
        if self.outcome == Judgement::Reject {
            return Some(match role {
                Role::Murdock => "you can reject only with a blocker in area `plan`; otherwise write the tests".into(),
                Role::Ba => "you can reject only with a blocker in area `tests` or `plan`; the code is yours".into(),
                _ => "a `reject` needs a blocker outside area `elsewhere`, or a coverage entry that is not met".into(),
            });
        }
        self.gap(must_cover)
    }

    /// What the coverage leaves out, in words for the agent.
    pub(super) fn gap<'a>(&self, must_cover: impl Iterator<Item = &'a str>) -> Option<String> {
        let missing: Vec<&str> = must_cover.filter(|id| !self.coverage.iter().any(|entry| entry.id == *id)).collect();
        (!missing.is_empty()).then(|| format!("`coverage` needs an entry for {}", missing.join(", ")))
    }
}

pub(super) fn unmet_text(id: &str) -> String {
    format!("{id} is not met.")
}
