//! Which commits a lane's diff lies between.

use crate::mission::{Commit, Lane, Mission, Progress, Role};

/// From a commit to a commit. With no first one, from the second's parent.
pub type Stretch = (Option<Commit>, Commit);

/// What the lane has changed: an item's commits and its unmerged work, or else the whole branch.
pub fn whole(mission: &Mission, lane: &Lane) -> Vec<Stretch> {
    let Some(item) = mission.item_in(lane) else { return vec![(Some(mission.base.clone()), tip(mission).clone())] };
    let unmerged = item.work.clone().filter(|_| item.progress != Progress::Merged);
    let merged = item.commits.iter().map(|commit| (None, commit.clone()));
    merged.chain(unmerged.map(|work| (item.base.clone(), work))).collect()
}

/// The mission branch as the final review has it, which is what an approval is of.
pub fn tip(mission: &Mission) -> &Commit {
    mission.reviewed.as_ref().unwrap_or(&mission.tip)
}

/// What has changed since a rival last saw something different.
pub fn since_review(mission: &Mission, lane: &Lane) -> Option<Stretch> {
    let now = mission.item_in(lane).map_or(Some(tip(mission)), |item| item.work.as_ref())?;
    let mut reviews = mission.history(lane).rev().filter(|task| task.verdict().is_some() && task.from != *now);
    let review = reviews.find(|task| matches!(task.step.role(), Some(Role::Lynch | Role::Amy | Role::Stockwell)))?;
    Some((Some(review.from.clone()), now.clone()))
}
