//! `rivals draft` and `rivals retro`, which each run one agent outside any mission. Progress and questions go to
//! stderr, and the result to stdout.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::args::{DraftArgs, SoloArgs};
use super::{Exit, repo, say};
use crate::config::Overrides;
use crate::draft::{Drafting, Idea};
use crate::engine::{self, Unanswered, cancel_on_signal};
use crate::mission::{Activity, Question, Sink};
use crate::process::Cancel;
use crate::retro;
use crate::store::{one_line, plain_text};

/// One line for each tool call.
struct Ticker;

impl Sink for Ticker {
    fn record(&mut self, activity: Activity<'_>) {
        match activity {
            Activity::Call { tool, detail, .. } => {
                tell(&format!("  {:.100}", one_line(&format!("{tool} {detail}"))));
            }
            Activity::Notice(text) => tell(&format!("  {text}")),
            _ => {}
        }
    }
}

impl SoloArgs {
    fn overrides(self) -> Overrides {
        Overrides { backend: self.backend, budget_usd: self.budget, ..Overrides::default() }
    }
}

pub fn retro(mission: Option<&str>, args: SoloArgs) -> Result<Exit> {
    let retro = retro::hold(&repo()?, mission, args.overrides(), &cancel_on_signal()?, &mut Ticker)?;
    tell_cost(retro.cost.as_deref());
    say(retro.markdown())
}

pub fn draft(DraftArgs { idea, output, yes, solo }: DraftArgs) -> Result<Exit> {
    let (cancel, idea) = (cancel_on_signal()?, Idea { text: idea.join(" "), output, overrides: solo.overrides() });
    let mut drafting = Drafting::start(&repo()?, idea, &cancel, &mut Ticker)?;
    let mut interviewed = Ok(());
    if !yes && io::stdin().is_terminal() && io::stderr().is_terminal() {
        interviewed = interview(&mut drafting, &cancel);
    }
    // What was paid for is written, however the interview ended.
    let saved = drafting.save()?;
    tell_cost(saved.cost.as_deref());
    let here = std::env::current_dir().unwrap_or_default();
    let path = saved.path.strip_prefix(here).unwrap_or(&saved.path).to_string_lossy();
    let assumed: String = saved.assumptions.iter().map(|each| format!("- {}\n", one_line(each))).collect();
    let assumed = if assumed.is_empty() { assumed } else { format!("It assumes:\n{assumed}") };
    say(format!("Wrote {path}.\n{assumed}Read it and edit it, then: rivals run {}", shlex::try_quote(&path)?))?;
    interviewed?;
    Ok(Exit::Done)
}

fn interview(drafting: &mut Drafting, cancel: &Cancel) -> engine::Result<()> {
    // A read is not interrupted by a signal, so the lines and the stop each come from a thread.
    let (lines, typed) = mpsc::channel();
    let (stop, stopped) = (lines.clone(), cancel.clone());
    thread::spawn(move || (stopped.sleep(Duration::MAX), stop.send(None)));
    let read_line = || {
        let lines = lines.clone();
        thread::spawn(move || lines.send(io::stdin().lines().next().and_then(Result::ok)));
        typed.recv().ok().flatten()
    };
    while !drafting.questions().is_empty() {
        let count = drafting.questions().len();
        let ask = |(question, number)| ask(question, &format!("{number}/{count}"), read_line);
        let answers: Vec<String> = drafting.questions().iter().zip(1..).map_while(ask).collect();
        drafting.answer(answers, &mut Ticker)?;
    }
    if cancel.is_cancelled() { Err(Unanswered::Stopped.into()) } else { Ok(()) }
}

/// `None` once the person has stopped answering.
fn ask(question: &Question, place: &str, read_line: impl Fn() -> Option<String>) -> Option<String> {
    let (options, recommended) = question.choices();
    tell(&format!("\n{place} {}", question.text));
    for (index, option) in options.iter().enumerate() {
        tell(&format!("  {}) {option}{}", index + 1, if Some(index) == recommended { "  (recommended)" } else { "" }));
    }
    let _ = write!(io::stderr(), "A number, your own words, or enter for the recommendation: ");
    let Some(line) = read_line() else {
        tell("");
        return None;
    };
    let line = line.trim();
    // Where the options are numbers themselves, one that is typed out means itself.
    let spelt = options.iter().position(|option| *option == line);
    let numbered = line.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    let index = if line.is_empty() { recommended } else { spelt.or(numbered) };
    Some(index.and_then(|index| options.get(index)).map_or(line, |option| option.as_str()).to_owned())
}

fn tell_cost(cost: Option<&str>) {
    cost.inspect(|cost| tell(&format!("The agent reported a cost of {cost}.")));
}

fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{}", plain_text(line));
}
