//! The Claude Code backend.

mod signin;
mod stream;

use std::ffi::OsStr;

use serde_json::{Map, Value, json};

pub use signin::admit;
use stream::ANSWER_TOOL;
pub use stream::Stream;

use super::pane::Pane;
use super::turn::{Halt, Turn};
use super::watch::{Input, watch};
use crate::mission::Interruption;

const TOOLS: &str = "Read,Write,Edit,Bash,Glob,Grep";

const FLAGS: &[&str] = &[
    "-p",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    // The worktree's settings are an agent's to write, and could start hooks and servers.
    "--setting-sources=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--permission-mode=dontAsk",
];

const SWITCHES: &[&str] = &[
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    // A background task would keep the CLI alive past its result.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    // `@path` in a PRD or a diff would pull that file in.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
];

pub fn run(turn: &mut Turn, pane: &mut Pane) -> Result<Value, Halt> {
    set_variables(turn)?;
    let renewable = signin::renew(turn, pane)?;
    let (standing, task) = turn.messages(&format!("End by giving your answer to the {ANSWER_TOOL} tool."))?;
    let mut args: Vec<String> = FLAGS.iter().map(|&flag| flag.to_owned()).collect();
    let mut add = |flag: &str, value: &str| args.extend([flag.to_owned(), value.to_owned()]);
    add("--tools", TOOLS);
    add("--json-schema", &turn.schema.to_string());
    add("--settings", &turn.file("settings.json", &settings(turn).to_string())?);
    // The system prompt outlasts compaction. A resumed conversation keeps the one that it began with.
    if !standing.is_empty() {
        add("--append-system-prompt-file", &turn.file("role.md", &standing)?);
    }
    let servers: Map<_, _> = turn.mcp_servers().map(|(name, server)| (name.clone(), json!(server))).collect();
    if !servers.is_empty() {
        add("--mcp-config", &turn.file("mcp.json", &json!({"mcpServers": servers}).to_string())?);
    }
    if let Some(model) = turn.model {
        add("--model", model);
    }
    if let Some(usd) = turn.post.budget_usd {
        add("--max-budget-usd", &format!("{:.4}", usd.max(0.0) + 0.0001));
    }
    if let Some(conversation) = turn.resume {
        add("--resume", &conversation.id);
    }
    match watch(turn, &args, Input::Prompt(&task), &mut Stream::new(turn.resume), pane) {
        // The credential ran out on the way, and the next run begins by renewing it.
        Err(Halt::Interrupted(Interruption::SignedOut { .. })) if renewable && pane.responded() => {
            Err(Halt::Interrupted(Interruption::Stopped))
        }
        result => result,
    }
}

fn set_variables(turn: &mut Turn) -> Result<(), Halt> {
    for switch in SWITCHES {
        turn.site.set(switch, "1");
    }
    let limits = &turn.post.settings.limits;
    let defaults = [
        // The supervisor waits out what a few retries do not, and can show the wait or use a fallback.
        ("CLAUDE_CODE_MAX_RETRIES", 4),
        // The CLI's own two minutes are too few for a cold build.
        ("BASH_DEFAULT_TIMEOUT_MS", limits.check.as_millis().min(600_000)),
        ("BASH_MAX_TIMEOUT_MS", limits.check.as_millis()),
    ];
    for (name, value) in defaults {
        turn.site.env.entry(name.into()).or_insert_with(|| value.to_string().into());
    }
    if let Some(tmp) = turn.site.var("TMPDIR").map(ToOwned::to_owned) {
        turn.site.set("CLAUDE_CODE_TMPDIR", tmp);
    }
    // The user's own sessions run the CLI's shell snapshots, so the sandbox keeps that folder closed. Without one,
    // each command gets a login shell, which would replace the PATH that the checks use.
    let quoted = |value: Option<&OsStr>| Some(shlex::try_quote(value?.to_str()?).ok()?.into_owned());
    let own = quoted(turn.post.site.var("CLAUDE_ENV_FILE"));
    let path = quoted(turn.site.var("PATH")).map(|path| format!("export PATH={path}\n"));
    let script: String = path.into_iter().chain(own.map(|own| format!(". {own}\n"))).collect();
    let script = turn.file("shell.sh", &script)?;
    turn.site.set("CLAUDE_ENV_FILE", script);
    Ok(())
}

/// The denials only let the agent learn at once. The supervisor undoes such edits, and the sandbox stops a push.
fn settings(turn: &Turn) -> Value {
    let servers = turn.mcp_servers().map(|(name, _)| format!("mcp__{name}"));
    let allow: Vec<String> = TOOLS.split(',').map(str::to_owned).chain(servers).collect();
    let edits = turn.off_limits().into_iter().map(|glob| format!("Edit(./{glob})"));
    let deny: Vec<String> = edits.chain(["Bash(git push:*)".to_owned()]).collect();
    let mut settings = signin::carried_over(&turn.site);
    settings.insert("permissions".into(), json!({"allow": allow, "deny": deny}));
    settings.into()
}
