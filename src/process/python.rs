//! Keeps Python from importing the user's checkout in place of a worktree.
//!
//! A project is usually installed in editable mode in the environment that its developer has activated. Tests in a
//! worktree would then pass or fail on the checkout's code, whatever the agents had written.

use std::fs;
use std::path::{Path, PathBuf};

use super::Site;
use super::sandbox::resolve;

pub const IMPORT_PATH: &str = "PYTHONPATH";
const ENVIRONMENTS: [&str; 2] = ["VIRTUAL_ENV", "CONDA_PREFIX"];

impl Site {
    /// For each folder of `checkout` that Python imports from, puts the same folder of the worktree first.
    pub fn import_instead_of(&mut self, checkout: &Path) {
        let given: Vec<PathBuf> = self.var(IMPORT_PATH).into_iter().flat_map(std::env::split_paths).collect();
        let installed = ENVIRONMENTS.iter().filter_map(|name| self.var(name)).flat_map(|env| editable(Path::new(env)));
        let imported = given.iter().cloned().chain(installed).filter(|folder| folder.is_absolute());
        let twin = |folder: PathBuf| Some(self.cwd.join(resolve(&folder).strip_prefix(resolve(checkout)).ok()?));
        let twins: Vec<PathBuf> = imported.filter_map(twin).collect();
        if !twins.is_empty()
            && let Ok(path) = std::env::join_paths(twins.iter().chain(&given))
        {
            self.set(IMPORT_PATH, path);
        }
    }
}

/// The lines of the environment's `.pth` files, which is where an editable install names its source.
fn editable(environment: &Path) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = entries(environment.join("lib")).flat_map(|version| entries(version.join("site-packages")));
    let texts =
        files.filter(|file| file.extension().is_some_and(|ending| ending == "pth")).flat_map(fs::read_to_string);
    texts.flat_map(|text| text.lines().map(PathBuf::from).collect::<Vec<_>>()).collect()
}
