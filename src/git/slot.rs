//! A slot: one worktree, with the folders that go with it, held by one task at a time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::error::{At, Error, Result};
use super::fingerprint::Fingerprint;
use super::folder;
use super::pool::{Place, SlotLock};
use super::repo::{Repo, lock, path_bytes, paths_in};
use super::submodules::Gitlinks;
use super::workdir::Workdir;
use crate::mission::checkpoint_ref;
use crate::process::{Cancel, SiteSpec};

/// Dropping it gives it back to the pool.
pub struct Slot {
    pub(super) pool: Arc<Place>,
    pub(super) files: Workdir,
    pub(super) number: u32,
    pub(super) home: PathBuf,
    pub(super) tmp: PathBuf,
    pub(super) disposable: bool,
    pub(super) known: Arc<Mutex<Option<Known>>>,
    pub(super) warnings: Mutex<Vec<String>>,
    pub(super) _lock: SlotLock,
}

/// What the supervisor's index holds, as of the last checkout or snapshot that this process completed.
pub(super) struct Known {
    tree: String,
    gitlinks: Gitlinks,
    /// Of the files, when they were exactly `tree`.
    fingerprint: Option<Fingerprint>,
}

/// The maker's work that a slot holds and no checkpoint does yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsaved {
    pub mission: String,
    pub item: String,
    /// The commit that the maker started from.
    pub parent: String,
}

impl Unsaved {
    pub(super) fn in_slot(home: &Path) -> Option<Self> {
        let mark = fs::read_to_string(private(home, "unsaved")).ok()?;
        let mut lines = mark.lines().map(str::to_owned);
        Some(Self { mission: lines.next()?, item: lines.next()?, parent: lines.next()? })
    }
}

/// A file of the supervisor's, outside every folder that an agent may write.
pub(super) fn private(home: &Path, name: &str) -> PathBuf {
    home.join(".private").join(name)
}

impl Slot {
    /// From 1, and unique among the slots in use by all of the repository's missions.
    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn repo(&self) -> &Repo {
        &self.files.repo
    }

    pub fn worktree(&self) -> &Path {
        &self.files.folder
    }

    pub fn tmp(&self) -> &Path {
        &self.tmp
    }

    /// A folder outside the worktree that agents may write, for verdict files and the like.
    pub fn scratch(&self) -> PathBuf {
        self.home.join(".scratch")
    }

    /// The slot's part of a site: its folders, what must stay unwritable, and the marker by which processes that
    /// outlived a crash are ended when the slot is next claimed. The folders exist once there has been a checkout.
    pub fn site_spec(&self) -> SiteSpec {
        SiteSpec {
            worktree: self.worktree().to_owned(),
            slot_folders: vec![self.files.agent_dir.clone(), self.scratch()],
            tmp: self.tmp.clone(),
            protected: [self.repo().root(), self.repo().common_dir(), &self.pool.state].map(Path::to_owned).into(),
            marker: self.files.marker.clone(),
            ..SiteSpec::default()
        }
    }

    /// Makes the files exactly those of `commit`, with `HEAD` there. Ignored files stay, so builds stay warm.
    /// A worktree that is missing or broken is rebuilt. Refused while the slot is marked as holding unsaved work.
    pub fn checkout(&self, commit: &str, cancel: &Cancel) -> Result<()> {
        self.stage(commit, commit, cancel)
    }

    /// Like [`Slot::checkout`], but the files are those of `tree`, staged on `head`.
    pub fn stage(&self, head: &str, tree: &str, cancel: &Cancel) -> Result<()> {
        if self.unsaved().is_some() {
            return Err(Error::Unsaved(self.worktree().to_owned()));
        }
        let mut known = lock(&self.known);
        let mut before = known.take();
        if !self.files.is_linked() {
            before = None;
            self.rebuild()?;
        }
        self.make_side_folders()?;
        let tree = self.repo().tree_of(tree)?;
        let copies = self.copies(&tree)?;
        for unlisted in self.placed().iter().filter(|path| !copies.contains(path)) {
            folder::remove_below(self.worktree(), unlisted)?;
        }
        let gitlinks = self.repo().gitlinks(before.as_ref().map(|known| (&*known.tree, &known.gitlinks)), &tree)?;
        let mut fingerprint = before.as_ref().and_then(|known| known.fingerprint.as_ref()?.renewed(self.worktree()));
        let intact = before.filter(|_| fingerprint.is_some() && self.files.index.exists());
        if intact.as_ref().is_none_or(|known| known.tree != tree) {
            self.files.write_files(&tree, cancel)?;
            let changes = intact.as_ref().map(|known| self.repo().changes(&known.tree, &tree)).transpose()?;
            let same_rules = changes.is_some_and(|all| all.iter().all(|change| !change.path.ends_with(".gitignore")));
            let same_links = intact.is_some_and(|known| known.gitlinks == gitlinks);
            if !(same_rules && same_links) {
                self.files.remove_strays(&tree, &copies, cancel)?;
            }
            fingerprint = None;
        }
        self.place(&copies)?;
        self.files.show(head, &copies)?;
        if fingerprint.is_none() || !(gitlinks.is_empty() || self.files.agent_dir.join("modules").exists()) {
            self.fill_submodules(&self.files, &tree, &gitlinks, cancel)?;
            fingerprint = self.fingerprint();
        }
        self.record(head, &tree)?;
        *known = Some(Known { tree, gitlinks, fingerprint });
        Ok(())
    }

