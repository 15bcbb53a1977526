//! A diff as numbered rows. A mission's can be long, so a row costs its text and twelve bytes.

use std::ops::Range;

use super::stretch::Stretch;
use crate::git::{self, Change, FileDiff, Line, LineKind, Repo, Status};

pub struct Changes {
    pub files: Vec<File>,
}

pub struct File {
    pub path: String,
    pub status: Status,
    pub added: usize,
    pub removed: usize,
    /// Its heading comes first. An empty row lies between one file's and the next's.
    pub rows: Range<usize>,
    /// The rows below the heading, and their text end to end.
    packed: Box<[Packed]>,
    text: Box<str>,
}

#[derive(Clone, Copy)]
struct Packed {
    /// Where its text ends.
    end: u32,
    number: u32,
    /// How many rows away its twin is, or 0.
    twin: u16,
    /// A note has none.
    kind: Option<LineKind>,
}

#[derive(Debug, PartialEq)]
pub enum Row<'a> {
    Heading,
    /// Where a hunk starts, or what has changed that no line shows.
    Note(&'a str),
    Line(Code<'a>),
    Gap,
}

#[derive(Debug, PartialEq)]
pub struct Code<'a> {
    pub kind: LineKind,
    /// In the new text, unless the line was removed.
    pub number: u32,
    pub text: &'a str,
    /// The line that this one replaces, or is replaced by.
    pub twin: Option<&'a str>,
}

impl Changes {
    pub fn read(repo: &Repo, stretches: &[Stretch]) -> git::Result<Self> {
        let mut files: Vec<File> = Vec::new();
        for (from, to) in stretches {
            let from = from.as_ref().map_or_else(|| repo.resolve(&format!("{to}^")), |from| Ok(from.to_string()))?;
            for change in repo.changes(&from, to)? {
                let heading = files.last().map_or(0, |last| last.rows.end + 1);
                files.push(File::new(&change, &repo.file_diff(&change, 3)?, heading));
            }
        }
        Ok(Self { files })
    }

    pub fn rows(&self) -> usize {
        self.files.last().map_or(0, |last| last.rows.end)
    }

    pub fn index_at(&self, row: usize) -> usize {
        self.files.partition_point(|file| file.rows.start <= row).saturating_sub(1)
    }

    pub fn file_at(&self, row: usize) -> &File {
        &self.files[self.index_at(row)]
    }

    /// The file and the line of its new text that a row is at. A removed line is at the one before it, and a heading or
    /// a note at the one after it.
    pub fn place(&self, row: usize) -> Option<(&str, u32)> {
        let file = self.files.get(self.index_at(row))?;
        let number = |row| Some(file.kept(row)?.number);
        let before = || (file.rows.start..=row).rev().find_map(number);
        let after = || (row..file.rows.end).find_map(number);
        let number = match file.row(row) {
            Row::Heading | Row::Note(_) => after(),
            Row::Line(_) | Row::Gap => before().or_else(after),
        };
        Some((&file.path, number.unwrap_or(1)))
    }
}

impl File {
    fn new(change: &Change, diff: &FileDiff, heading: usize) -> Self {
        let (mut packed, mut text) = (Vec::new(), String::new());
        let mut push = |words: &str, kind, number, twin| {
            text.push_str(words);
            packed.push(Packed { end: text.len() as u32, number, twin, kind });
        };
        let mode = change.modes().map(|(old, new)| format!("mode {old:o} → {new:o}"));
        let no_hunks = if diff.binary { "binary, or too large to show" } else { "no lines changed" };
        for note in mode.as_deref().into_iter().chain(diff.hunks.is_empty().then_some(no_hunks)) {
            push(note, None, 0, 0);
        }
        for hunk in &diff.hunks {
            if change.status == Status::Modified {
                push(&hunk.header, None, 0, 0);
            }
            for (line, twin) in hunk.lines.iter().zip(twins(&hunk.lines)) {
                push(&line.text, Some(line.kind), line.new.or(line.old).unwrap_or_default(), twin);
            }
        }
        Self {
            path: change.path.display().to_string(),
            status: change.status,
            added: diff.lines(LineKind::Added).count(),
            removed: diff.lines(LineKind::Removed).count(),
            rows: heading..heading + 1 + packed.len(),
            // Copied and not shrunk, which would leave a gap in the heap behind each file.
            packed: packed[..].into(),
            text: text[..].into(),
        }
    }

    /// `row` counts from the start of the whole diff.
    pub fn row(&self, row: usize) -> Row<'_> {
        let Some(index) = row.checked_sub(self.rows.start + 1) else { return Row::Heading };
        let Some(&Packed { number, twin, kind, .. }) = self.packed.get(index) else { return Row::Gap };
        let Some(kind) = kind else { return Row::Note(self.text_of(index)) };
        let other = if kind == LineKind::Removed { index + usize::from(twin) } else { index - usize::from(twin) };
        Row::Line(Code { kind, number, text: self.text_of(index), twin: (twin > 0).then(|| self.text_of(other)) })
    }

    /// The row's line, if the new text has it.
    pub fn kept(&self, row: usize) -> Option<Code<'_>> {
        match self.row(row) {
            Row::Line(code) if code.kind != LineKind::Removed => Some(code),
            _ => None,
        }
    }

    fn text_of(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.packed[before].end);
        &self.text[start as usize..self.packed[index].end as usize]
    }
}

/// Pairs each run of removed lines with the added lines that follow it, as distances.
fn twins(lines: &[Line]) -> Vec<u16> {
    let (mut twins, mut start) = (vec![0; lines.len()], 0);
    let runs: Vec<&[Line]> = lines.chunk_by(|a, b| a.kind == b.kind).collect();
    for pair in runs.windows(2) {
        let next = start + pair[0].len();
        if (pair[0][0].kind, pair[1][0].kind) == (LineKind::Removed, LineKind::Added) {
            let (pairs, distance) = (pair[0].len().min(pair[1].len()), u16::try_from(pair[0].len()).unwrap_or(0));
            twins[start..start + pairs].fill(distance);
            twins[next..next + pairs].fill(distance);
        }
        start = next;
    }
    twins
}
