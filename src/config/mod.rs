//! Settings and detection.
