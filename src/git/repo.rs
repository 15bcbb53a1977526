//! The handle to the user's repository, and what can be read from its commits.

use std::ffi::OsStr;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use git2::{Commit, ErrorCode, Index, ObjectType, Oid, Repository, RepositoryOpenFlags, Tree};

use super::error::{At, Error, Result, found};
use super::settings::GitSettings;

/// A repository, as seen from one of the user's checkouts. Cheap to clone, and usable from any thread.
#[derive(Clone)]
pub struct Repo(Arc<Shared>);

struct Shared {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// A git2 handle serves one thread at a time, so each caller borrows its own.
    idle: Mutex<Vec<Repository>>,
    settings: Mutex<Option<Arc<GitSettings>>>,
}

impl std::fmt::Debug for Repo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Repo").field(&self.0.root).finish()
    }
}

impl Repo {
    /// Finds the repository that holds `cwd`. `GIT_DIR` and its kin are ignored.
    pub fn discover(cwd: &Path) -> Result<Self> {
        configure_library();
        let found = match Repository::open_ext(cwd, RepositoryOpenFlags::empty(), NO_CEILING) {
            Ok(found) => found,
            Err(error) if error.code() == ErrorCode::NotFound => return Err(Error::NotARepository(cwd.to_owned())),
            Err(error) if error.code() == ErrorCode::Owner => {
                return Err(Error::unusable(error.message(), "if you trust it, add it to git's `safe.directory`"));
            }
            Err(error) => return Err(error.into()),
        };
        let root = found.workdir().ok_or_else(|| {
            Error::unusable(format!("{} is a bare git repository", cwd.display()), "run rivals in a checkout of it")
        })?;
        let real = |path: &Path| path.canonicalize().at(path);
        Ok(Self::new(real(root)?, real(found.path())?, real(found.commondir())?))
    }

    pub(super) fn new(root: PathBuf, git_dir: PathBuf, common_dir: PathBuf) -> Self {
        Self(Arc::new(Shared { root, git_dir, common_dir, idle: Mutex::default(), settings: Mutex::default() }))
    }

    /// The top of the user's checkout.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// The git folder that all of the repository's worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    pub(super) fn git_dir(&self) -> &Path {
        &self.0.git_dir
    }

    pub(super) fn cached_settings(&self) -> MutexGuard<'_, Option<Arc<GitSettings>>> {
        lock(&self.0.settings)
    }

    pub(super) fn objects(&self) -> Result<Objects<'_>> {
        let idle = lock(&self.0.idle).pop();
        let handle = idle.map_or_else(|| open_bare(self.git_dir()), Ok)?;
        Ok(Objects { handle: Some(handle), home: &self.0.idle })
    }

    /// The commit that a revision such as `HEAD`, `main~2` or `v1.0` names.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        let objects = self.objects()?;
        let commit = objects.revparse_single(revision).and_then(|object| object.peel_to_commit());
        commit.map(|commit| commit.id().to_string()).map_err(|_| Error::UnknownRevision(revision.to_owned()))
    }

    /// The commit that the user has checked out; `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        Ok(found(self.objects()?.refname_to_id("HEAD"))?.map(|id| id.to_string()))
    }

    /// The branch that the user has checked out; `None` when `HEAD` is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        head_branch(&*self.objects()?)
    }

    /// The id of a commit's tree. A tree's id gives itself.
    pub fn tree_of(&self, commit: &str) -> Result<String> {
        Ok(self.objects()?.tree(commit)?.id().to_string())
    }

    /// Whether `commit` is `ancestor` or descends from it.
    pub fn contains(&self, commit: &str, ancestor: &str) -> Result<bool> {
        let objects = self.objects()?;
        Ok(commit == ancestor || objects.graph_descendant_of(objects.id(commit)?, objects.id(ancestor)?)?)
    }

    /// The latest commit that both descend from.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        let objects = self.objects()?;
        Ok(found(objects.merge_base(objects.id(one)?, objects.id(other)?))?.map(|id| id.to_string()))
    }

    /// A file's bytes as committed (an LFS file gives its pointer); `None` if there is no such file.
    pub fn read(&self, tree: &str, path: impl AsRef<Path>) -> Result<Option<Vec<u8>>> {
        let objects = self.objects()?;
        let entry = found(objects.tree(tree)?.get_path(path.as_ref()))?;
        let file = entry.filter(|entry| entry.kind() == Some(ObjectType::Blob));
        file.map(|entry| Ok(objects.find_blob(entry.id())?.content().to_vec())).transpose()
    }

    /// As [`Repo::read`], with any bytes that are not UTF-8 replaced.
    pub fn read_text(&self, tree: &str, path: &str) -> Result<Option<String>> {
        Ok(self.read(tree, path)?.as_deref().map(text))
    }

    /// Whether a file or a folder is at `path`.
    pub fn exists(&self, tree: &str, path: impl AsRef<Path>) -> Result<bool> {
        Ok(found(self.objects()?.tree(tree)?.get_path(path.as_ref()))?.is_some())
    }

    /// The names in one folder (`""` is the root); none if there is no such folder. A folder's name ends in `/`.
    pub fn list(&self, tree: &str, folder: &str) -> Result<Vec<String>> {
        let objects = self.objects()?;
        let mut tree = objects.tree(tree)?;
        if !folder.is_empty() {
            match found(tree.get_path(Path::new(folder)))?.filter(|entry| entry.kind() == Some(ObjectType::Tree)) {
                Some(entry) => tree = objects.find_tree(entry.id())?,
                None => return Ok(Vec::new()),
            }
        }
        let slash = |kind| if kind == Some(ObjectType::Tree) { "/" } else { "" };
        Ok(tree.iter().map(|entry| text(entry.name_bytes()) + slash(entry.kind())).collect())
    }

    /// The subjects of the latest commits, newest first, without merges.
    pub fn recent_subjects(&self, commit: &str, count: usize) -> Result<Vec<String>> {
        let objects = self.objects()?;
        let mut subjects = Vec::new();
        let mut next = Some(objects.commit_at(commit)?);
        while let Some(commit) = next.filter(|_| subjects.len() < count) {
            if commit.parent_count() < 2 {
                subjects.push(text(commit.summary_bytes().unwrap_or_default()));
            }
            // A merge's own work is on its last side. The parent is absent at the edge of a shallow clone.
            next = commit.parents().next_back();
        }
        Ok(subjects)
    }
}

