//! One mission with lifelike words, code and output, stopped at each moment that has a screen.

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, Signature, Time};

use super::Rig;
use crate::mission::scenario::{Scenario, blocker, item, rules, spec_after, verdict};
use crate::mission::*;

pub fn planning() -> Scenario {
    let items = [
        ("W1", "Cart total", "cart", &[][..]),
        ("W2", "Tax rules", "tax", &[]),
        ("W3", "Card form", "card", &[]),
        ("W4", "Coupons", "coupon", &[]),
        ("W5", "Receipt 領収書", "receipt", &["W2"]),
        ("W6", "Tax report", "tax", &[]),
    ];
    let spec = |(id, title, module, after): (&str, &str, &str, &[&str])| ItemSpec {
        title: title.into(),
        objective: format!("`{module}::total` is reached from the checkout."),
        tests: vec![format!("tests/{id}.rs")],
        files: vec![format!("src/{module}.rs")],
        ..spec_after(id, after)
    };
    let mut scenario = Scenario::new(items.map(spec).into(), Rules { yes: false, ..rules() });
    scenario.plan.title = "Checkout flow".into();
    scenario.plan.summary = "Totals are **whole cents**, rounded once for each order.".into();
    scenario.plan.requirements[0].text = "An order is totalled with its tax".into();
    scenario
}

pub fn asking() -> Scenario {
    let question = |text: &str, options: [&str; 2]| Question {
        text: text.into(),
        options: options.map(Into::into).into(),
        recommended: Some(options[1].into()),
    };
    let questions = vec![
        question("Does a coupon apply before tax?", ["After", "Before"]),
        question("How is half a cent rounded?", ["Down", "Up"]),
    ];
    let mut scenario = planning();
    scenario.answer(
        &Lane::Planning,
        Role::Sosa,
        Finish::Judged(Verdict { questions, ..verdict(Judgement::Pass, vec![]) }),
    );
    scenario
}

pub fn planned() -> Scenario {
    let mut scenario = planning();
    scenario.settle();
    scenario
}

fn objection(item: Option<&str>, text: &str) -> Outcome {
    let place = Finding {
        item: item.map(Into::into),
        file: Some("src/tax.rs".into()),
        line: Some(3),
        ..blocker(Area::Code, text)
    };
    let usage = Usage { cost_usd: Some(0.31), ..Usage::default() };
    Outcome { usage, ..Finish::Judged(verdict(Judgement::Reject, vec![place])).into() }
}

/// Works on one item alone until this step is running.
fn advance(scenario: &mut Scenario, id: &str, until: Option<Step>) {
    while let Some(&task) = scenario.mission.items[id].track.running.first()
        && Some(scenario.mission.task(task).step) != until
    {
        scenario.wait(20);
        scenario.end(task, scenario.honest(task));
    }
}

fn reject(scenario: &mut Scenario, id: &str, text: &str) {
    advance(scenario, id, Some(Step::Agent(Role::Lynch)));
    scenario.answer(&item(id), Role::Lynch, objection(None, text));
}

/// W1 has merged, W3 is blocked, W2 is back with B.A. and Murdock has W4.
pub fn building() -> Scenario {
    let mut scenario = planned();
    scenario.decide(Kind::Plan, Action::Approve).unwrap();
    advance(&mut scenario, "W1", None);
    ["accepts an expired card", "accepts month 13", "accepts month 0", "logs the card number"]
        .into_iter()
        .for_each(|text| reject(&mut scenario, "W3", text));
    reject(&mut scenario, "W2", "rounds each line, and the PRD says once for each order");
    scenario.wait(42);
    scenario
}

fn reviewing() -> Scenario {
    let mut scenario = building();
    scenario.decide(Kind::Blocked, Action::Retry).unwrap();
    scenario.reach(&Lane::Review, Step::Agent(Role::Stockwell));
    scenario
}

pub fn reviewed() -> Scenario {
    let mut scenario = reviewing();
    let minor = Finding { severity: Severity::Minor, ..blocker(Area::Code, "The receipt's columns are ragged.") };
    scenario.answer(&Lane::Review, Role::Stockwell, Finish::Judged(verdict(Judgement::Pass, vec![minor])));
    scenario
}

pub fn escalated() -> Scenario {
    let mut scenario = reviewing();
    for _ in 0..2 {
        scenario.answer(&Lane::Review, Role::Stockwell, objection(Some("W2"), "taxes the coupon too"));
    }
    scenario
}

