//! The diff viewer: files beside their hunks, highlighted as they come into view, with the person's comments in place.

use std::borrow::Cow;
use std::collections::HashMap;

use ratatui::layout::Rect;
use ratatui::style::Style;
use regex::Regex;

use super::Scene;
use super::changes::{Changes, Code, File, Row};
use super::highlight::{self, Tokens};
use super::stretch::{self, Stretch};
use crate::git::{LineKind, Status};
use crate::mission::{Comment, Lane, counted};
use crate::tui::canvas::{Canvas, Target, choice, split_left};
use crate::tui::effect::Later;
use crate::tui::pager::{Direction, Motion, Pager, Source};
use crate::tui::text::figures::tally;
use crate::tui::text::{Document, Fit, Para, Span, folders_and_name, plain, restyle, span};
use crate::tui::theme::Theme;

/// Rows are highlighted this many at a time, each block on its own.
const BLOCK: usize = 200;
/// Highlighting that is kept, in blocks.
const MOST_BLOCKS: usize = 64;

pub struct DiffView {
    pub pager: Pager,
    pub since_review: bool,
    stretches: Vec<Stretch>,
    changes: Option<Later<Result<Changes, String>>>,
    /// By the block's first row.
    syntax: HashMap<usize, Later<Vec<Tokens>>>,
}

impl DiffView {
    pub fn new() -> Self {
        let (pager, syntax) = (Pager::with_cursor(), HashMap::new());
        Self { pager, since_review: false, stretches: Vec::new(), changes: None, syntax }
    }

    /// Reads the lane's changes, unless they are the ones it has.
    pub fn load(&mut self, canvas: &mut Canvas<'_>, scene: Scene<'_>, lane: &Lane) {
        let latest = stretch::since_review(scene.mission, lane).filter(|_| self.since_review);
        self.since_review = latest.is_some();
        let stretches = latest.map_or_else(|| stretch::whole(scene.mission, lane), |latest| vec![latest]);
        if self.changes.is_none() || stretches != self.stretches {
            self.stretches.clone_from(&stretches);
            let repo = scene.repo.clone();
            let read = move || Changes::read(&repo, &stretches).map_err(|error| error.to_string());
            self.changes = Some(Later::start(&mut canvas.effects, read));
            self.syntax.clear();
        }
    }

    pub fn changes(&self) -> Option<&Changes> {
        self.changes.as_ref()?.get()?.as_ref().ok()
    }

    /// The file and line under the cursor.
    pub fn place(&self) -> Option<(&str, u32)> {
        self.changes()?.place(self.pager.cursor?)
    }

    pub fn step(&mut self, way: Direction) {
        let Some(changes) = self.changes() else { return };
        let file = way.cycle(changes.index_at(self.pager.cursor.unwrap_or(0)), changes.files.len());
        self.show_file(file);
    }

    pub fn show_file(&mut self, index: usize) {
        if let Some(row) = self.changes().and_then(|changes| changes.files.get(index)).map(|file| file.rows.start) {
            self.pager.go(Motion::Jump(row));
        }
    }

    /// The list of files where there is room for it, and the hunks.
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, comments: &[Comment]) {
        let (list, hunks) = split_left(area, if area.width < 110 { 0 } else { (area.width / 4).min(48) });
        self.draw_hunks(canvas, hunks, comments, true);
        let (theme, files) = (canvas.theme, self.changes().map_or(&[][..], |changes| &changes.files));
        let inner = canvas.panel(list, vec![span(counted(files.len(), "file"), theme.strong)], vec![], false);
        let current = self.changes().map_or(0, |changes| changes.index_at(self.pager.cursor.unwrap_or(0)));
        canvas.list(inner, files.len(), current, |_, index| {
            choice(listed(&files[index], theme), index, index == current, theme)
        });
    }

    pub fn draw_hunks(&mut self, canvas: &mut Canvas<'_>, area: Rect, comments: &[Comment], focused: bool) {
        let theme = canvas.theme;
        canvas.target(area, Target::Diff);
        let loaded = self.changes.as_ref().and_then(Later::get);
        let Some(Ok(changes)) = loaded.filter(|loaded| loaded.as_ref().is_ok_and(|changes| !changes.files.is_empty()))
        else {
            let inner = canvas.panel(area, vec![span("Diff", theme.strong)], vec![], focused);
            let mut notice = Document::new(theme);
            match loaded {
                None => notice.prose("Reading the diff…", theme.muted),
                Some(Ok(_)) => notice.prose("Nothing has changed yet.", theme.muted),
                Some(Err(error)) => notice.prose(&format!("Cannot read the diff: {error}"), theme.rejected),
            }
            return canvas.paras(inner, &notice.paras);
        };
        let title = span(if self.since_review { "Since the last review" } else { "Diff" }, theme.strong);
        let sum = |lines: fn(&File) -> usize| changes.files.iter().map(lines).sum();
        let inner =
            canvas.panel(area, vec![title], tally(sum(|file| file.added), sum(|file| file.removed), theme), focused);
        self.pager.draw(canvas, inner, &Hunks { changes, syntax: &self.syntax, comments, theme });
        if let Some(row) = self.pager.cursor.filter(|_| focused) {
            let marked: Vec<Rect> =
                canvas.targets.iter().filter(|(_, at)| *at == Target::DiffRow(row)).map(|(at, _)| *at).collect();
            marked.into_iter().for_each(|at| canvas.repeat(Rect { x: at.x - 1, width: 1, ..at }, "▌", theme.focus));
            let file = changes.index_at(row);
            let place = format!(" {}/{} {} ", file + 1, changes.files.len(), changes.files[file].path);
            canvas.line(
                Rect { y: inner.bottom(), height: 1, width: inner.width * 2 / 3, ..inner },
                [span(place, theme.muted)],
            );
        }

        // One block at a time, so that fast scrolling leaves no queue behind it.
        let missing =
            self.pager.shown.clone().map(|row| block_of(changes, row)).find(|block| !self.syntax.contains_key(block));
        if let Some(block) = missing.filter(|_| self.syntax.values().all(|block| block.get().is_some())) {
            let file = changes.file_at(block);
            let rows = block..file.rows.end.min(block + BLOCK);
            let lines: Vec<String> =
                rows.map(|row| plain(file.kept(row).map_or("", |code| code.text)).content.into_owned()).collect();
            let path = file.path.clone();
            if self.syntax.len() >= MOST_BLOCKS {
                self.syntax.clear();
            }
            self.syntax.insert(block, Later::start(&mut canvas.effects, move || highlight::syntax(&path, &lines)));
        }
    }
}

