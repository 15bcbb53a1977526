//! The commands by which a person acts on a mission.

use anyhow::Result;

use super::args::DecideArgs;
use super::{Exit, say, until_exit};
use crate::engine::{self, Session};
use crate::git::{Pool, Repo};
use crate::mission::{CHECKPOINTS, Command, DecisionId, Happening, Mission, Ruling, counted};
use crate::store::{Follower, MissionDir};

/// `text`, and the command that starts the engine again.
pub fn with_resume(text: &str, dir: &MissionDir) -> String {
    format!("{text} `{} resume` carries on.", dir.invocation())
}

pub fn stopped(dir: &MissionDir) -> String {
    with_resume("Stopped, with all work kept.", dir)
}

/// `aside` is empty, or a sentence that begins with a space.
pub fn completion(mission: &Mission, dir: &MissionDir, aside: &str) -> String {
    let (branch, rivals) = (&mission.origin.branch, dir.invocation());
    format!(
        "The mission is complete, on the branch {branch}.{aside}\n\
         `{rivals} ship --merge` merges it, and `{rivals} ship --pr` opens a pull request."
    )
}

pub fn decide(session: &Session, args: DecideArgs) -> Result<Exit> {
    let DecideArgs { id, action, note, item, stage } = args;
    let items = item.into_iter().map(Into::into).collect();
    session.send(Command::Decide(id, Ruling { note: note.unwrap_or_default(), items, stage, ..action.into() }))?;
    let mission = until_exit(session.dir.load()?);
    if mission.completed.is_some() {
        let unposted = mission.posts_due().next().is_some() && !session.is_running();
        let post = unposted.then(|| format!(" `{} resume` posts the result on its issue.", session.dir.invocation()));
        return say(completion(mission, &session.dir, &post.unwrap_or_default()));
    }
    confirm(session, &format!("{id}: {action}."))
}

pub fn stop(session: &Session) -> Result<Exit> {
    let (was_running, others) = (session.stop()?, Session::still_running(&session.repo).join("\n"));
    say(match (was_running, others.is_empty()) {
        (true, _) => format!("{}\n{others}", stopped(&session.dir)),
        (false, true) => "Nothing is running.".into(),
        (false, false) => format!("{} is not running.\n{others}", session.dir.id()),
    })
}

pub fn pause(session: &Session, paused: bool) -> Result<Exit> {
    session.send(Command::Pause(paused))?;
    if paused {
        return say(with_resume("Paused: what is running finishes, and nothing new starts.", &session.dir));
    }
    confirm(session, "No longer paused.")
}

pub fn message(session: &Session, name: &str, text: String) -> Result<Exit> {
    session.send(Command::Message(session.dir.load()?.lane_named(name)?, text))?;
    confirm(session, &format!("The note goes to whoever works on {name} now or next."))
}

pub fn drop_item(session: &Session, id: &str) -> Result<Exit> {
    let follower = until_exit(Follower::open(&session.dir)?);
    let before = follower.mission().feed.len();
    session.send(Command::Drop(id.into()))?;
    follower.refresh()?;
    let mission = follower.mission();
    let dropped = mission.feed[before..].iter().filter_map(|entry| match &entry.what {
        Happening::Dropped(item) => Some(&**item),
        _ => None,
    });
    let dropped: Vec<&str> = dropped.collect();
    confirm(
        session,
        &format!("Dropped: {}. Unmerged work is kept under {CHECKPOINTS}{}/.", dropped.join(", "), mission.id()),
    )
}

pub fn abandon(session: &Session) -> Result<Exit> {
    session.send(Command::Abandon)?;
    session.stop()?;
    say("The mission is abandoned. Its branch and checkpoints are kept.")
}

pub fn take_over(session: &Session, id: DecisionId, done: bool) -> Result<Exit> {
    if done {
        session.hand_back(id)?;
        return confirm(session, "Your edits are checkpointed, and go to the green check.");
    }
    let worktree = session.take_over(id)?;
    eprintln!("Edit the files there. Then, from your own checkout: {} take-over {id} --done", session.dir.invocation());
    say(worktree.to_string_lossy())
}

pub fn clean(repo: &Repo) -> Result<Exit> {
    let is_over =
        |id: &str| Session::find(repo, Some(id)).is_ok_and(|found| found.dir.load().is_ok_and(|m| m.is_over()));
    let cleaned = Pool::clean(repo, &engine::state_folder()?, is_over)?;
    let mebibytes = cleaned.bytes as f64 / f64::from(1 << 20);
    say(format!("Removed {}, {mebibytes:.1} MiB.", counted(cleaned.removed, "worktree")))?;
    cleaned.kept.iter().try_for_each(|(path, why)| say(format!("Kept {}: {why}", path.display())).map(drop))?;
    Ok(Exit::Done)
}

fn confirm(session: &Session, text: &str) -> Result<Exit> {
    say(if session.is_running() { text.to_owned() } else { with_resume(text, &session.dir) })
}
