//! What is checked before a mission starts, so that what cannot work is refused before any agent runs.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::error::{Error, Result};
use super::repo::{Repo, text};
use super::settings::GitSettings;
use super::workdir::excluding;
use crate::process::Site;

const OLDEST_GIT: (u32, u32) = (2, 39);
const OLDEST_GIT_FOR_REFTABLE: (u32, u32) = (2, 45);

impl Repo {
    /// Refuses with [`Error::Unusable`] a git or a repository that a mission could not work with. `base` is the
    /// revision it would start from (`None` for `HEAD`). Changes nothing.
    pub fn preflight(&self, base: Option<&str>) -> Result<()> {
        self.check_version()?;
        self.forget_settings();
        let settings = self.settings()?;
        if ["user.name", "user.email"].iter().any(|key| settings.get(key).is_none_or(str::is_empty)) {
            self.check_identity()?;
        }
        self.check_signer(&settings)?;
        if self.branch_tip("rivals")?.is_some() || self.current_branch()?.as_deref() == Some("rivals") {
            let problem = "a branch named `rivals` leaves no room for mission branches, which are `rivals/<mission>`";
            return Err(Error::unusable(problem, "rename it with `git branch -m rivals NEW-NAME`"));
        }
        let start = base.map_or_else(|| self.head(), |base| self.resolve(base).map(Some))?;
        start.map_or(Ok(()), |start| self.check_filters(&start, &settings))
    }

    /// Whether the user's checkout has staged, unstaged or untracked changes, outside `.rivals/` and `except`.
    /// Their index is not written.
    pub fn has_uncommitted_changes(&self, except: &[&Path]) -> Result<bool> {
        let inside = except.iter().filter_map(|path| self.root().join(path).canonicalize().ok());
        let inside = inside.filter_map(|path| Some(path.strip_prefix(self.root()).ok()?.to_owned()));
        let left_out = inside.chain([".rivals".into()]).flat_map(|path| excluding(&path));
        let status = self.git_as_configured("status").args(["--porcelain", "--untracked-files=normal", "--", "."]);
        Ok(!status.args(left_out).config("core.fsmonitor=false").env("GIT_OPTIONAL_LOCKS", "0").run()?.is_empty())
    }

    /// The files of the user's checkout that match one of these globs, tracked or not, less the ignored ones.
    pub fn checkout_files(&self, globs: &[&str]) -> Result<Vec<String>> {
        let listing =
            self.git_as_configured("ls-files").args(["-z", "--cached", "--others", "--exclude-standard", "--"]);
        let listing = listing.args(globs).limit(Duration::from_secs(20)).run()?;
        Ok(text(&listing).split_terminator('\0').map(str::to_owned).collect())
    }

    fn check_version(&self) -> Result<()> {
        let output = text(self.git_as_configured("version").run()?.trim_ascii());
        let mut numbers = output.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
        let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        let reftable = self.common_dir().join("reftable").exists();
        let (major, minor) = if reftable { OLDEST_GIT_FOR_REFTABLE } else { OLDEST_GIT };
        if version < (major, minor) {
            return Err(Error::unusable(
                format!("{output} is too old"),
                format!("install git {major}.{minor} or newer"),
            ));
        }
        Ok(())
    }

    pub(super) fn check_identity(&self) -> Result<()> {
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if let Err(Error::Command { .. }) = self.git("var").arg(role).run() {
                let fix =
                    "set it with `git config --global user.name NAME` and `git config --global user.email ADDRESS`";
                return Err(Error::unusable("git has no identity to commit with", fix));
            }
        }
        Ok(())
    }

    /// Only that it is there: a trial signature could ask for a touch or a passphrase.
    fn check_signer(&self, settings: &GitSettings) -> Result<()> {
        let format = settings.get("gpg.format").unwrap_or("openpgp");
        let configured = settings.path(&format!("gpg.{format}.program"));
        let program = configured.unwrap_or_else(|| match format {
            "ssh" => "ssh-keygen".into(),
            "x509" => "gpgsm".into(),
            _ => settings.path("gpg.program").unwrap_or("gpg".into()),
        });
        if settings.is_on("commit.gpgsign") && !self.can_run(&program) {
            let problem = format!("git signs commits with `{}`, which was not found", program.display());
            return Err(Error::unusable(problem, "install it, or turn off `commit.gpgSign`"));
        }
        Ok(())
    }

    fn can_run(&self, program: &Path) -> bool {
        Site::trusted(self.root()).find(program).is_ok()
    }

    /// Without its filter, a file would reach the agents as a pointer, or be committed as content.
    fn check_filters(&self, commit: &str, settings: &GitSettings) -> Result<()> {
        for name in self.filters_used(commit)? {
            let commands = ["process", "clean", "smudge"].map(|step| settings.get(&format!("filter.{name}.{step}")));
            let commands: Vec<&str> = commands.into_iter().flatten().filter(|command| !command.is_empty()).collect();
            // git passes over a filter that is not configured, and many are meant to be optional. LFS is not.
            if commands.is_empty() && name == "lfs" {
                let problem = "this repository keeps files in Git LFS, and git has no `lfs` filter";
                return Err(Error::unusable(problem, "install git-lfs and run `git lfs install`"));
            }
            if let Some(program) = commands.into_iter().find_map(|command| self.missing_program(command)) {
                let problem = format!("the git filter `{name}` needs `{program}`, which was not found");
                return Err(Error::unusable(problem, "install it, or put it on PATH"));
            }
        }
        Ok(())
    }

    fn filters_used(&self, commit: &str) -> Result<BTreeSet<String>> {
        let mut attributes = std::fs::read(self.common_dir().join("info/attributes")).unwrap_or_default();
        let objects = self.objects()?;
        let mut folders = vec![objects.tree(commit)?];
        while let Some(folder) = folders.pop() {
            for entry in &folder {
                match entry.kind() {
                    Some(git2::ObjectType::Tree) => folders.push(objects.find_tree(entry.id())?),
                    Some(git2::ObjectType::Blob) if entry.name_bytes() == b".gitattributes" => {
                        attributes.push(b'\n');
                        attributes.extend(objects.find_blob(entry.id()).iter().flat_map(git2::Blob::content));
                    }
                    _ => {}
                }
            }
        }
        let attributes = text(&attributes);
        let words =
            attributes.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
        Ok(words.filter_map(|word| word.strip_prefix("filter=")).map(str::to_owned).collect())
    }

    /// The program that a shell command starts with, if it plainly is one and cannot be found.
    fn missing_program(&self, command: &str) -> Option<String> {
        let program = shlex::Shlex::new(command).next()?;
        let is_shell = program.contains(['=', '$', '~', '(', '{', '`'])
            || ["cd", "exec", "if", "case", "while", "for", "command", "export", "set", "."]
                .contains(&program.as_str());
        (!is_shell && !self.can_run(program.as_ref())).then_some(program)
    }
}
