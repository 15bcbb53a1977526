//! The person's own programs, which get the terminal for a while: their editor and their shell.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// The text as the person saved it.
pub fn edit(text: &str) -> Result<String> {
    let file = tempfile::Builder::new().prefix("rivals-plan-").suffix(".toml").tempfile()?.into_temp_path();
    fs::write(&file, text)?;
    edit_file(&file)?;
    Ok(crate::config::read_text(&file, crate::engine::PRD_LIMIT)?)
}

pub fn edit_file(file: &Path) -> Result<()> {
    let editor = ["VISUAL", "EDITOR"].into_iter().flat_map(env::var).find(|editor| !editor.is_empty());
    let editor = editor.unwrap_or_else(|| "vi".into());
    // As git does, so that the setting may hold arguments.
    let status = Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file).status()?;
    ensure!(
        status.success(),
        "The editor `{editor}` failed ({status}), so nothing was changed. Set EDITOR to choose another."
    );
    Ok(())
}

pub fn shell(worktree: &Path) -> Result<()> {
    let shell = env::var("SHELL").unwrap_or_else(|_| "sh".into());
    println!("This shell is in the item's worktree. Change what you like, with no need to commit; `exit` goes back.");
    Command::new(&shell).current_dir(worktree).status().with_context(|| format!("cannot start {shell}"))?;
    Ok(())
}

/// Returns when the shell brings the job back.
pub fn suspend() {
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
}
