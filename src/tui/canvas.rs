//! What views draw on. It also collects where a click means something, and the work that a view finds it needs.

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::widgets::Widget;

use super::effect::Effect;
use super::keymap::Action;
use super::text::{Para, Span, clip, glyphs, plain, width};
use super::theme::Theme;
use crate::mission::{Lane, TaskId};

/// Something that the mouse can point at.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Action(Action),
    Card(Lane),
    Pane(TaskId),
    Feed,
    /// A tool call, by its place in the log.
    Call(u64),
    Tab(usize),
    /// An entry in the screen's list: a file, a run, an option, a mission or a PRD.
    Choice(usize),
    Diff,
    DiffRow(usize),
    /// The screen's main text.
    Page,
}

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Target)>,
    pub effects: Vec<Effect>,
}

/// A box with words set into its edges.
#[derive(Default)]
pub struct Frame {
    pub title: Vec<Span>,
    /// At the top right.
    pub aside: Vec<Span>,
    pub style: Style,
    pub heavy: bool,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme) -> Self {
        if theme.text != Style::new() {
            buffer.set_style(buffer.area, theme.text);
        }
        Self { buffer, theme, targets: Vec::new(), effects: Vec::new() }
    }

    pub fn target(&mut self, area: Rect, target: Target) {
        self.targets.push((area, target));
    }

    /// Writes on the first row of `area`, as far as there is room. Returns the rest of that row.
    fn put(&mut self, area: Rect, text: &str, style: Style) -> Rect {
        let mut rest = Rect { height: area.height.min(1), ..area }.intersection(self.buffer.area);
        let style = self.theme.text.patch(style);
        for (_, glyph, cells) in glyphs(text).filter(|(_, _, cells)| *cells > 0) {
            if rest.is_empty() || cells > rest.width.into() {
                break;
            }
            for covered in 0..cells as u16 {
                let cell = &mut self.buffer[(rest.x + covered, rest.y)];
                cell.reset();
                cell.set_symbol(if covered == 0 { glyph } else { " " }).set_style(style);
            }
            (rest.x, rest.width) = (rest.x + cells as u16, rest.width - cells as u16);
        }
        rest
    }

    /// Returns the part of the row that was written.
    pub fn line(&mut self, area: Rect, spans: impl Into<Vec<Span>>) -> Rect {
        let spans = clip(spans.into(), area.width.into());
        let rest = spans.iter().fold(area, |rest, span| self.put(rest, &span.content, span.style));
        Rect { width: rest.x.saturating_sub(area.x), height: 1, ..area }
    }

    /// Like [`Self::line`], against the right edge.
    pub fn line_right(&mut self, area: Rect, spans: impl Into<Vec<Span>>) -> Rect {
        let spans = spans.into();
        let wide = width(&spans).min(area.width.into()) as u16;
        self.line(Rect { x: area.right() - wide, width: wide, ..area }, spans)
    }

    pub fn line_centred(&mut self, area: Rect, spans: impl Into<Vec<Span>>) {
        let spans = spans.into();
        self.line(centred(area, width(&spans), 1), spans);
    }

    /// A row with `fill` under it from edge to edge.
    pub fn filled(&mut self, area: Rect, mut spans: Vec<Span>, fill: Style) {
        if fill != Style::new() {
            spans.iter_mut().for_each(|span| span.style = fill.patch(span.style));
            self.repeat(area, " ", fill);
        }
        self.line(area, spans);
    }

    pub fn repeat(&mut self, area: Rect, glyph: &str, style: Style) {
        let (area, style) = (area.intersection(self.buffer.area), self.theme.text.patch(style));
        for position in area.positions() {
            let cell = &mut self.buffer[position];
            cell.reset();
            cell.set_symbol(glyph).set_style(style);
        }
    }

    /// Paragraphs from the top of `area`, as far as they fit.
    pub fn paras(&mut self, area: Rect, paras: &[Para]) {
        let rows = paras.iter().flat_map(|para| para.rows(area.width.into()).into_iter().map(move |row| (para, row)));
        for (place, (para, row)) in area.rows().zip(rows) {
            self.filled(place, row, para.fill);
            self.targets.extend(para.target.clone().map(|target| (place, target)));
        }
    }

    /// The entries around `chosen`, one a row, inside a panel. Each comes from [`choice`], whose mark takes the padding.
    pub fn list(&mut self, inner: Rect, count: usize, chosen: usize, mut entry: impl FnMut(&mut Self, usize) -> Para) {
        let room = usize::from(inner.height);
        let first = first_shown(chosen, count, room);
        let entries: Vec<Para> = (first..count.min(first + room)).map(|index| entry(self, index)).collect();
        self.paras(Rect { x: inner.x.saturating_sub(1), width: inner.width + 1, ..inner }, &entries);
        if count > room && room > 0 {
            self.scrollbar(inner, first as f64 / count as f64, (first + room) as f64 / count as f64);
        }
    }

    /// Makes room for something on top.
    pub fn clear(&mut self, area: Rect) {
        for row in area.rows() {
            // A wide character that reaches in from the left would hide the first cell.
            let outside = row.x.checked_sub(1).and_then(|x| self.buffer.cell_mut((x, row.y)));
            if let Some(cell) = outside.filter(|cell| cell.cell_width() > 1) {
                cell.set_symbol(" ");
            }
        }
        self.repeat(area, " ", Style::new());
    }

    /// Pushes all that is drawn into the background.
    pub fn fade(&mut self, area: Rect) {
        self.buffer.set_style(area, Style::new().add_modifier(Modifier::DIM).remove_modifier(Modifier::BOLD));
    }

    /// A panel that shows whether it has the keyboard. Returns the room inside.
    pub fn panel(&mut self, area: Rect, title: Vec<Span>, aside: Vec<Span>, focused: bool) -> Rect {
        let style = if focused { self.theme.focus } else { self.theme.border };
        self.frame(area, Frame { title, aside, style, heavy: false })
    }

    pub fn frame(&mut self, area: Rect, frame: Frame) -> Rect {
        if area.width < 4 || area.height < 2 {
            return Rect::ZERO;
        }
        let [across, down, corners @ ..] = if frame.heavy {
            ["━", "┃", "┏", "┓", "┗", "┛"]
        } else {
            ["─", "│", "╭", "╮", "╰", "╯"]
        };
        let (right, bottom) = (area.right() - 1, area.bottom() - 1);
        for y in [area.y, bottom] {
            self.repeat(Rect { y, height: 1, ..area }, across, frame.style);
        }
        for x in [area.x, right] {
            self.repeat(Rect { x, width: 1, ..area }, down, frame.style);
        }
        for (corner, (x, y)) in
            corners.iter().zip([(area.x, area.y), (right, area.y), (area.x, bottom), (right, bottom)])
        {
            self.repeat(Rect::new(x, y, 1, 1), corner, frame.style);
        }
        let mut edge = area.inner(Margin::new(1, 0));
        edge.width -= self.line_right(edge, padded(frame.aside)).width;
        self.line(edge, padded(clip(frame.title, usize::from(edge.width).saturating_sub(2))));
        area.inner(Margin::new(2, 1))
    }

    /// Words in the bottom edge of the panel around `inner`.
    pub fn footnote(&mut self, inner: Rect, spans: Vec<Span>) {
        self.line_right(Rect { y: inner.bottom(), height: 1, ..inner }, padded(spans));
    }

    /// A thumb on the right edge of the panel around `inner`, from and to these fractions of its height.
    pub fn scrollbar(&mut self, inner: Rect, from: f64, to: f64) {
        let height = f64::from(inner.height);
        let size = ((to - from) * height).round().clamp(1.0, height.max(1.0));
        let top = if to >= 1.0 { height - size } else { (from * height).round().min(height - size) };
        let thumb = Rect::new(inner.right() + 1, inner.y + top as u16, 1, size as u16);
        self.repeat(thumb, "┃", self.theme.accent);
    }

    pub fn widget(&mut self, area: Rect, widget: impl Widget) {
        widget.render(area.intersection(self.buffer.area), self.buffer);
    }
}

