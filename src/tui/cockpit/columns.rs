//! The kanban: a column for each stage, and the choice of a card.

use std::cmp::Reverse;

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::Scene;
use super::card::{self, Card, Shape};
use crate::mission::{Lane, Mission, Role, Stage, Step};
use crate::tui::canvas::{Canvas, first_shown, split_left, split_top};
use crate::tui::crew;
use crate::tui::pager::{Direction, Motion, Query};
use crate::tui::text::{Span, plain, separated, span, width};
use crate::tui::theme::Theme;

const STAGES: [(Stage, Option<Role>); 9] = [
    (Stage::Face, Some(Role::Face)),
    (Stage::Sosa, Some(Role::Sosa)),
    (Stage::Ready, None),
    (Stage::Murdock, Some(Role::Murdock)),
    (Stage::Ba, Some(Role::Ba)),
    (Stage::Lynch, Some(Role::Lynch)),
    (Stage::Amy, Some(Role::Amy)),
    (Stage::Stockwell, Some(Role::Stockwell)),
    (Stage::Done, None),
];
const WIDEST_CARD: u16 = 36;
/// Any narrower and a card cannot say why it waits.
const NARROWEST_CARD: u16 = 9;

#[derive(Default)]
pub struct Columns {
    lanes: [Vec<Lane>; 9],
    pub selected: Option<Lane>,
    /// Until the person picks a card, the selection goes where the work is.
    picked: bool,
    pub filter: Option<Query>,
}

/// How much a lane matters right now: blocked, then running, then the rest.
fn urgency(mission: &Mission, lane: &Lane) -> u8 {
    mission.track(lane).map_or(0, |track| if track.decision.is_some() { 2 } else { (!track.running.is_empty()).into() })
}

fn colour(column: usize, theme: &Theme) -> Style {
    match STAGES[column] {
        (_, Some(role)) => theme.agent(role),
        (Stage::Done, None) => theme.passed,
        (_, None) => theme.strong,
    }
}

impl Columns {
    /// Deals the cards afresh, after the mission or the filter has changed.
    pub fn arrange(&mut self, mission: &Mission) {
        let own = Mission::mission_lanes().into_iter().filter_map(|lane| {
            let track = mission.track(&lane).filter(|track| track.step.is_some() || track.decision.is_some())?;
            let stage = match lane {
                Lane::Planning if track.step == Some(Step::Agent(Role::Face)) && track.decision.is_none() => {
                    Stage::Face
                }
                Lane::Planning => Stage::Sosa,
                Lane::Baseline => Stage::Ready,
                Lane::Review | Lane::Sweep | Lane::Item(_) => Stage::Stockwell,
            };
            mission.abandoned.is_none().then_some((stage, lane))
        });
        let mut cards: Vec<_> =
            own.chain(mission.items.values().map(|item| (mission.stage(item), item.lane()))).collect();
        cards.retain(|(_, lane)| {
            let (label, title) = card::names(mission, lane);
            self.filter.as_ref().is_none_or(|filter| filter.pattern.is_match(label) || filter.pattern.is_match(title))
        });
        cards.sort_by_key(|(stage, lane)| (*stage, Reverse(urgency(mission, lane))));
        self.lanes = Default::default();
        for (stage, lane) in cards {
            self.lanes[stage.min(Stage::Done) as usize].push(lane);
        }
        let stays = self.selected.as_ref().is_some_and(|lane| self.picked || urgency(mission, lane) > 0);
        if !stays || self.place().is_none() {
            self.selected = self.lanes.iter().flatten().min_by_key(|lane| Reverse(urgency(mission, lane))).cloned();
        }
    }

    fn place_of(&self, lane: &Lane) -> Option<(usize, usize)> {
        (0..).zip(&self.lanes).find_map(|(column, lanes)| Some((column, lanes.iter().position(|other| other == lane)?)))
    }

    fn place(&self) -> Option<(usize, usize)> {
        self.place_of(self.selected.as_ref()?)
    }

    pub fn select(&mut self, lane: &Lane) {
        if self.place_of(lane).is_some() {
            (self.selected, self.picked) = (Some(lane.clone()), true);
        }
    }

    /// Moves within the column that holds `from`, or else within the selected one.
    pub fn go(&mut self, motion: Motion, from: Option<&Lane>) {
        let (here, there) = (self.place(), from.and_then(|lane| self.place_of(lane)));
        let elsewhere = there.filter(|there| here.is_none_or(|here| here.0 != there.0));
        if let Some((column, row)) = elsewhere.or(here) {
            let lanes = &self.lanes[column];
            self.select(&lanes[motion.in_list(row, lanes.len())].clone());
        }
    }

    pub fn sideways(&mut self, way: Direction) {
        let Some((column, row)) = self.place() else { return };
        let beyond = (1..).map_while(|steps| self.lanes.get(column.checked_add_signed(way.sign() * steps)?));
        if let Some(lane) = beyond.filter_map(|lanes| lanes.get(row).or(lanes.last())).next().cloned() {
            self.select(&lane);
        }
    }

