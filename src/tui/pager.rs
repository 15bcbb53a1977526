//! Scrolls, searches and copies any text, laying out only what is in view.
//!
//! How far a key moves depends on the text and the room, so motions are queued and carried out at the next draw.

use std::borrow::Cow;
use std::ops::Range;

use ratatui::layout::{Rect, Size};
use regex::Regex;

use super::canvas::Canvas;
use super::effect::Effect;
use super::text::{Para, Span, restyle, span};

/// Text in sections that can be made one at a time. No section is empty.
pub trait Source {
    fn count(&self) -> usize;
    fn section(&self, index: usize) -> Cow<'_, [Para]>;

    fn matches(&self, index: usize, pattern: &Regex) -> bool {
        self.section(index).iter().any(|para| pattern.is_match(&para.text()))
    }
}

impl Source for Vec<Para> {
    fn count(&self) -> usize {
        self.len()
    }

    fn section(&self, index: usize) -> Cow<'_, [Para]> {
        Cow::Borrowed(&self[index..=index])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Back,
    Forward,
}

impl Direction {
    pub fn sign(self) -> isize {
        match self {
            Self::Back => -1,
            Self::Forward => 1,
        }
    }

    /// The neighbour of `index` among `count` things, going round.
    pub fn cycle(self, index: usize, count: usize) -> usize {
        (index as isize + self.sign()).rem_euclid(count.max(1) as isize) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Line(Direction),
    Wheel(Direction),
    Page(Direction),
    Edge(Direction),
    /// Puts this section at the top.
    Jump(usize),
    /// Scrolls no more than it takes to show this section.
    Reveal(usize),
    Find(Direction),
    Copy,
}

impl Motion {
    /// Where it takes the choice in a plain list of `count`.
    pub fn in_list(self, index: usize, count: usize) -> usize {
        let step = match self {
            Self::Line(way) | Self::Wheel(way) => way.sign(),
            Self::Page(way) => way.sign() * 10,
            Self::Edge(way) => way.sign() * count as isize,
            Self::Jump(_) | Self::Reveal(_) | Self::Find(_) | Self::Copy => 0,
        };
        index.saturating_add_signed(step).min(count.saturating_sub(1))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    section: usize,
    row: usize,
}

#[derive(Default)]
pub struct Pager {
    top: Place,
    /// Reaching the end makes it follow.
    pub live: bool,
    /// It stays at the end as text arrives.
    pub following: bool,
    /// The chosen section, in a pager that has one.
    pub cursor: Option<usize>,
    /// The sections in view at the last draw.
    pub shown: Range<usize>,
    /// The room at the last draw.
    room: Size,
    pending: Vec<Motion>,
    pub query: Option<Query>,
    found: Option<usize>,
    /// The last search found nothing more this way.
    pub missed: Option<Direction>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub words: String,
    pub pattern: Regex,
}

impl Query {
    /// Matches `words` as they are, in either case.
    pub fn new(words: &str) -> Option<Self> {
        let pattern = Regex::new(&format!("(?i){}", regex::escape(words))).ok().filter(|_| !words.is_empty())?;
        Some(Self { words: words.to_owned(), pattern })
    }
}

/// A source in the room that it is drawn in.
struct Layout<'a> {
    source: &'a dyn Source,
    width: usize,
    height: usize,
}

impl<'a> Layout<'a> {
    fn new(source: &'a dyn Source, area: Rect) -> Self {
        Self { source, width: area.width.into(), height: usize::from(area.height).max(1) }
    }

    fn rows(&self, section: usize) -> usize {
        self.source.section(section).iter().map(|para| para.height(self.width)).sum()
    }

    fn end(&self) -> Place {
        Place { section: self.source.count(), row: 0 }
    }

    fn step(&self, mut place: Place, way: Direction, mut rows: usize) -> Place {
        if way == Direction::Forward {
            place.row += rows;
            while place < self.end()
                && let Some(beyond) = place.row.checked_sub(self.rows(place.section))
            {
                place = Place { section: place.section + 1, row: beyond };
            }
            return place.min(self.end());
        }
        while rows > place.row && place.section > 0 {
            rows -= place.row;
            place = Place { section: place.section - 1, row: self.rows(place.section - 1) };
        }
        Place { row: place.row.saturating_sub(rows), ..place }
    }

