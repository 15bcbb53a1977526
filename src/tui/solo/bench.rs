//! The part of a draft or a retro that blocks, which runs off the key path.

use crate::config::Overrides;
use crate::draft::{Drafting, Idea};
use crate::engine::Result;
use crate::git::Repo;
use crate::mission::Question;
use crate::process::Cancel;
use crate::retro;
use crate::store::LogWriter;
use crate::tui::reader::Reader;

pub struct Bench {
    pub repo: Repo,
    pub overrides: Overrides,
    pub log: LogWriter,
    /// Between the first draft and the file.
    pub drafting: Option<Drafting>,
}

/// How a spell of work ends.
pub enum Turn {
    Asks(Vec<Question>),
    /// With what went wrong, if something is there to read all the same.
    Done(Box<Reader>, Option<String>),
}

impl Bench {
    pub fn draft(&mut self, text: String, cancel: &Cancel) -> Result<Turn> {
        let idea = Idea { text, output: None, overrides: self.overrides.clone() };
        let drafting = Drafting::start(&self.repo, idea, cancel, &mut self.log)?;
        self.ask_or_save(drafting, None)
    }

    /// With fewer answers than questions, the rest are left as assumptions.
    pub fn answer(&mut self, answers: Vec<String>) -> Result<Turn> {
        let mut drafting = self.drafting.take().expect("only a draft asks");
        let trouble = drafting.answer(answers, &mut self.log).err();
        self.ask_or_save(drafting, trouble.map(|error| format!("Your answers are listed, but not worked in: {error}")))
    }

    pub fn retro(&mut self, cancel: &Cancel) -> Result<Turn> {
        let retro = retro::hold(&self.repo, None, self.overrides.clone(), cancel, &mut self.log)?;
        let text = retro.markdown();
        Ok(done(Reader::new("Retro", move || Ok(text.clone())), retro.cost, None))
    }

    fn ask_or_save(&mut self, drafting: Drafting, trouble: Option<String>) -> Result<Turn> {
        if !drafting.questions().is_empty() {
            return Ok(Turn::Asks(self.drafting.insert(drafting).questions().to_vec()));
        }
        let saved = drafting.save()?;
        let name = saved.path.strip_prefix(self.repo.root()).unwrap_or(&saved.path).to_string_lossy().into_owned();
        Ok(done(Reader::prd(&name, saved.path), saved.cost, trouble))
    }
}

fn done(mut reader: Reader, cost: Option<String>, trouble: Option<String>) -> Turn {
    reader.aside = cost.unwrap_or_default();
    Turn::Done(Box::new(reader), trouble)
}
