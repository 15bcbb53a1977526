//! rivals turns a PRD into a branch that has been argued over and proved. `docs/architecture.md` maps the modules.

pub mod agent;
pub mod app;
pub mod browser;
pub mod checks;
pub mod cli;
pub mod config;
pub mod demo;
pub mod draft;
pub mod engine;
pub mod eval;
pub mod git;
pub mod mission;
pub mod process;
pub mod report;
pub mod retro;
pub mod ship;
pub mod store;
pub mod tracker;
pub mod tui;