pub fn held() -> Scenario {
    let mut scenario = planning();
    let failure = Failure {
        waivable: vec!["cart::empty".into()],
        ..Failure::new("`cargo test` fails", "test cart::empty ... FAILED\n1 failed")
    };
    scenario.end(scenario.running(&Lane::Baseline, Step::Baseline).unwrap(), Finish::Failed(failure));
    scenario
}

/// The scenario with real commits behind its diffs, and a log and a prompt for each running agent.
pub fn rig(scenario: Scenario) -> Rig {
    let rig = Rig::with_commits(scenario, commits);
    let call = |id: &'static str, tool: &'static str, detail: &'static str| Activity::Call {
        id: id.into(),
        tool: tool.into(),
        detail: detail.into(),
    };
    let result = |id: &'static str, failed, output: &'static str, diff: Option<&'static str>| Activity::Result {
        id: id.into(),
        failed,
        output: output.into(),
        diff: diff.map(Into::into),
    };
    for task in &rig.scenario.mission.running {
        rig.log(
            *task,
            [
                Activity::Thinking("Lines are rounded too early.".into()),
                call("1", "Read", "src/tax.rs"),
                result("1", false, "first line of the file\nsecond line\n", None),
                Activity::Text("Rounding belongs in `total`, ".into()),
                Activity::Text("so it happens **once**.".into()),
                call("2", "Edit", "src/tax.rs"),
                result("2", false, "", Some("--- a/src/tax.rs\n+++ b/src/tax.rs\n@@ -3 +3 @@\n-round(line)\n+line\n")),
                call("3", "Bash", "cargo test"),
                result("3", true, "running 2 tests\ntest rounds_once ... FAILED", None),
                call("4", "Bash", "cargo test rounds_once"),
            ],
        );
        std::fs::write(rig.dir.prompt(*task), "# Your job\n\nMake the tests pass.\n").unwrap();
    }
    rig
}

fn commits(repo: &Repository, scenario: &Scenario) -> Vec<(String, String)> {
    let mission = &scenario.mission;
    let commit = |parent: Option<&str>, files: &[(&str, String)], message: &str| {
        let parent = parent.map(|id| repo.find_commit(id.parse::<Oid>().unwrap()).unwrap());
        let empty = repo.treebuilder(None).unwrap().write().unwrap();
        let mut tree = TreeUpdateBuilder::new();
        for (path, text) in files {
            tree.upsert(*path, repo.blob(text.as_bytes()).unwrap(), FileMode::Blob).unwrap();
        }
        let tree =
            tree.create_updated(repo, &repo.find_tree(parent.as_ref().map_or(empty, git2::Commit::tree_id)).unwrap());
        let who = Signature::new("Test", "test@example.com", &Time::new(0, 0)).unwrap();
        let parents: Vec<_> = parent.iter().collect();
        repo.commit(None, &who, &who, message, &repo.find_tree(tree.unwrap()).unwrap(), &parents).unwrap().to_string()
    };
    let code = |version: u32| {
        format!("/// In cents.\npub fn total(lines: &[u32]) -> u32 {{\n    lines.iter().sum::<u32>() + {version}\n}}\n")
    };
    let test = || "#[test]\nfn an_empty_order_is_free() {\n    assert_eq!(total(&[]), 0);\n}\n".to_owned();
    let mut tip = commit(None, &[("src/tax.rs", code(0))], "Start");
    let mut commits = vec![(mission.origin.base.to_string(), tip.clone())];
    for task in mission
        .feed
        .iter()
        .filter_map(|entry| if let Happening::Ended(id) = entry.what { Some(mission.task(id)) } else { None })
    {
        let (Some(item), Some(outcome)) = (mission.item_in(&task.lane), &task.outcome) else { continue };
        let files = [(&*item.spec.tests[0], test()), (&*item.spec.files[0], code(task.id.0))];
        if let Finish::Landed(landed) = &outcome.finish {
            tip = commit(Some(&tip), &files, &crate::git::with_item_trailer(&item.spec.title, item.id()));
            commits.push((landed.to_string(), tip.clone()));
        } else if let Some(work) = &outcome.work {
            let parent = &commits.iter().find(|(made_up, _)| **made_up == *task.from).unwrap().1;
            let written = if task.step == Step::Agent(Role::Murdock) { &files[..1] } else { &files };
            commits.push((work.to_string(), commit(Some(parent), written, "Checkpoint")));
        }
    }
    commits
}
