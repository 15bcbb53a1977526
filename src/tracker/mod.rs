//! Issue trackers: GitHub through `gh`, and any other through the commands in `[tracker]`.
//!
//! A reference and a comment reach a command as a variable and as its input, so neither is ever read as shell.

mod github;

use std::path::Path;
use std::time::Duration;

pub use github::{GitHub, Proposal};

use crate::config::Tracker;
use crate::process::{self, Cancel, Site, capture};

const ISSUE_VARIABLE: &str = "RIVALS_ISSUE";
const LONGEST_REFERENCE: usize = 500;
const TIME_LIMIT: Duration = Duration::from_mins(2);
const LONGEST_COMPLAINT: usize = 2 << 10;

/// GitHub takes 65,536 characters in a comment or a pull request.
pub const LONGEST_BODY: usize = 60_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadInput(String),
    #[error("`gh` is not on PATH; install the GitHub CLI, and sign in with `gh auth login`")]
    NoGh,
    #[error("{what} failed: {said}")]
    Failed { what: String, said: String },
    #[error(transparent)]
    Process(#[from] process::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

pub struct Issue {
    pub text: String,
    /// What finds the issue again: for GitHub, its address.
    pub reference: String,
}

pub fn fetch(tracker: &Tracker, checkout: &Path, reference: &str) -> Result<Issue> {
    let reference = reference.trim();
    let could_be_a_flag = reference.starts_with('-');
    if could_be_a_flag || reference.contains(char::is_control) || !(1..=LONGEST_REFERENCE).contains(&reference.len()) {
        return Err(Error::BadInput("that is no issue; give its number, key or address".into()));
    }
    match &tracker.fetch {
        Some(command) => {
            Ok(Issue { text: shell("fetch", command, checkout, reference, "")?, reference: reference.into() })
        }
        None => GitHub::at(checkout, &Cancel::new())?.issue(reference),
    }
}

/// Refuses settings under which [`comment`] has no way to work.
pub fn check_commenting(tracker: &Tracker) -> Result<()> {
    match (&tracker.fetch, &tracker.comment) {
        (Some(_), None) => Err(Error::BadInput("to post on this tracker, set `[tracker] comment` too".into())),
        _ => Ok(()),
    }
}

pub fn comment(tracker: &Tracker, checkout: &Path, reference: &str, body: &str) -> Result<()> {
    check_commenting(tracker)?;
    match &tracker.comment {
        Some(command) => shell("comment", command, checkout, reference, body).map(drop),
        None => GitHub::at(checkout, &Cancel::new())?.comment(reference, body),
    }
}

fn shell(key: &str, command: &str, checkout: &Path, reference: &str, input: &str) -> Result<String> {
    let mut site = Site::trusted(checkout);
    site.mask_secrets().set(ISSUE_VARIABLE, reference);
    let arguments = ["/bin/sh", "-c", command, "sh", reference];
    run(&format!("`[tracker] {key}`"), &site, &arguments, input, &Cancel::new())
}

/// What the program printed, if it succeeded.
fn run(what: &str, site: &Site, command: &[&str], input: &str, cancel: &Cancel) -> Result<String> {
    let output = capture(site, command[0], &command[1..], input.as_bytes(), TIME_LIMIT, cancel)?;
    if output.status.success() {
        return Ok(encoding_rs::UTF_8.decode(&output.stdout).0.into_owned());
    }
    let said = String::from_utf8_lossy(output.stderr.trim_ascii());
    let said = site.mask.text(&said);
    let said =
        if said.is_empty() { &output.status.to_string() } else { &said[..said.floor_char_boundary(LONGEST_COMPLAINT)] };
    Err(Error::Failed { what: what.into(), said: said.into() })
}
