//! Tests that drive real processes, real git and the real binary.

mod control;
mod git;
mod hooks;
mod lost_work;
mod merging;
mod layers;
mod pipeline;
mod process;
mod reference;
mod sandbox;
mod startup;
mod support;
mod worktrees;
