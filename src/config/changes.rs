//! What differs between two settings, in words.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Settings;
use super::settings::drop_secrets;

/// One line for each key that differs. The value of a variable is never shown.
pub fn changes(old: &Settings, new: &Settings) -> Vec<String> {
    let (old, new) = (by_key(old), by_key(new));
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let describe = |key: &String| match (old.get(key), new.get(key)) {
        (old, new) if old == new => None,
        (_, None) => Some(format!("{key} is no longer set")),
        _ if key.contains(".env.") => Some(format!("{key} has a new value")),
        (None, Some(new)) => Some(format!("{key} is now {new}")),
        (Some(old), Some(new)) => Some(format!("{key} is now {new} (was {old})")),
    };
    keys.into_iter().filter_map(describe).collect()
}

fn by_key(settings: &Settings) -> BTreeMap<String, Value> {
    fn flatten(key: String, value: Value, keys: &mut BTreeMap<String, Value>) {
        match value {
            Value::Object(table) => {
                for (name, value) in table {
                    flatten(if key.is_empty() { name } else { format!("{key}.{name}") }, value, keys);
                }
            }
            Value::Null => {}
            Value::Array(list) if list.is_empty() => {}
            value => drop(keys.insert(key, value)),
        }
    }
    let mut values = serde_json::to_value(&**settings).expect("settings have text for keys");
    // Settings from a journal have none, which is no change.
    drop_secrets(&mut values);
    let mut keys = BTreeMap::new();
    flatten(String::new(), values, &mut keys);
    keys
}
