//! Runs the project's commands and reads their results: every gate that takes nothing on an agent's word.
//!
//! The engine makes an [`Order`] on its own thread, then hands it to [`run`] or [`prepare`] on the task's.

mod bite;
mod blocks;
mod command;
mod credentials;
mod declared;
mod green;
mod job;
mod land;
mod ledger;
mod lock;
mod order;
mod paths;
mod red;
mod removals;
mod results;
mod roll_call;
mod setup;
mod suite;
mod tidy;
mod whole;

pub use credentials::holds_credential;
use job::Job;
pub use ledger::Ledger;
pub use lock::lock_for_take_over;
pub use order::Order;

use crate::config::{self, Detected, Files, Settings};
use crate::git::{Repo, Slot};
use crate::mission::{Finish, Outcome, Plan, Sink, Step};
use crate::process::{Cancel, Site};

/// What a check works with.
pub struct Bench<'a> {
    /// Face's proposed commands need not be filled in: the [`Order`] has them.
    pub settings: &'a Settings,
    /// Checked out at [`Order::from`]. A check may leave anything in it.
    pub slot: &'a Slot,
    pub site: &'a Site,
    pub cancel: &'a Cancel,
    pub sink: &'a mut dyn Sink,
    pub ledger: &'a Ledger,
}

/// Carries out any step but an agent's. The final checks want a slot that started from nothing.
pub fn run(order: &Order, bench: Bench<'_>) -> Outcome {
    let mut job = Job::new(order, bench);
    let result = match (order.step, &order.item) {
        (Step::Red, Some(item)) => job.red(item).map(checked),
        (Step::Green, Some(item)) => job.green(item).map(checked),
        (Step::Bite, Some(item)) => job.bite(item).map(checked),
        (Step::Land, Some(item)) => job.land(item),
        (Step::Baseline | Step::FinalChecks, _) => job.whole().map(checked),
        (Step::Agent(_), _) | (_, None) => unreachable!("{} is not a check of this lane", order.step.name()),
    };
    Outcome { work: job.moved(), ..result.unwrap_or_else(Finish::from).into() }
}

/// Before an agent starts: runs `setup` if its inputs have changed, and leaves the files as they were checked out.
/// An error is how the task ends. A failure that the agent could mend is no error.
pub fn prepare(order: &Order, bench: Bench<'_>) -> Result<(), Finish> {
    Ok(Job::new(order, bench).prepare()?)
}

/// As [`prepare`], where no agent follows who could mend a `setup` that fails.
pub fn set_up(order: &Order, bench: Bench<'_>) -> Result<(), Finish> {
    let mut job = Job::new(order, bench);
    job.set_up(&order.from)?;
    Ok(job.prepare()?)
}

/// After Face's run: puts each commit message of his plan to the `commit-msg` hook, if there is one. An error is how
/// his task ends. He gets one try at mending a refusal, and the next goes to the person.
pub fn check_subjects(order: &Order, plan: &Plan, bench: Bench<'_>) -> Result<(), Finish> {
    Ok(Job::new(order, bench).check_subjects(plan)?)
}

/// The commands that the project at `commit` evidently uses.
pub fn detect(repo: &Repo, commit: &str) -> Detected {
    config::detect(&Committed { repo, commit })
}

/// The `.env` files of the user's checkout that a worktree at `commit` lacks.
pub fn env_files(repo: &Repo, commit: &str) -> Vec<String> {
    config::env_files(repo.root(), &Committed { repo, commit })
}

fn checked(report: crate::mission::CheckReport) -> Finish {
    Finish::Checked(Box::new(report))
}

struct Committed<'a> {
    repo: &'a Repo,
    commit: &'a str,
}

impl Files for Committed<'_> {
    fn list(&self, folder: &str) -> Vec<String> {
        self.repo.list(self.commit, folder).unwrap_or_default()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.repo.read_text(self.commit, path).ok()?
    }
}
