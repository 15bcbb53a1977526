//! One card: an item, or a piece of the mission's own work, with what it is doing or why it waits.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::Scene;
use crate::mission::{Gate, Item, Lane, Mission, Progress, Standing, Step};
use crate::tui::canvas::{Canvas, Frame, Target};
use crate::tui::text::figures::{clock, price};
use crate::tui::text::{Fit, Para, Span, plain, separated, span};
use crate::tui::theme::Theme;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Boxed,
    Slim,
    /// Too narrow for an id and a title on one row.
    Narrow,
}

impl Shape {
    pub fn height(self) -> u16 {
        match self {
            Self::Boxed => 4,
            Self::Narrow => 3,
            Self::Slim => 2,
        }
    }
}

pub struct Card {
    lane: Lane,
    label: Span,
    title: Span,
    /// A spinner, a tick or the like.
    mark: Span,
    status: Span,
    stopwatch: Option<Span>,
    pips: Vec<Span>,
    counter: Vec<Span>,
    edge: Style,
}

/// A lane's short name and its title.
pub fn names<'a>(mission: &'a Mission, lane: &'a Lane) -> (&'a str, &'a str) {
    match lane {
        Lane::Planning => ("Plan", mission.title()),
        Lane::Baseline => ("Baseline", "Checks on the base"),
        Lane::Review => ("Review", mission.title()),
        Lane::Sweep => ("Sweep", "A fresh look"),
        Lane::Item(id) => (id, mission.items.get(id).map_or("", |item| &item.spec.title)),
    }
}

impl Card {
    /// `seated` is [`Mission::seated`].
    pub fn of(scene: Scene<'_>, lane: &Lane, seated: &[&Item], theme: &Theme) -> Self {
        let (mission, item) = (scene.mission, scene.mission.item_in(lane));
        let (label, title) = names(mission, lane);
        let standing = match (item, mission.track(lane)) {
            (Some(item), _) => mission.standing(item, seated, scene.clock.now),
            (None, Some(track)) if track.decision.is_some() => Standing::Blocked,
            (None, Some(track)) if !track.running.is_empty() => Standing::Running(track.running[0]),
            (None, track) => track.and_then(|track| track.step).map_or(Standing::Finished, |step| {
                mission.backend_for(step, scene.clock.now).err().unwrap_or(Standing::Due)
            }),
        };
        let words = standing.describe(mission, &scene.clock.zone);
        let mut stopwatch = None;
        let (mark, words, style) = match (&standing, item.map(|item| item.progress)) {
            (Standing::Running(_), _) if !scene.is_live() => ("■", "stopped".into(), theme.muted),
            (Standing::Running(task), _) => {
                let task = mission.task(*task);
                stopwatch = Some(plain(clock(task.started, scene.clock.now)));
                (scene.clock.spinner(), words, task.step.visit().role().map_or(theme.accent, |role| theme.agent(role)))
            }
            (Standing::Blocked, Some(_)) => ("●", "BLOCKED".into(), theme.blocked),
            (Standing::Blocked, None) => ("●", "needs you".into(), theme.warning),
            (Standing::Finished, Some(Progress::Merged)) => ("✓", "merged".into(), theme.passed),
            (Standing::Finished, Some(Progress::Dropped)) => ("✗", "dropped".into(), theme.muted),
            (Standing::Finished, _) if mission.abandoned.is_some() => ("✗", "abandoned".into(), theme.muted),
            (Standing::Finished, _) => ("", words, theme.muted),
            (Standing::Outage(_) | Standing::Held(_) | Standing::Paused, _) => ("", words, theme.warning),
            _ => ("", words, theme.muted),
        };
        let (rejections, cap) = (mission.track(lane).map_or(0, |track| track.rejections), mission.cap(lane));
        let is_capped = matches!(lane, Lane::Item(_) | Lane::Planning | Lane::Review);
        let dropped = item.is_some_and(|item| item.progress == Progress::Dropped);
        Self {
            lane: lane.clone(),
            label: span(label, if dropped { theme.muted } else { theme.strong }),
            title: span(title, if dropped { theme.muted.crossed_out() } else { Style::new() }),
            mark: span(if mark.is_empty() { String::new() } else { format!("{mark} ") }, style),
            status: span(words, style),
            edge: if stopwatch.is_some() || standing == Standing::Blocked { style } else { theme.border },
            stopwatch,
            pips: pips(rejections, cap, theme),
            counter: is_capped.then(|| counter(rejections, cap, theme)).into_iter().collect(),
        }
    }

