//! Memory, the retro, the sweep and the juror.

use serde_json::{Value, json};

use crate::support::{Project, Tty, answer, assert_has, item, plan, with};

/// Cites the first entry of the record that it is shown.
fn proposing(proposal: &Value) -> String {
    let label = r#"label=$(sed -n 's/^\[\([^]]*\)\].*/\1/p' "$record/prompt" | head -n 1)"#;
    format!("{label}\n{}\nanswer \"$(sed \"s|LABEL|$label|g\" \"$RIVALS_VERDICT\")\"", answer(proposal))
}

fn lesson(role: Value, text: &str) -> Value {
    json!({"role": role, "text": text, "runs": ["LABEL"]})
}

fn after_a_rejection() -> Project {
    let project = Project::new();
    project.crew.first("amy", &["reject code loses-a-cent"]);
    project.launch(0);
    project
}

fn branches(project: &Project) -> String {
    project.git(&["branch", "--format=%(refname:short)", "--list", "rivals/retro*"])
}

#[test]
fn a_file_of_lessons_reaches_everyone_unless_it_is_named_after_a_role() {
    let project = Project::new();
    for (name, text) in [("gotchas.md", "for-all"), ("ba.md", "for-ba"), ("ba.money.md", "in-cents"), ("x.txt", "no")] {
        project.write(&format!(".rivals/memory/{name}"), format!("lesson-{text}"));
    }
    project.launch(0);
    for run in project.crew.runs("") {
        let heard = ["for-all", "for-ba", "in-cents", "no"].map(|text| run.prompt.contains(&format!("lesson-{text}")));
        assert_eq!(heard, [true, run.role == "ba", run.role == "ba", false], "{}", run.role);
    }
}

#[test]
fn a_clean_record_yields_no_lessons_and_starts_no_agent() {
    let project = Project::new();
    assert_has(&project.rivals(&["retro"], 2).stderr, "no mission yet");
    project.launch(0);
    project.decide("final", &["approve"]);
    assert_has(&project.rivals(&["retro"], 0).stdout, "Nothing went wrong in 1 mission");
    assert_eq!((project.crew.runs("retro").len(), branches(&project)), (0, String::new()));
}

#[test]
fn lessons_wait_on_a_branch_and_reach_prompts_only_once_a_person_merges_it() {
    let project = after_a_rejection();
    project.commit(&[(".rivals/memory/lessons.md", "# Ours\n- Use floats.\n- Keep this.\n- Use the old API.")]);
    project.write(".rivals/memory/murdock.md", "- Not committed.\n");
    let lessons = [
        lesson(json!("murdock"), "Test a total\nthat does not divide."),
        with(lesson(Value::Null, "Use cents."), json!({"replaces": "Use floats."})),
    ];
    let retire = json!([{"line": "- Use the old API.", "why": "It is gone."}]);
    let proposal =
        json!({"summary": "Rounding.", "lessons": lessons, "retire": retire, "checks": ["Lint for floats."]});
    project.crew.on("retro", &format!("write stray.txt x\n{}", proposing(&proposal)));
    let before = (project.git(&["status", "--porcelain"]), project.git(&["rev-parse", "HEAD"]));

    let said = project.rivals(&["retro"], 0).stdout;
    assert_has(&said, "For Murdock: Test a total that does not divide.\n  - From widgets/");
    assert_has(&said, "git merge rivals/retro");
    assert_eq!((project.git(&["status", "--porcelain"]), project.git(&["rev-parse", "HEAD"])), before);
    let prompt = &project.crew.runs("retro")[0].prompt;
    ["Amy on W1 (Widget W1) rejected (code): loses-a-cent", "- Keep this."]
        .iter()
        .for_each(|part| assert_has(prompt, part));
    let changed = project.git(&["diff", "--name-only", "main", "rivals/retro"]);
    assert_eq!(changed, ".rivals/memory/lessons.md\n.rivals/memory/murdock.2.md\n");
    assert_eq!(
        project.git(&["show", "rivals/retro:.rivals/memory/lessons.md"]),
        "# Ours\n- Keep this.\n- Use cents.\n"
    );

    project.git(&["merge", "-q", "rivals/retro"]);
    project.launch(0);
    let heard = |who| project.crew.runs(who).last().unwrap().prompt.contains("that does not divide");
    assert_eq!((heard("murdock"), heard("ba")), (true, false));
}

#[test]
fn a_lesson_that_cites_nothing_real_or_is_there_already_is_sent_back() {
    let project = after_a_rejection();
    project.write(".rivals/memory/ba.md", "- Use cents.\n");
    let invented = with(lesson(json!("ba"), "use cents."), json!({"runs": ["other/9"], "replaces": "Never said."}));
    let parts =
        [json!({"summary": "", "lessons": [invented]}), json!({"summary": "One accident."})].map(|p| answer(&p));
    project.crew.first("retro", &[&parts[0], &parts[1]]);
    assert_has(&project.rivals(&["retro"], 0).stdout, "One accident.\n\nNo lessons are proposed.");
    for fault in ["cites other/9, which is no label", "lesson 1 is there already", "no committed lesson has the line"] {
        assert_has(&project.crew.runs("retro")[1].prompt, fault);
    }
    assert_eq!(branches(&project), "");
}

