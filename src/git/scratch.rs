//! Throwaway repositories, which owe nothing to the user's identity, signing or hooks.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::error::{At, Error, Result};
use super::{Repo, folder};
use crate::process::{self, Cancel, Site};

impl Repo {
    /// A new repository at `root`, whose one commit holds these files.
    pub fn scratch<'a>(
        root: &Path,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
        subject: &str,
    ) -> Result<Self> {
        folder::make(root)?;
        for (path, text) in files {
            let path = root.join(path);
            folder::make(path.parent().unwrap_or(root))?;
            fs::write(&path, text).at(&path)?;
        }
        let commands: [&[&str]; 7] = [
            &["init", "--quiet", "--template=", "--initial-branch=main"],
            &["config", "user.name", "rivals"],
            &["config", "user.email", "rivals@example.com"],
            &["config", "commit.gpgsign", "false"],
            &["config", "core.hooksPath", ".git/hooks"],
            &["add", "--force", "."],
            &["commit", "--quiet", "--allow-empty", "--message", subject],
        ];
        let site = Site::trusted(root);
        for arguments in commands {
            let problem = match process::capture(&site, "git", arguments, b"", Duration::from_mins(1), &Cancel::new()) {
                Ok(output) if output.status.success() => continue,
                Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
                Err(error) => error.to_string(),
            };
            return Err(Error::unusable(format!("git {}: {problem}", arguments[0]), "check that git works here"));
        }
        Self::discover(root)
    }
}
