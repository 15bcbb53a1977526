//! The example workflow for GitHub Actions, with its own scripts run as a runner would run them.

use std::collections::HashMap;
use std::path::Path;

use serde_json::json;

use super::github::{GitHub, ISSUE, ISSUE_TITLE};
use super::pull_request::pushed;
use super::tip;
use crate::mocks::sealed;
use crate::support::{Project, RIVALS, assert_has, finish, put, text};

const WORKFLOW: &str = include_str!("../../../docs/examples/rivals.yml");
/// The mock has another text, as if the issue had been edited since.
const AS_LABELLED: &str = "'; touch pwned; \"$(touch pwned)\"\nTOML\n${{ github.token }} as it was labelled";

struct Step {
    name: &'static str,
    condition: Option<&'static str>,
    env: Vec<(&'static str, &'static str)>,
    script: String,
}

/// Reads the one layout that the example has.
fn steps() -> Vec<Step> {
    let step = |text: &'static str| {
        let block = |key: &str| {
            let lines = text.lines().skip_while(|line| line.strip_prefix("        ") != Some(key)).skip(1);
            lines.map_while(|line| line.strip_prefix("          ")).collect::<Vec<_>>()
        };
        Step {
            name: text.lines().next().unwrap(),
            condition: text.lines().find_map(|line| line.strip_prefix("        if: ")),
            env: block("env:").into_iter().map(|line| line.split_once(": ").unwrap()).collect(),
            script: block("run: |").join("\n"),
        }
    };
    WORKFLOW.split("\n      - name: ").skip(1).map(step).collect()
}

/// Runs the job for a label that `sender` added, less its actions and its installs. Gives the steps that failed.
fn run_job(project: &Project, sender: &str) -> Vec<&'static str> {
    let event = project.root.path().join("event.json");
    put(&event, json!({"issue": {"title": ISSUE_TITLE, "body": AS_LABELLED}}).to_string());
    let expressions = HashMap::from([
        ("${{ github.token }}", "job-token"),
        ("${{ github.event.sender.login }}", sender),
        ("${{ github.event.issue.html_url }}", ISSUE),
        ("${{ secrets.ANTHROPIC_API_KEY }}", "dummy"),
    ]);
    let path = format!("{}:{}", Path::new(RIVALS).parent().unwrap().display(), project.env["PATH"].display());
    let (mut failed, mut mission_ran) = (Vec::new(), false);
    for step in steps().into_iter().filter(|step| !step.script.is_empty() && step.name != "Install") {
        let due = match step.condition {
            None => failed.is_empty(),
            Some("failure() && steps.mission.outcome != 'skipped'") => !failed.is_empty() && mission_ran,
            Some(other) => panic!("unknown condition {other}"),
        };
        if !due {
            continue;
        }
        mission_ran |= step.name == "Run the mission";
        let mut bash = project.command("bash", &["-e", "-c", &step.script]);
        bash.env_remove("GH_TOKEN")
            .env("PATH", &path)
            .env("GITHUB_EVENT_PATH", &event)
            .env("RUNNER_TEMP", project.root.path());
        bash.envs([
            ("GITHUB_REPOSITORY", "acme/shop"),
            ("GITHUB_SERVER_URL", "http://github.localhost"),
            ("GITHUB_RUN_ID", "7"),
        ]);
        let ran = finish(bash.envs(step.env.iter().map(|(name, value)| (name, expressions[value]))));
        println!("{}: {ran:?}", step.name);
        failed.extend((ran.code != Some(0)).then_some(step.name));
    }
    failed
}

#[test]
fn no_script_has_an_expression_in_it_and_the_mission_has_no_github_token() {
    let steps = steps();
    assert_eq!(steps.iter().filter(|step| !step.script.is_empty()).count(), WORKFLOW.matches(" run:").count() - 1);
    assert!(steps.iter().all(|step| !step.script.contains("${{")));
    let mission = steps.iter().find(|step| step.script.contains("rivals run")).unwrap();
    assert!(mission.env.iter().all(|(_, value)| !value.contains("token")));
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_passes_actionlint() {
    sealed(|_| {
        let mut project = Project::empty();
        project.env.insert("PATH".into(), std::env::var_os("PATH").unwrap());
        project.write(".github/workflows/rivals.yml", WORKFLOW);
        let ran = finish(&mut project.command("actionlint", &[]));
        assert_eq!(ran.code, Some(0), "{ran:?}");
    });
}

#[test]
#[ignore = "needs gh and jq"]
fn a_label_from_a_maintainer_becomes_a_draft_pull_request_and_a_strangers_starts_nothing() {
    sealed(|_| {
        let mut project = Project::new();
        let github = GitHub::serve(&mut project);
        assert_eq!(run_job(&project, "stranger"), ["Check who asked"]);
        assert_eq!((project.crew.order(""), github.comments().len()), (String::new(), 0));

        let taken = "rivals/widgets-touch-pwned-touch-pwned";
        project.git(&["push", "-q", "origin", &format!("main:refs/heads/{taken}")]);
        assert_eq!(run_job(&project, "maintainer"), [""; 0]);
        assert_has(&project.crew.runs("face")[0].prompt, &format!("# {ISSUE_TITLE}\n\n{AS_LABELLED}"));
        let [opened] = &github.got("PullRequestCreate")[..] else { panic!("one pull request is opened") };
        assert_eq!((&opened["draft"], text(&opened["headRefName"])), (&true.into(), format!("{taken}-2")));
        assert!(text(&opened["body"]).starts_with(&format!("Closes {ISSUE}\n")));
        assert_eq!(pushed(&project, &github.remote), tip(&project, &project.branch()));
        assert_eq!((project.inbox(), project.git(&["status", "--short"])), (vec!["final".to_owned()], String::new()));
    });
}

#[test]
#[ignore = "needs gh and jq"]
fn a_mission_that_needs_a_person_says_so_on_the_issue_and_keeps_its_work() {
    sealed(|_| {
        let mut project = Project::new();
        let github = GitHub::serve(&mut project);
        project.crew.on("lynch", "blocked 'the tax rate is not given'");
        assert_eq!(run_job(&project, "maintainer"), ["Run the mission"]);
        assert_has(&github.comments()[0], "/acme/shop/actions/runs/7");
        assert_has(
            &std::fs::read_to_string(project.root.path().join("report.md")).unwrap(),
            "the tax rate is not given",
        );
        assert_has(&project.git(&["bundle", "list-heads", "../work.bundle"]), "/W1\n");
        assert_eq!((pushed(&project, &github.remote), github.got("PullRequestCreate").len()), (String::new(), 0));
    });
}
