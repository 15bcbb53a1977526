//! Pushing the reviewed commit, and opening a pull request with the report.

use super::{Error, Result, Shipment, Voyage, refused};
use crate::git;
use crate::mission::{Commit, Receipt, Route};
use crate::report::{self, Report};
use crate::store::one_line;
use crate::tracker::{GitHub, LONGEST_BODY, Proposal};

/// GitHub takes 256 characters.
const LONGEST_TITLE: usize = 200;

impl Shipment {
    pub(super) fn remote(&self) -> Result<String> {
        let mut names: Vec<String> = self.session.repo.remotes()?.into_iter().map(|(name, _)| name).collect();
        names.dedup();
        let wanted = self.request.remote.as_deref().unwrap_or(if let [only] = &names[..] { only } else { "origin" });
        match &names[..] {
            _ if names.iter().any(|name| name == wanted) => Ok(wanted.to_owned()),
            [] => Err(refused("this repository has no remote; add one with `git remote add origin URL`")),
            _ => Err(refused(format!("there is no remote {wanted}; give `--remote` one of: {}", names.join(", ")))),
        }
    }

    /// The branch that the mission evidently began on, if the remote has it.
    pub(super) fn pull_request_base(&self) -> Result<Option<String>> {
        if self.request.into.is_some() {
            return Ok(self.request.into.clone());
        }
        let (repo, origin) = (&self.session.repo, &self.mission.origin);
        let remote = self.request.remote.as_deref().unwrap_or_default();
        let named = origin.base_rev.strip_prefix(&format!("{remote}/")).or(self.base_branch()).map(str::to_owned);
        let began_here = repo.head()?.map_or(Ok(false), |head| repo.contains(&head, &self.mission.base))?;
        let branch = named.or(repo.current_branch()?.filter(|_| began_here));
        let is_a_name = |branch: &String| *branch != origin.branch && branch != "HEAD" && !branch.contains(['~', '^']);
        Ok(branch.filter(is_a_name).filter(|branch| self.on_remote(branch).is_some()))
    }

    /// The remote's branch, as it was last fetched.
    fn on_remote(&self, branch: &str) -> Option<String> {
        self.session.repo.resolve(&format!("refs/remotes/{}/{branch}", self.request.remote.as_deref()?)).ok()
    }

    /// `owner:branch` if the remote is a fork.
    fn head(&self, github: &GitHub) -> Result<String> {
        let (remotes, branch) = (self.session.repo.remotes()?, &self.mission.origin.branch);
        let url = remotes.iter().find(|(name, _)| Some(name) == self.request.remote.as_ref()).map(|(_, url)| url);
        let owner =
            url.filter(|_| remotes.len() > 1).and_then(|url| url.trim_end_matches('/').rsplit(['/', ':']).nth(1));
        Ok(match owner {
            Some(owner) if !owner.eq_ignore_ascii_case(&github.owner()?) => format!("{owner}:{branch}"),
            _ => branch.clone(),
        })
    }

    fn body(&self) -> String {
        let origin = &self.mission.origin;
        let closes = origin.from_tracker && GitHub::is_issue_address(&origin.source);
        let closes = if closes { format!("Closes {}\n\n", origin.source) } else { String::new() };
        closes + &report::markdown_within(&Report::of(&self.mission, &self.session.dir), LONGEST_BODY)
    }
}

impl Voyage<'_> {
    pub(super) fn propose(&mut self) -> Result<Commit> {
        let shipment = self.shipment;
        let Shipment { session, mission, commit, request, .. } = shipment;
        let draft = request.route == Route::Draft;
        let stands = |receipt: &&Receipt| matches!(receipt, Receipt::Proposed { commit: proposed, draft: was_draft, .. } if proposed == commit && (draft || !was_draft));
        if let Some(receipt) = mission.receipts.iter().rfind(stands) {
            self.tell(format!("It was opened already. {receipt}"));
            return Ok(commit.clone());
        }

        let (github, remote) =
            (GitHub::at(session.repo.root(), self.cancel)?, request.remote.as_deref().unwrap_or_default());
        let head = shipment.head(&github)?;
        if let Some(tip) = request.into.as_deref().and_then(|base| shipment.on_remote(base))
            && !session.repo.contains(&tip, &mission.base)?
        {
            self.tell(format!("The mission began on commits that {remote} lacks, so the pull request has those too."));
        }
        session.repo.push(remote, commit, &mission.origin.branch, self.cancel).map_err(|error| match error {
            git::Error::Command { .. } => Error::Blocked(error.to_string()),
            other => other.into(),
        })?;
        self.tell(format!("Pushed {} to {remote}.", commit.short()));

        let title = one_line(mission.title());
        let title = &title[..title.floor_char_boundary(LONGEST_TITLE)];
        let url = github.propose(&Proposal {
            head: &head,
            base: request.into.as_deref(),
            title,
            body: &shipment.body(),
            draft,
        })?;
        self.receipt(Receipt::Proposed { url, commit: commit.clone(), draft })?;
        Ok(commit.clone())
    }
}