    pub fn draw(self, canvas: &mut Canvas<'_>, area: Rect, shape: Shape, selected: bool) {
        let theme = canvas.theme;
        canvas.target(area, Target::Card(self.lane));
        let edge = if selected && self.edge == theme.border { theme.focus } else { self.edge };
        let label = if selected { self.label.patch_style(edge.reversed()) } else { self.label };
        let title = if selected { self.title.patch_style(theme.strong) } else { self.title };
        let row = |body: Vec<Span>, tail: Vec<Span>| Para::new(body).tail(tail).fit(Fit::Clip);
        let stopwatch: Vec<Span> = self.stopwatch.into_iter().collect();
        if shape == Shape::Boxed {
            let aside = if area.width < 22 { self.counter } else { [self.pips, self.counter].concat() };
            let inner = canvas.frame(area, Frame { title: vec![label], aside, style: edge, heavy: selected });
            return canvas.paras(inner, &[row(vec![title], vec![]), row(vec![self.mark, self.status], stopwatch)]);
        }
        let status = match stopwatch.is_empty() {
            true if shape == Shape::Narrow => vec![self.status],
            true => vec![self.mark, self.status],
            false if area.width < 26 => [vec![self.mark], stopwatch].concat(),
            false => [vec![self.mark], stopwatch, vec![plain(" "), self.status]].concat(),
        };
        let [top, side, bottom] = if selected { ["┏", "┃", "┗"] } else { ["╭", "│", "╰"] };
        let bracket = |glyph: &str| [span(if area.width < 11 { glyph.into() } else { format!("{glyph} ") }, edge)];
        let rows = match shape {
            Shape::Narrow => vec![
                row(vec![label], if area.width < 7 { vec![] } else { self.counter }).lead(bracket(top)),
                row(vec![title], vec![]).lead(bracket(side)),
                row(status, vec![]).lead(bracket(bottom)),
            ],
            Shape::Slim | Shape::Boxed => vec![
                row(vec![label, plain(" "), title], vec![]).lead(bracket(top)),
                row(status, self.counter).lead(bracket(bottom)),
            ],
        };
        canvas.paras(Rect { width: area.width - u16::from(area.width > 12), ..area }, &rows);
    }

    /// The card in full, on one row. The title comes last, as the part that can best be cut.
    pub fn line(self, theme: &Theme) -> Vec<Span> {
        let label = vec![self.label.patch_style(theme.accent)];
        let parts = [label, vec![self.mark, self.status], Vec::from_iter(self.stopwatch), self.counter];
        [separated(parts, &plain(" ")), vec![plain("  "), self.title.patch_style(theme.strong)]].concat()
    }
}

fn heat(rejections: u32, cap: u32, theme: &Theme) -> Style {
    match rejections {
        0 => theme.muted,
        count if count >= cap => theme.blocked,
        _ => theme.warning,
    }
}

pub fn counter(rejections: u32, cap: u32, theme: &Theme) -> Span {
    span(format!("{rejections}/{cap}"), heat(rejections, cap, theme))
}

/// The counter as dots, once there is something to count and if they are few.
pub fn pips(rejections: u32, cap: u32, theme: &Theme) -> Vec<Span> {
    if rejections == 0 || cap > 6 {
        return Vec::new();
    }
    let (used, left) = (rejections.min(cap) as usize, cap.saturating_sub(rejections) as usize);
    vec![span("●".repeat(used), heat(rejections, cap, theme)), span("○".repeat(left) + " ", theme.muted)]
}

/// The gates that an item has passed and has yet to, and what it has cost.
pub fn gates(item: &Item, theme: &Theme) -> Vec<Span> {
    let gates = item.gates().map(|gate| {
        let name = match gate {
            Gate::Red => "red",
            Gate::Green => "green",
            Gate::Lynch | Gate::Amy => gate.role().name(),
        };
        match item.proof.has(gate) {
            true => vec![span("✓ ", theme.passed), plain(name)],
            false => vec![span(format!("○ {name}"), theme.muted)],
        }
    });
    let cost = item.cost_usd.map(|cost| span(price(cost, item.unpriced_runs > 0), theme.muted)).into_iter().collect();
    separated(gates.chain([cost]), &plain("  "))
}

/// A step's name in its agent's colour.
pub fn step_name(step: Step, theme: &Theme) -> Span {
    span(step.name(), step.role().map_or(Style::new(), |role| theme.agent(role)).patch(theme.strong))
}
