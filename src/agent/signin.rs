//! Lets a CLI keep the sign-in that it has outside rivals, and nothing more.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::acp::{gemini, opencode};
use super::backend::{Backend, Cli};
use super::{claude, codex};
use crate::config::read_text;
use crate::process::Site;

/// Gives `site` the backend's variables, credentials and session folders. Says which sign-in that is, if one is found.
pub fn admit(backend: &Backend, model: Option<&str>, site: &mut Site) -> Option<String> {
    for (name, value) in &backend.config.env {
        site.set(name, value);
    }
    match backend.cli? {
        Cli::Claude => claude::admit(site),
        Cli::Codex => codex::admit(site),
        Cli::Gemini => gemini::admit(site),
        Cli::OpenCode => opencode::admit(site, model),
    }
}

/// Passes on the user's withheld variables that start with one of `prefixes`. An admin key signs nobody in.
pub fn pass_on(site: &mut Site, prefixes: &[&str]) {
    let wanted = |name: &&str| prefixes.iter().any(|prefix| name.starts_with(prefix)) && !name.contains("ADMIN");
    let names = site.host().names().filter(wanted).filter(|name| site.var(name).is_none());
    for name in names.map(str::to_owned).collect::<Vec<_>>() {
        site.pass_on(&name);
    }
}

/// The first of these variables that has a value.
pub fn first_set<'a>(site: &Site, names: &[&'a str]) -> Option<&'a str> {
    names.iter().copied().find(|name| site.var(name).is_some_and(|value| !value.is_empty()))
}

pub fn switched_on(site: &Site, name: &str) -> bool {
    site.var(name).is_some_and(|value| ["1", "true", "yes", "on"].iter().any(|on| value.eq_ignore_ascii_case(on)))
}

/// The folder that `variable` names, else `default` in the user's home.
pub fn folder(site: &Site, variable: &str, default: &str) -> PathBuf {
    let moved = site.var(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    moved.unwrap_or_else(|| site.host().home().unwrap_or_default().join(default))
}

/// One of a CLI's own files, which may have comments. Null if it is missing or broken, which the CLI will report.
pub fn read_json(path: &Path) -> Value {
    let text = read_text(path, 64 << 20).ok();
    text.and_then(|text| serde_json::from_str(&text).or_else(|_| json5::from_str(&text)).ok()).unwrap_or_default()
}

pub fn admit_aws(site: &mut Site) {
    pass_on(site, &["AWS_"]);
    // Only the token caches: `config` can name a program for the user's own tools to run.
    site.allow_read("~/.aws").allow_write("~/.aws/sso/cache").allow_write("~/.aws/cli/cache");
    site.allow_write("~/.aws/login/cache");
}

pub fn admit_google_cloud(site: &mut Site) {
    pass_on(site, &["GOOGLE_APPLICATION_CREDENTIALS"]);
    let gcloud = folder(site, "CLOUDSDK_CONFIG", ".config/gcloud");
    let key = site.var("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from);
    site.allow_read(key.as_deref().unwrap_or(Path::new(&gcloud)));
}
