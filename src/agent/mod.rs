//! Prompts, and one adapter for each agent CLI.
