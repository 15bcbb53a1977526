//! Starting and resuming missions, in the TUI or headless.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;
use tracing_appender::rolling::{RollingFileAppender, Rotation};

use super::args::{EngineArgs, OutputArgs};
use super::progress::Printer;
use super::{Exit, repo, until_exit};
use crate::engine::{self, Error, Launch, Mode, Options, Prd, Session};
use crate::mission::Command;
use crate::store::{Archive, Follower};
use crate::tui::{self, Start};

const LOG_DAYS: usize = 7;

impl OutputArgs {
    pub fn is_headless(self) -> bool {
        self.headless || self.json || !has_terminal()
    }
}

fn has_terminal() -> bool {
    io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// With no command: the unfinished mission, else the home screen.
pub fn open(id: Option<&str>) -> Result<Exit> {
    let repo = repo()?;
    if !has_terminal() {
        return Err(Error::refused("the TUI needs a terminal; try `rivals status`, or `rivals --help`").into());
    }
    let mut start = Start::Home;
    if id.is_some() || Archive::of(repo.common_dir()).latest().is_some() {
        let session = Session::find(&repo, id)?;
        let follower = Follower::open(&session.dir)?;
        if id.is_some() || !follower.mission().is_over() {
            start = Start::Mission(session, follower.into());
        }
    }
    tui::run(repo, start, Options::default())?;
    Ok(Exit::Done)
}

/// Where a PRD comes from.
pub enum Source {
    File(PathBuf),
    Issue { reference: String, post: bool },
}

pub fn start(source: Source, backend: Option<String>, base: Option<String>, args: &EngineArgs) -> Result<Exit> {
    let mut options = Options { base, ..args.options()? };
    options.overrides.backend = backend;
    let repo = repo()?;
    let launch = match source {
        Source::File(path) => Launch::prepare(&repo, &path, &options)?,
        Source::Issue { reference, post } => {
            let launch = Launch::with_prd(&repo, Prd::fetch(&repo, &reference, &options)?, &options)?;
            if post { launch.posting()? } else { launch }
        }
    };
    drive(&launch.create()?, &options, args.output)
}

pub fn resume(session: &Session, args: &EngineArgs) -> Result<Exit> {
    let options = args.options()?;
    if args.output.is_headless() {
        return drive(session, &options, args.output);
    }
    let follower = Follower::open(&session.dir)?;
    if follower.mission().paused && !follower.mission().is_over() {
        session.send(Command::Pause(false))?;
    }
    watch(session, follower, &options)
}

fn watch(session: &Session, follower: Follower, options: &Options) -> Result<Exit> {
    tui::run(session.repo.clone(), Start::Mission(session.clone(), follower.into()), options.clone())?;
    Ok(Exit::Done)
}

pub fn sweep(session: &Session, args: &EngineArgs) -> Result<Exit> {
    let options = args.options()?;
    session.send(Command::Sweep)?;
    if args.output.is_headless() && session.is_running() {
        let rivals = session.dir.invocation();
        return super::say(format!("The running engine has begun the sweep. `{rivals} logs sweep --follow` shows it."));
    }
    let exit = drive(session, &options, args.output)?;
    if exit == Exit::Done && args.output.is_headless() && session.dir.load()?.sweep_failed() {
        let rivals = session.dir.invocation();
        let why = format!("the sweep gave no verdict, so nothing was reviewed; `{rivals} logs sweep` shows why");
        return Err(Error::Failed(why).into());
    }
    Ok(exit)
}

pub fn drive(session: &Session, options: &Options, output: OutputArgs) -> Result<Exit> {
    if !output.is_headless() {
        return watch(session, Follower::open(&session.dir)?, options);
    }
    keep_a_log();
    let mut printer = Printer::new(output.json);
    let (ending, mission) = engine::run(session, options, Mode::Foreground, &mut printer)?;
    printer.close(until_exit(mission), &session.dir, ending);
    Ok(ending.into())
}

pub fn detached(session: &Session, options: &Options) -> Result<Exit> {
    keep_a_log();
    Ok(engine::run(session, options, Mode::Detached, &mut ())?.0.into())
}

/// A log that cannot be opened stops nothing: the journal is the record that matters.
fn keep_a_log() {
    let Ok(folder) = engine::state_folder().map(|state| state.join("logs")) else { return };
    let files = RollingFileAppender::builder().rotation(Rotation::DAILY).max_log_files(LOG_DAYS);
    let _ = std::fs::create_dir_all(&folder);
    let Ok(appender) = files.filename_prefix("rivals").filename_suffix("log").build(folder) else { return };
    let _ = tracing_subscriber::fmt().with_writer(appender).log_internal_errors(false).try_init();
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!(%panic);
        print_panic(panic);
    }));
}
