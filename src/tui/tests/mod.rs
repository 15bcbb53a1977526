//! The screens driven by keys, over missions that the real rules produced and the real store holds.

mod aftermath;
mod behaviour;
mod checkout;
mod diffs;
mod random;
mod screens;
mod shipping;

use std::fs::{self, File};
use std::io::Write;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use jiff::tz::TimeZone;
use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::Rect;

use super::app::{App, Open};
use super::cockpit::Cockpit;
use super::effect::Effect;
use super::home::Home;
use super::keymap::{KEYMAP, Key};
use super::screen::Clock;
use super::theme::Theme;
use crate::engine::Options;
use crate::git::Repo;
use crate::mission::scenario::Scenario;
use crate::mission::{Activity, Command, Sink, TaskId};
use crate::store::{Archive, LogWriter, MissionDir};

/// An app with the runtime's part played in line: work runs at once, and commands go to the scenario.
struct Rig {
    app: App,
    scenario: Scenario,
    repo: Repo,
    dir: MissionDir,
    /// How much of the scenario's journal is on disk.
    stored: usize,
    /// The scenario's made-up commits, and real ones to stand for them.
    commits: Vec<(String, String)>,
    size: (u16, u16),
    sent: Vec<Command>,
    /// What the runtime would have done besides.
    effects: Vec<Effect>,
    _folder: tempfile::TempDir,
}

impl Rig {
    fn new(scenario: Scenario) -> Self {
        Self::with_commits(scenario, |_, _| Vec::new())
    }

    fn with_commits(
        scenario: Scenario,
        commit: impl FnOnce(&git2::Repository, &Scenario) -> Vec<(String, String)>,
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let commits = commit(&git2::Repository::init(folder.path().join("shop")).unwrap(), &scenario);
        let repo = Repo::discover(&folder.path().join("shop")).unwrap();
        let mut origin = scenario.mission.origin.clone();
        origin.base = commits.first().map_or(origin.base, |(_, real)| real.as_str().into());
        let dir = Archive::of(repo.common_dir()).create(&origin, "PRD", &scenario.journal[0]).unwrap().unwrap();
        let clock = Clock { now: scenario.now, zone: TimeZone::UTC, beat: 0 };
        let open = Open::Mission(Cockpit::open(repo.clone(), dir.clone()).unwrap().into());
        let (app, sent, effects) = (App::new(open, Theme::standard(), clock), Vec::new(), Vec::new());
        let mut rig =
            Self { app, scenario, repo, dir, stored: 1, commits, size: (160, 45), sent, effects, _folder: folder };
        rig.sync();
        rig.effects.clear();
        rig
    }

    /// Lets the screen see what has happened in the scenario.
    fn sync(&mut self) {
        let mut lines = String::new();
        for record in self.scenario.journal[self.stored..].iter().filter(|record| !record.events.is_empty()) {
            lines += &(serde_json::to_string(record).unwrap() + "\n");
        }
        let lines = self.commits.iter().fold(lines, |lines, (made_up, real)| lines.replace(made_up, real));
        File::options().append(true).open(self.dir.journal()).unwrap().write_all(lines.as_bytes()).unwrap();
        (self.stored, self.app.clock.now) = (self.scenario.journal.len(), self.scenario.now);
        let effects = self.app.cockpit().map(|cockpit| cockpit.refresh().unwrap());
        self.app.take_on(effects.unwrap_or_default());
        self.carry_out();
    }

    /// Returns whether there is something new to draw.
    fn carry_out(&mut self) -> bool {
        let mut worked = false;
        for effect in std::mem::take(&mut self.app.effects) {
            match effect {
                Effect::Work(work) => {
                    work();
                    worked = true;
                }
                Effect::Follow(..) => {}
                Effect::Send(command) => self.send(command),
                other => self.effects.push(other),
            }
        }
        worked
    }

    fn send(&mut self, command: Command) {
        let cockpit = self.app.cockpit().unwrap();
        if let Command::Decide(decision, _) = &command {
            cockpit.settling(*decision);
        }
        self.sent.push(command.clone());
        let answer = cockpit.sent(command.clone(), self.scenario.command(command).map_err(|refusal| refusal.0));
        self.app.take_on(answer);
        self.sync();
    }

    fn go_home(&mut self) {
        let home = Home::new(self.repo.clone(), Options::default());
        self.app = App::new(Open::Home(home.into()), Theme::standard(), self.app.clock.clone());
    }

    fn log(&self, task: TaskId, activities: impl IntoIterator<Item = Activity<'static>>) {
        let mut log = LogWriter::create(&self.dir.log(task)).unwrap();
        activities.into_iter().for_each(|activity| log.record(activity));
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.repo.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn buffer(&mut self) -> Buffer {
        loop {
            let mut buffer = Buffer::empty(Rect::new(0, 0, self.size.0, self.size.1));
            self.app.draw(&mut buffer);
            if !self.carry_out() {
                return buffer;
            }
        }
    }

    fn screen(&mut self) -> String {
        let (buffer, mut text) = (self.buffer(), String::new());
        for row in buffer.area.rows() {
            let (mut line, mut x) = (String::new(), 0);
            while let Some(cell) = buffer.cell((x, row.y)) {
                line += cell.symbol();
                x += cell.cell_width().max(1);
            }
            text += &format!("{}\n", line.trim_end());
        }
        text
    }

    fn event(&mut self, event: Event) -> &mut Self {
        self.app.handle(&event);
        self.carry_out();
        self.buffer();
        self
    }

    /// Keys by the names that the help gives them, with spaces between.
    fn press(&mut self, keys: &str) -> &mut Self {
        self.buffer();
        for name in keys.split_whitespace() {
            let Key(code, modifiers) =
                *KEYMAP.iter().flat_map(|binding| binding.keys).find(|key| key.to_string() == name).unwrap();
            self.event(Event::Key(KeyEvent::new(code, modifiers)));
        }
        self
    }

    fn type_in(&mut self, text: &str) -> &mut Self {
        text.chars().for_each(|character| self.app.handle(&Event::Key(KeyCode::Char(character).into())));
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, over: &str) -> &mut Self {
        let screen = self.screen();
        let found = screen.lines().zip(0..).find_map(|(line, row)| Some((line[..line.find(over)?].cell_width(), row)));
        let (column, row) = found.unwrap_or_else(|| panic!("{over:?} is not in:\n{screen}"));
        self.event(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    fn click(&mut self, over: &str) -> &mut Self {
        self.mouse(MouseEventKind::Down(MouseButton::Left), over)
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "{text:?} is not in:\n{screen}");
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} is in:\n{screen}");
        self
    }
}
