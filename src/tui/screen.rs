//! What the app needs from whichever screen is open.

use crossterm::event::Event;
use jiff::tz::TimeZone;
use ratatui::layout::Rect;

use super::canvas::{Canvas, Target};
use super::effect::Effect;
use super::keymap::{Action, Scope};
use super::pager::Motion;
use crate::mission::Timestamp;

/// The time, as views are given it.
#[derive(Clone, Debug)]
pub struct Clock {
    pub now: Timestamp,
    pub zone: TimeZone,
    /// Turns the spinners: quickly while output flows, else once a second.
    pub beat: usize,
}

impl Clock {
    pub fn spinner(&self) -> &'static str {
        ["◐", "◓", "◑", "◒"][self.beat % 4]
    }

    pub fn time_of_day(&self, at: Timestamp) -> String {
        at.to_zoned_datetime(self.zone.clone()).strftime("%H:%M").to_string()
    }
}

pub trait Screen {
    /// Most particular first.
    fn scopes(&self) -> Vec<Scope>;

    /// Whether the action would do something here and now.
    fn offers(&self, action: Action) -> bool;

    fn act(&mut self, action: Action) -> Option<Effect>;

    fn click(&mut self, _target: &Target) -> Option<Effect> {
        None
    }

    /// The wheel was turned over `target`.
    fn scroll(&mut self, target: &Target, motion: Motion);

    /// A paste, or a key that is bound to nothing.
    fn type_in(&mut self, _event: &Event) {}

    /// The words in the search box have changed.
    fn search(&mut self, words: &str);

    /// Takes in what has happened off the key path, before a frame is drawn.
    fn catch_up(&mut self) -> Vec<Effect> {
        Vec::new()
    }

    /// Whether it shows a running stopwatch.
    fn ticks(&self) -> bool {
        false
    }

    /// The question to ask before quitting, if that would lose something of its own.
    fn parting(&self) -> Option<Effect> {
        None
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock);
}