/// A borrowed git2 handle.
pub(super) struct Objects<'a> {
    handle: Option<Repository>,
    home: &'a Mutex<Vec<Repository>>,
}

impl Objects<'_> {
    pub fn id(&self, hex: &str) -> Result<Oid> {
        Oid::from_str_ext(hex, self.object_format()).map_err(|_| Error::UnknownRevision(hex.to_owned()))
    }

    pub fn commit_at(&self, hex: &str) -> Result<Commit<'_>> {
        Ok(self.find_commit(self.id(hex)?)?)
    }

    /// The tree that `hex` names, directly or through a commit.
    pub fn tree(&self, hex: &str) -> Result<Tree<'_>> {
        Ok(self.find_object(self.id(hex)?, None)?.peel_to_tree()?)
    }
}

impl Deref for Objects<'_> {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        self.handle.as_ref().expect("held until dropped")
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        lock(self.home).extend(self.handle.take());
    }
}

const NO_CEILING: [&OsStr; 0] = [];

/// Opens a git folder without its checkout or its index, which git2 cannot read when it is split or sparse.
pub(super) fn open_bare(git_dir: &Path) -> Result<Repository> {
    let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::BARE;
    let repository = Repository::open_ext(git_dir, flags, NO_CEILING)?;
    repository.set_index(&mut Index::new_ext(repository.object_format())?)?;
    Ok(repository)
}

pub(super) fn head_branch(repository: &Repository) -> Result<Option<String>> {
    let head = repository.find_reference("HEAD")?;
    Ok(head.symbolic_target_bytes().and_then(|name| name.strip_prefix(b"refs/heads/")).map(text))
}

fn configure_library() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: every git2 handle is opened after this, so no other thread reads these options yet.
        unsafe {
            // A partial clone lacks some blobs: git fetches them at checkout, and trees may name them meanwhile.
            git2::opts::strict_object_creation(false);
            git2::opts::set_extensions(&["partialclone"]).ok();
            git2::opts::strict_hash_verification(false);
            git2::opts::set_cache_max_size(16 << 20).ok();
        }
    });
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(super) fn path_from(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The paths in a list that NULs separate.
pub(super) fn paths_in(list: &[u8]) -> Vec<PathBuf> {
    list.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(|name| path_from(name).into()).collect()
}

pub(super) fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// A short name that stands for `bytes`, and is the same in every release.
pub(super) fn digest(bytes: &[u8]) -> Result<String> {
    Ok(format!("{:.8}", Oid::hash_object(ObjectType::Blob, bytes)?.to_string()))
}
