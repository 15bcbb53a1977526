//! What a mission is to build, from a file, a tracker or plain text, and the name that it suggests.

use std::path::Path;

use super::{Error, Options, Result, session};
use crate::config::{self, Settings};
use crate::git::Repo;
use crate::store::plain_text;
use crate::tracker;

pub const PRD_LIMIT: u64 = 8 << 20;
const LONGEST_NAME: usize = 40;
const LONGEST_TITLE: usize = 80;
/// File names that say nothing about the work, so the title names the mission instead.
const PLAIN_NAMES: [&str; 7] = ["prd", "readme", "spec", "plan", "task", "todo", "requirements"];

#[derive(Clone, Debug)]
pub struct Prd {
    pub text: String,
    /// Its absolute path, or a tracker's reference.
    pub source: String,
    pub from_tracker: bool,
}

impl Prd {
    pub fn read(path: &Path) -> Result<Self> {
        let text = config::read_text(path, PRD_LIMIT).map_err(Error::refused)?;
        if text.trim().is_empty() {
            return Err(Error::Refused(format!("{} is empty; write what you want built in it", path.display())));
        }
        let source = std::path::absolute(path).map_err(|error| Error::Io("find the PRD", error))?;
        Ok(Self { text, source: source.to_string_lossy().into_owned(), from_tracker: false })
    }

    pub fn fetch(repo: &Repo, reference: &str, options: &Options) -> Result<Self> {
        session::refuse_agents()?;
        let settings = Settings::load(repo.root(), options.overrides.clone())?;
        let issue = tracker::fetch(&settings.tracker, repo.root(), reference).map_err(Error::refused)?;
        Ok(Self { from_tracker: true, ..Self::given(&issue.text, issue.reference)? })
    }

    /// Text that was never a file.
    pub fn given(text: &str, source: String) -> Result<Self> {
        if text.trim().is_empty() || text.contains('\0') {
            return Err(Error::refused("the PRD that was given has no text; say what you want built"));
        }
        if text.len() as u64 > PRD_LIMIT {
            return Err(Error::Refused(format!("the PRD is larger than {} MiB; shorten it", PRD_LIMIT >> 20)));
        }
        Ok(Self { text: text.replace("\r\n", "\n"), source, from_tracker: false })
    }

    /// Its first heading, else its first words.
    pub fn title(&self) -> String {
        let front_matter = self.text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
        let body = front_matter.map_or(&*self.text, |(_, body)| body);
        // In front matter and in code, `#` begins a comment.
        let opening = || body.lines().take(50).map(str::trim).take_while(|line| !line.starts_with("```"));
        let heading = opening().find_map(|line| line.starts_with('#').then(|| line.trim_start_matches('#')));
        let line = heading.or_else(|| opening().find(|line| line.chars().any(char::is_alphanumeric)));
        plain_text(&line.unwrap_or_default().trim().chars().take(LONGEST_TITLE).collect::<String>()).into_owned()
    }

    pub(super) fn name(&self) -> String {
        let stem = Path::new(&self.source).file_stem().filter(|_| !self.from_tracker);
        let stem = slug(&stem.unwrap_or_default().to_string_lossy());
        let telling = Some(stem.clone()).filter(|stem| !PLAIN_NAMES.contains(&stem.as_str()));
        let names = [telling.unwrap_or_default(), slug(&self.title()), stem];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or_else(|| "mission".into())
    }
}

/// As many whole words as fit, safe in a branch name, a folder name and a shell.
pub fn slug(text: &str) -> String {
    let mut slug = String::new();
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.len() + word.len() >= LONGEST_NAME {
            break;
        }
        slug.extend((!slug.is_empty()).then_some('-'));
        slug.push_str(&word.to_ascii_lowercase());
    }
    slug
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn front_matter_and_code_give_no_title() {
        for text in ["---\n# Draft\nowner: me\n---\nAdd a cart\n", "Add a cart\n```sh\n# install\n```\n"] {
            assert_eq!(Prd::given(text, String::new()).unwrap().title(), "Add a cart");
        }
    }
}
