//! Submodules, and other repositories nested in a worktree.
//!
//! git never runs in a nested repository, whose config an agent may have written. A submodule is filled in like a
//! worktree of its own, from the user's clone of it or else from one that the pool fetches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use git2::{Config, Oid, Repository, RepositoryInitOptions};

use super::error::{Error, Result};
use super::folder;
use super::repo::{Repo, digest, lock, open_bare, path_bytes, path_from, text};
use super::slot::Slot;
use super::workdir::Workdir;
use crate::process::{Cancel, read_untrusted};

/// The commit that a tree records for each nested repository.
pub(super) type Gitlinks = BTreeMap<PathBuf, Oid>;

/// An entry of `.gitmodules`.
struct Declared {
    name: String,
    url: String,
    /// `update = none`: the project asks that it be left empty.
    skipped: bool,
}

impl Repo {
    /// The gitlinks of `tree`, worked out from those of an earlier tree if there is one.
    pub(super) fn gitlinks(&self, earlier: Option<(&str, &Gitlinks)>, tree: &str) -> Result<Gitlinks> {
        let objects = self.objects()?;
        let old = earlier.map(|(tree, _)| objects.tree(tree)).transpose()?;
        let mut links = earlier.map(|(_, links)| links.clone()).unwrap_or_default();
        for change in objects.compare(old.as_ref(), Some(&objects.tree(tree)?))?.changes {
            match change.new.filter(|entry| entry.is_submodule()) {
                Some(entry) => links.insert(change.path, entry.id),
                None => links.remove(&change.path),
            };
        }
        Ok(links)
    }

    /// A submodule's URL: the user's own setting, else the declared one, which may be relative to `origin`.
    fn submodule_url(&self, declared: &Declared) -> Result<String> {
        let settings = self.settings()?;
        let mut url = settings.get(&format!("submodule.{}.url", declared.name)).unwrap_or(&declared.url);
        if !(url.starts_with("./") || url.starts_with("../")) {
            return Ok(url.to_owned());
        }
        let root = self.root().to_string_lossy();
        let (mut base, mut separator) = (settings.get("remote.origin.url").unwrap_or(&root).trim_end_matches('/'), "/");
        while let Some((step @ ("." | ".."), rest)) = url.split_once('/') {
            if let Some(end) = base.rfind(['/', ':']).filter(|_| step == "..") {
                (base, separator) = (&base[..end], &base[end..=end]);
            }
            url = rest;
        }
        Ok(format!("{base}{separator}{url}"))
    }
}

impl Slot {
    /// Fills in the submodules of `parent`, whose files are those of `tree`.
    pub(super) fn fill_submodules(
        &self,
        parent: &Workdir,
        tree: &str,
        links: &Gitlinks,
        cancel: &Cancel,
    ) -> Result<()> {
        if links.is_empty() {
            return Ok(());
        }
        let declared = declarations(&parent.repo.read(tree, ".gitmodules")?.unwrap_or_default())?;
        for (path, commit) in links {
            let Some(declared) = declared.get(path).filter(|declared| !declared.skipped) else { continue };
            let fill = || {
                let nested = nested(parent, path, self.source(&parent.repo, path, declared, *commit, cancel)?)?;
                let commit = commit.to_string();
                folder::make_below(&parent.folder, path)?;
                folder::make_below(&parent.agent_dir, Path::new("modules"))?;
                nested.link()?;
                nested.write_files(&commit, cancel)?;
                nested.remove_strays(&commit, &[], cancel)?;
                nested.show(&commit, &[])?;
                self.fill_submodules(&nested, &commit, &nested.repo.gitlinks(None, &commit)?, cancel)
            };
            fill().map_err(|error| match error {
                Error::Cancelled => error,
                _ => Error::Submodule { path: path.clone(), message: error.to_string() },
            })?;
        }
        Ok(())
    }

