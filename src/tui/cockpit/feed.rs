//! The argument: the mission as a conversation, in brief beside the board and round by round for one lane.

use std::borrow::Cow;

use ratatui::style::Style;

use super::Scene;
use crate::mission::{Area, Entry, Finding, Finish, Happening, Lane, Mark, Mission, Remark, Speaker, Verdict};
use crate::tui::pager::Source;
use crate::tui::text::{Document, Fit, Para, Span, plain, span};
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
        let remark = self.scene.mission.remark(&self.scene.mission.feed[index]);
        let mut document = Document::new(self.theme);
        said(&mut document, self.scene, &remark, true);
        for detail in &remark.details {
            document.entry([plain("  "), span("▸ ", self.theme.mark(remark.mark))], detail, Style::new());
        }
        document.paras.into()
    }
}

/// Who spoke, and what they said. The supervisor's routine takes one quiet paragraph.
fn said(document: &mut Document<'_>, scene: Scene<'_>, remark: &Remark<'_>, name_item: bool) {
    let theme = document.theme;
    let mark = span(format!("{} ", remark.mark.symbol()), theme.mark(remark.mark));
    let item = remark.item.filter(|_| name_item);
    if remark.speaker == Speaker::Supervisor {
        let style = if matches!(remark.mark, Mark::Passed | Mark::Plain) { theme.supervisor } else { theme.warning };
        let text = format!("{}{}", item.map(|item| format!("{item} ")).unwrap_or_default(), remark.text);
        let (first, more) = text.split_once('\n').unwrap_or((&text, ""));
        document.push(Para::new([span(first, style)]).lead([mark]));
        return document.lines(more, style, Para::default().indent(2));
    }
    let mut head = vec![span(remark.speaker.to_string(), theme.speaker(remark.speaker))];
    head.extend(item.map(|item| span(format!(" {item}"), theme.strong)));
    if remark.mark == Mark::Rejected {
        head.push(span(" rejects", theme.rejected));
    }
    let time = span(scene.clock.time_of_day(remark.at), theme.muted);
    document.push(Para::new(head).lead([mark]).tail([time]).fit(Fit::Clip));
    document.lines(&remark.text, Style::new(), Para::default().indent(2));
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

    /// Writes the thread with a heading after each rejection. `routine` includes the checks that passed.
    pub fn rounds(&self, document: &mut Document<'_>, scene: Scene<'_>, routine: bool) {
        let (mission, mut round, mut due) = (scene.mission, 0, true);
        for entry in self.entries.iter().filter_map(|index| mission.feed.get(*index)) {
            let remark = mission.remark(entry);
            let task = if let Happening::Ended(id) = entry.what { Some(mission.task(id)) } else { None };
            if task.is_some() && std::mem::take(&mut due) {
                round += 1;
                document.heading(&format!("Round {round}"));
            }
            due |= matches!(entry.what, Happening::Rejected { .. });
            if !routine && remark.speaker == Speaker::Supervisor && remark.mark != Mark::Failed {
                continue;
            }
            said(document, scene, &remark, false);
            match (task.and_then(|task| task.verdict()), task.and_then(|task| task.finish())) {
                (Some(verdict), _) => {
                    let edits = task.and_then(|task| task.step.role()).is_some_and(|role| role.edits());
                    findings(document, &if edits { verdict.findings.clone() } else { verdict.objections() }, 2);
                    questions(document, verdict);
                }
                (None, Some(Finish::Failed(failure) | Finish::Stuck(failure))) if routine => {
                    document.quote(2, &failure.evidence);
                }
                (None, _) => remark.details.iter().for_each(|detail| document.quote(2, detail)),
            }
        }
    }
}

fn concerns(mission: &Mission, entry: &Entry, lane: &Lane) -> bool {
    match &entry.what {
        Happening::Ended(task) => mission.task(*task).lane == *lane,
        Happening::Rejected { lane: rejected, .. } => rejected == lane,
        Happening::Raised(id) | Happening::Settled(id) => {
            mission.decision(*id).is_some_and(|decision| decision.lane.as_ref() == Some(lane))
        }
        Happening::Noted(index) => mission.notes[*index].lane.as_ref() == Some(lane),
        Happening::Dropped(item) => lane.item() == Some(item),
        Happening::Notice(_) => false,
    }
}

fn questions(document: &mut Document<'_>, verdict: &Verdict) {
    for question in &verdict.questions {
        document.entry([span("  ? ", document.theme.warning)], &question.text, Style::new());
    }
}

/// Each finding with its place and its evidence.
pub fn findings<'a>(document: &mut Document<'_>, findings: impl IntoIterator<Item = &'a Finding>, indent: usize) {
    let theme = document.theme;
    for finding in findings {
        let mark = if finding.blocks() { span("▸ ", theme.rejected) } else { span("▹ ", theme.muted) };
        let labels = [
            finding.security.then(|| span("security ", theme.blocked)),
            (!finding.blocks())
                .then(|| span(if finding.area == Area::Elsewhere { "elsewhere " } else { "minor " }, theme.muted)),
            finding.item.as_ref().map(|item| span(format!("{item} "), theme.strong)),
            finding.place().map(|place| span(format!("{place} "), theme.code)),
        ];
        let body: Vec<Span> = labels.into_iter().flatten().chain([plain(&finding.text)]).collect();
        document.push(Para::new(body).lead([plain(" ".repeat(indent)), mark]));
        document.quote(indent + 2, &finding.evidence);
    }
}
