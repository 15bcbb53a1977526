//! `deploy` and `smoke`: the person's own commands, with their credentials, on the shipped files and no others.

use std::time::Instant;

use super::{Deploy, Error, Result, Shipment, Voyage, blocked_by};
use crate::mission::{Activity, Commit, Receipt, Route, Sink};
use crate::process::{self, End, Site, Tree};

const DEPLOY: &str = "deploy";

impl Shipment {
    /// Those that are still to be run, by name.
    pub(super) fn commands(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let wanted = match self.request.deploy {
            Deploy::Once => !self.mission.receipts.contains(&self.last_receipt()),
            Deploy::Again => true,
            Deploy::Never => false,
        };
        let commands = [(DEPLOY, &self.settings.ship.deploy), ("smoke", &self.settings.ship.smoke)].into_iter();
        let commands = commands.filter(move |_| wanted && self.request.route != Route::Draft);
        commands.filter_map(|(name, command)| Some((name, command.as_deref()?)))
    }

    fn last_receipt(&self) -> Receipt {
        Receipt::Shipped { route: self.request.route, approved: self.commit.clone() }
    }
}

impl Voyage<'_> {
    pub(super) fn deploy(&mut self, commit: &Commit) -> Result<()> {
        let shipment = self.shipment;
        let Shipment { session, mission, settings, request, .. } = shipment;
        if shipment.commands().next().is_none() {
            if request.deploy == Deploy::Once && mission.receipts.contains(&shipment.last_receipt()) {
                self.tell("It has been deployed already; `--redeploy` does that again.");
            }
            return Ok(());
        }
        let checkout = session.fresh_checkout(mission, settings, commit, self.cancel)?;
        checkout.set_up(self).map_err(|finish| blocked_by(finish, ", so nothing was deployed"))?;
        let mut site = Site::trusted(checkout.path());
        site.mask_secrets().set("RIVALS_MISSION", mission.id()).set("RIVALS_COMMIT", &**commit);
        site.set("RIVALS_CHECKOUT", session.repo.root());
        site.set("RIVALS_SHIP", if request.route == Route::Merge { "merge" } else { "pr" });

        let deployed = Receipt::Deployed { route: request.route, commit: commit.clone() };
        for (name, command) in shipment.commands() {
            if name == DEPLOY && request.deploy == Deploy::Once && mission.receipts.contains(&deployed) {
                self.tell(format!("{} has been deployed already; `--redeploy` does that again.", commit.short()));
                continue;
            }
            self.run(name, command, &site)?;
            if name == DEPLOY {
                self.receipt(deployed.clone())?;
            }
        }
        self.receipt(shipment.last_receipt())
    }

    fn run(&mut self, name: &str, command: &str, site: &Site) -> Result<()> {
        let limit = self.shipment.settings.limits.check;
        let (id, deadline) = (uuid::Uuid::new_v4().to_string(), Instant::now() + limit);
        self.record(Activity::Call { id: (&id).into(), tool: name.into(), detail: site.mask.text(command) });
        self.flush();
        let tree = match Tree::shell(site, command, self.cancel) {
            Err(process::Error::Cancelled) => return Err(Error::Stopped),
            spawned => spawned.map_err(|error| Error::Blocked(error.to_string()))?,
        };
        let end = tree.follow(deadline, |line| match line {
            Some(line) => self.record(Activity::Output(String::from_utf8_lossy(line.bytes) + "\n")),
            None => self.flush(),
        });
        let failed = !matches!(end, End::Exited(status) if status.success());
        self.record(Activity::Result { id: id.into(), failed, output: "".into(), diff: None });
        self.stop_if_asked()?;
        let how = match end {
            End::Exited(status) if status.success() => return Ok(()),
            End::Exited(status) => format!("failed ({status})"),
            End::TimedOut => format!("did not finish within {}", humantime::format_duration(limit)),
            End::Cancelled => return Err(Error::Stopped),
        };
        Err(Error::Blocked(format!("`{name}` {how}. Nothing was rolled back; mend it, and ship again")))
    }
}
