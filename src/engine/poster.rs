//! The comments that go back to the issue that a mission came from.

use super::Result;
use super::clerk::Clerk;
use crate::mission::{Command, IssuePost, Receipt};
use crate::report::{self, Report};
use crate::tracker::{self, LONGEST_BODY};

/// Posts one comment at a time, and tries each once for as long as the engine lives.
#[derive(Default)]
pub struct Poster {
    tried: Vec<IssuePost>,
    busy: bool,
}

impl Poster {
    /// Journals the next comment that is due. What it returns sends it, and gives a receipt if that fails.
    pub fn begin(&mut self, clerk: &mut Clerk) -> Result<Option<impl FnOnce() -> Option<Receipt> + use<>>> {
        let (mission, session) = (&clerk.mission, &clerk.session);
        let due = mission.posts_due().find(|post| !self.busy && !self.tried.contains(post));
        let (Some(post), Some(plan)) = (due, &mission.plan) else { return Ok(None) };
        let body = match post {
            IssuePost::Plan => report::plan_within(plan, &mission.origin.branch, LONGEST_BODY),
            IssuePost::Result => report::markdown_within(&Report::of(mission, &session.dir), LONGEST_BODY),
        };
        let (settings, checkout) = (clerk.settings.tracker.clone(), session.repo.root().to_owned());
        let issue = mission.origin.source.clone();
        clerk.obey(Command::Record(Receipt::Posting(post)))?;
        self.tried.push(post);
        self.busy = true;
        Ok(Some(move || {
            let error = tracker::comment(&settings, &checkout, &issue, &body).err()?;
            Some(Receipt::NotPosted { post, why: error.to_string() })
        }))
    }

    pub fn end(&mut self, clerk: &mut Clerk, failure: Option<Receipt>) -> Result<()> {
        self.busy = false;
        failure.map_or(Ok(()), |receipt| clerk.obey(Command::Record(receipt)))
    }
}
