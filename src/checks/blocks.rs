//! Inline tests: the blocks that Murdock added to a file which B.A. also edits.

use std::collections::HashSet;

use memchr::memmem;

/// What opens the tests in a file that also holds code. Whatever Murdock wrote above is a stub for B.A. to replace.
const TEST_SECTIONS: &[&str] = &["#[cfg(test)]", "#[test]", "if (import.meta.vitest)"];

/// A text without what a formatter may change: spacing, line breaks, commas, semicolons and the kind of quote.
pub(super) struct Ink {
    bytes: Vec<u8>,
    /// Where lines begin and end, in order.
    breaks: Vec<usize>,
}

impl Ink {
    pub fn of(text: &str) -> Self {
        let mut ink = Self { bytes: Vec::new(), breaks: vec![0] };
        for line in text.lines() {
            let kept = line.bytes().filter(|byte| !byte.is_ascii_whitespace() && !b",;".contains(byte));
            ink.bytes.extend(kept.map(|byte| if byte == b'\'' { b'"' } else { byte }));
            ink.breaks.push(ink.bytes.len());
        }
        ink
    }

    pub fn matches(&self, text: &str) -> bool {
        self.bytes == Self::of(text).bytes
    }

    /// Whether the block is there as whole lines, so neither commented out nor with something tacked on.
    pub fn holds(&self, block: &str) -> bool {
        let block = Self::of(block).bytes;
        let (finder, is_break) = (memmem::Finder::new(&block), |at| self.breaks.binary_search(&at).is_ok());
        let mut from = 0;
        while let Some(at) = self.bytes.get(from..).and_then(|rest| finder.find(rest)).map(|at| from + at) {
            if is_break(at) && is_break(at + block.len()) {
                return true;
            }
            from = at + 1;
        }
        false
    }
}

/// The runs of `text` whose line numbers, counted from 1, are `his`.
pub(super) fn blocks_of(text: &str, his: &HashSet<usize>) -> Vec<String> {
    let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).collect();
    let opens_tests = |line: &str| TEST_SECTIONS.iter().any(|opening| line.trim_start().starts_with(opening));
    let section = lines.iter().position(|(_, line)| opens_tests(line)).unwrap_or(0);
    let runs = |lines: &[(usize, &str)]| -> Vec<String> {
        let runs = lines.split(|(number, _)| !his.contains(number));
        let texts = runs.map(|run| run.iter().flat_map(|(_, line)| [line, "\n"]).collect::<String>());
        texts.filter(|block| is_telling(block)).collect()
    };
    Some(runs(&lines[section..])).filter(|blocks| !blocks.is_empty()).unwrap_or_else(|| runs(&lines))
}

/// More than brackets and blank lines, which any code has.
pub(super) fn is_telling(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: &str = "fn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n";

    #[test]
    fn a_block_survives_a_formatter_and_a_move() {
        assert!(
            Ink::of("code\nmod tests {\n\tfn adds() {\n assert_eq!(\n  add(1, 2),\n  3,\n );\n}\r\n}").holds(BLOCK)
        );
    }

    #[test]
    fn a_block_does_not_survive_being_weakened() {
        for (from, to) in [("3)", "4)"), ("    assert", "// assert"), ("{\n", "{\nreturn;\n"), ("fn", "// fn")] {
            assert!(!Ink::of(&BLOCK.replace(from, to)).holds(BLOCK), "{to}");
        }
        assert!(!Ink::of("[ $a = 42 ] || true\n").holds("[ $a = 42 ]\n"));
    }

    #[test]
    fn a_stub_above_the_tests_is_not_locked() {
        let text = "fn add() { todo!() }\n#[cfg(test)]\nmod tests {\nfn old() {}\nfn new() {}\n}\n";
        assert_eq!(blocks_of(text, &[1, 5].into()), ["fn new() {}\n"]);
    }
}
