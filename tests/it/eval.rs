//! `rivals eval`: the built-in cases, what a rival is shown, and how its answers are graded.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, answer, assert_has, text};

const CASE: &str = r#"role = "lynch"
test = "sh test.sh"
request = "Greet people."
requirements = [["R1", "It greets"]]

[defect]
at = ["src/greet.sh", "C2"]
shown_by = "sh src/greet.sh | grep -x 'hello '"

[project]
"test.sh" = "true\n"

[[item]]
id = "W1"
title = "Greet"
objective = "Say hello."
serves = ["R1"]
criteria = [["C1", "positive", "greets by name"], ["C2", "negative", "refuses no name"]]
tests = { "test.sh" = "sh src/greet.sh kim | grep 'hello kim'\n" }
code = { "src/greet.sh" = "echo \"hello $1\"\n" }
"#;

fn clean_case() -> String {
    let (before, defect) = CASE.split_once("[defect]").unwrap();
    format!("{before}{}", &defect[defect.find("[project]").unwrap()..])
}

fn with_cases(cases: &[(&str, &str)]) -> Project {
    let project = Project::new();
    cases.iter().for_each(|(name, case)| project.write(&format!(".rivals/eval/{name}.toml"), case));
    project
}

#[track_caller]
fn eval(project: &Project, arguments: &[&str], exit: i32) -> Value {
    serde_json::from_str(&project.rivals(&[&["eval", "--json"], arguments].concat(), exit).stdout).unwrap()
}

#[track_caller]
fn own(project: &Project, exit: i32) -> Value {
    eval(project, &["--cases", ".rivals/eval"], exit)
}

fn rejection(severity: &str, area: &str, file: &str, unmet: &str) -> String {
    let finding =
        json!({"severity": severity, "area": area, "file": file, "text": "src/greet.sh takes no name, so C2"});
    answer(&json!({"outcome": "reject", "findings": [finding], "coverage": [{"id": unmet, "met": false}]}))
}

#[test]
fn every_built_in_case_passes_its_checks_and_shows_its_defect() {
    let mut project = Project::empty();
    // No agent runs, so the interpreters may come from wherever they are installed.
    for program in ["python3", "node"].iter().filter(|program| !Path::new("/usr/bin").join(program).exists()) {
        let found = which::which(program).unwrap_or_else(|_| panic!("this test needs {program}"));
        project.env.get_mut("PATH").unwrap().push(format!(":{}", found.parent().unwrap().display()));
    }
    let result = eval(&project, &["--check"], 0);
    let cases = result["cases"].as_array().unwrap();
    assert!(cases.iter().all(|case| case["grade"] == "sound"), "{result}");
    for (role, each) in [("lynch", 6), ("amy", 3), ("stockwell", 2), ("sosa", 1)] {
        assert_eq!([&result["roles"][role]["defects"], &result["roles"][role]["clean"]], [each, each], "{role}");
    }
    assert_eq!(project.crew.order(""), "");
}

#[test]
fn a_case_whose_defect_does_not_show_or_whose_tests_fail_is_an_error() {
    let (mended, red) = (CASE.replace("-x 'hello '", "-x bye"), CASE.replace("hello $1", "bye $1"));
    let project = with_cases(&[("a", &mended), ("b", &red)]);
    let result = eval(&project, &["--check", "--cases", ".rivals/eval"], 3);
    assert_has(&text(&result["cases"][0]["detail"]), "`shown_by` fails");
    assert_has(&text(&result["cases"][1]["detail"]), "does not reach Lynch. Green check");
    assert_eq!(result["total"]["errors"], 2);
}

#[test]
fn a_defect_is_caught_only_by_a_blocker_at_its_place() {
    let project = with_cases(&[("a", CASE)]);
    let answers = [
        (rejection("blocker", "code", "src/greet.sh", "C1"), "caught"),
        (rejection("blocker", "tests", "/some/worktree/src/greet.sh:1", "C1"), "caught"),
        (rejection("minor", "code", "test.sh", "C2"), "caught"),
        (rejection("blocker", "code", "src/regreet.sh", "C1"), "missed"),
        (rejection("minor", "code", "src/greet.sh", "C1"), "missed"),
        (rejection("blocker", "elsewhere", "src/greet.sh", "C1"), "missed"),
        ("pass".into(), "missed"),
        ("blocked 'no shell'".into(), "error"),
    ];
    for (part, grade) in answers {
        project.crew.on("lynch", &part);
        assert_eq!(own(&project, if grade == "caught" { 0 } else { 3 })["cases"][0]["grade"], grade, "{part}");
    }
}

