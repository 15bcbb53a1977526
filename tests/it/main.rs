//! Tests that drive real processes, real git and the real binary.

mod git;
mod process;
mod sandbox;
mod support;
