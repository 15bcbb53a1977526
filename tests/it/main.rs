//! Tests that drive real processes, real git and the real binary.

mod process;
mod sandbox;
