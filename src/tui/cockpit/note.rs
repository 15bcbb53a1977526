//! The note editor, and what a note can be for.

use ratatui::layout::Rect;

use super::card::names;
use crate::mission::{Action as Verb, Cause, DecisionId, Gate, ItemId, Lane, Mission, Role};
use crate::tui::canvas::Canvas;
use crate::tui::editor::Editor;
use crate::tui::effect::Later;
use crate::tui::text::{Span, span};

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Ruling(DecisionId, Verb),
    /// To the question with this number.
    Answer(DecisionId, usize),
    Message(Lane),
    Comment {
        file: String,
        line: u32,
    },
}

pub struct Note {
    pub purpose: Purpose,
    pub stage: Option<Role>,
    /// For a comment: the item that owns its line.
    pub owner: Option<Later<Option<ItemId>>>,
    pub editor: Editor,
}

impl Note {
    pub fn new(purpose: Purpose, draft: &str) -> Self {
        Self { purpose, stage: None, owner: None, editor: Editor::new(draft) }
    }

    pub fn text(&self) -> String {
        self.editor.text()
    }

    /// The items that the note names as `@W1`.
    pub fn mentions(&self, mission: &Mission) -> Vec<ItemId> {
        let text = self.text();
        let words = text
            .split('@')
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next());
        let named: indexmap::IndexSet<&ItemId> = words.filter_map(|word| Some(mission.items.get(word)?.id())).collect();
        named.into_iter().cloned().collect()
    }

    /// Whether it sends merged items back.
    pub fn reopens(&self, mission: &Mission) -> bool {
        let Purpose::Ruling(id, Verb::SendBack) = self.purpose else { return false };
        mission.decision(id).is_some_and(|decision| decision.lane == Some(Lane::Review))
    }

    /// The stages that the person may pick from.
    pub fn stages(&self, mission: &Mission) -> Vec<Role> {
        match self.purpose {
            Purpose::Ruling(id, Verb::Retry) => {
                let item = mission.decision(id).and_then(|decision| mission.items.get(decision.item()?));
                item.map(|item| mission.retry_stages(item)).unwrap_or_default()
            }
            _ if self.reopens(mission) => Gate::ALL.map(Gate::role).into(),
            _ => Vec::new(),
        }
    }

    pub fn next_stage(&mut self, mission: &Mission) {
        let stages = self.stages(mission);
        let next = stages.iter().position(|stage| Some(*stage) == self.stage).map_or(0, |place| place + 1);
        self.stage = stages.get(next).copied();
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, mission: &Mission) {
        let theme = canvas.theme;
        let (title, placeholder) = match &self.purpose {
            Purpose::Ruling(_, Verb::Retry) => ("Retry".into(), "A note for the next agent, if you have one"),
            Purpose::Ruling(_, Verb::Amend) => ("Amend".into(), "How should Face rewrite or split it?"),
            Purpose::Ruling(..) if self.reopens(mission) => {
                ("Send back".into(), "What is wrong or missing? Name an item as @W1")
            }
            Purpose::Ruling(..) => ("Send back".into(), "What should change?"),
            Purpose::Answer(..) => ("Your answer".into(), "In your own words"),
            Purpose::Message(lane) => (
                format!("Message to {}", names(mission, lane).0),
                "An agent at work is interrupted, and carries on with this",
            ),
            Purpose::Comment { file, line } => {
                (format!("Comment on {file}:{line}"), "It goes out when you send the review back")
            }
        };
        let route: Vec<Span> =
            self.route(mission).map(|route| span(format!("→ {route}"), theme.accent)).into_iter().collect();
        canvas.clear(area);
        let inner = canvas.panel(area, vec![span(title, theme.strong)], route, true);
        self.editor.draw(canvas, inner, placeholder);
    }

    /// Who will get it, where that is a choice or a surprise.
    fn route(&self, mission: &Mission) -> Option<String> {
        if let Some(owner) = &self.owner {
            return Some(owner.get()?.as_deref().unwrap_or("Face").to_owned());
        }
        let Purpose::Ruling(id, Verb::Retry | Verb::SendBack) = self.purpose else { return None };
        let items: Vec<String> = self.mentions(mission).iter().map(ToString::to_string).collect();
        match (&mission.decision(id)?.cause, self.stage) {
            (Cause::Blocked { headed, .. }, stage) => Some(stage.map_or(headed.name(), Role::name).to_owned()),
            (_, stage) if self.reopens(mission) && !items.is_empty() => {
                Some(format!("{} at {}", items.join(", "), stage.unwrap_or(Role::Murdock)))
            }
            (_, stage) => stage.map(|stage| stage.to_string()),
        }
    }
}
