//! The pool of slots that all of a repository's missions share.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::error::{At, Error, Result};
use super::folder;
use super::repo::{Repo, digest, lock, path_bytes};
use super::slot::{Known, Slot, Unsaved, private};
use super::workdir::Workdir;
use crate::process::{self, Cancel};

/// A socket's path has about 104 bytes, and Chromium's takes 45 of them below `TMPDIR`.
const LONGEST_TMPDIR: usize = 58;

/// Longer than it takes to end a slot's leftovers.
const UNSAVED_PATIENCE: Duration = Duration::from_secs(10);

/// One mission's door to the pool. Cheap to clone; the locks are on disk, so any number may be open.
#[derive(Clone)]
pub struct Pool(Arc<Place>);

pub(super) struct Place {
    repo: Repo,
    pub state: PathBuf,
    pub folder: PathBuf,
    /// The repository's name, which each worktree's folder takes: some tools name a project after its folder.
    name: String,
    id: String,
    pub mission: String,
    pub copy: Vec<PathBuf>,
    known: Mutex<HashMap<PathBuf, Arc<Mutex<Option<Known>>>>>,
}

/// What `rivals clean` did.
#[derive(Debug, Default)]
pub struct Cleaned {
    pub removed: usize,
    pub bytes: u64,
    /// What was left, and why.
    pub kept: Vec<(PathBuf, String)>,
}

impl Pool {
    /// `state` is rivals' state folder. `copy` is `[worktree] copy`: files or folders of the user's checkout.
    pub fn new(repo: &Repo, state: &Path, mission: &str, copy: &[impl AsRef<Path>]) -> Result<Self> {
        folder::make(state)?;
        let state = state.canonicalize().at(state)?;
        let common = repo.common_dir();
        let named = common.parent().filter(|_| common.ends_with(".git")).map_or(common.file_stem(), Path::file_name);
        let name =
            named.unwrap_or_default().to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let name = Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("project").to_owned();
        let id = digest(path_bytes(common))?;
        let folder = state.join("worktrees").join(format!("{name}-{id}"));
        let (mission, copy) = (mission.to_owned(), copy.iter().map(|path| path.as_ref().to_owned()).collect());
        Ok(Self(Arc::new(Place {
            repo: repo.clone(),
            state,
            folder,
            name,
            id,
            mission,
            copy,
            known: Mutex::default(),
        })))
    }

    /// The slot numbered `prefer` if it is free, else the lowest free one. Never waits, and starts no git. Its files
    /// are whatever was left there until [`Slot::checkout`].
    pub fn claim(&self, prefer: Option<u32>) -> Result<Slot> {
        if let Some(number) = prefer
            && let Some(slot) =
                self.try_numbered(number, |mark| mark.is_none_or(|mark| mark.mission == self.0.mission))?
        {
            return Ok(slot);
        }
        let (number, claim) = self.lowest_free()?;
        let slot = self.slot(&number.to_string(), number, claim)?;
        // The last holder's stash, verdicts and temporary files are no business of the next.
        for leftovers in [&slot.files.agent_dir, &slot.scratch(), &slot.tmp] {
            folder::remove(leftovers)?;
        }
        Ok(slot)
    }