    /// The top at which `place` is just below the view.
    fn ending_at(&self, place: Place) -> Place {
        self.step(place, Direction::Back, self.height)
    }
}

impl Pager {
    pub fn following() -> Self {
        Self { live: true, following: true, ..Self::default() }
    }

    pub fn with_cursor() -> Self {
        Self { cursor: Some(0), ..Self::default() }
    }

    pub fn go(&mut self, motion: Motion) {
        self.pending.push(motion);
    }

    /// Looks for `query` from what is in view: back from the end of live text, else onwards.
    pub fn search(&mut self, query: Option<Query>) {
        (self.query, self.found, self.missed) = (query, None, None);
        self.go(Motion::Find(self.search_direction()));
    }

    fn search_direction(&self) -> Direction {
        if self.live { Direction::Back } else { Direction::Forward }
    }

    /// Keeps the same text in view after sections were added or removed before it.
    pub fn shift(&mut self, sections: isize) {
        let moved = |section: usize| section.saturating_add_signed(sections);
        self.top.section = moved(self.top.section);
        self.shown = moved(self.shown.start)..moved(self.shown.end);
        self.found = self.found.and_then(|found| found.checked_add_signed(sections));
    }

    /// Starts over on other text, with `sections` standing for what is in view.
    pub fn restart(&mut self, sections: Range<usize>) {
        (self.top, self.following, self.found) = (Place { section: sections.start, row: 0 }, false, None);
        self.shown = sections;
    }

    /// Whether the text ends too soon, this way, to fill the view and whatever a key may bring into it.
    pub fn runs_short(&self, source: &dyn Source, area: Rect, way: Direction) -> bool {
        let layout = Layout::new(source, area);
        let (from, screens) = match self.following {
            true => (layout.end(), if self.pending.is_empty() { 1 } else { 3 }),
            false => (self.top.min(layout.end()), if way == Direction::Back { 2 } else { 3 }),
        };
        let reached = layout.step(from, way, layout.height * screens);
        reached == if way == Direction::Back { Place::default() } else { layout.end() }
    }

    /// Draws inside a panel, with a scrollbar on its edge.
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, source: &dyn Source) {
        if self.draw_text(canvas, area, source) {
            let fraction = |section| section as f64 / source.count() as f64;
            canvas.scrollbar(area, fraction(self.shown.start), fraction(self.shown.end));
        }
    }

    /// Returns whether it needs a scrollbar: some text is out of view, and it is not just following.
    pub fn draw_text(&mut self, canvas: &mut Canvas<'_>, area: Rect, source: &dyn Source) -> bool {
        let layout = Layout::new(source, area);
        let last_top = layout.ending_at(layout.end());
        self.top = if self.following { last_top } else { layout.step(self.top.min(last_top), Direction::Forward, 0) };
        // When the room changes, as it does for a note, the view follows the cursor. Otherwise it is the other way round.
        if std::mem::replace(&mut self.room, area.as_size()) != area.as_size()
            && let Some(cursor) = self.cursor
        {
            self.reveal(cursor, &layout);
        }
        for motion in std::mem::take(&mut self.pending) {
            self.carry_out(motion, &layout, canvas);
            self.top = self.top.min(last_top);
            self.following = self.live && self.top == last_top && self.found.is_none();
        }
        self.shown = self.in_view(&layout);
        self.cursor = self.cursor.map(|cursor| cursor.min(self.shown.end.saturating_sub(1)).max(self.shown.start));

        let (mut places, mut skipped) = (area.rows(), self.top.row);
        for index in self.shown.clone() {
            for para in source.section(index).iter() {
                let para = self.marked(para, index, canvas);
                let rows = para.rows(layout.width);
                let hidden = skipped.min(rows.len());
                skipped -= hidden;
                for (row, place) in rows.into_iter().skip(hidden).zip(&mut places) {
                    canvas.filled(place, row, para.fill);
                    canvas.targets.extend(para.target.clone().map(|target| (place, target)));
                }
            }
        }
        let status = self.status(canvas, last_top);
        canvas.footnote(area, status);
        last_top > Place::default() && !self.following
    }

