//! The texts that make a role: the built-in ones, and the user's overrides and lessons in `.rivals/`.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use super::{Part, Prompt};
use crate::config::{TextError, read_text};
use crate::mission::{Role, fenced};

const TEXT_LIMIT: u64 = 1 << 20;

/// What every role is told of the supervisor and the others.
pub const CREW: &str = include_str!("../../agents/crew.md");
const ALONE: &str = include_str!("../../agents/alone.md");
pub const VERDICT: &str = include_str!("../../agents/verdict.md");

pub fn built_in(role: Role) -> &'static str {
    match role {
        Role::Face => include_str!("../../agents/face.md"),
        Role::Sosa => include_str!("../../agents/sosa.md"),
        Role::Murdock => include_str!("../../agents/murdock.md"),
        Role::Ba => include_str!("../../agents/ba.md"),
        Role::Lynch => include_str!("../../agents/lynch.md"),
        Role::Amy => include_str!("../../agents/amy.md"),
        Role::Stockwell => include_str!("../../agents/stockwell.md"),
        Role::Juror => include_str!("../../agents/juror.md"),
        Role::Sweep => include_str!("../../agents/sweep.md"),
        Role::Retro => include_str!("../../agents/retro.md"),
        Role::Draft => include_str!("../../agents/draft.md"),
    }
}

/// The user's text for the role if `rivals_folder` has one, else the built-in one.
pub fn text(role: Role, rivals_folder: Option<&Path>) -> Result<Cow<'static, str>, TextError> {
    match rivals_folder.map(|folder| read_text(&folder.join(format!("agents/{}.md", role.key())), TEXT_LIMIT)) {
        None | Some(Err(TextError::Missing(_))) => Ok(built_in(role).into()),
        Some(own) => own.map(Cow::from),
    }
}

/// The name and the text of each Markdown file in `memory/`, in order.
pub fn memory(rivals_folder: &Path) -> Result<Vec<(String, String)>, TextError> {
    let entries = fs::read_dir(rivals_folder.join("memory")).into_iter().flatten().flatten();
    let named = entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let mut files: Vec<_> = named.filter(|(name, path)| name.ends_with(".md") && path.is_file()).collect();
    files.sort();
    files.into_iter().map(|(name, path)| Ok((name, read_text(&path, TEXT_LIMIT)?))).collect()
}

/// A file of lessons that is named after a role, as `ba.md` and `ba.money.md` are, is for that role alone.
pub fn memory_owner(name: &str) -> Option<Role> {
    Role::from_key(name.split('.').next()?)
}

pub fn lessons(role: Role, rivals_folder: Option<&Path>) -> Result<String, TextError> {
    let files = rivals_folder.map(memory).transpose()?.into_iter().flatten();
    let own = files.filter(|(name, _)| memory_owner(name).is_none_or(|owner| owner == role));
    Ok(own.map(|(_, text)| text).collect::<Vec<_>>().join("\n"))
}

/// The standing parts of the prompt for a role that works outside any mission.
pub fn alone(role: Role, rivals_folder: &Path, instructions: &str) -> Result<Prompt, TextError> {
    // The retro is shown every lesson, as its subject.
    let lessons = lessons(role, Some(rivals_folder).filter(|_| role != Role::Retro))?;
    let mut prompt = Prompt::default();
    prompt
        .add(Part::Standing, &text(role, Some(rivals_folder))?)
        .add(Part::Standing, ALONE)
        .section(Part::Standing, "The project's own instructions", &fenced("markdown", instructions))
        .section(Part::Standing, "Lessons that the person keeps for this project", &fenced("markdown", &lessons));
    Ok(prompt)
}
