//! Which tests an author meant to remove or switch off, going by his diff.

use super::declared::is_condition;
use super::paths::{is_test_file, text_of};
use super::results::{answers_to, short_name};
use crate::git::{self, Change, LineKind, Repo};

/// How far below a mark such as `#[ignore]` its test's name may stand.
const MARK_REACH: usize = 3;

/// What the author of some changes took out of the tests, or switched off.
pub(super) struct Removals {
    /// The letters and digits of those lines, since runners respell a name's other characters.
    letters: String,
    files: Vec<String>,
}

impl Removals {
    pub fn of(repo: &Repo, changes: &[Change]) -> git::Result<Self> {
        let mut removals = Self { letters: String::new(), files: Vec::new() };
        for change in changes {
            let diff = repo.file_diff(change, MARK_REACH as u32)?;
            if diff.lines(LineKind::Removed).next().is_some() {
                let path = text_of(&change.path);
                // Some runners know a file only by its stem.
                let stem = change.path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
                removals.files.extend(
                    stem.filter(|stem| is_test_file(&path) && !["mod", "main", "test", "tests"].contains(&&**stem)),
                );
                removals.files.push(path.into_owned());
            }
            for lines in diff.hunks.iter().map(|hunk| &hunk.lines) {
                for (at, line) in lines.iter().enumerate() {
                    let taken = match line.kind {
                        LineKind::Removed => &lines[at..=at],
                        LineKind::Added if is_condition(&line.text) => {
                            &lines[at.saturating_sub(1)..lines.len().min(at + MARK_REACH)]
                        }
                        LineKind::Added | LineKind::Context => &[],
                    };
                    removals.letters.extend(taken.iter().flat_map(|line| letters(&line.text).chain(['\n'])));
                }
            }
        }
        Ok(removals)
    }

    /// A name that is generated from a table appears nowhere in the source, so its file has to answer for it.
    pub fn may_include(&self, test: &str) -> bool {
        let names = [short_name(test), test.rsplit(['/', ':']).next().unwrap_or(test)];
        let spelled = names.map(|name| letters(name).collect::<String>());
        spelled.iter().any(|name| !name.is_empty() && self.letters.contains(name))
            || self.files.iter().any(|file| answers_to(test, file))
    }
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}
