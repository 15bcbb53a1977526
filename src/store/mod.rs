//! Missions on disk: the journal, the lock, the PRD, and each task's prompt and log. `docs/storage.md` has the format.

mod archive;
mod journal;
mod lock;
mod log;
mod text;

use std::io;
use std::path::{Path, PathBuf};

pub use archive::{Archive, Listed, MissionDir};
pub use journal::{FORMAT, Follower, Journal};
pub use lock::EngineLock;
pub use log::{LogReader, LogWriter, Page};
pub use text::{one_line, plain_text};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error(
        "{} is damaged at line {line}: {why}. Nothing was changed. Restore the file from a backup, or keep only \
         the lines before that one to carry on from there",
        path.display()
    )]
    Damaged { path: PathBuf, line: usize, why: String },
    #[error("{} has format {format}, and this rivals reads up to {FORMAT}. Upgrade rivals", path.display())]
    Newer { path: PathBuf, format: u32 },
}

pub type Result<T> = std::result::Result<T, Error>;

fn failed(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { verb, path: path.to_owned(), cause }
}
