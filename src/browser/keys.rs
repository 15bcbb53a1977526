//! Keys, as the DevTools protocol wants them.

use std::str::FromStr;

use serde_json::{Value, json};

/// Chromium acts on these by their Windows key codes, on every system.
const NAMED: [(&str, u8); 13] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Delete", 46),
];
const SHIFT: u8 = 8;
const MODIFIERS: [(&str, u8); 5] = [("Alt+", 1), ("Control+", 2), ("Ctrl+", 2), ("Meta+", 4), ("Shift+", SHIFT)];

#[derive(Clone, Debug, Default)]
pub struct Key {
    name: String,
    /// The physical key.
    code: String,
    number: u8,
    text: String,
    modifiers: u8,
}

impl Key {
    pub fn typing(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let (code, number) = match upper {
            '\n' => return "Enter".parse().expect("it is a named key"),
            'A'..='Z' => (format!("Key{upper}"), upper as u8),
            '0'..='9' => (format!("Digit{upper}"), upper as u8),
            ' ' => ("Space".into(), b' '),
            _ => (String::new(), 0),
        };
        Self { name: character.into(), code, number, text: character.into(), modifiers: 0 }
    }

    /// Down, then up.
    pub fn events(&self) -> [Value; 2] {
        let text = if self.modifiers & !SHIFT == 0 { self.text.as_str() } else { "" };
        [(if text.is_empty() { "rawKeyDown" } else { "keyDown" }, text), ("keyUp", "")].map(|(kind, text)| {
            json!({
                "type": kind, "key": self.name, "code": self.code, "text": text,
                "windowsVirtualKeyCode": self.number, "modifiers": self.modifiers,
            })
        })
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((rest, bit)) = MODIFIERS.iter().find_map(|(prefix, bit)| Some((text.strip_prefix(prefix)?, bit))) {
            return rest.parse().map(|key: Self| Self { modifiers: key.modifiers | bit, ..key });
        }
        if let Ok(character) = text.replace("Space", " ").parse() {
            return Ok(Self::typing(character));
        }
        let Some(&(name, number)) = NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) else {
            let names = NAMED.map(|(name, _)| name).join(", ");
            return Err(format!("`{text}` is no key; give one character, Space, or one of {names}"));
        };
        let text = if name == "Enter" { "\r" } else { "" };
        Ok(Self { name: name.into(), code: name.into(), number, text: text.into(), modifiers: 0 })
    }
}
