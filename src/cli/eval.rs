//! `rivals eval`: choosing the cases, and printing how a rival did on them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::args::one_of;
use super::{Exit, repo, say, say_json};
use crate::config::Overrides;
use crate::engine::{self, Error};
use crate::eval::{self, Case, Evaluation, Grade, Graded, RIVALS, Totals};
use crate::mission::{Role, Timestamp, total_cost};

#[derive(Debug, Args)]
pub struct EvalArgs {
    /// Only this rival's cases; may be repeated
    #[arg(long, value_parser = one_of(RIVALS.to_vec(), Role::key))]
    role: Vec<Role>,
    /// The agent CLI to try, in place of each role's own
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// The model to try, in place of each role's own
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only this case; may be repeated
    #[arg(long, value_name = "NAME")]
    case: Vec<String>,
    /// Take the cases from this folder alone
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    /// How many cases run at once
    #[arg(long, short, value_name = "N")]
    jobs: Option<usize>,
    /// Name the cases, and run nothing
    #[arg(long)]
    list: bool,
    /// Start no agent: see that each case's tests pass and its defect shows
    #[arg(long, conflicts_with = "list")]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &EvalArgs) -> Result<Exit> {
    let checkout = repo().map(|repo| repo.root().to_owned()).or_else(|_| std::env::current_dir())?;
    let cases = chosen(eval::load(&checkout, args.cases.as_deref())?, args)?;
    let width = cases.iter().map(|case| case.name.chars().count()).max().unwrap_or(0);
    if args.list {
        return list(&cases, width, args.json);
    }
    let overrides = Overrides { jobs: args.jobs, backend: args.backend.clone(), budget_usd: None };
    let mut evaluation =
        Evaluation { model: args.model.clone(), ..Evaluation::new(&checkout, overrides, engine::cancel_on_signal()?)? };
    if !args.check {
        evaluation.check_backends(&cases)?;
        evaluation.records = Some(records_folder()?);
    }

    let marks = evaluation.run(&cases, |mark| {
        // With nobody left to read the results, no more is spent on them.
        if !args.json && say(row(mark, width)).is_err() {
            evaluation.cancel.cancel();
        }
    });

    let totals = Totals::of(marks.iter());
    let tried = RIVALS.into_iter().filter(|role| marks.iter().any(|mark| mark.role == *role));
    let by_role = tried.map(|role| (role, Totals::of(marks.iter().filter(|mark| mark.role == role))));
    if args.json {
        let roles: indexmap::IndexMap<Role, Totals> = by_role.collect();
        say_json(&json!({"cases": marks, "roles": roles, "total": totals, "folder": evaluation.records}))?;
    } else if let Some(records) = &evaluation.records {
        let rows: Vec<String> = by_role.map(|(role, totals)| summary(role.name(), &totals)).collect();
        say(format!(
            "\n{}\n{}\n\nPrompts and answers: {}",
            rows.join("\n"),
            summary("Total", &totals),
            records.display()
        ))?;
        if args.cases.is_none() {
            say("The built-in cases are model-labelled.")?;
        }
    }
    let flawless = totals.missed + totals.wrongly_rejected + totals.errors == 0 && totals.skipped < marks.len();
    Ok(match (evaluation.cancel.is_cancelled(), flawless) {
        (true, _) => Exit::Stopped,
        (false, true) => Exit::Done,
        (false, false) => Exit::NeedsPerson,
    })
}

fn chosen(mut cases: Vec<Case>, args: &EvalArgs) -> Result<Vec<Case>, Error> {
    if let Some(name) = args.case.iter().find(|name| !cases.iter().any(|case| case.name == **name)) {
        return Err(Error::Refused(format!("there is no case `{name}`; `rivals eval --list` names them")));
    }
    cases.retain(|case| args.role.is_empty() || args.role.contains(&case.role));
    cases.retain(|case| args.case.is_empty() || args.case.contains(&case.name));
    if cases.is_empty() {
        return Err(Error::refused("no case is left to run; check `--role`, `--case` and `--cases`"));
    }
    Ok(cases)
}

fn list(cases: &[Case], width: usize, json: bool) -> Result<Exit> {
    if json {
        let entry = |case: &Case| json!({"case": case.name, "role": case.role, "label": case.label(), "needs": case.needs, "about": case.about});
        return say_json(&cases.iter().map(entry).collect::<Vec<_>>());
    }
    let row = |case: &Case| format!("{:width$}  {:9}  {:6}  {}", case.name, case.role.key(), case.label(), case.about);
    say(cases.iter().map(row).collect::<Vec<_>>().join("\n"))
}

fn records_folder() -> Result<PathBuf> {
    let (parent, started) = (engine::state_folder()?.join("eval"), Timestamp::now().strftime("%Y%m%d-%H%M%S-"));
    let made = std::fs::create_dir_all(&parent)
        .and_then(|()| tempfile::Builder::new().prefix(&started.to_string()).tempdir_in(&parent));
    Ok(made.with_context(|| format!("cannot make a folder in {}", parent.display()))?.keep())
}

fn row(mark: &Graded, width: usize) -> String {
    let used = (mark.runs > 0).then(|| usage(mark.seconds, mark.cost_usd, mark.runs_of_unknown_cost));
    let row = format!("{:width$}  {:16}  {}", mark.case, mark.grade.name(), used.unwrap_or_default());
    let row = row.trim_end().to_owned();
    if matches!(mark.grade, Grade::Passed | Grade::Sound) {
        return row;
    }
    mark.detail.trim().lines().fold(row, |row, line| format!("{row}\n    {line}"))
}

fn summary(name: &str, totals: &Totals) -> String {
    let Totals { defects, clean, caught, missed, wrongly_rejected, errors, skipped, .. } = totals;
    format!(
        "{name:9}  caught {caught} of {defects}, missed {missed}, wrongly rejected {wrongly_rejected} of {clean}, \
         errors {errors}, skipped {skipped}; {}",
        usage(totals.seconds, totals.cost_usd, totals.runs_of_unknown_cost)
    )
}

fn usage(seconds: f64, cost_usd: Option<f64>, runs_of_unknown_cost: u32) -> String {
    let cost = cost_usd.map_or("cost unknown".into(), |usd| total_cost(usd, runs_of_unknown_cost as usize));
    format!("{seconds:.0} s, {cost}")
}
