//! One config file, and where in it each key stands.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::validate::{Problem, check_values, suggestion};
use super::{Error, TextError, Values, read_text};

const SIZE_LIMIT: u64 = 4 << 20;

pub(super) struct ConfigFile {
    path: PathBuf,
    text: String,
}

impl ConfigFile {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        match read_text(path, SIZE_LIMIT) {
            Err(TextError::Missing(_)) => Ok(None),
            text => Ok(Some(Self::new(path, text?))),
        }
    }

    /// The keys that the file sets, once each has proved sound by itself.
    pub fn layer(&self) -> Result<Value, Error> {
        let values: Values = toml::from_str(&self.text).map_err(|error| self.explain(&error))?;
        check_values(&values).map_err(|problem| self.blame(&problem).unwrap_or_else(|| problem.into()))?;
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// The problem with its line, if this file sets its key.
    pub fn blame(&self, problem: &Problem) -> Option<Error> {
        let (_, span) = self.keys().into_iter().find(|(key, _)| *key == problem.key)?;
        Some(self.error_at(span.start, problem.to_string()))
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let at = error.span().map_or(0, |span| span.start);
        let message = error.message();
        let Some((key, _)) = self.keys().into_iter().rfind(|(_, span)| span.contains(&at)) else {
            return self.error_at(at, format!("this is not valid TOML: {message}"));
        };
        let mut quoted = message.split('`').skip(1).step_by(2);
        let problem = match (message.split([':', '`']).next().unwrap_or_default().trim(), quoted.next()) {
            ("unknown field", Some(name)) => format!("unknown key `{key}`; {}", suggestion(name, quoted)),
            ("unknown variant", Some(name)) => format!("`{key}`: `{name}` is unknown; {}", suggestion(name, quoted)),
            _ => format!("`{key}`: {}", in_plain_words(message)),
        };
        self.error_at(at, problem)
    }

    fn error_at(&self, at: usize, problem: String) -> Error {
        Error::at(&self.path, &self.text, at, problem)
    }

    /// Each dotted key with the text that it and its value take up, outer keys first.
    fn keys(&self) -> Vec<(String, Range<usize>)> {
        fn collect(table: &DeTable, prefix: &str, keys: &mut Vec<(String, Range<usize>)>) {
            for (name, value) in table {
                let key = format!("{prefix}{}", name.get_ref());
                // A table's own span is its header, which starts before its name.
                let (name, whole) = (name.span(), value.span());
                keys.push((key.clone(), name.start.min(whole.start)..name.end.max(whole.end)));
                match value.get_ref() {
                    DeValue::Table(table) => collect(table, &format!("{key}."), keys),
                    DeValue::Array(list) => {
                        let tables = list.iter().filter_map(|value| value.get_ref().as_table());
                        for (index, table) in tables.enumerate() {
                            keys.push((format!("{key}[{index}]"), list[index].span()));
                            collect(table, &format!("{key}[{index}]."), keys);
                        }
                    }
                    _ => {}
                }
            }
        }
        let mut keys = Vec::new();
        if let Ok(table) = DeTable::parse(&self.text) {
            collect(table.get_ref(), "", &mut keys);
        }
        keys
    }
}

/// Keeps only what serde expected, since the value that it found may be a secret.
fn in_plain_words(message: &str) -> String {
    let Some((_, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    let expected = match expected {
        "usize" | "u32" => "a whole number, 1 or more",
        "f64" => "a number",
        "a boolean" => "`true` or `false`",
        "a string" => "text in quotes",
        "a sequence" if message.starts_with("invalid type: map") => "a list; a table in one is headed by `[[...]]`",
        "a sequence" => r#"a list, such as ["one", "two"]"#,
        "a map" => "a table",
        "a duration" => r#"a time with its unit, such as "90s" or "10m""#,
        other => other,
    };
    format!("give {expected}")
}
