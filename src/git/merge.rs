//! Three-way merges in memory. No worktree is ever left in the middle of one.

use std::path::{Path, PathBuf};

use git2::{FileFavor, Index, IndexConflict, IndexEntry, MergeFileInput, MergeFileOptions};

use super::error::Result;
use super::repo::{Objects, Repo, path_from};
use super::trees::{Edit, Entry, entry_at};

const OURS: &str = "the mission branch";
const THEIRS: &str = "this item";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The merged tree. Each conflict says what it holds at that path.
    pub tree: String,
    /// Empty when the merge is clean.
    pub conflicts: Vec<Conflict>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub path: PathBuf,
    pub kind: ConflictKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictKind {
    Lines,
    Whole,
    OnlyOurs,
    OnlyTheirs,
    Moved,
    FileAndFolder,
}

impl std::fmt::Display for Conflict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.kind {
            ConflictKind::Lines => "both sides changed the same lines, which are between conflict markers",
            ConflictKind::Whole => "both sides changed it and it has no lines to merge; it holds this item's version",
            ConflictKind::OnlyOurs => "this item deleted or moved it; it holds the mission branch's version",
            ConflictKind::OnlyTheirs => "the mission branch deleted or moved it; it holds this item's version",
            ConflictKind::Moved => "both sides moved or deleted it, in different ways",
            ConflictKind::FileAndFolder => "one side has a file here and the other a folder; the file is now `*~file`",
        };
        write!(f, "{}: {what}", self.path.display())
    }
}

impl Repo {
    /// Merges what `theirs` (the item) changed since `base` into `ours` (the mission branch).
    pub fn merge(&self, base: &str, ours: &str, theirs: &str) -> Result<Merge> {
        let objects = self.objects()?;
        let (base, ours, theirs) = (objects.tree(base)?, objects.tree(ours)?, objects.tree(theirs)?);
        if base.id() == ours.id() {
            return Ok(Merge { tree: theirs.id().to_string(), conflicts: Vec::new() });
        }
        let mut index = objects.merge_trees(&base, &ours, &theirs, None)?;
        let mut settled = self.take_conflicts(&mut index)?;
        let clean = objects.find_tree(index.write_tree_to(&objects)?)?;
        let paths: Vec<PathBuf> = settled.iter().map(|(conflict, _)| conflict.path.clone()).collect();
        let mut kept = Vec::new();
        for (conflict, entry) in settled.iter_mut().filter(|(_, entry)| entry.is_some()) {
            let mut path = conflict.path.clone();
            let holds_others = paths.iter().any(|other| *other != path && other.starts_with(&path));
            if holds_others || entry_at(&clean, &path)?.is_some_and(|entry| entry.is_folder()) {
                conflict.kind = ConflictKind::FileAndFolder;
                path.as_mut_os_string().push("~file");
            }
            kept.push((path, *entry));
        }
        let edits: Vec<Edit<'_>> = kept.iter().map(|(path, entry)| (path.as_path(), *entry)).collect();
        let tree = objects.edit(&clean, edits)?.to_string();
        Ok(Merge { tree, conflicts: settled.into_iter().map(|(conflict, _)| conflict).collect() })
    }

    /// The files in which `to` adds a conflict marker that [`Repo::merge`] wrote.
    pub fn unresolved(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        let markers = [format!("<<<<<<< {OURS}"), format!(">>>>>>> {THEIRS}")];
        // A formatter may indent a marker, or space it out.
        let is_marker = |line: &str| markers.iter().any(|marker| ink(marker).eq(ink(line)));
        let added = self.added_lines(from, to)?.into_iter();
        let mut paths: Vec<PathBuf> = added.filter(|line| is_marker(&line.text)).map(|line| line.path).collect();
        paths.dedup();
        Ok(paths)
    }
}

fn ink(line: &str) -> impl Iterator<Item = u8> {
    line.bytes().filter(|byte| !byte.is_ascii_whitespace())
}

impl Repo {
    /// Removes the conflicts from `index`, and gives what each path should hold instead.
    fn take_conflicts(&self, index: &mut Index) -> Result<Vec<(Conflict, Option<Entry>)>> {
        let objects = self.objects()?;
        let conflicts: Vec<IndexConflict> = index.conflicts()?.collect::<Result<_, _>>()?;
        let mut settled = Vec::new();
        for IndexConflict { ancestor, our, their } in conflicts {
            let sides = [ancestor, our, their];
            let Some(path) = sides.iter().flatten().next().map(|side| path_from(&side.path).to_owned()) else {
                continue;
            };
            index.conflict_remove(&path)?;
            let as_entry = |side: &IndexEntry| Entry { id: side.id, mode: side.mode as i32 };
            let (kind, entry) = match sides.each_ref().map(|side| side.as_ref().map(as_entry)) {
                [base, Some(ours), Some(theirs)] => {
                    let favor = self.favor(&path)?;
                    match (objects.merge_lines(&path, base, [ours, theirs], favor)?, sides) {
                        (Some(Entry { id, mode }), [_, Some(ours), _]) if favor == FileFavor::Union => {
                            index.add(&IndexEntry { id, mode: mode as u32, flags: 0, ..ours })?;
                            continue;
                        }
                        (Some(marked), _) => (ConflictKind::Lines, Some(marked)),
                        (None, _) => (ConflictKind::Whole, Some(theirs)),
                    }
                }
                [_, ours @ Some(_), None] => (ConflictKind::OnlyOurs, ours),
                [_, None, theirs @ Some(_)] => (ConflictKind::OnlyTheirs, theirs),
                [_, None, None] => (ConflictKind::Moved, None),
            };
            settled.push((Conflict { path, kind }, entry));
        }
        Ok(settled)
    }

    /// Changelogs often ask for `merge=union`. The attribute is read from the user's checkout, where no agent sets it.
    fn favor(&self, path: &Path) -> Result<FileFavor> {
        let answer = self.git("check-attr").args(["-z", "merge", "--"]).arg(path).run()?;
        Ok(if answer.ends_with(b"\0merge\0union\0") { FileFavor::Union } else { FileFavor::Normal })
    }
}

impl Objects<'_> {
    /// The merged file, with markers where `favor` leaves a conflict; `None` unless both sides are text files.
    fn merge_lines(
        &self,
        path: &Path,
        base: Option<Entry>,
        sides: [Entry; 2],
        favor: FileFavor,
    ) -> Result<Option<Entry>> {
        let [ours, theirs] = sides;
        let texts = (self.diffable(base)?, self.diffable(Some(ours))?, self.diffable(Some(theirs))?);
        let (Some(base_text), Some(our_text), Some(their_text)) = texts else { return Ok(None) };
        if !(ours.is_file() && theirs.is_file()) {
            return Ok(None);
        }
        let mut inputs = [MergeFileInput::new(), MergeFileInput::new(), MergeFileInput::new()];
        for (input, text) in inputs.iter_mut().zip([&base_text, &our_text, &their_text]) {
            input.content(text).path(path)?;
        }
        let mut options = MergeFileOptions::new();
        options.our_label(OURS)?.their_label(THEIRS)?.favor(favor);
        let merged = git2::merge_file(&inputs[0], &inputs[1], &inputs[2], Some(&mut options))?;
        let mode = if base.is_some_and(|base| base.mode == theirs.mode) { ours.mode } else { theirs.mode };
        Ok(Some(Entry { id: self.blob(merged.content())?, mode }))
    }
}
