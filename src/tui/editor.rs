//! A box for a few lines of the person's own words.

use crossterm::event::Event;
use ratatui::layout::Rect;
use ratatui::style::Style;
use tui_textarea::{CursorMove, TextArea, WrapMode};

use super::canvas::Canvas;

pub struct Editor(TextArea<'static>);

impl Editor {
    pub fn new(text: &str) -> Self {
        let mut area = TextArea::new(text.split('\n').map(str::to_owned).collect());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(Style::new());
        area.move_cursor(CursorMove::Bottom);
        area.move_cursor(CursorMove::End);
        Self(area)
    }

    pub fn text(&self) -> String {
        self.0.lines().join("\n")
    }

    pub fn break_line(&mut self) {
        self.0.insert_newline();
    }

    pub fn type_in(&mut self, event: &Event) {
        match event {
            // Terminals paste a line break as a carriage return.
            Event::Paste(text) => self.0.insert_str(text.replace("\r\n", "\n").replace('\r', "\n")),
            other => self.0.input(other.clone()),
        };
    }

    /// With its frame, at the foot of `area`.
    pub fn height(&self, area: Rect) -> u16 {
        let rows: usize = self.0.lines().iter().map(|line| line.len() / usize::from(area.width - 8) + 1).sum();
        (rows.clamp(2, usize::from(area.height / 3)) + 2) as u16
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, inner: Rect, placeholder: &str) {
        self.0.set_style(canvas.theme.text);
        self.0.set_placeholder_text(placeholder);
        self.0.set_placeholder_style(canvas.theme.muted);
        canvas.widget(inner, &self.0);
    }
}
