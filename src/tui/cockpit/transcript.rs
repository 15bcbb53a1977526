//! A window on one task's log. Only the pages near the view are read, so the log's size costs nothing.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use ratatui::layout::Rect;
use regex::Regex;

use super::activities::{self, Folds};
use super::feed::{self, Depth};
use super::{Scene, card};
use crate::mission::{Activity, Entry, Happening, Task, TaskId};
use crate::store::{LogReader, Page};
use crate::tui::canvas::Canvas;
use crate::tui::effect::{Effect, Later};
use crate::tui::pager::{Direction, Motion, Pager, Query};
use crate::tui::text::{Document, Fit, Para, span};
use crate::tui::theme::Theme;

/// What is read at a time, trying more while that does not fill the view: a folded call can be a long line of the log.
const BUDGETS: [u64; 4] = [24 << 10, 96 << 10, 384 << 10, 1536 << 10];
/// Past either of these, the far end of the window is let go.
const MOST_PARAS: usize = 4000;
const MOST_BYTES: u64 = 4 << 20;

pub struct Transcript {
    pub pager: Pager,
    reader: Option<LogReader>,
    /// The log's size at the last draw.
    size: u64,
    pages: VecDeque<Page>,
    /// What the run answers to, shown before the start of its log.
    preface: Vec<Para>,
    paras: Vec<Para>,
    /// The theme that `paras` are in; none if they are out of date.
    painted: Option<Theme>,
    folds: Folds,
    /// A match has been asked for, so a miss in the window is followed up in the rest of the log.
    finding: bool,
    seek: Option<Seek>,
}

/// A search through the log beyond the window.
struct Seek {
    way: Direction,
    found: Later<Option<Page>>,
    /// The search gives up once this is dropped.
    _wanted: Arc<()>,
}

impl Transcript {
    pub fn new() -> Self {
        Self {
            pager: Pager::following(),
            reader: None,
            size: 0,
            pages: VecDeque::new(),
            preface: Vec::new(),
            paras: Vec::new(),
            painted: None,
            folds: Folds::default(),
            finding: false,
            seek: None,
        }
    }

    pub fn go(&mut self, motion: Motion) {
        (self.finding, self.seek) = (matches!(motion, Motion::Find(_)), None);
        match (motion, &self.reader) {
            (Motion::Edge(Direction::Back), Some(reader)) => {
                (self.pages, self.painted) = (reader.forward(0, BUDGETS[0]).into_iter().collect(), None);
                self.pager.restart(0..0);
            }
            (Motion::Edge(Direction::Forward), _) => (self.pager.following, self.size) = (true, 0),
            _ => {}
        }
        self.pager.go(motion);
    }

    pub fn search(&mut self, query: Option<Query>) {
        self.folds.matching = query.as_ref().map(|query| query.pattern.clone());
        (self.finding, self.seek, self.painted) = (query.is_some(), None, None);
        self.pager.search(query);
    }

    pub fn toggle_all(&mut self) {
        (self.folds.all_open, self.painted) = (!self.folds.all_open, None);
        self.folds.toggled.clear();
    }

    pub fn toggle(&mut self, call: u64) {
        if !self.folds.toggled.remove(&call) {
            self.folds.toggled.insert(call);
        }
        self.painted = None;
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>, task: TaskId) {
        let running = scene.mission.task(task).ended.is_none() && scene.is_live();
        self.draw_log(canvas, area, scene.dir.log(task), running, |theme| preface(scene, task, theme));
    }

    pub fn draw_log(
        &mut self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        path: PathBuf,
        running: bool,
        preface: impl FnOnce(&Theme) -> Vec<Para>,
    ) {
        let theme = canvas.theme;
        self.reader = self.reader.take().or_else(|| LogReader::open(&path));
        let size = self.reader.as_ref().map_or(0, LogReader::size);
        if std::mem::replace(&mut self.size, size) != size && self.pager.following {
            (self.pages, self.painted) = (VecDeque::new(), None);
        }
        if self.painted.as_ref() != Some(theme) {
            self.preface = preface(theme);
            self.paint(theme);
        }
        self.take_what_was_found(theme);
        self.fill(area, Direction::Back, theme);
        if !self.pager.following {
            self.fill(area, Direction::Forward, theme);
        }

        if self.pager.draw_text(canvas, area, &self.paras) {
            let ((start, end), count) = (self.window(), self.paras.len() as f64);
            let fraction =
                |para: usize| (start as f64 + (end - start) as f64 * para as f64 / count) / size.max(1) as f64;
            canvas.scrollbar(area, fraction(self.pager.shown.start), fraction(self.pager.shown.end));
        }
        if let (true, Some(way), Some(query)) =
            (std::mem::take(&mut self.finding), self.pager.missed, &self.pager.query)
        {
            let (wanted, (start, end)) = (Arc::new(()), self.window());
            let (path, pattern, alive) = (path.clone(), query.pattern.clone(), Arc::downgrade(&wanted));
            let from = if way == Direction::Back { start } else { end };
            let found =
                Later::start(&mut canvas.effects, move || seek(&LogReader::open(&path)?, from, way, &pattern, &alive));
            self.seek = Some(Seek { way, found, _wanted: wanted });
        }
        if size == 0 {
            canvas.footnote(area, vec![span(if running { "no output yet" } else { "no output" }, theme.muted)]);
        }
        if let (Some(_), Some(query)) = (&self.seek, &self.pager.query) {
            canvas.footnote(area, vec![span(format!("/{}: searching…", query.words), theme.accent)]);
        }
        canvas.effects.extend(running.then_some(Effect::Follow(path, size)));
    }

