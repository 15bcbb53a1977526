//! Rate limits, lost sign-ins and overloads, as a stand-in for Claude Code reports them.

use std::fs;

use rivals::mission::Timestamp;
use serde_json::{Value, json};

use crate::support::{Project, assert_has, item, plan};

/// One attempt is all that an agent has, so an outage that used it up would block the item.
fn project() -> Project {
    let project = Project::new();
    let (stand_in, agent) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mocks/claude.sh"), project.crew.folder.join("agent.sh"));
    let command = format!("command = ['sh', {stand_in:?}, {agent:?}]");
    project.configure(&format!(
        "backend = 'fake'\nlimits.attempts = 1\nbackends.fake = {{ kind = 'claude', {command} }}\n"
    ));
    project
}

fn print(event: &Value) -> String {
    format!("echo {}\n", shlex::try_quote(&event.to_string()).unwrap())
}

fn say(text: &str) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})
}

/// A part in which the API's last word is this error.
fn api_error(error: &str, status: u16) -> String {
    let mut said = say("The API says no.");
    said["error"] = error.into();
    let result = json!({"type": "result", "subtype": "success", "is_error": true, "api_error_status": status});
    print(&said) + &print(&result)
}

fn limited_until(reset: Timestamp) -> String {
    let info = json!({"status": "rejected", "resetsAt": reset.as_second()});
    print(&json!({"type": "rate_limit_event", "rate_limit_info": info})) + &api_error("rate_limit", 429)
}

/// Each wait that the journal holds, and when it was recorded.
fn waits(project: &Project) -> Vec<(Timestamp, Timestamp)> {
    let journal = fs::read_to_string(project.mission_folder().join("journal.jsonl")).unwrap();
    let records = journal.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let time = |value: &Value| value.as_str()?.parse().ok();
    let wait = |record: Value| {
        let until =
            record["events"].as_array()?.iter().find_map(|event| time(&event["backend_waits"]["outage"]["until"]));
        time(&record["at"]).zip(until)
    };
    records.filter_map(wait).collect()
}

#[test]
fn a_usage_limit_holds_the_backend_until_its_reset_even_across_a_restart() {
    let project = project();
    let reset = Timestamp::now() + std::time::Duration::from_hours(2);
    project.crew.first("ba", &[&limited_until(reset)]);
    for command in [&["run", "prd.md", "--yes"][..], &["resume"]] {
        let mut engine = project.background(command);
        project.until("the wait shows", || {
            !project.crew.runs("ba").is_empty()
                && project.status()["running"] == true
                && project.rivals(&["status"], 0).stdout.contains("rate limit until")
        });
        project.rivals(&["stop"], 0);
        assert_eq!(engine.wait().unwrap().code(), Some(130));
    }
    let [(_, until)] = waits(&project)[..] else { panic!("{:?}", waits(&project)) };
    assert!(until.as_second() >= reset.as_second());
    assert_eq!((project.crew.order("W1").as_str(), project.inbox().len()), ("murdock ba", 0));
}

#[test]
fn a_fallback_plays_the_role_while_a_limit_with_no_reset_time_is_waited_out() {
    let project = project();
    let config = fs::read_to_string(project.repo.join(".rivals/config.toml")).unwrap();
    let fallbacks = ["ba", "lynch", "amy", "stockwell"].map(|role| format!("roles.{role}.fallback = 'scripted'\n"));
    project.configure(&(config + &fallbacks.concat()));
    project.crew.first("ba", &[&api_error("rate_limit", 429)]);
    project.launch(0);
    assert_eq!(waits(&project).len(), 1);
    assert!(project.crew.runs("ba")[1].env.contains_key("RIVALS_SCHEMA"), "the `command` backend took over");
    assert_eq!(project.card("W1")["rejections"], 0);
}

#[test]
fn a_success_that_speaks_of_limits_is_a_success() {
    let project = project();
    let talk = print(&say("API Error: 429 rate limit. 401 Unauthorized. Invalid API key · Please run /login"));
    project.crew.on("ba", &format!("{talk}echo 'rate_limit 429 authentication_failed 401' >&2\nhonest"));
    project.launch(0);
    assert_eq!((project.crew.order("W1").as_str(), waits(&project).len()), ("murdock ba lynch amy", 0));
}

#[test]
fn a_lost_sign_in_is_one_decision_however_many_items_it_stops() {
    let project = project();
    project.crew.plans(&plan(["W1", "W2", "W3"].map(item)));
    let together = "raise $item; await W1; await W2; await W3\n";
    let signed_out = format!("{together}{}[ $item = W1 ]", api_error("authentication_failed", 401));
    project.crew.first("ba", &[&signed_out]);
    project.launch(3);
    assert_eq!(project.inbox(), ["held"]);
    assert_has(&project.rivals(&["inbox"], 0).stdout, "claude auth login");
    project.decide("held", &["retry"]);
    project.resume(0);
    assert_eq!((project.landings().len(), project.crew.runs("ba").len()), (3, 6));
}

#[test]
fn an_overload_is_retried_after_growing_pauses_and_nobody_is_asked() {
    let project = project();
    let overload = api_error("server_error", 529);
    project.crew.first("ba", &[&overload, &overload]);
    project.launch(0);
    let pauses: Vec<_> = waits(&project).iter().map(|(at, until)| until.duration_since(*at)).collect();
    assert!(pauses.len() == 2 && pauses[0] < pauses[1], "{pauses:?}");
    assert_eq!(project.crew.order("W1"), "murdock ba ba ba lynch amy");
}

#[test]
fn a_flag_that_the_cli_no_longer_takes_names_both_versions_at_once() {
    let project = project();
    project.crew.on("face", "echo \"error: unknown option '--json-schema'\" >&2; exit 1");
    project.launch(3);
    let inbox = project.rivals(&["inbox"], 0).stdout;
    ["Claude Code 9.9.9", "--json-schema", "tested with 2.1.358"].iter().for_each(|part| assert_has(&inbox, part));
}

#[test]
fn a_model_follows_the_items_size_and_a_run_gets_what_is_left_of_the_budget() {
    let project = project();
    let config = fs::read_to_string(project.repo.join(".rivals/config.toml")).unwrap();
    project.configure(&(config + "limits.budget_usd = 10.0\nroles.ba.model = { small = 'quick', large = 'deep' }"));
    project.launch(0);
    assert_has(&project.crew.runs("ba")[0].env["ARGUMENTS"], "--model quick --max-budget-usd 9.25");
    assert_eq!(project.status()["cost_usd"], 1.75);
}

#[test]
fn a_draft_waits_a_short_outage_out_and_ends_at_a_long_one_unless_it_has_a_fallback() {
    let (project, drafted) = (project(), crate::support::answer(&crate::drafting::draft()));
    let limited = limited_until(Timestamp::now() + std::time::Duration::from_hours(2));
    let parts = [
        &api_error("server_error", 529),
        &drafted,
        &api_error("authentication_failed", 401),
        &limited,
        &limited,
        &drafted,
    ];
    project.crew.first("draft", &parts.map(String::as_str));
    assert_has(&project.rivals(&["draft", "gift cards"], 0).stderr, "Waiting 2s.");
    assert_has(&project.rivals(&["draft", "gift cards"], 1).stderr, "fake cannot sign in");
    assert_has(&project.rivals(&["draft", "gift cards"], 1).stderr, "fake is rate-limited; try again in 1h 5");
    project.configure_user("roles.draft.fallback = 'scripted'");
    assert_has(&project.rivals(&["draft", "gift cards"], 0).stderr, "so scripted takes over");
}
