//! Every loop has a cap, and money is counted.

use serde_json::{Value, json};

use crate::support::processes::kill_9;
use crate::support::{Project, assert_has, item, plan, put};

/// The scripted crew behind Claude Code's protocol, at a dollar a run.
const PAID_AGENT: &str = r#"
export RIVALS_VERDICT="$TMPDIR/verdict"
rm -f "$RIVALS_VERDICT"
for argument; do [ "$previous" = --model ] && export MODEL="$argument"; previous=$argument; done
sh "$(dirname "$0")/agent.sh" >&2
printf '{"type":"result","subtype":"success","is_error":false,"model_usage_since_last_result":{"m":{"costUSD":1}}'
[ -f "$RIVALS_VERDICT" ] && printf ',"structured_output":%s' "$(tr -d '\n' <"$RIVALS_VERDICT")"
echo '}'
"#;

/// The same, but it reports only its conversation's total, which counts a run that was killed too.
const TOTALLING_AGENT: &str = r#"
export RIVALS_VERDICT="$TMPDIR/verdict"
crew=$(dirname "$0")
echo >>"$crew/spent.$RIVALS_ROLE"
echo "{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"$RIVALS_ROLE\"}"
sh "$crew/agent.sh" >&2
printf '{"type":"result","is_error":false,"total_cost_usd":%s,"structured_output":%s}\n' \
    "$(wc -l <"$crew/spent.$RIVALS_ROLE")" "$(tr -d '\n' <"$RIVALS_VERDICT")"
"#;

fn paid(limits: &str) -> Project {
    behind(PAID_AGENT, limits)
}

fn behind(agent: &str, limits: &str) -> Project {
    let project = Project::new();
    let script = project.crew.folder.join("paid.sh");
    put(&script, agent);
    project.configure(&format!(
        "backend = 'paid'\n[backends.paid]\nkind = 'claude'\ncommand = ['sh', {script:?}]\n[limits]\n{limits}"
    ));
    project
}

#[test]
fn rivals_who_take_turns_rejecting_share_one_cap() {
    let project = Project::new();
    project.crew.on("lynch", "if [ $((run % 2)) = 1 ]; then reject code 'no'; else pass; fi");
    project.crew.on("amy", "reject code 'no'");
    project.launch(3);
    project.resume(3);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch ba lynch amy ba lynch ba lynch amy");
    assert_eq!((project.inbox(), &project.card("W1")["rejections"]), (vec!["blocked".into()], &json!(4)));
}

#[test]
fn crashes_and_failed_checks_share_a_limit_of_their_own() {
    let wrong = "write src/W1.txt \"wrong $run\"; pass";
    for part in ["exit 1", wrong, &format!("[ $((run % 2)) = 0 ] || exit 1; {wrong}")] {
        let project = Project::new();
        project.crew.on("ba", part);
        project.launch(3);
        assert_eq!(project.crew.order("W1"), "murdock ba ba ba ba ba", "{part}");
        assert_eq!((project.inbox(), &project.card("W1")["rejections"]), (vec!["blocked".into()], &json!(0)));
    }
}

#[test]
fn after_three_identical_failures_the_escalate_model_is_told_to_change_approach() {
    let project = paid("[roles.ba]\nmodel = 'small'\nescalate = 'large'");
    project.crew.first("ba", &["write src/W1.txt \"wrong $run\"; pass"; 3]);
    project.launch(0);
    let runs = project.crew.runs("ba");
    let seen: Vec<_> = runs.iter().map(|run| (&*run.env["MODEL"], run.prompt.contains("three times"))).collect();
    assert_eq!(seen, [("small", false), ("small", false), ("small", false), ("large", true)]);
}

#[test]
fn a_restart_neither_resets_the_attempts_nor_uses_one() {
    let project = Project::new();
    project.crew.on("ba", "[ $run = 4 ] || exit 1; raise ba; hang");
    let engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("the fourth run", || project.crew.raised("ba"));
    kill_9(engine);
    project.resume(3);
    project.resume(3);
    assert_eq!(project.crew.runs("ba").len(), 6);
}

#[test]
fn at_the_budget_no_run_starts_until_a_person_grants_as_much_again() {
    let project = paid("budget_usd = 4.0");
    project.launch(3);
    project.resume(3);
    assert_eq!((project.crew.order(""), project.inbox()), ("face sosa murdock ba".into(), vec!["held".into()]));
    assert_has(&project.rivals(&["inbox"], 0).stdout, "$4.00");
    project.decide("held", &["retry"]);
    project.resume(0);
    assert_eq!(project.status()["cost_usd"], 7.0);
}

#[test]
fn failed_runs_count_towards_the_budget() {
    let project = paid("budget_usd = 5.0");
    project.crew.on("ba", "exit 1");
    project.launch(3);
    assert_eq!((project.crew.order("W1"), project.inbox()), ("murdock ba ba".into(), vec!["held".into()]));
    assert_eq!(project.status()["cost_usd"], 5.0);
}