    fn window(&self) -> (u64, u64) {
        let ends = self.pages.front().zip(self.pages.back());
        ends.map_or((self.size, self.size), |(first, last)| (first.start, last.end))
    }

    fn paint(&mut self, theme: &Theme) {
        self.paras = activities::paragraphs(self.pages.iter().flat_map(Page::activities).collect(), &self.folds, theme);
        if self.window().0 == 0 {
            self.paras.splice(0..0, self.preface.iter().cloned());
        }
        self.painted = Some(theme.clone());
    }

    /// Adds a page at one end of the window, or takes one off it, keeping the same text in view.
    fn adjust(&mut self, end: Direction, page: Option<Page>, theme: &Theme) -> Option<Page> {
        let before = self.paras.len();
        let removed = match (end, page) {
            (Direction::Back, None) => self.pages.pop_front(),
            (Direction::Forward, None) => self.pages.pop_back(),
            (end, Some(page)) => {
                self.pages.insert(if end == Direction::Back { 0 } else { self.pages.len() }, page);
                None
            }
        };
        self.paint(theme);
        if end == Direction::Back {
            self.pager.shift(self.paras.len() as isize - before as isize);
        }
        removed
    }

    /// Reads on until there is enough text this way.
    fn fill(&mut self, area: Rect, way: Direction, theme: &Theme) {
        for budget in BUDGETS {
            let (start, end) = self.window();
            let more = if way == Direction::Back { start > 0 } else { end < self.size };
            let Some(reader) = self.reader.as_ref().filter(|_| more && self.pager.runs_short(&self.paras, area, way))
            else {
                return;
            };
            let page =
                if way == Direction::Back { reader.backward(start, budget) } else { reader.forward(end, budget) };
            let Some(page) = page.ok().filter(|page| !page.is_empty()) else { return };
            self.adjust(way, Some(page), theme);
            self.trim(area, if way == Direction::Back { Direction::Forward } else { Direction::Back }, theme);
        }
    }

    fn trim(&mut self, area: Rect, far: Direction, theme: &Theme) {
        let (start, end) = self.window();
        if self.pager.following || self.pages.len() < 3 || (self.paras.len() < MOST_PARAS && end - start < MOST_BYTES) {
            return;
        }
        let (place, page) = (self.pager.shown.clone(), self.adjust(far, None, theme));
        if self.pager.runs_short(&self.paras, area, far) {
            self.adjust(far, page, theme);
            self.pager.shift(place.start as isize - self.pager.shown.start as isize);
        }
    }

    fn take_what_was_found(&mut self, theme: &Theme) {
        let Some(Seek { way, found, .. }) = self.seek.take_if(|seek| seek.found.get().is_some()) else { return };
        let Some((page, reader)) = found.get().and_then(Option::as_ref).zip(self.reader.as_ref()) else { return };
        self.pages = reader.forward(page.start, page.end - page.start).into_iter().collect();
        self.paint(theme);
        let edge = if way == Direction::Back { self.paras.len() } else { 0 };
        self.pager.restart(edge..edge);
        self.go(Motion::Find(way));
    }
}

/// The lane's title, and the last thing that was said in it before the task began.
fn preface(scene: Scene<'_>, task: TaskId, theme: &Theme) -> Vec<Para> {
    let (mission, mut document) = (scene.mission, Document::new(theme));
    let lane = &mission.task(task).lane;
    document.push(Para::new([span(card::names(mission, lane).1, theme.strong)]).fit(Fit::Clip));
    let spoke = |earlier: &&Task| earlier.id < task && earlier.step.role().is_some();
    if let Some((at, earlier)) =
        mission.history(lane).rfind(spoke).and_then(|earlier| earlier.ended.zip(Some(earlier.id)))
    {
        feed::write(&mut document, scene, &Entry { at, what: Happening::Ended(earlier) }, Depth::Sides);
    }
    document.push(Para::default().fit(Fit::Rule(theme.border)));
    document.paras
}

/// The nearest page beyond `from` that holds a match.
fn seek(reader: &LogReader, mut from: u64, way: Direction, pattern: &Regex, wanted: &Weak<()>) -> Option<Page> {
    while wanted.strong_count() > 0 {
        let page =
            if way == Direction::Back { reader.backward(from, BUDGETS[1]) } else { reader.forward(from, BUDGETS[1]) };
        let page = page.ok().filter(|page| !page.is_empty())?;
        let mut words = String::new();
        for (_, activity) in page.activities() {
            match &activity {
                Activity::Text(text) | Activity::Thinking(text) | Activity::Output(text) | Activity::Notice(text) => {
                    words.push_str(text);
                }
                Activity::Call { detail, .. } => words.push_str(detail),
                Activity::Result { output, diff, .. } => words.push_str(diff.as_ref().unwrap_or(output)),
                Activity::Opened { .. } => {}
            }
        }
        if pattern.is_match(&words) {
            return Some(page);
        }
        from = if way == Direction::Back { page.start } else { page.end };
    }
    None
}
