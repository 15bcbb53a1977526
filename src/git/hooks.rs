//! The repository's hooks, run in a slot and inside the sandbox, as `git commit` would run them.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

use git2::Index;

use super::error::{At, Error, Result};
use super::folder;
use super::landing::with_item_trailer;
use super::repo::{Repo, text};
use super::slot::Slot;
use super::trees::Status;
use crate::process::{self, Cancel, End, Site, Tail, Tree, read_untrusted};

/// How much of a hook's output, and of the message it leaves, is kept.
const MOST_TEXT: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    PreCommit,
    PrepareCommitMsg,
    CommitMsg,
    PostCheckout,
}

impl Hook {
    const ALL: [Self; 4] = [Self::PreCommit, Self::PrepareCommitMsg, Self::CommitMsg, Self::PostCheckout];

    pub fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PrepareCommitMsg => "prepare-commit-msg",
            Self::CommitMsg => "commit-msg",
            Self::PostCheckout => "post-checkout",
        }
    }
}

/// Where hooks run, and who hears them.
pub struct HookRun<'a> {
    pub site: &'a Site,
    /// For each hook.
    pub limit: Duration,
    pub cancel: &'a Cancel,
    /// Gets each line of output, without its newline.
    pub on_line: &'a mut dyn FnMut(&str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hooked<T> {
    Passed(T),
    /// The hook failed or ran out of time. `output` is the end of what it printed, and how it ended.
    Refused {
        hook: Hook,
        output: String,
    },
}

impl Repo {
    /// Whether the user's git would run this hook. Costs a few `stat`s.
    pub fn has_hook(&self, hook: Hook) -> Result<bool> {
        Ok(self.find_hook(hook, self.root())?.is_some())
    }

    /// The files and folders of the checkout that hold hooks, which agents must not change. A folder ends in `/`.
    pub fn hook_paths(&self) -> Result<Vec<String>> {
        let Some(hooks) = self.hooks_folder()?.filter(|path| is_in_checkout(path)) else { return Ok(Vec::new()) };
        Ok(match self.hooks_in_checkout()? {
            Some(home) => vec![format!("{}/", home.display())],
            None => Hook::ALL.map(|hook| hooks.join(hook.name()).display().to_string()).into(),
        })
    }

    /// `core.hooksPath`.
    fn hooks_folder(&self) -> Result<Option<PathBuf>> {
        let path = self.settings()?.path("core.hookspath");
        Ok(path.map(|path| path.components().filter(|part| *part != Component::CurDir).collect()))
    }

    /// The folder of the checkout that is given over to hooks. Worktrees get a copy of what is not committed there.
    pub(super) fn hooks_in_checkout(&self) -> Result<Option<PathBuf>> {
        let Some(mut folder) = self.hooks_folder()?.filter(|path| is_in_checkout(path)) else { return Ok(None) };
        // husky keeps ignored wrappers in `.husky/_`, and the hooks that they run beside it.
        if folder.ends_with("_") {
            folder.pop();
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let dedicated = name.starts_with('.') || name.contains("hook");
        Ok(dedicated.then_some(folder))
    }

    /// As in a linked worktree, a hook under a relative `core.hooksPath` is the worktree's own, if it has one.
    fn find_hook(&self, hook: Hook, worktree: &Path) -> Result<Option<PathBuf>> {
        let folders = match self.hooks_folder()? {
            Some(path) if is_in_checkout(&path) => vec![worktree.join(&path), self.root().join(path)],
            Some(path) => vec![self.root().join(path)],
            None => vec![self.common_dir().join("hooks")],
        };
        let runs =
            |path: &PathBuf| path.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0);
        Ok(folders.iter().map(|folder| folder.join(hook.name())).find(runs))
    }
}

fn is_in_checkout(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"))
}

impl Slot {
    /// Runs `pre-commit` with all of `tree` staged on `parent`, and gives the tree as the hook left it: reformatted,
    /// and with any file that it staged. With no such hook, nothing is touched.
    pub fn pre_commit(&self, parent: &str, tree: &str, run: &mut HookRun<'_>) -> Result<Hooked<String>> {
        let mut tree = self.repo().tree_of(tree)?;
        if !self.repo().has_hook(Hook::PreCommit)? {
            return Ok(Hooked::Passed(tree));
        }
        let mut second_run = false;
        loop {
            self.stage_for_hooks(parent, &tree, run.cancel)?;
            let refusal = self.run_hook(Hook::PreCommit, &[], run)?;
            let after = self.tree_after_hook(&tree)?;
            match refusal {
                None => return Ok(Hooked::Passed(after)),
                // Some hooks fail because they have fixed something, and pass once the fix is staged.
                Some(_) if after != tree && !second_run => (tree, second_run) = (after, true),
                Some(output) => return Ok(Hooked::Refused { hook: Hook::PreCommit, output }),
            }
        }
    }

