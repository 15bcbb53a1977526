//! Comparing and editing trees in memory, in time that grows with the change and not with the repository.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use git2::{Oid, Tree, TreeEntry};

use super::error::{Result, found};
use super::repo::{Objects, Repo, path_from};

const FOLDER: i32 = 0o040000;
pub(super) const FILE: i32 = 0o100644;
const SYMLINK: i32 = 0o120000;
const SUBMODULE: i32 = 0o160000;

/// What a tree holds at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub id: Oid,
    pub mode: i32,
}

impl Entry {
    pub fn of(entry: &TreeEntry<'_>) -> Self {
        Self { id: entry.id(), mode: entry.filemode() }
    }

    pub fn is_folder(&self) -> bool {
        self.mode == FOLDER
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE
    }

    pub fn is_file(&self) -> bool {
        ![FOLDER, SYMLINK, SUBMODULE].contains(&self.mode)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Added,
    Modified,
    Deleted,
}

/// One path that differs between two trees. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    pub status: Status,
    pub(super) old: Option<Entry>,
    pub(super) new: Option<Entry>,
}

#[derive(Default)]
pub(super) struct Comparison {
    pub changes: Vec<Change>,
    /// The new side's trees that differ, its root included.
    pub new_trees: Vec<Oid>,
}

/// A path and what to put there; `None` removes it.
pub(super) type Edit<'a> = (&'a Path, Option<Entry>);

impl Repo {
    /// The paths that differ, in order.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let objects = self.objects()?;
        Ok(objects.compare(Some(&objects.tree(from)?), Some(&objects.tree(to)?))?.changes)
    }

    /// `tree` with these files or folders as they are in `from`: a path that `from` lacks is removed.
    pub fn take_paths(&self, tree: &str, from: &str, paths: &[impl AsRef<Path>]) -> Result<String> {
        let objects = self.objects()?;
        let source = objects.tree(from)?;
        let edits = paths.iter().map(|path| Ok((path.as_ref(), entry_at(&source, path.as_ref())?)));
        Ok(objects.edit(&objects.tree(tree)?, edits.collect::<Result<_>>()?)?.to_string())
    }

    /// `tree` with `content` in the file at `path`, which keeps its mode.
    pub fn with_file(&self, tree: &str, path: impl AsRef<Path>, content: &[u8]) -> Result<String> {
        let objects = self.objects()?;
        let (tree, path) = (objects.tree(tree)?, path.as_ref());
        let mode = entry_at(&tree, path)?.filter(Entry::is_file).map_or(FILE, |entry| entry.mode);
        Ok(objects.edit(&tree, vec![(path, Some(Entry { id: objects.blob(content)?, mode }))])?.to_string())
    }
}

pub(super) fn entry_at(tree: &Tree<'_>, path: &Path) -> Result<Option<Entry>> {
    Ok(found(tree.get_path(path))?.as_ref().map(Entry::of))
}

impl Objects<'_> {
    pub fn compare(&self, old: Option<&Tree<'_>>, new: Option<&Tree<'_>>) -> Result<Comparison> {
        let mut comparison = Comparison::default();
        self.compare_folder(Path::new(""), old.map(Tree::id), new.map(Tree::id), &mut comparison)?;
        Ok(comparison)
    }

    fn compare_folder(&self, folder: &Path, old: Option<Oid>, new: Option<Oid>, into: &mut Comparison) -> Result<()> {
        if old == new {
            return Ok(());
        }
        into.new_trees.extend(new);
        let mut names: BTreeMap<Vec<u8>, [Option<Entry>; 2]> = BTreeMap::new();
        for (side, id) in [old, new].into_iter().enumerate() {
            let Some(id) = id else { continue };
            for entry in &self.find_tree(id)? {
                names.entry(entry.name_bytes().to_vec()).or_default()[side] = Some(Entry::of(&entry));
            }
        }
        for (name, sides) in names.into_iter().filter(|(_, [old, new])| old != new) {
            let path = folder.join(path_from(&name));
            let [old, new] = sides.map(|side| side.filter(|entry| !entry.is_folder()));
            let status = match (old, new) {
                (None, None) => None,
                (None, Some(_)) => Some(Status::Added),
                (Some(_), None) => Some(Status::Deleted),
                (Some(_), Some(_)) => Some(Status::Modified),
            };
            into.changes.extend(status.map(|status| Change { path: path.clone(), status, old, new }));
            let [old, new] = sides.map(|side| side.filter(Entry::is_folder).map(|entry| entry.id));
            self.compare_folder(&path, old, new, into)?;
        }
        Ok(())
    }

    pub fn edit(&self, tree: &Tree<'_>, edits: Vec<Edit<'_>>) -> Result<Oid> {
        self.edit_folder(Some(tree.id()), edits)?.map_or_else(|| self.empty_tree(), Ok)
    }

    pub fn empty_tree(&self) -> Result<Oid> {
        Ok(self.treebuilder(None)?.write()?)
    }

    /// `None` when nothing is left in the folder.
    fn edit_folder(&self, folder: Option<Oid>, edits: Vec<Edit<'_>>) -> Result<Option<Oid>> {
        let folder = folder.map(|id| self.find_tree(id)).transpose()?;
        let mut builder = self.treebuilder(folder.as_ref())?;
        let mut by_name: BTreeMap<&OsStr, Vec<Edit<'_>>> = BTreeMap::new();
        for (path, entry) in edits {
            let mut parts = path.iter();
            if let Some(name) = parts.next() {
                by_name.entry(name).or_default().push((parts.as_path(), entry));
            }
        }
        for (name, edits) in by_name {
            let before = builder.get(name)?.as_ref().map(Entry::of);
            let (here, below): (Vec<_>, Vec<_>) = edits.into_iter().partition(|(rest, _)| rest.as_os_str().is_empty());
            let mut after = here.last().map_or(before, |(_, entry)| *entry);
            if !below.is_empty() {
                let inner = self.edit_folder(after.filter(Entry::is_folder).map(|entry| entry.id), below)?;
                // Removing `a/b` leaves a file `a` alone; adding `a/b` replaces it.
                after = inner.map(|id| Entry { id, mode: FOLDER }).or(after.filter(|entry| !entry.is_folder()));
            }
            match after {
                Some(entry) => drop(builder.insert(name, entry.id, entry.mode)?),
                None if before.is_some() => builder.remove(name)?,
                None => {}
            }
        }
        Ok((!builder.is_empty()).then(|| builder.write()).transpose()?)
    }
}
