//! The texts that make a role: the built-in ones, and the user's overrides and lessons in `.rivals/`.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use crate::config::{TextError, read_text};
use crate::mission::Role;

const TEXT_LIMIT: u64 = 1 << 20;

/// What every role is told of the supervisor and the others.
pub const CREW: &str = include_str!("../../agents/crew.md");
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
        Role::Retro | Role::Draft => "",
    }
}

/// The user's text for the role if `rivals_folder` has one, else the built-in one.
pub fn text(role: Role, rivals_folder: Option<&Path>) -> Result<Cow<'static, str>, TextError> {
    match rivals_folder.map(|folder| read_text(&folder.join(format!("agents/{}.md", role.key())), TEXT_LIMIT)) {
        None | Some(Err(TextError::Missing(_))) => Ok(built_in(role).into()),
        Some(own) => own.map(Cow::from),
    }
}

/// The Markdown files in `memory/`, by name. One that is named after a role is for that role alone.
pub fn lessons(role: Role, rivals_folder: Option<&Path>) -> Result<String, TextError> {
    let Some(Ok(entries)) = rivals_folder.map(|folder| fs::read_dir(folder.join("memory"))) else {
        return Ok(String::new());
    };
    let applies = |path: &Path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        path.extension().is_some_and(|extension| extension == "md")
            && path.is_file()
            && Role::from_key(&stem).is_none_or(|owner| owner == role)
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(|path| applies(path)).collect();
    paths.sort();
    let texts: Result<Vec<_>, _> = paths.iter().map(|path| read_text(path, TEXT_LIMIT)).collect();
    Ok(texts?.join("\n"))
}
