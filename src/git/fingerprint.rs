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
        let (mut recent, mut bytes) = (Vec::new(), 0);
        let (entries, metadata) = scan(top, most, |entry, meta| {
            let tick = if meta.ctime_nsec() == 0 { COARSE_TICK } else { FINE_TICK };
            if meta.is_file() && Duration::new(meta.ctime() as u64, meta.ctime_nsec() as u32) + tick > now {
                bytes += meta.len();
                let content = (bytes <= MOST_RECENT_BYTES).then(|| folder::read(&entry.path(), meta.len()).ok())??;
                recent.push((entry.path(), content));
            }
            Some(())
        })?;
        Some(Self { entries, metadata, recent })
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

/// Counts the entries under `top`, and hashes their names and metadata. Its `.git` is left out.
fn scan(
    top: &Path,
    most: usize,
    mut visit: impl FnMut(&std::fs::DirEntry, &std::fs::Metadata) -> Option<()>,
) -> Option<(usize, u64)> {
    let (mut count, mut hasher) = (0, DefaultHasher::new());
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        folder.hash(&mut hasher);
        for entry in std::fs::read_dir(&folder).ok()? {
            let entry = entry.ok()?;
            let name = entry.file_name();
            if name == ".git" && folder == top {
                continue;
            }
            count += 1;
            if count > most {
                return None;
            }
            name.hash(&mut hasher);
            let meta = entry.metadata().ok()?;
            if meta.is_dir() {
                // A folder's own times are left out, so that a file which came and went is no change.
                meta.mode().hash(&mut hasher);
                folders.push(entry.path());
            } else {
                let times = (meta.ctime(), meta.ctime_nsec(), meta.mtime(), meta.mtime_nsec());
                (times, meta.ino(), meta.mode(), meta.len()).hash(&mut hasher);
                visit(&entry, &meta)?;
            }
        }
    }
    Some((count, hasher.finish()))
}
