//! A prompt as a list of parts, so that a resumed conversation can be sent only those that are new to it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// When a part of a prompt is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The same from task to task, so it comes first and is cached. Sent again only if it changes.
    Standing,
    /// Sent again only if it changes.
    Fact,
    /// Left out of a resumed conversation, where another part stands in for it.
    Background,
    /// Sent every time.
    Now,
}

#[derive(Clone, Debug, Default)]
pub struct Prompt {
    parts: Vec<(Part, String)>,
}

/// Claude Code and Gemini CLI take a message that opens with `/` as a command, so each opens with fixed words.
const OPENING: &str = "# Your task\n\n";
const REOPENING: &str = "# Your next task\n\nThis carries on from your last run, and holds only what is new. A heading \
                         that you have seen before replaces the earlier one.\n\n";

impl Prompt {
    /// Adds Markdown. Empty text adds nothing.
    pub fn add(&mut self, part: Part, text: &str) -> &mut Self {
        if !text.trim().is_empty() {
            self.parts.push((part, format!("{}\n\n", text.trim_end())));
        }
        self
    }

    /// Adds Markdown under a heading. An empty body adds nothing.
    pub fn section(&mut self, part: Part, heading: &str, body: &str) -> &mut Self {
        if body.trim().is_empty() { self } else { self.add(part, &format!("## {heading}\n\n{body}")) }
    }

    /// The standing text and the task. A resumed conversation, which has been `told` some parts, gets a task alone.
    pub(super) fn render(&self, told: Option<&[u64]>) -> (String, String) {
        let mut standing = String::new();
        let mut task = if told.is_some() { REOPENING } else { OPENING }.to_owned();
        for (part, text) in &self.parts {
            match (part, told) {
                (Part::Standing, None) => standing.push_str(text),
                (Part::Standing | Part::Fact, Some(told)) if told.contains(&digest(text)) => {}
                (Part::Background, Some([_, ..])) => {}
                _ => task.push_str(text),
            }
        }
        (standing, task)
    }

    pub(super) fn digests(&self) -> Vec<u64> {
        let remembered = self.parts.iter().filter(|(part, _)| matches!(part, Part::Standing | Part::Fact));
        remembered.map(|(_, text)| digest(text)).collect()
    }
}

/// Another release of Rust may hash otherwise, which only sends a part once more.
fn digest(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}
