//! The shape of an answer: its schema on the way out, and its parsing on the way back.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::turn::Halt;
use crate::process::Mask;

/// Several times the size of a plan with the most items allowed.
pub const ANSWER_LIMIT: usize = 8 << 20;

pub fn schema_of<T: JsonSchema>() -> Value {
    // Claude Code refuses a current `$schema`, and some models do badly with `$ref`.
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// The schema as OpenAI's strict mode wants it: every field required, no other allowed, and few keywords.
pub fn strict(schema: &Value) -> Value {
    let mut schema = Schema::try_from(schema.clone()).unwrap_or_default();
    let tighten = |schema: &mut Schema| {
        for keyword in ["default", "format", "title"] {
            schema.remove(keyword);
        }
        if let Some(fields) = schema.get("properties").and_then(Value::as_object) {
            let names: Vec<String> = fields.keys().cloned().collect();
            schema.insert("required".into(), names.into());
            schema.insert("additionalProperties".into(), false.into());
        }
    };
    RecursiveTransform(tighten).transform(&mut schema);
    schema.to_value()
}

/// Reads text that should be one JSON value and nothing else.
pub fn from_json(text: &[u8]) -> Result<Value, Halt> {
    if text.len() > ANSWER_LIMIT {
        return Err(too_large());
    }
    serde_json::from_str(&encoding_rs::UTF_8.decode(text).0).map_err(not_json)
}

/// Reads the answer that ends a message: the last JSON object that starts a line, else the one at the first brace.
pub fn from_message(message: &str) -> Result<Value, Halt> {
    if message.len() > ANSWER_LIMIT {
        return Err(too_large());
    }
    let line_starts =
        message.match_indices('{').map(|(at, _)| at).filter(|&at| at == 0 || message[..at].ends_with('\n'));
    let mut starts = line_starts.peekable();
    let inline = message.find('{').filter(|_| starts.peek().is_none());
    let (mut answer, mut read_to) = (Err(Halt::no_answer()), 0);
    for start in starts.chain(inline) {
        if start < read_to {
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&message[start..]).into_iter();
        answer = values.next().unwrap_or(Ok(Value::Null)).map_err(not_json);
        // A broken object may hold a sound one, which must not be taken for the answer. A block of code is no object.
        if answer.is_err() && message[start + 1..].trim_start().starts_with('"') {
            break;
        }
        read_to = start + values.byte_offset();
    }
    answer
}

fn not_json(error: serde_json::Error) -> Halt {
    Halt::Failed(format!("The answer is not valid JSON: {error}"))
}

pub fn within_limit(answer: Value) -> Result<Value, Halt> {
    if answer.to_string().len() > ANSWER_LIMIT { Err(too_large()) } else { Ok(answer) }
}

fn too_large() -> Halt {
    Halt::Failed(format!("The answer is larger than {} MiB", ANSWER_LIMIT >> 20))
}

/// A null stands for a field left out, and unknown fields are ignored.
pub fn parse<T: DeserializeOwned>(mut answer: Value, mask: &Mask) -> Result<T, Halt> {
    let invalid = |why: String| Halt::Failed(format!("The answer does not fit its schema: {why}"));
    if !answer.is_object() {
        return Err(invalid("it has to be a JSON object".into()));
    }
    tidy(&mut answer, mask);
    serde_path_to_error::deserialize(answer).map_err(|error| invalid(error.to_string()))
}

fn tidy(value: &mut Value, mask: &Mask) {
    match value {
        Value::String(text) => *text = mask.text(text).into_owned(),
        Value::Array(values) => values.iter_mut().for_each(|value| tidy(value, mask)),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(|value| tidy(value, mask));
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
