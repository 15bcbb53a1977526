//! Plays one role's scene: really edits the files and runs the commands, and tells of it in Claude Code's stream format.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::script::{Move, Scene, Script};
use super::{INSTANT, write};
use crate::git::{Hunk, hunks_between};
use crate::mission::{Coverage, Finding, Judgement, Plan, Role, Verdict};

const WORD: Duration = Duration::from_millis(55);
const TOOL_CALL: Duration = Duration::from_millis(650);

pub fn play_role(arguments: &[String]) -> Result<()> {
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    if has("--version") {
        return Ok(writeln!(io::stdout(), "scripted")?);
    }
    let role = env::var("RIVALS_ROLE").ok().and_then(|role| Role::from_key(&role)).context("no role to play")?;
    let (item, prompt) = (env::var("RIVALS_ITEM").unwrap_or_default(), io::read_to_string(io::stdin())?);
    let script = Script::built_in();
    let fits = |scene: &&Scene| {
        scene.role == role
            && scene.item.as_ref().is_none_or(|wanted| *wanted == item)
            && scene.after_hearing.as_ref().is_none_or(|words| has("--resume") || prompt.contains(words))
            && scene.when.as_ref().is_none_or(|test| shell(test).is_ok_and(|(passed, _)| passed))
    };
    let scene = script.scenes.iter().find(fits).with_context(|| format!("the demo has no script for {role}"))?;

    let mut stage = Stage { instant: has(INSTANT), calls: 0, coverage: Vec::new() };
    emit(json!({"type": "system", "subtype": "init", "session_id": uuid::Uuid::new_v4().to_string()}))?;
    scene.steps.iter().try_for_each(|step| stage.play(step))?;
    stage.play(&Move::Say(format!("**{}**", scene.summary)))?;
    stage.pause(TOOL_CALL);

    let answer = if role == Role::Face {
        json!(Plan { summary: scene.summary.clone(), ..script.plan.clone() })
    } else {
        json!(Verdict {
            outcome: if scene.findings.iter().any(Finding::blocks) { Judgement::Reject } else { Judgement::Pass },
            summary: scene.summary.clone(),
            findings: scene.findings.clone(),
            coverage: stage.coverage,
            questions: scene.questions.clone(),
        })
    };
    emit(json!({"type": "result", "subtype": "success", "is_error": false, "structured_output": answer}))
}

struct Stage {
    instant: bool,
    calls: u32,
    coverage: Vec<Coverage>,
}

impl Stage {
    fn play(&mut self, step: &Move) -> Result<()> {
        match step {
            Move::Think(text) => self.speak("thinking", text),
            Move::Say(text) => self.speak("text", text),
            Move::Read(path) => self.call("Read", json!({"file_path": path}), &read(path), false, Value::Null),
            Move::Write(path, text) => self.change("Write", path, text),
            Move::Edit(path, old, new) => self.change("Edit", path, &read(path).replacen(old, new, 1)),
            Move::Run(command) => self.run(command).map(drop),
            Move::Prove(id, command) => {
                let evidence = format!("$ {command}\n{}", self.run(command)?.trim_end());
                self.coverage.push(Coverage { id: id.clone(), met: true, evidence });
                Ok(())
            }
        }
    }

    fn speak(&mut self, kind: &str, text: &str) -> Result<()> {
        self.calls += 1;
        let id = format!("message_{}", self.calls);
        let event = |event: Value| emit(json!({"type": "stream_event", "event": event}));
        event(json!({"type": "message_start", "message": {"id": id}}))?;
        event(json!({"type": "content_block_start", "index": 0, "content_block": {"type": kind, kind: ""}}))?;
        for word in text.split_inclusive(' ') {
            let delta = json!({"type": format!("{kind}_delta"), kind: word});
            event(json!({"type": "content_block_delta", "index": 0, "delta": delta}))?;
            self.pause(WORD);
        }
        emit(json!({"type": "assistant", "message": {"id": id, "content": [{"type": kind, kind: text}]}}))?;
        event(json!({"type": "content_block_stop", "index": 0}))
    }

    fn run(&mut self, command: &str) -> Result<String> {
        let (passed, output) = shell(command)?;
        self.call("Bash", json!({"command": command}), &output, !passed, Value::Null)?;
        Ok(output)
    }

    fn change(&mut self, tool: &str, path: &str, new: &str) -> Result<()> {
        let old = read(path);
        write(Path::new(path), new)?;
        let hunk = |Hunk { old_start, old_lines, new_start, new_lines, lines, .. }| {
            let lines: Vec<String> = lines.iter().map(|line| format!("{}{}", line.kind.sign(), line.text)).collect();
            json!({
                "oldStart": old_start, "oldLines": old_lines, "newStart": new_start, "newLines": new_lines, "lines": lines,
            })
        };
        let hunks: Vec<Value> = hunks_between(old.as_bytes(), new.as_bytes(), 2)?.into_iter().map(hunk).collect();
        let result = json!({"filePath": path, "structuredPatch": hunks});
        self.call(tool, json!({"file_path": path}), "", false, result)
    }

    fn call(&mut self, tool: &str, input: Value, output: &str, failed: bool, result: Value) -> Result<()> {
        self.calls += 1;
        let id = format!("call_{}", self.calls);
        let call = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        emit(json!({"type": "assistant", "message": {"id": id, "content": [call]}}))?;
        self.pause(TOOL_CALL / 2);
        let content = json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}]);
        emit(json!({"type": "user", "message": {"content": content}, "tool_use_result": result}))?;
        self.pause(TOOL_CALL / 2);
        Ok(())
    }

    fn pause(&self, duration: Duration) {
        if !self.instant {
            thread::sleep(duration);
        }
    }
}

fn emit(event: Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{event}")?)
}

fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// Whether it succeeded, and what it printed.
fn shell(command: &str) -> Result<(bool, String)> {
    let output = Command::new("sh").args(["-c", &format!("exec 2>&1; {command}")]).output()?;
    Ok((output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned()))
}
