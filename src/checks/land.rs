//! Landing an item: one commit on the mission branch, of a tree that has passed the checks and the hooks.

use super::command::Run;
use super::job::{Checked, Halt, Job, listed};
use super::order::ItemOrder;
use super::paths::text_of;
use crate::git::{self, Conflict, Hook, Hooked, SIGNING_LIMIT};
use crate::mission::{Commit, Divergence, Failure, Finish, ItemSpec, Plan};

pub(super) const REFUSED_SUBJECT: &str = "the commit-msg hook refuses an item's `commit` subject";

/// Within what commit linters allow.
const BODY_WIDTH: usize = 72;

impl Job<'_> {
    pub fn land(&mut self, item: &ItemOrder) -> Checked<Finish> {
        let branch = &self.order.branch;
        if let Some(commit) = self.landed_unrecorded(item)? {
            return Ok(Finish::Landed(commit));
        }
        loop {
            let tip = self.repo.branch_tip(branch)?.ok_or_else(|| git::Error::BranchMissing(branch.clone()))?;
            let merge = self.repo.merge(&item.base, &tip, &self.order.from)?;
            if let Some(first) = merge.conflicts.first() {
                let summary = format!("it conflicts with the mission branch in {}", first.path.display());
                let failure = Failure::new(summary, listed(merge.conflicts.iter().map(Conflict::to_string)));
                return self.diverge(item, tip, &merge.tree, &merge.conflicts, failure);
            }
            if merge.tree == self.repo.tree_of(&tip)? {
                return Ok(Finish::Landed(tip.into()));
            }
            let tree = match self.check_merged(item, &tip, merge.tree.clone()) {
                Err(Halt::Failed(failure)) => {
                    let summary = format!("merged with the mission branch, {}", failure.summary);
                    return self.diverge(item, tip, &merge.tree, &[], Failure { summary, ..failure });
                }
                other => other?,
            };
            let message = self.commit_message(&tip, &tree, &item.spec)?.map_err(Halt::Stuck)?;
            let commit = self.repo.commit(&tip, &tree, &message, SIGNING_LIMIT, self.cancel)?;
            if self.cancel.is_cancelled() {
                return Err(Halt::Stopped);
            }
            match self.repo.advance(branch, &tip, &commit) {
                Ok(()) => return Ok(Finish::Landed(commit.into())),
                Err(git::Error::Moved { .. }) => self.notice("The branch has moved meanwhile; merging again."),
                Err(error) => return Err(error.into()),
            }
        }
    }

    pub fn check_subjects(&mut self, plan: &Plan) -> Checked<()> {
        if !self.repo.has_hook(Hook::CommitMsg)? {
            return Ok(());
        }
        let from = &self.order.from;
        // Face has been in the slot.
        self.staged = None;
        for spec in &plan.items {
            let key = format!("commit-msg {}", message(spec));
            if self.recall(from, &key)?.is_some() {
                continue;
            }
            match self.commit_message(from, from, spec) {
                Ok(Ok(_)) => self.remember(from, &key, &Run::default())?,
                Ok(Err(refusal)) => {
                    let evidence = format!("{}: {}\n{}", spec.id, spec.subject(), refusal.evidence);
                    let failure = Failure::new(REFUSED_SUBJECT, evidence);
                    return Err(if self.order.subject_refused_before {
                        Halt::Stuck(failure)
                    } else {
                        Halt::Failed(failure)
                    });
                }
                // `setup` fails on the base, which the baseline reports.
                Err(Halt::Failed(_)) => break,
                Err(halt) => return Err(halt),
            }
        }
        Ok(())
    }

    /// The item's commit, if a crash came between moving the branch and journalling it. Its trailer is not proof
    /// enough: a person's merge or rebase can bring in another mission's `W1`, or a copy of this item's earlier commit.
    fn landed_unrecorded(&self, item: &ItemOrder) -> Checked<Option<Commit>> {
        let found = self.repo.landed(&self.order.branch, &item.base, &item.spec.id)?.map(Commit::from);
        let Some(commit) = found.filter(|commit| !item.commits.contains(commit)) else { return Ok(None) };
        let merge = self.repo.merge(&item.base, &commit, &self.order.from)?;
        Ok((merge.conflicts.is_empty() && merge.tree == self.repo.tree_of(&commit)?).then_some(commit))
    }

    /// Gives the tree to commit. Nothing runs for one that the green check has seen on this tip.
    fn check_merged(&mut self, item: &ItemOrder, tip: &str, tree: String) -> Checked<String> {
        self.refuse_markers(item, &self.order.from, |_| true)?;
        let tree = self.pre_commit(tip, tree)?;
        self.verify(tip, &tree)?;
        Ok(tree)
    }

    /// The message as the hooks left it, or their refusal.
    fn commit_message(&mut self, parent: &str, tree: &str, spec: &ItemSpec) -> Checked<Result<String, Failure>> {
        if self.repo.has_hook(Hook::CommitMsg)? || self.repo.has_hook(Hook::PrepareCommitMsg)? {
            self.set_up(tree)?;
        }
        let slot = self.slot;
        Ok(match self.hooks(|run| slot.commit_message(parent, tree, &message(spec), &spec.id, run))? {
            Hooked::Passed(message) => Ok(message),
            Hooked::Refused { hook, output } => {
                Err(self.hook_failure(format!("the {} hook refuses", hook.name()), &output))
            }
        })
    }

    fn diverge(
        &mut self,
        item: &ItemOrder,
        tip: String,
        tree: &str,
        conflicts: &[Conflict],
        failure: Failure,
    ) -> Checked<Finish> {
        self.save_on(item, &tip, tree, "merge the mission branch")?;
        let conflicts: Vec<String> = conflicts.iter().map(|conflict| text_of(&conflict.path).into_owned()).collect();
        let mut in_tests = false;
        for path in &conflicts {
            in_tests |= item.conflicts_in_tests(self.repo, tree, path)?;
        }
        Ok(Finish::Diverged(Box::new(Divergence { base: tip.into(), conflicts, in_tests, failure })))
    }
}

/// The subject, and the objective as the body unless a word of it is too long to wrap.
fn message(spec: &ItemSpec) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in spec.objective.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < BODY_WIDTH => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    if lines.iter().any(|line| line.len() > BODY_WIDTH) {
        lines.clear();
    }
    format!("{}\n\n{}\n", spec.subject(), lines.join("\n"))
}
