//! `rivals init`: a commented config, from what is detected.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use anyhow::Result;

use super::{Exit, say};
use crate::checks;
use crate::config::{self, CONFIG_PATH};
use crate::engine::Error;
use crate::git::Repo;

pub fn write_config(repo: &Repo) -> Result<Exit> {
    let head = repo.head().map_err(Error::from)?;
    let found = head.map(|head| (checks::detect(repo, &head), checks::env_files(repo, &head)));
    let (detected, env_files) = found.unwrap_or_default();
    let path = repo.root().join(CONFIG_PATH);
    fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(|error| Error::Io("make .rivals", error))?;
    let written =
        File::create_new(&path).and_then(|mut file| file.write_all(config::template(&detected, &env_files).as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Error::refused(format!("{} exists; edit it, or delete it to start afresh", path.display()))
        }
        _ => Error::Io("write the config", error),
    })?;

    say(format!("Wrote {}.", path.display()))?;
    match &detected.test {
        Some(test) => say(format!("Found {}. The tests run with `{test}`.", detected.stacks.join(", ")))?,
        None => say("Found no test command in the last commit. Set one there, or Face will propose one.")?,
    };
    if !env_files.is_empty() {
        say(format!("Worktrees will get a copy of {}, which agents can read.", env_files.join(", ")))?;
    }
    say("Next: describe what you want in a file, and run `rivals run FILE`.")
}
