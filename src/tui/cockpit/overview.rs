//! What a lane is meant to do and the evidence that it does: an item's criteria, the plan, or the requirements.

use std::collections::HashMap;

use ratatui::style::Style;

use super::changes::Changes;
use super::edits::Edits;
use super::{card, diff, feed};
use crate::mission::{Coverage, Finding, Item, ItemId, ItemSpec, Lane, Mission, Plan, Progress, Role, Step, counted};
use crate::tui::text::{Document, Fit, Para, plain, span, worded};

/// How many files an overview lists; the diff has them all.
const MOST_FILES: usize = 40;

pub fn write(document: &mut Document<'_>, mission: &Mission, lane: &Lane, changes: Option<&Changes>, edits: &Edits) {
    match (lane, mission.item_in(lane)) {
        (_, Some(own)) => item(document, mission, own, changes, edits),
        (Lane::Planning, _) => plan(document, mission),
        (Lane::Review, _) => review(document, mission),
        (Lane::Baseline, _) => {
            document.prose(
                "The checks run on the base first, since red and green mean nothing if they fail there.",
                Style::new(),
            );
            document.gap();
            checks(document, mission);
        }
        (Lane::Sweep, _) => {
            document.prose("A fresh review of the finished mission. Confirmed bugs become items.", Style::new())
        }
        (Lane::Item(_), None) => document.prose("This item is no longer in the plan.", document.theme.muted),
    }
}

fn item(document: &mut Document<'_>, mission: &Mission, item: &Item, changes: Option<&Changes>, edits: &Edits) {
    let (theme, spec, lane) = (document.theme, &item.spec, item.lane());
    document.markdown(&spec.objective);
    document.gap();
    document.push(Para::new(card::gates(item, theme)).lead([span(format!("{:<10}", "Gates"), theme.muted)]));
    document.field("Kind", &kind(spec));
    scope(document, spec, 0);
    document.field("Serves", &spec.requirements.join(", "));
    document.field("Commits", &item.commits.iter().map(|commit| commit.short()).collect::<Vec<_>>().join(", "));
    if item.progress != Progress::Merged && item.work != item.base {
        document.field("Kept at", &mission.checkpoint_ref(item.id()));
    }
    findings(document, "To be answered", &item.track.findings.iter().collect::<Vec<_>>());

    document.heading("Criteria");
    let verdicts = [Role::Lynch, Role::Amy].map(|role| (role, mission.last_verdict(&lane, role)));
    for criterion in &spec.criteria {
        let seen = verdicts.iter().filter_map(|(role, verdict)| Some((*role, (*verdict)?.coverage_of(&criterion.id)?)));
        claim(document, &criterion.id, &criterion.text, criterion.kind.name(), &seen.collect::<Vec<_>>());
    }
    edits.write(document);
    if let Some(changes) = changes.filter(|changes| !changes.files.is_empty()) {
        document.heading("Changed");
        changes.files.iter().take(MOST_FILES).for_each(|file| document.push(diff::listed(file, theme)));
        if let more @ 1.. = changes.files.len().saturating_sub(MOST_FILES) {
            document.prose(&format!("… and {more} more"), theme.muted);
        }
    }
    if !spec.context.trim().is_empty() {
        document.heading("Context");
        document.markdown(&spec.context);
    }
}

/// A criterion or a requirement, with what each rival found.
fn claim(document: &mut Document<'_>, id: &str, text: &str, aside: &str, seen: &[(Role, &Coverage)]) {
    let theme = document.theme;
    let mark = |met| if met { span("✓ ", theme.passed) } else { span("✗ ", theme.rejected) };
    let overall =
        if seen.is_empty() { span("○ ", theme.muted) } else { mark(seen.iter().all(|(_, entry)| entry.met)) };
    let body = [worded(text, Style::new(), theme.code), vec![span(format!("  {aside}"), theme.muted)]].concat();
    document.push(Para::new(body).lead([overall, span(format!("{id} "), theme.strong)]));
    for (role, entry) in seen {
        match role {
            Role::Stockwell => document.quote(2, &entry.evidence),
            _ => document.entry(
                [plain("  "), mark(entry.met), span(format!("{role:<6}"), theme.agent(*role))],
                &entry.evidence,
                theme.muted,
            ),
        }
    }
}

pub fn findings(document: &mut Document<'_>, title: &str, findings: &[&Finding]) {
    if !findings.is_empty() {
        document.heading(title);
        feed::findings(document, findings.iter().copied(), 0);
    }
}

fn kind(spec: &ItemSpec) -> String {
    format!("{} {}", format!("{:?}", spec.size).to_lowercase(), spec.kind.name())
}

fn scope(document: &mut Document<'_>, spec: &ItemSpec, indent: usize) {
    let theme = document.theme;
    let after: Vec<&str> = spec.after.iter().map(|id| &**id).collect();
    let lists = [
        ("Tests", spec.tests.join(", "), theme.code),
        ("Files", spec.files.join(", "), theme.code),
        ("After", after.join(", "), Style::new()),
    ];
    for (label, list, style) in lists {
        document.entry([span(format!("{:indent$}{label:<10}", ""), theme.muted)], &list, style);
    }
}

