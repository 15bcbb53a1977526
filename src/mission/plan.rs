//! Face's answer. The doc comments here become the descriptions in the schema that he is given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ItemId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// A few words that name the mission.
    pub title: String,
    /// The approach, and any reading of the request that had to be chosen.
    #[serde(default)]
    pub summary: String,
    /// Only for a project that has no check commands yet.
    #[serde(default)]
    pub checks: Option<ProposedChecks>,
    #[serde(default)]
    pub requirements: Vec<Requirement>,
    #[serde(default)]
    pub items: Vec<ItemSpec>,
}

/// Shell commands, run from the root of the repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProposedChecks {
    pub setup: Option<String>,
    pub format: Option<String>,
    pub test: Option<String>,
    pub lint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Requirement {
    /// R1, R2, ...
    pub id: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ItemSpec {
    pub id: ItemId,
    pub title: String,
    pub kind: ItemKind,
    #[serde(default)]
    pub size: Size,
    /// The one outcome, and the entry point that reaches it.
    #[serde(default)]
    pub objective: String,
    /// What the builders should know about the code as it stands.
    #[serde(default)]
    pub context: String,
    /// Ids of the requirements that the item serves.
    #[serde(default)]
    pub requirements: Vec<String>,
    #[serde(default)]
    pub criteria: Vec<Criterion>,
    /// Paths that Murdock will write. One that ends in `/` is a folder.
    #[serde(default)]
    pub tests: Vec<String>,
    /// Paths that B.A. will write. One that ends in `/` is a folder.
    #[serde(default)]
    pub files: Vec<String>,
    /// Items that must have merged first.
    #[serde(default)]
    pub after: Vec<ItemId>,
    /// A commit subject in the repository's style. The default is the title.
    #[serde(default)]
    pub commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Feature,
    Bug,
    Refactor,
    Chore,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    Small,
    #[default]
    Medium,
    Large,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    /// C1, C2, ... within the item.
    pub id: String,
    pub kind: CriterionKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CriterionKind {
    Positive,
    Negative,
    Boundary,
    Safety,
}

impl ItemKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Feature => "feature",
            Self::Bug => "bug",
            Self::Refactor => "refactor",
            Self::Chore => "chore",
        }
    }
}

impl CriterionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Positive => "positive",
            Self::Negative => "negative",
            Self::Boundary => "boundary",
            Self::Safety => "safety",
        }
    }
}

impl ProposedChecks {
    pub fn commands(&self) -> impl Iterator<Item = (&'static str, &str)> {
        named_commands([&self.setup, &self.format, &self.test, &self.lint])
    }
}

impl Plan {
    pub fn item(&self, id: &str) -> Option<&ItemSpec> {
        self.items.iter().find(|item| &*item.id == id)
    }
}

impl ItemSpec {
    pub fn scope(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().chain(&self.files).map(String::as_str)
    }

    /// The first line of the item's commit.
    pub fn subject(&self) -> &str {
        let proposed = self.commit.as_deref().filter(|subject| !subject.trim().is_empty());
        proposed.unwrap_or(&self.title).trim().lines().next().unwrap_or(&self.id)
    }

    /// A path that both items may write.
    pub fn overlap<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        self.scope().find_map(|ours| {
            other.scope().find_map(|theirs| match (covers(ours, theirs), covers(theirs, ours)) {
                (true, _) => Some(theirs),
                (false, true) => Some(ours),
                (false, false) => None,
            })
        })
    }
}

/// Whether `path` is `scope` or lies inside it.
pub fn covers(scope: &str, path: &str) -> bool {
    let (scope, path) = (bare(scope), bare(path));
    scope.is_empty() || path.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A scope path without the `./` and the closing `/` that do not change what it names.
pub(super) fn bare(path: &str) -> &str {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    if path == "." { "" } else { path }
}

/// The commands that are set, each with its name, given in the order in which they run.
pub fn named_commands(commands: [&Option<String>; 4]) -> impl Iterator<Item = (&'static str, &str)> {
    let named = ["setup", "format", "test", "lint"].into_iter().zip(commands);
    named.filter_map(|(name, command)| Some((name, command.as_deref()?)))
}
