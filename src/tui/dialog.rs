//! Questions that come before something which cannot be undone.

use std::path::PathBuf;

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::canvas::{Canvas, Target, centred};
use super::effect::Effect;
use super::keymap::{self, Scope};
use super::text::{Document, Para, plain, span};

pub struct Dialog {
    title: String,
    text: String,
    /// What a yes sets off. The question on quitting has answers of its own.
    pub yes: Option<Effect>,
}

impl Dialog {
    pub fn confirm(title: impl Into<String>, text: impl Into<String>, yes: Effect) -> Effect {
        Effect::Ask(Box::new(Self { title: title.into(), text: text.into(), yes: Some(yes) }))
    }

    pub fn launching(name: &str, prd: PathBuf) -> Effect {
        let text = format!("The crew sets to work on {name}, on a branch of its own.");
        Self::confirm("Start the mission?", text, Effect::Launch(prd))
    }

    pub fn quitting() -> Self {
        Self { title: "Quit?".into(), text: "The crew is still at work. You can come back to it.".into(), yes: None }
    }

    pub fn scope(&self) -> Scope {
        if self.yes.is_some() { Scope::Confirm } else { Scope::Quitting }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = canvas.theme;
        let mut document = Document::new(theme);
        document.prose(&self.text, Style::new());
        document.gap();
        for binding in keymap::of(self.scope()) {
            let key = span(format!("{:>3}  ", binding.keys[0].to_string()), theme.key);
            let target = Some(Target::Action(binding.action));
            document.push(Para { target, ..Para::new([plain(binding.help)]).lead([key]) });
        }
        let width = usize::from(area.width).min(62);
        let place = centred(area, width, document.height(width - 6) + 4);
        canvas.fade(area);
        canvas.clear(place);
        let inner = canvas.panel(place, vec![span(&self.title, theme.strong)], vec![], true);
        canvas.paras(inner.inner(Margin::new(1, 1)), &document.paras);
    }
}
