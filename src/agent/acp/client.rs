//! The client's side of one ACP prompt turn: JSON-RPC, one message a line, one request of ours at a time.

use serde_json::{Value, json};

use super::updates::Updates;
use crate::agent::answer;
use crate::agent::pane::Pane;
use crate::agent::tally::Tally;
use crate::agent::trouble::{classify, excerpt};
use crate::agent::turn::Halt;
use crate::agent::watch::{Decoder, Exit, Flow, text};
use crate::mission::{Conversation, Interruption, PathSet};

const VERSION: u64 = 1;
const AUTH_REQUIRED: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Default)]
pub struct Assignment {
    pub prompt: String,
    pub cwd: String,
    pub servers: Vec<Value>,
    pub model: Option<String>,
    pub resume: Option<Conversation>,
    pub off_limits: PathSet,
}

/// The request that awaits its response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Awaiting {
    Handshake,
    Session,
    Model,
    Turn,
    Nothing,
}

pub struct Client {
    assignment: Assignment,
    awaiting: Awaiting,
    last_id: u64,
    outbox: Vec<u8>,
    updates: Updates,
    tally: Tally,
    stopping: bool,
    end: Option<Result<Value, Halt>>,
}

impl Decoder for Client {
    fn hear(&mut self, line: &str, pane: &mut Pane) -> Flow {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        // The agent's ids overlap ours, so only `method` tells a request from a response.
        match (message["method"].as_str(), message.get("id")) {
            // Loading a session replays its history, which the pane has had.
            (Some("session/update"), _) if self.awaiting == Awaiting::Turn => {
                self.updates.take(&message["params"]["update"], pane);
            }
            (Some(_), None) => {}
            (Some("session/request_permission"), Some(id)) => {
                let outcome = self.permit(&message["params"], pane);
                self.send(json!({"id": id, "result": {"outcome": outcome}}));
            }
            (Some(_), Some(id)) => {
                self.send(json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}));
            }
            (None, Some(id)) if *id == self.last_id && self.awaiting != Awaiting::Nothing => {
                let end = match message.get("error").filter(|error| !error.is_null()) {
                    Some(error) => Some(Err(self.refusal(error))),
                    None => self.proceed(&message["result"], pane),
                };
                if end.is_some() {
                    (self.end, self.awaiting) = (end, Awaiting::Nothing);
                    return Flow::Over;
                }
            }
            (None, Some(_)) => {}
            (None, None) => return Flow::Foreign,
        }
        Flow::On
    }

    fn conclude(&mut self, exit: &Exit) -> Result<Value, Halt> {
        self.end.take().unwrap_or_else(|| Err(exit.crash()))
    }

    fn tally(&self) -> Tally {
        let mut tally = self.tally.clone();
        tally.reach_total_cost(self.updates.total_cost_usd);
        // OpenCode never counts the step that was under way.
        tally.usage.partial = self.stopping || self.awaiting == Awaiting::Turn;
        tally
    }

    fn outgoing(&mut self) -> Option<Vec<u8>> {
        (!self.outbox.is_empty()).then(|| std::mem::take(&mut self.outbox))
    }

    fn ask_to_stop(&mut self) -> bool {
        self.stopping = true;
        if self.awaiting == Awaiting::Turn {
            self.send(json!({"method": "session/cancel", "params": {"sessionId": self.tally.conversation}}));
        }
        self.awaiting == Awaiting::Turn
    }
}

