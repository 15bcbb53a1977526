//! What lets the tests run real agent CLIs with no account: a scripted model, and isolation from everything else.
//! `transcripts/` holds what those CLIs printed in such runs.

mod apis;
mod model;
mod sealed;

pub use model::{Model, Request, Turn};
pub use sealed::{KEY, Sealed, sealed};
