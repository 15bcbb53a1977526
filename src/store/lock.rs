//! One writer a mission. The kernel releases the lock when its holder dies, so none is ever left to delete by hand.

use std::fs::File;
use std::path::PathBuf;

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, fcntl_getlk};

use super::{MissionDir, Result, failed};

/// A POSIX record lock, because it can be asked about without being taken, and children do not inherit it. Closing any
/// descriptor of the file releases it, so its holder must not call [`EngineLock::holder`].
pub struct EngineLock {
    _file: File,
}

impl EngineLock {
    /// `None` if another process holds it.
    pub fn try_take(dir: &MissionDir) -> Result<Option<Self>> {
        let file = File::options().append(true).create(true).open(path(dir)).map_err(failed("open", &path(dir)))?;
        match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(None),
            Err(error) => Err(failed("lock", &path(dir))(error.into())),
        }
    }

    /// The id of the other process that holds it.
    pub fn holder(dir: &MissionDir) -> Option<u32> {
        let held = fcntl_getlk(File::open(path(dir)).ok()?, &Flock::from(FlockType::ReadLock)).ok()??;
        Some(held.pid.map_or(0, |pid| pid.as_raw_nonzero().get() as u32))
    }
}

fn path(dir: &MissionDir) -> PathBuf {
    dir.path().join("engine.lock")
}
