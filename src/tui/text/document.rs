//! A list of paragraphs, with the few shapes that every screen's prose is made of.

use ratatui::style::Style;

use super::{Fit, Para, Span, plain, span, width, worded};
use crate::store::plain_text;
use crate::tui::theme::Theme;

/// A longer line becomes several paragraphs, so that showing part of it never costs the whole.
const LONGEST_PARA: usize = 4096;

pub struct Document<'a> {
    pub theme: &'a Theme,
    pub paras: Vec<Para>,
}

impl<'a> Document<'a> {
    pub fn new(theme: &'a Theme) -> Self {
        Self { theme, paras: Vec::new() }
    }

    pub fn push(&mut self, para: Para) {
        self.paras.push(para);
    }

    /// The rows that it takes in this width.
    pub fn height(&self, room: usize) -> usize {
        self.paras.iter().map(|para| para.height(room)).sum()
    }

    /// One empty row, unless there is one already.
    pub fn gap(&mut self) {
        if self.paras.last().is_some_and(|last| !last.body.is_empty() || matches!(last.fit, Fit::Rule(_))) {
            self.push(Para::default());
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.push(
            Para::new([span(title, self.theme.heading.patch(self.theme.accent))]).fit(Fit::Rule(self.theme.border)),
        );
    }

    /// A paragraph for each line of `text`. The first takes `shape`'s lead and the others its hang.
    fn shaped(&mut self, text: &str, mut shape: Para, spans: impl Fn(&str) -> Vec<Span>) {
        for piece in plain_text(text).trim_end().lines().flat_map(pieces) {
            self.push(Para { body: spans(piece), ..shape.clone() });
            if !shape.lead.is_empty() {
                let padding = width(&shape.lead).saturating_sub(width(&shape.hang));
                shape.lead = shape.hang.iter().cloned().chain([plain(" ".repeat(padding))]).collect();
            }
        }
    }

    /// `text` exactly as it is.
    pub fn lines(&mut self, text: &str, style: Style, shape: Para) {
        self.shaped(text, shape, |line| vec![span(line, style)]);
    }

    /// Like [`Self::entry`], for what an agent has said: backticks mark code.
    pub fn words(&mut self, lead: impl Into<Vec<Span>>, text: &str, style: Style) {
        let code = self.theme.code;
        self.shaped(text, Para::default().lead(lead), |line| worded(line, style, code));
    }

    pub fn prose(&mut self, text: &str, style: Style) {
        self.lines(text, style, Para::default());
    }

    /// `text` after a mark or a label, with its later rows lined up.
    pub fn entry(&mut self, lead: impl Into<Vec<Span>>, text: &str, style: Style) {
        self.lines(text, style, Para::default().lead(lead));
    }

    /// A labelled value. Nothing is added for an empty one.
    pub fn field(&mut self, label: &str, value: &str) {
        self.entry([span(format!("{label:<10}"), self.theme.muted)], value, Style::new());
    }

    /// Output or evidence, set off by a bar.
    pub fn quote(&mut self, indent: usize, text: &str) {
        let bar = span(format!("{:indent$}│ ", ""), self.theme.border);
        self.lines(text, self.theme.muted, Para::default().margin(bar));
    }
}

/// `line` in parts of bounded length: at least one.
pub(super) fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let (piece, later) = rest.map(|rest| rest.split_at(rest.floor_char_boundary(LONGEST_PARA)))?;
        rest = Some(later).filter(|later| !later.is_empty());
        Some(piece)
    })
}
