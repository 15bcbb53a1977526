//! The main screen: the columns above, and below them a live pane for each running task beside the argument.

use std::collections::HashMap;

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::Scene;
use super::card::{names, step_name};
use super::columns::Columns;
use super::feed::Feed;
use super::transcript::Transcript;
use crate::mission::{Lane, Mission, Task, TaskId};
use crate::tui::canvas::{Canvas, Target, first_shown, split_left, split_top};
use crate::tui::keymap::Action;
use crate::tui::pager::{Direction, Motion, Pager, Query};
use crate::tui::text::figures::{clock, price};
use crate::tui::text::{Span, plain, separated, span, width};
use crate::tui::theme::Theme;

/// Below this width, the panes are tabs.
const SIDE_BY_SIDE: u16 = 110;
const NARROWEST_PANE: u16 = 36;
const LOWEST_PANE: u16 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Focus {
    Cards,
    Pane(TaskId),
    Feed,
}

pub struct Board {
    pub columns: Columns,
    focus: Focus,
    zoomed: bool,
    /// In plan order, so that a pane stays put as its item moves from agent to agent.
    panes: Vec<TaskId>,
    transcripts: HashMap<TaskId, Transcript>,
    feed: Pager,
}

impl Board {
    pub fn new() -> Self {
        let (columns, transcripts, feed) = (Columns::default(), HashMap::new(), Pager::following());
        Self { columns, focus: Focus::Cards, zoomed: false, panes: Vec::new(), transcripts, feed }
    }

    /// Takes in a change to the mission.
    pub fn arrange(&mut self, mission: &Mission) {
        self.columns.arrange(mission);
        self.choose_panes(mission);
    }

    fn choose_panes(&mut self, mission: &Mission) {
        self.panes.clone_from(&mission.running);
        if let Focus::Pane(task) = self.focus
            && !self.panes.contains(&task)
        {
            // A person who has scrolled back is reading; one who follows wants whoever works on it next.
            let following = self.transcripts.get(&task).is_none_or(|transcript| transcript.pager.following);
            match mission.track(&mission.task(task).lane).and_then(|track| track.running.first()) {
                Some(next) if following => self.focus = Focus::Pane(*next),
                _ => self.panes.push(task),
            }
        }
        if self.panes.is_empty() {
            let tasks = self.columns.selected.as_ref().and_then(|lane| mission.track(lane)).map(|track| &track.tasks);
            let by_agent = |task: &&Task| task.step.role().is_some();
            let own = tasks.into_iter().flatten().map(|task| mission.task(*task)).rfind(by_agent);
            self.panes.extend(own.or_else(|| mission.tasks.iter().rfind(by_agent)).map(|task| task.id));
        }
        let place = |task: &TaskId| mission.task(*task).lane.item().and_then(|item| mission.items.get_index_of(item));
        self.panes.sort_by_key(|task| (place(task), *task));
        self.transcripts.retain(|task, _| self.panes.contains(task));
    }

    /// The lane that keys act on.
    pub fn lane<'a>(&'a self, mission: &'a Mission) -> Option<&'a Lane> {
        match self.focus {
            Focus::Pane(task) => Some(&mission.task(task).lane),
            Focus::Cards | Focus::Feed => self.columns.selected.as_ref(),
        }
    }

    pub fn in_pane(&self) -> bool {
        self.focus != Focus::Cards
    }

    fn pager(&self) -> Option<&Pager> {
        match self.focus {
            Focus::Cards => None,
            Focus::Pane(task) => self.transcripts.get(&task).map(|transcript| &transcript.pager),
            Focus::Feed => Some(&self.feed),
        }
    }

    /// `None` for an action that is not the board's.
    pub fn offers(&self, action: Action) -> Option<bool> {
        Some(match action {
            Action::Move(Motion::Find(_)) => self.pager().is_some_and(|pager| pager.query.is_some()),
            Action::Move(Motion::Copy) => self.in_pane(),
            Action::Move(_) | Action::Sideways(_) | Action::Cycle(_) | Action::Search | Action::Zoom => true,
            Action::Close => self.in_pane() || self.columns.filter.is_some(),
            Action::Expand => matches!(self.focus, Focus::Pane(_)),
            _ => return None,
        })
    }

