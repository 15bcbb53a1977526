//! The `command` backend: any program that reads its prompt and writes its answer to a file.

use std::io;
use std::path::PathBuf;

use serde_json::Value;

use super::answer::{self, ANSWER_LIMIT};
use super::pane::Pane;
use super::turn::{Halt, Turn};
use super::watch::{Decoder, Exit, Flow, Input, watch};
use crate::process::read_untrusted;

const DELIVERY: &str = "Write your answer, one JSON object and nothing else, to the file that the environment variable \
                        `RIVALS_VERDICT` names, and exit with status 0. Its JSON Schema is in the file that \
                        `RIVALS_SCHEMA` names.";

pub fn run(turn: &mut Turn, pane: &mut Pane) -> Result<Value, Halt> {
    let mut program = Program { verdict: turn.scratch.join("verdict.json") };
    let schema = turn.file("schema.json", &turn.schema.to_string())?;
    turn.site.set("RIVALS_SCHEMA", schema).set("RIVALS_VERDICT", &program.verdict);
    turn.site.set("RIVALS_MODEL", turn.model.unwrap_or_default());
    let prompt = turn.message(DELIVERY)?;
    watch(turn, &[], Input::Plain(&prompt), &mut program, pane)
}

struct Program {
    verdict: PathBuf,
}

impl Decoder for Program {
    fn hear(&mut self, _: &str, _: &mut Pane) -> Flow {
        Flow::Foreign
    }

    fn conclude(&mut self, exit: &Exit) -> Result<Value, Halt> {
        if !exit.status.success() {
            return Err(Halt::Failed(format!("The agent crashed ({})", exit.status)));
        }
        match read_untrusted(&self.verdict, ANSWER_LIMIT as u64 + 1) {
            Ok(text) => answer::from_json(&text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Halt::no_answer()),
            Err(error) => Err(Halt::Failed(format!("The answer's file cannot be read: {error}"))),
        }
    }
}