    /// The free slots that hold this mission's unsaved work, as after a crash. See [`Slot::save`].
    pub fn unsaved(&self) -> Result<Vec<Slot>> {
        let ours = |mark: Option<&Unsaved>| mark.is_some_and(|mark| mark.mission == self.0.mission);
        let homes = folder::entries(&self.0.folder);
        let numbers = homes.iter().filter_map(|home| home.file_name()?.to_str()?.parse().ok());
        // A dead engine's child shares its locks until exec, and another engine may be ending leftovers. To pass over
        // the slot would start the maker again without his work.
        let deadline = Instant::now() + UNSAVED_PATIENCE;
        let wait_for = |number: u32| loop {
            let slot = self.try_numbered(number, ours)?;
            let is_ours = || ours(Unsaved::in_slot(&self.0.folder.join(number.to_string())).as_ref());
            if slot.is_some() || !is_ours() || Instant::now() > deadline {
                return Ok(slot);
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        numbers.filter_map(|number| wait_for(number).transpose()).collect()
    }

    /// Ends the processes that a crash left in any of the repository's slots that are not in use.
    pub fn end_leftovers(repo: &Repo, state: &Path) -> Result<()> {
        let pool = Self::new(repo, state, "", &[] as &[&Path])?;
        let locks = folder::entries(&pool.0.locks());
        let once_held = locks.iter().filter(|lock| lock.metadata().is_ok_and(|meta| meta.len() > 0));
        once_held.filter_map(|lock| lock.file_name()?.to_str()).try_for_each(|name| pool.try_lock(name).map(drop))
    }

    /// A slot that starts from nothing, and is deleted when it is dropped.
    pub fn fresh(&self) -> Result<Slot> {
        // It borrows the number and the lock of a slot that no crashed mission is coming back for.
        let (number, claim) = self.lowest_free()?;
        let mut slot = self.slot(&format!("{number}-fresh"), number, claim)?;
        slot.disposable = true;
        folder::remove(&slot.home)?;
        folder::remove(&slot.tmp)?;
        Ok(slot)
    }

    /// A worktree for a person who takes `item` over, at `commit`. If they have one already, their edits stay in it.
    pub fn take_over(&self, item: &str, commit: &str) -> Result<PathBuf> {
        let slot = self.kept(item, commit)?;
        if slot.unsaved().is_none() || !slot.files.is_linked() {
            slot.mark_saved()?;
            slot.checkout(commit, &Cancel::new())?;
            slot.mark_unsaved(item)?;
        }
        Ok(slot.worktree().to_owned())
    }

    /// The worktree of [`Pool::take_over`], if there is one. Snapshot it, checkpoint the tree, then [`Slot::discard`].
    pub fn taken_over(&self, item: &str, commit: &str) -> Result<Option<Slot>> {
        Ok(Some(self.kept(item, commit)?).filter(|slot| slot.unsaved().is_some()))
    }

    /// Deletes the repository's worktrees, but for those in use or holding unsaved work, and files that were set aside.
    /// Unsaved work of a mission that `is_over` will never be resumed, so it is checkpointed and its worktree deleted.
    pub fn clean(repo: &Repo, state: &Path, is_over: impl Fn(&str) -> bool) -> Result<Cleaned> {
        let pool = Self::new(repo, state, "", &[] as &[&Path])?;
        let (aside, submodules) = (pool.0.aside(), pool.0.folder.join("submodules"));
        let mut cleaned = Cleaned::default();
        for home in folder::entries(&pool.0.folder).into_iter().filter(|home| ![&aside, &submodules].contains(&home)) {
            let name = home.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let Some(claim) = pool.try_lock(name.strip_suffix("-fresh").unwrap_or(&name))? else {
                cleaned.kept.push((home, "in use".to_owned()));
                continue;
            };
            let slot = pool.slot(&name, 0, claim)?;
            if let Some(Unsaved { mission, item, .. }) = slot.unsaved()
                && !(is_over(&mission) && slot.files.is_linked() && slot.save("left unsaved").is_ok())
            {
                cleaned.kept.push((slot.worktree().to_owned(), format!("unsaved work on {item} of mission {mission}")));
                continue;
            }
            cleaned.removed += 1;
            cleaned.free(&slot.home)?;
            cleaned.free(&slot.tmp)?;
        }
        if cleaned.kept.is_empty() {
            cleaned.free(&submodules)?;
            // Only if that leaves it empty.
            let _ = std::fs::remove_dir(&pool.0.folder);
        }
        if !folder::entries(&aside).is_empty() {
            cleaned.kept.push((aside, "files that were set aside; delete them once you have looked".to_owned()));
        }
        Ok(cleaned)
    }

    fn lowest_free(&self) -> Result<(u32, SlotLock)> {
        for number in 1.. {
            if let Some(claim) = self.lock_if(number, |mark| mark.is_none())? {
                return Ok((number, claim));
            }
        }
        unreachable!("numbers never end")
    }

    fn try_numbered(&self, number: u32, wanted: impl Fn(Option<&Unsaved>) -> bool) -> Result<Option<Slot>> {
        self.lock_if(number, wanted)?.map(|claim| self.slot(&number.to_string(), number, claim)).transpose()
    }

    fn lock_if(&self, number: u32, wanted: impl Fn(Option<&Unsaved>) -> bool) -> Result<Option<SlotLock>> {
        let name = number.to_string();
        // Looking first keeps us from locking, even briefly, a slot that its own mission is coming for.
        let is_wanted = || wanted(Unsaved::in_slot(&self.0.folder.join(&name)).as_ref());
        let claim = if is_wanted() { self.try_lock(&name)? } else { None };
        Ok(claim.filter(|_| is_wanted()))
    }

    fn kept(&self, item: &str, commit: &str) -> Result<Slot> {
        let name = format!("{}.{item}", self.0.mission);
        let busy = || Error::unusable(format!("the worktree kept for {item} is busy"), "try again in a moment");
        let slot = self.slot(&name, 0, self.try_lock(&name)?.ok_or_else(busy)?)?;
        // The item has moved on since a take-over that was never handed back, whose files would undo all that.
        if let Some(earlier) = slot.unsaved().filter(|earlier| earlier.parent != commit) {
            let merged = self.0.repo.merge(&earlier.parent, commit, &slot.snapshot()?)?;
            slot.mark_saved()?;
            slot.stage(commit, &merged.tree, &Cancel::new())?;
            slot.mark_unsaved(item)?;
        }
        Ok(slot)
    }

    fn try_lock(&self, name: &str) -> Result<Option<SlotLock>> {
        let path = self.0.locks().join(name);
        let file = folder::open_to_write(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(Error::Io { path, cause }),
        }
        let marker = format!("{}-{name}", self.0.id);
        if file.metadata().at(&path)?.len() > 0 {
            process::reap(&marker);
        }
        file.set_len(1).at(&path)?;
        Ok(Some(SlotLock { file, marker }))
    }

    fn slot(&self, name: &str, number: u32, claim: SlotLock) -> Result<Slot> {
        let place = &self.0;
        let home = place.folder.join(name);
        let short = digest(path_bytes(&home))?;
        let mut tmp = place.state.join("tmp").join(&short);
        if tmp.as_os_str().len() > LONGEST_TMPDIR {
            tmp = Path::new("/tmp").join(format!("rivals-{short}"));
        }
        let files = Workdir {
            repo: place.repo.clone(),
            folder: home.join(&place.name),
            index: private(&home, "index"),
            agent_dir: home.join(".agent-git"),
            marker: claim.marker.clone(),
        };
        let known = lock(&place.known).entry(home.clone()).or_default().clone();
        let (pool, warnings) = (place.clone(), Mutex::default());
        Ok(Slot { pool, files, number, home, tmp, disposable: false, known, warnings, _lock: claim })
    }
}

impl Place {
    /// In the git folder, so that they hold even if the state folder is deleted, or differs between engines.
    fn locks(&self) -> PathBuf {
        self.repo.common_dir().join("rivals/slots")
    }

    pub fn aside(&self) -> PathBuf {
        self.folder.join("set-aside")
    }
}

impl Cleaned {
    fn free(&mut self, path: &Path) -> Result<()> {
        self.bytes += folder::size(path);
        folder::remove(path)
    }
}

/// A held lock. Its file is empty only while the slot is free, so the next holder can tell that the last one crashed.
pub(super) struct SlotLock {
    file: File,
    marker: String,
}

impl Drop for SlotLock {
    fn drop(&mut self) {
        // Unlocked by hand, since a child that is between fork and exec shares the descriptor.
        self.file.set_len(0).and_then(|()| self.file.unlock()).ok();
    }
}
