//! Files that a worktree gets from the user's checkout instead of a commit, such as `.env`. They are never committed.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use globset::Glob;

use super::error::{At, Result};
use super::folder;
use super::repo::Repo;
use super::trees::entry_at;

impl Repo {
    /// The paths that `wanted` stands for and `tree` does not track. Each name in a path may be a wildcard.
    pub(super) fn copies(&self, wanted: &[PathBuf], tree: &str) -> Result<Vec<PathBuf>> {
        let objects = self.objects()?;
        let tree = objects.tree(tree)?;
        let mut pending: Vec<PathBuf> = wanted.iter().flat_map(|pattern| self.expand(pattern)).collect();
        let mut copies = Vec::new();
        while let Some(path) = pending.pop() {
            match entry_at(&tree, &path)? {
                None => copies.push(path),
                Some(entry) if entry.is_folder() => pending.extend(self.children(&path)),
                Some(_) => {}
            }
        }
        Ok(copies)
    }

    /// The paths of the checkout that an entry of `[worktree] copy` stands for.
    pub fn expand(&self, pattern: &Path) -> Vec<PathBuf> {
        let mut paths = vec![PathBuf::new()];
        for part in pattern.components().filter(|part| ![Component::CurDir, Component::RootDir].contains(part)) {
            let Component::Normal(name) = part else { return Vec::new() };
            let wildcard = name.to_str().filter(|name| name.contains(['*', '?'])).and_then(|name| Glob::new(name).ok());
            paths = match wildcard.map(|glob| glob.compile_matcher()) {
                Some(glob) => {
                    let children = paths.iter().flat_map(|path| self.children(path));
                    children.filter(|child| child.file_name().is_some_and(|name| glob.is_match(name))).collect()
                }
                None => paths.iter().map(|path| path.join(name)).collect(),
            };
        }
        paths.retain(|path| path.file_name().is_some() && !path.starts_with(".git"));
        paths
    }

    fn children(&self, path: &Path) -> Vec<PathBuf> {
        let entries = folder::entries(&self.root().join(path));
        entries.iter().filter_map(|entry| Some(path.join(entry.file_name()?))).collect()
    }

    /// Puts `copies` in a worktree. A file is brought up to date each time; a folder is copied only when it is missing.
    pub(super) fn place_copies(&self, copies: &[PathBuf], worktree: &Path) -> Result<()> {
        for path in copies {
            let (source, target) = (self.root().join(path), worktree.join(path));
            if source.exists() {
                folder::make_below(worktree, path.parent().unwrap_or(path))?;
                copy(&source, &target)?;
            }
        }
        Ok(())
    }
}

fn copy(source: &Path, target: &Path) -> Result<()> {
    let meta = source.metadata().at(source)?;
    if meta.is_file() {
        let content = fs::read(source).at(source)?;
        if !folder::holds(target, &content) {
            let mut file = folder::create(target)?;
            file.set_permissions(meta.permissions()).and_then(|()| file.write_all(&content)).at(target)?;
        }
    } else if meta.is_dir() && !folder::is_folder(target) {
        folder::remove(target)?;
        folder::make(target)?;
        for entry in folder::entries(source) {
            let target = target.join(entry.file_name().unwrap_or_default());
            match entry.read_link() {
                Ok(destination) => std::os::unix::fs::symlink(destination, &target).at(&target)?,
                Err(_) => copy(&entry, &target)?,
            }
        }
    }
    Ok(())
}
