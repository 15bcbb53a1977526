//! Starting from an issue: its reference, then its text as the crew will get it, with what the launch would use.

use crossterm::event::Event;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::canvas::{Canvas, Target, centred, readable, split_bottom};
use super::dialog::Dialog;
use super::editor::Editor;
use super::effect::{Effect, Later};
use super::keymap::{Action, Scope};
use super::pager::{Motion, Pager, Query};
use super::screen::{Clock, Screen};
use super::text::{Document, Para, span};
use super::theme::Theme;
use crate::engine::{Launch, Options, Prd};
use crate::git::Repo;

const INVITATION: &str = "The issue's text becomes the PRD, and you read it before anything starts. It comes from GitHub \
                          through gh, or from the command in [tracker] fetch.";

pub struct IssuePicker {
    repo: Repo,
    options: Options,
    reference: Editor,
    fetch: Option<Later<Result<Fetched, String>>>,
    /// The issue's text, and the theme that it is in.
    page: Option<(Theme, Vec<Para>)>,
    pager: Pager,
    post: bool,
}

struct Fetched {
    prd: Prd,
    launch: Vec<(&'static str, String)>,
}

impl IssuePicker {
    pub fn show(repo: Repo, options: Options) -> Effect {
        let (reference, pager) = (Editor::new(""), Pager::default());
        Effect::Front(Some(Box::new(Self { repo, options, reference, fetch: None, page: None, pager, post: false })))
    }

    fn fetched(&self) -> Option<&Fetched> {
        self.fetch.as_ref()?.get()?.as_ref().ok()
    }

    fn start_fetching(&mut self) -> Option<Effect> {
        let (repo, options, reference) = (self.repo.clone(), self.options.clone(), self.reference.text());
        let fetch = move || {
            let prd = Prd::fetch(&repo, &reference, &options)?;
            crate::engine::Result::Ok(Fetched {
                launch: Launch::with_prd(&repo, prd.clone(), &options)?.summary(),
                prd,
            })
        };
        let mut effects = Vec::new();
        self.fetch = Some(Later::start(&mut effects, move || fetch().map_err(|error| error.to_string())));
        (self.page, self.pager) = (None, Pager::default());
        effects.pop()
    }

    fn draw_question(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock) {
        let (theme, wide) = (canvas.theme, usize::from(area.width).min(80));
        let mut document = Document::new(theme);
        document.prose(INVITATION, theme.muted);
        let (text, field) = split_bottom(centred(area, wide, document.height(wide - 4) + 4), 3);
        canvas.paras(text.inner(Margin::new(2, 0)), &document.paras);
        let busy = self.fetch.iter().map(|_| span(format!("{} reading", clock.spinner()), theme.accent)).collect();
        let inner = canvas.panel(field, vec![span("Start from an issue", theme.strong)], busy, true);
        self.reference.draw(canvas, inner, "12, owner/repo#12, its address, or your tracker's key");
    }
}

impl Screen for IssuePicker {
    fn scopes(&self) -> Vec<Scope> {
        if self.fetched().is_some() {
            vec![Scope::Issue, Scope::Reading, Scope::Anywhere]
        } else {
            vec![Scope::Writing]
        }
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::BreakLine => false,
            Action::Submit => self.fetch.is_none(),
            Action::Move(Motion::Find(_)) => self.pager.query.is_some(),
            _ => true,
        }
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Submit => return self.start_fetching(),
            Action::Move(motion) => self.pager.go(motion),
            Action::Post => self.post = !self.post,
            Action::Close if self.pager.query.is_some() => self.search(""),
            Action::Close if self.fetch.is_some() => self.fetch = None,
            Action::Close => return Some(Effect::Front(None)),
            Action::Open => {
                let prd = self.fetched()?.prd.clone();
                let posts = if self.post { " The plan and the result are posted on it." } else { "" };
                let text = format!("The crew sets to work on {}, on a branch of its own.{posts}", prd.source);
                return Some(Dialog::confirm("Start the mission?", text, Effect::LaunchIssue { prd, post: self.post }));
            }
            _ => {}
        }
        None
    }

    fn scroll(&mut self, _target: &Target, motion: Motion) {
        self.pager.go(motion);
    }

    fn type_in(&mut self, event: &Event) {
        match event {
            _ if self.fetch.is_some() => {}
            Event::Paste(text) => self.reference.type_in(&Event::Paste(text.trim().to_owned())),
            other => self.reference.type_in(other),
        }
    }

    fn search(&mut self, words: &str) {
        self.pager.search(Query::new(words));
    }

    fn catch_up(&mut self) -> Vec<Effect> {
        let Some(Err(why)) = self.fetch.as_ref().and_then(Later::get) else { return Vec::new() };
        let warning = Effect::Warn(why.clone());
        self.fetch = None;
        vec![warning]
    }

    fn ticks(&self) -> bool {
        self.fetch.is_some() && self.fetched().is_none()
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock) {
        let Some(Ok(Fetched { prd, launch })) = self.fetch.as_ref().and_then(Later::get) else {
            return self.draw_question(canvas, area, clock);
        };
        let (theme, wide) = (canvas.theme, usize::from(readable(area).width));
        let mut document = Document::new(theme);
        let posts = if self.post { "the plan and the result will be posted on the issue" } else { "nothing is posted" };
        document.field("Comments", posts);
        launch.iter().for_each(|(label, text)| document.field(label, text));
        let rows = document.height(wide - 4);
        let (above, below) = split_bottom(readable(area), (rows as u16 + 2).min(area.height / 2));
        let inner = canvas.panel(below, vec![span("Launch", theme.strong)], Vec::new(), false);
        canvas.paras(inner, &document.paras);

        canvas.target(above, Target::Page);
        let inner = canvas.panel(above, vec![span(&prd.source, theme.strong)], Vec::new(), true);
        self.page.take_if(|(painted, _)| painted != theme);
        let (_, paras) = self.page.get_or_insert_with(|| {
            // Not as Markdown, which would hide a comment that the agents still read.
            let mut document = Document::new(theme);
            document.prose(&prd.text, Style::new());
            (theme.clone(), document.paras)
        });
        self.pager.draw(canvas, inner, &*paras);
    }
}
