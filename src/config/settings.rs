//! The layers of the settings, and how they merge.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file::ConfigFile;
use super::validate::{check_backend, check_budget, check_jobs, check_names, check_theme};
use super::{Detected, Error, Values, theme_folders, theme_names};
use crate::mission::{ProposedChecks, Role, Rules, Seat};
use crate::process::{Host, secret_of};

/// From the root of the user's checkout.
pub const CONFIG_PATH: &str = ".rivals/config.toml";

/// In the order in which the default is looked for. Each is also the name of its program.
const BUILT_IN_BACKENDS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

/// What would let an agent change its own rules, or run code outside the sandbox later.
const PROTECTED: &[&str] = &[
    ".rivals",
    ".husky",
    ".githooks",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".lefthook.yml",
    ".lefthook",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/hooks",
    ".mcp.json",
    ".codex",
    ".gemini/settings.json",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
];

/// Settings from flags. They stay in force until a later flag replaces them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    pub jobs: Option<usize>,
    pub budget_usd: Option<f64>,
    pub backend: Option<String>,
}

/// Each layer holds only the keys that it sets, and is null if there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Layers {
    installed_backend: Option<String>,
    detected: Value,
    detected_stands_alone: bool,
    user: Value,
    repository: Value,
    overrides: Overrides,
}

/// Reads as [`Values`]. Secret `env` values are left out when it is serialized, so run a mission with the result of
/// [`Settings::reload`], which takes them from the files again. Two settings are equal if they are stored the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Layers", try_from = "Layers")]
pub struct Settings {
    layers: Layers,
    values: Values,
}

/// The folder of the checkout that holds its config, prompts, lessons and themes.
pub fn project_folder(checkout: &Path) -> PathBuf {
    checkout.join(".rivals")
}

/// `$XDG_CONFIG_HOME/rivals`.
pub fn user_folder() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Xdg::new().ok()?.config_dir().join("rivals"))
}

impl Overrides {
    /// Refuses figures that no settings would take.
    pub fn check(&self) -> Result<(), Error> {
        self.jobs.map_or(Ok(()), |jobs| check_jobs("--jobs", jobs))?;
        Ok(self.budget_usd.map_or(Ok(()), |usd| check_budget("--budget", usd))?)
    }
}

impl Settings {
    pub fn load(checkout: &Path, overrides: Overrides) -> Result<Self, Error> {
        Self::default().reload(checkout, overrides)
    }

    /// Reads the files again. A file that has gone, and a flag that is not repeated, keep their values.
    pub fn reload(&self, checkout: &Path, overrides: Overrides) -> Result<Self, Error> {
        let user = user_folder().map_or(Ok(None), |folder| ConfigFile::read(&folder.join("config.toml")))?;
        let mut settings = self.clone();
        if settings.layers.installed_backend.is_none() {
            let installed = BUILT_IN_BACKENDS.into_iter().find(|program| which::which(program).is_ok());
            settings.layers.installed_backend = installed.map(str::to_owned);
        }
        let repository = ConfigFile::read(&checkout.join(CONFIG_PATH))?;
        let mut settings = settings.stack(user.as_ref(), repository.as_ref(), overrides)?;
        // A theme that is named only by a file that has gone holds nothing up.
        if let Err(problem) = check_theme(&settings.theme, &theme_names(&theme_folders(checkout)))
            && let Some(error) = repository.iter().chain(&user).find_map(|file| file.blame(&problem))
        {
            return Err(error);
        }
        anchor_programs(&mut settings.layers.user, checkout);
        anchor_programs(&mut settings.layers.repository, checkout);
        Ok(settings.layers.try_into().expect("a path is text"))
    }

