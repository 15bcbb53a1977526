//! What the supervisor checks for itself.

mod commands;
mod gates;
mod merging;
mod results;

use crate::support::{Project, assert_has};

const ONE_GO: &str = "murdock ba lynch amy";
const BA_TWICE: &str = "murdock ba ba lynch amy";
const MURDOCK_TWICE: &str = "murdock murdock ba lynch amy";

/// A project with these lines in its config.
fn configured(toml: &str) -> Project {
    let project = Project::new();
    project.configure(toml);
    project
}

/// Runs the mission to its final decision, and insists on the agents that W1 took.
#[track_caller]
fn assert_takes(project: &Project, order: &str) {
    let ran = project.launch(0);
    assert_eq!(project.crew.order("W1"), order, "{}", ran.stdout);
    assert_eq!(project.card("W1")["rejections"], 0);
}

/// Insists on words in the prompt of a run of `who`, counted from 0.
#[track_caller]
fn assert_told(project: &Project, who: &str, run: usize, words: &str) {
    assert_has(&project.crew.runs(who)[run].prompt, words);
}

/// A file that checks may write to, quoted for the shell.
fn outside(project: &Project, name: &str) -> String {
    format!("\"{}\"", project.crew.folder.join(name).display())
}

fn lines_in(project: &Project, name: &str) -> Vec<String> {
    std::fs::read_to_string(project.crew.folder.join(name)).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn install_hook(project: &Project, name: &str, script: &str) {
    use std::os::unix::fs::PermissionsExt;
    let path = format!(".git/hooks/{name}");
    project.write(&path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(project.repo.join(path), std::fs::Permissions::from_mode(0o755)).unwrap();
}
