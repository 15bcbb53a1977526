//! The git folder that agents see. It borrows the repository's objects and has refs, an index and a stash of its own,
//! so everyday git works in the sandbox and touches nothing of the user's. The supervisor only ever writes it.

use std::fmt::Write;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use git2::ObjectFormat;

use super::error::{At, Result};
use super::folder;
use super::repo::path_bytes;
use super::workdir::{Workdir, pattern};

/// What outlasts a checkout, so that a resumed agent finds its stash. The rest (a merge or a rebase under way, locks,
/// hooks) is removed.
const LASTING: &[&str] =
    &["HEAD", "config", "index", "info", "lfs", "logs", "modules", "objects", "packed-refs", "refs", "shallow"];

/// Settings of the repository that decide what `git status` and `git diff` show, or who commits.
const INHERITED: &[&str] = &[
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
    "user.email",
    "user.name",
];

const FIXED: &str = "[core]\n\tbare = false\n\tfsmonitor = false\n\tsparseCheckout = false\n\tsplitIndex = false\n\
    [commit]\n\tgpgSign = false\n[tag]\n\tgpgSign = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

impl Workdir {
    pub fn is_linked(&self) -> bool {
        folder::is_folder(&self.folder) && folder::holds(&self.folder.join(".git"), &self.link_text())
    }

    pub fn link(&self) -> Result<()> {
        folder::write(&self.folder.join(".git"), &self.link_text())
    }

    fn link_text(&self) -> Vec<u8> {
        [b"gitdir: ", path_bytes(&self.agent_dir), b"\n"].concat()
    }

    /// Shows agents `HEAD` detached at `head`, with the supervisor's index staged on it and `copies` ignored.
    pub fn show(&self, head: &str, copies: &[PathBuf]) -> Result<()> {
        let (dir, common) = (&self.agent_dir, self.repo.common_dir());
        let alternates = [path_bytes(&common.join("objects")), b"\n"].concat();
        let sound = ["", "refs", "objects", "objects/info"].iter().all(|name| folder::is_folder(&dir.join(name)));
        if !(sound && folder::holds(&dir.join("objects/info/alternates"), &alternates)) {
            folder::remove(dir)?;
            folder::make(&dir.join("refs"))?;
            folder::write(&dir.join("packed-refs"), &self.packed_refs()?)?;
            folder::write(&dir.join("objects/info/alternates"), &alternates)?;
        }
        for entry in folder::entries(dir).iter().filter(|entry| !LASTING.iter().any(|name| entry.ends_with(name))) {
            folder::remove(entry)?;
        }
        folder::make_below(dir, Path::new("info"))?;
        let mut exclude = fs::read(common.join("info/exclude")).unwrap_or_default();
        exclude.extend(copies.iter().flat_map(|path| pattern("\n/", path, "\n").into_vec()));
        folder::write(&dir.join("info/exclude"), &exclude)?;
        for name in ["info/attributes", "shallow"] {
            match fs::read(common.join(name)) {
                Ok(content) => folder::write(&dir.join(name), &content)?,
                Err(_) => folder::remove(&dir.join(name))?,
            }
        }
        folder::write(&dir.join("config"), self.config()?.as_bytes())?;
        folder::write(&dir.join("HEAD"), format!("{head}\n").as_bytes())?;
        self.copy_index()
    }

    fn copy_index(&self) -> Result<()> {
        let copy = self.agent_dir.join("index");
        let stamp = |path: &Path| path.symlink_metadata().and_then(|meta| Ok((meta.len(), meta.modified()?)));
        let (length, modified) = stamp(&self.index).at(&self.index)?;
        if stamp(&copy).ok() == Some((length, modified)) {
            return Ok(());
        }
        let mut file = folder::create(&copy)?;
        fs::File::open(&self.index).and_then(|mut index| std::io::copy(&mut index, &mut file)).at(&copy)?;
        // git distrusts entries that are as new as the index, so the copy must not look newer.
        file.set_modified(modified).at(&copy)
    }

    /// The repository's branches and tags, for `git diff main` and for builds that take their version from `git describe`.
    fn packed_refs(&self) -> Result<Vec<u8>> {
        let (objects, mut packed) = (self.repo.objects()?, Vec::new());
        for glob in ["refs/heads/*", "refs/tags/*"] {
            for reference in objects.references_glob(glob)?.flatten() {
                if let Some(id) = reference.target() {
                    packed.extend([format!("{id} ").as_bytes(), reference.name_bytes(), b"\n"].concat());
                }
            }
        }
        Ok(packed)
    }

    fn config(&self) -> Result<String> {
        let mut config = String::from(match self.repo.objects()?.object_format() {
            ObjectFormat::Sha1 => "[core]\n\trepositoryFormatVersion = 0\n",
            _ => "[core]\n\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = sha256\n",
        });
        let quoted =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        for (key, value) in self.repo.settings()?.entries() {
            let (section, name) = match key.rsplit_once('.') {
                Some((section, name)) if INHERITED.contains(&key) => (section.to_owned(), name),
                Some((section, name)) if let Some(filter) = section.strip_prefix("filter.") => {
                    (format!("filter {}", quoted(filter)), name)
                }
                _ => continue,
            };
            writeln!(config, "[{section}]\n\t{name} = {}", quoted(value)).ok();
        }
        Ok(config + FIXED)
    }
}
