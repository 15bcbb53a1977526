//! Checkpoints: commits that keep a maker's work under `refs/rivals/`, and never land.

use std::fs::File;
use std::io;
use std::path::Path;

use git2::{Oid, Signature};

use super::error::{At, Result, found};
use super::repo::{Objects, Repo};
use crate::process::write_back;

impl Repo {
    /// Commits `tree` on `parent` and points `reference` at it. Whatever the ref held stays reachable, if need be as a
    /// second parent. If `tree` is the parent's own, the result is `parent` and nothing is written.
    ///
    /// The commit is on disk when this returns, so a journal line may name it.
    pub fn checkpoint(&self, reference: &str, parent: &str, tree: &str, message: &str) -> Result<String> {
        let objects = self.objects()?;
        let (parent, tree) = (objects.commit_at(parent)?, objects.tree(tree)?);
        if parent.tree_id() == tree.id() {
            return Ok(parent.id().to_string());
        }
        let previous = found(objects.refname_to_id(reference))?;
        let mut parents = vec![parent.clone()];
        if let Some(previous) = previous.filter(|&id| id != parent.id()) {
            let previous = objects.find_commit(previous)?;
            if previous.tree_id() == tree.id() && previous.parent_ids().next() == Some(parent.id()) {
                return Ok(previous.id().to_string());
            }
            if !objects.graph_descendant_of(parent.id(), previous.id())? {
                parents.push(previous);
            }
        }
        let author = Signature::now("rivals", "rivals@localhost")?;
        let message = message.replace('\0', "");
        let commit = objects.commit(None, &author, &author, &message, &tree, &parents.iter().collect::<Vec<_>>())?;
        objects.write_out(commit)?;
        self.move_ref(reference, previous, commit)?;
        Ok(commit.to_string())
    }
}

impl Objects<'_> {
    /// Sends a commit's new objects to the disk, ahead of the ref that will name them. As with git's
    /// `core.fsyncMethod=batch`, one later sync (the ref's) then makes them all durable.
    pub fn write_out(&self, commit: Oid) -> Result<()> {
        let commit = self.find_commit(commit)?;
        let before = commit.parents().next().map(|parent| parent.tree()).transpose()?;
        let new = self.compare(before.as_ref(), Some(&commit.tree()?))?;
        let blobs = new.changes.iter().filter_map(|change| change.new).map(|entry| entry.id);
        let ids: Vec<Oid> = blobs.chain(new.new_trees).chain([commit.id()]).collect();
        let folder = self.commondir().join("objects");
        for batch in ids.chunks(32) {
            // An object with no file of its own is in a pack, and git syncs those.
            let files: Vec<File> = batch.iter().filter_map(|id| open_loose(&folder, *id).ok()).collect();
            write_back(&files).at(&folder)?;
        }
        Ok(())
    }
}

fn open_loose(folder: &Path, id: Oid) -> io::Result<File> {
    let hex = id.to_string();
    File::open(folder.join(&hex[..2]).join(&hex[2..]))
}