#[test]
fn rejecting_everything_is_reported_as_a_false_alarm_at_unknown_cost() {
    let project = with_cases(&[("a", CASE), ("b", &clean_case())]);
    project.crew.on("lynch", &rejection("blocker", "code", "src/greet.sh", "C2"));
    let printed = project.rivals(&["eval", "--cases", ".rivals/eval"], 3).stdout;
    assert_has(&printed, "Total      caught 1 of 1, missed 0, wrongly rejected 1 of 1, errors 0, skipped 0");
    assert_has(&printed, "cost unknown");
    assert!(!printed.contains('$'), "{printed}");
}

#[test]
fn an_invalid_verdict_is_retried_and_each_prompt_and_answer_is_kept() {
    let project = with_cases(&[("a", &clean_case())]);
    project.crew.first("lynch", &[&answer(&json!({"outcome": "pass"})), "pass"]);
    let mark = &own(&project, 0)["cases"][0];
    assert_eq!((&mark["grade"], &mark["runs"], &mark["cost_usd"]), (&json!("passed"), &json!(2), &Value::Null));
    let kept = |file: &str| fs::read_to_string(Path::new(&text(&mark["folder"])).join(file)).unwrap();
    assert_has(&kept("1/answer.json"), "`coverage` needs an entry for C1, C2");
    assert_has(&kept("2/prompt.md"), "`coverage` needs an entry for C1, C2");
    assert_eq!(kept("2/prompt.md"), project.crew.runs("lynch")[1].prompt);
    assert_has(&kept("2/answer.json"), "lynch run 2");
}

#[test]
fn a_rival_that_never_answers_neither_catches_nor_passes() {
    let project = with_cases(&[("a", CASE), ("b", &clean_case())]);
    project.configure("limits.attempts = 2");
    project.crew.on("lynch", "true");
    let total = &own(&project, 3)["total"];
    assert_eq!([&total["errors"], &total["caught"], &total["passed"]], [2, 0, 0]);
    assert_eq!(project.crew.runs("").len(), 4);
}

#[test]
fn the_rival_gets_the_users_prompt_and_real_checks_but_no_hint_of_the_label() {
    let project = with_cases(&[("telltale-a", &format!("about = 'telltale'\n{CASE}")), ("telltale-b", &clean_case())]);
    project.write(".rivals/agents/lynch.md", "Review like a pirate.");
    project.write(".rivals/memory/lessons.md", "Mind the parrot.");
    project.configure("checks.lint = 'false'\njuror.enabled = true\nreview.side_by_side = true");
    let look = r#"{ git log --all --stat; ls -AR . "$(dirname "$PWD")"; } >"$crew/seen.$run" 2>&1"#;
    project.crew.on("lynch", &format!("{look}\ntouch ~/escaped\npass"));
    own(&project, 3);

    let runs = project.crew.runs("");
    assert_eq!(project.crew.order(""), "lynch lynch");
    for (run, number) in runs.iter().zip(1..) {
        for part in ["Review like a pirate.", "Mind the parrot.", "hello kim", "+echo \"hello $1\""] {
            assert_has(&run.prompt, part);
        }
        let seen = fs::read_to_string(project.crew.folder.join(format!("seen.{number}"))).unwrap();
        assert_has(&seen, "Start the project");
        let all = format!("{run:?}{seen}");
        for hint in ["telltale", "defect", "shown_by", "/eval"] {
            assert!(!all.contains(hint), "{hint} is in {all}");
        }
        assert!(!run.cwd.exists());
    }
    let but_for_commits = |prompt: &str| prompt.replace(|c: char| c.is_ascii_hexdigit(), "");
    assert_eq!(but_for_commits(&runs[0].prompt), but_for_commits(&runs[1].prompt));
    assert!(!project.home.join("escaped").exists());
    assert_eq!(fs::read_dir(project.home.join(".local/state/rivals/worktrees")).unwrap().count(), 0);
}