    pub fn act(&mut self, action: Action, mission: &Mission) {
        match (action, self.focus) {
            (Action::Move(motion), Focus::Cards) => self.columns.go(motion, None),
            (Action::Move(motion), Focus::Pane(task)) => self.transcript(task).go(motion),
            (Action::Move(motion), Focus::Feed) => self.feed.go(motion),
            (Action::Sideways(way), Focus::Cards) => self.columns.sideways(way),
            (Action::Sideways(way) | Action::Cycle(way), _) => self.cycle(way, mission),
            (Action::Zoom, Focus::Cards) => (self.focus, self.zoomed) = (self.leading_pane(mission), true),
            (Action::Zoom, _) => self.zoomed = !self.zoomed,
            (Action::Expand, Focus::Pane(task)) => self.transcript(task).toggle_all(),
            (Action::Close, _) if self.pager().is_none_or(|pager| pager.query.is_some()) => self.search(None, mission),
            (Action::Close, _) => (self.focus, self.zoomed) = (Focus::Cards, false),
            _ => {}
        }
        self.choose_panes(mission);
    }

    fn cycle(&mut self, way: Direction, mission: &Mission) {
        let cards = (!self.zoomed).then_some(Focus::Cards);
        let stops: Vec<Focus> = cards.into_iter().chain(self.tabs()).collect();
        self.focus = stops[way.cycle(stops.iter().position(|stop| *stop == self.focus).unwrap_or(0), stops.len())];
        if let Focus::Pane(task) = self.focus {
            self.columns.select(&mission.task(task).lane);
        }
    }

    fn tabs(&self) -> impl Iterator<Item = Focus> {
        self.panes.iter().map(|task| Focus::Pane(*task)).chain([Focus::Feed])
    }

    /// The pane that has to be in view: the focused one, else the selected card's.
    fn leading_pane(&self, mission: &Mission) -> Focus {
        let selected =
            self.panes.iter().find(|task| self.columns.selected.as_ref() == Some(&mission.task(**task).lane));
        match self.focus {
            Focus::Cards if mission.running.is_empty() => Focus::Feed,
            Focus::Cards => selected.or(self.panes.first()).map_or(Focus::Feed, |task| Focus::Pane(*task)),
            focus => focus,
        }
    }

    fn transcript(&mut self, task: TaskId) -> &mut Transcript {
        self.transcripts.entry(task).or_insert_with(Transcript::new)
    }

    pub fn search(&mut self, query: Option<Query>, mission: &Mission) {
        match self.focus {
            Focus::Cards => {
                self.columns.filter = query;
                self.arrange(mission);
            }
            Focus::Pane(task) => self.transcript(task).search(query),
            Focus::Feed => self.feed.search(query),
        }
    }

    pub fn click(&mut self, target: &Target, mission: &Mission) {
        match (target, self.focus) {
            (Target::Card(lane), _) => {
                self.focus = Focus::Cards;
                self.columns.select(lane);
            }
            (Target::Pane(task), _) => self.focus = Focus::Pane(*task),
            (Target::Feed, _) => self.focus = Focus::Feed,
            (Target::Call(call), Focus::Pane(task)) => self.transcript(task).toggle(*call),
            _ => {}
        }
        self.choose_panes(mission);
    }