    /// The tree of the files as they are now, whatever an agent did to its own `HEAD` or index. Ignored files and
    /// copies are left out. If the worktree was lost, this is the last tree that it was known to hold.
    pub fn snapshot(&self) -> Result<String> {
        let mut known = lock(&self.known);
        let before = known.take();
        let (head, last) = match (self.recorded(), &before) {
            // The whole state folder was deleted under us.
            (Err(_), Some(before)) if !self.home.exists() => return Ok(before.tree.clone()),
            (recorded, _) => recorded?,
        };
        if !self.files.is_linked() {
            // An agent's `git init` or `rm .git` spoils none of its work. Files that went while nobody was watching,
            // or that all went, are not work: the next checkout sets aside what is left.
            if before.is_none() || !self.holds_some_of(&last)? {
                return Ok(last);
            }
            let link = PathBuf::from(".git");
            if folder::is_folder(&self.worktree().join(&link)) {
                self.set_aside(&[link], "an agent replaced the worktree's git folder")?;
            }
            self.files.link()?;
        }
        let fingerprint = self.fingerprint();
        let unchanged = |known: &Known| {
            known.fingerprint.as_ref().zip(fingerprint.as_ref()).is_some_and(|(then, now)| then.agrees_with(now))
        };
        let gitlinks = match before.filter(|known| known.tree == last && self.files.index.exists()) {
            Some(before) if unchanged(&before) => {
                return Ok(known.insert(Known { fingerprint, ..before }).tree.clone());
            }
            Some(before) => before.gitlinks,
            None => {
                self.files.reset_index(&last)?;
                self.repo().gitlinks(None, &last)?
            }
        };
        let (tree, gitlinks) = self.add_files(&last, &gitlinks)?;
        self.record(&head, &tree)?;
        // A submodule's files may differ from its commit, and only a checkout puts that right.
        let fingerprint = fingerprint.filter(|_| gitlinks.is_empty());
        Ok(known.insert(Known { tree, gitlinks, fingerprint }).tree.clone())
    }

    fn add_files(&self, last: &str, old_links: &Gitlinks) -> Result<(String, Gitlinks)> {
        let copies = self.placed();
        loop {
            self.add_submodules(old_links)?;
            let nested = old_links.keys().filter(|path| folder::is_folder(&self.worktree().join(path)));
            let except: BTreeSet<&Path> = copies.iter().chain(nested).map(PathBuf::as_path).collect();
            if let Err(error) = self.files.add(&except) {
                // git refuses a nested repository that has no commit.
                if !self.flatten(self.files.list(&["--others"])?.iter())? {
                    return Err(error);
                }
            } else {
                let tree = self.files.tree()?;
                let links = self.repo().gitlinks(Some((last, old_links)), &tree)?;
                if !self.flatten(links.keys().filter(|path| !old_links.contains_key(*path)))? {
                    return Ok((tree, links));
                }
            }
            self.files.reset_index(last)?;
        }
    }

