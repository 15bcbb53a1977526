//! Every key, once. The handler, the footer, the help and the key reference in the docs all read [`KEYMAP`].

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::pager::Direction::{self, Back, Forward};
use super::pager::Motion;
use crate::mission::Action as Verb;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Sideways(Direction),
    /// Through the panes or the tabs.
    Cycle(Direction),
    /// Through the files or the runs.
    Step(Direction),
    Open,
    Close,
    Search,
    Zoom,
    Expand,
    Diff,
    MissionDiff,
    SinceReview,
    Prompt,
    Comment,
    Inbox,
    Rule(Verb),
    EditPlan,
    TakeOver,
    Pick,
    Message,
    Pause,
    Unpause,
    Drop,
    Abandon,
    Resume,
    Summary,
    Report,
    FromIssue,
    /// Whether the plan and the result go back to the issue.
    Post,
    Merge,
    PullRequest,
    ShipLog,
    Stats,
    Sweep,
    Retro,
    Draft,
    /// Leaves the rest of a draft's questions to their recommendations.
    Assume,
    EditFile,
    Home,
    Submit,
    BreakLine,
    NextStage,
    Yes,
    Detach,
    Stop,
    Help,
    NextTheme,
    Repaint,
    Suspend,
    Quit,
}

/// Where a key works. Several scopes can be active at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Home,
    Board,
    Pane,
    Item,
    Inbox,
    Diff,
    Runs,
    Reading,
    Mission,
    Note,
    Writing,
    Asked,
    Drafted,
    Issue,
    Summary,
    Search,
    Confirm,
    Quitting,
    Anywhere,
}

impl Scope {
    pub const ALL: [Self; 19] = [
        Self::Anywhere,
        Self::Mission,
        Self::Board,
        Self::Pane,
        Self::Inbox,
        Self::Item,
        Self::Diff,
        Self::Runs,
        Self::Summary,
        Self::Reading,
        Self::Note,
        Self::Search,
        Self::Home,
        Self::Writing,
        Self::Asked,
        Self::Drafted,
        Self::Issue,
        Self::Confirm,
        Self::Quitting,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Home => "Home",
            Self::Board => "Board",
            Self::Pane => "Panes",
            Self::Item => "Item and inbox tabs",
            Self::Inbox => "Inbox",
            Self::Diff => "Diff",
            Self::Runs => "Runs",
            Self::Reading => "Any text",
            Self::Mission => "In a mission",
            Self::Note => "Note editor",
            Self::Writing => "Writing an idea, an answer or an issue's name",
            Self::Asked => "A draft's questions",
            Self::Issue => "An issue",
            Self::Summary => "Summary",
            Self::Drafted => "A drafted PRD",
            Self::Search => "Search",
            Self::Confirm => "Confirming",
            Self::Quitting => "Quitting while agents run",
            Self::Anywhere => "Anywhere",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub KeyCode, pub KeyModifiers);

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        // Shift is already in the character, or in `BackTab`.
        Self(event.code, event.modifiers - KeyModifiers::SHIFT)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (modifier, name) in [(KeyModifiers::CONTROL, "ctrl+"), (KeyModifiers::ALT, "alt+")] {
            f.write_str(if self.1.contains(modifier) { name } else { "" })?;
        }
        f.write_str(match self.0 {
            KeyCode::Char(character) => return write!(f, "{character}"),
            KeyCode::Up => "↑",
            KeyCode::Down => "↓",
            KeyCode::Left => "←",
            KeyCode::Right => "→",
            KeyCode::Enter => "enter",
            KeyCode::Esc => "esc",
            KeyCode::Tab => "tab",
            KeyCode::BackTab => "shift+tab",
            KeyCode::PageUp => "pgup",
            KeyCode::PageDown => "pgdn",
            KeyCode::Home => "home",
            KeyCode::End => "end",
            other => return write!(f, "{other}"),
        })
    }
}

