//! What a sandboxed process may read and write. `platform` turns this into the kernel's terms.

use std::path::{Path, PathBuf};

use super::{Host, SiteSpec, platform};

/// Everything may be read but `hidden`, and nothing written but `writable`.
#[derive(Clone, Debug)]
pub struct Sandbox {
    pub(super) writable: Vec<Grant>,
    /// Exceptions to `hidden`.
    pub(super) readable: Vec<PathBuf>,
    pub(super) hidden: Vec<PathBuf>,
    /// These stay unwritable inside a writable folder. Links in them are resolved.
    pub(super) protected: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) struct Grant {
    pub path: PathBuf,
    /// A sandboxed process could not make this folder itself, since its parent is closed.
    pub create: bool,
    /// It was asked for by name, so it may hold a protected path or a credential store.
    pub named: bool,
}

impl Sandbox {
    pub(super) fn new(host: &Host, spec: &SiteSpec) -> Self {
        let protected: Vec<_> = spec.protected.iter().map(|path| resolve(path)).collect();
        let home = host.home().map(|home| resolve(&home));
        let holds_users_files = |path: &Path| protected.iter().chain(&home).any(|kept| kept.starts_with(path));
        let shared = platform::SHARED_TEMP.iter().map(PathBuf::from).filter(|path| !holds_users_files(path));
        let caches = host.caches();
        let files = platform::DEVICES.iter().map(PathBuf::from).chain(shared).chain(caches.files.iter().cloned());
        let folders = caches.folders.iter().filter(|path| !holds_users_files(path));
        let own = [&spec.worktree, &spec.tmp].into_iter().chain(&spec.slot_folders);

        let mut writable: Vec<_> = files.map(|path| Grant { path, create: false, named: false }).collect();
        writable.extend(folders.map(|path| Grant { path: path.clone(), create: true, named: false }));
        writable.extend(own.map(|path| Grant { path: path.clone(), create: false, named: false }));
        let named = spec.writable.iter().map(|path| spec.worktree.join(host.expand(path)));
        writable.extend(named.map(|path| Grant { path, create: true, named: true }));
        Self { writable, readable: Vec::new(), hidden: host.credential_stores(), protected }
    }

    /// Every path that may be written, for a CLI that has a sandbox of its own to set to match.
    pub fn writable(&self) -> impl Iterator<Item = &Path> {
        self.writable.iter().map(|grant| grant.path.as_path())
    }

    /// The credential stores that exist and were not opened by name, with links resolved.
    pub fn hidden(&self) -> Vec<PathBuf> {
        let named = self.writable.iter().filter(|grant| grant.named).map(|grant| &grant.path);
        let mut stores: Vec<_> =
            self.hidden.iter().filter(|path| path.exists()).filter_map(|path| path.canonicalize().ok()).collect();
        if !stores.is_empty() {
            let opened: Vec<_> = named.chain(&self.readable).map(|path| resolve(path)).collect();
            stores.retain(|store| !opened.iter().any(|open| store.starts_with(open)));
        }
        stores
    }
}

/// Resolves the links in as much of `path` as exists.
pub(super) fn resolve(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), _, _) => real,
        (Err(_), Some(parent), Some(name)) => resolve(parent).join(name),
        (Err(_), _, _) => path.to_owned(),
    }
}
