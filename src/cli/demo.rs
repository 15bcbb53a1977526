//! `rivals demo`: a scripted mission in the TUI, or headless with the person scripted too.

use anyhow::{Result, bail};

use super::args::OutputArgs;
use super::progress::Printer;
use super::{Exit, run, say};
use crate::demo::{self, Pace};
use crate::engine::{self, Ending, Mode, Observer, Options, Session};
use crate::git::Pool;
use crate::mission::Command;

pub fn play(output: OutputArgs) -> Result<Exit> {
    let session = demo::create(if output.is_headless() { Pace::Instant } else { Pace::Watchable })?;
    let exit = if output.is_headless() {
        headless(&session, output.json)?
    } else {
        run::drive(&session, &Options::default(), output)?
    };
    if !session.is_running() {
        Pool::clean(&session.repo, &engine::state_folder()?, |_| true)?;
    }
    if !output.json {
        say(format!(
            "The scripted demo's repository is {}; run rivals there to see it again.",
            session.repo.root().display()
        ))?;
    }
    Ok(exit)
}

fn headless(session: &Session, json: bool) -> Result<Exit> {
    let mut printer = Printer::new(json);
    loop {
        let (ending, mission) = engine::run(session, &Options::default(), Mode::Foreground, &mut printer)?;
        if ending == Ending::Stopped || mission.is_over() {
            printer.close(&mission, &session.dir, ending);
            return Ok(ending.into());
        }
        for decision in mission.inbox() {
            let Some(ruling) = demo::ruling(decision) else {
                bail!("the demo has no script for this: {}\n{}", decision.reason, decision.evidence);
            };
            session.send(Command::Decide(decision.id, ruling))?;
        }
        let decided = session.dir.load()?;
        decided.feed[mission.feed.len()..].iter().for_each(|entry| printer.entry(&decided, entry));
    }
}
