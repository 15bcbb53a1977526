//! `rivals report` and `rivals stats`.

use anyhow::Result;

use super::{Exit, say, say_json, until_exit};
use crate::engine::Session;
use crate::git::Repo;
use crate::report::{self, Report, Stats};
use crate::store::Archive;

pub fn report(session: &Session, json: bool) -> Result<Exit> {
    let report = until_exit(Report::of(until_exit(session.dir.load()?), &session.dir));
    if json { say_json(report) } else { say(report::markdown(report)) }
}

pub fn stats(repo: &Repo, json: bool) -> Result<Exit> {
    let stats = Stats::of(&Archive::of(repo.common_dir()));
    if json { say_json(&stats) } else { say(stats.markdown()) }
}
