//! What a screen asks of the world outside it. Screens never block: slow work goes out as an effect.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::Ending;
use super::dialog::Dialog;
use super::screen::Screen;
use crate::engine::{Prd, Session};
use crate::mission::{Command, DecisionId, Route};

pub enum Effect {
    /// A passing word.
    Say(String),
    /// A problem, shown until the next key.
    Warn(String),
    Ask(Box<Dialog>),
    Work(Box<dyn FnOnce() + Send>),
    /// Like `Work`, but it may start an agent or a deployment.
    Agent(Box<dyn FnOnce() + Send>),
    /// Puts a screen in front of the open one, or takes it away.
    Front(Option<Box<dyn Screen>>),
    All(Vec<Effect>),
    /// A growing log is in view, and was drawn at this size.
    Follow(PathBuf, u64),
    Send(Command),
    Copy(String),
    /// Rings the bell and sends a notification.
    Alert(String),
    /// Opens this text in the person's editor.
    EditPlan(DecisionId, String),
    EditFile(PathBuf),
    TakeOver(DecisionId),
    HandBack(DecisionId),
    /// Starts a mission from this PRD.
    Launch(PathBuf),
    LaunchIssue {
        prd: Prd,
        post: bool,
    },
    /// Works out what shipping this way would do, and asks.
    Ship(Route),
    Open(Session),
    Home,
    /// Starts the engine again.
    Resume,
    NextTheme,
    Repaint,
    Suspend,
    Quit(Ending),
}

/// The result of work that runs off the key path. The screen is drawn again when it is there.
pub struct Later<T>(Arc<OnceLock<T>>);

impl<T: Send + Sync + 'static> Later<T> {
    pub fn start(effects: &mut Vec<Effect>, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let result = Arc::new(OnceLock::new());
        let wanted = Arc::downgrade(&result);
        effects.push(Effect::Work(Box::new(move || {
            if let Some(result) = wanted.upgrade() {
                result.get_or_init(work);
            }
        })));
        Self(result)
    }

    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    /// For work that was started well before its result is needed.
    pub fn wait(&self) -> &T {
        self.0.wait()
    }
}