#[test]
fn the_default_budget_is_25_dollars_for_a_small_plan_and_spend_survives_a_kill() {
    let project = paid("attempts = 100");
    project.crew.on("ba", "[ $run = 3 ] || exit 1; raise ba; hang");
    let engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("the third run", || project.crew.raised("ba"));
    kill_9(engine);
    assert_eq!(project.status()["cost_usd"], 5.0);
    project.resume(3);
    assert_eq!((project.inbox(), &project.status()["cost_usd"]), (vec!["held".into()], &json!(25.0)));
}

#[test]
fn a_killed_run_makes_the_total_a_lower_bound_and_is_counted_once_when_its_conversation_resumes() {
    let project = behind(TOTALLING_AGENT, "");
    project.crew.first("ba", &["write src/W1.txt wrong; pass", "raise ba; hang"]);
    let engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("the second run", || project.crew.raised("ba") && opened(&project, "ba") == 2);
    kill_9(engine);
    project.resume(0);
    let status = project.status();
    assert_eq!((&status["cost_usd"], project.crew.runs("").len()), (&json!(9.0), 9));
    assert_eq!([&status["unpriced_runs"], &status["items"][0]["unpriced_runs"]], [1, 1]);
    assert_has(&project.rivals(&["status"], 0).stdout, "at least $9.00 of $25.00");
}

#[test]
fn a_killed_run_of_any_role_is_resumed_in_its_conversation() {
    for role in ["face", "lynch", "stockwell"] {
        let project =
            behind(&format!("echo \"$@\" >\"$(dirname \"$0\")/arguments.$RIVALS_ROLE\"\n{TOTALLING_AGENT}"), "");
        project.crew.first(role, &["raise at-work; hang"]);
        let engine = project.background(&["run", "prd.md", "--yes"]);
        project.until("the run", || project.crew.raised("at-work") && opened(&project, role) == 1);
        let baseline_ran = || project.rivals(&["report", "--json"], 0).stdout.contains("Baseline: `test` passes");
        project.until("the baseline has passed", baseline_ran);
        kill_9(engine);
        project.resume(0);
        let arguments = std::fs::read_to_string(project.crew.folder.join(format!("arguments.{role}"))).unwrap();
        assert_has(&arguments, &format!("--resume {role}"));
    }
}

/// How many runs have opened the role's conversation.
fn opened(project: &Project, role: &str) -> usize {
    let logs = crate::app::task_files(project, "output.jsonl").into_iter().flat_map(std::fs::read_to_string);
    logs.filter(|log| log.contains(&format!(r#""conversation":"{role}""#))).count()
}

#[test]
fn an_item_that_resumes_at_a_check_returns_to_the_worktree_of_its_conversations() {
    let project = behind(TOTALLING_AGENT, "");
    project.crew.plans(&plan([item("W1"), item("W2")]));
    project.crew.first("ba", &["raise $item; await paused; honest"]);
    let mut engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("both items are with B.A.", || project.crew.raised("W1") && project.crew.raised("W2"));
    project.rivals(&["pause"], 0);
    project.crew.raise("paused");
    engine.wait().unwrap();
    let mut makers = project.crew.runs("ba");
    makers.sort_by_key(|run| run.env["RIVALS_SLOT"].clone());
    project.rivals(&["drop", &makers[0].item], 0);
    project.resume(0);
    assert_eq!(project.crew.runs("lynch")[0].cwd, makers[1].cwd);
}

#[test]
fn a_draft_that_fails_still_says_what_it_cost() {
    let project = paid("attempts = 2");
    project.crew.first("draft", &["kill -9 $PPID", "exit 1"]);
    assert_has(&project.rivals(&["draft", "gift cards"], 1).stderr, "It has cost at least $1.00.");
}

#[test]
fn a_cost_that_nobody_reported_is_unknown_not_zero() {
    let project = Project::new();
    let progress = project.launch(0).stdout;
    assert_eq!(project.status()["cost_usd"], Value::Null);
    let status = project.rivals(&["status"], 0).stdout;
    assert_has(&status, "unknown");
    assert!(!(progress + &status).contains("$0"));
}

#[test]
fn a_paused_mission_finishes_what_runs_and_starts_nothing() {
    let project = Project::new();
    project.crew.on("murdock", "raise murdock; await paused; honest");
    let mut engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("Murdock works", || project.crew.raised("murdock"));
    project.rivals(&["pause"], 0);
    project.crew.raise("paused");
    assert_eq!(engine.wait().unwrap().code(), Some(3));
    assert_eq!(project.crew.order("W1"), "murdock");
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
}

#[test]
fn a_mission_that_waits_for_a_person_starts_nothing_however_often_it_is_resumed() {
    let project = Project::new();
    project.rivals(&["run", "prd.md"], 3);
    project.rivals(&["resume"], 3);
    assert_eq!(project.crew.order(""), "face sosa");
    project.decide("plan", &["approve"]);
    project.resume(0);
    project.resume(0);
    assert_eq!((project.crew.runs("").len(), project.inbox()), (7, vec!["final".into()]));
}
