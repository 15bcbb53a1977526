//! Recognises, in a failed command's output, a write that the sandbox refused or a variable that was withheld.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::sandbox::resolve;
use super::{Site, secret_of};

const REFUSALS: &[&str] = &["permission denied", "eacces", "operation not permitted", "eperm"];

/// Cargo names the path a few lines above the cause.
const LINES_ABOVE: usize = 4;

/// Folders that many programs share, so that a hint names one program's part of them.
const SHARED: &[&str] = &[".cache", ".config", ".local", "share", "state", "Library", "Caches", "Application Support"];

impl Site {
    /// If a guard is the likely cause of a failure with this output, a sentence with the config line that lifts it.
    pub fn denial_hint(&self, output: &str) -> Option<String> {
        self.refused_write(output).or_else(|| self.withheld_variable(output))
    }

    fn withheld_variable(&self, output: &str) -> Option<String> {
        let is_withheld = |name: &&str| {
            let value = self.host.var(name).filter(|_| self.var(name).is_none());
            value.is_some_and(|value| secret_of(name, &value.to_string_lossy()).is_some())
        };
        let name = output.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').find(is_withheld)?;
        Some(format!(
            "{name} was withheld, since it looks like a secret. If it is needed, put `env = [\"{name}\"]` under \
             `[sandbox]` in .rivals/config.toml."
        ))
    }

    fn refused_write(&self, output: &str) -> Option<String> {
        let sandbox = self.sandbox.as_ref()?;
        let lines: Vec<_> = output.lines().collect();
        let mut refusals = (0..lines.len()).filter(|&at| is_refusal(lines[at])).peekable();
        refusals.peek()?;
        let open: Vec<_> = sandbox.writable().map(resolve).collect();
        let hidden = sandbox.hidden();
        let home = self.host.home().map(|home| resolve(&home));
        refusals.find_map(|at| {
            let named = lines[at.saturating_sub(LINES_ABOVE)..=at].iter().rev().find_map(|line| last_path(line))?;
            let path = resolve(named);
            let folder = folder_to_open(&path, home.as_deref());
            let is_guarded = |kept: &PathBuf| path.starts_with(kept) || kept.starts_with(&folder);
            if open.iter().any(|open| path.starts_with(open))
                || sandbox.protected.iter().chain(&hidden).any(is_guarded)
                || !user_can_write(&path)
            {
                return None;
            }
            let short = home.as_ref().and_then(|home| Some(Path::new("~").join(folder.strip_prefix(home).ok()?)));
            let entry = serde_json::Value::from(short.unwrap_or(folder).to_string_lossy());
            Some(format!(
                "The sandbox probably refused a write to {}. To allow it, put `writable = [{entry}]` under \
                 `[sandbox]` in .rivals/config.toml.",
                named.display()
            ))
        })
    }
}

fn is_refusal(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    REFUSALS.iter().any(|refusal| line.contains(refusal))
}

/// The last one, because a message often opens with the path of the program that printed it.
fn last_path(line: &str) -> Option<&Path> {
    let quoted = line.split(['\'', '"', '`', '‘', '’']).skip(1).step_by(2).filter(|text| text.starts_with('/')).last();
    let bare = || line.rsplit([' ', '(', ')']).find(|word| word.starts_with('/'));
    quoted.or_else(bare).map(|path| Path::new(path.trim_end_matches([':', ',', '.'])))
}

fn folder_to_open(path: &Path, home: Option<&Path>) -> PathBuf {
    let Some((home, rest)) = home.and_then(|home| Some((home, path.strip_prefix(home).ok()?))) else {
        let parent = path.parent().filter(|parent| !path.is_dir() && *parent != Path::new("/dev"));
        return parent.unwrap_or(path).to_owned();
    };
    let shared = rest.iter().take_while(|part| SHARED.iter().any(|name| part == name)).count();
    home.iter().chain(rest.iter().take(shared + 1)).collect()
}

fn user_can_write(path: &Path) -> bool {
    path.ancestors().find(|path| path.exists()).is_some_and(|path| access(path, Access::WRITE_OK).is_ok())
}
