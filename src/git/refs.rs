//! Branches and refs, which only ever move by compare-and-swap.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use git2::{ErrorCode, Oid, Repository};

use super::error::{At, Error, Result, found};
use super::folder;
use super::repo::{Repo, head_branch, open_bare, path_bytes, path_from, text};
use crate::mission::CHECKPOINTS;

/// How long another program may hold a ref's lock before that is an error. git itself waits 100 ms.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_UPDATE: Duration = Duration::from_secs(2);

impl Repo {
    /// `name`, or else `name-2`, `name-3`, ...: the first that is not `taken`, and for which neither the branch
    /// `rivals/<name>` nor checkpoints exist. A remote's branch counts, since the mission's could not be pushed over it.
    pub fn free_name(&self, name: &str, taken: impl Fn(&str) -> bool) -> Result<String> {
        let objects = self.objects()?;
        let mut used = HashSet::new();
        for glob in ["refs/heads/rivals/*", &format!("{CHECKPOINTS}*"), "refs/remotes/*/rivals/*"] {
            for reference in objects.references_glob(glob)? {
                // Lower case, since refs are files and some file systems ignore case.
                let name = text(reference?.name_bytes()).to_lowercase();
                let rest = name.split_once("/rivals/").map_or("", |(_, rest)| rest);
                used.extend(rest.split('/').next().map(str::to_owned));
            }
        }
        let mut candidates = std::iter::once(name.to_owned()).chain((2u64..).map(|number| format!("{name}-{number}")));
        Ok(candidates.find(|name| !used.contains(&name.to_lowercase()) && !taken(name)).expect("candidates never end"))
    }

    /// Creates a branch at `commit`. Safe to repeat: one that is there already is left alone.
    pub fn create_branch(&self, branch: &str, commit: &str) -> Result<()> {
        match self.branch_tip(branch)? {
            Some(tip) if tip == commit => Ok(()),
            Some(_) => Err(Error::BranchTaken(branch.to_owned())),
            None => self.move_ref(&branch_ref(branch), None, self.objects()?.id(commit)?),
        }
    }

    /// The commit that a branch points at; `None` if there is no such branch.
    pub fn branch_tip(&self, branch: &str) -> Result<Option<String>> {
        Ok(found(self.objects()?.refname_to_id(&branch_ref(branch)))?.map(|id| id.to_string()))
    }

    /// Moves a branch from `from` to `to`. Fails with [`Error::CheckedOut`], [`Error::Locked`], [`Error::Moved`] or
    /// [`Error::BranchMissing`], having changed nothing. Safe to repeat.
    pub fn advance(&self, branch: &str, from: &str, to: &str) -> Result<()> {
        if self.branch_tip(branch)?.as_deref() == Some(to) {
            return Ok(());
        }
        if let Some(path) = self.checked_out_at(branch)? {
            return Err(Error::CheckedOut { branch: branch.to_owned(), path });
        }
        let objects = self.objects()?;
        self.move_ref(&branch_ref(branch), Some(objects.id(from)?), objects.id(to)?).or_else(|error| {
            Err(match self.branch_tip(branch)? {
                None => Error::BranchMissing(branch.to_owned()),
                Some(tip) if tip != from => Error::Moved { branch: branch.to_owned(), tip },
                Some(_) => error,
            })
        })
    }

    /// The checkout, if any, that is on `branch` or is rebasing it.
    fn checked_out_at(&self, branch: &str) -> Result<Option<PathBuf>> {
        let common = self.common_dir();
        let main = Repository::open(common)?;
        if let Some(root) = main.workdir()
            && is_on(&main, branch)?
        {
            return Ok(Some(root.components().collect()));
        }
        for linked in folder::entries(&common.join("worktrees")) {
            // A worktree that was deleted, or is half made, holds nothing.
            let Ok(link) = fs::read(linked.join("gitdir")) else { continue };
            let link = linked.join(path_from(link.trim_ascii_end()));
            if link.exists() && open_bare(&linked).and_then(|worktree| is_on(&worktree, branch)).unwrap_or(false) {
                return Ok(link.parent().map(Path::to_owned));
            }
        }
        Ok(None)
    }

