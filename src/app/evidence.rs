//! Copies a rival's screenshots out of the sandbox.

use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::process::read_untrusted;
use crate::store::plain_text;

const PICTURES: [&str; 5] = ["png", "jpg", "jpeg", "webp", "gif"];
const MOST_FILES: usize = 40;
const LARGEST_FILE: u64 = 8 << 20;

/// Copies the pictures in `from`, which an agent wrote and no process is writing any more. Gives how many were kept,
/// and how many other files were not.
pub fn keep_screenshots(from: &Path, to: &Path) -> io::Result<(usize, usize)> {
    if !from.symlink_metadata().is_ok_and(|folder| folder.is_dir()) {
        return Ok((0, 0));
    }
    let mut entries: Vec<DirEntry> = fs::read_dir(from)?.flatten().take(100 * MOST_FILES).collect();
    entries.sort_by_key(DirEntry::file_name);
    let mut kept = 0;
    for entry in entries.iter().filter(|entry| is_screenshot(entry)).take(MOST_FILES) {
        let picture = read_untrusted(&entry.path(), LARGEST_FILE)?;
        fs::create_dir_all(to)?;
        fs::write(to.join(entry.file_name()), picture)?;
        kept += 1;
    }
    Ok((kept, entries.len() - kept))
}

/// A link could make the supervisor, which has no sandbox, read a file that the agent cannot.
fn is_screenshot(entry: &DirEntry) -> bool {
    let plain_file =
        entry.metadata().is_ok_and(|file| file.is_file() && file.nlink() == 1 && file.len() <= LARGEST_FILE);
    let name = entry.file_name();
    let name = name.to_str().filter(|name| plain_text(name) == *name && !name.contains(['\n', '\t']));
    let extension = name.and_then(|name| name.rsplit_once('.')).map(|(_, extension)| extension.to_ascii_lowercase());
    plain_file && extension.is_some_and(|extension| PICTURES.contains(&extension.as_str()))
}
