//! The commits that land: made as the user's git would make them, and found again by their trailer.

use std::time::Duration;

use super::error::{Error, Result};
use super::repo::{Repo, text};
use crate::process::Cancel;

const ITEM_TRAILER: &str = "Rivals-Item";

/// Long enough to touch a security key or to answer a graphical prompt.
pub const SIGNING_LIMIT: Duration = Duration::from_secs(60);

/// A commit on the mission branch.
pub(super) struct Landed {
    pub commit: String,
    pub parent: String,
    pub item: Option<String>,
}

/// `message`, tidied as git would, ending in the item's trailer. Applying it twice changes nothing.
pub fn with_item_trailer(message: &str, item: &str) -> String {
    let prefix = format!("{ITEM_TRAILER}:");
    let message = message.replace('\0', "");
    let lines = message.trim_start().lines().enumerate();
    let kept: Vec<&str> =
        lines.filter(|(n, line)| *n == 0 || !line.starts_with(&prefix)).map(|(_, line)| line).collect();
    let body = git2::message_prettify(kept.join("\n"), None).unwrap_or_default();
    let has_trailers = git2::message_trailers_strs(&body).is_ok_and(|trailers| !trailers.is_empty());
    let body = if body.is_empty() { format!("{item}\n") } else { body };
    format!("{body}{}{prefix} {item}\n", if has_trailers { "" } else { "\n" })
}

impl Repo {
    /// Commits `tree` on `parent` with the user's identity and, if their git signs, their signature. No ref moves and no
    /// hook runs. A signer that fails, wants a terminal or outlasts `limit` gives [`Error::Signing`].
    pub fn commit(&self, parent: &str, tree: &str, message: &str, limit: Duration, cancel: &Cancel) -> Result<String> {
        self.commit_tree(&["-p", parent], &self.tree_of(tree)?, message, limit, cancel)
    }

    /// The commit that a mission starts from: `base`, else `HEAD`, else a new, empty one.
    pub fn start_commit(&self, base: Option<&str>) -> Result<String> {
        match (base, self.head()?) {
            (Some(base), _) => self.resolve(base),
            (None, Some(head)) => Ok(head),
            (None, None) => {
                let tree = self.objects()?.empty_tree()?.to_string();
                self.commit_tree(&[], &tree, "Initial commit\n", SIGNING_LIMIT, &Cancel::default())
            }
        }
    }

    pub(super) fn commit_tree(
        &self,
        parent: &[&str],
        tree: &str,
        message: &str,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<String> {
        let signs = self.settings()?.is_on("commit.gpgsign");
        let git = self.git("commit-tree").args(parent).args(signs.then_some("-S")).arg(tree).input(message.as_bytes());
        let commit = match git.limit(limit).cancel(cancel).run() {
            Ok(output) => text(output.trim_ascii()),
            Err(error) => {
                // The person may mend this in a config file that did not exist before.
                self.forget_settings();
                self.check_identity()?;
                return Err(match error {
                    Error::Command { message, .. } if signs => Error::Signing(message),
                    other => other,
                });
            }
        };
        let objects = self.objects()?;
        objects.write_out(objects.id(&commit)?)?;
        Ok(commit)
    }

    /// The commit by which `item` landed on `branch` after `since`. With the tip last journalled as `since`, this finds
    /// a landing that a crash kept out of the journal.
    pub fn landed(&self, branch: &str, since: &str, item: &str) -> Result<Option<String>> {
        let tip = self.branch_tip(branch)?.ok_or_else(|| Error::BranchMissing(branch.to_owned()))?;
        let mut commits = self.commits_since(since, &tip)?.into_iter();
        Ok(commits.find(|landed| landed.item.as_deref() == Some(item)).map(|landed| landed.commit))
    }

    /// The first-parent line from `tip` back to `base`, newest first.
    pub(super) fn commits_since(&self, base: &str, tip: &str) -> Result<Vec<Landed>> {
        let mut commits = Vec::new();
        if base == tip {
            return Ok(commits);
        }
        let objects = self.objects()?;
        let mut walk = objects.revwalk()?;
        walk.simplify_first_parent()?;
        walk.push(objects.id(tip)?)?;
        walk.hide(objects.id(base)?)?;
        for id in walk {
            let commit = objects.find_commit(id?)?;
            let Some(parent) = commit.parent_ids().next() else { break };
            let message = text(commit.message_bytes());
            let item = message.lines().rev().find_map(|line| line.strip_prefix(ITEM_TRAILER)?.strip_prefix(':'));
            let item = item.map(|item| item.trim().to_owned());
            commits.push(Landed { commit: commit.id().to_string(), parent: parent.to_string(), item });
        }
        Ok(commits)
    }
}
