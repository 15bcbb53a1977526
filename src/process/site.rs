//! Where and how programs run.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::environment::{Environment, is_withheld, looks_secret, secret_of, url_password};
use super::sandbox::Grant;
use super::table::MARKER_VARIABLE;
use super::{Error, Host, Mask, Sandbox};

/// What a slot's [`Site`] is made from. The slot's own folders must exist.
#[derive(Clone, Debug, Default)]
pub struct SiteSpec {
    pub worktree: PathBuf,
    /// The slot's other writable folders, such as its own git folder.
    pub slot_folders: Vec<PathBuf>,
    /// The private `TMPDIR`.
    pub tmp: PathBuf,
    /// What must stay unwritable: the user's checkout, its git folder and rivals' state folder.
    pub protected: Vec<PathBuf>,
    /// `[sandbox] enabled`, inverted so that the default is the safe one.
    pub unsandboxed: bool,
    /// `[sandbox] writable`. `~` is expanded, and a missing path is made as a folder.
    pub writable: Vec<PathBuf>,
    /// `[sandbox] env`.
    pub pass_env: Vec<String>,
    /// Further variables, such as `RIVALS_SLOT` and `[worktree] env`.
    pub env: Vec<(String, String)>,
    /// What [`reap`](super::reap) finds the site's processes by. No two missions on a machine may share one.
    pub marker: String,
}

#[derive(Clone)]
pub struct Site {
    pub cwd: PathBuf,
    /// The child's whole environment.
    pub env: Environment,
    pub sandbox: Option<Sandbox>,
    pub mask: Mask,
    pub(super) host: Arc<Host>,
}

impl Site {
    /// For agents, checks and hooks: every guard is on.
    pub fn new(spec: &SiteSpec) -> Self {
        Self::on(Host::current(), spec)
    }

    /// Like [`Site::new`], inheriting from `host` instead of this process.
    pub fn on(host: Arc<Host>, spec: &SiteSpec) -> Self {
        let sandbox = (!spec.unsandboxed).then(|| Sandbox::new(&host, spec));
        let mut site =
            Self { cwd: spec.worktree.clone(), env: Environment::new(), sandbox, mask: Mask::default(), host };
        for (name, value) in &site.host.env {
            let text = value.to_string_lossy();
            if !is_withheld(&name.to_string_lossy(), &text) {
                url_password(&text).into_iter().for_each(|password| site.mask.add(password));
                site.env.insert(name.clone(), value.clone());
            }
        }
        // In a folder that worktrees share, Cargo would take one worktree's build for another's.
        site.unset("CARGO_TARGET_DIR").unset("CARGO_BUILD_TARGET_DIR").unset("CARGO_BUILD_BUILD_DIR");
        site.set("TMPDIR", &spec.tmp).set("GIT_TERMINAL_PROMPT", "0").mark(&spec.marker);
        if site.sandbox.is_some() {
            site.env.extend(site.host.caches().pnpm_home.iter().map(|home| ("PNPM_HOME".into(), home.into())));
        }
        for name in &spec.pass_env {
            site.pass_on(name);
        }
        site.env.extend(spec.env.iter().map(|(name, value)| (name.into(), value.into())));
        site.forbid_push(&spec.tmp);
        site
    }

    /// For the supervisor's own commands: the user's environment and no sandbox.
    pub fn trusted(cwd: impl Into<PathBuf>) -> Self {
        let host = Host::current();
        let mut site = Self { cwd: cwd.into(), env: host.env.clone(), sandbox: None, mask: Mask::default(), host };
        // With this, a signer's prompt would draw over the screen.
        site.unset("GPG_TTY").set("GIT_TERMINAL_PROMPT", "0");
        site
    }

    /// The user's environment, before anything was withheld.
    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// Sets a variable. If its name looks like a secret's, its value is masked.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        if looks_secret(name) {
            self.mask.add(&value.as_ref().to_string_lossy());
        }
        self.env.insert(name.into(), value.as_ref().to_owned());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.env.remove(OsStr::new(name));
        self
    }

    /// Passes on one of the user's variables, if they have it, and masks its value.
    pub fn pass_on(&mut self, name: &str) -> &mut Self {
        if let Some(value) = self.host.var(name) {
            self.mask.add(&value.to_string_lossy());
            self.env.insert(name.into(), value.to_owned());
        }
        self
    }

    /// Masks the secrets in the environment, for a trusted site whose output is stored.
    pub fn mask_secrets(&mut self) -> &mut Self {
        for (name, value) in &self.env {
            let value = value.to_string_lossy();
            secret_of(&name.to_string_lossy(), &value).into_iter().for_each(|secret| self.mask.add(secret));
        }
        self
    }

    /// Makes the site's processes known to [`reap`](super::reap).
    pub fn mark(&mut self, marker: &str) -> &mut Self {
        self.set(MARKER_VARIABLE, marker)
    }

    /// Adds a setting for every git that runs here.
    pub fn git_config(&mut self, key: &str, value: impl AsRef<OsStr>) -> &mut Self {
        let count: usize = self.var("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok()).unwrap_or(0);
        self.set(&format!("GIT_CONFIG_KEY_{count}"), key).set(&format!("GIT_CONFIG_VALUE_{count}"), value);
        self.set("GIT_CONFIG_COUNT", (count + 1).to_string())
    }

    /// Opens a credential store, or a part of one, for reading. `~` is expanded.
    pub fn allow_read(&mut self, path: impl AsRef<Path>) -> &mut Self {
        if let Some(sandbox) = &mut self.sandbox {
            sandbox.readable.push(self.host.expand(path.as_ref()));
        }
        self
    }

    /// Opens a file or folder for reading and writing, if it exists when a program starts. A file can be rewritten,
    /// but not replaced by renaming. `~` is expanded.
    pub fn allow_write(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.grant(path.as_ref(), false)
    }

    /// Opens a folder for reading and writing, and makes it if it is missing. `~` is expanded.
    pub fn allow_folder(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.grant(path.as_ref(), true)
    }

    /// Where this site's `PATH` finds `program`.
    pub fn find(&self, program: impl AsRef<OsStr>) -> Result<PathBuf, Error> {
        let path = self.var("PATH").unwrap_or(OsStr::new("/usr/bin:/bin"));
        which::which_in(&program, Some(path), &self.cwd)
            .map_err(|_| Error::NotFound { program: program.as_ref().display().to_string() })
    }

    fn grant(&mut self, path: &Path, create: bool) -> &mut Self {
        if let Some(sandbox) = &mut self.sandbox {
            sandbox.writable.push(Grant { path: self.host.expand(path), create, named: true });
        }
        self
    }

    /// Sends every push to a transport that does not exist. Git takes the longest matching prefix, which lets a test
    /// suite still push between its own scratch repositories.
    fn forbid_push(&mut self, tmp: &Path) {
        self.git_config("url.push-is-disabled-by-rivals://.pushInsteadOf", "");
        for scratch in [format!("{}/", tmp.display()), format!("file://{}/", tmp.display()), "../".to_owned()] {
            self.git_config(&format!("url.{scratch}.pushInsteadOf"), &scratch);
        }
    }
}

/// Leaves out the environment, which may hold secrets.
impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Site").field("cwd", &self.cwd).field("sandbox", &self.sandbox).finish_non_exhaustive()
    }
}