    /// Runs `prepare-commit-msg` and `commit-msg` with `tree` staged on `parent`, and gives the message to commit with:
    /// as they left it, and with the item's trailer. With neither hook, nothing is touched.
    pub fn commit_message(
        &self,
        parent: &str,
        tree: &str,
        message: &str,
        item: &str,
        run: &mut HookRun<'_>,
    ) -> Result<Hooked<String>> {
        let message = with_item_trailer(message, item);
        if !(self.repo().has_hook(Hook::PrepareCommitMsg)? || self.repo().has_hook(Hook::CommitMsg)?) {
            return Ok(Hooked::Passed(message));
        }
        self.stage_for_hooks(parent, tree, run.cancel)?;
        let file = self.files.agent_dir.join("COMMIT_EDITMSG");
        folder::write(&file, message.as_bytes())?;
        let args = [file.as_os_str(), OsStr::new("message")];
        for (hook, args) in [(Hook::PrepareCommitMsg, &args[..]), (Hook::CommitMsg, &args[..1])] {
            if let Some(output) = self.run_hook(hook, args, run)? {
                return Ok(Hooked::Refused { hook, output });
            }
        }
        let edited = read_untrusted(&file, (MOST_TEXT + message.len()) as u64).at(&file)?;
        Ok(Hooked::Passed(with_item_trailer(&text(&edited), item)))
    }

    /// Runs `post-checkout` as for a new worktree at `commit`. Its failure is only one of [`Slot::take_warnings`].
    pub fn post_checkout(&self, commit: &str, run: &mut HookRun<'_>) -> Result<()> {
        let nothing = "0".repeat(commit.len());
        if let Some(output) = self.run_hook(Hook::PostCheckout, &[&nothing, commit, "1"].map(OsStr::new), run)? {
            self.warn(format!("the post-checkout hook failed: {output}"));
        }
        Ok(())
    }

    fn stage_for_hooks(&self, parent: &str, tree: &str, cancel: &Cancel) -> Result<()> {
        self.stage(parent, tree, cancel)?;
        // No checkout restores ignored hooks, and an agent may have changed them.
        let copies = self.repo().copies(self.repo().hooks_in_checkout()?.as_slice(), tree)?;
        copies.iter().try_for_each(|path| folder::remove_below(self.worktree(), path))?;
        self.repo().place_copies(&copies, self.worktree())
    }

    /// The files now, less new ones that the hook did not stage, such as a linter's cache.
    fn tree_after_hook(&self, before: &str) -> Result<String> {
        let after = self.snapshot()?;
        let changes = self.repo().changes(before, &after)?.into_iter();
        let mut added: Vec<PathBuf> =
            changes.filter(|change| change.status == Status::Added).map(|change| change.path).collect();
        let index = self.files.agent_dir.join("index");
        if !added.is_empty()
            && index.is_file()
            && let Ok(staged) = Index::open_ext(&index, self.repo().objects()?.object_format())
        {
            added.retain(|path| staged.get_path(path, 0).is_none());
        }
        self.repo().take_paths(&after, before, &added)
    }

    /// Its output if it refuses; `None` if it passes or there is no such hook.
    fn run_hook(&self, hook: Hook, args: &[&OsStr], run: &mut HookRun<'_>) -> Result<Option<String>> {
        let Some(program) = self.repo().find_hook(hook, self.worktree())? else { return Ok(None) };
        let mut site = run.site.clone();
        site.cwd = self.worktree().to_owned();
        site.set("GIT_EDITOR", ":");
        // Through sh, which like git runs a script that has no `#!` line.
        let command = [OsStr::new("-c"), OsStr::new(r#""$0" "$@""#), program.as_os_str()];
        let tree =
            Tree::spawn(&site, "/bin/sh", command.iter().chain(args), run.cancel).map_err(|error| match error {
                process::Error::Cancelled => Error::Cancelled,
                other => Error::Command { command: format!("hook run {}", hook.name()), message: other.to_string() },
            })?;
        let mut output = Tail::new(MOST_TEXT);
        let end = tree.follow(Instant::now() + run.limit, |line| {
            if let Some(line) = line {
                let line = String::from_utf8_lossy(line.bytes);
                (run.on_line)(&line);
                output.push_line(&line);
            }
        });
        let ending = match end {
            End::Exited(status) if status.success() => return Ok(None),
            End::Exited(status) => format!("ended with {status}"),
            End::TimedOut => format!("did not finish within {}", humantime::format_duration(run.limit)),
            End::Cancelled => return Err(Error::Cancelled),
        };
        Ok(Some(format!("{}The {} hook {ending}.", output.text(), hook.name())))
    }
}
