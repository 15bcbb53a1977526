//! The files that a maker is changing right now. Git has them only at his checkpoint, so they come from his log.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::Scene;
use super::activities::lines_changed;
use crate::mission::{Activity, Lane, Role, TaskId};
use crate::store::LogReader;
use crate::tui::canvas::Canvas;
use crate::tui::effect::Effect;
use crate::tui::text::figures::tally;
use crate::tui::text::{Document, Fit, Para, plain, span};

/// A log that has run further ahead than this is caught up with by skipping.
const MOST_AT_ONCE: u64 = 1 << 20;

#[derive(Default)]
pub struct Edits {
    task: Option<TaskId>,
    read: u64,
    /// The paths of the calls that have not ended, by id.
    calls: HashMap<String, String>,
    /// Lines added and removed, by path.
    files: IndexMap<String, (usize, usize)>,
}

impl Edits {
    pub fn catch_up(&mut self, canvas: &mut Canvas<'_>, scene: Scene<'_>, lane: &Lane) {
        let mut running = scene.mission.track(lane).into_iter().flat_map(|track| track.running.iter().copied());
        let task = running.find(|task| scene.mission.task(*task).step.role().is_some_and(Role::edits));
        if task != self.task {
            *self = Self { task, ..Self::default() };
        }
        let Some(path) = task.map(|task| scene.dir.log(task)) else { return };
        let reader = LogReader::open(&path);
        let size = reader.as_ref().map_or(0, LogReader::size);
        canvas.effects.push(Effect::Follow(path, size));
        let page = reader.map(|reader| match size.saturating_sub(self.read) {
            behind @ ..MOST_AT_ONCE => reader.forward(self.read, behind + 1),
            _ => reader.backward(size, MOST_AT_ONCE),
        });
        let Some(Ok(page)) = page else { return };
        self.read = page.end;
        for (_, activity) in page.activities() {
            match activity {
                Activity::Call { id, detail, .. } => drop(self.calls.insert(id.into(), detail.into())),
                Activity::Result { id, failed, diff, .. } => {
                    if let (Some(path), Some(diff), false) = (self.calls.remove(&*id), diff, failed) {
                        let ((added, removed), file) = (lines_changed(&diff), self.files.entry(path).or_default());
                        *file = (file.0 + added, file.1 + removed);
                    }
                }
                _ => {}
            }
        }
    }

    pub fn write(&self, document: &mut Document<'_>) {
        let theme = document.theme;
        if !self.files.is_empty() {
            document.heading("Being edited");
        }
        for (path, (added, removed)) in &self.files {
            let row = Para::new([plain(path)]).lead([span("~ ", theme.warning)]);
            document.push(row.tail(tally(*added, *removed, theme)).fit(Fit::Clip));
        }
    }
}
