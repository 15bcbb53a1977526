//! A configured backend, and what is known about the CLI behind it.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Output;
use std::time::Duration;

use super::signin;
use super::trouble::excerpt;
use crate::config::{self, BackendKind, CONFIG_PATH, Settings};
use crate::mission::Role;
use crate::process::{self, Cancel, Site, capture};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

pub struct About {
    pub program: &'static str,
    pub title: &'static str,
    pub package: &'static str,
    /// The version that the adapter is tested with.
    pub tested: &'static str,
    pub sign_in: &'static str,
    pub reports_cost: bool,
}

#[derive(Clone, Copy)]
pub struct Backend<'a> {
    pub name: &'a str,
    pub config: &'a config::Backend,
    pub cli: Option<Cli>,
}

#[derive(Debug, thiserror::Error)]
#[error("the backend `{backend}` cannot start: `{program}` is not on PATH, or is not executable. {fix}")]
pub struct Missing {
    pub backend: String,
    pub program: String,
    pub fix: String,
}

impl Cli {
    pub fn about(self) -> About {
        let (program, title, package, tested, sign_in) = match self {
            Self::Claude => ("claude", "Claude Code", "@anthropic-ai/claude-code", "2.1.358", "claude auth login"),
            Self::Codex => ("codex", "Codex", "@openai/codex", "0.177.4", "codex login"),
            Self::Gemini => ("gemini", "Gemini CLI", "@google/gemini-cli", "0.72.0", "gemini"),
            Self::OpenCode => ("opencode", "OpenCode", "opencode-ai", "1.19.5", "opencode auth login"),
        };
        let reports_cost = matches!(self, Self::Claude | Self::OpenCode);
        About { program, title, package, tested, sign_in, reports_cost }
    }
}

impl<'a> Backend<'a> {
    pub fn named(settings: &'a Settings, name: &str) -> Option<Self> {
        let (name, config) = settings.backends.get_key_value(name).filter(|(_, config)| !config.command.is_empty())?;
        let is =
            |cli: &Cli| name == cli.about().program || Path::new(&config.command[0]).ends_with(cli.about().program);
        let cli = match config.kind {
            BackendKind::Claude => Some(Cli::Claude),
            BackendKind::Codex => Some(Cli::Codex),
            BackendKind::Acp => [Cli::Gemini, Cli::OpenCode].into_iter().find(is),
            BackendKind::Command => None,
        };
        Some(Self { name, config, cli })
    }

    /// Those that a mission may start, as a role's own or as its fallback.
    pub fn in_use(settings: &'a Settings) -> impl Iterator<Item = Self> {
        let on_missions = |role: &Role| match role {
            Role::Sweep | Role::Retro | Role::Draft => false,
            Role::Juror => settings.juror.enabled,
            _ => true,
        };
        let seats = Role::ALL.into_iter().filter(on_missions).flat_map(|role| {
            [Some(settings.backend_of(role)), settings.roles.get(&role).and_then(|role| role.fallback.as_deref())]
        });
        seats.flatten().collect::<BTreeSet<_>>().into_iter().filter_map(|name| Self::named(settings, name))
    }

    pub fn program(&self) -> &'a str {
        &self.config.command[0]
    }

    pub fn arguments(&self) -> &'a [String] {
        &self.config.command[1..]
    }

    /// The user's own site with the backend's variables. It is away from any repository's settings.
    pub fn home_site(&self) -> Site {
        let mut site = Site::trusted("/");
        site.env.extend(self.config.env.iter().map(|(name, value)| (name.into(), value.into())));
        site
    }

    /// Which sign-in the CLI would use, as far as its variables and files tell.
    pub fn sign_in(&self, settings: &Settings) -> Option<String> {
        let model = Role::ALL.into_iter().find_map(|role| settings.model(role, self.name, None, false));
        signin::admit(self, model, &mut self.home_site())
    }

    pub fn find(&self) -> Result<(), Missing> {
        if self.home_site().find(self.program()).is_ok() {
            return Ok(());
        }
        let fix = match self.cli.map(Cli::about) {
            Some(About { title, package, .. }) => format!(
                "Install {title} with `npm install -g {package}`, or choose another `backend` in {CONFIG_PATH}. \
                 `rivals demo` needs none"
            ),
            None => format!("Install it, or correct `command` under `[backends.{}]` in {CONFIG_PATH}", self.name),
        };
        Err(Missing { backend: self.name.to_owned(), program: self.program().to_owned(), fix })
    }

    /// Runs one of the program's short commands, which spend no tokens.
    pub fn query(&self, site: &Site, words: &[&str], cancel: &Cancel) -> Result<Output, process::Error> {
        let args = self.arguments().iter().map(String::as_str).chain(words.iter().copied());
        capture(site, self.program(), args, b"", Duration::from_mins(1), cancel)
    }

    /// The version that the program says it is.
    pub fn version(&self, site: &Site, cancel: &Cancel) -> Option<String> {
        let output = self.query(site, &["--version"], cancel).ok()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let number = text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        number.filter(|_| output.status.success()).map(excerpt)
    }

    pub(super) fn incompatible(&self, complaint: &str, site: &Site, cancel: &Cancel) -> String {
        let complaint = excerpt(complaint);
        let Some(About { title, package, tested, .. }) = self.cli.map(Cli::about) else {
            return format!("`{}` does not take its arguments ({complaint}). Correct its `command`", self.program());
        };
        let found = self.version(site, cancel).unwrap_or_else(|| "of an unknown version".into());
        format!(
            "{title} {found} does not take the flags that rivals gives it ({complaint}). rivals {} is tested with \
             {tested}: update rivals, or run `npm install -g {package}@{tested}`",
            env!("CARGO_PKG_VERSION")
        )
    }

    pub(super) fn signed_out(&self, detail: &str) -> String {
        match self.cli.map(Cli::about) {
            Some(About { sign_in, .. }) => format!("{detail} (check the key or the account, or run `{sign_in}`)"),
            None => detail.to_owned(),
        }
    }
}

/// Looks for the program of every backend in use, and starts none.
pub fn check_installed(settings: &Settings) -> Result<(), Missing> {
    Backend::in_use(settings).try_for_each(|backend| backend.find())
}

/// Like [`check_installed`], for a role that is played outside a mission.
pub fn check_role(settings: &Settings, role: Role) -> Result<(), Missing> {
    Backend::named(settings, settings.backend_of(role)).map_or(Ok(()), |backend| backend.find())
}

/// What a person should know about the backends before a mission starts, one sentence each.
pub fn launch_notes(settings: &Settings) -> Vec<String> {
    let mut notes = Vec::new();
    for backend in Backend::in_use(settings) {
        let name = backend.name;
        if let Some(sign_in) = backend.sign_in(settings) {
            notes.push(format!("{name} keeps its own sign-in: {sign_in}."));
        }
        match backend.cli {
            Some(cli) if cli.about().reports_cost => {}
            None if backend.config.kind == BackendKind::Acp => {
                notes.push(format!("The budget limits {name} only if it reports its cost."));
            }
            _ => notes.push(format!("{name} reports no cost, so the budget cannot limit it.")),
        }
    }
    notes
}
