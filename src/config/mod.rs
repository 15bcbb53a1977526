//! Settings and detection.
//!
//! [`Settings`] is a stack of layers (detected, the user's file, the repository's file, flags) that reads as one
//! [`Values`]. The journal stores the layers, so that each can be replaced on its own.

mod changes;
mod detect;
mod file;
mod settings;
mod template;
mod text;
mod themes;
mod validate;
mod values;

use std::path::{Path, PathBuf};

pub use changes::changes;
pub use detect::{Detected, Files, detect, env_files};
pub use settings::{CONFIG_PATH, Overrides, Settings, project_folder, user_folder};
pub use template::template;
pub use text::{TextError, read_text};
pub use themes::{BUILT_IN_THEMES, theme_folders, theme_names};
pub use values::{
    App, Backend, BackendKind, Checks, Env, Extra, Guards, Juror, Limits, McpServer, Model, Requires, Review,
    RoleSettings, Sandbox, Ship, Tracker, Values, Worktree,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Text(#[from] TextError),
    #[error("{}, line {line}: {problem}", file.display())]
    InFile { file: PathBuf, line: usize, problem: String },
    /// In a flag, or in a layer whose file has gone.
    #[error("{0}")]
    Value(String),
}

impl Error {
    /// A problem at this byte of the file's text.
    pub fn at(file: &Path, text: &str, at: usize, problem: String) -> Self {
        let line = text.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1;
        Self::InFile { file: file.to_owned(), line, problem }
    }
}