pub struct Binding {
    pub scope: Scope,
    /// The first is the one that the footer names.
    pub keys: &'static [Key],
    pub action: Action,
    /// For the footer. Without one, the key is only in the help.
    pub hint: &'static str,
    pub help: &'static str,
}

impl Binding {
    pub fn key_names(&self) -> Vec<String> {
        self.keys.iter().map(Key::to_string).collect()
    }
}

const fn bind(scope: Scope, keys: &'static [Key], action: Action, hint: &'static str, help: &'static str) -> Binding {
    Binding { scope, keys, action, hint, help }
}

const fn bare(code: KeyCode) -> Key {
    Key(code, KeyModifiers::NONE)
}

const fn key(character: char) -> Key {
    bare(KeyCode::Char(character))
}

const fn ctrl(character: char) -> Key {
    Key(KeyCode::Char(character), KeyModifiers::CONTROL)
}

const ENTER: Key = bare(KeyCode::Enter);
const ALT_ENTER: Key = Key(KeyCode::Enter, KeyModifiers::ALT);
const ESC: Key = bare(KeyCode::Esc);
const TAB: Key = bare(KeyCode::Tab);
const BACK_TAB: Key = bare(KeyCode::BackTab);
const UP: Key = bare(KeyCode::Up);
const DOWN: Key = bare(KeyCode::Down);
const LEFT: Key = bare(KeyCode::Left);
const RIGHT: Key = bare(KeyCode::Right);

