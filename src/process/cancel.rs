//! A stop request that wakes whoever is waiting.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Clones share one flag, which is never lowered: work that must follow a stop takes a new `Cancel`.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    cancelled: bool,
    bell: Option<Bell>,
}

/// A listener holds both ends, or dropping the last `Cancel` would ring it.
pub(super) type Bell = Arc<(PipeReader, PipeWriter)>;

impl Cancel {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn cancel(&self) {
        let mut state = self.state();
        if !std::mem::replace(&mut state.cancelled, true)
            && let Some(bell) = &state.bell
        {
            // One byte into an empty pipe whose reader we hold cannot fail.
            let _ = (&bell.1).write(&[0]);
        }
        self.0.changed.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().cancelled
    }

    /// Returns true after the whole `duration`, or false as soon as it is cancelled.
    pub fn sleep(&self, duration: Duration) -> bool {
        let waited = self.0.changed.wait_timeout_while(self.state(), duration, |state| !state.cancelled);
        !waited.unwrap_or_else(PoisonError::into_inner).0.cancelled
    }

    /// A pipe that turns readable on `cancel`, or `None` if that has happened already.
    pub(super) fn bell(&self) -> io::Result<Option<Bell>> {
        let mut state = self.state();
        if state.cancelled {
            return Ok(None);
        }
        if state.bell.is_none() {
            state.bell = Some(Arc::new(io::pipe()?));
        }
        Ok(state.bell.clone())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
