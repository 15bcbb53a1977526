//! The backend for any agent that speaks the Agent Client Protocol, with presets for Gemini CLI and OpenCode.

mod client;
pub mod gemini;
pub mod opencode;
mod updates;

use serde_json::{Value, json};

use client::Assignment;
pub use client::Client;

use super::backend::Cli;
use super::pane::Pane;
use super::turn::{Halt, Turn};
use super::watch::{Input, watch};
use crate::mission::PathSet;

pub fn run(turn: &mut Turn, pane: &mut Pane) -> Result<Value, Halt> {
    let prompt = turn.message(&format!(
        "End with your answer as your last message, after your last tool call: one JSON object that starts on a line \
         of its own and fits this JSON Schema.\n\n```json\n{}\n```",
        turn.schema
    ))?;
    let mut args = match turn.backend.cli {
        Some(Cli::Gemini) => gemini::prepare(turn)?,
        Some(Cli::OpenCode) => opencode::prepare(turn)?,
        _ => Vec::new(),
    };
    // A `command` may already hold the word that starts the protocol.
    args.retain(|arg| !(arg.ends_with("acp") && turn.backend.arguments().contains(arg)));
    let servers = turn.mcp_servers().map(|(name, server)| {
        let env: Vec<Value> = server.env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        // The protocol wants an absolute path.
        let command = turn.site.find(&server.command).unwrap_or_else(|_| server.command.as_str().into());
        json!({"name": name, "command": command.to_string_lossy(), "args": server.args, "env": env})
    });
    let mut client = Client::new(Assignment {
        prompt,
        cwd: turn.site.cwd.display().to_string(),
        servers: servers.collect(),
        // Gemini CLI is given its model as a flag.
        model: turn.model.filter(|_| turn.backend.cli != Some(Cli::Gemini)).map(str::to_owned),
        resume: turn.resume.cloned(),
        off_limits: PathSet::new(&turn.off_limits()).unwrap_or_default(),
    });
    let result = watch(turn, &args, Input::Dialogue, &mut client, pane);
    if turn.backend.cli == Some(Cli::OpenCode) {
        // It counts only the last model call's tokens, and no number is better than a wrong one.
        let usage = &mut turn.tally.usage;
        (usage.input_tokens, usage.output_tokens) = (None, None);
        // A model whose price it does not know costs it nothing.
        usage.cost_usd.take_if(|usd| *usd == 0.0 && pane.responded());
    }
    result
}
