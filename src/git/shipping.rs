//! What a person asks for by shipping: the only code that moves their branch, touches their checkout or pushes.

use super::command::Git;
use super::error::{Error, Result};
use super::landing::SIGNING_LIMIT;
use super::repo::Repo;
use crate::process::Cancel;

impl Repo {
    /// As [`Repo::commit`], with two parents.
    pub fn merge_commit(&self, parents: [&str; 2], tree: &str, message: &str, cancel: &Cancel) -> Result<String> {
        self.commit_tree(&["-p", parents[0], "-p", parents[1]], tree, message, SIGNING_LIMIT, cancel)
    }

    /// Moves `branch` on from `from` to `to`. Where it is checked out, git brings the files along, and changes nothing
    /// if that would overwrite any that are not committed.
    pub fn fast_forward(&self, branch: &str, from: Option<&str>, to: &str) -> Result<()> {
        let checkout = match from.map(|from| self.advance(branch, from, to)) {
            Some(Err(Error::CheckedOut { path, .. })) => Self::discover(&path)?,
            Some(moved) => return moved,
            None => self.clone(),
        };
        if checkout.current_branch()?.as_deref() != Some(branch) {
            let problem = format!("{branch} is being rebased in {}", checkout.root().display());
            return Err(Error::unusable(problem, "finish that first"));
        }
        if let Some(tip) = checkout.head()?.filter(|tip| Some(tip.as_str()) != from) {
            return Err(Error::Moved { branch: branch.to_owned(), tip });
        }
        // The `--no` flags hold against personal settings. A stash that does not apply would leave work in conflict.
        let flags = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--quiet", to];
        match checkout.as_the_user("merge").args(flags).run() {
            Err(Error::Command { message, .. }) => Err(Error::unusable(
                "git cannot update the checkout, and has changed nothing",
                format!("see to this, and ship again:\n{message}"),
            )),
            merged => merged.map(drop),
        }
    }

    /// Each remote's name and address.
    pub fn remotes(&self) -> Result<Vec<(String, String)>> {
        let settings = self.settings()?;
        let remote = |(key, url): (&str, &str)| {
            Some((key.strip_prefix("remote.")?.strip_suffix(".url")?.to_owned(), url.to_owned()))
        };
        Ok(settings.entries().filter_map(remote).collect())
    }

    /// Pushes this one commit, and never by force.
    pub fn push(&self, remote: &str, commit: &str, branch: &str, cancel: &Cancel) -> Result<()> {
        let refspec = format!("{commit}:refs/heads/{branch}");
        self.as_the_user("push").args(["--no-follow-tags", "--", remote, &refspec]).cancel(cancel).run().map(drop)
    }

    /// With their hooks and settings, less what would carry on in the background and be cut off.
    fn as_the_user<'a>(&self, command: &'static str) -> Git<'a> {
        self.git_as_configured(command)
            .config("gc.auto=0")
            .config("maintenance.auto=false")
            .config("core.fsmonitor=false")
    }
}
