//! A fresh checkout of any commit, for work on a mission whose engine has finished.

use std::path::Path;

use super::desk::{Desk, pool};
use super::{Result, Session};
use crate::checks::{self, Bench, Ledger, Order};
use crate::config::Settings;
use crate::mission::{Commit, Finish, Mission, Sink};
use crate::process::{Cancel, Site};

/// Its files are deleted when it is dropped.
pub struct FreshCheckout<'a> {
    settings: &'a Settings,
    cancel: &'a Cancel,
    desk: Desk,
    site: Site,
    order: Order,
    ledger: Ledger,
}

impl Session {
    pub fn fresh_checkout<'a>(
        &self,
        mission: &Mission,
        settings: &'a Settings,
        commit: &Commit,
        cancel: &'a Cancel,
    ) -> Result<FreshCheckout<'a>> {
        let desk = Desk::at(pool(self, settings)?.fresh()?);
        desk.slot.checkout(commit, cancel)?;
        let (order, ledger) = (Order::final_checks(mission, commit), self.ledger());
        Ok(FreshCheckout { settings, cancel, site: desk.site(settings), desk, order, ledger })
    }
}

impl FreshCheckout<'_> {
    pub fn path(&self) -> &Path {
        self.desk.slot.worktree()
    }

    /// Runs `setup`, in the sandbox.
    pub fn set_up(&self, sink: &mut dyn Sink) -> std::result::Result<(), Finish> {
        checks::set_up(&self.order, self.bench(sink))
    }

    /// Runs `setup` and the checks, in the sandbox, as before the final review.
    pub fn check(&self, sink: &mut dyn Sink) -> Finish {
        checks::run(&self.order, self.bench(sink)).finish
    }

    fn bench<'a>(&'a self, sink: &'a mut dyn Sink) -> Bench<'a> {
        let Self { settings, cancel, desk, site, ledger, .. } = self;
        Bench { settings, slot: &desk.slot, site, cancel, sink, ledger }
    }
}