    /// Sets a ref that holds `from` (or is absent) to `to`, and syncs it.
    pub(super) fn move_ref(&self, reference: &str, from: Option<Oid>, to: Oid) -> Result<()> {
        let objects = self.objects()?;
        let tables = self.common_dir().join("reftable/tables.list");
        let reftable = tables.exists();
        let file = if reftable { tables } else { self.common_dir().join(reference) };
        let lock = file.with_added_extension("lock");
        let started = Instant::now();
        loop {
            let outcome = self.taking_turns(&lock, || match from {
                Some(from) => objects.reference_matching(reference, to, true, from, "rivals").map(drop),
                None => objects.reference(reference, to, false, "rivals").map(drop),
            })?;
            match outcome {
                Ok(()) => return sync(&file, reftable),
                Err(error) if error.code() != ErrorCode::Locked && !lock.exists() => return Err(error.into()),
                Err(_) if started.elapsed() < LOCK_PATIENCE => std::thread::sleep(LOCK_PATIENCE / 50),
                // Nobody else writes checkpoints, so a lock that lasts there is stale.
                Err(_) if !reftable && reference.starts_with(CHECKPOINTS) && lock.exists() => folder::remove(&lock)?,
                Err(error) => {
                    let message = error.message().trim_end_matches([':', ' ']).to_owned();
                    return Err(Error::Locked { reference: reference.to_owned(), lock, message });
                }
            }
        }
    }

    /// Runs `update`, which takes git's `lock`, while no other thread or engine does.
    ///
    /// Meanwhile a note names that lock. A note that is still there at the next turn is from a step that was cut off,
    /// so a lock made just after it is our own and is removed. Any other lock is another program's.
    fn taking_turns<T>(&self, lock: &Path, update: impl FnOnce() -> T) -> Result<T> {
        let path = self.common_dir().join("rivals/moving");
        let note = folder::open_to_write(&path)?;
        note.lock().at(&path)?;
        remove_left_locks(&path)?;
        folder::overwrite(&path, path_bytes(lock))?;
        let outcome = update();
        note.set_len(0).and_then(|()| note.unlock()).at(&path)?;
        Ok(outcome)
    }
}

fn remove_left_locks(note: &Path) -> Result<()> {
    let named = PathBuf::from(OsString::from_vec(fs::read(note).at(note)?));
    // A reftable update may go on to compact the tables, and locks each of them.
    let tables = named.parent().filter(|_| named.ends_with("reftable/tables.list.lock"));
    let locks = tables.map_or_else(|| vec![named.clone()], folder::entries);
    let written = |path: &Path| path.metadata().and_then(|meta| meta.modified()).ok();
    let follows_note = |lock: &Path| Some(written(lock)?.duration_since(written(note)?).ok()? < LONGEST_UPDATE);
    let is_ours =
        |lock: &&PathBuf| lock.extension().is_some_and(|end| end == "lock") && follows_note(lock) == Some(true);
    locks.iter().filter(is_ours).try_for_each(|lock| folder::remove(lock))
}

fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

fn is_on(checkout: &Repository, branch: &str) -> Result<bool> {
    let rebasing = ["rebase-merge/head-name", "rebase-apply/head-name"].iter().any(|file| {
        fs::read_to_string(checkout.path().join(file)).is_ok_and(|name| name.trim_end() == branch_ref(branch))
    });
    Ok(rebasing || head_branch(checkout)?.as_deref() == Some(branch))
}

/// Syncs a ref's file or, for a reftable's list, the newest table too.
fn sync(file: &Path, reftable: bool) -> Result<()> {
    let list = if reftable { fs::read_to_string(file).at(file)? } else { String::new() };
    let table = list.lines().last().map(|name| file.with_file_name(name));
    // One that is gone has just been packed by git, which syncs what it packs.
    let present = table.as_deref().into_iter().chain([file]).filter_map(|path| File::open(path).ok());
    present.into_iter().try_for_each(|opened| opened.sync_all().at(file))
}
