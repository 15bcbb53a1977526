//! The loop: ask the mission what is next, journal that, do it, and journal the outcome.
//!
//! [`Launch`] creates a mission, [`run`] is its engine, and a [`Session`] is how anyone else acts on it.

mod clerk;
mod context;
mod desk;
mod fresh;
mod launch;
mod live;
mod materials;
mod poster;
mod prd;
mod recovery;
mod rehearsal;
mod server;
mod session;
mod signals;
mod solo;
mod supervisor;
mod takeover;
mod wire;
mod work;

use std::io;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

pub use clerk::check_usable;
pub use launch::Launch;
pub use prd::{PRD_LIMIT, Prd, slug};
pub use rehearsal::Rehearsal;
pub use session::{Attachment, Session, refuse_agents};
pub use signals::cancel_on_signal;
pub use solo::{Solo, Unanswered};
pub use supervisor::{Ending, Mode, Observer, run};

use crate::config::{self, Overrides};
use crate::mission::Refusal;
use crate::{git, store};

/// The hidden subcommand that a detached engine is started with.
pub const DETACHED_COMMAND: &str = "engine";

/// What the command line says about one run of the engine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    pub yes: bool,
    pub overrides: Overrides,
    /// For a new mission: the revision to start from, in place of `HEAD`.
    pub base: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The person can mend it, and nothing was changed.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Git(git::Error),
    #[error("cannot {0}: {1}")]
    Io(&'static str, io::Error),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Unanswered(#[from] Unanswered),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn refused(why: impl ToString) -> Self {
        Self::Refused(why.to_string())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.0)
    }
}

impl From<config::Error> for Error {
    fn from(error: config::Error) -> Self {
        Self::refused(error)
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::NotARepository(_) | git::Error::UnknownRevision(_) | git::Error::Unusable { .. } => {
                Self::refused(error)
            }
            _ => Self::Git(error),
        }
    }
}

/// Where worktrees and rivals' own log are kept.
pub fn state_folder() -> Result<PathBuf> {
    let folder = etcetera::base_strategy::Xdg::new().ok().and_then(|folders| folders.state_dir());
    folder.map(|folder| folder.join("rivals")).ok_or_else(|| Error::refused("there is no home folder; set HOME"))
}
