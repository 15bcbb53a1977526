//! The missions of one repository, and the files of one mission.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{Follower, Result, failed, journal};
use crate::mission::{Mission, Origin, Record, TaskId, Timestamp};

#[derive(Clone, Debug)]
pub struct Archive {
    folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MissionDir {
    path: PathBuf,
}

/// A mission as its journal's first line gives it.
#[derive(Debug)]
pub struct Listed {
    pub dir: MissionDir,
    /// A mission whose journal cannot be read is still listed, so that opening it names the damage.
    pub origin: Option<Origin>,
    pub started: Timestamp,
}

impl Archive {
    pub fn of(git_common_dir: &Path) -> Self {
        Self { folder: git_common_dir.join("rivals/missions") }
    }

    /// Newest first.
    pub fn list(&self) -> Vec<Listed> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let dirs = entries.filter_map(|entry| self.find(entry.file_name().to_str()?));
        let listed = |dir: MissionDir| {
            let origin = journal::read_origin(&dir.journal()).ok();
            let modified = || Timestamp::try_from(fs::metadata(dir.journal()).ok()?.modified().ok()?).ok();
            let started = origin.as_ref().map(|origin| origin.started).or_else(modified).unwrap_or_default();
            Listed { dir, origin, started }
        };
        let mut missions: Vec<Listed> = dirs.map(listed).collect();
        missions.sort_by_key(|mission| std::cmp::Reverse(mission.started));
        missions
    }

    pub fn latest(&self) -> Option<MissionDir> {
        self.list().into_iter().next().map(|listed| listed.dir)
    }

    pub fn find(&self, id: &str) -> Option<MissionDir> {
        let dir = MissionDir { path: self.folder.join(id) };
        (!id.starts_with('.') && !id.contains('/') && dir.journal().is_file()).then_some(dir)
    }

    pub fn is_taken(&self, id: &str) -> bool {
        self.folder.join(id).exists()
    }

    /// The mission appears whole or not at all. Gives `None` if its id has just been taken.
    pub fn create(&self, origin: &Origin, prd: &str, first: &Record) -> Result<Option<MissionDir>> {
        let dir = MissionDir { path: self.folder.join(&origin.id) };
        let create = || {
            fs::create_dir_all(&self.folder)?;
            let draft = MissionDir { path: tempfile::Builder::new().prefix(".new").tempdir_in(&self.folder)?.keep() };
            let files = [(draft.prd(), prd.as_bytes()), (draft.journal(), &journal::opening(origin, first))];
            let written = files.into_iter().try_for_each(|(path, bytes)| {
                let mut file = File::create(path)?;
                file.write_all(bytes)?;
                file.sync_data()
            });
            written.and_then(|()| fs::rename(&draft.path, &dir.path)).inspect_err(|_| {
                let _ = fs::remove_dir_all(&draft.path);
            })?;
            File::open(&self.folder)?.sync_all()
        };
        match create() {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(None),
            created => created.map_err(failed("create", &dir.path)).map(|()| Some(dir)),
        }
    }
}

impl MissionDir {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn id(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// How a command that is shown to the person must begin, if it is to reach this mission and not a later one.
    pub fn invocation(&self) -> String {
        let latest = self.path.parent().and_then(|folder| Archive { folder: folder.to_owned() }.latest());
        if latest.as_ref() == Some(self) { "rivals".into() } else { format!("rivals --mission {}", self.id()) }
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    pub fn prd(&self) -> PathBuf {
        self.path.join("prd.md")
    }

    pub fn read_prd(&self) -> Result<String> {
        fs::read_to_string(self.prd()).map_err(failed("read", &self.prd()))
    }

    /// The mission's copy of the project's prompt overrides and lessons.
    pub fn guidance(&self) -> PathBuf {
        self.path.join("guidance")
    }

    /// Brings that copy up to date. A file that has gone missing, as when the person switches branch, stays in force.
    pub fn copy_guidance(&self, from: &Path) -> Result<()> {
        for folder in ["agents", "memory"] {
            let files = fs::read_dir(from.join(folder)).into_iter().flatten().flatten().map(|entry| entry.path());
            for file in files.filter(|file| file.is_file() && file.extension().is_some_and(|ending| ending == "md")) {
                let to = self.guidance().join(folder);
                // A task may be reading the old copy just now.
                let copy = || {
                    fs::create_dir_all(&to)?;
                    let mut draft = tempfile::NamedTempFile::new_in(&to)?;
                    std::io::copy(&mut File::open(&file)?, &mut draft)?;
                    draft.persist(to.join(file.file_name().unwrap_or_default())).map_err(|error| error.error)
                };
                copy().map_err(failed("copy", &file))?;
            }
        }
        Ok(())
    }

    /// The folder of a task's prompt, log and evidence.
    pub fn task(&self, task: TaskId) -> PathBuf {
        self.path.join("tasks").join(task.to_string())
    }

    pub fn log(&self, task: TaskId) -> PathBuf {
        self.task(task).join("output.jsonl")
    }

    pub fn prompt(&self, task: TaskId) -> PathBuf {
        self.task(task).join("prompt.md")
    }

    /// The file that holds the number of the slot in which the task's agent ran.
    pub fn slot(&self, task: TaskId) -> PathBuf {
        self.task(task).join("slot")
    }

    /// What every `rivals ship` of the mission did, in the form of a task's log.
    pub fn ship_log(&self) -> PathBuf {
        self.path.join("ship.jsonl")
    }

    pub fn evidence(&self, task: TaskId) -> PathBuf {
        self.task(task).join("evidence")
    }

    /// The pictures that the task's agent took, by name.
    pub fn screenshots(&self, task: TaskId) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.evidence(task)).into_iter().flatten().flatten();
        let mut pictures: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        pictures.sort();
        pictures
    }

    pub fn load(&self) -> Result<Mission> {
        Follower::open(self).map(Follower::into_mission)
    }
}
