//! Slots, checkpoints, merges and diffs.
