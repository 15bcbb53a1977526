//! Merging into a local branch, which moves only to a tree that has passed the checks.

use super::{Error, Result, Shipment, Voyage, blocked_by, refused};
use crate::engine::Session;
use crate::mission::{Commit, Finish, Receipt};

impl Shipment {
    pub(super) fn merge_target(&self) -> Result<String> {
        let (repo, base) = (&self.session.repo, &self.mission.base);
        let current = repo.current_branch()?;
        let named = self.request.into.as_deref();
        let branch = named.or(self.base_branch()).or(current.as_deref());
        let branch = branch.ok_or_else(|| refused("no branch is checked out; name one with `--into BRANCH`"))?;
        if branch == self.mission.origin.branch {
            return Err(refused(format!("{branch} is the mission's own branch; name another with `--into BRANCH`")));
        }
        match repo.branch_tip(branch).ok().flatten() {
            None if current.as_deref() != Some(branch) => Err(refused(format!("there is no local branch {branch}"))),
            // The person has switched branches, or rewritten this one. A new project's base is empty.
            Some(tip) if named.is_none() && !repo.contains(&tip, base)? && !repo.list(base, "")?.is_empty() => {
                Err(refused(format!(
                    "{branch} lacks {}, where the mission began, so more than the mission would be merged; if you mean \
                     that, add `--into {branch}`",
                    base.short()
                )))
            }
            _ => Ok(branch.to_owned()),
        }
    }
}

impl Voyage<'_> {
    /// Gives the branch's new tip.
    pub(super) fn merge(&mut self) -> Result<Commit> {
        let Shipment { session, mission, settings, commit, request } = self.shipment;
        let (repo, branch) = (&session.repo, request.into.as_deref().unwrap_or_default());
        let tip = repo.branch_tip(branch)?;
        let merged = match tip.as_deref() {
            Some(tip) if repo.contains(tip, commit)? => {
                self.tell(format!("{branch} has it already."));
                return self.merged_by_hand(tip.into());
            }
            Some(tip) if !repo.contains(commit, tip)? => self.merge_commit(branch, tip)?,
            _ => commit.clone(),
        };
        // The final checks have seen the approved tree, unless the commands have changed since.
        let reviewed_with = Session::settings(mission)?.checks.clone();
        let in_force = settings.with_proposal(mission.proposed_checks());
        if merged != *commit || in_force.checks != reviewed_with {
            self.check(&merged, &format!("{branch} was left as it is"))?;
        }
        self.stop_if_asked()?;
        repo.fast_forward(branch, tip.as_deref(), &merged)?;
        self.receipt(Receipt::Merged { branch: branch.to_owned(), commit: merged.clone() })?;
        Ok(merged)
    }

    /// What the person has resolved or added is checked like any merged tree before it is deployed.
    fn merged_by_hand(&mut self, tip: Commit) -> Result<Commit> {
        let Shipment { mission, commit, .. } = self.shipment;
        let seen = |receipt: &Receipt| matches!(receipt, Receipt::Merged { commit, .. } | Receipt::Deployed { commit, .. } if *commit == tip);
        if self.shipment.commands().next().is_some() && tip != *commit && !mission.receipts.iter().any(seen) {
            self.check(&tip, "nothing was deployed")?;
        }
        Ok(tip)
    }

    fn check(&mut self, merged: &Commit, consequence: &str) -> Result<()> {
        let Shipment { session, mission, settings, .. } = self.shipment;
        self.tell("Checking the merged tree in a fresh checkout.");
        match session.fresh_checkout(mission, settings, merged, self.cancel)?.check(self) {
            Finish::Checked(_) => Ok(()),
            other => Err(blocked_by(other, &format!(" on the merged tree, so {consequence}"))),
        }
    }

    fn merge_commit(&self, branch: &str, tip: &str) -> Result<Commit> {
        let Shipment { session, mission, commit, .. } = self.shipment;
        let base = session.repo.merge_base(tip, commit)?;
        let merge = session.repo.merge(base.as_deref().unwrap_or(&mission.base), tip, commit)?;
        if !merge.conflicts.is_empty() {
            let paths: String =
                merge.conflicts.iter().map(|conflict| format!("\n  {}", conflict.path.display())).collect();
            return Err(Error::Blocked(format!(
                "it conflicts with {branch} in these files, and nothing was changed:{paths}\nOn {branch}, run `git merge \
                 {}` and resolve them; then ship again",
                commit.short()
            )));
        }
        let message = format!("Merge branch '{}'\n", mission.origin.branch);
        Ok(session.repo.merge_commit([tip, commit], &merge.tree, &message, self.cancel)?.into())
    }
}
