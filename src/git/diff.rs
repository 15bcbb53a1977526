//! Line diffs between commits: as text, as hunks for one file at a time, and undone one hunk at a time.

use std::ops::Range;
use std::path::{Path, PathBuf};

use git2::{DiffFindOptions, DiffFormat, DiffOptions, Patch};

use super::error::Result;
use super::repo::{Objects, Repo, text};
use super::trees::{Change, Entry, Status};

/// A file larger than this is shown as binary.
const LARGEST_TEXT: usize = 32 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileDiff {
    /// Binary or too large to compare, and so without hunks.
    pub binary: bool,
    pub hunks: Vec<Hunk>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// `@@ -1,3 +1,4 @@ fn name`
    pub header: String,
    pub old_start: u32,
    pub old_lines: u32,
    pub new_start: u32,
    pub new_lines: u32,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    /// Line numbers count from 1.
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// Without its line ending.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl LineKind {
    /// What the line starts with in a unified diff.
    pub fn sign(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddedLine {
    pub path: PathBuf,
    pub number: u32,
    pub text: String,
}

impl FileDiff {
    pub fn lines(&self, kind: LineKind) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines).filter(move |line| line.kind == kind)
    }
}

impl Change {
    /// Git's mode before and after, if it differs: the file has become a program or a link, or ceased to be one.
    pub fn modes(&self) -> Option<(i32, i32)> {
        Some((self.old?.mode, self.new?.mode)).filter(|(old, new)| old != new)
    }
}

impl Repo {
    /// The hunks of one of [`Repo::changes`], with `context` unchanged lines around each.
    pub fn file_diff(&self, change: &Change, context: u32) -> Result<FileDiff> {
        let objects = self.objects()?;
        let (Some(old), Some(new)) = (objects.diffable(change.old)?, objects.diffable(change.new)?) else {
            return Ok(FileDiff { binary: true, hunks: Vec::new() });
        };
        Ok(FileDiff { binary: false, hunks: hunks_between(&old, &new, context)? })
    }

    /// A unified diff with renames found, whatever the user's `diff.*` settings.
    pub fn diff_text(&self, from: &str, to: &str) -> Result<String> {
        let changes = self.changes(from, to)?;
        if changes.is_empty() {
            return Ok(String::new());
        }
        let objects = self.objects()?;
        let mut options = DiffOptions::new();
        options.old_prefix("a/")?.new_prefix("b/")?.id_abbrev(8).context_lines(3).indent_heuristic(true);
        options.max_size(LARGEST_TEXT as i64).disable_pathspec_match(true);
        for change in &changes {
            options.pathspec(change.path.as_path())?;
        }
        let (from, to) = (objects.tree(from)?, objects.tree(to)?);
        let mut diff = objects.diff_tree_to_tree(Some(&from), Some(&to), Some(&mut options))?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
        let mut patch = Vec::new();
        diff.print(DiffFormat::Patch, |_, _, line| {
            if let origin @ ('+' | '-' | ' ') = line.origin() {
                patch.push(origin as u8);
            }
            patch.extend_from_slice(line.content());
            true
        })?;
        Ok(text(&patch))
    }

    /// Every line of text that `to` adds.
    pub fn added_lines(&self, from: &str, to: &str) -> Result<Vec<AddedLine>> {
        let mut added = Vec::new();
        for change in self.changes(from, to)?.iter().filter(|change| change.status != Status::Deleted) {
            let lines = self.file_diff(change, 0)?.hunks.into_iter().flat_map(|hunk| hunk.lines);
            added.extend(lines.filter_map(|line| {
                line.new.map(|number| AddedLine { path: change.path.clone(), number, text: line.text })
            }));
        }
        Ok(added)
    }

