//! The command line: views of the store, and senders of commands.

mod args;
mod browser;
mod control;
mod demo;
mod doctor;
mod eval;
mod inbox;
mod init;
mod logs;
mod mcp;
mod progress;
mod reports;
mod run;
mod ship;
mod solo;
mod status;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

pub use args::Cli;
use args::Command;

use crate::engine::{self, Ending, Session};
use crate::git::Repo;
use crate::mission;
use crate::store::plain_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    NeedsPerson = 3,
    Stopped = 130,
}

impl From<Ending> for Exit {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Done => Self::Done,
            Ending::NeedsPerson => Self::NeedsPerson,
            Ending::Stopped => Self::Stopped,
        }
    }
}

pub fn main() -> ExitCode {
    ExitCode::from(dispatch(Cli::parse()).unwrap_or_else(|error| report(&error)) as u8)
}

fn dispatch(Cli { mission, command }: Cli) -> Result<Exit> {
    let session = || anyhow::Ok(Session::find(&repo()?, mission.as_deref())?);
    let Some(command) = command else { return run::open(mission.as_deref()) };
    match command {
        Command::Run { .. } if mission.is_some() => {
            let way_out =
                "`run` starts a new mission and takes no --mission; `rivals resume --mission ID` carries one on";
            Err(mission::Refusal(way_out.into()).into())
        }
        Command::Run { prd, issue, post, backend, base, engine } => {
            let source = prd
                .map_or_else(|| run::Source::Issue { reference: issue.unwrap_or_default(), post }, run::Source::File);
            run::start(source, backend, base, &engine)
        }
        Command::Resume(engine) => run::resume(&session()?, &engine),
        Command::Demo(output) => demo::play(output),
        Command::Status(format) => status::show(&session()?, format.json),
        Command::Inbox(format) => inbox::show(&session()?, format.json),
        Command::Decide(decision) => control::decide(&session()?, decision),
        Command::Stop => control::stop(&session()?),
        Command::Pause { off } => control::pause(&session()?, !off),
        Command::Message { item, text } => control::message(&session()?, &item, text),
        Command::Drop { item } => control::drop_item(&session()?, &item),
        Command::Abandon => control::abandon(&session()?),
        Command::TakeOver { id, done } => control::take_over(&session()?, id, done),
        Command::Logs { item, follow } => logs::show(&session()?, item.as_deref(), follow),
        Command::Report(format) => reports::report(&session()?, format.json),
        Command::Stats(format) => reports::stats(&repo()?, format.json),
        Command::Sweep(engine) => run::sweep(&session()?, &engine),
        Command::Init => init::write_config(&repo()?),
        Command::Ship(args) => ship::send(&session()?, args),
        Command::Mcp(args) => mcp::serve(repo()?, &args),
        Command::Browser { steps } => browser::drive(&steps),
        Command::Doctor(format) => doctor::examine(format.json),
        Command::Prompt { role } => say(crate::agent::built_in_prompt(role)),
        Command::Eval(args) => eval::run(&args),
        Command::Retro(args) => solo::retro(mission.as_deref(), args),
        Command::Draft(args) => solo::draft(args),
        Command::Clean => control::clean(&repo()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rivals", &mut script);
            Ok(io::stdout().write_all(&script).map(|()| Exit::Done)?)
        }
        Command::Man => Ok(clap_mangen::Man::new(Cli::command()).render(&mut io::stdout()).map(|()| Exit::Done)?),
        Command::Engine { options } => run::detached(&session()?, &serde_json::from_str(&options)?),
        Command::DemoCrew { arguments } => crate::demo::play_role(&arguments).map(|()| Exit::Done),
    }
}

/// The repository that the command was run in.
fn repo() -> Result<Repo> {
    let here = std::env::current_dir().map_err(|error| engine::Error::Io("find the current folder", error))?;
    Ok(Repo::discover(&here).map_err(engine::Error::from)?)
}

/// For what a command holds until it exits, which is quicker than freeing a large mission piece by piece.
fn until_exit<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

/// Prints a line, or several. Any of it may be an agent's words.
fn say(text: impl AsRef<str>) -> Result<Exit> {
    writeln!(io::stdout(), "{}", plain_text(text.as_ref().trim_end()))?;
    Ok(Exit::Done)
}

fn say_json(value: &impl serde::Serialize) -> Result<Exit> {
    writeln!(io::stdout(), "{}", json_line(value))?;
    Ok(Exit::Done)
}

/// JSON escapes the C0 control codes by itself, but some terminals obey the C1 codes too.
fn json_line(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).expect("output has only string keys");
    if !json.contains(char::is_control) {
        return json;
    }
    json.chars().map(|c| if c.is_control() { format!("\\u{:04x}", c as u32) } else { c.into() }).collect()
}

fn report(error: &anyhow::Error) -> Exit {
    // Whoever was reading has read enough, as with `| head`.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return Exit::Done;
    }
    let _ = writeln!(io::stderr(), "rivals: {}", plain_text(&format!("{error:#}")));
    if matches!(error.downcast_ref(), Some(engine::Error::Unanswered(engine::Unanswered::Stopped))) {
        return Exit::Stopped;
    }
    let refused = matches!(error.downcast_ref(), Some(engine::Error::Refused(_)));
    if refused || error.is::<mission::Refusal>() || error.is::<crate::config::Error>() {
        Exit::BadInput
    } else {
        Exit::Failed
    }
}
