//! The supervisor's end of a keeper, and the messages that pass between them.

use std::ffi::{OsStr, OsString};
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};

use super::keeper::KEEPER_ARGUMENT;
use super::{Environment, platform, spares};

/// A program for a keeper to run.
pub struct Launch {
    pub program: PathBuf,
    pub cwd: PathBuf,
    /// The first is the program's name.
    pub arguments: Vec<OsString>,
    pub env: Environment,
    pub stdio: [OwnedFd; 3],
    pub ruleset: Option<OwnedFd>,
}

/// How firmly a keeper is told to end its tree.
#[derive(Clone, Copy)]
pub enum Stop {
    Interrupt = 1,
    Terminate,
    Kill,
}

pub enum Order {
    Run(Launch),
    Stop(Stop),
}

const RUN: u8 = 0;

/// To each `Run` a keeper answers with 0 or an error number; after 0 comes the wait status, once the tree is gone.
pub fn answer(mut socket: &UnixStream, number: i32) -> io::Result<()> {
    socket.write_all(&number.to_ne_bytes())
}

fn read_number(mut socket: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    socket.read_exact(&mut bytes)?;
    Ok(i32::from_ne_bytes(bytes))
}

impl Launch {
    /// Strings, each closed by a NUL: the program, its folder, how many arguments, those, then names and values.
    fn encode(&self) -> io::Result<Vec<u8>> {
        let count = OsString::from(self.arguments.len().to_string());
        let head = [self.program.as_os_str(), self.cwd.as_os_str(), &count];
        let tail = self.arguments.iter().chain(self.env.iter().flat_map(|(name, value)| [name, value]));
        let mut body = Vec::new();
        for text in head.into_iter().chain(tail.map(OsString::as_os_str)).map(OsStr::as_bytes) {
            if text.contains(&0) {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, "an argument or variable holds a NUL byte"));
            }
            body.extend_from_slice(text);
            body.push(0);
        }
        let length = i32::try_from(body.len()).map_err(|_| io::ErrorKind::ArgumentListTooLong)?;
        Ok([&[RUN][..], &length.to_ne_bytes(), &body].concat())
    }

    fn decode(body: &[u8], mut fds: impl Iterator<Item = OwnedFd>) -> Option<Self> {
        let mut texts = body.split(|&byte| byte == 0).map(|text| OsStr::from_bytes(text).to_owned());
        let (program, cwd, count) = (texts.next()?, texts.next()?, texts.next()?.to_str()?.parse().ok()?);
        Some(Self {
            program: program.into(),
            cwd: cwd.into(),
            arguments: texts.by_ref().take(count).collect(),
            env: std::iter::from_fn(|| texts.next().zip(texts.next())).collect(),
            stdio: [fds.next()?, fds.next()?, fds.next()?],
            ruleset: fds.next(),
        })
    }
}

impl Order {
    /// Blocks for the next order. `None` means that the supervisor has gone.
    pub fn receive(mut socket: &UnixStream) -> Option<Self> {
        let mut kind = [0];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let receive =
            || rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut kind)], &mut control, RecvFlags::empty());
        let received = retry_on_intr(receive).ok()?;
        if received.bytes == 0
            || received.flags.contains(rustix::net::ReturnFlags::from_bits_retain(libc::MSG_CTRUNC as u32))
        {
            return None;
        }
        if kind != [RUN] {
            let stops = [Stop::Interrupt, Stop::Terminate, Stop::Kill];
            return stops.into_iter().find(|&stop| kind == [stop as u8]).map(Self::Stop);
        }
        let Some(RecvAncillaryMessage::ScmRights(fds)) = control.drain().next() else { return None };
        let fds: Vec<_> = fds.collect();
        fds.iter().try_for_each(|fd| fcntl_setfd(fd, FdFlags::CLOEXEC)).ok()?;
        let mut body = vec![0; read_number(socket).ok()?.try_into().ok()?];
        socket.read_exact(&mut body).ok()?;
        Launch::decode(&body, fds.into_iter()).map(Self::Run)
    }
}

pub struct Keeper {
    process: Child,
    socket: UnixStream,
}

impl Keeper {
    /// Has a keeper start the program, and returns once it runs.
    pub fn run(launch: &Launch) -> io::Result<Self> {
        let message = launch.encode()?;
        let keeper = loop {
            let waiting = spares::take();
            let is_new = waiting.is_none();
            let keeper = waiting.map_or_else(Self::start, Ok)?;
            match keeper.send(launch, &message) {
                Ok(()) => break keeper,
                Err(error) if is_new => return Err(error),
                // Someone ended it while it waited.
                Err(_) => {}
            }
        };
        match keeper.number()? {
            0 => Ok(keeper),
            errno => {
                spares::keep(keeper);
                Err(io::Error::from_raw_os_error(errno))
            }
        }
    }

    fn start() -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let process = Command::new(platform::own_executable()?)
            .arg0("rivals")
            .arg(KEEPER_ARGUMENT)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of reach of whatever signals the supervisor's whole group.
            .process_group(0)
            .spawn()?;
        Ok(Self { process, socket })
    }

    fn send(&self, launch: &Launch, message: &[u8]) -> io::Result<()> {
        let fds: Vec<_> = launch.stdio.iter().chain(&launch.ruleset).map(AsFd::as_fd).collect();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&fds));
        let sent = retry_on_intr(|| {
            rustix::net::sendmsg(&self.socket, &[IoSlice::new(message)], &mut control, SendFlags::empty())
        })?;
        (&self.socket).write_all(&message[sent..])
    }

    pub fn stop(&self, stop: Stop) {
        // A keeper that has died shows as the end of its socket.
        let _ = (&self.socket).write_all(&[stop as u8]);
    }

    /// The keeper's next [`answer`].
    pub fn number(&self) -> io::Result<i32> {
        read_number(&self.socket).map_err(|_| io::Error::other("its keeper process ended"))
    }
}

impl AsFd for Keeper {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