pub fn plan(document: &mut Document<'_>, mission: &Mission) {
    let theme = document.theme;
    let Some(plan) = mission.latest_plan() else { return document.prose("Face has no plan to show yet.", theme.muted) };
    findings(document, "Sosa's objections", &mission.planning.track.findings.iter().collect::<Vec<_>>());
    document.gap();
    document.markdown(&plan.summary);
    document.gap();
    let waves = waves(plan).into_iter().map(|wave| wave.join(" "));
    document.field("Order", &waves.collect::<Vec<_>>().join("  →  "));
    checks(document, mission);
    document.heading("Requirements");
    for requirement in &plan.requirements {
        document.words([span(format!("{} ", requirement.id), theme.strong)], &requirement.text, Style::new());
    }
    for spec in &plan.items {
        document.gap();
        let title =
            [span(format!("{} ", spec.id), theme.heading.patch(theme.accent)), span(&spec.title, theme.heading)];
        let aside = format!("{} · {}", kind(spec), spec.requirements.join(" "));
        document.push(
            Para::new(title).tail([span(aside.trim_end_matches([' ', '·']), theme.muted)]).fit(Fit::Rule(theme.border)),
        );
        document.words([plain("  ")], &spec.objective, Style::new());
        for criterion in &spec.criteria {
            let lead = [
                span(format!("  {} ", criterion.id), theme.strong),
                span(format!("{:<9}", criterion.kind.name()), theme.muted),
            ];
            document.words(lead, &criterion.text, Style::new());
        }
        scope(document, spec, 2);
    }
}

/// The items in the order they can start: each wave waits for something in the one before.
fn waves(plan: &Plan) -> Vec<Vec<&str>> {
    fn depth<'a>(
        spec: &'a ItemSpec,
        specs: &HashMap<&ItemId, &'a ItemSpec>,
        known: &mut HashMap<&'a ItemId, usize>,
    ) -> usize {
        if let Some(depth) = known.get(&spec.id) {
            return *depth;
        }
        known.insert(&spec.id, 0);
        let earlier = spec.after.iter().filter_map(|id| specs.get(id));
        let deepest = earlier.map(|earlier| depth(earlier, specs, known) + 1).max().unwrap_or(0);
        known.insert(&spec.id, deepest);
        deepest
    }
    let specs = plan.items.iter().map(|spec| (&spec.id, spec)).collect();
    let (mut waves, mut known) = (Vec::<Vec<&str>>::new(), HashMap::new());
    for spec in &plan.items {
        let wave = depth(spec, &specs, &mut known);
        waves.resize(waves.len().max(wave + 1), Vec::new());
        waves[wave].push(&spec.id);
    }
    waves
}

/// The commands that would run, Face's proposals included.
fn checks(document: &mut Document<'_>, mission: &Mission) {
    let Ok(settings) = serde_json::from_value::<crate::config::Settings>(mission.settings.clone()) else { return };
    let settings = settings.with_proposal(mission.latest_plan().and_then(|plan| plan.checks.as_ref()));
    let checks = &settings.checks;
    for (label, command) in
        [("Setup", &checks.setup), ("Format", &checks.format), ("Test", &checks.test), ("Lint", &checks.lint)]
    {
        let label = span(format!("{label:<10}"), document.theme.muted);
        document.entry([label], command.as_deref().unwrap_or_default(), document.theme.code);
    }
}

/// Stockwell's view of the whole: his objections, each requirement with its evidence, and what was let through.
pub fn review(document: &mut Document<'_>, mission: &Mission) {
    let verdict = mission.last_verdict(&Lane::Review, Role::Stockwell);
    let weighed = |task| mission.weighed(task).into_iter().map(|weighed| weighed.finding);
    let objections: Vec<Finding> =
        mission.final_word(Step::Agent(Role::Stockwell)).into_iter().flat_map(weighed).collect();
    findings(
        document,
        "Stockwell's objections",
        &objections.iter().filter(|finding| finding.blocks()).collect::<Vec<_>>(),
    );

    document.heading("Requirements");
    for requirement in mission.plan.iter().flat_map(|plan| &plan.requirements) {
        let serves =
            |item: &&Item| item.progress != Progress::Dropped && item.spec.requirements.contains(&requirement.id);
        let items: Vec<&str> = mission.items.values().filter(serves).map(|item| &**item.id()).collect();
        let aside = match items.len() {
            0 => "waived: its items were dropped".into(),
            1..=8 => items.join(" "),
            many => counted(many, "item"),
        };
        let entry = verdict.and_then(|verdict| verdict.coverage_of(&requirement.id));
        let seen = entry.filter(|_| !items.is_empty()).map(|entry| (Role::Stockwell, entry));
        claim(document, &requirement.id, &requirement.text, &aside, seen.as_slice());
    }
    if let Some(report) = mission.last_report(&Lane::Review, Step::FinalChecks) {
        document.gap();
        document.words(
            [span("✓ ", document.theme.passed)],
            &format!("In a fresh checkout: {}", report.summary),
            Style::new(),
        );
    }

    let of_items = mission.items.values().filter(|item| item.progress == Progress::Merged).flat_map(|item| {
        let tasks = [Role::Lynch, Role::Amy].into_iter().filter_map(|role| mission.last_word(item, Step::Agent(role)));
        tasks.flat_map(weighed).map(|finding| Finding { item: Some(item.id().clone()), ..finding })
    });
    let all: Vec<Finding> = objections.iter().filter(|finding| !finding.blocks()).cloned().chain(of_items).collect();
    let (overruled, minor): (Vec<&Finding>, Vec<&Finding>) = all.iter().partition(|finding| finding.blocks());
    findings(document, "Overruled", &overruled);
    findings(document, "Minor findings", &minor);
}
