//! `rivals status`: the board as text or JSON.

use std::fmt::Write;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{Exit, inbox, say, say_json, until_exit};
use crate::engine::Session;
use crate::mission::{Item, Mission, Standing, Timestamp, dollars, total_cost};

pub fn show(session: &Session, json: bool) -> Result<Exit> {
    // Asked first, so that "not running" is never said of a journal that is still being written.
    let running = session.is_running();
    let mission = until_exit(session.dir.load()?);
    if json { say_json(&as_json(mission, running)) } else { say(as_text(mission, running, &session.dir.invocation())?) }
}

/// What each item is doing or waiting for, in the order of the items.
fn doings(mission: &Mission, running: bool) -> Vec<String> {
    let (seated, now, zone) = (mission.seated(), Timestamp::now(), TimeZone::system());
    let doing = |item: &Item| match mission.standing(item, &seated, now) {
        Standing::Running(_) | Standing::Due if !running => "stopped".to_owned(),
        standing => standing.describe(mission, &zone),
    };
    mission.items.values().map(doing).collect()
}

pub fn as_json(mission: &Mission, running: bool) -> Value {
    let card = |(item, doing): (&Item, String)| {
        json!({
            "id": item.id(), "title": item.spec.title, "stage": mission.stage(item), "blocked": item.blocked(),
            "rejections": item.track.rejections, "doing": doing, "cost_usd": item.cost_usd,
            "unpriced_runs": item.unpriced_runs,
        })
    };
    let items: Vec<Value> = mission.items.values().zip(doings(mission, running)).map(card).collect();
    json!({
        "mission": mission.id(), "title": mission.title(), "state": mission.phase(), "running": running,
        "paused": mission.paused, "branch": mission.origin.branch, "base": mission.base,
        "final_rejections": mission.review.rejections, "cost_usd": mission.cost_usd,
        "unpriced_runs": mission.unpriced_runs,
        "budget_usd": mission.budget_usd(), "score": mission.score(), "items": items, "inbox": inbox::entries(mission),
    })
}

fn as_text(mission: &Mission, running: bool, rivals: &str) -> Result<String> {
    let engine = match (running, mission.paused) {
        _ if mission.is_over() => "",
        (_, true) => ", paused",
        (true, false) => ", running",
        (false, false) => ", not running",
    };
    let cost = mission.cost_usd.map_or("cost unknown".into(), |usd| {
        format!("{} of {}", total_cost(usd, mission.unpriced_runs), dollars(mission.budget_usd()))
    });
    let mut text = format!("{}: {}{engine}\n", mission.title(), mission.phase());
    let (branch, rejections, cap) = (&mission.origin.branch, mission.review.rejections, mission.rules.final_rejections);
    writeln!(text, "{branch} from {}, {cost}, Stockwell {rejections}/{cap}\n", mission.base.short())?;

    if let Some(score) = mission.score() {
        writeln!(text, "Score: {score}. `{rivals} report` explains it.\n")?;
    }
    let width = mission.items.keys().map(|id| id.len()).max().unwrap_or(0);
    for (item, doing) in mission.items.values().zip(doings(mission, running)) {
        let (id, stage, title) = (item.id(), mission.stage(item).name(), item.spec.title.replace('\n', " "));
        let doing = if doing.is_empty() { doing } else { format!("  ({doing})") };
        writeln!(
            text,
            "{id:<width$}  {stage:<9}  {}/{}  {title}{doing}",
            item.track.rejections, mission.rules.item_rejections
        )?;
    }
    for decision in mission.inbox() {
        write!(text, "\n{}", inbox::headline(decision))?;
    }
    if !mission.open.is_empty() {
        write!(text, "\n`{rivals} inbox` shows the evidence, and how to settle each.")?;
    } else if !running && !mission.is_over() {
        write!(text, "\n`{rivals} resume` carries on.")?;
    }
    Ok(text)
}
