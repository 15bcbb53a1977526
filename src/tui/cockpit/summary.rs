//! The mission in sum: the branch, what was built, time, cost, and the next command.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Scene, header};
use crate::mission::{Item, Mission, Phase, Progress, Receipt, Role, Timestamp, counted};
use crate::store::MissionDir;
use crate::tui::canvas::{Canvas, Target, centred};
use crate::tui::pager::Pager;
use crate::tui::text::figures::price;
use crate::tui::text::{Document, Fit, Para, plain, separated, span};

const WIDEST: usize = 100;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>, pager: &mut Pager) {
    let theme = canvas.theme;
    let mut document = Document::new(theme);
    write(&mut document, scene.mission, scene.dir, scene.clock.now);
    let wide = usize::from(area.width).min(WIDEST);
    let high: usize = document.paras.iter().take(area.height.into()).map(|para| para.height(wide - 4)).sum();
    canvas.target(area, Target::Page);
    let inner = canvas.panel(centred(area, wide, high + 2), vec![span("Summary", theme.strong)], Vec::new(), true);
    pager.draw(canvas, inner, &document.paras);
}

pub fn write(document: &mut Document<'_>, mission: &Mission, dir: &MissionDir, now: Timestamp) {
    outcome(document, mission, now);
    mission.score().inspect(|score| super::score::write(document, score));
    next_steps(document, mission, dir);
    built(document, mission);
}

fn outcome(document: &mut Document<'_>, mission: &Mission, now: Timestamp) {
    let theme = document.theme;
    let (mark, state) = match mission.phase() {
        Phase::Complete => (span("✓ ", theme.passed), "is complete".to_owned()),
        Phase::Abandoned => (span("✗ ", theme.muted), "was abandoned".to_owned()),
        phase => (span("· ", theme.accent), format!("is still {phase}")),
    };
    document.entry([mark], &format!("{} {state}", mission.title()), theme.strong);
    document.gap();
    document.field("Branch", &format!("{} at {}", mission.origin.branch, super::stretch::tip(mission).short()));
    let runs = mission.tasks.iter().filter(|task| task.step.role().is_some()).count();
    document.field("Time", &format!("{}, {}", header::elapsed(mission, now), counted(runs, "agent run")));
    let label = |label: &str| [span(format!("{label:<10}"), theme.muted)];
    document.push(Para::new(header::spend(mission, theme)).lead(label("Money")));

    let rejections =
        Role::ALL.into_iter().map(|role| match mission.rejections().filter(|(_, by)| *by == role).count() {
            0 => Vec::new(),
            times => vec![plain(format!("{times} by ")), span(role.name(), theme.agent(role))],
        });
    let rejections = separated(rejections, &plain(", "));
    document.push(
        Para::new(if rejections.is_empty() { vec![plain("nothing")] } else { rejections }).lead(label("Rejected")),
    );
    let overrides = mission.decisions.iter().filter(|d| d.is_override());
    let overrides: Vec<String> = overrides.map(|decision| format!("{} {}", decision.id, decision.reason)).collect();
    document.field("Overrides", &overrides.join("\n"));
    if let Some(sweep) = mission.last_sweep() {
        let found = match mission.upheld(sweep).len() {
            _ if mission.sweep_failed() => "The sweep gave no verdict, so nothing was reviewed".to_owned(),
            0 => "The sweep found no bug".to_owned(),
            bugs => format!("The sweep found {}", counted(bugs, "bug")),
        };
        document.field("Swept", &found);
    }
    document.field("Shipping", &shipping(mission));
}

/// The latest steps that were taken, and a failure if nothing has followed it.
fn shipping(mission: &Mission) -> String {
    const MOST_STEPS: usize = 4;
    let shown = |(age, receipt): &(usize, &Receipt)| match receipt {
        Receipt::Merged { .. } | Receipt::Proposed { .. } | Receipt::Deployed { .. } | Receipt::Shipped { .. } => true,
        Receipt::NotShipped(_) => *age == 0,
        Receipt::PostingAsked | Receipt::Posting(_) | Receipt::NotPosted { .. } => false,
    };
    let latest = mission.receipts.iter().rev().enumerate().filter(shown).take(MOST_STEPS);
    latest.fold(String::new(), |later, (_, receipt)| format!("{receipt}\n{later}"))
}

fn next_steps(document: &mut Document<'_>, mission: &Mission, dir: &MissionDir) {
    let theme = document.theme;
    let branch = &mission.origin.branch;
    let read = (format!("git log -p {}..{branch}", mission.base.short()), "read the commits");
    let steps = match mission.phase() {
        Phase::Complete => {
            let ship = dir.invocation() + " ship";
            vec![
                (format!("{ship} --merge"), "bring it into your branch"),
                (format!("{ship} --pr"), "open a pull request"),
                read,
            ]
        }
        Phase::Abandoned => vec![read, ("rivals run PRD".into(), "start another mission")],
        Phase::Planning | Phase::Building | Phase::Reviewing => vec![read],
    };
    document.heading("Next");
    for (command, purpose) in steps {
        document.push(
            Para::new([span(command, theme.code), span(format!("  # {purpose}"), theme.muted)])
                .lead([span("$ ", theme.muted)]),
        );
    }
}

fn built(document: &mut Document<'_>, mission: &Mission) {
    let theme = document.theme;
    let row = |item: &Item| {
        let (mark, state) = match (item.progress, item.commits.last()) {
            (Progress::Merged, Some(commit)) => (span("✓ ", theme.passed), commit.short()),
            (Progress::Dropped, _) => (span("✗ ", theme.muted), "dropped"),
            _ => (span("○ ", theme.muted), "unmerged"),
        };
        let cost = item.cost_usd.map(|cost| price(cost, item.unpriced_runs > 0));
        let figures = format!("{}  {state:>8}", cost.unwrap_or_default());
        let title = Para::new([span(format!("{} ", item.id()), theme.strong), span(&item.spec.title, Style::new())]);
        title.lead([mark]).tail([span(figures, theme.muted)]).fit(Fit::Clip)
    };
    if !mission.items.is_empty() {
        document.heading("Items");
    }
    document.paras.extend(mission.items.values().map(row));
}
