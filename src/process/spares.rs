//! Keepers whose trees have ended. Starting one costs more than starting most programs, so they wait a moment for the
//! next. Programs come in bursts, between agents; once a burst is over, a spare would only hold memory.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::link::Keeper;

const MOST: usize = 2;
const LINGER: Duration = Duration::from_secs(1);

struct Spares {
    /// Each with the time since when it has waited.
    keepers: Vec<(Keeper, Instant)>,
    has_sweeper: bool,
}

pub fn take() -> Option<Keeper> {
    spares().keepers.pop().map(|(keeper, _)| keeper)
}

pub fn keep(keeper: Keeper) {
    static DISMISS_AT_EXIT: Once = Once::new();
    extern "C" fn dismiss() {
        spares().keepers.clear();
    }
    // They would leave by themselves, but a moment after a caller has seen this process exit.
    // SAFETY: `dismiss` lives as long as the program.
    DISMISS_AT_EXIT.call_once(|| _ = unsafe { libc::atexit(dismiss) });
    let mut spares = spares();
    if spares.keepers.len() < MOST {
        spares.keepers.push((keeper, Instant::now()));
        spares.has_sweeper = spares.has_sweeper || thread::Builder::new().spawn(sweep).is_ok();
    }
}

/// Ends with the last spare, so that an idle process has nothing to wake for.
fn sweep() {
    loop {
        thread::sleep(LINGER);
        let mut spares = spares();
        spares.keepers.retain(|(_, since)| since.elapsed() < LINGER);
        if spares.keepers.is_empty() {
            spares.has_sweeper = false;
            return;
        }
    }
}

fn spares() -> MutexGuard<'static, Spares> {
    static SPARES: Mutex<Spares> = Mutex::new(Spares { keepers: Vec::new(), has_sweeper: false });
    SPARES.lock().unwrap_or_else(PoisonError::into_inner)
}
