//! The demo: a scratch project and a scripted crew. The engine, git, the tests and the gates are the real ones.

mod crew;
mod script;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub use crew::play_role;
use script::Script;

use crate::config::CONFIG_PATH;
use crate::engine::{Launch, Options, Session};
use crate::git::Repo;
use crate::mission::{Action, Decision, Kind, Role, Ruling};
use crate::process;

/// The hidden subcommand that plays each role.
pub const CREW_COMMAND: &str = "demo-crew";
const INSTANT: &str = "--instant";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Watchable,
    Instant,
}

pub fn create(pace: Pace) -> Result<Session> {
    let scratch =
        tempfile::Builder::new().prefix("rivals-demo-").tempdir().context("cannot make a scratch folder")?.keep();
    let root = scratch.join("till");
    let project = Script::built_in().project;
    let repo = Repo::scratch(&root, project.iter().map(|(path, text)| (&**path, &**text)), "chore: start the till")?;
    write(&root.join(CONFIG_PATH), &config(pace, &scratch)?)?;
    let mut launch = Launch::prepare(&repo, &root.join("checkout.md"), &Options::default())?;
    launch.scripted = true;
    Ok(launch.create()?)
}

/// What the scripted person decides.
pub fn ruling(decision: &Decision) -> Option<Ruling> {
    let (action, note) = match decision.kind() {
        Kind::Questions => (Action::Accept, ""),
        Kind::Plan | Kind::Final => (Action::Approve, ""),
        Kind::Blocked if decision.reason.contains("4/4") => {
            (Action::Retry, "Lynch is right. Refuse a table of nobody.")
        }
        Kind::Blocked | Kind::Escalation | Kind::Held => return None,
    };
    Some(Ruling { note: note.into(), ..action.into() })
}

/// Sets every key that the user's own config could set, so that no real agent is ever started.
fn config(pace: Pace, scratch: &Path) -> Result<String> {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let program = quoted(&std::env::current_exe()?.to_string_lossy());
    let instant = if pace == Pace::Instant { format!(", {}", quoted(INSTANT)) } else { String::new() };
    let session_folder = quoted(&scratch.join("sessions").to_string_lossy());
    let sandboxed = process::sandbox_support().is_ok();
    let mut config = format!(
        r#"backend = "scripted"
jobs = 3
limits = {{ item_rejections = 4, final_rejections = 2, attempts = 5 }}
checks = {{ setup = "", format = "", lint = "", focused = "", test = "sh run-tests.sh", extra = [] }}
guards = {{ protected = [], danger = [], requires = [] }}
sandbox = {{ enabled = {sandboxed} }}
juror = {{ enabled = false }}
review = {{ side_by_side = false }}
app = {{ start = "" }}
ship = {{ deploy = "", smoke = "" }}

# The script prints Claude Code's stream format, so that its panes look like a real agent's.
[backends.scripted]
kind = "claude"
command = [{program}, "{CREW_COMMAND}"{instant}]
env = {{ CLAUDE_CONFIG_DIR = {session_folder} }}

[roles]
"#
    );
    Role::ALL
        .iter()
        .try_for_each(|role| writeln!(config, r#"{} = {{ backend = "scripted", mcp = [] }}"#, role.key()))?;
    Ok(config)
}

fn write(path: &Path, text: &str) -> Result<()> {
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))
}
