//! `rivals draft`, and with it the running of one agent outside any mission.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};

use crate::support::{Project, Tty, answer, assert_has, with};

const FILE: &str = "prd/gift-cards.md";

pub fn draft() -> Value {
    let criteria = json!([
        {"kind": "positive", "text": "A $20 card takes $20 off a $50 order"},
        {"kind": "negative", "text": "An unknown code is refused"},
    ]);
    json!({
        "title": "Gift cards", "problem": "Shoppers want to give credit.", "assumptions": ["One currency"],
        "requirements": [{"text": "A card pays for an order", "criteria": criteria}], "out_of_scope": ["Refunds"],
    })
}

fn asking() -> Value {
    let questions = json!([
        {"text": "Do cards expire?", "options": ["Never", "After a year"], "recommended": "Never"},
        {"text": "Who issues them?", "options": ["Staff", "Anyone"], "recommended": "Staff"},
    ]);
    with(draft(), json!({"questions": questions}))
}

fn drafting(parts: &[&str]) -> Project {
    let project = Project::new();
    project.crew.first("draft", parts);
    project
}

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.repo.join(path)).unwrap()
}

#[test]
fn with_nobody_to_ask_the_recommendations_become_assumptions_in_a_prd_that_runs() {
    let design = json!({"design": {"purpose": "Pay by card.", "states": ["Empty: \"No card\"\u{1b}[2J"]}});
    let project = drafting(&[&answer(&with(asking(), design))]);
    project.commit(&[("AGENTS.md", "house-style"), (".rivals/memory/notes.md", "money-is-cents")]);
    let said = project.rivals(&["draft", "sell", "gift cards"], 0).stdout;
    assert_has(&said, "It assumes:\n- Do cards expire? → Never\n");
    assert_has(&said, "rivals run prd/gift-cards.md");
    insta::assert_snapshot!(read(&project, FILE), @r#"
    # Gift cards

    > sell gift cards

    ## Problem

    Shoppers want to give credit.

    ## Requirements

    ### R1. A card pays for an order

    - (positive) A $20 card takes $20 off a $50 order
    - (negative) An unknown code is refused

    ## Design brief

    Pay by card.

    ### States

    - Empty: "No card"

    ## Out of scope

    - Refunds

    ## Assumptions

    - Do cards expire? → Never
    - Who issues them? → Staff
    - One currency
    "#);
    let run = &project.crew.runs("draft")[0];
    ["sell gift cards", "house-style", "money-is-cents"].iter().for_each(|part| assert_has(&run.prompt, part));
    project.rivals(&["run", FILE, "--yes"], 0);
    assert_eq!(project.branch(), "rivals/gift-cards");
}

#[test]
fn the_white_space_in_a_criterion_is_kept() {
    let mut exact = draft();
    exact["requirements"][0]["criteria"][0]["text"] = "`a   b` prints:\na\n b".into();
    let project = drafting(&[&answer(&exact)]);
    project.rivals(&["draft", "gift cards"], 0);
    assert_has(&read(&project, FILE), "- (positive) `a   b` prints:\n  a\n   b\n");
}

#[test]
fn the_agent_reads_the_repository_and_cannot_change_the_checkout() {
    let project = Project::new();
    let part = format!("test -f run-tests.sh || exit 1; write here.txt x; write {:?} x; ", project.repo.join("prd.md"));
    project.crew.on("draft", &(part + &answer(&draft())));
    project.rivals(&["draft", "gift cards"], 0);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? prd/\n");
    assert_eq!(project.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main\n");
}

#[test]
fn a_draft_overwrites_nothing_and_bad_input_starts_no_agent() {
    let project = Project::new();
    project.crew.on("draft", &answer(&draft()));
    for (arguments, cause) in [
        (&["draft", "x", "-o", "prd.md"][..], "prd.md exists"),
        (&["draft", "x", "-o", "prd.md/new.md"], "cannot hold the draft"),
        (&["draft", "x", "-o", "new/"], "is not a file's name"),
        (&["draft", " "], "the idea is empty"),
        (&["draft", "x", "--backend", "nobody"], "nobody"),
    ] {
        assert_has(&project.rivals(arguments, 2).stderr, cause);
    }
    assert_eq!(project.crew.order(""), "");
    project.write(FILE, "mine");
    assert_has(&project.rivals(&["draft", "x"], 0).stdout, "Wrote prd/gift-cards-2.md.");
    assert_has(&project.rivals(&["draft", "x", "-o", "docs/my plan.md"], 0).stdout, "rivals run 'docs/my plan.md'");
    assert_eq!(
        (read(&project, FILE), read(&project, "docs/my plan.md")),
        ("mine".into(), read(&project, "prd/gift-cards-2.md"))
    );
}

#[test]
fn a_draft_that_cannot_be_tested_is_sent_back_with_its_flaw_until_the_attempts_run_out() {
    let vague = answer(&with(draft(), json!({"requirements": [{"text": "It is nice"}]})));
    let project = drafting(&["echo it-crashed; exit 1", &vague, &answer(&draft()), &vague, &vague]);
    project.rivals(&["draft", "gift cards"], 0);
    let runs = project.crew.runs("draft");
    assert_has(&runs[1].prompt, "it-crashed");
    assert_has(&runs[2].prompt, "requirement 1 needs a `positive` criterion");
    project.configure("limits.attempts = 2");
    assert_has(&project.rivals(&["draft", "gift cards", "-o", "second.md"], 1).stderr, "Draft used 2 attempts");
    assert!(!project.repo.join("second.md").exists());
}

#[test]
fn an_interrupt_ends_the_agent_and_writes_nothing() {
    let project = drafting(&["raise started; hang"]);
    let mut rivals = project.background(&["draft", "gift cards"]);
    project.until("the agent's start", || project.crew.raised("started"));
    kill_process(Pid::from_child(&rivals), Signal::INT).unwrap();
    assert_eq!(rivals.wait().unwrap().code(), Some(130));
    assert!(test_kill_process(Pid::from_raw(project.crew.runs("draft")[0].pid as i32).unwrap()).is_err());
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn on_a_terminal_the_answers_go_back_to_the_agent_and_into_the_prd() {
    let project = drafting(&[&answer(&asking()), &answer(&with(draft(), json!({"problem": "Revised."})))]);
    let mut tty = Tty::open(&project, &["draft", "gift cards"]);
    tty.see("1) Never  (recommended)").press("2\r").see("Who issues them?").press("Only managers\r").see_restored(0);
    let decisions = "- Do cards expire? → After a year\n- Who issues them? → Only managers\n";
    assert_has(&project.crew.runs("draft")[1].prompt, decisions);
    assert_has(&read(&project, FILE), &format!("## Decisions\n\n{decisions}"));
    assert_has(&read(&project, FILE), "Revised.");
}

#[test]
fn agreeing_with_every_recommendation_costs_no_second_run_and_yes_asks_nothing() {
    let project = drafting(&[&answer(&asking()), &answer(&asking())]);
    Tty::open(&project, &["draft", "gift cards"]).see("1/2").press("\r").see("2/2").press("1\r").see_restored(0);
    assert_has(&read(&project, FILE), "## Decisions\n\n- Do cards expire? → Never\n");
    Tty::open(&project, &["draft", "--yes", "gift cards"]).see("It assumes").see_restored(0);
    assert_eq!(project.crew.order(""), "draft draft");
}

#[test]
fn an_interrupt_at_a_question_keeps_the_draft_and_the_answers_so_far() {
    let project = drafting(&[&answer(&asking())]);
    let mut tty = Tty::open(&project, &["draft", "gift cards"]);
    tty.see("1/2").press("2\r").see("2/2").signal(Signal::INT).see_restored(130);
    assert_has(&read(&project, FILE), "## Answers that overrule anything below\n\n- Do cards expire? → After a year\n");
    assert_has(&read(&project, FILE), "## Assumptions\n\n- Who issues them? → Staff\n");
}

#[test]
fn the_home_screen_takes_an_idea_through_questions_and_the_editor_to_a_mission() {
    let first = format!("echo reading-the-shop; await seen; {}", answer(&asking()));
    let mut project = drafting(&[&first, &answer(&draft())]);
    project.env.insert("EDITOR".into(), "echo my-own-line >>".into());
    let mut tty = Tty::open(&project, &[]);
    tty.see("Start a mission").press("n").see("Your idea").press("gift cards, quickly\r").see("reading-the-shop");
    project.crew.raise("seen");
    tty.see("Do cards expire?").press("j\r").see("✓ After a year").press("jj\r").see("Your answer").press("Managers\r");
    tty.see("Who issues them? → Managers").see(FILE).press("e").see("my-own-line");
    tty.press("\r").see("Start the mission?").press("y").see("needs you");
    assert_has(&project.crew.runs("face")[0].prompt, "> gift cards, quickly");
    assert_has(&project.crew.runs("face")[0].prompt, "my-own-line");
}
