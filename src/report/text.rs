//! Other people's words as Markdown that only shows them. A report goes into pull requests, where a tag, an image,
//! a link, a mention or `Fixes #1` would do something.

use crate::mission::{fenced, inline_code};
use crate::store::{one_line, plain_text};

/// One line that can stand anywhere outside a table. The writer's own `code` stays code.
pub fn prose(text: &str) -> String {
    let line = one_line(text);
    let mut out = String::with_capacity(line.len() + 8);
    let mut codes = line.split('`').skip(1).step_by(2);
    let paired = line.matches('`').count().is_multiple_of(2) && codes.all(|code| !code.trim().is_empty());
    for (index, piece) in line.splitn(if paired { usize::MAX } else { 1 }, '`').enumerate() {
        if index % 2 == 1 {
            push_code(&mut out, piece);
            continue;
        }
        for (index, word) in piece.split(' ').enumerate() {
            if index > 0 {
                out.push(' ');
            }
            match word {
                _ if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) => out.push_str(word),
                _ if is_live(word) => push_code(&mut out, word),
                _ => push_escaped(&mut out, word),
            }
        }
    }
    out
}

/// A path or a name, as code.
pub fn code(text: &str) -> String {
    Some(one_line(text)).filter(|line| !line.is_empty()).map(|line| inline_code(&line)).unwrap_or_default()
}

/// Several lines, as they were written.
pub fn verbatim(text: &str) -> String {
    fenced("text", &plain_text(text))
}

/// A forge finds mentions, references and addresses after it has rendered the text, so only code stops them.
fn is_live(word: &str) -> bool {
    (0..word.len()).any(|at| {
        matches!(
            word.as_bytes()[at..],
            [b'@', ..]
                | [b':', b'/', b'/', ..]
                | [b'w' | b'W', b'w' | b'W', b'w' | b'W', b'.', ..]
                | [b'#', b'0'..=b'9', ..]
                | [b'g' | b'G', b'h' | b'H', b'-', b'0'..=b'9', ..]
        )
    })
}

fn push_code(out: &mut String, text: &str) {
    // Two spans that touched would pair their backticks differently.
    out.extend(out.ends_with('`').then_some(' '));
    out.push_str(&inline_code(text));
}

fn push_escaped(out: &mut String, word: &str) {
    for (at, c) in word.char_indices() {
        let within_a_word =
            || word[..at].ends_with(char::is_alphanumeric) && word[at + 1..].starts_with(char::is_alphanumeric);
        let special = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '&' | '|' | '~' | '$' | '#' => true,
            '_' => !within_a_word(),
            // These open a block at the start of a line.
            '>' | '-' | '+' | '=' => out.is_empty(),
            '.' | ')' => out.len() < 10 && !out.is_empty() && out.bytes().all(|byte| byte.is_ascii_digit()),
            _ => false,
        };
        if special {
            out.push('\\');
        }
        out.push(c);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    const PIECES: [&str; 34] = [
        "`",
        "``",
        " ",
        "\n",
        "\n\n",
        "\\",
        "<img src=x>",
        "<!--",
        "![a](b)",
        "[a]",
        "(b)",
        "[a]: b",
        "@team",
        "#12",
        "GH-7",
        "http://a.b",
        "www.a.b",
        "&#64;",
        "*",
        "_",
        "~~",
        "$",
        "# ",
        "- ",
        "1. ",
        "> ",
        "---",
        "===",
        "|",
        "word",
        "é",
        "\x1b[31m",
        "    ",
        "[^1]",
    ];

    #[test]
    fn ordinary_sentences_are_left_alone() {
        for text in ["cart_total(3) gives 2.50, not 2.5!", "Run `cargo test -- a::<b>` twice.", "naming-nit-1f1f"] {
            assert_eq!(prose(text), text);
        }
        assert_eq!(prose("Fixes #12,\nask @octocat <b>"), "Fixes `#12,` ask `@octocat` \\<b>");
    }

    #[test]
    fn what_a_forge_would_act_on_is_set_as_code() {
        for word in ["@team", "a/b#12", "gH-7", "(ftp://a)", "WwW.a.b"] {
            assert_eq!(prose(word), format!("`{word}`"));
        }
        assert_eq!(prose("#a gh-pages a:/b www"), "\\#a gh-pages a:/b www");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_one_paragraph_of_words_and_code(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..9)) {
            let text = pieces.concat();
            let markdown = prose(&text);
            let (mut words, mut shown) = (String::new(), String::new());
            for event in Parser::new_ext(&markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
                match event {
                    Event::Text(text) => { words += &text; shown += &text; }
                    Event::Code(text) => { words += " "; shown += &text; }
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{markdown:?} gives {other:?}"),
                }
            }
            prop_assert!(!words.split(' ').any(is_live), "{markdown:?}");
            prop_assert_eq!(shown.replace(['`', ' '], ""), one_line(&text).replace(['`', ' '], ""));
        }
    }
}
