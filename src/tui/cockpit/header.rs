//! The mission at a glance, and a line for whatever stops it or needs the person.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::{Engine, Scene, card};
use crate::mission::{Lane, Mission, Phase, Progress, Standing, Timestamp, dollars};
use crate::tui::canvas::{Canvas, Target, split_left};
use crate::tui::keymap::{Action, key_for};
use crate::tui::text::figures::{age, price};
use crate::tui::text::{Span, clip, plain, separated, span, width};
use crate::tui::theme::Theme;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>) {
    let (theme, mission) = (canvas.theme, scene.mission);
    let mut row = area.inner(Margin::new(1, 0));
    if let waiting @ 1.. = mission.open.len() {
        let verb = if waiting == 1 { "needs" } else { "need" };
        let place = canvas.line_right(row, [span(format!(" ● {waiting} {verb} you "), theme.attention)]);
        canvas.target(place, Target::Action(Action::Inbox));
        row.width -= place.width + 1;
    }
    let (merged, total) = progress(mission);
    let if_planned = |spans: Vec<Span>| if total == 0 { Vec::new() } else { spans };
    let scripted = mission.origin.scripted.then(|| span("scripted crew", theme.warning));
    let final_counter = card::counter(mission.review.rejections, mission.cap(&Lane::Review), theme);
    let title = clip(vec![span(mission.title(), theme.strong)], (usize::from(area.width) / 3).max(16));
    // Each with its rank: when room runs out, the highest goes first.
    let mut parts = vec![
        (5, vec![span(" rivals ", theme.brand)]),
        (0, title),
        (1, scripted.into_iter().collect()),
        (6, vec![phase(mission.phase(), theme)]),
        (8, if_planned(bar(merged, total, 16, theme))),
        (2, if_planned(vec![plain(format!("{merged}/{total}"))])),
        (7, vec![plain(elapsed(mission, scene.clock.now))]),
        (3, spend(mission, theme)),
        (4, vec![span("Stockwell ", theme.muted), final_counter]),
    ];
    let gap = plain(if area.width < 120 { "  " } else { "   " });
    let joined = |parts: &[(u8, Vec<Span>)]| separated(parts.iter().map(|(_, spans)| spans.clone()), &gap);
    for rank in (1..=8).rev() {
        if width(&joined(&parts)) > row.width.into() {
            parts.retain(|(other, _)| *other != rank);
        }
    }
    canvas.line(row, joined(&parts));
}

/// The items that have merged, and those that are meant to.
pub fn progress(mission: &Mission) -> (usize, usize) {
    let count = |wanted| mission.items.values().filter(|item| item.progress == wanted).count();
    (count(Progress::Merged), mission.items.len() - count(Progress::Dropped))
}

pub fn phase(phase: Phase, theme: &Theme) -> Span {
    let style = match phase {
        Phase::Planning | Phase::Building | Phase::Reviewing => theme.accent,
        Phase::Complete => theme.passed,
        Phase::Abandoned => theme.muted,
    };
    span(phase.to_string(), style)
}

pub fn bar(done: usize, total: usize, cells: usize, theme: &Theme) -> Vec<Span> {
    let full = done * cells / total.max(1);
    vec![span("━".repeat(full), theme.passed), span("─".repeat(cells - full), theme.border)]
}

pub fn elapsed(mission: &Mission, now: Timestamp) -> String {
    age(mission.origin.started, mission.abandoned.or(mission.completed).unwrap_or(now))
}

/// What has been spent. If a run reported no cost, that is a lower bound.
pub fn spend(mission: &Mission, theme: &Theme) -> Vec<Span> {
    let budget = dollars(mission.budget_usd());
    let budget = budget.trim_end_matches(".00");
    let unreported = mission.unpriced_runs > 0;
    match mission.cost_usd {
        Some(cost) => {
            let style = if cost >= 0.8 * mission.budget_usd() { theme.warning } else { Style::new() };
            vec![span(price(cost, unreported), style), span(format!(" of {budget}"), theme.muted)]
        }
        None if unreported => vec![span("cost unknown", theme.muted)],
        None => vec![span(format!("budget {budget}"), theme.muted)],
    }
}

/// The most pressing thing to know, with the key that deals with it.
pub struct Banner {
    mark: &'static str,
    text: String,
    remedy: Option<(Action, &'static str)>,
}

impl Banner {
    /// The inbox says for itself what is in it, so there `decisions` is false.
    pub fn of(scene: Scene<'_>, decisions: bool) -> Option<Self> {
        let mission = scene.mission;
        let banner = |mark, text: &str, remedy| Some(Self { mark, text: text.to_owned(), remedy });
        if mission.is_over() {
            return None;
        }
        match scene.engine {
            Engine::Stopping => return banner("■", "Stopping the agents and saving their work…", None),
            Engine::Stopped => return banner("■", "Stopped: nothing is running.", Some((Action::Resume, "resumes"))),
            Engine::Running => {}
        }
        if let Some(decision) = mission.inbox().next().filter(|_| decisions) {
            let about = decision.item().map(|item| format!("{item} is blocked. ")).unwrap_or_default();
            return banner("●", &format!("{about}{}", decision.reason), Some((Action::Inbox, "opens the inbox")));
        }
        if mission.paused {
            return banner("‖", "Paused: nothing new starts.", Some((Action::Unpause, "carries on")));
        }
        let (backend, outage) = mission.outages.iter().find(|(_, outage)| outage.until > scene.clock.now)?;
        banner("○", &format!("{backend}: {}", Standing::Outage(outage).describe(mission, &scene.clock.zone)), None)
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let (theme, row) = (canvas.theme, area.inner(Margin::new(1, 0)));
        let remedy = self.remedy.map(|(action, does)| [span(key_for(action), theme.key), plain(format!(" {does}"))]);
        let remedy: Vec<Span> = remedy.into_iter().flatten().collect();
        let text = vec![span(format!("{} {}", self.mark, self.text), theme.warning)];
        let place = canvas.line(row, clip(text, usize::from(row.width).saturating_sub(width(&remedy) + 2)));
        canvas.line(split_left(row, place.width + 2).1, remedy);
        canvas.targets.extend(self.remedy.map(|(action, _)| (row, Target::Action(action))));
    }
}
