//! How a run's activity reads: prose as Markdown, a tool call as one line that expands, an edit as a diff.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use ratatui::style::Style;
use regex::Regex;

use crate::mission::{Activity, counted};
use crate::tui::canvas::Target;
use crate::tui::text::figures::tally;
use crate::tui::text::{Document, Fit, Para, plain, span};
use crate::tui::theme::Theme;

/// How much of a folded edit shows from its start, and of a folded failure from its end.
const DIFF_PREVIEW: usize = 6;
const FAILURE_PREVIEW: usize = 3;
/// Output no longer than this is shown on the call's own line.
const SHORT_OUTPUT: usize = 12;

/// Which tool calls are expanded.
#[derive(Default)]
pub struct Folds {
    pub all_open: bool,
    /// The calls that differ from the rest, by their place in the log.
    pub toggled: HashSet<u64>,
    /// A search opens the calls that it matches.
    pub matching: Option<Regex>,
}

#[derive(Clone, Copy)]
struct Ending<'a> {
    failed: bool,
    output: &'a str,
    diff: Option<&'a str>,
}

pub fn paragraphs(activities: Vec<(u64, Activity<'_>)>, folds: &Folds, theme: &Theme) -> Vec<Para> {
    // A call's ending by the call's place; an ending whose call lies before the window, by its own.
    let (mut endings, mut calls) = (HashMap::new(), HashMap::new());
    for (place, activity) in &activities {
        match activity {
            Activity::Call { id, .. } => drop(calls.insert(id, *place)),
            Activity::Result { id, failed, output, diff } => {
                let ending = Ending { failed: *failed, output, diff: diff.as_deref() };
                endings.insert(calls.remove(id).unwrap_or(*place), ending);
            }
            _ => {}
        }
    }
    let (mut document, mut after_prose) = (Document::new(theme), false);
    for run in activities.chunk_by(|(_, a), (_, b)| piece(a).is_some() && discriminant(a) == discriminant(b)) {
        let (place, first) = &run[0];
        let text: String = run.iter().filter_map(|(_, activity)| piece(activity)).collect();
        let prose = matches!(first, Activity::Text(_) | Activity::Thinking(_));
        if std::mem::replace(&mut after_prose, prose) || prose {
            document.gap();
        }
        match (first, endings.get(place).copied()) {
            (Activity::Text(_), _) => document.markdown(&text),
            (Activity::Thinking(_), _) => document.prose(&text, theme.thinking),
            (Activity::Output(_), _) => document.prose(&text, Style::new()),
            (Activity::Notice(text), _) => document.entry([span("» ", theme.warning)], text, theme.warning),
            (Activity::Opened { model: Some(model), .. }, _) => document.prose(model, theme.muted),
            (Activity::Call { tool, detail, .. }, ending) => call(&mut document, *place, (tool, detail), ending, folds),
            (Activity::Result { .. }, ending @ Some(_)) => call(&mut document, *place, ("…", ""), ending, folds),
            (Activity::Result { .. } | Activity::Opened { .. }, _) => {}
        }
    }
    document.paras
}

/// The text of an activity that joins its neighbours of the same kind.
fn piece<'a>(activity: &'a Activity<'_>) -> Option<&'a str> {
    match activity {
        Activity::Text(text) | Activity::Thinking(text) | Activity::Output(text) => Some(text),
        _ => None,
    }
}

fn call(
    document: &mut Document<'_>,
    place: u64,
    (tool, detail): (&str, &str),
    ending: Option<Ending<'_>>,
    folds: &Folds,
) {
    let (theme, first) = (document.theme, document.paras.len());
    let Ending { failed, output, diff } = ending.unwrap_or(Ending { failed: false, output: "", diff: None });
    let matched = folds.matching.as_ref().is_some_and(|pattern| pattern.is_match(diff.unwrap_or(output)));
    let open = matched || folds.all_open != folds.toggled.contains(&place);
    let lines: Vec<&str> = diff.map_or_else(|| output.trim_end().lines().collect(), |diff| hunk_lines(diff).collect());
    let tail = match (ending, diff.map(lines_changed), &lines[..]) {
        (None, ..) => vec![span("…", theme.muted)],
        _ if failed => vec![span("✗ failed", theme.rejected)],
        (_, Some((added, removed)), _) => tally(added, removed, theme),
        (.., []) => vec![span("✓", theme.passed)],
        (.., [short]) if short.len() <= SHORT_OUTPUT => vec![span(format!("→ {}", short.trim()), theme.muted)],
        _ => vec![span(counted(lines.len(), "line"), theme.muted)],
    };
    let title = Para::new([span(tool, theme.tool), plain(" "), plain(detail)]).tail(tail);
    document.push(title.lead([span(if open { "▾ " } else { "▸ " }, theme.muted)]).fit(if open {
        Fit::Words
    } else {
        Fit::Clip
    }));

    if diff.is_some() {
        let lines: Vec<&str> = lines.into_iter().filter(|line| open || line.starts_with(['+', '-'])).collect();
        let shown = if open { lines.len() } else { lines.len().min(DIFF_PREVIEW) };
        for line in &lines[..shown] {
            let (sign, text) = if line.starts_with(['+', '-', ' ']) { line.split_at(1) } else { (" ", *line) };
            let (style, fill) = match sign {
                "+" => (theme.added, theme.added_line),
                "-" => (theme.removed, theme.removed_line),
                _ => (theme.muted, Style::new()),
            };
            let para = Para::new([span(text, style)]).lead([span(format!("  {sign} "), style)]);
            document.push(Para { fill, ..para.fit(if open { Fit::Glyphs } else { Fit::Clip }) });
        }
        if shown < lines.len() {
            document.push(Para::new([span(format!("… {} more", lines.len() - shown), theme.muted)]).indent(4));
        }
    } else if open || failed {
        document.quote(2, &lines[if open { 0 } else { lines.len().saturating_sub(FAILURE_PREVIEW) }..].join("\n"));
    }
    document.paras[first..].iter_mut().for_each(|para| para.target = Some(Target::Call(place)));
}

/// A unified diff without its file headers.
fn hunk_lines(diff: &str) -> impl Iterator<Item = &str> {
    let header = |line: &&str| ["+++ ", "--- ", "diff ", "index "].iter().any(|header| line.starts_with(header));
    diff.lines().skip_while(header).filter(|line| !line.starts_with('\\'))
}

/// The lines that a unified diff adds and removes.
pub fn lines_changed(diff: &str) -> (usize, usize) {
    ['+', '-'].map(|sign| hunk_lines(diff).filter(|line| line.starts_with(sign)).count()).into()
}
