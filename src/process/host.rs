//! The user's side of the machine: their variables, package caches and credential stores.

use std::ffi::{OsStr, OsString};
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use super::environment::{Environment, is_callers_context};

/// Folders under the user's cache folder. The rest of it stays closed: shells keep scripts there that they later run.
const CACHES: &[&str] = &[
    "ccache",
    "composer",
    "Cypress",
    "deno",
    "go-build",
    "golangci-lint",
    "ms-playwright",
    "node/corepack",
    "node-gyp",
    "pip",
    "pnpm",
    "pypoetry",
    "staticcheck",
    "uv",
    "yarn",
    "zig",
];

/// Variables that move a cache somewhere else.
const CACHE_VARIABLES: &[&str] = &[
    "BUN_INSTALL_CACHE_DIR",
    "CCACHE_DIR",
    "COREPACK_HOME",
    "DENO_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "NPM_CONFIG_CACHE",
    "PIP_CACHE_DIR",
    "POETRY_CACHE_DIR",
    "UV_CACHE_DIR",
    "YARN_CACHE_FOLDER",
    "npm_config_cache",
    "npm_config_store_dir",
];

/// Cargo keeps these beside its settings and `bin`, and cannot share its downloads safely without them.
const CARGO_LOCKS: &[&str] = &[".package-cache", ".package-cache-mutate"];

const STORES_IN_HOME: &[&str] = &[
    ".aws",
    ".azure",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".docker/config.json",
    ".gem/credentials",
    ".gemini/oauth_creds.json",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".mozilla",
    ".netrc",
    ".oci",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "Library/Cookies",
    "Library/Keychains",
];
const STORES_IN_CONFIG: &[&str] = &[
    "chromium",
    "doctl",
    "gcloud",
    "gh",
    "git/credentials",
    "github-copilot",
    "glab-cli",
    "google-chrome",
    "hub",
    "op",
];
const STORES_IN_DATA: &[&str] = &["keyrings", "kwalletd", "opencode/auth.json"];

/// What a [`Site`](super::Site) inherits from.
pub struct Host {
    pub(super) env: Environment,
    caches: OnceLock<Caches>,
}

#[derive(Default)]
pub(super) struct Caches {
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// pnpm writes beside its `bin` files to choose a store, and when it cannot, puts the store in the project.
    pub pnpm_home: Option<PathBuf>,
}

impl Host {
    /// This process's own environment.
    pub fn current() -> Arc<Self> {
        static CURRENT: LazyLock<Arc<Host>> = LazyLock::new(|| Host::with_env(std::env::vars_os()));
        Arc::clone(&CURRENT)
    }

    pub fn with_env(env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Arc<Self> {
        let env = env.into_iter().map(|(name, value)| (name.into(), value.into()));
        Arc::new(Self { env: env.filter(|(name, _)| !is_callers_context(name)).collect(), caches: OnceLock::new() })
    }

    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.env.keys().filter_map(|name| name.to_str())
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(std::env::home_dir)
    }

    /// With a leading `~` as the home folder.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        }
    }

    pub(super) fn credential_stores(&self) -> Vec<PathBuf> {
        let Some(home) = self.home() else { return Vec::new() };
        let mut stores = Vec::new();
        let mut add = |root: PathBuf, names: &[&str]| stores.extend(names.iter().map(|name| root.join(name)));
        for (variable, default, names) in [
            ("XDG_CONFIG_HOME", ".config", STORES_IN_CONFIG),
            ("XDG_DATA_HOME", ".local/share", STORES_IN_DATA),
            ("CARGO_HOME", ".cargo", &["credentials", "credentials.toml"]),
        ] {
            add(home.join(default), names);
            self.path(variable).into_iter().for_each(|moved| add(moved, names));
        }
        add(home, STORES_IN_HOME);
        stores.extend(["GH_CONFIG_DIR", "GNUPGHOME", "CLOUDSDK_CONFIG"].iter().filter_map(|name| self.path(name)));
        stores
    }

    pub(super) fn caches(&self) -> &Caches {
        self.caches.get_or_init(|| self.home().map(|home| self.find_caches(&home)).unwrap_or_default())
    }

    fn find_caches(&self, home: &Path) -> Caches {
        let folder = |variable, default| self.path(variable).unwrap_or_else(|| home.join(default));
        let mut cache_roots = vec![folder("XDG_CACHE_HOME", ".cache")];
        let mut pnpm = folder("XDG_DATA_HOME", ".local/share").join("pnpm");
        if cfg!(target_os = "macos") {
            cache_roots.push(home.join("Library/Caches"));
            pnpm = home.join("Library/pnpm");
        }
        let mut caches = Caches { pnpm_home: Some(cache_roots[0].join("pnpm")), ..Caches::default() };
        caches.folders.extend(cache_roots.iter().flat_map(|root| CACHES.iter().map(|name| root.join(name))));
        caches.folders.extend(CACHE_VARIABLES.iter().filter_map(|name| self.path(name)));

        let cargo = folder("CARGO_HOME", ".cargo");
        let go = self.var("GOPATH").and_then(|paths| std::env::split_paths(paths).find(|path| path.is_absolute()));
        let tools: [(&str, PathBuf, &[&str]); 8] = [
            ("cargo", cargo.clone(), &["registry", "git"]),
            ("npm", home.join(".npm"), &[""]),
            ("node", self.path("PNPM_HOME").unwrap_or(pnpm), &["store"]),
            ("yarn", home.join(".yarn"), &["berry"]),
            ("bun", folder("BUN_INSTALL", ".bun"), &["install/cache"]),
            ("go", go.unwrap_or_else(|| home.join("go")), &["pkg/mod", "pkg/sumdb"]),
            ("mvn", home.join(".m2"), &["repository"]),
            ("dotnet", home.join(".nuget"), &["packages"]),
        ];
        for (program, root, names) in tools {
            // Missing caches get made, so those of tools that the user lacks would only litter their home.
            if root.exists() || which::which_in(program, self.var("PATH"), home).is_ok() {
                caches.folders.extend(names.iter().map(|name| root.join(name)));
            }
        }
        if caches.folders.contains(&cargo.join("registry")) && fs::create_dir_all(&cargo).is_ok() {
            let locks = CARGO_LOCKS.iter().map(|name| cargo.join(name));
            caches.files.extend(locks.filter(|lock| OpenOptions::new().append(true).create(true).open(lock).is_ok()));
        }
        caches
    }

    fn path(&self, variable: &str) -> Option<PathBuf> {
        self.var(variable).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}
