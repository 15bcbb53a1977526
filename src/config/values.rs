//! Every key of `config.toml`, with its default. Journals hold these keys, so once released a key stays.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::mission::{Role, Rules, Size, named_commands};

pub type Env = BTreeMap<String, String>;

/// A table of the config: every key is optional, and an unknown one is an error.
macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $key:ident: $type:ty $(= $default:expr)?,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($(#[$attribute])* pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: tables!(@or $($default)?),)* }
            }
        }
    )*};
    (@or) => { Default::default() };
    (@or $default:expr) => { $default };
}

tables! {
    /// The settings in force. A command that is set to `""` is `None` here.
    Values {
        /// Always a key of `backends`.
        backend: String = "claude".into(),
        jobs: usize = Rules::default().jobs,
        theme: String = "default".into(),
        limits: Limits,
        checks: Checks,
        worktree: Worktree,
        /// The built-in ones included.
        backends: BTreeMap<String, Backend>,
        roles: BTreeMap<Role, RoleSettings>,
        mcp: BTreeMap<String, McpServer>,
        sandbox: Sandbox,
        guards: Guards,
        review: Review,
        juror: Juror,
        app: App,
        tracker: Tracker,
        ship: Ship,
    }

    Limits {
        item_rejections: u32 = Rules::default().item_rejections,
        final_rejections: u32 = Rules::default().final_rejections,
        attempts: u32 = Rules::default().attempts,
        #[serde(with = "humantime_serde")]
        silence: Duration = Duration::from_mins(10),
        #[serde(with = "humantime_serde")]
        run: Duration = Duration::from_mins(60),
        #[serde(with = "humantime_serde")]
        check: Duration = Duration::from_mins(30),
        /// The bite check's time for one item.
        #[serde(with = "humantime_serde")]
        bite: Duration = Duration::from_mins(1),
        budget_usd: Option<f64>,
    }

    Checks {
        setup: Option<String>,
        format: Option<String>,
        test: Option<String>,
        lint: Option<String>,
        /// A path or glob for the JUnit XML that `test` writes.
        junit: Option<String>,
        /// A quicker `test`, where `{tests}` stands for the item's test files.
        focused: Option<String>,
        quarantine: Vec<String>,
        parallel: bool = true,
        bite: bool = true,
        extra: Vec<Extra>,
    }

    Extra {
        paths: Vec<String>,
        run: String,
    }

    Worktree {
        copy: Vec<String>,
        env: Env,
    }

    Backend {
        kind: BackendKind,
        /// Never empty once loaded. For a built-in backend it is the bare program unless configured.
        command: Vec<String>,
        env: Env,
        model: Option<Model>,
    }

    RoleSettings {
        backend: Option<String>,
        model: Option<Model>,
        escalate: Option<String>,
        fallback: Option<String>,
        /// Keys of `mcp`.
        mcp: Vec<String>,
    }

    McpServer {
        command: String,
        args: Vec<String>,
        env: Env,
    }

    Sandbox {
        enabled: bool = true,
        writable: Vec<String>,
        env: Vec<String>,
    }

    Guards {
        /// On top of the built-in ones.
        protected: Vec<String>,
        danger: Vec<String>,
        requires: Vec<Requires>,
    }

    Requires {
        when: Vec<String>,
        then: Vec<String>,
    }

    Review {
        side_by_side: bool,
    }

    Juror {
        enabled: bool,
    }

    App {
        /// Serves the app on `$RIVALS_PORT` until it is stopped.
        start: Option<String>,
        /// The URL path that answers once the app is up.
        ready: String = "/".into(),
        /// How long it may take to answer.
        #[serde(with = "humantime_serde")]
        wait: Duration = Duration::from_mins(1),
        /// A Chromium, if not the one on `PATH`.
        browser: Option<String>,
    }

    Tracker {
        fetch: Option<String>,
        comment: Option<String>,
    }

    Ship {
        deploy: Option<String>,
        smoke: Option<String>,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BackendKind {
    #[default]
    Command,
    Claude,
    Codex,
    Acp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "give a model's name, or a table with any of `small`, `medium` and `large`")]
pub enum Model {
    One(String),
    BySize(BTreeMap<Size, String>),
}

impl Model {
    /// A size that has no entry takes the next larger one, as does work that has no size; failing that, the largest.
    pub fn for_size(&self, size: Option<Size>) -> Option<&str> {
        match self {
            Self::One(name) => Some(name),
            Self::BySize(names) => {
                let fitting = names.range(size.unwrap_or(Size::Large)..).next();
                fitting.or(names.last_key_value()).map(|(_, name)| name.as_str())
            }
        }
    }
}

impl Checks {
    pub fn commands(&self) -> impl Iterator<Item = (&'static str, &str)> {
        named_commands([&self.setup, &self.format, &self.test, &self.lint])
    }
}

impl Worktree {
    /// `env`, with `{slot}` and `{port}` filled in.
    pub fn env_for(&self, slot: u32, port: u16) -> impl Iterator<Item = (String, String)> {
        let fill = move |value: &str| value.replace("{slot}", &slot.to_string()).replace("{port}", &port.to_string());
        self.env.iter().map(move |(name, value)| (name.clone(), fill(value)))
    }
}

impl Values {
    /// The name of the backend that plays `role`.
    pub fn backend_of(&self, role: Role) -> &str {
        self.roles.get(&role).and_then(|role| role.backend.as_deref()).unwrap_or(&self.backend)
    }

    /// The model for a run on `backend`. A role's models belong to its own backend, so its fallback gets none of them.
    pub fn model(&self, role: Role, backend: &str, size: Option<Size>, escalated: bool) -> Option<&str> {
        let own = self.roles.get(&role).filter(|_| backend == self.backend_of(role));
        let escalate = own.and_then(|role| role.escalate.as_deref()).filter(|_| escalated);
        let usual = own.and_then(|role| role.model.as_ref()).or_else(|| self.backends.get(backend)?.model.as_ref());
        escalate.or_else(|| usual?.for_size(size))
    }

    /// The MCP servers that `role` may use, by name.
    pub fn mcp_of(&self, role: Role) -> impl Iterator<Item = (&String, &McpServer)> {
        self.roles.get(&role).into_iter().flat_map(|role| &role.mcp).filter_map(|name| self.mcp.get_key_value(name))
    }

    /// Turns what was written into what is meant: `""` switches a command off, and a kind implies its program.
    pub(super) fn settle(&mut self) {
        let Self { checks, app, tracker, ship, .. } = self;
        let checks = [&mut checks.setup, &mut checks.format, &mut checks.test, &mut checks.lint, &mut checks.focused];
        let others = [&mut app.start, &mut tracker.fetch, &mut tracker.comment, &mut ship.deploy, &mut ship.smoke];
        for command in checks.into_iter().chain(others) {
            command.take_if(|command| command.trim().is_empty());
        }
        for backend in self.backends.values_mut().filter(|backend| backend.command.is_empty()) {
            match backend.kind {
                BackendKind::Claude => backend.command.push("claude".into()),
                BackendKind::Codex => backend.command.push("codex".into()),
                BackendKind::Command | BackendKind::Acp => {}
            }
        }
    }
}
