//! The way out: a merge or a pull request of exactly the approved commit, then `deploy` and `smoke`.
//!
//! [`Shipment::prepare`] refuses what cannot work and changes nothing. [`Shipment::send`] leaves a receipt in the journal
//! after each step, and skips the steps that have one.

mod deploy;
mod merge;
mod pull_request;

use std::fs::File;

use crate::config::{Overrides, Settings};
use crate::engine::{self, Session};
use crate::mission::{Activity, Command, Commit, Failure, Finish, Mission, Receipt, Route, Sink};
use crate::process::{self, Cancel};
use crate::store::LogWriter;
use crate::{git, tracker};

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub route: Route,
    /// The branch to merge into, or the pull request's base.
    pub into: Option<String>,
    pub remote: Option<String>,
    pub deploy: Deploy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deploy {
    Once,
    Again,
    Never,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] engine::Error),
    /// Something failed that only a person can mend. The evidence has been shown.
    #[error("{0}")]
    Blocked(String),
    #[error("stopped; shipping again carries on")]
    Stopped,
}

pub type Result<T> = std::result::Result<T, Error>;

pub struct Shipment {
    session: Session,
    mission: Mission,
    settings: Settings,
    /// What Stockwell reviewed.
    commit: Commit,
    /// With the branch and the remote that were chosen for it.
    pub request: Request,
}

/// A shipment under way. What it does goes to the mission's ship log, and to whoever is watching.
struct Voyage<'a> {
    shipment: &'a Shipment,
    cancel: &'a Cancel,
    log: LogWriter,
    watcher: &'a mut dyn Sink,
}

impl From<Route> for Request {
    fn from(route: Route) -> Self {
        Self { route, into: None, remote: None, deploy: Deploy::Once }
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::Cancelled => Self::Stopped,
            git::Error::Moved { branch, .. } => Self::Blocked(format!("{branch} has moved meanwhile; ship again")),
            git::Error::Signing(_) | git::Error::Locked { .. } => Self::Blocked(error.to_string()),
            error => Self::Engine(error.into()),
        }
    }
}

impl From<tracker::Error> for Error {
    fn from(error: tracker::Error) -> Self {
        match error {
            tracker::Error::Process(process::Error::Cancelled) => Self::Stopped,
            tracker::Error::NoGh | tracker::Error::BadInput(_) => refused(error),
            tracker::Error::Failed { .. } | tracker::Error::Process(_) => Self::Blocked(error.to_string()),
        }
    }
}

fn refused(why: impl ToString) -> Error {
    engine::Error::refused(why).into()
}

impl Shipment {
    pub fn prepare(session: &Session, request: Request) -> Result<Self> {
        engine::refuse_agents()?;
        let mission = session.dir.load().map_err(engine::Error::from)?;
        let commit = if request.route == Route::Draft { mission.finished() } else { mission.approved() };
        let commit = commit.ok_or_else(|| refused(why_not_yet(&mission, &session.dir.invocation())))?.clone();
        let settings = Session::settings(&mission)?.reload(session.repo.root(), Overrides::default());
        let mut shipment =
            Self { session: session.clone(), settings: settings.map_err(refused)?, mission, commit, request };
        match shipment.request.route {
            Route::Merge => shipment.request.into = Some(shipment.merge_target()?),
            Route::PullRequest | Route::Draft => {
                shipment.request.remote = Some(shipment.remote()?);
                shipment.request.into = shipment.pull_request_base()?;
                tracker::GitHub::at(session.repo.root(), &Cancel::new())?;
            }
        }
        Ok(shipment)
    }

