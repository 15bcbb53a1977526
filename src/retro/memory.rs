//! The retro's answer, and what it changes in `.rivals/memory/`. The doc comments on fields become the descriptions in
//! its schema.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent;
use crate::config::project_folder;
use crate::engine::{Error, Result};
use crate::git::Repo;
use crate::mission::{Role, fenced};
use crate::store::one_line;

const FOLDER: &str = ".rivals/memory";
/// The file for lessons that are for everyone.
const SHARED: &str = "lessons";
const MOST_LESSONS: usize = 5;
const LONGEST_LESSON: usize = 400;

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Proposal {
    /// What the record shows, and any gap in it.
    pub summary: String,
    #[serde(default)]
    pub lessons: Vec<Lesson>,
    /// Present lessons to remove.
    #[serde(default)]
    pub retire: Vec<Retirement>,
    /// Checks that the person could add, each of which would do the work of a lesson.
    #[serde(default)]
    pub checks: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Lesson {
    /// face, sosa, murdock, ba, lynch, amy, stockwell, juror, sweep or draft. Null for everyone.
    #[serde(default)]
    pub role: Option<String>,
    /// When this, do that.
    pub text: String,
    /// The labels of the record's entries that it rests on, without their brackets.
    #[serde(default)]
    pub runs: Vec<String>,
    /// The whole line of a present lesson that this one takes the place of.
    #[serde(default)]
    pub replaces: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Retirement {
    /// The lesson's whole line.
    pub line: String,
    pub why: String,
}

/// The lessons in the person's checkout, by file name.
pub struct Memory(BTreeMap<String, Page>);

struct Page {
    text: String,
    /// It is committed as it stands. A branch that changed any other file could not be merged into the checkout.
    committed: bool,
}

impl Memory {
    pub fn read(repo: &Repo, commit: &str) -> Result<Self> {
        let mut pages = BTreeMap::new();
        // One that is committed and has been deleted since cannot be changed either.
        for name in repo.list(commit, FOLDER)? {
            pages.insert(name, Page { text: String::new(), committed: false });
        }
        for (name, text) in agent::memory(&project_folder(repo.root())).map_err(Error::refused)? {
            let stored = repo.read(commit, Path::new(FOLDER).join(&name))?;
            pages.insert(name, Page { committed: stored.is_some_and(|bytes| bytes == text.as_bytes()), text });
        }
        Ok(Self(pages))
    }

    /// For the prompt.
    pub fn shown(&self) -> String {
        let pages = self.0.iter().filter(|(_, page)| !page.text.trim().is_empty()).map(|(name, page)| {
            let owner = agent::memory_owner(name).map_or("everyone", Role::key);
            let fixed = if page.committed { "" } else { "; not committed, so you cannot amend or retire these" };
            format!("{name} (for {owner}{fixed}):\n\n{}", fenced("markdown", &page.text))
        });
        pages.collect::<Vec<_>>().join("\n\n")
    }

    /// Why the proposal cannot be used, in words for the agent.
    pub fn flaw(&self, proposal: &Proposal, labels: &HashSet<String>) -> Option<String> {
        let mut faults = Vec::new();
        let mut demand = |holds: bool, fault: String| faults.extend((!holds).then_some(fault));
        demand(proposal.lessons.len() <= MOST_LESSONS, format!("propose at most {MOST_LESSONS} lessons"));
        let mut known: HashSet<String> = self.0.values().flat_map(|page| page.text.lines()).map(gist).collect();
        for line in proposal.removals() {
            known.remove(&gist(line));
        }
        for (lesson, number) in proposal.lessons.iter().zip(1..) {
            let length = one_line(&lesson.text).chars().count();
            demand(
                (1..=LONGEST_LESSON).contains(&length),
                format!("lesson {number} needs 1 to {LONGEST_LESSON} characters"),
            );
            let role =
                lesson.role.as_deref().is_none_or(|key| Role::from_key(key).is_some_and(|role| role != Role::Retro));
            demand(role, format!("lesson {number} has a `role` that is not one of those listed"));
            demand(!lesson.runs.is_empty(), format!("lesson {number} cites nothing in `runs`"));
            for label in &lesson.runs {
                demand(
                    labels.contains(label),
                    format!("lesson {number} cites {label}, which is no label in the record"),
                );
            }
            demand(known.insert(gist(&lesson.text)), format!("lesson {number} is there already"));
            demand(!crate::checks::holds_credential(&lesson.text), format!("lesson {number} holds a credential"));
        }
        for line in proposal.removals() {
            let holds = |page: &Page| page.committed && page.text.lines().any(|other| gist(other) == gist(line));
            demand(self.0.values().any(holds), format!("no committed lesson has the line: {line}"));
        }
        (!faults.is_empty()).then(|| faults.join("\n"))
    }

    /// The path and the new text of each file that the proposal changes.
    pub fn changes(&self, proposal: &Proposal) -> BTreeMap<String, String> {
        let removed: HashSet<String> = proposal.removals().map(gist).collect();
        let mut texts: BTreeMap<String, String> = BTreeMap::new();
        for (name, page) in self.0.iter().filter(|(_, page)| page.committed) {
            texts.insert(
                name.clone(),
                page.text.split_inclusive('\n').filter(|l| !removed.contains(&gist(l))).collect(),
            );
        }
        for lesson in &proposal.lessons {
            let stem = lesson.role.as_deref().unwrap_or(SHARED);
            let mut names =
                std::iter::once(format!("{stem}.md")).chain((2..).map(|number| format!("{stem}.{number}.md")));
            let name = names.find(|name| self.0.get(name).is_none_or(|page| page.committed)).expect("names never end");
            let text = texts.entry(name).or_default();
            text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
            text.push_str(&format!("- {}\n", one_line(&lesson.text)));
        }
        texts.retain(|name, text| self.0.get(name).is_none_or(|page| page.text != *text));
        texts.into_iter().map(|(name, text)| (format!("{FOLDER}/{name}"), text)).collect()
    }
}

impl Proposal {
    fn removals(&self) -> impl Iterator<Item = &str> {
        let replaced = self.lessons.iter().filter_map(|lesson| lesson.replaces.as_deref());
        replaced.chain(self.retire.iter().map(|each| &*each.line)).filter(|line| !gist(line).is_empty())
    }
}

/// A lesson's line without what two copies of it may differ in.
fn gist(line: &str) -> String {
    one_line(line).trim_start_matches(['-', '*', ' ']).to_lowercase()
}