fn block_of(changes: &Changes, row: usize) -> usize {
    row - (row - changes.file_at(row).rows.start) % BLOCK
}

/// A file on one row, its folders dimmed.
pub fn listed(file: &File, theme: &Theme) -> Para {
    let (folders, name) = folders_and_name(&file.path);
    let path = Para::new([plain(name), span(format!(" {folders}"), theme.muted)]);
    labelled(path, file, theme).fit(Fit::Clip)
}

/// A file's name between what has happened to it and how much.
fn labelled(name: Para, file: &File, theme: &Theme) -> Para {
    let letter = match file.status {
        Status::Added => span("A ", theme.added),
        Status::Modified => span("M ", theme.warning),
        Status::Deleted => span("D ", theme.removed),
    };
    name.lead([letter]).tail(tally(file.added, file.removed, theme))
}

struct Hunks<'a> {
    changes: &'a Changes,
    syntax: &'a HashMap<usize, Later<Vec<Tokens>>>,
    comments: &'a [Comment],
    theme: &'a Theme,
}

impl Source for Hunks<'_> {
    fn count(&self) -> usize {
        self.changes.rows()
    }

    /// Without laying the row out, which for a whole diff at every key of a search would be felt.
    fn matches(&self, row: usize, pattern: &Regex) -> bool {
        let file = self.changes.file_at(row);
        match file.row(row) {
            Row::Heading => pattern.is_match(&file.path),
            Row::Note(text) | Row::Line(Code { text, .. }) => pattern.is_match(text),
            Row::Gap => false,
        }
    }

    fn section(&self, row: usize) -> Cow<'_, [Para]> {
        let (theme, file) = (self.theme, self.changes.file_at(row));
        let para = match file.row(row) {
            Row::Gap => Para::default(),
            Row::Note(note) => Para::new([span(note, theme.hunk)]).indent(7).fit(Fit::Clip),
            Row::Line(line) => self.line(row, &line),
            Row::Heading => {
                labelled(Para::new([span(&file.path, theme.strong)]), file, theme).fit(Fit::Rule(theme.border))
            }
        };
        let mut document = Document::new(theme);
        document.push(Para { target: Some(Target::DiffRow(row)), ..para });
        let belongs_here = |comment: &&Comment| match file.kept(row) {
            Some(line) => line.number == comment.line,
            // A file with no new text has its comments under its heading.
            None => row == file.rows.start && file.rows.clone().all(|row| file.kept(row).is_none()),
        };
        for comment in self.comments.iter().filter(|comment| comment.file == file.path).filter(belongs_here) {
            let margin = Para::default().margin(span("     ┃ ", theme.person));
            document.lines(
                &format!("You → {}", comment.item.as_deref().unwrap_or("Face")),
                theme.person.bold(),
                margin.clone(),
            );
            document.lines(&comment.text, Style::new(), margin);
        }
        document.paras.into()
    }
}

impl Hunks<'_> {
    fn line(&self, row: usize, line: &Code<'_>) -> Para {
        let theme = self.theme;
        let sign = line.kind.sign();
        let (mark, fill, word) = match line.kind {
            LineKind::Added => (theme.added, theme.added_line, theme.added_word),
            LineKind::Removed => (theme.removed, theme.removed_line, theme.removed_word),
            LineKind::Context => (theme.muted, theme.context, Style::new()),
        };
        let shown = &line.text[..line.text.floor_char_boundary(2000)];
        let mut body: Vec<Span> = vec![plain(shown)];
        let changed = line.twin.map(|twin| highlight::changed_words(&body[0].content, &plain(twin).content));
        let block = block_of(self.changes, row);
        if let Some(tokens) = self.syntax.get(&block).and_then(|tokens| tokens.get()?.get(row - block)) {
            body = restyle(&body, tokens.iter().map(|(range, role)| (range.clone(), role(theme))));
        }
        body = restyle(&body, changed.into_iter().flatten().map(|range| (range, word)));
        if shown.len() < line.text.len() {
            body.push(span(format!(" [{} more bytes]", line.text.len() - shown.len()), theme.warning));
        }
        Para { fill, ..Para::new(body).lead([span(format!("{:>4} {sign} ", line.number), mark)]).fit(Fit::Glyphs) }
    }
}
