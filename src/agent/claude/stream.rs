//! Decodes Claude Code's `stream-json` output.

use std::borrow::Cow;
use std::fmt::Write;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agent::answer;
use crate::agent::pane::{Pane, Voice};
use crate::agent::tally::Tally;
use crate::agent::trouble::{classify, excerpt};
use crate::agent::turn::Halt;
use crate::agent::watch::{Decoder, Exit, Flow, text};
use crate::mission::{Conversation, Interruption, Timestamp};

/// The tool that takes the answer.
pub const ANSWER_TOOL: &str = "StructuredOutput";

#[derive(Default)]
pub struct Stream {
    tally: Tally,
    /// A conversation is being resumed, and the model has yet to be heard from.
    reopening: bool,
    /// The block that comes next has been shown already, as deltas.
    streamed: bool,
    /// The CLI's name for the API error that it last met, and its words.
    api_error: Option<(String, String)>,
    /// A subscription's limit is in force, until this time if it is known.
    limit: Option<Option<Timestamp>>,
    refusals: u32,
    end: Option<Result<Value, Halt>>,
}

/// The events that come in floods. All of it borrows from the line.
#[derive(Deserialize)]
struct Said<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    event: Option<Partial<'a>>,
    #[serde(borrow)]
    tool_use_result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Vec<Block<'a>>,
}

#[derive(Deserialize)]
struct Partial<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    delta: Option<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    text: Cow<'a, str>,
    #[serde(borrow)]
    thinking: Cow<'a, str>,
    #[serde(alias = "tool_use_id")]
    id: &'a str,
    name: &'a str,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

/// The part of an edit's result that says what changed. The rest holds the whole file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edited {
    file_path: String,
    structured_patch: Vec<Hunk>,
    content: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hunk {
    old_start: u64,
    old_lines: u64,
    new_start: u64,
    new_lines: u64,
    lines: Vec<String>,
}

impl Decoder for Stream {
    fn hear(&mut self, line: &str, pane: &mut Pane) -> Flow {
        match serde_json::from_str(line) {
            Ok(Said { kind: "assistant", message: Some(message), error, .. }) => self.assistant(message, error, pane),
            Ok(Said { kind: "stream_event", event: Some(event), .. }) => self.partial(event, pane),
            Ok(Said { kind: "user", message: Some(message), tool_use_result, .. }) => {
                results(message, tool_use_result, pane);
            }
            _ => return serde_json::from_str(line).map_or(Flow::Foreign, |event| self.rare(event, pane)),
        }
        Flow::On
    }

    fn conclude(&mut self, exit: &Exit) -> Result<Value, Halt> {
        self.end.take().unwrap_or_else(|| {
            Err(match self.api_trouble(None).unwrap_or_else(|| exit.crash()) {
                Halt::Failed(_) if self.reopening && self.tally.conversation.is_none() => Halt::Forgotten,
                halt => halt,
            })
        })
    }

    fn tally(&self) -> Tally {
        self.tally.clone()
    }
}

impl Stream {
    pub fn new(resume: Option<&Conversation>) -> Self {
        Self { tally: Tally::after(resume), reopening: resume.is_some(), ..Self::default() }
    }

    fn assistant(&mut self, message: Message, error: Option<&RawValue>, pane: &mut Pane) {
        if let Some(error) = error.and_then(|error| serde_json::from_str(error.get()).ok()) {
            let words: String = message.content.iter().map(|block| &*block.text).collect();
            pane.notice(&words);
            self.api_error = Some((error, words));
            return;
        }
        (self.api_error, self.refusals, self.reopening) = (None, 0, false);
        let streamed = std::mem::take(&mut self.streamed);
        for block in message.content {
            match block.kind {
                "text" if !streamed => pane.say(Voice::Text, &block.text),
                "thinking" if !streamed => pane.say(Voice::Thinking, &block.thinking),
                "tool_use" => {
                    let input = block.input.and_then(|input| serde_json::from_str(input.get()).ok());
                    let tool = if block.name == ANSWER_TOOL { "Answer" } else { block.name };
                    pane.call(block.id, tool, &detail(&input.unwrap_or_default()));
                }
                _ => {}
            }
        }
    }