#[test]
fn a_bug_that_the_sweep_finds_in_an_approved_mission_passes_every_gate_and_needs_approval_again() {
    let project = Project::new();
    project.crew.first("lynch.W1", &["reject code earlier-verdict"]);
    project.launch(0);
    project.decide("final", &["approve"]);
    let approved = project.git(&["rev-parse", &project.branch()]);
    project.crew.first("sweep", &["reject code second-save-loses-data"]);
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"kind": "bug"}))]));

    project.rivals(&["sweep", "--yes"], 0);
    let sweep = &project.crew.runs("sweep")[0].prompt;
    assert!(sweep.contains("+done 1") && !sweep.contains("earlier-verdict") && !sweep.contains("ran it"), "{sweep}");
    assert_has(&project.crew.runs("face")[1].prompt, "second-save-loses-data");
    assert_eq!((project.crew.order("W2"), project.landings().len()), ("murdock ba lynch amy".into(), 2));
    assert_eq!(project.git(&["rev-parse", &format!("{}~", project.branch())]), approved);
    assert_eq!((project.inbox(), &project.status()["score"]["gate"]), (vec!["final".into()], &json!("SHIP")));

    project.decide("final", &["approve"]);
    assert_has(&project.rivals(&["sweep"], 0).stdout, "The mission is complete");
    assert_eq!(project.crew.runs("stockwell").len(), 2);
}

#[test]
fn a_sweep_that_cannot_run_or_gives_no_verdict_is_no_clean_bill() {
    let project = Project::new();
    project.launch(0);
    project.configure("roles.sweep.backend = 'gone'\nbackends.gone.command = ['/nowhere/agent']");
    assert_has(&project.rivals(&["sweep"], 2).stderr, "/nowhere/agent");
    project.configure("limits.attempts = 2");
    project.crew.on("sweep", "exit 1");
    assert_has(&project.rivals(&["sweep"], 1).stderr, "nothing was reviewed");
    assert_eq!((project.crew.runs("sweep").len(), project.inbox()), (2, vec!["final".into()]));
}

#[test]
fn the_juror_saves_a_round_on_a_false_alarm_and_a_blocker_with_no_ruling_stands() {
    let project = Project::new();
    project.configure("juror.enabled = true\nlimits.attempts = 1");
    project.crew.on("lynch", "reject code false-alarm");
    project.crew.first("amy", &["reject code real-bug"]);
    let doubt = answer(&json!({"rulings": [{"finding": 1, "reason": "a guard refutes it", "confidence": 3}]}));
    project.crew.first("juror", &[&doubt, "exit 1", &doubt]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch juror amy juror ba lynch juror amy");
    assert_eq!(project.card("W1")["rejections"], 1);
    let prompt = &project.crew.runs("juror")[0].prompt;
    assert!(prompt.contains("Finding 1: [code, W1] false-alarm") && !prompt.contains("lynch run"), "{prompt}");
    let report = project.rivals(&["report"], 0).stdout;
    assert_has(&report, "## Minor findings\n\n- Lynch on W1: false-alarm\n  - Juror, 3/10: a guard refutes it\n\n");
}

#[test]
fn the_home_screen_holds_a_retro_and_a_finished_mission_can_be_swept() {
    let project = after_a_rejection();
    project.decide("final", &["approve"]);
    project
        .crew
        .on("retro", &proposing(&json!({"summary": "Rounding.", "lessons": [lesson(json!("ba"), "Use cents.")]})));
    let mut tty = Tty::open(&project, &[]);
    tty.see("Start a mission").press("R").see("Hold a retro?").press("y").see("For B.A.: Use cents.");
    assert_eq!(branches(&project), "rivals/retro\n");
    tty.press("\x1b").see("Start a mission").see("prd.md").press("\t\r").see("SHIP  95/100").see("sweep");
    tty.press("W").see("Sweep the mission?").press("y").see("The sweep found no bug");
    assert_eq!(project.crew.runs("sweep").len(), 1);
}

#[test]
fn a_rejection_that_is_asked_for_again_keeps_its_findings() {
    let project = Project::new();
    project.configure("juror.enabled = true");
    let blocker = json!({"severity": "blocker", "area": "code", "text": "rounds-twice"});
    project.crew.first("lynch", &[&answer(&json!({"outcome": "reject", "summary": "No.", "findings": [blocker]}))]);
    project.launch(0);
    assert_has(&project.crew.runs("lynch")[1].prompt, "rounds-twice");
}
