//! Tests that drive real processes, real git and the real binary.

mod control;
mod cost;
mod config;
mod git;
mod growth;
mod guards;
mod hooks;
mod lost_work;
mod merging;
mod layers;
mod pipeline;
mod process;
mod reference;
mod orphans;
mod prd;
mod process;
mod resume;
mod sandbox;
mod soak;
mod startup;
mod proof;
mod sandbox;
mod stacks;
mod support;
mod worktrees;
