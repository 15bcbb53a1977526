//! Picks a mission up where its last engine left it, however that one ended.

use std::path::Path;

use super::clerk::Clerk;
use super::desk::{Desk, Desks, Place};
use super::{PRD_LIMIT, Result};
use crate::config::read_text;
use crate::git::{Pool, Slot};
use crate::mission::{Activity, Conversation, Finish, Input, Interruption, Lane, Outcome, Role, TaskId};
use crate::store::{LogReader, MissionDir};

/// An agent names its conversation before it does anything else.
const OPENING_BYTES: u64 = 64 << 10;

pub fn recover(clerk: &mut Clerk, pool: &Pool, desks: &mut Desks) -> Result<()> {
    clerk.session.end_leftovers()?;
    restore_branch(clerk)?;
    for slot in pool.unsaved()? {
        salvage(clerk, slot, desks)?;
    }
    for task in clerk.mission.running.clone() {
        clerk.feed(Input::Ended(task, cut_short(clerk, task)))?;
    }
    Ok(())
}

/// Says so if the PRD's file no longer matches the copy that the mission works from.
pub fn compare_prd(clerk: &mut Clerk, copy: &str) -> Result<()> {
    let origin = &clerk.mission.origin;
    let path = Path::new(&origin.source);
    let was_a_file = !origin.from_tracker && path.is_absolute();
    if !was_a_file || clerk.mission.tasks.is_empty() || read_text(path, PRD_LIMIT).is_ok_and(|now| now == copy) {
        return Ok(());
    }
    let how = if path.exists() { "has changed, and differs from" } else { "is gone, so it differs from" };
    clerk.notice(format!("{} {how} the copy taken at the start. The mission works from that copy.", origin.source))
}

fn restore_branch(clerk: &mut Clerk) -> Result<()> {
    let (repo, mission) = (&clerk.session.repo, &clerk.mission);
    let branch = &mission.origin.branch;
    if repo.branch_tip(branch)?.is_some() {
        return Ok(());
    }
    repo.create_branch(branch, &mission.tip)?;
    if mission.tasks.is_empty() {
        Ok(())
    } else {
        clerk.notice(format!("The branch {branch} was missing, and is back."))
    }
}

/// Checkpoints what a maker had done when the engine died.
fn salvage(clerk: &mut Clerk, slot: Slot, desks: &mut Desks) -> Result<()> {
    let Some(unsaved) = slot.unsaved() else { return Ok(()) };
    let mission = &clerk.mission;
    let lane = Lane::Item(unsaved.item.as_str().into());
    let running = mission.track(&lane).into_iter().flat_map(|track| &track.running).map(|id| mission.task(*id));
    let maker = running.filter(|task| task.step.role().is_some_and(Role::edits)).map(|task| task.id).next();

    // The engine may have died between journalling the checkpoint and clearing the mark.
    let journalled = mission.item_in(&lane).and_then(|item| item.work.as_ref());
    let is_journalled = |work: &&crate::mission::Commit| slot.snapshot().ok() == slot.repo().tree_of(work).ok();
    if maker.is_none() && journalled.filter(is_journalled).is_some() {
        return Ok(slot.mark_saved()?);
    }

    let saved = slot.save("cut short").map(|work| work.map(Into::into));
    // Work that no task took into the journal stays marked, so that the item's retry carries on from it.
    let awaits_retry = maker.is_none() && mission.track(&lane).is_some_and(|track| track.step.is_some());
    let is_saved = saved.is_ok() && !awaits_retry;
    match (maker, saved) {
        (Some(task), Ok(work)) => clerk.feed(Input::Ended(task, Outcome { work, ..cut_short(clerk, task) }))?,
        (Some(task), Err(error)) => {
            let stuck = Finish::stuck(format!("its work could not be saved: {error}"));
            clerk.feed(Input::Ended(task, stuck.into()))?;
        }
        (None, Ok(_)) => {
            let reference = mission.checkpoint_ref(&unsaved.item.as_str().into());
            clerk.notice(format!("Unsaved work on {} is now kept at {reference}.", unsaved.item))?;
        }
        (None, Err(error)) => tracing::warn!(%error, item = unsaved.item, "work is still unsaved"),
    }
    clerk.sync()?;
    if is_saved {
        slot.mark_saved()?;
    }
    desks.put(Place { lane, beside: false }, Desk::at(slot));
    Ok(())
}

/// The outcome of a task that never reported back. Its conversation is resumed, which also brings its cost to light.
fn cut_short(clerk: &Clerk, task: TaskId) -> Outcome {
    let earlier = clerk.mission.conversation(clerk.mission.task(task)).map(|(_, conversation)| conversation);
    let opened = opened_conversation(&clerk.session.dir, task).map(|opened| {
        // Without its total, the next run would be charged for the earlier ones again.
        let total = earlier.filter(|earlier| earlier.id == opened.id).map(|earlier| earlier.total);
        Conversation { total: total.unwrap_or_default(), ..opened }
    });
    let conversation = opened.or_else(|| earlier.cloned()).map(Box::new);
    Outcome { conversation, ..Finish::Interrupted(Interruption::Stopped).into() }
}

fn opened_conversation(dir: &MissionDir, task: TaskId) -> Option<Conversation> {
    let slot = std::fs::read_to_string(dir.slot(task)).ok()?.parse().ok()?;
    let page = LogReader::open(&dir.log(task))?.forward(0, OPENING_BYTES).ok()?;
    let opened = |(_, activity)| match activity {
        Activity::Opened { conversation, .. } => Some(conversation.into_owned()),
        _ => None,
    };
    let id = page.activities().filter_map(opened).last()?;
    Some(Conversation { id, slot, ..Conversation::default() })
}
