//! The shape of `script.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::mission::{Finding, Plan, Question, Role};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// The repository's first commit.
    pub project: BTreeMap<String, String>,
    pub plan: Plan,
    /// A run plays the first scene that fits it.
    #[serde(rename = "scene")]
    pub scenes: Vec<Scene>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    pub role: Role,
    pub item: Option<String>,
    /// A shell test of the worktree. Going by the files lets the script follow whatever the person decides.
    pub when: Option<String>,
    /// Fits only once the prompt holds these words, or in a resumed conversation.
    pub after_hearing: Option<String>,
    #[serde(default)]
    pub steps: Vec<Move>,
    pub summary: String,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub questions: Vec<Question>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Think(String),
    Say(String),
    Read(String),
    Write(String, String),
    /// The path, the old text and the new.
    Edit(String, String, String),
    Run(String),
    /// A command whose output is the evidence for a criterion or a requirement.
    Prove(String, String),
}

impl Script {
    pub fn built_in() -> Self {
        toml::from_str(include_str!("script.toml")).expect("the demo's test plays the script")
    }
}
