//! Decodes the output of `codex exec --json`.

use serde_json::Value;

use crate::agent::answer;
use crate::agent::pane::{Pane, Voice};
use crate::agent::tally::Tally;
use crate::agent::trouble::classify;
use crate::agent::turn::Halt;
use crate::agent::watch::{Decoder, Exit, Flow, text};
use crate::mission::Conversation;

#[derive(Default)]
pub struct Stream {
    pub ran_a_command: bool,
    resuming: Option<String>,
    tally: Tally,
    /// The last message, unless a tool has been used since.
    last_message: Option<String>,
    last_error: Option<String>,
    end: Option<Result<Value, Halt>>,
}

impl Decoder for Stream {
    fn hear(&mut self, line: &str, pane: &mut Pane) -> Flow {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        match text(&event["type"]) {
            "thread.started" => {
                let id = text(&event["thread_id"]);
                // Codex meets some unknown ids by starting a new thread, which has not had the whole prompt.
                if self.resuming.as_ref().is_some_and(|wanted| wanted != id) {
                    return self.finish(Err(Halt::Forgotten), Flow::Hopeless);
                }
                self.tally.conversation = Some(id.to_owned());
                pane.opened(id, None);
            }
            "item.started" => start(&event["item"], pane),
            "item.completed" => self.complete(&event["item"], pane),
            "error" => {
                let message = text(&event["message"]);
                pane.notice(message);
                self.last_error = Some(message.to_owned());
                // It would wait for ever, and look alive all the while.
                if message.contains("waiting for network") {
                    return self.finish(Err(classify(None, message)), Flow::Hopeless);
                }
            }
            "turn.failed" => return self.finish(Err(classify(None, text(&event["error"]["message"]))), Flow::Over),
            "turn.completed" => {
                let tokens = |name: &str| event["usage"][name].as_u64();
                self.tally.reach_total_tokens(tokens("input_tokens"), tokens("output_tokens"));
                let answer = answer::from_message(self.last_message.as_deref().unwrap_or_default());
                return self.finish(answer, Flow::Over);
            }
            "" => return Flow::Foreign,
            _ => {}
        }
        Flow::On
    }

    fn conclude(&mut self, exit: &Exit) -> Result<Value, Halt> {
        self.end.take().unwrap_or_else(|| {
            Err(match (exit.crash(), self.last_error.as_deref()) {
                (Halt::Failed(_), Some(error)) => classify(None, error),
                (Halt::Failed(_), None) if self.resuming.is_some() && self.tally.conversation.is_none() => {
                    Halt::Forgotten
                }
                (crash, _) => crash,
            })
        })
    }

    fn tally(&self) -> Tally {
        self.tally.clone()
    }
}

impl Stream {
    pub fn new(resume: Option<&Conversation>) -> Self {
        Self { resuming: resume.map(|earlier| earlier.id.clone()), tally: Tally::after(resume), ..Self::default() }
    }

    fn finish(&mut self, end: Result<Value, Halt>, flow: Flow) -> Flow {
        self.end.get_or_insert(end);
        flow
    }

    fn complete(&mut self, item: &Value, pane: &mut Pane) {
        let (id, words) = (text(&item["id"]), text(&item["text"]));
        match text(&item["type"]) {
            "agent_message" => {
                match words.starts_with('{') {
                    true => pane.say(Voice::Text, &format!("```json\n{words}\n```\n")),
                    false => pane.say(Voice::Text, words),
                }
                self.last_message = Some(words.to_owned());
            }
            "reasoning" => pane.say(Voice::Thinking, words),
            "error" => return pane.notice(text(&item["message"])),
            _ if tool(item).is_some() => {
                start(item, pane);
                let parts = item["result"]["content"].as_array().into_iter().flatten().map(|part| &part["text"]);
                let output: String =
                    parts.chain([&item["aggregated_output"], &item["error"]["message"]]).map(text).collect();
                pane.result(id, matches!(text(&item["status"]), "failed" | "declined"), &output, None);
                self.last_message = None;
                self.ran_a_command |= item["type"] == "command_execution";
            }
            _ => {}
        }
        self.last_error = None;
    }
}

fn start(item: &Value, pane: &mut Pane) {
    if let Some((name, detail)) = tool(item) {
        pane.call(text(&item["id"]), name, &detail);
    }
}

/// The name and the detail of an item that is a tool call.
fn tool(item: &Value) -> Option<(&str, String)> {
    Some(match text(&item["type"]) {
        "command_execution" => {
            let command = text(&item["command"]);
            let script = shlex::split(command).filter(|words| words.len() == 3 && words[1].ends_with('c'));
            ("Bash", script.and_then(|mut words| words.pop()).unwrap_or_else(|| command.to_owned()))
        }
        "file_change" => {
            let paths: Vec<&str> = item["changes"].as_array()?.iter().map(|change| text(&change["path"])).collect();
            ("Edit", paths.join(" "))
        }
        "mcp_tool_call" => (text(&item["tool"]), item["arguments"].to_string()),
        "web_search" => ("Search", text(&item["query"]).to_owned()),
        _ => return None,
    })
}
