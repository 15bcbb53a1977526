//! Proof that a folder has not changed, without starting git. It covers ignored files too, so it needs no ignore rules.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::folder;
use crate::process::read_untrusted;

/// A write within one tick of the file system's clock leaves a file's times as they were.
const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_secs(3);
/// For each folder. Past it, reading the files costs more than asking git.
const MOST_RECENT_BYTES: u64 = 1 << 20;
const FOLDERS_WORTH_A_THREAD: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Fingerprint {
    entries: usize,
    /// The sum of each folder's hash of its entries' names and metadata.
    metadata: u64,
    /// The files that were too new for their times to prove anything, with their content.
    recent: Vec<(PathBuf, Vec<u8>)>,
}

impl Fingerprint {
    /// `None` when there are more than `most` entries or they cannot be read: git is quicker then, or knows better.
    pub fn take(top: &Path, most: usize) -> Option<Self> {
        let scan =
            Scan { top, now: SystemTime::now().duration_since(UNIX_EPOCH).ok()?, most, seen: AtomicUsize::new(0) };
        let (mut whole, mut level) = (Self::default(), vec![top.to_owned()]);
        while !level.is_empty() {
            for found in scan.level(&std::mem::take(&mut level))? {
                whole.metadata = whole.metadata.wrapping_add(found.hasher.finish());
                whole.recent.extend(found.recent);
                level.extend(found.folders);
            }
        }
        Some(Self { entries: scan.seen.into_inner(), ..whole })
    }

    /// A new fingerprint, if nothing has changed since this one.
    pub fn renewed(&self, top: &Path) -> Option<Self> {
        Self::take(top, self.entries).filter(|now| self.agrees_with(now))
    }

    pub fn agrees_with(&self, now: &Self) -> bool {
        (self.entries, self.metadata) == (now.entries, now.metadata)
            && self.recent.iter().all(|(path, content)| folder::holds(path, content))
    }
}

struct Scan<'a> {
    top: &'a Path,
    now: Duration,
    most: usize,
    seen: AtomicUsize,
}

/// What one folder holds.
#[derive(Default)]
struct Found {
    hasher: DefaultHasher,
    recent: Vec<(PathBuf, Vec<u8>)>,
    folders: Vec<PathBuf>,
}

impl Scan<'_> {
    fn level(&self, folders: &[PathBuf]) -> Option<Vec<Found>> {
        let read = |share: &[PathBuf]| share.iter().map(|folder| self.folder(folder)).collect::<Option<Vec<_>>>();
        if folders.len() <= FOLDERS_WORTH_A_THREAD {
            return read(folders);
        }
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let shares = folders.chunks(folders.len().div_ceil(cores).max(FOLDERS_WORTH_A_THREAD));
        thread::scope(|scope| {
            let threads: Vec<_> = shares.map(|share| scope.spawn(move || read(share))).collect();
            let shares: Option<Vec<_>> = threads.into_iter().map(|thread| thread.join().ok()?).collect();
            Some(shares?.into_iter().flatten().collect())
        })
    }

    fn folder(&self, path: &Path) -> Option<Found> {
        let (mut found, mut recent_bytes) = (Found::default(), 0);
        path.as_os_str().hash(&mut found.hasher);
        for entry in std::fs::read_dir(path).ok()? {
            let entry = entry.ok()?;
            let name = entry.file_name();
            if name == ".git" && path == self.top {
                continue;
            }
            let meta = entry.metadata().ok().filter(|_| self.seen.fetch_add(1, Ordering::Relaxed) < self.most)?;
            (name, meta.mode()).hash(&mut found.hasher);
            // A folder's own times are left out, so that a file which came and went is no change.
            if meta.is_dir() {
                found.folders.push(entry.path());
                continue;
            }
            let changed = Duration::new(meta.ctime() as u64, meta.ctime_nsec() as u32);
            [meta.ctime(), meta.ctime_nsec(), meta.mtime(), meta.mtime_nsec()].hash(&mut found.hasher);
            [meta.ino(), meta.len()].hash(&mut found.hasher);
            let tick = if meta.ctime_nsec() == 0 { COARSE_TICK } else { FINE_TICK };
            if meta.is_file() && changed.saturating_add(tick) > self.now {
                recent_bytes += meta.len();
                if recent_bytes > MOST_RECENT_BYTES {
                    return None;
                }
                found.recent.push((entry.path(), read_untrusted(&entry.path(), meta.len()).ok()?));
            }
        }
        Some(found)
    }
}
