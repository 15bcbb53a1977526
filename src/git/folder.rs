//! File operations for folders that an agent has had its hands on: none of them follows a link at the path given.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::error::{At, Result};
use crate::process::read_untrusted;

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

pub fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// What a folder holds, in order; nothing if it cannot be read.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Whether `path` is a regular file with exactly this content.
pub fn holds(path: &Path, content: &[u8]) -> bool {
    let fits = path.symlink_metadata().is_ok_and(|meta| meta.is_file() && meta.len() == content.len() as u64);
    fits && read_untrusted(path, content.len() as u64).is_ok_and(|found| found == content)
}

/// Puts a new, empty file in place of whatever is at `path`, making its folder if need be.
pub fn create(path: &Path) -> Result<File> {
    match File::create_new(path) {
        Ok(file) => return Ok(file),
        Err(error) if error.kind() == ErrorKind::NotFound => make(path.parent().unwrap_or(path))?,
        Err(_) => remove(path)?,
    }
    File::create_new(path).at(path)
}

pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    if holds(path, content) { Ok(()) } else { create(path)?.write_all(content).at(path) }
}

/// Opens one of the supervisor's own files as it is, making it and its folder if need be.
pub fn open_to_write(path: &Path) -> Result<File> {
    let open = || File::options().write(true).create(true).truncate(false).open(path).at(path);
    open().or_else(|_| make(path.parent().unwrap_or(path)).and_then(|()| open()))
}

/// Rewrites one of the supervisor's own files in place, so that a kill never finds it missing or empty.
pub fn overwrite(path: &Path, content: &[u8]) -> Result<()> {
    let mut file = open_to_write(path)?;
    file.write_all(content).and_then(|()| file.set_len(content.len() as u64)).at(path)
}

/// Makes `path` a real folder that only this user can enter.
pub fn make_private(path: &Path) -> Result<()> {
    let ours = |meta: fs::Metadata| meta.is_dir() && meta.uid() == rustix::process::geteuid().as_raw();
    if path.symlink_metadata().is_ok_and(ours) {
        return Ok(());
    }
    remove(path)?;
    make(path.parent().unwrap_or(path))?;
    fs::DirBuilder::new().mode(0o700).create(path).at(path)
}

pub fn make(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).at(folder)
}

/// Makes `top/relative` a real folder, replacing any link or file on the way there.
pub fn make_below(top: &Path, relative: &Path) -> Result<PathBuf> {
    let mut folder = top.to_owned();
    for part in relative {
        folder.push(part);
        if !is_folder(&folder) {
            remove(&folder)?;
            make(&folder)?;
        }
    }
    Ok(folder)
}

/// Whether every step from `top` to `top/relative` is a real folder, and so stays below `top`.
pub fn is_below(top: &Path, relative: &Path) -> bool {
    relative.ancestors().all(|step| is_folder(&top.join(step)))
}

/// Removes `top/relative`, unless a link on the way leads elsewhere.
pub fn remove_below(top: &Path, relative: &Path) -> Result<()> {
    if relative.parent().is_some_and(|parent| is_below(top, parent)) { remove(&top.join(relative)) } else { Ok(()) }
}

/// Removes whatever is at `path`, read-only folders (such as Go's module cache) included.
pub fn remove(path: &Path) -> Result<()> {
    let Ok(meta) = path.symlink_metadata() else { return Ok(()) };
    if !meta.is_dir() {
        return fs::remove_file(path).at(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        unlock(path);
        fs::remove_dir_all(path).at(path)
    })
}

/// Lets the owner into every folder under `path`.
pub fn unlock(path: &Path) {
    let Some(meta) = path.symlink_metadata().ok().filter(fs::Metadata::is_dir) else { return };
    if meta.mode() & 0o700 != 0o700 {
        fs::set_permissions(path, Permissions::from_mode(meta.mode() | 0o700)).ok();
    }
    entries(path).iter().for_each(|entry| unlock(entry));
}

/// The bytes of disk that `path` takes.
pub fn size(path: &Path) -> u64 {
    let Ok(meta) = path.symlink_metadata() else { return 0 };
    meta.blocks() * 512 + if meta.is_dir() { entries(path).iter().map(|entry| size(entry)).sum() } else { 0 }
}
