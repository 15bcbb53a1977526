//! The built-in cases, and the user's.

use std::fs;
use std::path::{Path, PathBuf};

use super::Case;
use crate::config::{Error, TextError, read_text};

/// From the root of the user's checkout.
const USER_CASES: &str = ".rivals/eval";
const SIZE_LIMIT: u64 = 4 << 20;

macro_rules! embedded {
    ($($name:literal,)*) => { &[$((concat!($name, ".toml"), include_str!(concat!("cases/", $name, ".toml")))),*] };
}

const BUILT_IN: &[(&str, &str)] = embedded![
    "lynch-test-cannot-fail",
    "lynch-off-by-one",
    "lynch-path-escape",
    "lynch-unwired-option",
    "lynch-lost-exit-status",
    "lynch-broken-caller",
    "lynch-clean-sort-column",
    "lynch-clean-split-bill",
    "lynch-clean-cache",
    "lynch-clean-retry",
    "lynch-clean-version-bump",
    "lynch-clean-escape",
    "amy-spaces-in-names",
    "amy-second-run",
    "amy-unreachable-route",
    "amy-clean-setting",
    "amy-clean-workdays",
    "amy-clean-ranges",
    "stockwell-mismatched-units",
    "stockwell-dropped-requirement",
    "stockwell-clean-tasks",
    "stockwell-clean-settings",
    "sosa-dead-entry-point",
    "sosa-clean-tags",
];

/// The cases in `only`; else the built-in ones and the checkout's, which replace any of the same name.
pub fn load(checkout: &Path, only: Option<&Path>) -> Result<Vec<Case>, Error> {
    if let Some(folder) = only {
        return read(folder);
    }
    let folder = checkout.join(USER_CASES);
    let own = if folder.exists() { read(&folder)? } else { Vec::new() };
    let built_in = BUILT_IN.iter().map(|(name, text)| Case::parse(Path::new(name), text));
    let mut cases = built_in.collect::<Result<Vec<_>, _>>()?;
    cases.retain(|case| !own.iter().any(|other| other.name == case.name));
    cases.extend(own);
    Ok(cases)
}

fn read(folder: &Path) -> Result<Vec<Case>, Error> {
    let entries = fs::read_dir(folder).map_err(|cause| TextError::Unreadable { path: folder.into(), cause })?;
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    // Editors keep their locks and drafts in hidden files.
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml") && !is_hidden(path));
    paths.sort();
    paths.iter().map(|path| Case::parse(path, &read_text(path, SIZE_LIMIT)?)).collect()
}
