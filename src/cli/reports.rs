//! `rivals report` and `rivals stats`.

use std::mem::ManuallyDrop;

use anyhow::Result;

use super::{Exit, say, say_json};
use crate::engine::Session;
use crate::git::Repo;
use crate::report::{self, Report, Stats};
use crate::store::Archive;

pub fn report(session: &Session, json: bool) -> Result<Exit> {
    // Freeing a large mission piece by piece takes longer than exiting does.
    let mission = ManuallyDrop::new(session.dir.load()?);
    let report = ManuallyDrop::new(Report::of(&mission, &session.dir));
    if json { say_json(&*report) } else { say(report::markdown(&report)) }
}

pub fn stats(repo: &Repo, json: bool) -> Result<Exit> {
    let stats = Stats::of(&Archive::of(repo.common_dir()));
    if json { say_json(&stats) } else { say(stats.markdown()) }
}
