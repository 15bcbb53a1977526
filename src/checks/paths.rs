//! What a file is for, going by its path.

use std::borrow::Cow;
use std::path::Path;

const MANIFESTS: &[&str] = &[
    ".npmrc",
    ".nvmrc",
    ".python-version",
    ".tool-versions",
    ".yarnrc.yml",
    "CMakeLists.txt",
    "Cargo.toml",
    "Gemfile",
    "Package.swift",
    "Pipfile",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "deno.json",
    "go.mod",
    "go.work",
    "mix.exs",
    "package.json",
    "pnpm-workspace.yaml",
    "pom.xml",
    "pubspec.yaml",
    "pyproject.toml",
    "rust-toolchain.toml",
    "setup.cfg",
    "setup.py",
];

const LOCK_FILES: &[&str] = &[
    "Package.resolved",
    "bun.lockb",
    "go.sum",
    "go.work.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "pnpm-lock.yaml",
];

const TEST_FOLDERS: &[&str] = &["__mocks__", "__snapshots__", "__tests__", "e2e", "spec", "test", "testdata", "tests"];

/// What tools leave behind, and a project may have forgotten to ignore.
const LITTER: &[&str] = &[".mypy_cache", ".pytest_cache", ".ruff_cache", ".venv", "__pycache__", "node_modules"];

pub(super) fn text_of(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn is_lock_file(path: &str) -> bool {
    LOCK_FILES.contains(&name(path)) || path.ends_with(".lock")
}

/// A manifest or a lock file.
pub(super) fn is_dependency_file(path: &str) -> bool {
    let requirements = path.ends_with(".txt") && path.contains("requirements");
    MANIFESTS.contains(&name(path)) || requirements || path.ends_with(".csproj") || is_lock_file(path)
}

pub(super) fn is_snapshot(path: &str) -> bool {
    [".snap", ".ambr", ".golden"].iter().any(|ending| path.ends_with(ending))
        || path.split('/').any(|part| part == "__snapshots__" || part.ends_with("-snapshots"))
}

/// A file that holds tests, or their data, and nothing else.
pub(super) fn is_test_file(path: &str) -> bool {
    let stem = name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem);
    path.split('/').rev().skip(1).any(|folder| TEST_FOLDERS.contains(&folder))
        || ["test", "tests", "conftest"].contains(&stem)
        || stem.starts_with("test_")
        || ["_test", "_tests", ".test", "_spec", ".spec", "Test", "Tests"].iter().any(|ending| stem.ends_with(ending))
        || is_snapshot(path)
}

pub(super) fn is_prose(path: &str) -> bool {
    [".md", ".mdx", ".rst", ".adoc", ".gitignore"].iter().any(|ending| path.ends_with(ending))
}

/// The folder of litter that holds this path, or the path if it is litter itself.
pub(super) fn litter(path: &str) -> Option<&str> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let folder = folders.find(|folder| LITTER.contains(&name(folder)) || folder.ends_with(".egg-info"));
    folder.or_else(|| [".snap.new", ".pending-snap"].iter().any(|ending| path.ends_with(ending)).then_some(path))
}
