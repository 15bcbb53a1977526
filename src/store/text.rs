//! Makes text from agents, checks and files harmless in a terminal.

use std::borrow::Cow;

/// Without escape sequences, control codes or direction overrides. Tabs and line breaks stay, and a carriage return
/// becomes a line break, so that nothing can be hidden under it.
pub fn plain_text(text: &str) -> Cow<'_, str> {
    if is_ordinary_ascii(text) || !text.chars().any(is_harmful) {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    // Line by line, so that an escape sequence which never ends swallows no more than its own line.
    for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        plain.extend((index > 0).then_some('\n'));
        plain.extend(anstream::adapter::strip_str(line).flat_map(str::chars).filter(|c| !is_harmful(*c)));
    }
    Cow::Owned(plain)
}

/// Harmless, and with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    plain_text(text).split_whitespace().for_each(|word| line.extend([word, " "]));
    line.pop();
    line
}

/// Eight bytes at a time, since whole logs pass through here and a build for size vectorises nothing.
fn is_ordinary_ascii(text: &str) -> bool {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    // A byte below a space borrows, and one above a tilde carries, into its own top bit.
    let printable = |word: u64| (word | word.wrapping_sub(0x20 * EACH) | word.wrapping_add(EACH)) & (0x80 * EACH) == 0;
    let ordinary = |bytes: &[u8]| bytes.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'));
    let (words, rest) = text.as_bytes().as_chunks();
    words.iter().all(|word| printable(u64::from_ne_bytes(*word)) || ordinary(word)) && ordinary(rest)
}

fn is_harmful(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::{is_harmful, plain_text};

    #[test]
    fn no_harmful_character_gets_through_at_any_place() {
        for (c, place) in ('\0'..='\u{ff}').flat_map(|c| (0..=18).map(move |place| (c, place))) {
            let mut text = "~ ~  ~~ word\n\t ~ ~".to_owned();
            text.insert(place, c);
            let plain = plain_text(&text);
            assert!(!plain.contains(is_harmful) && (is_harmful(c) || plain == text), "{text:?}");
        }
    }

    #[test]
    fn escapes_go_and_words_stay() {
        assert_eq!(
            plain_text("\x1b]0;title\x07\x1b[31mred\x1b[0m\0\u{9b}\u{202e} 行\r\nnext\rover"),
            "red 行\nnext\nover"
        );
        assert_eq!(plain_text("\x1b]0;never ends\nstill here"), "\nstill here");
    }
}
