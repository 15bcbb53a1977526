//! The loop: ask the mission what is next, do it, journal the outcome.
