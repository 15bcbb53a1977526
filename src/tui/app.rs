//! The frame around every screen: it turns keys and clicks into actions, and owns the footer and what pops up.

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use jiff::SignedDuration;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;

use super::Ending;
use super::canvas::{Canvas, Frame, Target, split_bottom, split_left};
use super::cockpit::Cockpit;
use super::dialog::Dialog;
use super::effect::Effect;
use super::help;
use super::home::Home;
use super::keymap::{Action, Binding, KEYMAP, Key, Scope};
use super::pager::{Direction, Motion, Pager};
use super::screen::{Clock, Screen};
use super::text::{Document, Span, clip, plain, span, width};
use super::theme::Theme;
use crate::mission::Timestamp;

const SMALLEST: (u16, u16) = (60, 15);
const TOAST_TIME: SignedDuration = SignedDuration::from_secs(4);
const LONGEST_SEARCH: usize = 200;

pub enum Open {
    Home(Box<Home>),
    Mission(Box<Cockpit>),
}

enum Overlay {
    Help(Pager),
    Dialog(Box<Dialog>),
    Search(String),
}

struct Toast {
    text: String,
    /// A problem has none: it stays until the next key.
    until: Option<Timestamp>,
}

pub struct App {
    pub open: Open,
    pub theme: Theme,
    pub clock: Clock,
    /// For the runtime to carry out.
    pub effects: Vec<Effect>,
    /// Over the open screen, which carries on behind it.
    front: Option<Box<dyn Screen>>,
    overlay: Option<Overlay>,
    toast: Option<Toast>,
    targets: Vec<(Rect, Target)>,
}

impl App {
    pub fn new(open: Open, theme: Theme, clock: Clock) -> Self {
        Self { open, theme, clock, effects: Vec::new(), front: None, overlay: None, toast: None, targets: Vec::new() }
    }

    pub fn cockpit(&mut self) -> Option<&mut Cockpit> {
        if let Open::Mission(cockpit) = &mut self.open { Some(cockpit) } else { None }
    }

    fn screen(&self) -> &dyn Screen {
        match (&self.front, &self.open) {
            (Some(front), _) => &**front,
            (None, Open::Home(home)) => &**home,
            (None, Open::Mission(cockpit)) => &**cockpit,
        }
    }

    fn screen_mut(&mut self) -> &mut dyn Screen {
        match (&mut self.front, &mut self.open) {
            (Some(front), _) => &mut **front,
            (None, Open::Home(home)) => &mut **home,
            (None, Open::Mission(cockpit)) => &mut **cockpit,
        }
    }

    /// Shows what is the app's to show, and queues the rest.
    pub fn take_on(&mut self, effects: impl IntoIterator<Item = Effect>) {
        for effect in effects {
            match effect {
                Effect::Say(text) => self.toast = Some(Toast { text, until: Some(self.clock.now + TOAST_TIME) }),
                Effect::Warn(text) => self.toast = Some(Toast { text, until: None }),
                Effect::Ask(dialog) => self.overlay = Some(Overlay::Dialog(dialog)),
                // A question that the last screen asked goes with it.
                Effect::Front(screen) => (self.front, self.overlay) = (screen, None),
                Effect::All(effects) => self.take_on(effects),
                other => self.effects.push(other),
            }
        }
    }

    /// When the screen will look different with nothing having happened.
    pub fn next_change(&self) -> Option<Timestamp> {
        let tick = if let Open::Mission(cockpit) = &self.open { cockpit.tick_seconds() } else { None };
        let tick = self.screen().ticks().then_some(1).or(tick);
        let tick = tick.and_then(|tick| Timestamp::from_second((self.clock.now.as_second() / tick + 1) * tick).ok());
        tick.into_iter().chain(self.toast.as_ref().and_then(|toast| toast.until)).min()
    }

