//! The argument: the mission as a conversation, in brief beside the board and round by round for one lane.

use std::borrow::Cow;

use ratatui::style::Style;

use super::{Scene, card};
use crate::mission::{Area, Entry, Finding, Finish, Happening, Lane, Mark, Mission, Role, Speaker};
use crate::tui::pager::Source;
use crate::tui::text::{Document, Fit, Para, Span, plain, span, worded};
use crate::tui::theme::Theme;

pub struct Feed<'a> {
    pub scene: Scene<'a>,
    pub theme: &'a Theme,
}

impl Source for Feed<'_> {
    fn count(&self) -> usize {
        self.scene.mission.feed.len()
    }

    fn section(&self, index: usize) -> Cow<'_, [Para]> {
        let mut document = Document::new(self.theme);
        write(&mut document, self.scene, &self.scene.mission.feed[index], Depth::Brief);
        document.paras.into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Among other lanes' entries: it names its item, and leaves the evidence out.
    Brief,
    /// What each side said, with its evidence.
    Sides,
    /// The checks and their output too.
    Everything,
}

/// One entry, in at least one paragraph.
pub fn write(document: &mut Document<'_>, scene: Scene<'_>, entry: &Entry, depth: Depth) {
    let (theme, remark) = (document.theme, scene.mission.remark(entry));
    let mark = span(format!("{} ", remark.mark.symbol()), theme.mark(remark.mark));
    let item = remark.item.filter(|_| depth == Depth::Brief).map(|item| format!("{item} ")).unwrap_or_default();
    if let Happening::Rejected { to, count, cap, .. } = entry.what {
        let route = match to {
            Some(to) => vec![span(format!("{item}back to "), theme.muted), span(to.name(), theme.agent(to))],
            None => vec![span(format!("{item}is at the cap"), theme.blocked)],
        };
        let counter = [card::pips(count, cap, theme), vec![card::counter(count, cap, theme)]].concat();
        return document.push(Para::new(route).lead([span("  ↳ ", theme.muted)]).tail(counter).fit(Fit::Clip));
    }
    if remark.speaker == Speaker::Supervisor {
        let style = if matches!(remark.mark, Mark::Passed | Mark::Plain) { theme.supervisor } else { theme.warning };
        let text = format!("{item}{}", remark.text);
        let (first, more) = text.split_once('\n').unwrap_or((&text, ""));
        // A check that passed is routine, and gets one quiet row.
        let fit = if remark.mark == Mark::Passed && depth == Depth::Brief { Fit::Clip } else { Fit::Words };
        document.push(Para::new(worded(first, style, Style::new())).lead([mark]).fit(fit));
        document.lines(more, style, Para::default().indent(2));
    } else {
        let speaker = span(format!("{} ", remark.speaker), theme.speaker(remark.speaker));
        let verb = span(if remark.mark == Mark::Rejected { "rejects " } else { "" }, theme.rejected);
        let time = span(scene.clock.time_of_day(remark.at), theme.muted);
        document.push(Para::new([speaker, verb, span(item, theme.strong)]).lead([mark]).tail([time]).fit(Fit::Clip));
        document.words([plain("  ")], &remark.text, Style::new());
    }

    let task = if let Happening::Ended(id) = entry.what { Some(scene.mission.task(id)) } else { None };
    match task.map(|task| (task.verdict(), task.finish(), task.step.role().is_some_and(Role::edits))) {
        Some((Some(verdict), _, by_maker)) => {
            for found in if by_maker { verdict.findings.clone() } else { verdict.objections() } {
                finding(document, &found, 2);
                document.quote(4, if depth == Depth::Brief { "" } else { &found.evidence });
            }
            for question in &verdict.questions {
                document.words([span("  ? ", theme.warning)], &question.text, Style::new());
            }
        }
        Some((_, Some(Finish::Failed(failure) | Finish::Stuck(failure)), _)) if depth == Depth::Everything => {
            document.quote(2, &failure.evidence);
        }
        _ => remark.details.iter().for_each(|detail| document.quote(2, detail)),
    }
}

/// The feed's entries that concern one lane, found as they arrive.
#[derive(Default)]
pub struct Thread {
    entries: Vec<usize>,
    scanned: usize,
}

impl Thread {
    pub fn catch_up(&mut self, mission: &Mission, lane: &Lane) {
        let new = mission.feed.iter().enumerate().skip(self.scanned);
        self.entries.extend(new.filter(|(_, entry)| concerns(mission, entry, lane)).map(|(index, _)| index));
        self.scanned = mission.feed.len();
    }

    /// Writes the thread with a heading after each rejection.
    pub fn rounds(&self, document: &mut Document<'_>, scene: Scene<'_>, depth: Depth) {
        let (mut round, mut due) = (0, true);
        for entry in self.entries.iter().filter_map(|index| scene.mission.feed.get(*index)) {
            if matches!(entry.what, Happening::Ended(_)) && std::mem::take(&mut due) {
                round += 1;
                document.heading(&format!("Round {round}"));
            }
            due |= matches!(entry.what, Happening::Rejected { .. });
            let remark = scene.mission.remark(entry);
            if depth == Depth::Everything || remark.speaker != Speaker::Supervisor || remark.mark == Mark::Failed {
                write(document, scene, entry, depth);
            }
        }
    }
}

fn concerns(mission: &Mission, entry: &Entry, lane: &Lane) -> bool {
    match &entry.what {
        Happening::Dropped(item) => lane.item() == Some(item),
        _ => mission.lane_of(entry) == Some(lane),
    }
}

/// Each finding with its evidence.
pub fn findings<'a>(document: &mut Document<'_>, findings: impl IntoIterator<Item = &'a Finding>, indent: usize) {
    for found in findings {
        finding(document, found, indent);
        document.quote(indent + 2, &found.evidence);
    }
}

fn finding(document: &mut Document<'_>, finding: &Finding, indent: usize) {
    let theme = document.theme;
    let (mark, weight) = match finding.area {
        _ if finding.blocks() => (span("▸ ", theme.rejected), ""),
        Area::Elsewhere => (span("▹ ", theme.muted), "elsewhere "),
        Area::Tests | Area::Code | Area::Plan => (span("▹ ", theme.muted), "minor "),
    };
    let labels = [
        finding.security.then(|| span("security ", theme.blocked)),
        Some(span(weight, theme.muted)),
        finding.item.as_ref().map(|item| span(format!("{item} "), theme.strong)),
        finding.place().map(|place| span(format!("{place} "), theme.code)),
    ];
    let body: Vec<Span> = labels.into_iter().flatten().chain(worded(&finding.text, Style::new(), theme.code)).collect();
    document.push(Para::new(body).lead([plain(" ".repeat(indent)), mark]));
}