impl Client {
    pub fn new(assignment: Assignment) -> Self {
        let tally = Tally::after(assignment.resume.as_ref());
        let (last_id, outbox, updates, stopping, end) = Default::default();
        let mut client =
            Self { assignment, awaiting: Awaiting::Nothing, last_id, outbox, updates, tally, stopping, end };
        let hello = json!({
            "protocolVersion": VERSION,
            "clientCapabilities": {"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false},
            "clientInfo": {"name": "rivals", "version": env!("CARGO_PKG_VERSION")},
        });
        client.request(Awaiting::Handshake, "initialize", hello);
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.outbox.extend(format!("{message}\n").into_bytes());
    }

    fn request(&mut self, awaiting: Awaiting, method: &str, params: Value) {
        (self.awaiting, self.last_id) = (awaiting, self.last_id + 1);
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
    }

    /// Takes a response and makes the next request, or says how the turn has ended.
    fn proceed(&mut self, result: &Value, pane: &mut Pane) -> Option<Result<Value, Halt>> {
        let going_on = match self.awaiting {
            Awaiting::Handshake => self.open_session(result),
            Awaiting::Session => self.choose_model(result, pane),
            Awaiting::Model => {
                self.prompt();
                Ok(())
            }
            Awaiting::Turn | Awaiting::Nothing => return Some(self.answer(result)),
        };
        going_on.err().map(Err)
    }

    fn open_session(&mut self, hello: &Value) -> Result<(), Halt> {
        if hello["protocolVersion"] != VERSION {
            let theirs = &hello["protocolVersion"];
            return Err(Halt::Stuck(format!("The agent speaks ACP version {theirs}, and rivals speaks {VERSION}")));
        }
        let can = &hello["agentCapabilities"];
        let mut params = json!({"cwd": self.assignment.cwd, "mcpServers": self.assignment.servers});
        let method = match &self.assignment.resume {
            None => "session/new",
            Some(_) if can["sessionCapabilities"]["resume"].is_object() => "session/resume",
            Some(_) if can["loadSession"] == true => "session/load",
            Some(_) => return Err(Halt::Forgotten),
        };
        if let Some(conversation) = &self.assignment.resume {
            params["sessionId"] = json!(conversation.id);
        }
        self.request(Awaiting::Session, method, params);
        Ok(())
    }

    fn choose_model(&mut self, session: &Value, pane: &mut Pane) -> Result<(), Halt> {
        let id = self.assignment.resume.as_ref().map_or(text(&session["sessionId"]), |earlier| &earlier.id).to_owned();
        let option = session["configOptions"].as_array().into_iter().flatten().find(|each| each["category"] == "model");
        let current = option.map_or(&session["models"]["currentModelId"], |option| &option["currentValue"]).as_str();
        pane.opened(&id, self.assignment.model.as_deref().or(current));
        self.tally.conversation = Some(id.clone());
        match (self.assignment.model.clone().filter(|model| Some(model.as_str()) != current), option) {
            (None, _) => self.prompt(),
            (Some(model), Some(option)) => {
                let params = json!({"sessionId": id, "configId": option["id"], "value": model});
                self.request(Awaiting::Model, "session/set_config_option", params);
            }
            (Some(model), None) if current.is_some() => {
                self.request(Awaiting::Model, "session/set_model", json!({"sessionId": id, "modelId": model}));
            }
            (Some(model), None) => {
                let way_out = "name it in the backend's `command` instead";
                return Err(Halt::Stuck(format!("The agent offers no way to choose the model `{model}`: {way_out}")));
            }
        }
        Ok(())
    }

    fn prompt(&mut self) {
        let prompt = json!([{"type": "text", "text": std::mem::take(&mut self.assignment.prompt)}]);
        self.request(Awaiting::Turn, "session/prompt", json!({"sessionId": self.tally.conversation, "prompt": prompt}));
    }

    fn answer(&mut self, result: &Value) -> Result<Value, Halt> {
        self.tally.usage.input_tokens = result["usage"]["inputTokens"].as_u64();
        self.tally.usage.output_tokens = result["usage"]["outputTokens"].as_u64();
        match text(&result["stopReason"]) {
            "end_turn" => answer::from_message(self.updates.last_message()),
            "refusal" => Err(Halt::Refused("the model declined the task".into())),
            reason => Err(Halt::Failed(format!("The agent's turn was cut short ({})", excerpt(reason)))),
        }
    }

    fn refusal(&self, error: &Value) -> Halt {
        let (code, details) = (error["code"].as_i64().unwrap_or_default(), &error["data"]["details"]);
        let message = excerpt(&format!("{} {}", text(&error["message"]), text(details)));
        match self.awaiting {
            _ if code == AUTH_REQUIRED => Halt::Interrupted(Interruption::SignedOut { detail: message }),
            Awaiting::Session if self.assignment.resume.is_some() => Halt::Forgotten,
            Awaiting::Model => Halt::Stuck(format!("The agent does not take this role's `model`: {message}")),
            // Gemini CLI gives the HTTP status as the code, and 500 for an error that has none.
            _ => classify(Some(code).filter(|code| (400..600).contains(code) && *code != 500), &message),
        }
    }

    /// Nobody is there to ask. Refusing an edit only tells the agent at once what the supervisor would undo.
    fn permit(&mut self, request: &Value, pane: &mut Pane) -> Value {
        let call = &request["toolCall"];
        self.updates.call(call, pane);
        let edits = matches!(text(&call["kind"]), "edit" | "delete" | "move");
        let paths = call["locations"].as_array().into_iter().flatten().map(|place| pane.relative(text(&place["path"])));
        let forbidden = paths.filter(|_| edits).find(|path| self.assignment.off_limits.contains(path));
        if let Some(path) = forbidden {
            pane.notice(&format!("Refused an edit to {path}, which is locked or protected"));
        }
        let kinds = if forbidden.is_some() { ["reject_once", "reject_always"] } else { ["allow_once", "allow_always"] };
        let options = request["options"].as_array().map_or(&[][..], Vec::as_slice);
        match kinds.iter().find_map(|kind| options.iter().find(|option| option["kind"] == *kind)) {
            Some(option) if !self.stopping => json!({"outcome": "selected", "optionId": option["optionId"]}),
            _ => json!({"outcome": "cancelled"}),
        }
    }
}
