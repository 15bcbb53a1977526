//! The home screen: the repository's missions, and a fuzzy picker of PRDs with what a launch would use.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::canvas::{Canvas, Target, choice, split_bottom, split_left, split_top};
use super::cockpit::{header, summary};
use super::crew;
use super::dialog::Dialog;
use super::effect::{Effect, Later};
use super::issue::IssuePicker;
use super::keymap::{Action, Scope};
use super::pager::{Motion, Pager};
use super::reader::Reader;
use super::screen::{Clock, Screen};
use super::solo::SoloScreen;
use super::text::figures::age;
use super::text::{Document, Fit, Para, Span, folders_and_name, plain, span};
use super::theme::Theme;
use crate::engine::{Launch, Options, Session};
use crate::git::Repo;
use crate::mission::{Mission, Phase};
use crate::store::{Archive, Listed};

/// Any other file can be named by typing its path.
const PRD_KINDS: [&str; 5] = ["*.md", "*.markdown", "*.txt", "*.rst", "*.adoc"];
const PREVIEW_BYTES: u64 = 32 << 10;

/// Labelled lines, or why a launch would be refused.
type LaunchCheck = Result<Vec<(&'static str, String)>, String>;

type Filler = Box<dyn FnOnce(&mut Document<'_>) -> anyhow::Result<()> + Send>;

pub struct Home {
    repo: Repo,
    options: Options,
    missions: Vec<Listed>,
    /// By mission, read as each comes into view.
    glances: HashMap<usize, Later<Result<Glance, String>>>,
    files: Option<Later<Vec<String>>>,
    words: String,
    /// The files that match `words`, best first. None until the files are known.
    prds: Option<Vec<String>>,
    /// Counts through the PRDs, then the missions.
    cursor: usize,
    preview: Option<(Entry, Later<Vec<Para>>)>,
    pager: Pager,
    readiness: Option<(String, Later<LaunchCheck>)>,
}

#[derive(Clone, PartialEq)]
enum Entry {
    Prd(String),
    Mission(usize),
}

struct Glance {
    title: String,
    phase: Phase,
    progress: (usize, usize),
    waiting: usize,
}

impl Home {
    pub fn new(repo: Repo, options: Options) -> Self {
        Self {
            missions: Archive::of(repo.common_dir()).list(),
            repo,
            options,
            glances: HashMap::new(),
            files: None,
            words: String::new(),
            prds: None,
            cursor: 0,
            preview: None,
            pager: Pager::default(),
            readiness: None,
        }
    }

    fn prds(&self) -> &[String] {
        self.prds.as_deref().unwrap_or_default()
    }

    fn entry(&self) -> Option<Entry> {
        match self.cursor.checked_sub(self.prds.as_ref()?.len()) {
            None => Some(Entry::Prd(self.prds()[self.cursor].clone())),
            Some(mission) => (mission < self.missions.len()).then_some(Entry::Mission(mission)),
        }
    }

    fn match_files(&mut self) {
        let Some(files) = self.files.as_ref().and_then(Later::get) else { return };
        let pattern = Pattern::parse(&self.words, CaseMatching::Smart, Normalization::Smart);
        let matches = pattern.match_list(files, &mut Matcher::new(Config::DEFAULT.match_paths()));
        let typed = Some(&self.words).filter(|path| self.repo.root().join(path).is_file());
        let matches = matches.into_iter().map(|(file, _)| file).filter(|file| Some(*file) != typed);
        (self.prds, self.cursor) = (Some(typed.into_iter().chain(matches).cloned().collect()), 0);
    }

    fn readiness_of(&self, prd: &str) -> Option<&LaunchCheck> {
        self.readiness.as_ref().filter(|(checked, _)| checked == prd)?.1.get()
    }

    fn draw_prds(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let (theme, prds) = (canvas.theme, self.prds());
        let filter = (!self.words.is_empty()).then(|| span(format!("/{}", self.words), theme.accent));
        let title = vec![span("Start a mission", theme.strong)];
        let inner = canvas.panel(area, title, filter.into_iter().collect(), self.cursor < prds.len());
        if self.prds.is_some() && prds.is_empty() {
            let mut hint = Document::new(theme);
            hint.prose("No PRD found. Press n to draft one from an idea, or / to type a path.", theme.muted);
            canvas.paras(inner, &hint.paras);
        }
        canvas.list(inner, prds.len(), self.cursor.min(prds.len()), |_, index| {
            let (folders, name) = folders_and_name(&prds[index]);
            choice(
                Para::new([span(folders, theme.muted), plain(name)]).fit(Fit::Clip),
                index,
                index == self.cursor,
                theme,
            )
        });
    }

    fn draw_missions(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock) {
        let (theme, before) = (canvas.theme, self.prds().len());
        let focused = matches!(self.entry(), Some(Entry::Mission(_)));
        let inner = canvas.panel(area, vec![span("Missions", theme.strong)], Vec::new(), focused);
        if self.missions.is_empty() {
            let mut hint = Document::new(theme);
            hint.prose("None yet. `rivals demo` plays one with a scripted crew.", theme.muted);
            canvas.paras(inner, &hint.paras);
        }
        canvas.list(inner, self.missions.len(), self.cursor.saturating_sub(before), |canvas, index| {
            let listed = &self.missions[index];
            let dir = listed.dir.clone();
            let read = move || dir.load().map(|mission| Glance::of(&mission)).map_err(|error| error.to_string());
            let (title, state) =
                match self.glances.entry(index).or_insert_with(|| Later::start(&mut canvas.effects, read)).get() {
                    Some(Ok(glance)) => (glance.title.as_str(), glance.state(theme)),
                    Some(Err(_)) => (listed.dir.id(), vec![span("damaged", theme.rejected)]),
                    None => (listed.origin.as_ref().map_or(listed.dir.id(), |origin| &origin.title), Vec::new()),
                };
            let when = span(format!(" {:>5}", age(listed.started, clock.now)), theme.muted);
            let row = Para::new([plain(title)]).tail([state, vec![when]].concat()).fit(Fit::Clip);
            choice(row, before + index, focused && before + index == self.cursor, theme)
        });
    }

    fn draw_preview(&mut self, canvas: &mut Canvas<'_>, area: Rect, entry: Entry, clock: &Clock) {
        let title = match &entry {
            Entry::Prd(path) => path,
            Entry::Mission(index) => self.missions[*index].dir.id(),
        };
        canvas.target(area, Target::Page);
        let inner = canvas.panel(area, vec![span(title, canvas.theme.strong)], Vec::new(), false);
        if self.preview.as_ref().is_none_or(|(shown, _)| *shown != entry) {
            let (theme, now) = (canvas.theme.clone(), clock.now);
            let fill: Filler = match &entry {
                Entry::Prd(path) => {
                    let path = self.repo.root().join(path);
                    Box::new(move |document| opening_of(&path).map(|text| document.markdown(&text)).map_err(Into::into))
                }
                Entry::Mission(index) => {
                    let dir = self.missions[*index].dir.clone();
                    Box::new(move |document| {
                        dir.load().map(|mission| summary::write(document, &mission, &dir, now)).map_err(Into::into)
                    })
                }
            };
            let write = move || {
                let mut document = Document::new(&theme);
                fill(&mut document).unwrap_or_else(|error| document.prose(&error.to_string(), theme.rejected));
                document.paras
            };
            (self.preview, self.pager) = (Some((entry, Later::start(&mut canvas.effects, write))), Pager::default());
        }
        if let Some(paras) = self.preview.as_ref().and_then(|(_, paras)| paras.get()) {
            self.pager.draw(canvas, inner, paras);
        }
    }

    /// Returns the room that is left above it.
    fn draw_launch(&mut self, canvas: &mut Canvas<'_>, area: Rect, prd: &str) -> Rect {
        // One at a time, so that running down the list leaves no queue behind.
        if self.readiness.as_ref().is_none_or(|(checked, result)| checked != prd && result.get().is_some()) {
            let (repo, path, options) = (self.repo.clone(), self.repo.root().join(prd), self.options.clone());
            let check = move || {
                Launch::prepare(&repo, &path, &options)
                    .map(|launch| launch.summary())
                    .map_err(|error| error.to_string())
            };
            self.readiness = Some((prd.to_owned(), Later::start(&mut canvas.effects, check)));
        }
        let mut document = Document::new(canvas.theme);
        match self.readiness_of(prd) {
            Some(Ok(lines)) => lines.iter().for_each(|(label, text)| document.field(label, text)),
            Some(Err(why)) => document.entry([span("✗ ", canvas.theme.rejected)], why, Style::new()),
            None => document.prose("Checking…", canvas.theme.muted),
        }
        let rows = document.height(usize::from(area.width) - 4);
        let (above, own) = split_bottom(area, (rows.max(4) as u16 + 2).min(area.height * 2 / 3));
        let inner = canvas.panel(own, vec![span("Launch", canvas.theme.strong)], Vec::new(), false);
        canvas.paras(inner, &document.paras);
        above
    }
}

impl Glance {
    fn of(mission: &Mission) -> Self {
        let (title, progress) = (mission.title().to_owned(), header::progress(mission));
        Self { title, phase: mission.phase(), progress, waiting: mission.open.len() }
    }

    fn state(&self, theme: &Theme) -> Vec<Span> {
        let state =
            if self.waiting > 0 { span("● needs you", theme.warning) } else { header::phase(self.phase, theme) };
        vec![state, span(format!(" {}/{}", self.progress.0, self.progress.1), theme.muted)]
    }
}

fn opening_of(path: &std::path::Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(PREVIEW_BYTES).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The checkout's text documents, tracked or not, with the likeliest PRDs first.
fn documents(repo: &Repo) -> Vec<String> {
    let mut files = repo.checkout_files(&PRD_KINDS).unwrap_or_default();
    files.retain(|path| !path.starts_with('.'));
    files.sort_by_cached_key(|path| {
        let named = |words: &[&str]| words.iter().any(|word| path.to_lowercase().contains(word));
        let routine = named(&["readme", "changelog", "licen", "contributing", "agents.md", "claude.md"]);
        (!named(&["prd"]), !named(&["spec", "rfc", "plan"]), routine, path.matches('/').count(), path.clone())
    });
    files
}

impl Screen for Home {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Home, Scope::Anywhere]
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::Open => self.entry().is_some(),
            Action::Cycle(_) => !self.missions.is_empty() && !self.prds().is_empty(),
            Action::Report => matches!(self.entry(), Some(Entry::Mission(_))),
            Action::Stats | Action::Retro => !self.missions.is_empty(),
            Action::Close => !self.words.is_empty(),
            _ => true,
        }
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        let prds = self.prds().len();
        match (action, self.entry()) {
            (Action::Move(motion), _) => self.cursor = motion.in_list(self.cursor, prds + self.missions.len()),
            (Action::Cycle(_), _) => self.cursor = if self.cursor < prds { prds } else { 0 },
            (Action::Close, _) => self.search(""),
            (Action::Draft, _) => return Some(SoloScreen::draft(&self.repo, &self.options.overrides)),
            (Action::FromIssue, _) => return Some(IssuePicker::show(self.repo.clone(), self.options.clone())),
            (Action::Retro, _) => return Some(SoloScreen::retro(&self.repo, &self.options.overrides)),
            (Action::Stats, _) => return Some(Reader::stats(Archive::of(self.repo.common_dir())).show()),
            (Action::Report, Some(Entry::Mission(index))) => {
                return Some(Reader::report(self.missions[index].dir.clone()).show());
            }
            (Action::Open, Some(Entry::Mission(index))) => {
                return Some(Effect::Open(Session { repo: self.repo.clone(), dir: self.missions[index].dir.clone() }));
            }
            (Action::Open, Some(Entry::Prd(path))) => {
                return Some(match self.readiness_of(&path) {
                    Some(Err(why)) => {
                        let refusal = Effect::Warn(why.clone());
                        // The person may mend it and try again.
                        self.readiness = None;
                        refusal
                    }
                    _ => Dialog::launching(&path, self.repo.root().join(&path)),
                });
            }
            _ => {}
        }
        None
    }

    fn click(&mut self, target: &Target) -> Option<Effect> {
        let Target::Choice(index) = target else { return None };
        (std::mem::replace(&mut self.cursor, *index) == *index).then(|| self.act(Action::Open))?
    }

    fn scroll(&mut self, target: &Target, motion: Motion) {
        match target {
            Target::Page => self.pager.go(motion),
            _ => drop(self.act(Action::Move(motion))),
        }
    }

    fn search(&mut self, words: &str) {
        words.clone_into(&mut self.words);
        self.match_files();
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock) {
        let (theme, repo) = (canvas.theme, self.repo.clone());
        self.files.get_or_insert_with(|| Later::start(&mut canvas.effects, move || documents(&repo)));
        if self.prds.is_none() {
            self.match_files();
        }
        let (top, body) = split_top(area, if area.height < 30 { 1 } else { 2 });
        let name = self.repo.root().file_name().unwrap_or_default().to_string_lossy();
        let motto = span("A PRD goes in. A branch that has been argued over comes out.", theme.muted);
        let brand = [span(" rivals ", theme.brand), span(format!("  {name}  "), theme.strong)];
        canvas.line(
            top.inner(Margin::new(1, 0)),
            brand.into_iter().chain((area.width >= 100).then_some(motto)).collect::<Vec<_>>(),
        );

        let (lists, mut side) = split_left(body, (body.width * 9 / 20).min(64));
        let (lists, introductions) =
            split_bottom(lists, if self.missions.len() < 8 && lists.height >= 21 && lists.width >= 40 { 9 } else { 0 });
        let inner = canvas.panel(introductions, vec![span("The crew", theme.strong)], Vec::new(), false);
        canvas.paras(inner, &crew::introductions(theme));
        let (prds, missions) =
            split_bottom(lists, (self.missions.len().max(2) + 2).min(usize::from(lists.height) / 2) as u16);
        self.draw_prds(canvas, prds);
        self.draw_missions(canvas, missions, clock);
        let Some(entry) = self.entry() else { return };
        if let Entry::Prd(path) = &entry {
            side = self.draw_launch(canvas, side, path);
        }
        self.draw_preview(canvas, side, entry, clock);
    }
}
