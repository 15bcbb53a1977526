//! Picks a mission up where its last engine left it, however that one ended.

use std::path::Path;

use super::bench::{Bench, Benches, Place};
use super::ledger::Ledger;
use super::work::save;
use super::{PRD_LIMIT, Result};
use crate::config::read_text;
use crate::git::{Pool, Slot};
use crate::mission::{Activity, Conversation, Failure, Finish, Input, Interruption, Lane, Outcome, Role, TaskId};
use crate::store::{LogReader, MissionDir};

/// An agent names its conversation before it does anything else.
const OPENING_BYTES: u64 = 64 << 10;

pub fn recover(ledger: &mut Ledger, pool: &Pool, benches: &mut Benches) -> Result<()> {
    restore_branch(ledger)?;
    for slot in pool.unsaved()? {
        salvage(ledger, slot, benches)?;
    }
    for task in ledger.mission.running.clone() {
        ledger.feed(Input::Ended(task, Finish::Interrupted(Interruption::Stopped).into()))?;
    }
    Ok(())
}

/// Says so if the PRD's file no longer matches the copy that the mission works from.
pub fn compare_prd(ledger: &mut Ledger, copy: &str) -> Result<()> {
    let origin = &ledger.mission.origin;
    let path = Path::new(&origin.source);
    if origin.from_tracker || ledger.mission.tasks.is_empty() || read_text(path, PRD_LIMIT).is_ok_and(|now| now == copy) {
        return Ok(());
    }
    let how = if path.exists() { "has changed, and differs from" } else { "is gone, so it differs from" };
    ledger.notice(format!("{} {how} the copy taken at the start. The mission works from that copy.", origin.source))
}

fn restore_branch(ledger: &mut Ledger) -> Result<()> {
    let (repo, mission) = (&ledger.session.repo, &ledger.mission);
    let branch = &mission.origin.branch;
    if repo.branch_tip(branch)?.is_some() {
        return Ok(());
    }
    repo.create_branch(branch, &mission.tip)?;
    if mission.tasks.is_empty() { Ok(()) } else { ledger.notice(format!("The branch {branch} was missing, and is back.")) }
}

/// Checkpoints what a maker had done when the engine died.
fn salvage(ledger: &mut Ledger, slot: Slot, benches: &mut Benches) -> Result<()> {
    let Some(unsaved) = slot.unsaved() else { return Ok(()) };
    let mission = &ledger.mission;
    let lane = Lane::Item(unsaved.item.as_str().into());
    let running = mission.track(&lane).into_iter().flat_map(|track| &track.running).map(|id| mission.task(*id));
    let maker = running.filter(|task| task.step.role().is_some_and(Role::edits)).map(|task| task.id).next();

    // The engine may have died between journalling the checkpoint and clearing the mark.
    let journalled = mission.item_in(&lane).and_then(|item| item.work.as_ref());
    let is_journalled = |work: &&crate::mission::Commit| slot.snapshot().ok() == slot.repo().tree_of(work).ok();
    if maker.is_none() && journalled.filter(is_journalled).is_some() {
        return Ok(slot.mark_saved()?);
    }

    let saved = save(&slot, "cut short");
    let is_saved = saved.is_ok();
    match (maker, saved) {
        (Some(task), Ok(work)) => {
            let conversation = opened_conversation(&ledger.session.dir, task, slot.number());
            let stopped = Finish::Interrupted(Interruption::Stopped);
            ledger.feed(Input::Ended(task, Outcome { work, conversation, ..stopped.into() }))?;
        }
        (Some(task), Err(error)) => {
            let failure = Failure::new(format!("its work could not be saved: {error}"), "");
            ledger.feed(Input::Ended(task, Finish::Stuck(failure).into()))?;
        }
        (None, Ok(_)) => {
            let reference = mission.checkpoint_ref(&unsaved.item.as_str().into());
            ledger.notice(format!("Unsaved work on {} is now kept at {reference}.", unsaved.item))?;
        }
        (None, Err(error)) => tracing::warn!(%error, item = unsaved.item, "work is still unsaved"),
    }
    ledger.sync()?;
    if is_saved {
        slot.mark_saved()?;
    }
    benches.put(Place { lane, beside: false }, Bench::at(slot));
    Ok(())
}

fn opened_conversation(dir: &MissionDir, task: TaskId, slot: u32) -> Option<Box<Conversation>> {
    let page = LogReader::open(&dir.log(task))?.forward(0, OPENING_BYTES).ok()?;
    let opened = |(_, activity)| match activity {
        Activity::Opened { conversation, .. } => Some(conversation.into_owned()),
        _ => None,
    };
    let id = page.activities().filter_map(opened).last()?;
    Some(Box::new(Conversation { id, slot, ..Conversation::default() }))
}
