//! Runs the `git` executable for the supervisor: outside the sandbox, and so always on a git folder that it trusts.

use std::env;
use std::ffi::{OsStr, OsString};
use std::time::Duration;

use super::error::{Error, Result};
use super::repo::{Repo, text};
use super::workdir::Workdir;
use crate::process::{self, Cancel, Site};

/// Enough to fetch a large submodule or LFS store, and still an end to a filter that hangs.
const USUAL_LIMIT: Duration = Duration::from_secs(30 * 60);

/// Personal settings that suit the user's own checkout, and would make a slot incomplete, unreadable or slow.
const OVERRIDES: &[&str] = &[
    "core.checkStat=default",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "gc.auto=0",
    "i18n.commitEncoding=UTF-8",
    "index.sparse=false",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

pub(super) struct Git<'a> {
    site: Site,
    config: Vec<&'static str>,
    command: &'static str,
    args: Vec<OsString>,
    input: &'a [u8],
    limit: Duration,
    cancel: Cancel,
}

impl Repo {
    pub(super) fn git<'a>(&self, command: &'static str) -> Git<'a> {
        let mut git = self.git_as_configured(command);
        git.config.extend(OVERRIDES);
        // Left to itself, git makes up an identity from the account and the host name.
        if git.site.var("EMAIL").is_none() {
            git.config.push("user.useConfigOnly=true");
        }
        git
    }

    pub(super) fn git_as_configured<'a>(&self, command: &'static str) -> Git<'a> {
        let mut site = Site::trusted(self.root());
        site.set("GIT_DIR", self.git_dir()).set("GIT_WORK_TREE", self.root()).set("LANGUAGE", "en");
        for mode in ["LITERAL", "GLOB", "NOGLOB", "ICASE"] {
            site.unset(&format!("GIT_{mode}_PATHSPECS"));
        }
        let (config, args) = Default::default();
        Git { site, config, command, args, input: &[], limit: USUAL_LIMIT, cancel: Cancel::new() }
    }
}

impl Workdir {
    /// A git that works on this folder and its private index, in place of the user's.
    pub fn git<'a>(&self, command: &'static str) -> Result<Git<'a>> {
        let mut git = self.repo.git(command);
        let site = &mut git.site;
        site.cwd = self.folder.clone();
        site.set("GIT_WORK_TREE", &self.folder).set("GIT_INDEX_FILE", &self.index);
        site.unset("GIT_LFS_SKIP_SMUDGE").mark(&self.marker);
        // No program may be found among an agent's files: not by `node_modules/.bin` on PATH, nor by a filter
        // such as `./scripts/clean`, which therefore runs from the user's checkout.
        let absolute = site.var("PATH").into_iter().flat_map(env::split_paths).filter(|folder| folder.is_absolute());
        if let Some(path) = env::join_paths(absolute).ok().filter(|path| !path.is_empty()) {
            site.set("PATH", path);
        }
        let settings = self.repo.settings()?;
        let is_step = |key: &str| [".clean", ".smudge", ".process"].iter().any(|step| key.ends_with(step));
        for (key, filter) in settings.entries().filter(|(key, _)| key.starts_with("filter.") && is_step(key)) {
            // git-lfs looks at the worktree that it serves, and runs nothing from it.
            let as_it_is = filter.is_empty() || key.starts_with("filter.lfs.");
            let moved = format!("cd \"$RIVALS_CHECKOUT\" || exit; unset GIT_WORK_TREE GIT_INDEX_FILE; {filter}");
            site.git_config(key, if as_it_is { filter } else { &moved }).set("RIVALS_CHECKOUT", self.repo.root());
        }
        Ok(git)
    }
}

impl<'a> Git<'a> {
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn config(mut self, setting: &'static str) -> Self {
        self.config.push(setting);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.site.set(name, value);
        self
    }

    pub fn input(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    pub fn limit(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// What it printed, if it succeeded.
    pub fn run(self) -> Result<Vec<u8>> {
        let options = self.config.iter().flat_map(|setting| ["-c", setting]).chain([self.command]).map(OsStr::new);
        let args = options.chain(self.args.iter().map(OsString::as_os_str));
        let message = match process::capture(&self.site, "git", args, self.input, self.limit, &self.cancel) {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(output) if output.stderr.is_empty() => output.status.to_string(),
            Ok(output) => text(output.stderr.trim_ascii()),
            Err(process::Error::Cancelled) => return Err(Error::Cancelled),
            Err(error @ process::Error::NotFound { .. }) => {
                return Err(Error::unusable(error.to_string(), "install git"));
            }
            Err(error) => error.to_string(),
        };
        Err(Error::Command { command: self.command.to_owned(), message })
    }
}