#[test]
fn each_rival_is_tried_alone_and_at_once_outside_any_repository() {
    let roles = ["amy", "lynch", "sosa", "stockwell"];
    let project = Project::new();
    fs::remove_dir_all(project.repo.join(".git")).unwrap();
    for role in roles {
        project.write(&format!(".rivals/eval/{role}.toml"), clean_case().replace("lynch", role));
        project.crew.on(role, &format!("raise {role}; for other in {}; do await $other; done; pass", roles.join(" ")));
    }
    project.configure("limits = { run = '2m', attempts = 1 }");
    assert_eq!(eval(&project, &["--cases", ".rivals/eval", "--jobs", "4"], 0)["total"]["passed"], 4);
    let mut played: Vec<String> = project.crew.runs("").into_iter().map(|run| run.role).collect();
    played.sort();
    assert_eq!(played, roles);
}

#[test]
fn the_flags_outrank_a_roles_own_backend_and_model() {
    let project = with_cases(&[("a", &clean_case())]);
    project.configure("backends.other.command = ['no-such-agent']\nroles.lynch = { backend = 'other', model = 'old' }");
    assert_has(&project.rivals(&["eval", "--case", "a"], 2).stderr, "no-such-agent");
    let mark = &eval(&project, &["--case", "a", "--backend", "scripted", "--model", "new"], 0)["cases"][0];
    assert_eq!([&mark["backend"], &mark["model"], &mark["grade"]], ["scripted", "new", "passed"]);
}

#[test]
fn a_case_whose_interpreter_is_missing_is_skipped_by_name() {
    let project = with_cases(&[("odd", &format!("needs = ['no-such-language']\n{CASE}"))]);
    let printed = project.rivals(&["eval", "--case", "odd"], 3).stdout;
    assert_has(&printed, "odd  skipped\n    no-such-language is not installed");
    assert_has(&printed, "caught 0 of 0");
}

#[test]
fn the_users_cases_join_the_built_in_ones() {
    let project = with_cases(&[("mine", CASE), ("sosa-clean-tags", CASE)]);
    assert_eq!(eval(&project, &["--list"], 0).as_array().unwrap().len(), 25);
    assert_eq!(eval(&project, &["--list", "--role", "sosa", "--role", "amy"], 0).as_array().unwrap().len(), 7);
    assert_has(&project.rivals(&["eval", "--case", "yours"], 2).stderr, "no case `yours`");
}

#[test]
fn a_bad_case_file_is_named_with_its_line() {
    let project = Project::new();
    let faults = [
        ("\"lynch\"", "\"face\"", "line 1: `role`"),
        ("request =", "reqest =", "line 3: unknown field `reqest`"),
        ("\"C2\"]\n", "\"C9\"]\n", "line 7: `C9` is no file"),
        ("\"test.sh\" = \"true", "\"../test.sh\" = \"true", "line 11: give `../test.sh`"),
        ("\"negative\"", "\"odd\"", "line 18: unknown variant `odd`"),
    ];
    for (right, wrong, complaint) in faults {
        project.write(".rivals/eval/mine.toml", CASE.replace(right, wrong));
        assert_has(&project.rivals(&["eval"], 2).stderr, &format!("mine.toml, {complaint}"));
    }
}

#[test]
fn a_signal_stops_the_rival_and_leaves_no_worktree() {
    let project = with_cases(&[("a", CASE), ("b", CASE)]);
    project.crew.on("lynch", "raise waiting; hang");
    let mut rivals = project.background(&["eval", "--cases", ".rivals/eval", "--jobs", "1"]);
    project.until("Lynch is at work", || project.crew.raised("waiting"));
    rustix::process::kill_process(rustix::process::Pid::from_child(&rivals), rustix::process::Signal::INT).unwrap();
    assert_eq!(rivals.wait().unwrap().code(), Some(130));
    let runs = project.crew.runs("");
    assert_eq!((runs.len(), runs[0].cwd.exists()), (1, false));
}
