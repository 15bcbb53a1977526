//! A page of Markdown in front of another screen: the report, the stats, a retro's proposal or a drafted PRD.

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::canvas::{Canvas, Target, readable};
use super::dialog::Dialog;
use super::effect::{Effect, Later};
use super::keymap::{Action, Scope};
use super::pager::{Motion, Pager, Query};
use super::screen::{Clock, Screen};
use super::text::{Document, Para, span};
use super::theme::Theme;
use crate::config::read_text;
use crate::engine::PRD_LIMIT;
use crate::report::{self, Report, Stats};
use crate::store::{Archive, MissionDir};

pub struct Reader {
    title: String,
    /// At the right of the title.
    pub aside: String,
    read: Arc<dyn Fn() -> Result<String, String> + Send + Sync>,
    /// It is read again for another theme.
    page: Option<(Theme, Later<Vec<Para>>)>,
    pager: Pager,
    /// The file, if the page is a PRD that can be edited and started.
    prd: Option<PathBuf>,
}

impl Reader {
    pub fn new(title: &str, read: impl Fn() -> Result<String, String> + Send + Sync + 'static) -> Self {
        let (title, aside, read) = (title.to_owned(), String::new(), Arc::new(read));
        Self { title, aside, read, page: None, pager: Pager::default(), prd: None }
    }

    pub fn report(dir: MissionDir) -> Self {
        Self::new("Report", move || {
            let mission = dir.load().map_err(|error| error.to_string())?;
            Ok(report::markdown(&Report::of(&mission, &dir)))
        })
    }

    pub fn stats(archive: Archive) -> Self {
        Self::new("Stats", move || Ok(Stats::of(&archive).markdown()))
    }

    pub fn prd(name: &str, path: PathBuf) -> Self {
        let prd = Some(path.clone());
        Self { prd, ..Self::new(name, move || read_text(&path, PRD_LIMIT).map_err(|error| error.to_string())) }
    }

    pub fn show(self) -> Effect {
        Effect::Front(Some(Box::new(self)))
    }
}

impl Screen for Reader {
    fn scopes(&self) -> Vec<Scope> {
        self.prd.iter().map(|_| Scope::Drafted).chain([Scope::Reading, Scope::Anywhere]).collect()
    }

    fn offers(&self, action: Action) -> bool {
        !matches!(action, Action::Move(Motion::Find(_))) || self.pager.query.is_some()
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        match (action, self.prd.clone()) {
            (Action::Move(motion), _) => self.pager.go(motion),
            (Action::Close, _) if self.pager.query.is_some() => self.search(""),
            // The home screen has a new file to list.
            (Action::Close, Some(_)) => return Some(Effect::Home),
            (Action::Close, None) => return Some(Effect::Front(None)),
            (Action::Open, Some(path)) => return Some(Dialog::launching(&self.title, path)),
            (Action::EditFile, Some(path)) => {
                self.page = None;
                return Some(Effect::EditFile(path));
            }
            _ => {}
        }
        None
    }

    fn scroll(&mut self, _target: &Target, motion: Motion) {
        self.pager.go(motion);
    }

    fn search(&mut self, words: &str) {
        self.pager.search(Query::new(words));
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _clock: &Clock) {
        let theme = canvas.theme;
        if self.page.as_ref().is_none_or(|(painted, _)| painted != theme) {
            let (read, own) = (Arc::clone(&self.read), theme.clone());
            let write = move || {
                let mut document = Document::new(&own);
                match read() {
                    Ok(text) => document.markdown(&text),
                    Err(why) => document.prose(&why, own.rejected),
                }
                document.paras
            };
            self.page = Some((theme.clone(), Later::start(&mut canvas.effects, write)));
        }
        canvas.target(area, Target::Page);
        let place = readable(area);
        let aside = (!self.aside.is_empty()).then(|| span(&self.aside, theme.muted)).into_iter().collect();
        let inner = canvas.panel(place, vec![span(&self.title, theme.strong)], aside, true);
        match self.page.as_ref().and_then(|(_, paras)| paras.get()) {
            Some(paras) => self.pager.draw(canvas, inner, paras),
            None => canvas.line_centred(inner, [span("Reading…", theme.muted)]),
        }
    }
}