    /// `tree`, which is the new side of `change`, with one of its hunks undone.
    pub fn revert_hunk(&self, tree: &str, change: &Change, hunk: &Hunk) -> Result<String> {
        let objects = self.objects()?;
        let restored = match (change.old, change.new) {
            (Some(old), Some(new)) if old.is_file() && new.is_file() => {
                let (before, after) = (objects.find_blob(old.id)?, objects.find_blob(new.id)?);
                let [before, mut after] = [before.content(), after.content()]
                    .map(|content| content.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
                let original = &before[span(hunk.old_start, hunk.old_lines)];
                after.splice(span(hunk.new_start, hunk.new_lines), original.iter().copied());
                Some(Entry { id: objects.blob(&after.concat())?, ..new })
            }
            _ => change.old,
        };
        Ok(objects.edit(&objects.tree(tree)?, vec![(&change.path, restored)])?.to_string())
    }

    /// The item that last wrote line `line` of `path` as it is at `tip`. For a line that no item wrote, or with no
    /// line, the item that last changed the file after `base`.
    pub fn line_owner(
        &self,
        base: &str,
        tip: &str,
        path: impl AsRef<Path>,
        line: Option<u32>,
    ) -> Result<Option<String>> {
        let (path, mut line, mut last_to_change) = (path.as_ref(), line, None);
        for landed in self.commits_since(base, tip)? {
            let changes = self.changes(&landed.parent, &landed.commit)?;
            let Some(change) = changes.iter().find(|change| change.path == path) else { continue };
            last_to_change = last_to_change.or(landed.item.clone());
            let Some(number) = line else { continue };
            let diff = self.file_diff(change, 0)?;
            if diff.lines(LineKind::Added).any(|added| added.new == Some(number)) {
                return Ok(landed.item.or(last_to_change));
            }
            let above = diff.hunks.iter().filter(|hunk| hunk.new_start < number);
            line = Some(above.fold(number, |number, hunk| number + hunk.old_lines - hunk.new_lines));
        }
        Ok(last_to_change)
    }
}

impl Objects<'_> {
    /// One side of a change as text; `None` if it is binary or too large.
    pub fn diffable(&self, entry: Option<Entry>) -> Result<Option<Vec<u8>>> {
        let Some(entry) = entry else { return Ok(Some(Vec::new())) };
        if entry.is_submodule() {
            return Ok(Some(format!("Subproject commit {}\n", entry.id).into_bytes()));
        }
        if self.odb()?.read_header(entry.id)?.0 > LARGEST_TEXT {
            return Ok(None);
        }
        let blob = self.find_blob(entry.id)?;
        // git's own rule: a NUL in the first 8,000 bytes.
        let binary = blob.content()[..blob.size().min(8000)].contains(&0);
        Ok((!binary).then(|| blob.content().to_vec()))
    }
}

/// A hunk's lines, counted from 0. An empty side names the line before the gap.
fn span(start: u32, count: u32) -> Range<usize> {
    let first = (start - count.min(1)) as usize;
    first..first + count as usize
}

/// The hunks that turn one text into the other, with `context` unchanged lines around each.
pub fn hunks_between(old: &[u8], new: &[u8], context: u32) -> Result<Vec<Hunk>> {
    let mut options = DiffOptions::new();
    options.context_lines(context).indent_heuristic(true).force_text(true);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?;
    (0..patch.num_hunks()).map(|index| read_hunk(&patch, index)).collect()
}

fn read_hunk(patch: &Patch<'_>, index: usize) -> Result<Hunk> {
    let (hunk, count) = patch.hunk(index)?;
    let mut lines = Vec::with_capacity(count);
    for position in 0..count {
        let line = patch.line_in_hunk(index, position)?;
        let kind = match line.origin() {
            ' ' => LineKind::Context,
            '+' => LineKind::Added,
            '-' => LineKind::Removed,
            _ => continue,
        };
        lines.push(Line { kind, old: line.old_lineno(), new: line.new_lineno(), text: without_ending(line.content()) });
    }
    Ok(Hunk {
        header: without_ending(hunk.header()),
        old_start: hunk.old_start(),
        old_lines: hunk.old_lines(),
        new_start: hunk.new_start(),
        new_lines: hunk.new_lines(),
        lines,
    })
}

fn without_ending(line: &[u8]) -> String {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    text(line.strip_suffix(b"\r").unwrap_or(line))
}