    fn partial(&mut self, event: Partial, pane: &mut Pane) {
        match (event.kind, event.delta) {
            // The model is not asked again while a tool runs, so a call that is still open lost its result.
            ("message_start", _) => pane.abandon_calls(),
            ("content_block_start", _) => {
                self.streamed = false;
                pane.new_paragraph();
            }
            (_, Some(Block { kind: "text_delta", text, .. })) => {
                self.streamed = true;
                pane.stream(Voice::Text, &text);
            }
            (_, Some(Block { kind: "thinking_delta", thinking, .. })) => {
                self.streamed = true;
                pane.stream(Voice::Thinking, &thinking);
            }
            _ => {}
        }
    }

    fn rare(&mut self, mut event: Value, pane: &mut Pane) -> Flow {
        let text = |name: &str| text(&event[name]);
        match (text("type"), text("subtype")) {
            ("system", "init") if !text("session_id").is_empty() => {
                self.tally.conversation = Some(text("session_id").to_owned());
                pane.opened(text("session_id"), event["model"].as_str());
            }
            ("system", "api_retry") => return self.retry(&event, pane),
            ("system", "model_fallback") => {
                pane.notice(&format!("{} stands in for {}", text("fallback_model"), text("original_model")));
            }
            ("system", "compact_boundary") => pane.notice("The conversation was compacted"),
            ("rate_limit_event", _) => {
                let info = &event["rate_limit_info"];
                // With extra usage, the subscription's limit is `rejected` and the requests are served all the same.
                let in_force = info["status"] == "rejected" && info["isUsingOverage"] != true;
                self.limit = in_force.then(|| info["resetsAt"].as_f64().and_then(unix_time));
            }
            ("result", _) => {
                self.count(&event);
                let end = self.result(&mut event);
                self.end.get_or_insert(end);
                return Flow::Over;
            }
            ("", _) => return Flow::Foreign,
            _ => {}
        }
        Flow::On
    }

    fn retry(&mut self, event: &Value, pane: &mut Pane) -> Flow {
        let error = event["error"].as_str().unwrap_or("unknown");
        let status = event["error_status"].as_i64().map(|status| format!(" {status}")).unwrap_or_default();
        let words = format!("API error{status}: {}", error.replace('_', " "));
        let delay = Duration::from_millis(event["retry_delay_ms"].as_f64().unwrap_or(0.0).min(3.6e6) as u64);
        pane.notice(&format!("{words}. Trying again in {}s", delay.as_secs().max(1)));
        // After the first refusal the CLI renews its token. After a second, the retries only take minutes.
        self.refusals += u32::from(error == "authentication_failed");
        if self.refusals < 2 {
            return Flow::Pausing(delay);
        }
        self.end.get_or_insert(Err(Halt::Interrupted(Interruption::SignedOut { detail: words })));
        Flow::Hopeless
    }

    fn count(&mut self, result: &Value) {
        self.tally.reach_total_cost(result["total_cost_usd"].as_f64());
        let usage = &mut self.tally.usage;
        // The API counts a reply's tokens at its end.
        usage.partial = result["terminal_reason"] == "aborted_streaming";
        // This is exact for the run. `usage` leaves out the last request of one that failed.
        let Some(models) = result["model_usage_since_last_result"].as_object() else {
            usage.input_tokens = result["usage"]["input_tokens"].as_u64();
            usage.output_tokens = result["usage"]["output_tokens"].as_u64();
            return;
        };
        let sum = |names: &[&str]| {
            let numbers = models.values().flat_map(|model| names.iter().filter_map(|name| model[name].as_f64()));
            numbers.fold(0.0, |sum, number| sum + number)
        };
        // The total has grown by more if the last run was terminated before it could report.
        usage.cost_usd = Some(sum(&["costUSD"]).max(usage.cost_usd.unwrap_or(0.0)));
        usage.input_tokens = Some(sum(&["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"]) as u64);
        usage.output_tokens = Some(sum(&["outputTokens"]) as u64);
    }

