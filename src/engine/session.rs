//! How a command or the TUI acts on a mission, whether or not its engine is alive.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::clerk::{Clerk, stored_settings};
use super::wire::{self, Reply, Request};
use super::{DETACHED_COMMAND, Error, Options, Result};
use crate::checks::Ledger;
use crate::config::Settings;
use crate::git::{Pool, Repo};
use crate::mission::{Command, Mission};
use crate::process;
use crate::store::{Archive, EngineLock, MissionDir};

/// Longer than an engine takes to replay a journal, or to stop its agents and checkpoint their work.
const PATIENCE: Duration = Duration::from_secs(120);
const GLANCE: Duration = Duration::from_millis(3);

/// Asking about a [`EngineLock`] would release one that another thread of this process holds.
fn one_thread_at_a_time() -> MutexGuard<'static, ()> {
    static LOCK_FILES: Mutex<()> = Mutex::new(());
    LOCK_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Debug)]
pub struct Session {
    pub repo: Repo,
    pub dir: MissionDir,
}

/// Keeps an idle engine alive for as long as it is held.
#[derive(Debug)]
pub struct Attachment(Option<UnixStream>);

impl Attachment {
    /// Blocks until the engine has gone.
    pub fn wait(&self) {
        if let Some(mut stream) = self.0.as_ref() {
            let _ = stream.read_to_end(&mut Vec::new());
        }
    }

    /// Lets the engine go, and ends any [`Attachment::wait`].
    pub fn release(&self) {
        if let Some(stream) = &self.0 {
            let _ = stream.shutdown(std::net::Shutdown::Both);
        }
    }
}

impl Session {
    /// The mission with this id, else the repository's latest.
    pub fn find(repo: &Repo, id: Option<&str>) -> Result<Self> {
        let archive = Archive::of(repo.common_dir());
        let dir = id.map_or_else(|| archive.latest(), |id| archive.find(id)).ok_or_else(|| {
            let known: Vec<String> = archive.list().iter().take(10).map(|listed| listed.dir.id().to_owned()).collect();
            Error::Refused(match id.filter(|_| !known.is_empty()) {
                Some(id) => format!("there is no mission `{id}` here; the latest are: {}", known.join(", ")),
                None => "this repository has no mission yet; start one with `rivals run PRD`".into(),
            })
        })?;
        Ok(Self { repo: repo.clone(), dir })
    }

    /// The settings that the journal holds, with any commands that Face proposed.
    pub fn settings(mission: &Mission) -> Result<Settings> {
        Ok(stored_settings(mission)?.with_proposal(mission.proposed_checks()))
    }

    /// What the mission's checks have proved so far.
    pub(super) fn ledger(&self) -> Ledger {
        Ledger::new(self.dir.path().join("checks"))
    }

    pub fn is_running(&self) -> bool {
        let _guard = one_thread_at_a_time();
        EngineLock::holder(&self.dir).is_some()
    }

    /// A sentence on each mission of the repository that is running, and so may be spending money out of sight.
    pub fn still_running(repo: &Repo) -> Vec<String> {
        let listed = Archive::of(repo.common_dir()).list().into_iter();
        let running = listed.map(|listed| Self { repo: repo.clone(), dir: listed.dir }).filter(Self::is_running);
        let sentence = |id: &str| format!("The mission {id} is still running; `rivals --mission {id} stop` stops it.");
        running.map(|session| sentence(session.dir.id())).collect()
    }

    /// A live engine acts on it at once. Without one it is recorded, for `resume`.
    pub fn send(&self, command: Command) -> Result<()> {
        let request = Request::Command(command.clone());
        persist(|| {
            let guard = one_thread_at_a_time();
            let Some(lock) = EngineLock::try_take(&self.dir)? else {
                drop(guard);
                return Ok(self.ask(&request)?.map(drop));
            };
            let mut clerk = Clerk::open(self, lock)?;
            let obeyed = clerk.obey(command.clone());
            clerk.sync().and(obeyed).map(Some)
        })
    }