    /// Settings from this text alone, as if it were the repository's file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::default().stack(None, Some(&ConfigFile::new(CONFIG_PATH, text)), Overrides::default())
    }

    /// Fills in what the files leave unset. Detect when the base is taken, and again when it is taken afresh.
    pub fn with_detected(&self, detected: &Detected) -> Self {
        let Detected { setup, format, test, lint, app, .. } = detected;
        let checks = json!({"setup": setup, "format": format, "test": test, "lint": lint});
        let layers = Layers {
            detected: json!({"checks": checks, "app": {"start": app}}),
            detected_stands_alone: detected.stands_alone,
            ..self.layers.clone()
        };
        layers.try_into().expect("detected commands are text")
    }

    /// The commands to check with: in a project with no test command, Face's fill the gaps. The journal has his plan,
    /// so they are no part of what is stored.
    pub fn with_proposal(&self, proposed: Option<&ProposedChecks>) -> Self {
        let mut settings = self.clone();
        let checks = &mut settings.values.checks;
        if let (None, Some(proposed)) = (&checks.test, proposed) {
            checks.test.clone_from(&proposed.test);
            checks.setup = checks.setup.take().or_else(|| proposed.setup.clone());
            checks.format = checks.format.take().or_else(|| proposed.format.clone());
            checks.lint = checks.lint.take().or_else(|| proposed.lint.clone());
            settings.values.settle();
        }
        settings
    }

    /// With values changed for one use. The change is no part of what is stored.
    pub fn adjusted(&self, change: impl FnOnce(&mut Values)) -> Self {
        let mut settings = self.clone();
        change(&mut settings.values);
        settings
    }

    pub fn rules(&self, yes: bool) -> Rules {
        let seat = |role: Role| {
            let backend = self.backend_of(role).to_owned();
            let fallback = self.roles.get(&role).and_then(|role| role.fallback.clone());
            (role, Seat { fallback: fallback.filter(|fallback| *fallback != backend), backend })
        };
        Rules {
            jobs: self.jobs,
            item_rejections: self.limits.item_rejections,
            final_rejections: self.limits.final_rejections,
            attempts: self.limits.attempts,
            budget_usd: self.limits.budget_usd,
            yes,
            juror: self.juror.enabled,
            bite: self.checks.bite,
            side_by_side: self.review.side_by_side,
            has_test_command: self.checks.test.is_some(),
            has_app: self.app.start.is_some(),
            has_browser: false,
            protected: self.protected(),
            danger: self.guards.danger.clone(),
            crew: Role::ALL.into_iter().map(seat).collect(),
        }
    }

    /// Globs for the paths that no agent may change.
    pub fn protected(&self) -> Vec<String> {
        PROTECTED.iter().map(|&glob| glob.to_owned()).chain(self.guards.protected.iter().cloned()).collect()
    }

    fn stack(
        self,
        user: Option<&ConfigFile>,
        repository: Option<&ConfigFile>,
        flags: Overrides,
    ) -> Result<Self, Error> {
        flags.check()?;
        let earlier = self.layers;
        let layers = Layers {
            user: user.map_or(Ok(earlier.user), ConfigFile::layer)?,
            repository: repository.map_or(Ok(earlier.repository), ConfigFile::layer)?,
            overrides: Overrides {
                jobs: flags.jobs.or(earlier.overrides.jobs),
                budget_usd: flags.budget_usd.or(earlier.overrides.budget_usd),
                backend: flags.backend.or(earlier.overrides.backend),
            },
            ..earlier
        };
        let settings = Self::try_from(layers).map_err(|error| Error::Value(error.to_string()))?;
        settings.layers.overrides.backend.iter().try_for_each(|name| check_backend("--backend", name, &settings))?;
        check_names(&settings).map_err(|problem| {
            repository.iter().chain(&user).find_map(|file| file.blame(&problem)).unwrap_or_else(|| problem.into())
        })?;
        Ok(settings)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Layers::default().try_into().expect("the built-in settings are sound")
    }
}

impl Deref for Settings {
    type Target = Values;

    fn deref(&self) -> &Values {
        &self.values
    }
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        Layers::from(self.clone()) == Layers::from(other.clone())
    }
}

impl TryFrom<Layers> for Settings {
    type Error = serde_json::Error;

    fn try_from(layers: Layers) -> Result<Self, Self::Error> {
        let mut merged = json!({"backends": {
            "claude": {"kind": "claude"},
            "codex": {"kind": "codex"},
            "gemini": {"kind": "acp", "command": ["gemini"]},
            "opencode": {"kind": "acp", "command": ["opencode"]},
        }});
        let installed = json!({"backend": layers.installed_backend});
        let Overrides { jobs, budget_usd, backend } = &layers.overrides;
        let flags = json!({"jobs": jobs, "backend": backend, "limits": {"budget_usd": budget_usd}});
        let own_test = [&layers.repository, &layers.user].into_iter().find_map(|file| file["checks"]["test"].as_str());
        let bypassed =
            own_test.is_some_and(|test| layers.detected["checks"]["test"] != test && !test.contains(".venv"));
        let mut detected = layers.detected.clone();
        if layers.detected_stands_alone && bypassed {
            drop_setup(&mut detected);
        }
        for layer in [&installed, &detected, &layers.user, &layers.repository, &flags] {
            overlay(&mut merged, layer);
        }
        let mut values: Values = serde_json::from_value(merged)?;
        values.settle();
        Ok(Self { layers, values })
    }
}

impl From<Settings> for Layers {
    fn from(Settings { mut layers, .. }: Settings) -> Self {
        drop_secrets(&mut layers.user);
        drop_secrets(&mut layers.repository);
        layers
    }
}

/// Tables merge key by key. Any other value, a list too, replaces the one below it.
fn overlay(below: &mut Value, layer: &Value) {
    let Value::Object(table) = layer else { return };
    if !below.is_object() {
        *below = json!({});
    }
    for (key, value) in table {
        match value {
            Value::Null => {}
            Value::Object(_) => overlay(&mut below[key], value),
            _ => below[key] = value.clone(),
        }
    }
}

/// Takes `setup` out of the detected layer, and the commands that need the virtual environment which it makes.
fn drop_setup(detected: &mut Value) {
    let tables = detected.as_object_mut().into_iter().flatten().filter_map(|(_, table)| table.as_object_mut());
    for commands in tables {
        commands.retain(|key, command| key != "setup" && command.as_str().is_some_and(|run| !run.contains(".venv")));
    }
}

/// A backend's relative path is from the checkout: in a worktree the program may be absent, or an agent's to edit.
fn anchor_programs(layer: &mut Value, checkout: &Path) {
    let backends = layer.get_mut("backends").and_then(Value::as_object_mut).into_iter().flatten();
    for program in backends.filter_map(|(_, backend)| backend.pointer_mut("/command/0")) {
        if let Some(path) = program.as_str().filter(|path| path.contains('/')) {
            *program = checkout
                .join(Host::current().expand(path.as_ref()))
                .components()
                .collect::<PathBuf>()
                .to_string_lossy()
                .into();
        }
    }
}

pub(super) fn drop_secrets(layer: &mut Value) {
    for (key, value) in layer.as_object_mut().into_iter().flatten() {
        if let ("env", Value::Object(env)) = (key.as_str(), &mut *value) {
            env.retain(|name, value| secret_of(name, value.as_str().unwrap_or_default()).is_none());
        }
        drop_secrets(value);
    }
}

#[cfg(test)]
mod tests;
