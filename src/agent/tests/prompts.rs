//! The prompts of real missions, as the rules drive them.

use std::fs;
use std::path::Path;

use crate::agent::{Brief, Materials, Prompt, briefing, role};
use crate::mission::scenario::{Scenario, blocker, failure, item, rejection, rules, spec, spec_after, verdict};
use crate::mission::{
    Action, Area, CheckReport, Command, Confidence, Divergence, Failure, Finding, Finish, Interruption, Judgement,
    Kind, Lane, Lock, LockedFile, Question, Role, Rules, Severity, Step, Unnoticed, Verdict,
};
use crate::process::Mask;

fn materials(folder: &Path) -> Materials<'_> {
    Materials {
        prd: "Widgets, with ```fences``` and {{ braces }}.\n",
        diff: "--- a/src/W1.txt\n+++ b/src/W1.txt\n@@ -0,0 +1 @@\n+done\n",
        since: "@@ -1 +1 @@\n-dine\n+done\n",
        checks: &[("test", "make test")],
        ..Materials::new(folder)
    }
}

fn prompt_with(scenario: &mut Scenario, lane: &Lane, role: Role, materials: &Materials) -> Prompt {
    let task = scenario.reach(lane, Step::Agent(role));
    let brief = Brief::of(&scenario.mission, scenario.mission.task(task));
    briefing::prompt(&brief, materials, &Mask::default()).unwrap()
}

fn prompt(scenario: &mut Scenario, lane: &Lane, role: Role) -> Prompt {
    prompt_with(scenario, lane, role, &materials(Path::new("/nowhere")))
}

/// What follows the standing text in a fresh conversation.
fn task(scenario: &mut Scenario, lane: &Lane, role: Role) -> String {
    prompt(scenario, lane, role).render(None).1
}

fn checked(scenario: &mut Scenario, step: Step, report: CheckReport) {
    let task = scenario.reach(&item("W1"), step);
    scenario.end(task, Finish::Checked(Box::new(report)));
}

fn locked_red(scenario: &mut Scenario) {
    let files = vec![LockedFile { path: "tests/W1.sh".into(), blocks: Vec::new() }];
    let (summary, output) = ("1 new test fails".into(), "FAILED tests/W1.sh".into());
    let lock = Some(Lock { files, tests: Vec::new() });
    checked(scenario, Step::Red, CheckReport { summary, output, lock, ..Default::default() });
}

#[test]
fn the_prompts_of_planning() {
    let mut scenario = Scenario::new(vec![spec("W1"), spec_after("W2", &["W1"])], rules());
    let mut prompts = vec![task(&mut scenario, &Lane::Planning, Role::Face)];
    prompts.push(task(&mut scenario, &Lane::Planning, Role::Sosa));
    let options = vec!["files".to_owned(), "sqlite".to_owned()];
    let questions = vec![Question { text: "Which store?".into(), recommended: Some("files".into()), options }];
    let objection = verdict(Judgement::Reject, vec![blocker(Area::Plan, "Nothing exports.")]);
    scenario.answer(&Lane::Planning, Role::Sosa, Finish::Judged(Verdict { questions, ..objection }));
    prompts.push(task(&mut scenario, &Lane::Planning, Role::Face));
    insta::assert_snapshot!(prompts.concat());
}

