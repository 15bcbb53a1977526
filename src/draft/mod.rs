//! From an idea to a PRD for a person to edit: a first draft, the questions that it raises, and a new file.

mod prd;

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use prd::{Answered, Draft};

use crate::agent::{Part, Prompt};
use crate::config::{Overrides, Settings};
use crate::engine::{Error, Result, Solo, slug};
use crate::git::Repo;
use crate::mission::{Question, Role, Sink, bullets, fenced};
use crate::process::Cancel;

/// After this many rounds of questions, any that are left become assumptions.
const ROUNDS: u32 = 2;

pub struct Idea {
    pub text: String,
    /// Where the PRD goes, in place of `prd/TITLE.md` at the top of the checkout.
    pub output: Option<PathBuf>,
    pub overrides: Overrides,
}

/// There is always a whole draft, so whatever happens next, [`Drafting::save`] has something to write.
pub struct Drafting {
    solo: Solo,
    idea: Idea,
    folder: PathBuf,
    prompt: Prompt,
    draft: Draft,
    decided: Vec<Answered>,
    /// Answers that the draft does not reflect, because the run that was to work them in failed.
    late: Vec<Answered>,
    rounds: u32,
}

pub struct Saved {
    pub path: PathBuf,
    pub assumptions: Vec<String>,
    pub cost: Option<String>,
}

impl Drafting {
    pub fn start(repo: &Repo, idea: Idea, cancel: &Cancel, sink: &mut dyn Sink) -> Result<Self> {
        if idea.text.trim().is_empty() {
            return Err(Error::refused("the idea is empty; say in a sentence or two what you want built"));
        }
        let folder = repo.root().join("prd");
        check_writable(idea.output.as_deref(), &folder)?;
        let settings = Settings::load(repo.root(), idea.overrides.clone())?;
        repo.preflight(None)?;
        let commit = repo.start_commit(None)?;
        let mut solo = Solo::open(repo, settings, Role::Draft, &commit, cancel)?;
        let mut prompt = solo.opening(&commit)?;
        prompt.section(Part::Fact, "The idea", &fenced("text", &idea.text));
        let mut first = prompt.clone();
        first.section(Part::Now, "Now", "Read the repository, and draft the PRD.");
        let draft = solo.ask(&first, Draft::flaw, sink)?;
        Ok(Self { solo, idea, folder, prompt, draft, decided: Vec::new(), late: Vec::new(), rounds: 0 })
    }

    /// What the person may be asked now. Each has a recommendation.
    pub fn questions(&self) -> &[Question] {
        if self.rounds < ROUNDS { &self.draft.questions } else { &[] }
    }

    /// Takes the answers to the first of the [`Drafting::questions`], in order; with too few, no more are
    /// asked. The agent runs again only if one departs from its recommendation. After an error they are still kept.
    pub fn answer(&mut self, answers: Vec<String>, sink: &mut dyn Sink) -> Result<()> {
        let count = answers.len().min(self.draft.questions.len());
        self.rounds = if count < self.draft.questions.len() { ROUNDS } else { self.rounds + 1 };
        for (question, answer) in self.draft.questions.drain(..count).zip(answers) {
            let list = if question.recommended.as_ref() == Some(&answer) { &mut self.decided } else { &mut self.late };
            list.push(Answered { question: question.text, answer });
        }
        if self.late.is_empty() {
            return Ok(());
        }
        let draft = fenced("json", &serde_json::to_string(&self.draft).expect("a draft is plain data"));
        let answers = bullets(self.decided.iter().chain(&self.late).map(Answered::line));
        let last = if self.rounds < ROUNDS { "" } else { " The person will not be asked again." };
        let mut prompt = self.prompt.clone();
        prompt
            .section(Part::Background, "Your draft so far", &draft)
            .section(Part::Now, "The person's answers", &answers)
            .section(Part::Now, "Now", &format!("Work the answers in, and return the whole draft.{last}"));
        self.draft = self.solo.ask(&prompt, Draft::flaw, sink)?;
        self.decided.append(&mut self.late);
        self.draft.questions.retain(|question| self.decided.iter().all(|each| each.question != question.text));
        Ok(())
    }

    /// Writes a new file. If the name has been taken meanwhile, it gets a number.
    pub fn save(&self) -> Result<Saved> {
        let text = self.draft.markdown(&self.idea.text, &self.decided, &self.late);
        let name = Some(slug(&self.draft.title)).filter(|name| !name.is_empty()).unwrap_or_else(|| "draft".into());
        let wanted = self.idea.output.clone().unwrap_or_else(|| self.folder.join(format!("{name}.md")));
        let path = write_new(&wanted, &text).map_err(|error| {
            Error::Failed(format!("cannot write {}: {error}. The draft:\n\n{text}", wanted.display()))
        })?;
        Ok(Saved { path, assumptions: self.draft.assumptions(), cost: self.solo.cost() })
    }
}

/// Refuses, before anything is spent, a place where the PRD could not go.
fn check_writable(output: Option<&Path>, default_folder: &Path) -> Result<()> {
    let refuse =
        |path: &Path, why: &str| Error::Refused(format!("{} {why}; name a new file with --output", path.display()));
    if let Some(path) = output.filter(|path| path.symlink_metadata().is_ok()) {
        return Err(refuse(path, "exists, and a draft overwrites nothing"));
    }
    if let Some(path) =
        output.filter(|path| path.file_name().is_none() || path.as_os_str().to_string_lossy().ends_with('/'))
    {
        return Err(refuse(path, "is not a file's name"));
    }
    let folder = output.and_then(Path::parent).unwrap_or(default_folder);
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest)
        .map(drop)
        .map_err(|error| refuse(nearest, &format!("cannot hold the draft ({error})")))
}

fn write_new(wanted: &Path, text: &str) -> io::Result<PathBuf> {
    wanted.parent().map_or(Ok(()), fs::create_dir_all)?;
    let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
    let extension = wanted.extension().map(|end| format!(".{}", end.to_string_lossy())).unwrap_or_default();
    let (mut path, mut number) = (wanted.to_owned(), 1);
    loop {
        match fs::File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            file => return file?.write_all(text.as_bytes()).map(|()| path),
        }
        path.set_file_name(format!("{stem}-{number}{extension}"));
    }
}
