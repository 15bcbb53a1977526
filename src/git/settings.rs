//! The user's git configuration, as their own git reads it: includes, conditions and environment too.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::error::Result;
use super::repo::{Repo, path_from, text};
use crate::process::Host;

pub(super) struct GitSettings {
    /// In order of rising priority. A key with no `=` has no value.
    entries: Vec<(String, Option<String>)>,
    /// The files that were read, so that an edit is noticed.
    sources: Vec<(PathBuf, Option<SystemTime>)>,
}

impl GitSettings {
    /// `key` is as git prints it: lower case, but for a subsection.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries().filter(|(name, _)| *name == key).last().map(|(_, value)| value)
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(true))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|(key, value)| (key.as_str(), value.as_deref().unwrap_or("true")))
    }

    /// A path, with a leading `~` expanded.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        Some(Host::current().expand(self.get(key)?.as_ref()))
    }
}

impl Repo {
    pub(super) fn settings(&self) -> Result<Arc<GitSettings>> {
        let mut cached = self.cached_settings();
        if let Some(settings) = &*cached
            && settings.sources.iter().all(|(path, seen)| modified(path) == *seen)
        {
            return Ok(settings.clone());
        }
        let listing = self.git_as_configured("config").args(["--list", "--show-origin", "-z"]).run()?;
        let mut settings = GitSettings { entries: Vec::new(), sources: Vec::new() };
        let mut fields = listing.split(|&byte| byte == 0);
        while let (Some(origin), Some(entry)) = (fields.next(), fields.next()) {
            if let Some(file) = origin.strip_prefix(b"file:").map(|file| self.root().join(path_from(file)))
                && settings.sources.iter().all(|(known, _)| *known != file)
            {
                let seen = modified(&file);
                settings.sources.push((file, seen));
            }
            let mut parts = entry.splitn(2, |&byte| byte == b'\n').map(text);
            settings.entries.push((parts.next().unwrap_or_default(), parts.next()));
        }
        Ok(cached.insert(Arc::new(settings)).clone())
    }

    pub(super) fn forget_settings(&self) {
        *self.cached_settings() = None;
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|meta| meta.modified()).ok()
}