    /// An empty column takes only its name; what is left goes to the cards, up to a readable width.
    fn widths(&self, room: u16) -> [u16; 9] {
        let mut widths = STAGES.map(|(stage, _)| stage.name().len() as u16);
        let mut spare = room.saturating_sub(widths.iter().sum());
        let filled: Vec<usize> = (0..9).filter(|column| !self.lanes[*column].is_empty()).collect();
        let selected: Vec<usize> = self.place().map(|(column, _)| column).into_iter().collect();
        let all = (0..9).collect();
        for (columns, most) in [(&selected, NARROWEST_CARD), (&filled, WIDEST_CARD), (&all, u16::MAX)] {
            while spare > 0
                && let Some(&column) =
                    columns.iter().filter(|column| widths[**column] < most).min_by_key(|c| widths[**c])
            {
                (widths[column], spare) = (widths[column] + 1, spare - 1);
            }
        }
        widths
    }

    /// A column's name, and how many items it has. The cards for the plan and the checks are not items.
    fn heading(&self, column: usize, mission: &Mission, theme: &Theme) -> [Span; 2] {
        let (stage, role) = STAGES[column];
        let (lanes, busy) = (&self.lanes[column], colour(column, theme).patch(theme.strong));
        let (style, tally) = match lanes.iter().filter_map(Lane::item).count() {
            0 if !lanes.is_empty() => (busy, plain("")),
            0 if stage <= Stage::Sosa && mission.plan.is_some() => (colour(column, theme), span(" ✓", theme.passed)),
            0 => (role.map_or(theme.muted, |role| theme.agent(role)), plain("")),
            count => (busy, span(format!(" {count}"), theme.muted)),
        };
        [span(stage.name(), style), tally]
    }

    /// The whole board on one row.
    pub fn draw_strip(&self, canvas: &mut Canvas<'_>, area: Rect, mission: &Mission) {
        let theme = canvas.theme;
        let headings = (0..STAGES.len()).map(|column| {
            let [name, tally] = self.heading(column, mission, theme);
            let idle = self.lanes[column].is_empty();
            if idle { vec![name.style(theme.muted)] } else { vec![name, tally] }
        });
        let separator = span(if area.width < 90 { "  " } else { " › " }, theme.border);
        canvas.line(area.inner(Margin::new(1, 0)), separated(headings, &separator));
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>, focused: bool) {
        let (theme, mission) = (canvas.theme, scene.mission);
        let (seated, place) = (mission.seated(), self.place());
        let mut rest = area.inner(Margin::new(1, 0));
        let gap = if area.width < 140 { 1 } else { 2 };
        for (column, wide) in self.widths(rest.width.saturating_sub(8 * gap)).into_iter().enumerate() {
            let (role, lanes) = (STAGES[column].1, &self.lanes[column]);
            let (name, below) = split_top(split_left(rest, wide).0, 1);
            let (rule, body) = split_top(below, 1);
            rest = split_left(rest, wide + gap).1;

            let ([title, tally], colour) = (self.heading(column, mission, theme), colour(column, theme));
            let dot = if tally.content.is_empty() { "" } else { " ·" };
            let job =
                role.filter(|_| !lanes.is_empty()).map(|role| span(format!(" {}{dot}", crew::job(role)), theme.muted));
            let fullest = [vec![title.clone()], Vec::from_iter(job), vec![tally.clone()]].concat();
            let fitting =
                [fullest, vec![title.clone(), tally]].into_iter().find(|heading| width(heading) <= wide.into());
            canvas.line(name, fitting.unwrap_or_else(|| vec![title]));
            let working = scene.is_live() && lanes.iter().any(|lane| urgency(mission, lane) > 0);
            canvas.repeat(rule, if working { "━" } else { "─" }, if working { colour } else { theme.border });

            let all_fit = |shape: Shape| lanes.len() <= usize::from(body.height / shape.height());
            let shape = match wide {
                ..17 => Shape::Narrow,
                20.. if body.height >= 8 && all_fit(Shape::Boxed) => Shape::Boxed,
                17..24 if all_fit(Shape::Narrow) => Shape::Narrow,
                _ => Shape::Slim,
            };
            let room = usize::from(body.height / shape.height()).max(1);
            let chosen = place.filter(|(at, _)| *at == column).map(|(_, row)| row);
            let first = first_shown(chosen.unwrap_or(0), lanes.len(), room);
            let mut free = body;
            for (row, lane) in lanes.iter().enumerate().skip(first).take(room) {
                let spot;
                (spot, free) = split_top(free, shape.height());
                Card::of(scene, lane, &seated, theme).draw(canvas, spot, shape, focused && chosen == Some(row));
            }
            let hidden = [("↑", first), ("↓", lanes.len().saturating_sub(first + room))];
            let hidden = hidden.iter().filter(|(_, count)| *count > 0).map(|(way, count)| format!(" {way}{count}"));
            canvas.line_right(rule, [span(hidden.collect::<String>(), theme.accent)]);
        }
    }

    /// The selected card with nothing cut, since a narrow column cuts much.
    pub fn draw_selected(&self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>) {
        let (theme, mut row) = (canvas.theme, area.inner(Margin::new(1, 0)));
        let item = self.selected.as_ref().and_then(|lane| scene.mission.item_in(lane));
        let aside = match (&self.filter, item) {
            (Some(filter), _) => vec![span(format!("only /{}", filter.words), theme.found)],
            (None, Some(item)) if row.width >= 100 => card::gates(item, theme),
            (None, _) => Vec::new(),
        };
        row.width = row.width.saturating_sub(canvas.line_right(row, aside).width + 1);
        match &self.selected {
            Some(lane) => canvas.line(row, Card::of(scene, lane, &scene.mission.seated(), theme).line(theme)),
            None => canvas.line(row, [span("No cards.", theme.muted)]),
        };
    }
}
