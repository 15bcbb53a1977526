//! The journal and run logs on disk.