    /// Neither `subtype: success` nor the exit status says that a run succeeded.
    fn result(&self, result: &mut Value) -> Result<Value, Halt> {
        if result["is_error"] == false {
            return match result["structured_output"].take() {
                Value::Null => Err(self.api_trouble(None).unwrap_or_else(Halt::no_answer)),
                value => answer::within_limit(value),
            };
        }
        let errors = result["errors"].as_array().into_iter().flatten().chain([&result["result"]]);
        let words = errors.filter_map(Value::as_str).collect::<Vec<_>>().join("; ");
        let status = result["api_error_status"].as_i64();
        Err(match text(&result["subtype"]) {
            // The mission's rules hold it at the budget, and the run carries on if more is granted.
            "error_max_budget_usd" => Halt::Interrupted(Interruption::Stopped),
            // It is gone, or it was begun under another account.
            "error_during_execution" if self.reopening && self.api_error.is_none() => Halt::Forgotten,
            "success" => self.api_trouble(status).unwrap_or_else(|| classify(status, &words)),
            _ => self.api_trouble(status).unwrap_or_else(|| Halt::Failed(format!("Claude Code: {}", excerpt(&words)))),
        })
    }

    fn api_trouble(&self, status: Option<i64>) -> Option<Halt> {
        let (error, words) = match (&self.api_error, self.limit) {
            (Some((error, words)), _) => (error.as_str(), words.as_str()),
            (None, Some(_)) => ("rate_limit", ""),
            (None, None) => return None,
        };
        let detail = excerpt(words);
        Some(match error {
            "rate_limit" => Halt::Interrupted(Interruption::Limited { until: self.limit.flatten() }),
            "authentication_failed" | "billing_error" => Halt::Interrupted(Interruption::SignedOut { detail }),
            "server_error" | "overloaded" => Halt::Interrupted(Interruption::Unreachable { detail }),
            "model_not_found" => Halt::Stuck(format!("{detail} Set another `model` for this role.")),
            _ => classify(status, words),
        })
    }
}

fn unix_time(number: f64) -> Option<Timestamp> {
    const TOO_LATE_FOR_SECONDS: f64 = 1e11;
    Timestamp::from_second(if number < TOO_LATE_FOR_SECONDS { number } else { number / 1000.0 } as i64).ok()
}

fn detail(input: &Value) -> String {
    let telling = ["command", "file_path", "pattern", "url", "summary"].iter().find_map(|key| input[key].as_str());
    telling.map_or_else(|| input.to_string(), str::to_owned)
}

fn results(message: Message, details: Option<&RawValue>, pane: &mut Pane) {
    for block in message.content.iter().filter(|block| block.kind == "tool_result") {
        let raw = block.content.map_or("\"\"", RawValue::get);
        let output = match serde_json::from_str(raw) {
            Ok(Value::String(text)) => text,
            Ok(Value::Array(parts)) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            _ => raw.to_owned(),
        };
        let edited = details.and_then(|details| serde_json::from_str::<Edited>(details.get()).ok());
        let diff = edited.map(|edited| edited.diff(pane));
        pane.result(block.id, block.is_error == Some(true), &output, diff.as_deref());
    }
}

impl Edited {
    fn diff(&self, pane: &Pane) -> String {
        if let (Some(content), []) = (&self.content, &*self.structured_patch) {
            return pane.diff(&self.file_path, "", content);
        }
        let path = pane.relative(&self.file_path);
        let mut diff = format!("--- a/{path}\n+++ b/{path}\n");
        for Hunk { old_start, old_lines, new_start, new_lines, lines } in &self.structured_patch {
            let _ = writeln!(diff, "@@ -{old_start},{old_lines} +{new_start},{new_lines} @@\n{}", lines.join("\n"));
        }
        diff
    }
}
