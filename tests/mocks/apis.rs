//! A scripted turn as each vendor's API streams it. Every reply counts 100 tokens in and 20 out.

use serde_json::{Value, json};

use super::Turn;

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    /// Claude Code.
    Anthropic,
    /// Codex.
    Responses,
    /// OpenCode.
    Chat,
    Gemini,
}

enum Reply {
    Text(String),
    Call(String, Value),
}

impl Api {
    pub fn at(path: &str) -> Option<Self> {
        let endings = [
            ("/v1/messages", Self::Anthropic),
            (":streamRawPredict", Self::Anthropic),
            ("/invoke-with-response-stream", Self::Anthropic),
            ("/responses", Self::Responses),
            ("/chat/completions", Self::Chat),
            (":streamGenerateContent", Self::Gemini),
        ];
        endings.iter().find(|(ending, _)| path.split('?').next().unwrap().ends_with(ending)).map(|(_, api)| *api)
    }

    pub fn events(self, turn: &Turn, serial: usize, request: &str) -> Vec<Value> {
        let (reply, id) = (self.reply(turn, request), format!("mock_{serial}"));
        match self {
            Self::Anthropic => anthropic(&reply, &id),
            Self::Responses => responses(&reply, &id),
            Self::Chat => chat(&reply, &id),
            Self::Gemini => gemini(&reply),
        }
    }

    fn reply(self, turn: &Turn, request: &str) -> Reply {
        let (tool, input) = match (turn, self) {
            (Turn::Answer(answer), Self::Anthropic) => ("StructuredOutput", answer.clone()),
            (Turn::Answer(answer), Self::Responses) => return Reply::Text(answer.to_string()),
            (Turn::Answer(answer), _) => return Reply::Text(format!("That is all.\n\n```json\n{answer:#}\n```")),
            (Turn::Say(text), _) => return Reply::Text(text.clone()),
            (Turn::Shell(command), Self::Anthropic) => ("Bash", json!({"command": command})),
            (Turn::Shell(command), Self::Responses) => {
                ("exec_command", json!({"cmd": command, "yield_time_ms": 30_000}))
            }
            (Turn::Shell(command), Self::Chat) => ("bash", json!({"command": command, "description": "Run it"})),
            (Turn::Shell(command), Self::Gemini) => ("run_shell_command", json!({"command": command})),
            (Turn::Read(path), Self::Anthropic) => ("Read", json!({"file_path": path})),
            (Turn::Read(path), Self::Responses) => ("exec_command", json!({"cmd": format!("cat {path}")})),
            (Turn::Read(path), Self::Chat) => ("read", json!({"filePath": path})),
            (Turn::Read(path), Self::Gemini) => ("read_file", json!({"file_path": path})),
            (Turn::Write(path, text), Self::Anthropic) => ("Write", json!({"file_path": path, "content": text})),
            (Turn::Write(path, text), Self::Responses) => {
                let lines: Vec<String> = text.lines().map(|line| format!("+{line}\n")).collect();
                (
                    "apply_patch",
                    format!("*** Begin Patch\n*** Add File: {path}\n{}*** End Patch\n", lines.concat()).into(),
                )
            }
            (Turn::Write(path, text), Self::Chat) => ("write", json!({"filePath": path, "content": text})),
            (Turn::Write(path, text), Self::Gemini) => ("write_file", json!({"file_path": path, "content": text})),
            (Turn::Call(ending), Self::Responses) => (
                "exec",
                format!("text(await tools[ALL_TOOLS.find(t => t.name.endsWith('{ending}')).name]({{}}))").into(),
            ),
            (Turn::Call(ending), _) => {
                let mut names = request.split(|c: char| !c.is_alphanumeric() && c != '_');
                (names.find(|name| name.ends_with(ending)).unwrap_or(ending), json!({}))
            }
            (Turn::Error(_) | Turn::Stall, _) => unreachable!("these have no reply"),
        };
        Reply::Call(tool.into(), input)
    }
}

/// So that clients have pieces to join.
fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn anthropic(reply: &Reply, id: &str) -> Vec<Value> {
    let (block, deltas, stop) = match reply {
        Reply::Text(text) => {
            let deltas = halves(text).map(|text| json!({"type": "text_delta", "text": text}));
            (json!({"type": "text", "text": ""}), deltas, "end_turn")
        }
        Reply::Call(name, input) => {
            let deltas =
                halves(&input.to_string()).map(|json| json!({"type": "input_json_delta", "partial_json": json}));
            (json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}), deltas, "tool_use")
        }
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 20});
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "claude-opus-5-6",
        "content": [], "usage": usage,
    });
    let [first, second] = deltas.map(|delta| json!({"type": "content_block_delta", "index": 0, "delta": delta}));
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        first,
        second,
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(reply: &Reply, id: &str) -> Vec<Value> {
    let item = match reply {
        Reply::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Call(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Reply::Call(name, input) => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
        }
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 20, "total_tokens": 120});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn chat(reply: &Reply, id: &str) -> Vec<Value> {
    let (deltas, stop) = match reply {
        Reply::Text(text) => (halves(text).map(|text| json!({"role": "assistant", "content": text})).into(), "stop"),
        Reply::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            (
                vec![json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]})],
                "tool_calls",
            )
        }
    };
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120});
    let last = json!({"id": id, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage});
    let chunks = deltas.into_iter().map(|delta| json!({"id": id, "choices": [{"index": 0, "delta": delta}]}));
    chunks.chain([last, "[DONE]".into()]).collect()
}

fn gemini(reply: &Reply) -> Vec<Value> {
    let parts = match reply {
        Reply::Text(text) => halves(text).map(|text| json!({"text": text})).into(),
        Reply::Call(name, input) => vec![json!({"functionCall": {"name": name, "args": input}})],
    };
    let chunk = |part| json!({"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}]});
    let mut chunks: Vec<Value> = parts.into_iter().map(chunk).collect();
    let last = chunks.last_mut().unwrap();
    last["candidates"][0]["finishReason"] = "STOP".into();
    last["usageMetadata"] = json!({"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120});
    chunks
}
