//! Every run and check of one lane, each with its output and its prompt.

use ratatui::layout::Rect;

use super::Scene;
use super::board::run_figures;
use super::card::step_name;
use super::transcript::Transcript;
use crate::mission::{Entry, Happening, Lane, Task, TaskId, counted};
use crate::tui::canvas::{Canvas, Target, choice, split_left};
use crate::tui::effect::Later;
use crate::tui::pager::{Motion, Pager, Query};
use crate::tui::text::figures::clock;
use crate::tui::text::{Document, Fit, Para, plain, span};
use crate::tui::theme::Theme;

#[derive(Default)]
pub struct Runs {
    /// An index into the lane's tasks. Without one, the latest is shown.
    pub chosen: Option<usize>,
    pub show_prompt: bool,
    shown: Option<Shown>,
}

struct Shown {
    task: TaskId,
    output: Transcript,
    prompt: Option<Later<Vec<Para>>>,
    prompt_pager: Pager,
}

impl Runs {
    pub fn step(&mut self, motion: Motion, count: usize) {
        self.chosen = Some(motion.in_list(self.chosen.unwrap_or(count.saturating_sub(1)), count));
    }

    pub fn pager(&self) -> Option<&Pager> {
        self.shown.as_ref().map(|shown| if self.show_prompt { &shown.prompt_pager } else { &shown.output.pager })
    }

    pub fn output(&mut self) -> Option<&mut Transcript> {
        self.shown.as_mut().map(|shown| &mut shown.output)
    }

    pub fn go(&mut self, motion: Motion) {
        match &mut self.shown {
            Some(shown) if self.show_prompt => shown.prompt_pager.go(motion),
            Some(shown) => shown.output.go(motion),
            None => {}
        }
    }

    pub fn search(&mut self, query: Option<Query>) {
        match &mut self.shown {
            Some(shown) if self.show_prompt => shown.prompt_pager.search(query),
            Some(shown) => shown.output.search(query),
            None => {}
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>, lane: &Lane) {
        let (theme, tasks) = (canvas.theme, scene.mission.track(lane).map_or(&[][..], |track| &track.tasks));
        // A person who is reading stays with their run when another starts.
        let reading = self.shown.as_ref().filter(|shown| self.show_prompt || !shown.output.pager.following);
        self.chosen =
            self.chosen.or_else(|| tasks.iter().position(|task| Some(*task) == reading.map(|shown| shown.task)));
        let chosen = self.chosen.unwrap_or(tasks.len().saturating_sub(1));
        let Some(task) = tasks.get(chosen).map(|task| scene.mission.task(*task)) else {
            let inner = canvas.panel(area, vec![span("Runs", theme.strong)], vec![], true);
            return canvas.line_centred(inner, [span("Nothing has run yet.", theme.muted)]);
        };
        let (list, body) = split_left(area, if area.width < 100 { 0 } else { 32 });
        let inner = canvas.panel(list, vec![span(counted(tasks.len(), "run"), theme.strong)], vec![], false);
        canvas.list(inner, tasks.len(), chosen, |_, index| {
            choice(listed(scene, scene.mission.task(tasks[index]), theme), index, index == chosen, theme)
        });

        let what = if self.show_prompt { "prompt" } else { "output" };
        let title = vec![
            step_name(task.step, theme),
            plain(format!(" {what}")),
            span(format!("  {}/{}", chosen + 1, tasks.len()), theme.muted),
        ];
        canvas.target(body, Target::Page);
        let inner = canvas.panel(body, title, run_figures(scene, task, theme), true);
        self.shown.take_if(|shown| shown.task != task.id);
        let shown = self.shown.get_or_insert_with(|| Shown {
            task: task.id,
            output: Transcript::new(),
            prompt: None,
            prompt_pager: Pager::default(),
        });
        if !self.show_prompt {
            return shown.output.draw(canvas, inner, scene, task.id);
        }
        let (path, theme) = (scene.dir.prompt(task.id), theme.clone());
        let read = move || {
            let mut document = Document::new(&theme);
            match std::fs::read_to_string(path) {
                Ok(prompt) => document.markdown(&prompt),
                Err(_) => document.prose("This run has no prompt.", theme.muted),
            }
            document.paras
        };
        if let Some(prompt) = shown.prompt.get_or_insert_with(|| Later::start(&mut canvas.effects, read)).get() {
            shown.prompt_pager.draw(canvas, inner, prompt);
        }
    }
}

fn listed(scene: Scene<'_>, task: &Task, theme: &Theme) -> Para {
    let ending = task.ended.map(|at| scene.mission.remark(&Entry { at, what: Happening::Ended(task.id) }).mark);
    let mark = match ending {
        Some(mark) => span(format!("{} ", mark.symbol()), theme.mark(mark)),
        None if scene.is_live() => span(format!("{} ", scene.clock.spinner()), theme.accent),
        None => span("■ ", theme.muted),
    };
    let name =
        if task.step.role().is_some() { step_name(task.step, theme) } else { span(task.step.name(), theme.muted) };
    let until = task.ended.or(scene.is_live().then_some(scene.clock.now));
    let time = span(until.map_or_else(|| "stopped".into(), |until| clock(task.started, until)), theme.muted);
    Para::new([name]).lead([mark]).tail([time]).fit(Fit::Clip)
}
