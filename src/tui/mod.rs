//! The screens. `docs/tui.md` is their manual.
//!
//! A screen is state that keys change and a function that draws it; it never blocks, and asks for everything else
//! through an `Effect`. `runtime` owns the terminal, the threads and the engine's session, and carries effects out.

mod app;
mod canvas;
mod cockpit;
mod crew;
mod dialog;
mod editor;
mod effect;
mod help;
mod home;
mod issue;
mod keymap;
mod pager;
mod reader;
mod runtime;
mod screen;
mod shipping;
mod solo;
#[cfg(test)]
mod tests;
mod text;
mod theme;

pub use runtime::run;

use crate::engine::Session;
use crate::store::Follower;

pub enum Start {
    Home,
    /// With the mission as the caller has read it, so that a long journal is replayed once.
    Mission(Session, Box<Follower>),
}

/// What becomes of the agents when the person leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    /// None were at work.
    Quit,
    Detached,
    Stopped,
}
