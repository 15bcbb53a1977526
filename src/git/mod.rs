//! Slots, checkpoints, merges and diffs.
//!
//! Objects, refs, merges and committed diffs go through git2, in process. The index, worktrees, filters and signing go
//! through the `git` executable. Commits and trees are hex ids; a parameter named `tree`, `from` or `to` takes either.

mod agent_dir;
mod checkpoint;
mod command;
mod copies;
mod diff;
mod error;
mod fingerprint;
mod folder;
mod hooks;
mod landing;
mod merge;
mod pool;
mod preflight;
mod refs;
mod repo;
mod scratch;
mod settings;
mod shipping;
mod slot;
mod submodules;
mod trees;
mod workdir;

pub use diff::{AddedLine, FileDiff, Hunk, Line, LineKind, hunks_between};
pub use error::{Error, Result};
pub use hooks::{Hook, HookRun, Hooked};
pub use landing::{SIGNING_LIMIT, with_item_trailer};
pub use merge::{Conflict, ConflictKind, Merge};
pub use pool::{Cleaned, Pool};
pub use repo::Repo;
pub use slot::{Slot, Unsaved};
pub use trees::{Change, Status};
