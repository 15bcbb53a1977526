//! What a mission's checks share: the runs so far, and whose turn it is.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::command::Run;
use super::job::{Checked, Halt};
use crate::process::Cancel;

/// How soon a check that waits for its turn notices a stop.
const STOP_LATENCY: Duration = Duration::from_millis(200);

/// One for each mission. Losing its folder costs only repeated runs.
#[derive(Debug)]
pub struct Ledger {
    folder: PathBuf,
    busy: Mutex<bool>,
    freed: Condvar,
    node_reporter: OnceLock<Option<PathBuf>>,
}

pub(super) struct Permit<'a>(&'a Ledger);

impl Ledger {
    /// Checks must be able to read `folder`, and agents must not be able to write to it. It is made when first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), busy: Mutex::new(false), freed: Condvar::new(), node_reporter: OnceLock::new() }
    }

    pub(super) fn recall(&self, key: &str) -> Option<Run> {
        serde_json::from_slice(&fs::read(self.folder.join(key)).ok()?).ok()
    }

    pub(super) fn remember(&self, key: &str, run: &Run) {
        self.write(key, &serde_json::to_vec(run).expect("a run has text for keys"));
    }

    pub(super) fn node_reporter(&self) -> Option<&Path> {
        // Anywhere else, Node would count it in the project's coverage.
        let write = || self.write("node_modules/report.cjs", include_bytes!("results/report.cjs"));
        self.node_reporter.get_or_init(write).as_deref()
    }

    /// Waits until no other check holds a turn.
    pub(super) fn turn(&self, cancel: &Cancel) -> Checked<Permit<'_>> {
        let mut busy = self.busy.lock().unwrap_or_else(PoisonError::into_inner);
        while *busy {
            if cancel.is_cancelled() {
                return Err(Halt::Stopped);
            }
            busy = self.freed.wait_timeout(busy, STOP_LATENCY).unwrap_or_else(PoisonError::into_inner).0;
        }
        *busy = true;
        Ok(Permit(self))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        let path = self.folder.join(name);
        let written = fs::write(&path, bytes).or_else(|_| -> io::Result<()> {
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            fs::write(&path, bytes)
        });
        written.inspect_err(|error| tracing::warn!("cannot write {}: {error}", path.display())).ok().map(|()| path)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        *self.0.busy.lock().unwrap_or_else(PoisonError::into_inner) = false;
        self.0.freed.notify_one();
    }
}

pub(super) fn digest(value: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}