    /// A trusted clone of the submodule that has `commit`.
    fn source(&self, parent: &Repo, path: &Path, declared: &Declared, commit: Oid, cancel: &Cancel) -> Result<Repo> {
        static FETCHING: Mutex<()> = Mutex::new(());
        let url = parent.submodule_url(declared)?;
        let cache = self.pool.folder.join("submodules").join(digest(url.as_bytes())?);
        let holding_commit = |git_dir: &Path| {
            let clone = open_bare(git_dir).ok().filter(|clone| clone.find_commit(commit).is_ok())?;
            Some(Repo::new(clone.path().to_owned(), clone.path().to_owned(), clone.commondir().to_owned()))
        };
        let users = [parent.root().join(path).join(".git"), parent.common_dir().join("modules").join(&declared.name)];
        if let Some(clone) = users.iter().chain([&cache]).find_map(|git_dir| holding_commit(git_dir)) {
            return Ok(clone);
        }
        let _one_at_a_time = lock(&FETCHING);
        let mut options = RepositoryInitOptions::new();
        options.bare(true).external_template(false).object_format(commit.object_format());
        Repository::init_opts(&cache, &options)?.config()?.set_str("remote.origin.url", &url)?;
        let clone = Repo::new(cache.clone(), cache.clone(), cache.clone());
        // An agent may have written the URL, so only the transports that `git submodule` allows are used.
        let fetch = || {
            let git = clone.git("fetch").env("GIT_PROTOCOL_FROM_USER", "0").cancel(cancel);
            let local = parent.settings().is_ok_and(|settings| settings.get("protocol.file.allow") == Some("always"));
            let git = if local { git.config("protocol.file.allow=always") } else { git };
            git.args(["--quiet", "--no-recurse-submodules", "origin"])
        };
        fetch().args(["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]).run()?;
        if holding_commit(&cache).is_none() {
            fetch().arg(format!("{commit}:refs/pinned/{commit}")).run()?;
        }
        Ok(clone)
    }

    /// Brings the index's gitlinks up to date. Edits inside a submodule cannot land, so they are set aside.
    pub(super) fn add_submodules(&self, links: &Gitlinks) -> Result<()> {
        if links.is_empty() {
            return Ok(());
        }
        let (top, mut changed) = (&self.files, Vec::new());
        let declared = self.declared_in_files();
        for (path, &recorded) in links {
            let place = top.folder.join(path);
            if !folder::is_below(&top.folder, path) {
                top.git("update-index")?.args(["--force-remove", "--"]).arg(path).run()?;
                continue;
            }
            let Some(declared) = declared.get(path).filter(|declared| !declared.skipped) else { continue };
            let source = |commit| self.source(&top.repo, path, declared, commit, &Cancel::new());
            let head = open_bare(&place.join(".git")).ok().and_then(|nested| nested.refname_to_id("HEAD").ok());
            // A commit that was made in the slot exists nowhere else, and would leave the gitlink dangling.
            if head.is_some_and(|head| head != recorded && source(head).is_ok()) {
                changed.push(path);
            } else if let Ok(source) = source(recorded) {
                self.set_edits_aside(&nested(top, path, source)?, path)?;
            }
        }
        if !changed.is_empty() {
            top.git("update-index")?.arg("--").args(changed).run()?;
        }
        Ok(())
    }

    fn set_edits_aside(&self, nested: &Workdir, path: &Path) -> Result<()> {
        if !nested.index.exists() {
            return Ok(());
        }
        let edited = nested.list(&["--modified", "--others"])?.into_iter().map(|file| path.join(file));
        let edited: Vec<PathBuf> = edited.filter(|file| self.worktree().join(file).is_file()).collect();
        self.set_aside(&edited, &format!("edits inside the submodule {} cannot land", path.display()))
    }

    /// Turns nested repositories that are not submodules into plain folders, so that their files are kept.
    /// False if there are none.
    pub(super) fn flatten<'a>(&self, candidates: impl Iterator<Item = &'a PathBuf>) -> Result<bool> {
        let nested: BTreeSet<&PathBuf> =
            candidates.filter(|path| folder::is_present(&self.worktree().join(path).join(".git"))).collect();
        if nested.is_empty() {
            return Ok(false);
        }
        let declared = self.declared_in_files();
        let git_dirs: Vec<PathBuf> =
            nested.into_iter().filter(|path| !declared.contains_key(*path)).map(|path| path.join(".git")).collect();
        self.set_aside(&git_dirs, "a nested repository's files were kept as ordinary files, without its history")?;
        Ok(!git_dirs.is_empty())
    }

    fn declared_in_files(&self) -> BTreeMap<PathBuf, Declared> {
        let gitmodules = read_untrusted(&self.worktree().join(".gitmodules"), 1 << 20).unwrap_or_default();
        declarations(&gitmodules).unwrap_or_default()
    }
}

fn nested(parent: &Workdir, path: &Path, repo: Repo) -> Result<Workdir> {
    let name = digest(path_bytes(path))?;
    Ok(Workdir {
        repo,
        folder: parent.folder.join(path),
        index: parent.index.with_added_extension(&name),
        agent_dir: parent.agent_dir.join("modules").join(&name),
        marker: parent.marker.clone(),
    })
}

fn declarations(gitmodules: &[u8]) -> Result<BTreeMap<PathBuf, Declared>> {
    let config = Config::create_from_str(&text(gitmodules))?;
    let mut declared = BTreeMap::new();
    config.entries(None)?.for_each(|entry| {
        let key = text(entry.name_bytes());
        let Some(name) = key.strip_prefix("submodule.").and_then(|key| key.strip_suffix(".path")) else { return };
        // The name becomes a path under the git folder.
        if entry.has_value() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            let value = |key: &str| config.get_string(&format!("submodule.{name}.{key}")).unwrap_or_default();
            let submodule = Declared { name: name.to_owned(), url: value("url"), skipped: value("update") == "none" };
            declared.insert(path_from(entry.value_bytes()).to_owned(), submodule);
        }
    })?;
    Ok(declared)
}