    /// The bindings that work here and now, in the keymap's order.
    fn active(&self) -> Vec<&'static Binding> {
        let scopes = match &self.overlay {
            Some(Overlay::Help(_)) => vec![Scope::Anywhere],
            Some(Overlay::Dialog(dialog)) => vec![dialog.scope()],
            Some(Overlay::Search(_)) => vec![Scope::Search],
            None => self.screen().scopes(),
        };
        let offered = |action| {
            let own = matches!(action, Action::Help | Action::NextTheme | Action::Repaint | Action::Suspend);
            own || action == Action::Quit || self.overlay.is_some() || self.screen().offers(action)
        };
        KEYMAP.iter().filter(|binding| scopes.contains(&binding.scope) && offered(binding.action)).collect()
    }

    pub fn handle(&mut self, event: &Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                self.toast = None;
                match self.active().into_iter().find(|binding| binding.keys.contains(&Key::from(*key))) {
                    Some(binding) => self.act(binding.action),
                    None => self.type_in(event),
                }
            }
            Event::Paste(_) => self.type_in(event),
            Event::Mouse(mouse) => self.point(*mouse),
            _ => {}
        }
    }

    fn type_in(&mut self, event: &Event) {
        let Some(overlay) = &mut self.overlay else { return self.screen_mut().type_in(event) };
        let Overlay::Search(words) = overlay else { return };
        match event {
            Event::Paste(text) => words.extend(text.chars().filter(|c| !c.is_control())),
            Event::Key(key) => match Key::from(*key) {
                Key(KeyCode::Char(character), KeyModifiers::NONE) => words.push(character),
                Key(KeyCode::Backspace, _) => drop(words.pop()),
                Key(KeyCode::Char('u' | 'w'), KeyModifiers::CONTROL) => words.clear(),
                _ => return,
            },
            _ => return,
        }
        words.truncate(words.floor_char_boundary(LONGEST_SEARCH));
        let words = words.clone();
        self.screen_mut().search(&words);
    }

    fn act(&mut self, action: Action) {
        let effect = match (action, self.overlay.take()) {
            (Action::Close, Some(Overlay::Search(_))) => return self.screen_mut().search(""),
            (Action::Close | Action::Help | Action::Quit | Action::Submit, Some(_)) => None,
            (Action::Yes, Some(Overlay::Dialog(dialog))) => dialog.yes,
            (Action::Detach, _) => Some(Effect::Quit(Ending::Detached)),
            (Action::Stop, _) => Some(Effect::Quit(Ending::Stopped)),
            (Action::Move(motion), Some(Overlay::Help(mut pager))) => {
                pager.go(motion);
                return self.overlay = Some(Overlay::Help(pager));
            }
            (Action::Help, None) => return self.overlay = Some(Overlay::Help(Pager::default())),
            (Action::Search, None) => {
                self.screen_mut().search("");
                return self.overlay = Some(Overlay::Search(String::new()));
            }
            (Action::Quit, None) => Some(self.quit()),
            (action, overlay) => {
                self.overlay = overlay;
                match action {
                    Action::NextTheme => Some(Effect::NextTheme),
                    Action::Repaint => Some(Effect::Repaint),
                    Action::Suspend => Some(Effect::Suspend),
                    _ => self.screen_mut().act(action),
                }
            }
        };
        self.take_on(effect);
    }

    /// Asks first if agents are at work, or if something would be lost in front or behind.
    fn quit(&self) -> Effect {
        let behind = match &self.open {
            Open::Mission(cockpit) if cockpit.is_busy() => return Effect::Ask(Box::new(Dialog::quitting())),
            Open::Mission(cockpit) => cockpit.parting(),
            Open::Home(_) => None,
        };
        self.screen().parting().or(behind).unwrap_or(Effect::Quit(Ending::Quit))
    }

    fn point(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        let under = self.targets.iter().rev().filter(|(area, _)| area.contains(position));
        let mut under = under.map(|(_, target)| target.clone());
        let way = match mouse.kind {
            MouseEventKind::ScrollUp => Direction::Back,
            MouseEventKind::ScrollDown => Direction::Forward,
            MouseEventKind::Down(MouseButton::Left) => return self.click(under.collect()),
            _ => return,
        };
        let scrolls = |target: &Target| !matches!(target, Target::Call(_) | Target::DiffRow(_) | Target::Action(_));
        match (under.find(scrolls), &mut self.overlay) {
            (_, Some(Overlay::Help(pager))) => pager.go(Motion::Wheel(way)),
            (Some(target), None) => self.screen_mut().scroll(&target, Motion::Wheel(way)),
            _ => {}
        }
    }

    /// `targets` are what lies under the pointer, topmost first.
    fn click(&mut self, targets: Vec<Target>) {
        self.toast = None;
        if let Some(Target::Action(action)) = targets.first() {
            if self.active().iter().any(|binding| binding.action == *action) {
                self.act(*action);
            }
        } else if self.overlay.take().is_none() {
            // Outermost first, so that a pane has the focus by the time its tool call is told.
            for target in targets.iter().rev() {
                let effect = self.screen_mut().click(target);
                self.take_on(effect);
            }
        }
    }

    pub fn draw(&mut self, buffer: &mut Buffer) {
        let news = self.screen_mut().catch_up();
        self.take_on(news);
        let (area, theme, clock) = (buffer.area, self.theme.clone(), self.clock.clone());
        self.toast.take_if(|toast| toast.until.is_some_and(|until| until <= clock.now));
        let mut canvas = Canvas::new(buffer, &theme);
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            let mut notice = Document::new(&theme);
            let ((wide, high), Rect { width, height, .. }) = (SMALLEST, area);
            notice
                .prose(&format!("Too small: rivals needs {wide}×{high}, and this is {width}×{height}."), theme.warning);
            canvas.paras(area, &notice.paras);
        } else {
            let (body, footer) = split_bottom(area, 1);
            self.screen_mut().draw(&mut canvas, body, &clock);
            let here = self.screen().scopes();
            match &mut self.overlay {
                Some(Overlay::Help(pager)) => help::draw(&mut canvas, body, pager, &here),
                Some(Overlay::Dialog(dialog)) => dialog.draw(&mut canvas, body),
                Some(Overlay::Search(_)) | None => {}
            }
            self.take_on(std::mem::take(&mut canvas.effects));
            self.draw_footer(&mut canvas, footer.inner(Margin::new(1, 0)));
            self.toast.iter().for_each(|toast| toast.draw(&mut canvas, body));
        }
        self.targets = canvas.targets;
    }

    fn draw_footer(&self, canvas: &mut Canvas<'_>, mut row: Rect) {
        let theme = canvas.theme;
        let hint = |binding: &Binding| -> Vec<Span> {
            vec![span(binding.keys[0].to_string(), theme.key), span(format!(" {}", binding.hint), theme.muted)]
        };
        let in_help = matches!(self.overlay, Some(Overlay::Help(_)));
        let hinted = |binding: &&Binding| !binding.hint.is_empty() && (!in_help || binding.action == Action::Close);
        let always = |binding: &&Binding| matches!(binding.action, Action::Help | Action::Quit);
        let (right, left): (Vec<&Binding>, Vec<&Binding>) = self.active().into_iter().filter(hinted).partition(always);
        for binding in right.into_iter().rev() {
            let place = canvas.line_right(row, hint(binding));
            canvas.target(place, Target::Action(binding.action));
            row.width = row.width.saturating_sub(place.width + 2);
        }
        if let Some(Overlay::Search(words)) = &self.overlay {
            let typed = clip(vec![span("/", theme.key), plain(words)], usize::from(row.width) / 2);
            let place = canvas.line(row, [typed, vec![span(" ", Style::new().reversed())]].concat());
            row = split_left(row, place.width.max(24) + 2).1;
        }
        let gap = if row.width < 100 { 2 } else { 3 };
        for binding in left {
            if width(&hint(binding)) > row.width.into() {
                break;
            }
            let place = canvas.line(row, hint(binding));
            canvas.target(place, Target::Action(binding.action));
            row = split_left(row, place.width + gap).1;
        }
    }
}

impl Toast {
    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = canvas.theme;
        let mut document = Document::new(theme);
        let (mark, style) = if self.until.is_some() { ("✓ ", theme.passed) } else { ("✗ ", theme.rejected) };
        document.entry([span(mark, style)], &self.text, Style::new());
        let widest = document.paras.iter().map(|para| width(&para.body) + 2).max().unwrap_or(0);
        let wide = widest.min(usize::from(area.width) - 8).min(96);
        let high = document.height(wide).min(usize::from(area.height) - 4);
        let (wide, high) = (wide as u16 + 4, high as u16 + 2);
        let place = Rect::new(area.right() - wide - 2, area.bottom() - high - 1, wide, high);
        canvas.clear(place);
        let inner = canvas.frame(place, Frame { style, ..Frame::default() });
        canvas.paras(inner, &document.paras);
    }
}
