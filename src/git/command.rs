//! Runs the `git` executable for the supervisor: outside the sandbox, and so always on a git folder that it trusts.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use super::error::{Error, Result};
use super::repo::{Repo, text};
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

    /// Works on these files and this index, in place of the user's.
    pub fn in_slot(mut self, folder: &Path, index: &Path, marker: &str) -> Self {
        self.site.cwd = folder.to_owned();
        self.site.set("GIT_WORK_TREE", folder).set("GIT_INDEX_FILE", index).unset("GIT_LFS_SKIP_SMUDGE").mark(marker);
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
