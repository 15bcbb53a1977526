//! A headless Chromium that an agent drives from its shell, with no library: `rivals browser STEP...`.

mod chromium;
mod keys;
mod page;
mod step;
mod watch;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use page::Page;
pub use step::{Step, guide};

pub const APP_VARIABLE: &str = "RIVALS_APP_URL";
pub const EVIDENCE_VARIABLE: &str = "RIVALS_EVIDENCE";
pub const CHROMIUM_VARIABLE: &str = "RIVALS_CHROMIUM";

const PROGRAMS: &[&str] = &[
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chromium-browser",
    "microsoft-edge",
    #[cfg(target_os = "macos")]
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    #[cfg(target_os = "macos")]
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

/// The configured browser, else the first that is installed.
pub fn find(configured: Option<&str>) -> Option<PathBuf> {
    match configured {
        Some(program) => which::which(program).ok(),
        // A snap has to gain privileges to start, which the sandbox forbids.
        None => PROGRAMS.iter().filter_map(|name| which::which(name).ok()).find(|path| !path.starts_with("/snap")),
    }
}

/// Takes the steps in a new browser, and tells `say` what each did and what the page reported. Gives whether all worked.
pub fn drive(chromium: &Path, steps: &[Step], say: &mut dyn FnMut(&str) -> Result<()>) -> Result<bool> {
    let screenshots = env::var_os(EVIDENCE_VARIABLE).map_or_else(PathBuf::new, PathBuf::from);
    let mut page = Page::open(chromium, env::var(APP_VARIABLE).ok(), screenshots)?;
    for step in steps {
        let result = page.take(step);
        match &result {
            Ok(seen) if seen.is_empty() => say(&step.to_string())?,
            Ok(seen) => say(&format!("{step}\n  {}", seen.replace('\n', "\n  ")))?,
            Err(error) => say(&format!("{step}\n  FAILED: {error:#}"))?,
        }
        page.reports().iter().try_for_each(|report| say(&format!("  ! {}", report.replace('\n', "\n    "))))?;
        if result.is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}
