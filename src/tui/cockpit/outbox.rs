//! The person's words on their way to the engine. Nothing leaves it until the engine has taken it.

use super::note::{Note, Purpose};
use crate::mission::{Comment, DecisionId, Mission, counted};

#[derive(Default)]
pub struct Outbox {
    pub note: Option<Note>,
    pub comments: Vec<Comment>,
    drafts: Vec<(Purpose, String)>,
    /// An edit of the plan that has not been accepted.
    pub plan: Option<(DecisionId, String)>,
    /// Decisions that have been ruled on, which the journal may not show yet.
    pub settling: Vec<DecisionId>,
}

impl Outbox {
    pub fn is_settling(&self, decision: DecisionId) -> bool {
        self.settling.contains(&decision)
    }

    /// Opens the note, with its draft if it has one.
    pub fn write(&mut self, purpose: Purpose, otherwise: &str) -> &mut Note {
        let draft = self.drafts.extract_if(.., |(other, _)| *other == purpose).next().map(|(_, draft)| draft);
        self.note.insert(Note::new(purpose, draft.as_deref().unwrap_or(otherwise)))
    }

    pub fn keep(&mut self, purpose: Purpose, draft: String) {
        if !draft.trim().is_empty() {
            self.drafts.push((purpose, draft));
        }
    }

    /// The person has settled the decision, so its drafts have been sent or passed over.
    pub fn forget(&mut self, decision: DecisionId) {
        self.drafts.retain(
            |(purpose, _)| !matches!(purpose, Purpose::Ruling(id, _) | Purpose::Answer(id, _) if *id == decision),
        );
        self.plan.take_if(|(id, _)| *id == decision);
    }

    /// The work that leaving the mission would waste, in a sentence.
    pub fn at_stake(&self, mission: &Mission) -> Option<String> {
        if self.plan.as_ref().is_some_and(|(id, _)| mission.open.contains(id)) {
            return Some("Your edit of the plan has not been accepted, and is not kept.".into());
        }
        let comments = Some(self.comments.len()).filter(|count| *count > 0 && !mission.is_over())?;
        Some(format!("You have not sent {} on the diff.", counted(comments, "comment")))
    }

    /// Every comment and draft.
    pub fn unsent(&self) -> impl Iterator<Item = String> {
        let comments = self.comments.iter().map(|each| format!("{}:{} {}", each.file, each.line, each.text));
        comments.chain(self.drafts.iter().map(|(_, draft)| draft.clone()))
    }
}
