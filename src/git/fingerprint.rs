//! Proof that a folder has not changed, without starting git. It covers ignored files too, so it needs no ignore rules.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::folder;

/// A write within one tick of the file system's clock leaves a file's times as they were.
const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_secs(3);
const MOST_RECENT_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub(super) struct Fingerprint {
    entries: usize,
    metadata: u64,
    /// The files that were too new for their times to prove anything, with their content.
    recent: Vec<(PathBuf, Vec<u8>)>,
}

impl Fingerprint {
    /// `None` when there are more than `most` entries or they cannot be read: git is quicker then, or knows better.
    pub fn take(top: &Path, most: usize) -> Option<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        let (mut entries, mut hasher, mut recent, mut recent_bytes) = (0, DefaultHasher::new(), Vec::new(), 0);
        let mut folders = vec![top.to_owned()];
        while let Some(folder) = folders.pop() {
            folder.as_os_str().hash(&mut hasher);
            for entry in std::fs::read_dir(&folder).ok()? {
                let entry = entry.ok()?;
                let name = entry.file_name();
                if name == ".git" && folder == top {
                    continue;
                }
                entries += 1;
                let meta = entry.metadata().ok().filter(|_| entries <= most)?;
                (name, meta.mode()).hash(&mut hasher);
                // A folder's own times are left out, so that a file which came and went is no change.
                if meta.is_dir() {
                    folders.push(entry.path());
                    continue;
                }
                let changed = Duration::new(meta.ctime() as u64, meta.ctime_nsec() as u32);
                (changed, meta.mtime(), meta.mtime_nsec(), meta.ino(), meta.len()).hash(&mut hasher);
                let tick = if meta.ctime_nsec() == 0 { COARSE_TICK } else { FINE_TICK };
                if meta.is_file() && changed.saturating_add(tick) > now {
                    recent_bytes += meta.len();
                    if recent_bytes > MOST_RECENT_BYTES {
                        return None;
                    }
                    recent.push((entry.path(), folder::read(&entry.path(), meta.len()).ok()?));
                }
            }
        }
        Some(Self { entries, metadata: hasher.finish(), recent })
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
