//! Markdown as paragraphs. A line break in the source stays one, since agents lay their text out by it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;

use super::document::pieces;
use super::{Document, Fit, Para, Span, plain, separated, span, width};
use crate::store::plain_text;

/// Lists and quotes that nest deeper than this are indented no further.
const DEEPEST: usize = 8;

impl Document<'_> {
    pub fn markdown(&mut self, source: &str) {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let mut writer = Writer { out: self, state: State::default() };
        Parser::new_ext(&plain_text(source), options).for_each(|event| writer.event(event));
        writer.end_line();
    }
}

struct Writer<'w, 'a> {
    out: &'w mut Document<'a>,
    state: State,
}

#[derive(Default)]
struct State {
    line: Vec<Span>,
    styles: Vec<Style>,
    /// What each open quote or list item puts before its rows.
    margins: Vec<Span>,
    /// Stands in for the last margin on an item's first row.
    bullet: Option<Span>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    table: Vec<Vec<Vec<Span>>>,
    started: bool,
}

impl Writer<'_, '_> {
    fn event(&mut self, event: Event<'_>) {
        let theme = self.out.theme;
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text, Style::new()),
            Event::Code(text) | Event::InlineMath(text) | Event::DisplayMath(text) | Event::FootnoteReference(text) => {
                self.write(&text, theme.code);
            }
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.begin_block();
                self.out.push(Para::default().fit(Fit::Rule(theme.border)));
            }
            Event::TaskListMarker(true) => self.write("[x] ", theme.passed),
            Event::TaskListMarker(false) => self.write("[ ] ", theme.muted),
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        let theme = self.out.theme;
        let mut style = Style::new();
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.begin_block(),
            Tag::Heading { .. } => {
                self.begin_block();
                style = theme.heading.patch(theme.accent);
            }
            Tag::BlockQuote(_) | Tag::CodeBlock(_) => {
                self.begin_block();
                self.state.margins.push(span("│ ", theme.border));
                style = if matches!(tag, Tag::CodeBlock(_)) { theme.code } else { theme.thinking };
            }
            Tag::List(first) => {
                self.begin_block();
                self.state.lists.push(first);
            }
            Tag::Item => {
                let bullet = match self.state.lists.last_mut() {
                    Some(Some(next)) => format!("{}. ", std::mem::replace(next, *next + 1)),
                    _ => "• ".into(),
                };
                self.state.margins.push(plain(" ".repeat(bullet.chars().count())));
                self.state.bullet = Some(span(bullet, theme.accent));
            }
            Tag::TableHead | Tag::TableRow => {
                self.state.table.push(Vec::new());
                style = if tag == Tag::TableHead { theme.strong } else { style };
            }
            Tag::Emphasis => style = style.italic(),
            Tag::Strong => style = theme.strong,
            Tag::Strikethrough => style = style.crossed_out(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.state.links.push(dest_url.into_string());
                style = theme.link;
            }
            _ => {}
        }
        self.state.styles.push(self.style().patch(style));
    }

    fn close(&mut self, tag: TagEnd) {
        self.state.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_line(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.end_line();
                self.state.margins.pop();
                self.state.bullet = None;
            }
            TagEnd::List(_) => drop(self.state.lists.pop()),
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.state.line);
                self.state.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.end_table(),
            TagEnd::Link | TagEnd::Image => {
                let address = self.state.links.pop().unwrap_or_default();
                if self.state.line.last().is_none_or(|label| label.content != address) {
                    self.write(&format!(" ({address})"), self.out.theme.muted);
                }
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.state.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, text: &str, style: Style) {
        for (number, piece) in text.split('\n').flat_map(pieces).enumerate() {
            if number > 0 {
                self.push_line();
            }
            if !piece.is_empty() {
                self.state.line.push(span(piece, self.style().patch(style)));
            }
        }
    }

    fn begin_block(&mut self) {
        self.end_line();
        if std::mem::replace(&mut self.state.started, true) && self.state.margins.is_empty() {
            self.out.gap();
        }
    }

    fn end_line(&mut self) {
        if !self.state.line.is_empty() {
            self.push_line();
        }
    }

    fn push_line(&mut self) {
        let hang: Vec<Span> = self.state.margins.iter().take(DEEPEST).cloned().collect();
        let mut lead = hang.clone();
        if let (Some(bullet), Some(last)) = (self.state.bullet.take(), lead.last_mut()) {
            *last = bullet;
        }
        self.out.push(Para { lead, hang, ..Para::new(std::mem::take(&mut self.state.line)) });
    }

    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.state.table);
        let widest = |column: usize| table.iter().filter_map(|row| row.get(column)).map(|cell| width(cell)).max();
        let widths: Vec<usize> = (0..).map_while(widest).collect();
        for row in table {
            let cells = row.into_iter().zip(&widths).map(|(mut cell, widest)| {
                cell.push(plain(" ".repeat((*widest).min(60).saturating_sub(width(&cell)))));
                cell
            });
            self.state.line = separated(cells, &span(" │ ", self.out.theme.border));
            self.push_line();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::text::joined;
    use crate::tui::theme::Theme;

    fn shown(source: &str) -> String {
        let theme = Theme::standard();
        let mut document = Document::new(&theme);
        document.markdown(source);
        document
            .paras
            .iter()
            .flat_map(|para| para.rows(24))
            .map(|row| joined(&row).trim_end().to_owned() + "\n")
            .collect()
    }

    #[test]
    fn blocks_keep_their_shape() {
        let source = "# Plan\nRound **once**, in `total`.\n\n1. a step that is long enough to wrap\n   - inner\n\n\
                      ```rs\nlet a;\n\nlet b;\n```\n| a | bb |\n|-|-|\n| ccc | [d](e) |";
        insta::assert_snapshot!(shown(source), @r"
        Plan

        Round once, in total.

        1. a step that is long
           enough to wrap
           • inner

        │ let a;
        │
        │ let b;

        a   │ bb
        ccc │ d (e)
        ");
    }

    #[test]
    fn an_entity_cannot_smuggle_an_escape() {
        assert!(!shown("&#27;]0;title&#7;").contains(['\x1b', '\x07']));
    }
}
