//! Which theme is worn: the configured one, one that the person is trying, or none under `NO_COLOR`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::{self, Overrides, Settings};
use crate::tui::theme::{Theme, Wardrobe};

pub struct Styling {
    checkout: PathBuf,
    wardrobe: Wardrobe,
    trying: Option<String>,
}

impl Styling {
    pub fn new(checkout: &Path) -> Self {
        let wardrobe = Wardrobe { folders: config::theme_folders(checkout) };
        Self { checkout: checkout.to_owned(), wardrobe, trying: None }
    }

    fn name(&self) -> Result<String> {
        Ok(match &self.trying {
            Some(name) => name.clone(),
            None if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) => "mono".into(),
            None => Settings::load(&self.checkout, Overrides::default())?.theme.clone(),
        })
    }

    pub fn theme(&self) -> Result<Theme> {
        self.wardrobe.load(&self.name()?)
    }

    /// Returns the name of the theme now on trial.
    pub fn try_next(&mut self) -> &str {
        let next = self.wardrobe.after(&self.name().unwrap_or_default());
        self.trying.insert(next)
    }

    /// Where a saved file can change the theme: the folders of themes, and those of the configs above them.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.wardrobe.folders.iter().flat_map(|folder| folder.ancestors().take(2)).map(Path::to_owned)
    }
}