    /// Returns when the engine and its agents are gone, with whether there was one.
    pub fn stop(&self) -> Result<bool> {
        let mut asked = false;
        persist(|| {
            if !self.is_running() {
                return self.end_leftovers().map(|()| Some(asked));
            }
            asked = asked || self.ask(&Request::Stop)?.is_some();
            Ok(None)
        })
    }

    /// Ends what is still running after an engine was killed together with its keepers.
    pub(super) fn end_leftovers(&self) -> Result<()> {
        Ok(Pool::end_leftovers(&self.repo, &super::state_folder()?)?)
    }

    /// Joins the mission's engine, starting a detached one if the mission is not over and none runs.
    pub fn attach(&self, options: &Options) -> Result<Attachment> {
        let mut started: Option<Child> = None;
        let attachment = persist(|| {
            if let Some(stream) = self.ask(&Request::Attach(options.clone()))? {
                return Ok(Some(Attachment(Some(stream))));
            }
            if self.is_running() {
                return Ok(None);
            }
            let Some(engine) = &mut started else {
                started = Some(self.start_engine(options)?);
                return Ok(None);
            };
            match engine.try_wait().map_err(|error| Error::Io("wait for the engine", error))? {
                None => Ok(None),
                Some(status) => self.last_error().map_or(Ok(Some(Attachment(None))), |why| {
                    Err(if status.code() == Some(2) { Error::Refused(why) } else { Error::Failed(why) })
                }),
            }
        });
        if let Some(mut engine) = started {
            thread::spawn(move || engine.wait());
        }
        attachment
    }

    /// Why the last detached engine ended, if it failed.
    pub fn last_error(&self) -> Option<String> {
        let text = fs::read_to_string(self.error_file()).ok()?;
        Some(text.trim().trim_start_matches("rivals: ").to_owned()).filter(|text| !text.is_empty())
    }

    fn error_file(&self) -> std::path::PathBuf {
        self.dir.path().join("engine.err")
    }

    fn start_engine(&self, options: &Options) -> Result<Child> {
        let start = || {
            let mut command = std::process::Command::new(std::env::current_exe()?);
            command.args([DETACHED_COMMAND, "--mission", self.dir.id(), &serde_json::to_string(options)?]);
            command.current_dir(self.repo.root()).stdout(Stdio::null()).stderr(File::create(self.error_file())?);
            process::spawn_detached(&mut command)
        };
        start().map_err(|error| Error::Io("start the engine", error))
    }

    /// The connection, if an engine carried the request out; `None` if none answered.
    fn ask(&self, request: &Request) -> Result<Option<UnixStream>> {
        let exchange = || {
            let mut stream = wire::at_socket(&self.dir, |path| UnixStream::connect(path))?;
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.write_all(&wire::line(request))?;
            let mut reply = String::new();
            BufReader::new(&stream).read_line(&mut reply)?;
            stream.set_read_timeout(None)?;
            Ok::<_, std::io::Error>((serde_json::from_str(&reply)?, stream))
        };
        match exchange() {
            Ok((Reply::Done, stream)) => Ok(Some(stream)),
            Ok((Reply::Refused(why), _)) => Err(Error::Refused(why)),
            Ok((Reply::Failed(why), _)) => Err(Error::Failed(why)),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(Error::Io("reach the engine", error))
            }
            Ok((Reply::Leaving, _)) | Err(_) => Ok(None),
        }
    }
}

/// Tries until there is a result: an engine that is starting or leaving holds the lock and does not answer.
fn persist<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    refuse_agents()?;
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt()? {
            Some(result) => return Ok(result),
            None if Instant::now() < deadline => thread::sleep(GLANCE),
            None => return Err(Error::Failed("the engine does not answer; if it is suspended, wake or end it".into())),
        }
    }
}

pub fn refuse_agents() -> Result<()> {
    if process::under_keeper(std::process::id()) { Err(Error::refused(wire::AGENTS_CANNOT_DECIDE)) } else { Ok(()) }
}
