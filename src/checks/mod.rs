//! Runs the project's commands and reads their results.
