//! The part of the settings that the rules depend on.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use super::Role;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub jobs: usize,
    pub item_rejections: u32,
    pub final_rejections: u32,
    pub attempts: u32,
    /// Without one, the budget follows the number of items.
    pub budget_usd: Option<f64>,
    /// Take Sosa's recommendations, and approve a plan that she passed.
    pub yes: bool,
    pub juror: bool,
    pub bite: bool,
    /// Amy probes while Lynch reviews.
    pub side_by_side: bool,
    /// A test command is configured or detected, so Face need not propose one.
    pub has_test_command: bool,
    /// A live app is configured or detected.
    pub has_app: bool,
    /// The engine has found a browser.
    pub has_browser: bool,
    /// Globs, the built-in ones included.
    pub protected: Vec<String>,
    pub danger: Vec<String>,
    pub crew: BTreeMap<Role, Seat>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub backend: String,
    /// Plays the role while `backend` is waiting out a limit.
    pub fallback: Option<String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            jobs: 3,
            item_rejections: 4,
            final_rejections: 2,
            attempts: 5,
            budget_usd: None,
            yes: false,
            juror: false,
            bite: true,
            side_by_side: false,
            has_test_command: false,
            has_app: false,
            has_browser: false,
            protected: Vec::new(),
            danger: Vec::new(),
            crew: BTreeMap::new(),
        }
    }
}

impl Rules {
    /// The budget for a plan of this many items.
    pub fn allowance_usd(&self, items: usize) -> f64 {
        self.budget_usd.unwrap_or((10.0 * items as f64).max(25.0))
    }
}

/// Globs over paths from the repository's root. `*` stays within a folder, and naming a folder names what is in it.
#[derive(Clone, Debug, Default)]
pub struct PathSet(GlobSet);

impl PathSet {
    pub fn new(globs: &[impl AsRef<str>]) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let glob = super::plan::bare(glob.as_ref()).trim_start_matches('/');
            set.add(GlobBuilder::new(glob.strip_suffix("/**").unwrap_or(glob)).literal_separator(true).build()?);
        }
        set.build().map(Self)
    }

    pub fn contains(&self, path: &str) -> bool {
        let path = super::plan::bare(path);
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        !self.0.is_empty() && folders.chain([path]).any(|path| self.0.is_match(path))
    }
}
