//! A decision's first page: the reason, then all that is needed to settle it. One function for each kind.

use ratatui::style::Style;

use super::feed::{self, Depth, Thread};
use super::{Scene, overview};
use crate::mission::{self, Action as Verb, Cause, Comment, Decision, Hold, Mission, Overrule, Progress};
use crate::tui::canvas::Target;
use crate::tui::keymap::{Action, key_for};
use crate::tui::text::{Document, Para, plain, span};

pub fn write(
    document: &mut Document<'_>,
    scene: Scene<'_>,
    decision: &Decision,
    thread: &Thread,
    comments: &[Comment],
) {
    let (theme, mission) = (document.theme, scene.mission);
    let mark = match decision.cause {
        Cause::Final | Cause::Plan { contested: false } => span("✓ ", theme.passed),
        _ => span("● ", theme.warning),
    };
    document.words([mark], &decision.reason, theme.strong);
    match &decision.cause {
        Cause::Questions(_) => {}
        Cause::Plan { .. } => {
            document.entry([span("! ", theme.warning)], &mission.ui_work_lacks(), theme.warning);
            overview::plan(document, mission);
        }
        Cause::Blocked { .. } => {
            let findings = decision.lane.as_ref().and_then(|lane| mission.track(lane)).map(|track| &track.findings);
            let findings = findings
                .filter(|_| !matches!(decision.cause, Cause::Blocked { counter: mission::Counter::Attempts, .. }));
            document.gap();
            match findings.filter(|findings| !findings.is_empty()) {
                Some(findings) => feed::findings(document, findings, 2),
                None => document.quote(2, &decision.evidence),
            }
            ways_out(document, mission, decision);
            decision.lane.iter().for_each(|lane| super::screenshots::write(document, scene, lane));
            thread.rounds(document, scene, Depth::Sides);
        }
        Cause::Final | Cause::Escalation => {
            mission.score().inspect(|score| super::score::write(document, score));
            if decision.cause == Cause::Final && mission.overrides(decision, Verb::Approve) {
                document.push(Para::new([span("Approving is recorded as an override.", document.theme.warning)]));
            }
            your_comments(document, comments);
            overview::review(document, mission);
            super::screenshots::write(document, scene, &mission::Lane::Review);
            ways_out(document, mission, decision);
        }
        Cause::Held(_) => {
            ways_out(document, mission, decision);
            if !decision.evidence.trim().is_empty() {
                document.heading("Evidence");
                document.prose(&decision.evidence, Style::new());
            }
        }
    }
}

fn your_comments(document: &mut Document<'_>, comments: &[Comment]) {
    if !comments.is_empty() {
        document.heading("Your comments, not sent yet");
    }
    for comment in comments {
        let to = span(format!("→ {} ", comment.item.as_deref().unwrap_or("Face")), document.theme.person);
        let place = span(format!("{}:{} ", comment.file, comment.line), document.theme.code);
        document.push(Para::new([place, plain(&comment.text)]).lead([to]));
    }
}

fn ways_out(document: &mut Document<'_>, mission: &Mission, decision: &Decision) {
    let theme = document.theme;
    document.heading("What you can do");
    let rulings = decision
        .actions
        .iter()
        .map(|action| (Action::Rule(*action), action.name(), consequence(mission, decision, *action)));
    let other = match decision.cause {
        Cause::Blocked { .. } => {
            Some((Action::TakeOver, "take over", "Fix it yourself in a shell, then hand it back.".into()))
        }
        Cause::Final | Cause::Escalation => {
            Some((Action::Diff, "diff", "Read the diff, and comment on its lines.".into()))
        }
        _ => None,
    };
    for (action, name, does) in rulings.chain(other) {
        let lead = [span(format!("{} ", key_for(action)), theme.key), plain(format!("{:<11}", name.replace('-', " ")))];
        document.push(Para { target: Some(Target::Action(action)), ..Para::new([span(does, theme.muted)]).lead(lead) });
    }
}

/// What an action would do, in a sentence.
pub fn consequence(mission: &Mission, decision: &Decision, action: Verb) -> String {
    match (&decision.cause, action) {
        (Cause::Blocked { headed, .. }, Verb::Retry) => format!("Back to {}, with your note.", headed.name()),
        (Cause::Blocked { overrule: Some(Overrule::Rivals(rivals)), .. }, Verb::Accept) => {
            let rivals: Vec<&str> = rivals.iter().map(|rival| rival.name()).collect();
            format!("Overrule {}. Later stages still run.", rivals.join(" and "))
        }
        (Cause::Blocked { overrule: Some(Overrule::Alarms { alarms, .. }), .. }, Verb::Accept)
        | (Cause::Held(Hold::Baseline { waivable: alarms }), Verb::Accept)
            if !alarms.is_empty() =>
        {
            let more = if alarms.len() > 5 { format!(" and {} more", alarms.len() - 5) } else { String::new() };
            format!("Carry on, setting aside: {}{more}.", alarms[..alarms.len().min(5)].join(", "))
        }
        (Cause::Held(Hold::Baseline { .. }), Verb::Retry) => {
            "Take the base afresh, so a fix that you commit counts.".into()
        }
        (Cause::Held(Hold::Budget), Verb::Retry) => "Grant as much again.".into(),
        (Cause::Held(Hold::Backend(name)), Verb::Retry) => format!("Try {name} again, once you have seen to it."),
        (Cause::Final, Verb::Approve) => {
            let doubted = mission.score().filter(|score| score.gate != mission::Readiness::Ship);
            let though = doubted.map(|score| format!(", though the gate says {}", score.gate)).unwrap_or_default();
            format!("Complete the mission{though}. The work stays on {}.", mission.origin.branch)
        }
        (Cause::Escalation, Verb::Approve) => "Complete the mission over Stockwell's objections.".into(),
        (Cause::Plan { .. }, Verb::Approve) => "Build this plan over Sosa's objections.".into(),
        (_, Verb::Drop) => decision.item().map(|item| dropping(mission, item)).unwrap_or_default(),
        (_, Verb::Amend) => "Face rewrites or splits the item from your note.".into(),
        (_, Verb::SendBack) => "Say what is wrong or missing.".into(),
        (_, Verb::Retry) => "Try again, with the settings read afresh.".into(),
        (_, Verb::Accept | Verb::Approve | Verb::Answer) => "Carry on as things stand.".into(),
    }
}

pub fn dropping(mission: &Mission, id: &mission::ItemId) -> String {
    if mission.items.get(id).is_some_and(|item| !item.commits.is_empty()) {
        return "Give up the rework. What has merged stays.".into();
    }
    let waits = |item: &&mission::Item| item.progress == Progress::Open && item.spec.after.contains(id);
    let waiting: Vec<&str> = mission.items.values().filter(waits).map(|item| &**item.id()).collect();
    match waiting.is_empty() {
        true => "Leave it out. Its work is kept.".into(),
        false => format!("Leave it out, with {} and all that follows. The work is kept.", waiting.join(", ")),
    }
}
