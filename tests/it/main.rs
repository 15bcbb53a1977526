//! Tests that drive real processes, real git and the real binary.

mod app;
mod backends;
mod browser;
mod config;
mod control;
mod cost;
mod doctor;
mod eval;
mod git;
mod growth;
mod guards;
mod hooks;
mod layers;
mod lost_work;
mod merging;
#[path = "../mocks/mod.rs"]
mod mocks;
mod orphans;
mod outages;
mod pipeline;
mod prd;
mod process;
mod proof;
mod real_conformance;
mod real_missions;
mod real_sign_in;
mod reference;
mod resume;
mod sandbox;
mod soak;
mod stacks;
mod startup;
mod support;
mod terminal;
mod worktrees;
