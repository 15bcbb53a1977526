//! The screenshots behind the verdicts that stand, as evidence.

use super::Scene;
use crate::mission::{Lane, Progress, Role, Task};
use crate::tui::text::{Document, Fit, Para, folders_and_name, plain, span};

/// The report has them all.
const MOST_LISTED: usize = 40;

/// An item's are Amy's. The final review's are Stockwell's, and then each merged item's.
pub fn write(document: &mut Document<'_>, scene: Scene<'_>, lane: &Lane) {
    let (theme, mission) = (document.theme, scene.mission);
    let merged = mission.items.values().filter(|item| *lane == Lane::Review && item.progress == Progress::Merged);
    let tried_it = |task: &&Task| task.step.role().is_some_and(Role::tries_the_app) && task.verdict().is_some();
    let lanes = [lane.clone()].into_iter().chain(merged.map(|item| item.lane()));
    let tasks = lanes.filter_map(|lane| mission.history(&lane).rfind(tried_it));
    let mut pictures = tasks.flat_map(|task| scene.dir.screenshots(task.id).into_iter().map(move |path| (task, path)));

    for (index, (task, path)) in pictures.by_ref().take(MOST_LISTED).enumerate() {
        if index == 0 {
            document.heading("Screenshots");
        }
        let item = task.lane.item().filter(|_| task.lane != *lane).map(|item| format!(" {item}")).unwrap_or_default();
        let who = task.step.role().map(|role| span(format!("{role}{item} "), theme.agent(role)));
        let path = path.strip_prefix(scene.repo.root()).unwrap_or(&path).to_string_lossy();
        let (folder, name) = folders_and_name(&path);
        document.push(Para::new([span(folder, theme.muted), plain(name)]).lead(Vec::from_iter(who)).fit(Fit::Glyphs));
    }
    if pictures.next().is_some() {
        document.prose("… and more, which the report lists", theme.muted);
    }
}