#[test]
fn the_prompts_of_an_item_through_a_rejection() {
    let (mut scenario, lane) = (Scenario::of(&["W1", "W2"]), item("W1"));
    let mut prompts = vec![task(&mut scenario, &lane, Role::Murdock)];
    locked_red(&mut scenario);
    let maker = prompt(&mut scenario, &lane, Role::Ba);
    let list = |name: &str| vec![name.to_owned()];
    let (restored, strayed, flaky) = (list("tests/W1.sh"), list("stray.txt"), list("W1::slow"));
    let green = CheckReport { summary: "2 tests pass".into(), restored, strayed, flaky, ..Default::default() };
    checked(&mut scenario, Step::Green, green);
    let unnoticed = vec![Unnoticed { file: "src/W1.txt".into(), line: 3, lines: 2 }];
    checked(&mut scenario, Step::Bite, CheckReport { unnoticed, ..Default::default() });
    let rival = prompt(&mut scenario, &lane, Role::Lynch);
    let minor = Finding { severity: Severity::Minor, ..blocker(Area::Code, "A long name.") };
    let wrong = Finding { file: Some("src/W1.txt".into()), line: Some(1), ..blocker(Area::Code, "It says dine.") };
    scenario.answer(&lane, Role::Lynch, Finish::Judged(verdict(Judgement::Reject, vec![minor, wrong])));
    scenario.command(Command::Message(lane.clone(), "Use cents.".into())).unwrap();
    scenario.answer(&lane, Role::Ba, Finish::Interrupted(Interruption::Stopped));
    prompts.extend([maker.render(None).1, rival.render(None).1]);
    prompts.push(prompt(&mut scenario, &lane, Role::Ba).render(Some(&maker.digests())).1);
    prompts.push(prompt(&mut scenario, &lane, Role::Lynch).render(Some(&rival.digests())).1);
    prompts.push(task(&mut scenario, &lane, Role::Amy));
    insta::assert_snapshot!(prompts.concat());
}

#[test]
fn the_final_reviews_prompt_says_what_was_waived() {
    let mut scenario = Scenario::of(&["W1", "W2"]);
    let mut export = scenario.plan.requirements[0].clone();
    (export.id, export.text) = ("R2".into(), "Widgets export".into());
    scenario.plan.requirements.push(export);
    scenario.plan.items[1].requirements = vec!["R2".into()];
    let minor = Finding { severity: Severity::Minor, ..blocker(Area::Code, "A long name.") };
    scenario.answer(&item("W1"), Role::Lynch, Finish::Judged(verdict(Judgement::Pass, vec![minor])));
    scenario.command(Command::Drop("W2".into())).unwrap();
    insta::assert_snapshot!(task(&mut scenario, &Lane::Review, Role::Stockwell));
}

#[test]
fn face_is_not_asked_to_answer_sosa_again_once_the_plan_is_adopted() {
    let mut scenario = Scenario::of(&["W1"]);
    scenario.answer(&Lane::Review, Role::Stockwell, rejection(Area::Plan));
    let text = task(&mut scenario, &Lane::Planning, Role::Face);
    assert!(text.contains("It is wrong.") && !text.contains("What Sosa says"), "{text}");
}

#[test]
fn the_juror_gets_the_numbered_blockers_and_no_names() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { juror: true, ..rules() });
    scenario.answer(&item("W1"), Role::Lynch, rejection(Area::Code));
    let text = task(&mut scenario, &item("W1"), Role::Juror);
    assert!(
        text.contains("Finding 1: [code] It is wrong.") && text.contains("+done") && !text.contains("Lynch"),
        "{text}"
    );
    let upheld = Confidence { finding: 1, reason: String::new(), confidence: 9 };
    scenario.answer(&item("W1"), Role::Juror, Finish::Ruled(vec![upheld]));
    assert!(task(&mut scenario, &item("W1"), Role::Ba).contains("It is wrong."));
}

#[test]
fn three_identical_failures_demand_another_approach() {
    let (mut scenario, lane) = (Scenario::of(&["W1"]), item("W1"));
    for attempt in 1..=3 {
        let green = scenario.reach(&lane, Step::Green);
        scenario.end(green, failure("The tests fail"));
        let text = task(&mut scenario, &lane, Role::Ba);
        assert!(
            text.contains("green check failed after your last run: The tests fail\n\n```text\nthe end of"),
            "{text}"
        );
        assert_eq!(text.contains("take a different approach"), attempt == 3);
    }
}

