//! One check under way: what it works with, and the tree that it is judging.

use std::borrow::Cow;

use super::order::ItemOrder;
use super::paths::text_of;
use super::{Bench, Ledger, Order};
use crate::config::Settings;
use crate::git::{self, Repo, Slot};
use crate::mission::{Activity, Commit, Failure, Finish, Interruption, Sink};
use crate::process::{self, Cancel, Site};

/// A longer list is cut short, and says so.
const MOST_LISTED: usize = 20;

/// Why a check ends early.
#[derive(Debug)]
pub(super) enum Halt {
    Failed(Failure),
    Stuck(Failure),
    Stopped,
}

pub(super) type Checked<T> = Result<T, Halt>;

pub(super) struct Job<'a> {
    pub order: &'a Order,
    pub settings: Cow<'a, Settings>,
    pub repo: &'a Repo,
    pub slot: &'a Slot,
    pub site: Site,
    pub cancel: &'a Cancel,
    pub sink: &'a mut dyn Sink,
    pub ledger: &'a Ledger,
    /// Tests and commands that failed and then passed.
    pub flaky: Vec<String>,
    pub commands_run: u32,
    /// The commit or tree that the slot was last given, unless a command has rewritten files since.
    pub staged: Option<String>,
    /// `setup` has run since then.
    pub is_set_up: bool,
    checkpoint: Commit,
}

impl<'a> Job<'a> {
    pub fn new<'b: 'a>(order: &'a Order, bench: Bench<'b>) -> Self {
        let Bench { settings, slot, site, cancel, sink, ledger } = bench;
        let mut site = site.clone();
        // Python trusts bytecode whose source has the same size and second, and trees change faster than that here.
        site.set("CI", "true").set("PYTHONDONTWRITEBYTECODE", "1");
        let with_proposal = |proposed| Cow::Owned(settings.with_proposal(Some(proposed)));
        Self {
            order,
            settings: order.proposed.as_ref().map_or(Cow::Borrowed(settings), with_proposal),
            repo: slot.repo(),
            slot,
            site,
            cancel,
            sink,
            ledger,
            flaky: Vec::new(),
            commands_run: 0,
            staged: Some(order.from.to_string()),
            is_set_up: false,
            checkpoint: order.from.clone(),
        }
    }

    /// The item's checkpoint, if this check has moved it.
    pub fn moved(&self) -> Option<Commit> {
        (self.checkpoint != self.order.from).then(|| self.checkpoint.clone())
    }

    /// Makes `tree` the item's checkpoint.
    pub fn save(&mut self, item: &ItemOrder, tree: &str, why: &str) -> Checked<()> {
        self.save_on(item, &self.checkpoint.clone(), tree, why)
    }

    pub fn save_on(&mut self, item: &ItemOrder, parent: &str, tree: &str, why: &str) -> Checked<()> {
        let message = format!("{}: {why}", item.spec.id);
        self.checkpoint = self.repo.checkpoint(&item.reference, parent, tree, &message)?.into();
        Ok(())
    }

    /// Gives the slot the files of `tree`.
    pub fn stage(&mut self, tree: &str) -> Checked<()> {
        let held = self.staged.as_deref().map(|held| self.repo.tree_of(held)).transpose()?;
        if held != Some(self.repo.tree_of(tree)?) {
            (self.staged, self.is_set_up) = (None, false);
            self.slot.stage(&self.checkpoint, tree, self.cancel)?;
            self.staged = Some(tree.to_owned());
        }
        Ok(())
    }

    /// The paths that differ.
    pub fn changed(&self, from: &str, to: &str) -> Checked<Vec<String>> {
        Ok(self.repo.changes(from, to)?.iter().map(|change| text_of(&change.path).into_owned()).collect())
    }

    pub fn notice(&mut self, text: impl AsRef<str>) {
        self.sink.record(Activity::Notice(text.as_ref().into()));
    }

    /// The alarms that no person has set aside decide a gate in which everything else held.
    pub fn heed<T>(&self, mut alarms: Vec<Alarm>, rest: Checked<T>) -> Checked<T> {
        alarms.retain(|alarm| !self.order.waived.contains(&alarm.what));
        let mut advice: Vec<&str> = alarms.iter().map(|alarm| &*alarm.advice).collect();
        advice.dedup();
        let told = format!("{}{}", listed(alarms.iter().map(|alarm| &alarm.what)), listed_plainly(&advice));
        match (rest, &alarms[..]) {
            (rest, []) | (rest @ Err(Halt::Stuck(_) | Halt::Stopped), _) => rest,
            (Err(Halt::Failed(failure)), _) => Err(failed(failure.summary, format!("{told}\n{}", failure.evidence))),
            (Ok(_), [first, others @ ..]) => {
                let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
                let summary = format!("{}{more}", first.what);
                let waivable = alarms.into_iter().map(|alarm| alarm.what).collect();
                Err(Halt::Failed(Failure { summary, evidence: told, waivable }))
            }
        }
    }
}

/// A guard's objection, which could be mistaken.
pub(super) struct Alarm {
    /// The same words each time, since a waiver is matched by them.
    pub what: String,
    pub advice: Cow<'static, str>,
}

pub(super) fn failed(summary: impl Into<String>, evidence: impl Into<String>) -> Halt {
    Halt::Failed(Failure::new(summary, evidence))
}

/// One entry a line.
pub(super) fn listed(entries: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    listed_plainly(&entries.into_iter().map(|entry| format!("- {}", entry.as_ref())).collect::<Vec<_>>())
}

fn listed_plainly(lines: &[impl AsRef<str>]) -> String {
    let shown: String = lines.iter().take(MOST_LISTED).flat_map(|line| [line.as_ref(), "\n"]).collect();
    match lines.len().saturating_sub(MOST_LISTED) {
        0 => shown,
        more => format!("{shown}and {more} more\n"),
    }
}

impl From<Halt> for Finish {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Failed(failure) => Self::Failed(failure),
            Halt::Stuck(failure) => Self::Stuck(failure),
            Halt::Stopped => Self::Interrupted(Interruption::Stopped),
        }
    }
}

impl Halt {
    fn trouble(error: &dyn std::error::Error) -> Self {
        let message = error.to_string();
        match message.split_once('\n') {
            Some((first, _)) => Self::Stuck(Failure::new(first, &*message)),
            None => Self::Stuck(Failure::new(message, "")),
        }
    }
}

impl From<git::Error> for Halt {
    fn from(error: git::Error) -> Self {
        if matches!(error, git::Error::Cancelled) { Self::Stopped } else { Self::trouble(&error) }
    }
}

impl From<process::Error> for Halt {
    fn from(error: process::Error) -> Self {
        if matches!(error, process::Error::Cancelled) { Self::Stopped } else { Self::trouble(&error) }
    }
}
