//! `rivals ship`.

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::{Exit, say};
use crate::engine::{self, Session};
use crate::mission::{Activity, Route, Sink};
use crate::ship::{Deploy, Error, Request, Shipment};
use crate::store::plain_text;

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("route").required(true))]
pub struct ShipArgs {
    /// Merge into a local branch, once the merged tree has passed the checks
    #[arg(long, group = "route")]
    merge: bool,
    /// Push the mission's branch, and open a pull request with the report
    #[arg(long, group = "route")]
    pr: bool,
    /// Open it as a draft, which needs no approval and deploys nothing
    #[arg(long, conflicts_with = "merge")]
    draft: bool,
    /// The branch to merge into, or the pull request's base
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Where to push, in place of origin
    #[arg(long, value_name = "NAME", conflicts_with = "merge")]
    remote: Option<String>,
    /// Leave out `deploy` and `smoke`
    #[arg(long)]
    no_deploy: bool,
    /// Run `deploy` and `smoke` even if they have passed before
    #[arg(long, conflicts_with_all = ["no_deploy", "draft"])]
    redeploy: bool,
}

pub fn send(session: &Session, args: ShipArgs) -> Result<Exit> {
    let route = match (args.merge, args.draft) {
        (true, _) => Route::Merge,
        (false, true) => Route::Draft,
        (false, false) => Route::PullRequest,
    };
    let deploy = match (args.no_deploy, args.redeploy) {
        (true, _) => Deploy::Never,
        (false, true) => Deploy::Again,
        (false, false) => Deploy::Once,
    };
    let (request, cancel) =
        (Request { route, into: args.into, remote: args.remote, deploy }, engine::cancel_on_signal()?);
    let (error, exit) =
        match Shipment::prepare(session, request).and_then(|shipment| shipment.send(&mut Printer, &cancel)) {
            Ok(()) => return Ok(Exit::Done),
            Err(Error::Engine(error)) => return Err(error.into()),
            Err(error @ Error::Blocked(_)) => (error, Exit::NeedsPerson),
            Err(error @ Error::Stopped) => (error, Exit::Stopped),
        };
    eprintln!("rivals: {}", plain_text(error.to_string().trim_end()));
    Ok(exit)
}

struct Printer;

impl Sink for Printer {
    /// A reader that has gone away does not stop a deployment half way.
    fn record(&mut self, activity: Activity<'_>) {
        let _ = match activity {
            Activity::Call { tool, detail, .. } => say(format!("> {tool}: {detail}")),
            Activity::Output(text) => say(format!("  {text}")),
            Activity::Notice(text) => say(text),
            _ => return,
        };
    }
}
