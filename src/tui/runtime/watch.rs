//! Wakes the screen when a file changes, and decides when it is cheaper to look than to be told.
//!
//! A quiet log is watched. One that is streaming would raise an event for every write, so it is looked at once a frame.

use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::Wake;

/// A log that has not grown for this long is quiet.
const QUIET: Duration = Duration::from_millis(600);

pub struct Watch {
    /// None if the system has no watches to spare; then everything is looked at.
    watcher: Option<RecommendedWatcher>,
    watched: Vec<PathBuf>,
    /// The logs in view, with their sizes when they were drawn.
    logs: Vec<(PathBuf, u64)>,
    grew: Instant,
}

impl Watch {
    pub fn new(wakes: Sender<Wake>) -> Self {
        let handler = move |event: notify::Result<Event>| {
            let paths = event.map(|event| event.paths).unwrap_or_default();
            let styling = paths
                .iter()
                .any(|path| path.ends_with("themes") || path.extension().is_some_and(|kind| kind == "toml"));
            let _ = wakes.send(if styling { Wake::Styling } else { Wake::Changed });
        };
        let kinds = EventKindMask::CREATE | EventKindMask::MODIFY_DATA | EventKindMask::MODIFY_NAME;
        let watcher = RecommendedWatcher::new(handler, Config::default().with_event_kinds(kinds)).ok();
        Self { watcher, watched: Vec::new(), logs: Vec::new(), grew: Instant::now() }
    }

    /// Watches `folders`, and `logs` if they are quiet. Returns whether to look again at the next frame.
    pub fn update(&mut self, mut folders: Vec<PathBuf>, logs: Vec<(PathBuf, u64)>) -> bool {
        if logs != self.logs {
            (self.logs, self.grew) = (logs, Instant::now());
        }
        let Some(watcher) = &mut self.watcher else { return true };
        let mut look_again = !self.logs.is_empty() && self.grew.elapsed() < QUIET;
        if !look_again {
            folders.extend(self.logs.iter().filter_map(|(log, _)| Some(log.parent()?.to_owned())));
        }
        self.watched
            .extract_if(.., |folder| !folders.contains(folder))
            .for_each(|folder| drop(watcher.unwatch(&folder)));
        for folder in folders {
            if !self.watched.contains(&folder) && folder.is_dir() {
                // A change may have slipped in since the last look, and a watch that failed will tell of none.
                look_again = true;
                self.watched.extend(watcher.watch(&folder, RecursiveMode::NonRecursive).ok().map(|()| folder));
            }
        }
        look_again
    }
}
