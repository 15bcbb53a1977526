//! Turns an ACP session's updates into what a pane shows, and keeps the message that should hold the answer.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::agent::answer::ANSWER_LIMIT;
use crate::agent::pane::{Pane, Voice};
use crate::agent::watch::text;

#[derive(Default)]
pub struct Updates {
    /// What has been said since the last tool call began, or the last message ended.
    message: String,
    message_id: Value,
    /// The calls that have not ended. An update holds only the fields that changed.
    calls: HashMap<String, Call>,
    /// For the whole session.
    pub total_cost_usd: Option<f64>,
}

#[derive(Default)]
struct Call {
    fields: Map<String, Value>,
    /// OpenCode sends an edit's diff only when it asks permission.
    diff: Option<String>,
}

impl Updates {
    pub fn last_message(&self) -> &str {
        &self.message
    }

    pub fn take(&mut self, update: &Value, pane: &mut Pane) {
        let words = text(&update["content"]["text"]);
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => {
                if update["messageId"] != self.message_id {
                    self.message_id = update["messageId"].clone();
                    self.message.clear();
                    pane.new_paragraph();
                }
                if self.message.len() <= ANSWER_LIMIT {
                    self.message.push_str(words);
                }
                pane.stream(Voice::Text, words);
            }
            "agent_thought_chunk" if words.starts_with("[Retry ") => pane.notice(words),
            "agent_thought_chunk" => pane.stream(Voice::Thinking, words),
            "tool_call" => {
                self.message.clear();
                self.call(update, pane);
            }
            "tool_call_update" => self.call(update, pane),
            "usage_update" if update["cost"]["currency"] == "USD" => {
                self.total_cost_usd = update["cost"]["amount"].as_f64().or(self.total_cost_usd);
            }
            _ => {}
        }
    }

    /// Takes news of a tool call. It is shown once it says what it is about, or has started.
    pub fn call(&mut self, update: &Value, pane: &mut Pane) {
        let id = text(&update["toolCallId"]);
        let call = self.calls.entry(id.to_owned()).or_default();
        let given = update.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        call.fields.extend(given.map(|(name, value)| (name.clone(), value.clone())));
        let field = |name: &str| call.fields.get(name).unwrap_or(&Value::Null);
        let content = field("content").as_array().map_or(&[][..], Vec::as_slice);
        let diffs = content.iter().filter(|part| part["type"] == "diff");
        let diff: String =
            diffs.map(|part| pane.diff(text(&part["path"]), text(&part["oldText"]), text(&part["newText"]))).collect();
        let (status, title) = (text(field("status")), text(field("title")));
        let tool = match text(field("kind")) {
            "execute" => "Bash",
            "edit" | "delete" | "move" => "Edit",
            "read" => "Read",
            "search" => "Search",
            "fetch" => "Fetch",
            _ => "Tool",
        };
        let path = field("locations")[0]["path"].as_str().filter(|_| matches!(tool, "Edit" | "Read"));
        // Until its input has arrived, a pending call's title is only the tool's name.
        if status != "pending" || path.is_some() || title.contains(' ') {
            pane.call(id, tool, path.unwrap_or(title));
        }
        let output: Vec<&str> = content.iter().filter_map(|part| part["content"]["text"].as_str()).collect();
        let diff = Some(diff).filter(|diff| !diff.is_empty()).or_else(|| call.diff.clone());
        if let "completed" | "failed" = status {
            let failed = status == "failed" || field("rawOutput")["metadata"]["exit"].as_i64().unwrap_or(0) != 0;
            pane.result(id, failed, &output.join("\n"), diff.as_deref().filter(|_| !failed));
            self.calls.remove(id);
        } else {
            call.diff = diff;
        }
    }
}