    pub fn scroll(&mut self, target: &Target, motion: Motion) {
        match target {
            Target::Card(lane) => self.columns.go(motion, Some(lane)),
            Target::Pane(task) => self.transcript(*task).go(motion),
            Target::Feed => self.feed.go(motion),
            _ => {}
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>) {
        if self.zoomed {
            return self.draw_tabbed(canvas, area, scene);
        }
        let cards = match area.height {
            ..17 => 3,
            17..28 => 6,
            high => (high / 10).min(scene.mission.items.len().clamp(2, 8) as u16) * 4,
        };
        let (columns, below) = split_top(area, 2 + cards);
        let (selected, below) = split_top(below, 1);
        self.columns.draw(canvas, columns, scene, !self.in_pane());
        self.columns.draw_selected(canvas, selected, scene);
        if area.width < SIDE_BY_SIDE {
            return self.draw_tabbed(canvas, below, scene);
        }
        let share = if self.panes.len() > 1 { (area.width * 3 / 10).min(72) } else { area.width * 2 / 5 };
        let (grid, feed) = split_left(below, if self.panes.is_empty() { 0 } else { area.width - share });
        self.draw_grid(canvas, grid, scene);
        self.draw_pane(canvas, feed, scene, Focus::Feed, self.title(Focus::Feed, scene, canvas.theme));
    }

    fn draw_grid(&mut self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>) {
        let (across, down) = (usize::from(area.width / NARROWEST_PANE), usize::from(area.height / LOWEST_PANE));
        let (across, down, count) = (across.max(1), down.clamp(1, 3), self.panes.len());
        let leading = self.leading_pane(scene.mission);
        let first = first_shown(self.tabs().position(|tab| tab == leading).unwrap_or(0), count, across * down);
        let shown: Vec<TaskId> = self.panes.iter().copied().skip(first).take(across * down).collect();
        let rows: Vec<&[TaskId]> =
            shown.chunks(shown.len().div_ceil(shown.len().div_ceil(across).max(1)).max(1)).collect();
        let evenly = |count: usize| vec![Constraint::Fill(1); count];
        for (row, strip) in rows.iter().zip(Layout::vertical(evenly(rows.len())).split(area).iter()) {
            for (task, place) in row.iter().zip(Layout::horizontal(evenly(row.len())).split(*strip).iter()) {
                let pane = Focus::Pane(*task);
                self.draw_pane(canvas, *place, scene, pane, self.title(pane, scene, canvas.theme));
            }
        }
        if count > shown.len() {
            let more = span(format!(" {} of {count} panes ", shown.len()), canvas.theme.accent);
            canvas.line(Rect { y: area.bottom() - 1, height: 1, ..area.inner(Margin::new(2, 0)) }, [more]);
        }
    }

    /// One pane, with the others as tabs in its top edge.
    fn draw_tabbed(&mut self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>) {
        let (theme, leading) = (canvas.theme, self.leading_pane(scene.mission));
        let aside = self.draw_pane(canvas, area, scene, leading, Vec::new());
        let mut edge = Rect { x: area.x + 1, width: area.width.saturating_sub(aside + 3), height: 1, ..area };
        let tabs: Vec<Focus> = self.tabs().collect();
        let room = usize::from(edge.width / 14).max(1);
        let first = first_shown(tabs.iter().position(|tab| *tab == leading).unwrap_or(0), tabs.len(), room);
        for tab in tabs.iter().skip(first).take(room) {
            let mut title = [vec![plain(" ")], self.title(*tab, scene, theme), vec![plain(" ")]].concat();
            let lit = title[1].style.reversed();
            title.iter_mut().for_each(|span| span.style = if *tab == leading { lit } else { theme.muted });
            let place = canvas.line(edge, title);
            canvas.target(place, tab.target());
            edge = split_left(edge, place.width + 1).1;
        }
        if tabs.len() > room {
            canvas.line(edge, [span(format!("+{}", tabs.len() - room), theme.accent)]);
        }
    }

    fn title(&self, pane: Focus, scene: Scene<'_>, theme: &Theme) -> Vec<Span> {
        let Focus::Pane(task) = pane else { return vec![span("Argument", theme.strong)] };
        let task = scene.mission.task(task);
        let item = task.lane.item().map(|_| plain(format!(" {}", names(scene.mission, &task.lane).0)));
        [step_name(task.step, theme)].into_iter().chain(item).collect()
    }

    /// Returns the width of what it put at the right of the top edge.
    fn draw_pane(
        &mut self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        scene: Scene<'_>,
        pane: Focus,
        title: Vec<Span>,
    ) -> u16 {
        let (theme, focused) = (canvas.theme, self.focus == pane);
        canvas.target(area, pane.target());
        let Focus::Pane(task) = pane else {
            let inner = canvas.panel(area, title, Vec::new(), focused);
            if scene.mission.feed.is_empty() {
                canvas.line_centred(inner, [span("Verdicts and checks will appear here.", theme.muted)]);
            }
            self.feed.draw(canvas, inner, &Feed { scene, theme });
            return 0;
        };
        let figures = run_figures(scene, scene.mission.task(task), theme);
        let wide = width(&figures) as u16 + 2;
        let inner = canvas.panel(area, title, figures, focused);
        self.transcript(task).draw(canvas, inner, scene, task);
        wide
    }
}

impl Focus {
    fn target(self) -> Target {
        if let Self::Pane(task) = self { Target::Pane(task) } else { Target::Feed }
    }
}

/// A run's attempt, time and cost.
pub fn run_figures(scene: Scene<'_>, task: &Task, theme: &Theme) -> Vec<Span> {
    let attempt = (task.attempt > 1).then(|| span(format!("try {}", task.attempt), theme.warning));
    let time = match task.ended {
        Some(ended) => span(format!("took {}", clock(task.started, ended)), theme.muted),
        None if scene.is_live() => plain(clock(task.started, scene.clock.now)),
        None => span("stopped", theme.muted),
    };
    let cost = task.cost_usd().map(|cost| span(price(cost, task.unpriced()), theme.muted));
    separated([attempt, Some(time), cost].map(Vec::from_iter), &span(" · ", theme.muted))
}
