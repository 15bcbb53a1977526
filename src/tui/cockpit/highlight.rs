//! What stands out within a line of a diff: its syntax, and the words that changed.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use ratatui::style::Style;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::git::{Hunk, hunks_between};
use crate::tui::theme::Theme;

/// Longer lines are generated, and would take long for nothing.
const LONGEST_LINE: usize = 500;
/// With this share of their words changed, two lines have little to do with each other.
const MOST_CHANGED: f64 = 0.4;

/// Picks a role from the theme, so that highlighting outlives a change of theme.
type TokenStyle = fn(&Theme) -> Style;
pub type Tokens = Vec<(Range<usize>, TokenStyle)>;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);
static ROLES: LazyLock<Vec<(Scope, TokenStyle)>> = LazyLock::new(|| {
    let roles: [(&str, TokenStyle); 6] = [
        ("comment", |theme| theme.comment),
        ("string", |theme| theme.string),
        ("constant", |theme| theme.constant),
        ("keyword.control keyword.other keyword.declaration storage entity.name.tag", |theme| theme.keyword),
        ("entity.name.function support.function support.macro variable.function", |theme| theme.function),
        ("entity.name entity.other support.type support.class markup.heading", |theme| theme.type_name),
    ];
    roles.iter().flat_map(|(scopes, role)| scopes.split(' ').flat_map(Scope::new).map(|scope| (scope, *role))).collect()
});

/// The tokens of consecutive lines of a file. Slow at first, so never call it on the key path.
pub fn syntax(path: &str, lines: &[String]) -> Vec<Tokens> {
    let names = [Path::new(path).file_name(), Path::new(path).extension()];
    let found = names.into_iter().find_map(|name| SYNTAXES.find_syntax_by_extension(name?.to_str()?));
    let Some(syntax) = found else { return Vec::new() };
    let (mut parser, mut stack) = (ParseState::new(syntax), ScopeStack::new());
    let mut tokens = |line: &str| {
        let steps = parser.parse_line(line, &SYNTAXES).unwrap_or_default();
        let ranges = ScopeRangeIterator::new(&steps, line).filter_map(|(range, step)| {
            stack.apply(step).ok()?;
            let role = |scope: &Scope| ROLES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
            Some((range, stack.as_slice().iter().rev().find_map(role)?.1))
        });
        ranges.collect()
    };
    lines.iter().map(|line| if line.len() > LONGEST_LINE { Vec::new() } else { tokens(line) }).collect()
}

/// The parts of `line` that `other` lacks, if the two are alike enough for that to help.
pub fn changed_words(line: &str, other: &str) -> Vec<Range<usize>> {
    if line.len().max(other.len()) > LONGEST_LINE {
        return Vec::new();
    }
    let (words, others) = (tokens_of(line), tokens_of(other));
    let [new, old] = [&words, &others].map(|words| words.join("\n") + "\n");
    let hunks = hunks_between(old.as_bytes(), new.as_bytes(), 0).unwrap_or_default();
    let changed: u32 = hunks.iter().map(|hunk| hunk.old_lines + hunk.new_lines).sum();
    if f64::from(changed) >= MOST_CHANGED * (words.len() + others.len()) as f64 {
        return Vec::new();
    }
    let offset = |number: u32| words.iter().take(number as usize - 1).map(|word| word.len()).sum::<usize>();
    let bytes = |hunk: &Hunk| offset(hunk.new_start)..offset(hunk.new_start + hunk.new_lines);
    hunks.iter().filter(|hunk| hunk.new_lines > 0).map(bytes).collect()
}

fn tokens_of(line: &str) -> Vec<&str> {
    unicode_segmentation::UnicodeSegmentation::split_word_bounds(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn syntax_takes_its_colours_from_the_theme() {
        let (line, theme) = ("return \"a\"; // b", Theme::standard());
        let tokens = syntax("src/cart.rs", &[line.into()]).remove(0);
        let role_at = |at: usize| tokens.iter().find(|(range, _)| range.contains(&at)).map(|(_, role)| role(&theme));
        assert_eq!([0, 8, 10, 15].map(role_at), [Some(theme.keyword), Some(theme.string), None, Some(theme.comment)]);
    }

    #[test]
    fn only_the_word_that_changed_stands_out() {
        let line = "let total = round(sum);";
        let words: Vec<&str> = changed_words(line, "let total = floor(sum);").into_iter().map(|at| &line[at]).collect();
        assert_eq!(words, ["round"]);
        assert!(
            ["}", "", "let total = round(sum); // Once."].iter().all(|other| changed_words(line, other).is_empty())
        );
        assert_eq!(changed_words("var total = sum;", "let total = sum"), [0..3, 15..16]);
    }
}
