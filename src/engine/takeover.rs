//! A person takes a blocked item over in a worktree kept for it, and hands it back.

use std::path::PathBuf;

use super::desk::pool;
use super::{Error, Result, Session};
use crate::checks;
use crate::mission::{Command, Commit, DecisionId, Item, Mission};

impl Session {
    /// The worktree to work in. Edits that an earlier take-over left there are still in it.
    pub fn take_over(&self, decision: DecisionId) -> Result<PathBuf> {
        let mission = self.dir.load()?;
        let (item, work) = blocked_item(&mission, decision)?;
        Ok(pool(self, &Self::settings(&mission)?)?.take_over(item.id(), work)?)
    }

    /// Checkpoints the person's edits, locks the tests among them, and sends the item to the green check.
    pub fn hand_back(&self, decision: DecisionId) -> Result<()> {
        let mission = self.dir.load()?;
        let (item, from) = blocked_item(&mission, decision)?;
        let slot = pool(self, &Self::settings(&mission)?)?.taken_over(item.id(), from)?;
        let slot = slot.ok_or_else(|| Error::Refused(format!("{} has not been taken over", item.id())))?;
        let message = format!("{}: taken over", item.id());
        let work = self.repo.checkpoint(&mission.checkpoint_ref(item.id()), from, &slot.snapshot()?, &message)?;
        let lock = checks::lock_for_take_over(&self.repo, item, &work)?;
        self.send(Command::HandBack { decision, work: work.into(), lock })?;
        slot.discard();
        Ok(())
    }
}

fn blocked_item(mission: &Mission, decision: DecisionId) -> Result<(&Item, &Commit)> {
    let item = mission.open_decision(decision)?.item().and_then(|id| mission.items.get(id));
    let with_work = item.and_then(|item| Some((item, item.work.as_ref()?)));
    with_work.ok_or_else(|| Error::Refused(format!("{decision} is not about a blocked item")))
}
