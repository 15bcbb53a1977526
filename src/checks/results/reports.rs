//! Results in files: JUnit XML, and Jest's JSON, which `report.cjs` gets from each JavaScript runner.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Results, Status};
use crate::config::read_text;
use crate::mission::PathSet;
use crate::process::Mask;

const LARGEST_REPORT: u64 = 64 << 20;

/// The reports under `root` that match `glob`. No link is followed: an agent may have made it, and these files are
/// read and deleted from outside the sandbox.
pub(super) fn find(root: &Path, glob: &str) -> Vec<PathBuf> {
    let parts: Vec<&str> = glob.split('/').filter(|part| !["", "."].contains(part)).collect();
    let fixed = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{'])).count();
    let mut start = root.to_owned();
    let is_real = |path: &Path| path.symlink_metadata().is_ok_and(|found| !found.is_symlink());
    if !is_real(&start) || !parts[..fixed].iter().all(|part| (start.push(part), is_real(&start)).1) {
        return Vec::new();
    }
    if start.is_file() {
        return vec![start];
    }
    let Ok(wanted) = PathSet::new(&[glob]) else { return Vec::new() };
    let (mut folders, mut files) = (vec![start], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            let inner = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
            let is_report = inner.ends_with(".xml") || (glob == "**" && inner.ends_with(".json"));
            if kind.is_dir() && !["node_modules", ".git", ".venv"].iter().any(|name| entry.file_name() == *name) {
                folders.push(path);
            } else if kind.is_file() && is_report && wanted.contains(&inner) {
                files.push(path);
            }
        }
    }
    files
}

/// Says whether the file was a whole report.
pub(super) fn read(path: &Path, worktree: &Path, mask: &Mask, results: &mut Results) -> bool {
    let text = read_text(path, LARGEST_REPORT).unwrap_or_default();
    let text = mask.text(&text);
    let read = if text.starts_with('{') { jest(&text, worktree, results) } else { junit(&text, results) };
    results.reported |= read.is_some();
    read.is_some()
}

fn junit(text: &str, results: &mut Results) -> Option<()> {
    let document = roxmltree::Document::parse(text).ok()?;
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tag: &str| case.children().find(|child| child.has_tag_name(tag));
        let name = case.attribute("name").unwrap_or_default();
        if child("error").is_some_and(|error| error.attribute("message") == Some("collection failure")) {
            results.record(name.to_owned(), Status::Broken);
            continue;
        }
        let status = match (child("failure").or(child("error")), child("skipped")) {
            (Some(_), _) => Status::Failed,
            (None, Some(_)) => Status::Skipped,
            (None, None) => Status::Passed,
        };
        let suite = case.attribute("classname").or_else(|| case.parent()?.attribute("name")).unwrap_or_default();
        results.record(format!("{suite}::{name}"), status);
    }
    Some(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: PathBuf,
    status: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

fn jest(text: &str, worktree: &Path, results: &mut Results) -> Option<()> {
    let report: JestReport = serde_json::from_str(text).ok()?;
    let real = worktree.canonicalize().ok()?;
    for file in report.test_results {
        let path = file.name.strip_prefix(&real).or(file.name.strip_prefix(worktree)).unwrap_or(&file.name).display();
        if file.status == "failed" && file.assertion_results.iter().all(|test| test.status != "failed") {
            results.record(path.to_string(), Status::Broken);
        }
        for test in file.assertion_results {
            let status = match &*test.status {
                "passed" => Status::Passed,
                "failed" => Status::Failed,
                _ => Status::Skipped,
            };
            let groups: String = test.ancestor_titles.iter().flat_map(|title| [title, "::"]).collect();
            results.record(format!("{path}::{groups}{}", test.title), status);
        }
    }
    Some(())
}