/// Earlier rows win a shared key, and come first in the footer.
#[rustfmt::skip]
pub const KEYMAP: &[Binding] = {
    use {Action as A, Scope as S};
    &[
        bind(S::Quitting, &[key('d')], A::Detach, "detach", "Detach: the agents carry on"),
        bind(S::Quitting, &[key('s'), ctrl('c')], A::Stop, "stop", "Stop the agents, keeping their work"),
        bind(S::Quitting, &[ESC], A::Close, "stay", "Stay"),
        bind(S::Confirm, &[key('y'), ENTER], A::Yes, "yes", "Go ahead"),
        bind(S::Confirm, &[key('n'), ESC, ctrl('c')], A::Close, "no", "Change nothing"),

        bind(S::Note, &[ENTER], A::Submit, "send", "Send"),
        bind(S::Note, &[ALT_ENTER, ctrl('j')], A::BreakLine, "new line", "Break the line"),
        bind(S::Note, &[TAB], A::NextStage, "pick stage", "Pick the stage to go back to"),
        bind(S::Note, &[ESC, ctrl('c')], A::Close, "keep draft", "Close, keeping the draft"),
        bind(S::Writing, &[ENTER], A::Submit, "send", "Send"),
        bind(S::Writing, &[ALT_ENTER, ctrl('j')], A::BreakLine, "new line", "Break the line"),
        bind(S::Writing, &[ESC, ctrl('c')], A::Close, "back", "Back"),
        bind(S::Asked, &[ENTER], A::Pick, "choose", "Choose the marked answer"),
        bind(S::Asked, &[key('a')], A::Assume, "assume the rest", "Take the other recommendations as assumptions"),
        bind(S::Drafted, &[ENTER], A::Open, "start", "Start a mission from it"),
        bind(S::Drafted, &[key('e')], A::EditFile, "edit", "Edit it in your editor"),
        bind(S::Issue, &[ENTER], A::Open, "start", "Start a mission from it"),
        bind(S::Issue, &[TAB], A::Post, "post back", "Post the plan and the result on it, or not"),
        bind(S::Summary, &[key('M')], A::Merge, "merge", "Merge the approved commit, then deploy"),
        bind(S::Summary, &[key('P')], A::PullRequest, "pull request", "Open a pull request; before approval, a draft"),
        bind(S::Summary, &[key('L')], A::ShipLog, "ship log", "What shipping has printed"),
        bind(S::Search, &[ENTER], A::Submit, "done", "Keep the search"),
        bind(S::Search, &[UP], A::Move(Motion::Line(Back)), "", "Up"),
        bind(S::Search, &[DOWN], A::Move(Motion::Line(Forward)), "", "Down"),
        bind(S::Search, &[ESC, ctrl('c')], A::Close, "cancel", "Drop the search"),

        bind(S::Inbox, &[ENTER], A::Pick, "choose", "Choose the marked answer"),
        bind(S::Inbox, &[key('a')], A::Rule(Verb::Approve), "approve", "Approve the plan or the mission"),
        bind(S::Inbox, &[key('r')], A::Rule(Verb::Retry), "retry", "Retry, with a note"),
        bind(S::Inbox, &[key('a')], A::Rule(Verb::Accept), "accept", "Accept as it is, or as recommended"),
        bind(S::Inbox, &[key('s')], A::Rule(Verb::SendBack), "send back", "Send back, with a note"),
        bind(S::Inbox, &[key('e')], A::Rule(Verb::Amend), "amend", "Have Face rewrite or split the item"),
        bind(S::Inbox, &[key('e')], A::EditPlan, "edit", "Edit the plan in your editor"),
        bind(S::Inbox, &[key('t')], A::TakeOver, "take over", "Take the item over in a shell"),
        bind(S::Inbox, &[key('x')], A::Rule(Verb::Drop), "drop", "Drop the blocked item"),

        bind(S::Diff, &[key('c'), ENTER], A::Comment, "comment", "Comment on a line, at the final review"),
        bind(S::Diff, &[key(']')], A::Step(Forward), "next file", "Next file"),
        bind(S::Diff, &[key('[')], A::Step(Back), "", "Previous file"),
        bind(S::Diff, &[key('w')], A::SinceReview, "whole/latest", "Whole, or since the last review"),
        bind(S::Runs, &[key('[')], A::Step(Back), "earlier", "Earlier run"),
        bind(S::Runs, &[key(']')], A::Step(Forward), "later", "Later run"),
        bind(S::Runs, &[key('v')], A::Prompt, "prompt/output", "Show the prompt or the output"),

        bind(S::Home, &[ENTER], A::Open, "open", "Open the mission, or start the PRD"),
        bind(S::Home, &[key('/')], A::Search, "find", "Find a PRD, or type its path"),
        bind(S::Home, &[TAB, BACK_TAB], A::Cycle(Forward), "switch list", "Missions or PRDs"),
        bind(S::Home, &[key('n')], A::Draft, "draft", "Draft a PRD from an idea"),
        bind(S::Home, &[key('#')], A::FromIssue, "issue", "Start from an issue"),
        bind(S::Home, &[key('E')], A::Report, "report", "The mission's report"),
        bind(S::Home, &[key('s')], A::Stats, "stats", "Figures across missions"),
        bind(S::Home, &[key('R')], A::Retro, "retro", "Propose lessons from past missions"),
        bind(S::Mission, &[key('R')], A::Resume, "resume", "Start a stopped mission again"),
        bind(S::Board, &[ENTER], A::Open, "open", "Open the card"),
        bind(S::Mission, &[key('i')], A::Inbox, "inbox", "Inbox, or its next decision"),
        bind(S::Item, &[TAB, RIGHT, key('l')], A::Cycle(Forward), "next tab", "Next tab"),
        bind(S::Item, &[BACK_TAB, LEFT, key('h')], A::Cycle(Back), "", "Previous tab"),
        bind(S::Board, &[TAB], A::Cycle(Forward), "panes", "Next pane"),
        bind(S::Board, &[BACK_TAB], A::Cycle(Back), "", "Previous pane"),
        bind(S::Board, &[LEFT, key('h')], A::Sideways(Back), "", "Left"),
        bind(S::Board, &[RIGHT, key('l')], A::Sideways(Forward), "", "Right"),
        bind(S::Pane, &[key('z')], A::Zoom, "zoom", "Fill the screen, or go back"),
        bind(S::Anywhere, &[ESC], A::Close, "back", "Back"),
        bind(S::Pane, &[key('o')], A::Expand, "expand", "Expand or fold tool calls"),
        bind(S::Mission, &[key('d')], A::Diff, "diff", "The card's diff"),
        bind(S::Mission, &[key('p')], A::Unpause, "unpause", "Carry on after a pause"),
        bind(S::Mission, &[key('m')], A::Message, "message", "Steer the card's agent"),
        bind(S::Mission, &[key('p')], A::Pause, "pause", "Pause: nothing new starts"),
        bind(S::Reading, &[key('/')], A::Search, "search", "Search, or filter the cards"),
        bind(S::Reading, &[key('n')], A::Move(Motion::Find(Forward)), "next match", "Next match"),
        bind(S::Reading, &[key('N')], A::Move(Motion::Find(Back)), "", "Previous match"),
        bind(S::Reading, &[key('y')], A::Move(Motion::Copy), "copy", "Copy what is in view"),
        bind(S::Mission, &[key('D')], A::MissionDiff, "", "The mission's diff"),
        bind(S::Mission, &[key('S')], A::Summary, "summary", "Summary"),
        bind(S::Mission, &[key('E')], A::Report, "report", "The report, with all the evidence"),
        bind(S::Mission, &[key('W')], A::Sweep, "sweep", "Sweep a reviewed mission for bugs"),
        bind(S::Mission, &[key('H')], A::Home, "home", "Home; the agents carry on"),
        bind(S::Mission, &[key('x')], A::Drop, "", "Drop the card's item"),
        bind(S::Mission, &[key('X')], A::Abandon, "", "Abandon the mission"),

        bind(S::Anywhere, &[UP, key('k')], A::Move(Motion::Line(Back)), "", "Up"),
        bind(S::Anywhere, &[DOWN, key('j')], A::Move(Motion::Line(Forward)), "", "Down"),
        bind(S::Anywhere, &[bare(KeyCode::PageUp), ctrl('u')], A::Move(Motion::Page(Back)), "", "A page up"),
        bind(S::Anywhere, &[bare(KeyCode::PageDown), ctrl('d')], A::Move(Motion::Page(Forward)), "", "A page down"),
        bind(S::Anywhere, &[bare(KeyCode::Home), key('g')], A::Move(Motion::Edge(Back)), "", "To the start"),
        bind(S::Anywhere, &[bare(KeyCode::End), key('G')], A::Move(Motion::Edge(Forward)), "", "To the end, and follow"),
        bind(S::Anywhere, &[key('T')], A::NextTheme, "", "Try the next theme"),
        bind(S::Anywhere, &[ctrl('l')], A::Repaint, "", "Repaint"),
        bind(S::Anywhere, &[ctrl('z')], A::Suspend, "", "Suspend; the agents carry on"),
        bind(S::Anywhere, &[key('?')], A::Help, "help", "This list"),
        bind(S::Anywhere, &[key('q'), ctrl('c')], A::Quit, "quit", "Quit"),
    ]
};

pub fn of(scope: Scope) -> impl Iterator<Item = &'static Binding> {
    KEYMAP.iter().filter(move |binding| binding.scope == scope)
}

/// The key that prose names for `action`.
pub fn key_for(action: Action) -> String {
    KEYMAP
        .iter()
        .find(|binding| binding.action == action)
        .map(|binding| binding.keys[0].to_string())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_key() {
        let mut reference = String::from("| Where | Keys | Does |\n| --- | --- | --- |\n");
        for scope in Scope::ALL {
            for (number, binding) in of(scope).enumerate() {
                let place = if number == 0 { scope.title() } else { "" };
                reference += &format!("| {place} | `{}` | {} |\n", binding.key_names().join("` `"), binding.help);
            }
        }
        assert_eq!(reference.lines().count(), KEYMAP.len() + 2, "a scope is missing from Scope::ALL");
        let manual = include_str!("../../docs/tui.md");
        assert!(manual.contains(&format!("\n\n{reference}\n")), "docs/tui.md should hold this table:\n{reference}");
    }
}
