//! A lane's changes, read from git and flattened into rows.

use std::ops::Range;

use crate::git::{self, FileDiff, Line, LineKind, Repo, Status};
use crate::mission::{Commit, Lane, Mission, Progress, Role};
use crate::tui::text::{Span, plain, separated, span};
use crate::tui::theme::Theme;

/// From a commit to a commit. With no first one, from the second's parent.
pub type Stretch = (Option<Commit>, Commit);

pub struct Changes {
    pub files: Vec<File>,
    pub rows: Vec<Row>,
}

pub struct File {
    pub path: String,
    pub status: Status,
    pub added: usize,
    pub removed: usize,
    /// Its heading comes first.
    pub rows: Range<usize>,
}

pub enum Row {
    Heading,
    /// Where a hunk starts, or why there are none.
    Note(String),
    /// `twin` is the row that this one replaces, or is replaced by.
    Line {
        line: Line,
        twin: Option<usize>,
    },
    Gap,
}

/// What the lane has changed: an item's commits and its unmerged work, or else the whole branch.
pub fn whole(mission: &Mission, lane: &Lane) -> Vec<Stretch> {
    let Some(item) = mission.item_in(lane) else { return vec![(Some(mission.base.clone()), tip(mission).clone())] };
    let unmerged = item.work.clone().filter(|_| item.progress != Progress::Merged);
    let merged = item.commits.iter().map(|commit| (None, commit.clone()));
    merged.chain(unmerged.map(|work| (item.base.clone(), work))).collect()
}

/// The mission branch as the final review has it, which is what an approval is of.
pub fn tip(mission: &Mission) -> &Commit {
    mission.reviewed.as_ref().unwrap_or(&mission.tip)
}

/// What has changed since a rival last saw something different.
pub fn since_review(mission: &Mission, lane: &Lane) -> Option<Stretch> {
    let now = mission.item_in(lane).map_or(Some(tip(mission)), |item| item.work.as_ref())?;
    let mut reviews = mission.history(lane).rev().filter(|task| task.verdict().is_some() && task.from != *now);
    let review = reviews.find(|task| matches!(task.step.role(), Some(Role::Lynch | Role::Amy | Role::Stockwell)))?;
    Some((Some(review.from.clone()), now.clone()))
}

impl Changes {
    pub fn read(repo: &Repo, stretches: &[Stretch]) -> git::Result<Self> {
        let mut changes = Self { files: Vec::new(), rows: Vec::new() };
        for (from, to) in stretches {
            let from = from.as_ref().map_or_else(|| repo.resolve(&format!("{to}^")), |from| Ok(from.to_string()))?;
            for change in repo.changes(&from, to)? {
                changes.add(change.path.display().to_string(), change.status, repo.file_diff(&change, 3)?);
            }
        }
        Ok(changes)
    }

    fn add(&mut self, path: String, status: Status, diff: FileDiff) {
        let (added, removed) = (diff.lines(LineKind::Added).count(), diff.lines(LineKind::Removed).count());
        self.rows.extend((!self.rows.is_empty()).then_some(Row::Gap));
        let start = self.rows.len();
        self.rows.push(Row::Heading);
        if diff.hunks.is_empty() {
            self.rows
                .push(Row::Note(if diff.binary { "binary, or too large to show" } else { "no lines changed" }.into()));
        }
        for hunk in diff.hunks {
            self.rows.extend((status == Status::Modified).then_some(Row::Note(hunk.header)));
            let twins = twins(&hunk.lines, self.rows.len());
            self.rows.extend(hunk.lines.into_iter().zip(twins).map(|(line, twin)| Row::Line { line, twin }));
        }
        self.files.push(File { path, status, added, removed, rows: start..self.rows.len() });
    }

    pub fn file_at(&self, row: usize) -> usize {
        self.files.partition_point(|file| file.rows.start <= row).saturating_sub(1)
    }

    pub fn line(&self, row: usize) -> Option<&Line> {
        if let Row::Line { line, .. } = self.rows.get(row)? { Some(line) } else { None }
    }

    /// The file and the line of its new text that a row is at. A removed line is at the one before it.
    pub fn place(&self, row: usize) -> Option<(&str, u32)> {
        let file = self.files.get(self.file_at(row))?;
        let number = (file.rows.start..=row).rev().find_map(|row| self.line(row)?.new);
        Some((&file.path, number.unwrap_or(1)))
    }

    pub fn tally(&self, theme: &Theme) -> Vec<Span> {
        tally(self.files.iter().map(|file| file.added).sum(), self.files.iter().map(|file| file.removed).sum(), theme)
    }
}

/// Pairs each run of removed lines with the added lines that follow it. The hunk's first line is row `first`.
fn twins(lines: &[Line], first: usize) -> Vec<Option<usize>> {
    let (mut twins, mut start) = (vec![None; lines.len()], 0);
    let runs: Vec<&[Line]> = lines.chunk_by(|a, b| a.kind == b.kind).collect();
    for pair in runs.windows(2) {
        let next = start + pair[0].len();
        if (pair[0][0].kind, pair[1][0].kind) == (LineKind::Removed, LineKind::Added) {
            for (old, new) in (start..next).zip(next..next + pair[1].len()) {
                (twins[old], twins[new]) = (Some(first + new), Some(first + old));
            }
        }
        start = next;
    }
    twins
}

impl File {
    pub fn letter(&self, theme: &Theme) -> Span {
        match self.status {
            Status::Added => span("A ", theme.added),
            Status::Modified => span("M ", theme.warning),
            Status::Deleted => span("D ", theme.removed),
        }
    }
}

/// A unified diff without its file headers.
pub fn hunk_lines(diff: &str) -> impl Iterator<Item = &str> {
    let header = |line: &&str| ["+++ ", "--- ", "diff ", "index "].iter().any(|header| line.starts_with(header));
    diff.lines().skip_while(header).filter(|line| !line.starts_with('\\'))
}

/// The lines that a unified diff adds and removes.
pub fn lines_changed(diff: &str) -> (usize, usize) {
    ['+', '-'].map(|sign| hunk_lines(diff).filter(|line| line.starts_with(sign)).count()).into()
}

pub fn tally(added: usize, removed: usize, theme: &Theme) -> Vec<Span> {
    let parts =
        [("+", added, theme.added), ("−", removed, theme.removed)].into_iter().filter(|(_, lines, _)| *lines > 0);
    separated(parts.map(|(sign, lines, style)| vec![span(format!("{sign}{lines}"), style)]), &plain(" "))
}
