//! Which themes there are to choose from. The TUI reads them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{project_folder, user_folder};

/// Each name with its TOML, the default first.
pub const BUILT_IN_THEMES: [(&str, &str); 5] = [
    ("default", include_str!("../../themes/default.toml")),
    ("midnight", include_str!("../../themes/midnight.toml")),
    ("ember", include_str!("../../themes/ember.toml")),
    ("paper", include_str!("../../themes/paper.toml")),
    ("mono", include_str!("../../themes/mono.toml")),
];

/// The repository's, then the user's.
pub fn theme_folders(checkout: &Path) -> Vec<PathBuf> {
    [project_folder(checkout)].into_iter().chain(user_folder()).map(|home| home.join("themes")).collect()
}

/// The built-in themes, then those in `folders`.
pub fn theme_names(folders: &[PathBuf]) -> Vec<String> {
    let files = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let own = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()));
    let built_in = BUILT_IN_THEMES.map(|(name, _)| name.to_owned());
    let own: BTreeSet<String> = own.filter(|name| !built_in.contains(name)).collect();
    built_in.into_iter().chain(own).collect()
}
