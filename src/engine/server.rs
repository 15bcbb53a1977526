//! Turns connections to the engine's socket into calls on its loop.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{mpsc, oneshot};

use super::wire::{self, Reply, Request};
use crate::process;
use crate::store::MissionDir;

/// An edited plan is the longest request.
const REQUEST_LIMIT: u64 = 32 << 20;

pub enum Call {
    Asked(Request, oneshot::Sender<Reply>),
    /// A client whose `Attach` was granted has gone.
    Detached,
}

/// The caller holds the mission's lock, so any socket that is there already is a dead engine's.
pub fn serve(dir: &MissionDir) -> io::Result<mpsc::UnboundedReceiver<Call>> {
    wire::remove_socket(dir);
    let listener = wire::at_socket(dir, |path| UnixListener::bind(path))?;
    let (calls, inbox) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(converse(stream, calls.clone()))),
                Err(error) => {
                    tracing::warn!(%error, "a client could not connect");
                    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
                }
            }
        }
    });
    Ok(inbox)
}

async fn converse(mut stream: UnixStream, calls: mpsc::UnboundedSender<Call>) -> io::Result<()> {
    let from_a_person = is_a_person(&stream);
    let mut line = String::new();
    BufReader::new((&mut stream).take(REQUEST_LIMIT)).read_line(&mut line).await?;
    let request = serde_json::from_str::<Request>(&line);
    let attaches = matches!(request, Ok(Request::Attach(_)));
    let reply = match request {
        _ if !from_a_person => Reply::Refused(wire::AGENTS_CANNOT_DECIDE.into()),
        Err(error) => {
            Reply::Failed(format!("the engine is of another version ({error}); stop the mission, then resume it"))
        }
        Ok(request) => {
            let (answer, answered) = oneshot::channel();
            let _ = calls.send(Call::Asked(request, answer));
            answered.await.unwrap_or(Reply::Leaving)
        }
    };
    let sent = stream.write_all(&wire::line(&reply)).await;
    if attaches && matches!(reply, Reply::Done) {
        let _ = stream.read(&mut [0]).await;
        let _ = calls.send(Call::Detached);
    }
    sent
}

fn is_a_person(stream: &UnixStream) -> bool {
    let Ok(peer) = stream.peer_cred() else { return false };
    let same_user = [rustix::process::geteuid().as_raw(), 0].contains(&peer.uid());
    same_user && peer.pid().is_some_and(|pid| !process::under_keeper(pid.cast_unsigned()))
}