    /// What sending it will do, for the person.
    pub fn describe(&self) -> String {
        let (branch, commit) = (&self.mission.origin.branch, self.commit.short());
        let into = self.request.into.as_deref().unwrap_or("the default branch");
        let push =
            format!("Push {branch} at {commit} to {}, and open", self.request.remote.as_deref().unwrap_or_default());
        let mut lines = vec![match self.request.route {
            Route::Merge => format!("Merge {branch} at {commit} into {into}."),
            Route::PullRequest => format!("{push} a pull request into {into} with the report."),
            Route::Draft => format!("{push} a draft pull request into {into} with the report. This approves nothing."),
        }];
        if self.session.repo.branch_tip(branch).ok().flatten().is_some_and(|tip| tip != *self.commit) {
            lines.push("The branch has moved since the review. What came later is left out.".into());
        }
        lines.extend(self.commands().map(|(name, command)| format!("Then {name}: {command}")));
        lines.join("\n")
    }

    pub fn send(&self, watcher: &mut dyn Sink, cancel: &Cancel) -> Result<()> {
        let _only_one = self.lock()?;
        // Another may have finished between the preparation and the lock.
        let shipment = &Self::prepare(&self.session, self.request.clone())?;
        let log = LogWriter::create(&self.session.dir.ship_log()).map_err(engine::Error::from)?;
        let mut voyage = Voyage { shipment, cancel, log, watcher };
        shipment.describe().lines().for_each(|line| voyage.tell(line));
        let sent = match self.request.route {
            Route::Merge => voyage.merge(),
            Route::PullRequest | Route::Draft => voyage.propose(),
        };
        let sent = sent.and_then(|commit| voyage.deploy(&commit));
        if let Err(error) = &sent {
            let receipt = Receipt::NotShipped(error.to_string());
            voyage.log.record(Activity::Notice(receipt.to_string().into()));
            if !matches!(error, Error::Engine(engine::Error::Refused(_))) {
                self.session.send(Command::Record(receipt))?;
            }
        }
        sent
    }

    fn lock(&self) -> Result<File> {
        let file = File::create(self.session.dir.path().join("ship.lock"));
        let file = file.map_err(|error| engine::Error::Io("lock the mission", error))?;
        file.try_lock().map_err(|_| refused("this mission is being shipped already; wait for that to end"))?;
        Ok(file)
    }

    /// The branch that `--base` named, if it named one of the person's own.
    fn base_branch(&self) -> Option<&str> {
        let name = self.mission.origin.base_rev.as_str();
        self.session.repo.branch_tip(name).ok().flatten().map(|_| name)
    }
}

fn why_not_yet(mission: &Mission, rivals: &str) -> String {
    let id = mission.id();
    match mission.inbox().find(|decision| decision.kind() == crate::mission::Kind::Final) {
        Some(decision) => format!(
            "the mission {id} is not approved yet; `{rivals} decide {} approve` approves it, and \
             `{rivals} ship --pr --draft` shows it to others first",
            decision.id
        ),
        None if mission.abandoned.is_some() => format!("the mission {id} was abandoned, so there is nothing to ship"),
        None => format!("the mission {id} has not passed its final review; `{rivals} status` shows where it stands"),
    }
}

impl Voyage<'_> {
    fn tell(&mut self, text: impl Into<String>) {
        self.record(Activity::Notice(text.into().into()));
        self.flush();
    }

    fn receipt(&mut self, receipt: Receipt) -> Result<()> {
        self.tell(receipt.to_string());
        Ok(self.shipment.session.send(Command::Record(receipt))?)
    }

    fn stop_if_asked(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Error::Stopped) } else { Ok(()) }
    }
}

/// The error that a check which did not pass comes to.
fn blocked_by(finish: Finish, consequence: &str) -> Error {
    match finish {
        Finish::Failed(Failure { summary, .. }) => Error::Blocked(format!("{summary}{consequence}")),
        Finish::Stuck(Failure { summary, evidence, .. }) => {
            Error::Blocked(format!("{summary}{consequence}\n{evidence}"))
        }
        _ => Error::Stopped,
    }
}

impl Sink for Voyage<'_> {
    fn record(&mut self, activity: Activity<'_>) {
        self.watcher.record(activity.clone());
        self.log.record(activity);
    }

    fn flush(&mut self) {
        self.watcher.flush();
        self.log.flush();
    }
}
