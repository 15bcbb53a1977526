//! Tests that drive real processes, real git and the real binary.

mod app;
mod browser;
mod config;
mod control;
mod cost;
mod git;
mod growth;
mod guards;
mod hooks;
mod layers;
mod lost_work;
mod merging;
mod orphans;
mod pipeline;
mod prd;
mod process;
mod proof;
mod reference;
mod resume;
mod sandbox;
mod soak;
mod stacks;
mod startup;
mod support;
mod worktrees;
