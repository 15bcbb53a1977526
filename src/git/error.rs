//! What can go wrong with a repository. Each message names the cause and the way out.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git repository; run rivals inside one, or create one with `git init`", .0.display())]
    NotARepository(PathBuf),
    #[error("`{0}` is not a commit in this repository; give a branch, a tag or a commit id")]
    UnknownRevision(String),
    /// The repository, or git itself, is set up in a way that a mission cannot work with.
    #[error("{problem}; {fix}")]
    Unusable { problem: String, fix: String },
    #[error("the branch {0} already exists")]
    BranchTaken(String),
    #[error("the branch {0} no longer exists; recreate it with `git branch {0} COMMIT`")]
    BranchMissing(String),
    #[error("the branch {branch} is checked out in {}; switch to another branch there", .path.display())]
    CheckedOut { branch: String, path: PathBuf },
    #[error("{reference} is locked ({message}); if no other git program is running, delete {}", .lock.display())]
    Locked { reference: String, lock: PathBuf, message: String },
    #[error("the branch {branch} has moved to {tip}")]
    Moved { branch: String, tip: String },
    #[error("the commit could not be signed: {0}; unlock the key so that `git commit` signs without a prompt")]
    Signing(String),
    #[error("the submodule {} could not be filled in: {message}", .path.display())]
    Submodule { path: PathBuf, message: String },
    #[error("{} holds work that has not been saved, so it was left as it is", .0.display())]
    Unsaved(PathBuf),
    #[error("stopped")]
    Cancelled,
    #[error("`git {command}` failed: {message}")]
    Command { command: String, message: String },
    #[error("git: {}", .0.message())]
    Library(#[from] git2::Error),
    #[error("{}: {cause}", .path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(super) fn unusable(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Unusable { problem: problem.into(), fix: fix.into() }
    }
}

/// Names the path in an I/O error.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}

/// Turns git2's "not found" into `None`.
pub(super) fn found<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.code(), git2::ErrorCode::NotFound | git2::ErrorCode::UnbornBranch) => Ok(None),
        Err(error) => Err(error.into()),
    }
}