    fn in_view(&self, layout: &Layout<'_>) -> Range<usize> {
        let last = layout.step(self.top, Direction::Forward, layout.height - 1);
        self.top.section..(last.section + 1).min(layout.source.count())
    }

    fn carry_out(&mut self, motion: Motion, layout: &Layout<'_>, canvas: &mut Canvas<'_>) {
        let (count, found) = (layout.source.count(), self.found.take());
        self.missed = None;
        match (motion, self.cursor) {
            (Motion::Line(_), Some(cursor)) => self.reveal(motion.in_list(cursor, count), layout),
            (Motion::Line(way), None) => self.top = layout.step(self.top, way, 1),
            (Motion::Wheel(way), _) => self.top = layout.step(self.top, way, 3),
            (Motion::Page(way), _) => {
                self.top = layout.step(self.top, way, layout.height - 1);
                self.cursor = self.cursor.map(|at| at.saturating_add_signed(way.sign() * (layout.height as isize - 1)));
            }
            (Motion::Edge(Direction::Back), _) => self.jump(0),
            (Motion::Edge(Direction::Forward), _) => self.jump(count),
            (Motion::Jump(section), _) => self.jump(section.min(count)),
            (Motion::Reveal(section), _) => self.reveal(section, layout),
            (Motion::Find(way), _) => self.find(way, found, layout),
            (Motion::Copy, _) => {
                let sections = self.in_view(layout).map(|index| layout.source.section(index));
                let lines: Vec<String> =
                    sections.flat_map(|paras| paras.iter().map(Para::text).collect::<Vec<_>>()).collect();
                canvas.effects.push(Effect::Copy(lines.join("\n")));
            }
        }
    }

    fn jump(&mut self, section: usize) {
        self.top = Place { section, row: 0 };
        self.cursor = self.cursor.and(Some(section));
    }

    fn reveal(&mut self, section: usize, layout: &Layout<'_>) {
        let below = Place { section: section + 1, row: 0 }.min(layout.end());
        self.top = self.top.max(layout.ending_at(below)).min(Place { section, row: 0 });
        self.cursor = self.cursor.and(Some(section));
    }

    fn find(&mut self, way: Direction, last: Option<usize>, layout: &Layout<'_>) {
        let Some(query) = &self.query else { return };
        let matches = |index: &usize| layout.source.matches(*index, &query.pattern);
        let count = layout.source.count();
        let found = match way {
            Direction::Back => (0..last.unwrap_or(self.shown.end).min(count)).rev().find(matches),
            Direction::Forward => (last.map_or(self.shown.start, |last| last + 1)..count).find(matches),
        };
        (self.found, self.missed) = (found.or(last), found.is_none().then_some(way));
        if let Some(section) = found {
            self.jump(section);
            self.top = layout.step(self.top, Direction::Back, layout.height / 3);
        }
    }

    /// `para` with the cursor and the search's matches on it.
    fn marked<'p>(&self, para: &'p Para, section: usize, canvas: &Canvas<'_>) -> Cow<'p, Para> {
        let (mut para, theme) = (Cow::Borrowed(para), canvas.theme);
        if let Some(query) = &self.query {
            let style = if self.found == Some(section) { theme.found.bold().underlined() } else { theme.found };
            let text = para.text();
            para.to_mut().body = restyle(&para.body, query.pattern.find_iter(&text).map(|hit| (hit.range(), style)));
        }
        para
    }

    fn status(&self, canvas: &Canvas<'_>, last_top: Place) -> Vec<Span> {
        let theme = canvas.theme;
        match (&self.query, self.missed, self.found) {
            (Some(query), Some(_), None) => vec![span(format!("/{}: no match", query.words), theme.warning)],
            (Some(query), Some(_), _) => vec![span(format!("/{}: no more", query.words), theme.warning)],
            (Some(query), None, _) => vec![span(format!("/{}", query.words), theme.accent)],
            (None, ..) if self.top < last_top && self.live => vec![span("↓ G follows", theme.warning)],
            (None, ..) if self.top < last_top => vec![span("↓ more", theme.muted)],
            (None, ..) => Vec::new(),
        }
    }
}
