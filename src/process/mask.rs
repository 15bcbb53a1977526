//! Hides secret values in text that is about to be stored or shown.

use std::borrow::Cow;
use std::fmt;

use aho_corasick::{AhoCorasick, MatchKind};

const PLACEHOLDER: &str = "[masked]";

/// A shorter value (`1`, `true`, `eu`) is a setting, and masking it would shred ordinary text.
const SHORTEST_SECRET: usize = 8;
/// What development databases and example files come with. Everyone knows these, and code and plans are full of them.
const STAND_INS: &[&str] = &[
    "changeme",
    "clickhouse",
    "database",
    "development",
    "localstack",
    "minioadmin",
    "password",
    "placeholder",
    "postgres",
    "postgresql",
    "rabbitmq",
];

#[derive(Clone, Default)]
pub struct Mask {
    forms: Vec<String>,
    finder: Option<AhoCorasick>,
}

impl Mask {
    /// Masks `secret` from now on: as it is, escaped as in JSON, and line by line.
    pub fn add(&mut self, secret: &str) {
        let known = self.forms.len();
        let is_secret = |text: &&str| text.len() >= SHORTEST_SECRET && !STAND_INS.contains(&&*text.to_lowercase());
        for text in secret.lines().chain([secret]).map(str::trim).filter(is_secret) {
            let quoted = serde_json::Value::from(text).to_string();
            for form in [text, &quoted[1..quoted.len() - 1]] {
                if !self.forms.iter().any(|known| known == form) {
                    self.forms.push(form.to_owned());
                }
            }
        }
        if self.forms.len() > known {
            let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&self.forms);
            self.finder = Some(finder.expect("an environment is far smaller than the automaton's limit"));
        }
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        match self.finder_for(bytes) {
            Some(finder) => finder.replace_all_bytes(bytes, &vec![PLACEHOLDER; self.forms.len()]).into(),
            None => bytes.into(),
        }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.finder_for(text.as_bytes()) {
            Some(finder) => finder.replace_all(text, &vec![PLACEHOLDER; self.forms.len()]).into(),
            None => text.into(),
        }
    }

    /// Masks text that is still arriving, leaving off an ending that may be the start of a secret.
    pub fn unfinished<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let masked = self.bytes(bytes);
        let starts = self.forms.iter().flat_map(|form| (1..form.len()).map(|end| &form.as_bytes()[..end]));
        let held_back = starts.filter(|start| masked.ends_with(start)).map(<[u8]>::len).max().unwrap_or(0);
        match held_back {
            0 => masked,
            _ => masked[..masked.len() - held_back].to_vec().into(),
        }
    }

    fn finder_for(&self, bytes: &[u8]) -> Option<&AhoCorasick> {
        self.finder.as_ref().filter(|finder| finder.is_match(bytes))
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mask").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(secrets: &[&str]) -> Mask {
        let mut mask = Mask::default();
        secrets.iter().for_each(|secret| mask.add(secret));
        mask
    }

    #[test]
    fn a_secret_is_masked_plain_and_inside_json() {
        let mask = mask(&[r#"pa"ss\word-1"#]);
        assert_eq!(mask.text(r#"pa"ss\word-1 {"k":"pa\"ss\\word-1"}"#), r#"[masked] {"k":"[masked]"}"#);
    }

    #[test]
    fn each_line_of_a_long_secret_is_masked() {
        assert_eq!(mask(&["first-line\nsecond-line"]).text("> second-line"), "> [masked]");
    }

    #[test]
    fn the_longer_of_two_overlapping_secrets_wins() {
        assert_eq!(mask(&["abcdefgh", "abcdefgh-and-more"]).text("abcdefgh-and-more"), "[masked]");
    }

    #[test]
    fn short_values_are_left_alone() {
        assert_eq!(mask(&["1", "true"]).text("1 is true"), "1 is true");
    }

    #[test]
    fn half_a_secret_is_held_back() {
        assert_eq!(&*mask(&["made-up-value"]).unfinished(b"made-up-value, made-up"), b"[masked], ");
    }
}
