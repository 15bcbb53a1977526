//! A paragraph: one logical line, which is broken into rows only when it comes into view.

use std::ops::Range;

use ratatui::style::Style;

use super::{Span, clip, glyphs, joined, slice, width};
use crate::tui::canvas::Target;

#[derive(Clone, Debug, Default)]
pub struct Para {
    /// Before the first row.
    pub lead: Vec<Span>,
    /// Before the later rows, padded to the width of `lead`.
    pub hang: Vec<Span>,
    pub body: Vec<Span>,
    /// At the right edge of the first row.
    pub tail: Vec<Span>,
    /// Under every row, from edge to edge.
    pub fill: Style,
    pub fit: Fit,
    /// What a click on it means.
    pub target: Option<Target>,
}

/// What happens at the right edge.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fit {
    #[default]
    Words,
    /// Breaks anywhere, for code.
    Glyphs,
    Clip,
    /// Clipped, with a line in this style drawn on to the edge.
    Rule(Style),
}

impl Para {
    pub fn new(body: impl Into<Vec<Span>>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }

    pub fn lead(self, lead: impl Into<Vec<Span>>) -> Self {
        Self { lead: lead.into(), ..self }
    }

    /// A lead that every row repeats.
    pub fn margin(self, margin: Span) -> Self {
        Self { lead: vec![margin.clone()], hang: vec![margin], ..self }
    }

    pub fn indent(self, cells: usize) -> Self {
        self.lead([blank(cells)])
    }

    pub fn tail(self, tail: impl Into<Vec<Span>>) -> Self {
        Self { tail: tail.into(), ..self }
    }

    pub fn fit(self, fit: Fit) -> Self {
        Self { fit, ..self }
    }

    pub fn text(&self) -> String {
        joined(&self.body)
    }

    pub fn height(&self, room: usize) -> usize {
        match self.fit {
            Fit::Clip | Fit::Rule(_) => 1,
            Fit::Words | Fit::Glyphs => self.breaks(self.body_room(room)).len(),
        }
    }

    pub fn rows(&self, room: usize) -> Vec<Vec<Span>> {
        let body_room = self.body_room(room);
        let mut rows: Vec<Vec<Span>> = match self.fit {
            Fit::Clip | Fit::Rule(_) => vec![clip(self.body.clone(), body_room)],
            Fit::Words | Fit::Glyphs => {
                self.breaks(body_room).into_iter().map(|range| slice(&self.body, range).collect()).collect()
            }
        };
        let first = &mut rows[0];
        if let Fit::Rule(style) = self.fit {
            let gap = usize::from(!first.is_empty());
            let rule = "─".repeat(body_room.saturating_sub(width(first) + gap));
            first.extend([blank(gap), Span::styled(rule, style)]);
        }
        if !self.tail.is_empty() {
            first.push(blank(body_room.saturating_sub(width(first)) + 1));
            first.extend(self.tail.iter().cloned());
        }
        first.splice(0..0, self.lead.iter().cloned());
        for row in &mut rows[1..] {
            let padding = blank(width(&self.lead).saturating_sub(width(&self.hang)));
            row.splice(0..0, self.hang.iter().cloned().chain([padding]));
        }
        rows
    }

    fn body_room(&self, room: usize) -> usize {
        let tail = if self.tail.is_empty() { 0 } else { width(&self.tail) + 1 };
        room.saturating_sub(width(&self.lead) + tail).max(2)
    }

    /// The byte range of each row: at least one.
    fn breaks(&self, room: usize) -> Vec<Range<usize>> {
        let text = self.text();
        let (mut rows, mut start, mut used) = (Vec::new(), 0, 0);
        // Where the last word began, and the cells before it.
        let mut word = None;
        for (at, glyph, cells) in glyphs(&text) {
            let space = glyph == " " && self.fit == Fit::Words;
            if used + cells > room && space {
                rows.push(start..at);
                (start, used, word) = (at + 1, 0, None);
                continue;
            }
            while used + cells > room && used > 0 {
                let (end, before) = word.take().unwrap_or((at, used));
                rows.push(start..end);
                (start, used) = (end, used - before);
            }
            used += cells;
            if space || (cells > 1 && self.fit == Fit::Words) {
                word = Some((at + glyph.len(), used));
            }
        }
        if start < text.len() || rows.is_empty() {
            rows.push(start..text.len());
        }
        rows
    }
}

fn blank(cells: usize) -> Span {
    Span::raw(" ".repeat(cells))
}