    /// What git ignores in the worktree. A folder stands for all that is in it.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        self.files.list(&["--others", "--ignored", "--directory"])
    }

    /// Marks the slot, before a maker starts in it, as holding work for `item`. Until [`Slot::mark_saved`] it is never
    /// reset or cleaned, and only [`Pool::unsaved`](super::Pool::unsaved) or a claim of its number gives it out.
    pub fn mark_unsaved(&self, item: &str) -> Result<()> {
        let mark = format!("{}\n{item}\n{}\n", self.pool.mission, self.recorded()?.0);
        folder::write(&private(&self.home, "unsaved"), mark.as_bytes())
    }

    /// Checkpoints the work that the slot is marked as holding, and gives the commit if anything had changed. The mark
    /// stays until [`Slot::mark_saved`], so that the commit can be journalled first.
    pub fn save(&self, note: &str) -> Result<Option<String>> {
        let Some(Unsaved { mission, item, parent }) = self.unsaved() else { return Ok(None) };
        let (reference, message) = (checkpoint_ref(&mission, &item), format!("{item}: {note}"));
        Ok(Some(self.repo().checkpoint(&reference, &parent, &self.snapshot()?, &message)?)
            .filter(|saved| *saved != parent))
    }

    pub fn mark_saved(&self) -> Result<()> {
        folder::remove(&private(&self.home, "unsaved"))
    }

    pub fn unsaved(&self) -> Option<Unsaved> {
        Unsaved::in_slot(&self.home)
    }

    /// What was last stored under `name`. Stamps are forgotten when the worktree is rebuilt.
    pub fn stamp(&self, name: &str) -> Option<String> {
        fs::read_to_string(private(&self.home, "stamps").join(name)).ok()
    }

    pub fn set_stamp(&self, name: &str, value: &str) -> Result<()> {
        folder::write(&private(&self.home, "stamps").join(name), value.as_bytes())
    }

    /// What the person should be told since the last call, such as where files were set aside.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Deletes the slot's folders, marked or not.
    pub fn discard(mut self) {
        self.disposable = true;
    }

    pub(super) fn warn(&self, warning: String) {
        lock(&self.warnings).push(warning);
    }

    /// Moves paths of the worktree to a folder that nothing cleans, and says so.
    pub(super) fn set_aside(&self, paths: &[PathBuf], why: &str) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let parent = self.pool.aside();
        folder::make(&parent)?;
        let prefix = format!("{}-", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
        let place = tempfile::Builder::new().prefix(&prefix).tempdir_in(&parent).at(&parent)?.keep();
        for path in paths {
            let (from, to) = (self.worktree().join(path), place.join(path));
            folder::make(to.parent().unwrap_or(&place))?;
            fs::rename(&from, &to).at(&from)?;
        }
        self.warn(format!("{why}; see {}", place.display()));
        Ok(())
    }

    fn rebuild(&self) -> Result<()> {
        if folder::is_folder(self.worktree()) {
            let found = folder::entries(self.worktree());
            let found: Vec<PathBuf> = found.iter().filter_map(|path| path.file_name().map(PathBuf::from)).collect();
            self.set_aside(&found, "a broken worktree was rebuilt, and the files in it were set aside")?;
        }
        for stale in [self.worktree(), &self.files.agent_dir, &private(&self.home, "")] {
            folder::remove(stale)?;
        }
        folder::make(&private(&self.home, ""))?;
        self.files.link()
    }

    fn make_side_folders(&self) -> Result<()> {
        folder::make_below(&self.home, Path::new(".scratch"))?;
        folder::make_private(&self.tmp)
    }

    fn copies(&self, tree: &str) -> Result<Vec<PathBuf>> {
        let hooks = self.repo().hooks_in_checkout()?.filter(|path| self.repo().root().join(path).exists());
        self.repo().copies(&self.pool.copy.iter().cloned().chain(hooks).collect::<Vec<_>>(), tree)
    }

    /// Copies go on record, since a snapshot after a crash may run under other settings.
    fn place(&self, copies: &[PathBuf]) -> Result<()> {
        let record = copies.iter().map(|path| path_bytes(path)).collect::<Vec<_>>().join(&0);
        folder::write(&private(&self.home, "copies"), &record)?;
        self.repo().place_copies(copies, self.worktree())
    }

    fn placed(&self) -> Vec<PathBuf> {
        paths_in(&fs::read(private(&self.home, "copies")).unwrap_or_default())
    }

    fn fingerprint(&self) -> Option<Fingerprint> {
        // Beyond this the folder is mostly build output, which git skips and a fingerprint cannot.
        Fingerprint::take(self.worktree(), self.files.tracked_count() * 3 / 2 + 500)
    }

    fn holds_some_of(&self, tree: &str) -> Result<bool> {
        let objects = self.repo().objects()?;
        let tree = objects.tree(tree)?;
        let found = folder::entries(self.worktree());
        let mut names = found.iter().filter_map(|path| path.file_name());
        Ok(folder::is_folder(self.worktree())
            && (tree.is_empty() || names.any(|name| tree.get_name_bytes(name.as_encoded_bytes()).is_some())))
    }

    fn record(&self, head: &str, tree: &str) -> Result<()> {
        folder::overwrite(&private(&self.home, "holds"), format!("{head} {tree}").as_bytes())
    }

    /// The `HEAD` of the last checkout, and the tree of the last checkout or snapshot.
    fn recorded(&self) -> Result<(String, String)> {
        let path = private(&self.home, "holds");
        let record = fs::read_to_string(&path).at(&path)?;
        let (head, tree) = record.split_once(' ').unwrap_or((&record, &record));
        // A power cut may have taken a snapshot that was never checkpointed.
        Ok((head.to_owned(), self.repo().tree_of(tree).or_else(|_| self.repo().tree_of(head))?))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if self.disposable
            && let Err(error) = folder::remove(&self.home).and_then(|()| folder::remove(&self.tmp))
        {
            tracing::warn!("a worktree could not be deleted: {error}");
        }
    }
}

impl std::fmt::Debug for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Slot").field(&self.worktree()).finish()
    }
}
