//! Process trees and their sandbox: all of the platform code.
//!
//! A [`Site`] says where and how programs run. [`Tree`] streams one program's output and [`capture`] collects it. Both
//! run it under a keeper process, so nothing outlives its stage or the engine.

mod cancel;
mod capture;
mod denial;
mod environment;
mod excerpt;
mod follow;
mod host;
mod keeper;
mod lines;
mod link;
mod mask;
mod python;
mod sandbox;
mod site;
mod spares;
mod system;
mod table;
mod tree;
mod untrusted;

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;

use std::io;
use std::time::Duration;

pub use cancel::Cancel;
pub use capture::{CAPTURE_LIMIT, capture};
pub use environment::{Environment, looks_secret, secret_of, secrets_in};
pub use excerpt::{Tail, head, tail};
pub use follow::End;
pub use host::Host;
pub use keeper::run_keeper_if_asked;
pub use lines::LINE_LIMIT;
pub use mask::Mask;
pub use platform::{sandbox_support, write_back};
pub use python::IMPORT_PATH;
pub use sandbox::Sandbox;
pub use site::{Site, SiteSpec};
pub use system::{SleepWatch, free_port, ignores_hang_up, spawn_detached};
pub use table::{reap, under_keeper};
pub use tree::{Event, Line, Stream, Tree};
pub use untrusted::read_untrusted;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{program}` is not on PATH, or is not executable")]
    NotFound { program: String },
    #[error("cannot start `{program}`: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("the sandbox cannot work here: {reason}. To run without it, set `[sandbox] enabled = false`")]
    Sandbox { reason: String },
    #[error("`{program}` did not finish within {}", humantime::format_duration(*limit))]
    TimedOut { program: String, limit: Duration, stderr: String },
    #[error("`{program}` printed more than {} MiB", CAPTURE_LIMIT >> 20)]
    TooMuchOutput { program: String },
    #[error("stopped")]
    Cancelled,
}

/// A test binary has no `main` of ours, so it turns into a keeper as it loads.
#[cfg(test)]
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static KEEPER: extern "C" fn() = {
    extern "C" fn enter() {
        run_keeper_if_asked();
    }
    enter
};