#[test]
fn a_conflict_reaches_the_maker_and_then_the_reviewer() {
    let (mut scenario, lane) = (Scenario::of(&["W1"]), item("W1"));
    let land = scenario.reach(&lane, Step::Land);
    let (base, failure) = (scenario.mission.tip.clone(), Failure::new("It conflicts", ""));
    let conflict = Divergence { base, conflicts: vec!["src/shared.txt".into()], in_tests: false, failure };
    scenario.end(land, Finish::Diverged(Box::new(conflict)));
    assert!(task(&mut scenario, &lane, Role::Ba).contains("Conflicts in: `src/shared.txt`"));
    let review = task(&mut scenario, &lane, Role::Lynch);
    assert!(review.contains("neither side's behaviour") && !review.contains("since your last verdict"), "{review}");
}

#[test]
fn a_rival_is_told_what_the_person_overruled() {
    let (mut scenario, lane) = (Scenario::new(vec![spec("W1")], Rules { item_rejections: 2, ..rules() }), item("W1"));
    (0..2).for_each(|_| scenario.answer(&lane, Role::Lynch, rejection(Area::Code)));
    scenario.decide(Kind::Blocked, Action::Accept).unwrap();
    scenario.answer(&lane, Role::Amy, rejection(Area::Code));
    for (lane, role) in [(lane, Role::Lynch), (Lane::Review, Role::Stockwell)] {
        let text = task(&mut scenario, &lane, role);
        assert!(
            text.split_once("person overruled").is_some_and(|(_, rest)| rest.contains("Lynch's rejection")),
            "{text}"
        );
    }
}

#[test]
fn an_override_replaces_the_role_and_leaves_the_facts() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("agents/lynch.md", "{% mine %}"), ("memory/a.md", "For all."), ("memory/amy.md", "For Amy.")];
    for (path, text) in files {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), text).unwrap();
    }
    let materials = Materials { rivals_folder: Some(folder.path()), instructions: "Tabs.", ..materials(folder.path()) };
    let (standing, task) = prompt_with(&mut Scenario::of(&["W1"]), &item("W1"), Role::Lynch, &materials).render(None);
    assert!(standing.starts_with("{% mine %}\n\n# How the crew works"), "{standing}");
    assert!(["# Your verdict", "`make test`", "Tabs.", "For all."].iter().all(|part| standing.contains(part)));
    assert!(!standing.contains("For Amy.") && task.contains("Widget W1"));
}

#[test]
fn a_long_diff_is_cut_and_kept_whole_in_a_file() {
    let (folder, diff) = (tempfile::tempdir().unwrap(), "+a line of the change\n".repeat(100_000));
    let materials = Materials { diff: &diff, ..materials(folder.path()) };
    let text = prompt_with(&mut Scenario::of(&["W1"]), &item("W1"), Role::Lynch, &materials).render(None).1;
    let whole = folder.path().join("change.diff");
    assert!(text.len() < 60_000 && text.contains(&format!("of 100000. The whole is in {}.", whole.display())));
    assert_eq!(fs::read_to_string(whole).unwrap(), diff);
}

#[test]
fn every_task_of_a_random_mission_has_a_prompt_that_opens_with_its_role() {
    let mut prompts = 0;
    for (seed, moves) in (0..150).zip((0..150).step_by(7).cycle()) {
        let mission = Scenario::random(seed, moves).mission;
        for task in mission.running.iter().map(|id| mission.task(*id)).filter(|task| task.step.role().is_some()) {
            let brief = Brief::of(&mission, task);
            let prompt = briefing::prompt(&brief, &materials(Path::new("/nowhere")), &Mask::default()).unwrap();
            assert!(prompt.render(None).0.starts_with(role::built_in(brief.role)));
            assert!(prompt.render(Some(&prompt.digests())).1.contains("## Now"));
            prompts += 1;
        }
    }
    assert!(prompts > 50, "{prompts}");
}
