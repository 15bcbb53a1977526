//! What the tasks of a mission share, for as long as its settings and its base stay the same.

use std::sync::Arc;

use super::clerk::Clerk;
use super::desk::pool;
use super::{Result, Session, materials};
use crate::checks::Ledger;
use crate::config::Settings;
use crate::git::Pool;
use crate::mission::{Commit, ProposedChecks};

type Sources = (Arc<Settings>, Option<ProposedChecks>, Commit);

pub struct Context {
    pub session: Session,
    pub settings: Settings,
    pub pool: Pool,
    pub prd: Arc<str>,
    pub instructions: String,
    pub checks: Arc<Ledger>,
    made_from: Sources,
}

impl Context {
    pub fn new(clerk: &Clerk) -> Result<Arc<Self>> {
        Self::with(clerk, clerk.session.dir.read_prd()?.into(), Arc::new(clerk.session.ledger()))
    }

    pub fn up_to_date(self: &Arc<Self>, clerk: &Clerk) -> Result<Arc<Self>> {
        if self.made_from == sources(clerk) {
            return Ok(Arc::clone(self));
        }
        Self::with(clerk, Arc::clone(&self.prd), Arc::clone(&self.checks))
    }

    fn with(clerk: &Clerk, prd: Arc<str>, checks: Arc<Ledger>) -> Result<Arc<Self>> {
        let Clerk { session, mission, settings, .. } = clerk;
        Ok(Arc::new(Self {
            session: session.clone(),
            pool: pool(session, settings)?,
            settings: settings.with_proposal(mission.proposed_checks()),
            instructions: materials::instructions(&session.repo, &mission.base),
            prd,
            checks,
            made_from: sources(clerk),
        }))
    }
}

fn sources(clerk: &Clerk) -> Sources {
    (Arc::clone(&clerk.settings), clerk.mission.proposed_checks().cloned(), clerk.mission.base.clone())
}