fn padded(spans: Vec<Span>) -> Vec<Span> {
    if spans.is_empty() { spans } else { [vec![plain(" ")], spans, vec![plain(" ")]].concat() }
}

pub fn centred(area: Rect, width: usize, height: usize) -> Rect {
    let (width, height) = (width.min(area.width.into()) as u16, height.min(area.height.into()) as u16);
    Rect::new(area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width, height)
}

/// All of `area`, but no wider than text is easy to read at.
pub fn readable(area: Rect) -> Rect {
    const WIDEST: usize = 120;
    centred(area, WIDEST, area.height.into())
}

/// The first `height` rows, and the rest.
pub fn split_top(area: Rect, height: u16) -> (Rect, Rect) {
    let height = height.min(area.height);
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}

/// All but the last `height` rows, and those.
pub fn split_bottom(area: Rect, height: u16) -> (Rect, Rect) {
    split_top(area, area.height.saturating_sub(height))
}

/// The first `width` columns, and the rest.
pub fn split_left(area: Rect, width: u16) -> (Rect, Rect) {
    let width = width.min(area.width);
    (Rect { width, ..area }, Rect { x: area.x + width, width: area.width - width, ..area })
}

/// The first of the `room` entries to show out of `count`, with `chosen` near the middle.
pub fn first_shown(chosen: usize, count: usize, room: usize) -> usize {
    chosen.saturating_sub(room / 2).min(count.saturating_sub(room))
}

/// A list's entry, marked if it is the chosen one.
pub fn choice(para: Para, index: usize, chosen: bool, theme: &Theme) -> Para {
    let (mark, fill) = if chosen { ("▌", theme.selected) } else { (" ", Style::new()) };
    let lead = [vec![Span::styled(mark, theme.focus)], para.lead].concat();
    Para { lead, fill, target: Some(Target::Choice(index)), ..para }
}
