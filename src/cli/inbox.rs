//! `rivals inbox`: each open decision, its evidence, and the commands that settle it.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Exit, say, say_json, until_exit};
use crate::engine::Session;
use crate::mission::{Action, Cause, Decision, Hold, Kind, Lane, Mission, Plan, ProposedChecks, Readiness, Role};
use crate::store::MissionDir;

pub fn show(session: &Session, json: bool) -> Result<Exit> {
    let mission = until_exit(session.dir.load()?);
    match json {
        true => say_json(&entries(mission)),
        false if mission.open.is_empty() => say("Nothing needs you."),
        false => say(text(mission, &session.dir)),
    }
}

pub fn entries(mission: &Mission) -> Vec<Value> {
    let entry = |decision: &Decision| {
        json!({
            "id": decision.id.to_string(), "kind": decision.kind(), "item": decision.item(), "reason": decision.reason,
            "actions": decision.actions, "evidence": evidence(mission, decision),
        })
    };
    mission.inbox().map(entry).collect()
}

pub fn headline(decision: &Decision) -> String {
    let item = decision.item().map(|item| format!(" {item}")).unwrap_or_default();
    format!("{} {}{item}: {}", decision.id, decision.kind(), decision.reason)
}

pub fn text(mission: &Mission, dir: &MissionDir) -> String {
    let rivals = dir.invocation();
    let entry = |decision: &Decision| {
        let evidence: String = evidence(mission, decision).lines().map(|line| format!("    {line}\n")).collect();
        let take_over = (decision.kind() == Kind::Blocked).then(|| format!("take-over {}", decision.id));
        let commands = decision.actions.iter().map(|action| command(decision, *action)).chain(take_over);
        let commands: String = commands.map(|command| format!("  {rivals} {command}\n")).collect();
        format!("{}\n{evidence}\n{commands}", headline(decision))
    };
    mission.inbox().map(entry).collect::<Vec<_>>().join("\n")
}

fn command(decision: &Decision, action: Action) -> String {
    let flags = match (action, decision.kind()) {
        (Action::Answer | Action::Amend, _) | (Action::SendBack, Kind::Plan) => " --note TEXT",
        (Action::SendBack, _) if decision.cause == Cause::Held(Hold::NothingBuilt) => " --note TEXT",
        (Action::Retry, _) if decision.cause == Cause::Held(Hold::Step) => " [--note TEXT]",
        (Action::SendBack, _) => " --note TEXT [--item ID]... [--stage STAGE]",
        (Action::Retry, Kind::Blocked) => " [--note TEXT] [--stage STAGE]",
        _ => "",
    };
    format!("decide {} {action}{flags}", decision.id)
}

fn evidence(mission: &Mission, decision: &Decision) -> String {
    let more = match (&decision.cause, &decision.lane) {
        (Cause::Plan { .. }, _) => mission.latest_plan().map(plan).unwrap_or_default(),
        (Cause::Blocked { .. }, Some(lane)) => rounds(mission, lane),
        (Cause::Final | Cause::Escalation, _) => format!("{}{}", score(mission), requirements(mission)),
        (Cause::Held(Hold::Baseline { waivable }), _) if !waivable.is_empty() => {
            format!("`accept` sets aside: {}", waivable.join(", "))
        }
        _ => String::new(),
    };
    format!("{}\n\n{more}", decision.evidence.trim_end()).trim().to_owned()
}

fn plan(plan: &Plan) -> String {
    let mut lines = vec![format!("{}: {}", plan.title, plan.summary)];
    lines.extend(plan.requirements.iter().map(|requirement| format!("{} {}", requirement.id, requirement.text)));
    let proposed = plan.checks.iter().flat_map(ProposedChecks::commands);
    lines.extend(proposed.map(|(name, command)| format!("Proposed {name}: {command}")));
    for item in &plan.items {
        let after: String = item.after.iter().map(|id| format!(", after {id}")).collect();
        lines.push(format!("\n{} {} ({}{after})", item.id, item.title, item.kind.name()));
        lines.extend(item.criteria.iter().map(|c| format!("  {} {}: {}", c.id, c.kind.name(), c.text)));
        lines.push(format!("  in {}", item.scope().collect::<Vec<_>>().join(", ")));
    }
    lines.join("\n")
}

/// Every rejection so far, and where the work is.
fn rounds(mission: &Mission, lane: &Lane) -> String {
    let objections = mission.history(lane).flat_map(|task| {
        let blockers = task.objections().into_iter().filter(|finding| finding.blocks());
        blockers.map(|finding| format!("- {}: {finding}\n", task.step.name()))
    });
    let objections: String = objections.collect();
    let mut text = if objections.is_empty() { objections } else { format!("Every objection so far:\n{objections}") };
    if let Some(item) = mission.item_in(lane).filter(|item| item.work != item.base) {
        text += &format!("The work is kept at {}.", mission.checkpoint_ref(item.id()));
    }
    text
}

fn score(mission: &Mission) -> String {
    let Some(score) = mission.score() else { return String::new() };
    let overrides = if score.gate == Readiness::Ship { "" } else { ", so approving it is recorded as an override" };
    let mut lines = vec![format!("Score: {score}{overrides}")];
    lines.extend(score.reasons.iter().map(|reason| format!("  ! {reason}")));
    for part in &score.parts {
        lines.push(format!("  {} {}/{}", part.name, part.points, part.of));
        lines.extend(part.losses.iter().map(|loss| format!("    {} (-{})", loss.reason, loss.points)));
    }
    lines.join("\n") + "\n\n"
}

fn requirements(mission: &Mission) -> String {
    let verdict = mission.last_verdict(&Lane::Review, Role::Stockwell);
    let lines = mission.delivered().map(|requirement| {
        let entry = verdict.and_then(|verdict| verdict.coverage_of(&requirement.id));
        let mark = entry.map_or("?", |entry| if entry.met { "✓" } else { "✗" });
        format!("{mark} {} {}\n    {}\n", requirement.id, requirement.text, entry.map_or("", |entry| &entry.evidence))
    });
    format!("{}The change: git diff {}..{}", lines.collect::<String>(), mission.base.short(), mission.origin.branch)
}
