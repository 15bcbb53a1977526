//! The `command` backend, and the limits and the protocol corners that need no real CLI.

use rivals::mission::{Finish, Interruption, Judgement};

use crate::support::assert_has;
use crate::support::seat::{Asked, STANDING, Seat, TASK, until_exists};

const PASS: &str = r#"echo '{"outcome": "pass"}' > "$RIVALS_VERDICT""#;
const CLAUDE_PASS: &str = r#"echo '{"type": "result", "is_error": false, "structured_output": {"outcome": "pass"}}'"#;

fn seat(kind: &str, script: &str, more: &str) -> (Seat, tempfile::TempDir) {
    let home = tempfile::tempdir().unwrap();
    let config = format!("backends.mine = {{ kind = '{kind}', command = ['sh', '-c', {script:?}] }}\n{more}");
    (Seat::new(home.path(), "mine", &config), home)
}

fn ask(kind: &str, script: &str, more: &str) -> Asked {
    let (seat, _home) = seat(kind, script, more);
    seat.ask("Go.", None)
}

#[test]
fn a_command_gets_the_whole_prompt_and_the_schema_and_its_output_is_shown() {
    let script = format!("cat > prompt; cp \"$RIVALS_SCHEMA\" schema; echo out; printf 'err \\377' >&2; {PASS}");
    let (seat, _home) = seat("command", &script, "");
    let task = format!("-- $(touch expanded) `x` \"{}", "long ".repeat(400_000));
    let asked = seat.ask(&task, None);
    assert_eq!((asked.verdict().outcome, asked.reply.usage.cost_usd), (Judgement::Pass, None));
    let prompt = seat.read("prompt").unwrap();
    assert!(prompt.starts_with(STANDING) && prompt.contains(task.trim_end()) && seat.read("expanded").is_none());
    assert_eq!(std::fs::read_to_string(seat.home.join(TASK).join("prompt.md")).unwrap(), prompt);
    assert_has(&seat.read("schema").unwrap(), r#""enum":["pass","reject","blocked"]"#);
    ["out\n", "err \u{fffd}"].iter().for_each(|part| assert_has(&asked.shown(), part));
}

#[test]
fn only_a_whole_answer_and_a_clean_exit_count() {
    let cases = [
        ("echo approved".to_owned(), "without giving its answer"),
        (format!("{PASS}; exit 3"), "crashed (exit status: 3)"),
        (r#"printf '{"outcome": "pass"' > "$RIVALS_VERDICT""#.to_owned(), "not valid JSON"),
        (PASS.replace("pass", "approved"), "outcome: unknown variant `approved`"),
        (r#"mkfifo "$RIVALS_VERDICT""#.to_owned(), "not valid JSON"),
        (r#"ln -s /etc/passwd "$RIVALS_VERDICT""#.to_owned(), "cannot be read"),
        (r#"head -c 9000000 /dev/zero > "$RIVALS_VERDICT""#.to_owned(), "larger than 8 MiB"),
    ];
    for (script, complaint) in cases {
        assert_has(&ask("command", &script, "").failure().summary, complaint);
    }
}

#[test]
fn an_answer_from_an_earlier_run_does_not_count() {
    let (seat, _home) = seat("command", &format!("[ -e ran ] || {PASS}; touch ran"), "");
    seat.ask("Go.", None).verdict();
    seat.ask("Go.", None).failure();
}

#[test]
fn a_missing_program_is_stuck_not_failed() {
    let home = tempfile::tempdir().unwrap();
    let asked = Seat::new(home.path(), "mine", "backends.mine.command = ['no-such-agent']").ask("Go.", None);
    assert!(matches!(asked.reply.answer, Err(Finish::Stuck(failure)) if failure.summary.contains("no-such-agent")));
}

#[test]
fn silence_is_a_failure_with_the_last_words_even_if_an_answer_follows_the_stop() {
    let script = format!("answer() {{ {PASS}; exit 0; }}; trap answer INT; printf 'Continue? '; sleep 300 & wait");
    let asked = ask("command", &script, "limits.silence = '1s'");
    assert_has(&asked.failure().summary, "after 1s of silence");
    assert_eq!(asked.failure().evidence, "Continue?");
}

#[test]
fn a_stop_is_an_interruption() {
    let (seat, _home) = seat("command", "touch started; sleep 300", "");
    let asked = std::thread::scope(|scope| {
        let run = scope.spawn(|| seat.ask("Go.", None));
        until_exists(&seat.worktree.join("started"));
        seat.cancel.cancel();
        run.join().unwrap()
    });
    assert_eq!(*asked.interruption(), Interruption::Stopped);
}

#[test]
fn a_running_tool_call_is_not_silence_but_the_run_still_has_its_limit() {
    let call = r#"{"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "1", "name": "Bash"}]}}"#;
    let asked = ask("claude", &format!("echo '{call}'; sleep 300"), "limits = { silence = '2s', run = '3s' }");
    assert_has(&asked.failure().summary, "at the limit of 3s for a run");
}

#[test]
fn a_cli_that_lingers_after_its_result_is_stopped_and_the_result_counts() {
    ask("claude", &format!("{CLAUDE_PASS}; sleep 300"), "").verdict();
}

#[test]
fn an_agent_that_answers_without_a_word_is_resumed_with_only_what_is_new() {
    let init = r#"echo '{"type": "system", "subtype": "init", "session_id": "quiet"}'"#;
    let (seat, _home) = seat("claude", &format!("cat > heard; echo \"$0 $*\" > flags; {init}; {CLAUDE_PASS}"), "");
    let first = seat.ask("Go.", None);
    seat.ask("Again.", first.conversation()).verdict();
    assert!(seat.read("flags").unwrap().contains("--resume quiet"));
    assert!(seat.read("heard").unwrap().contains("only what is new"));
}

#[test]
fn a_flood_of_events_loses_none() {
    let event = r#"{"type": "assistant", "message": {"content": [{"type": "text", "text": "evt%g\n"}]}}"#;
    let asked = ask("claude", &format!("seq -f '{event}' 50000; {CLAUDE_PASS}"), "");
    asked.verdict();
    assert!(asked.shown().lines().eq((1..=50_000).map(|number| format!("evt{number}"))));
}

/// An agent with none of the optional capabilities, which keeps what it is sent in `heard`.
const PLAIN_ACP_AGENT: &str = r#"
    while read -r line; do
        printf '%s\n' "$line" >> heard
        case $line in
        *'"initialize"'*) echo '{"id": 1, "result": {"protocolVersion": 1}}' ;;
        *session/new*) echo '{"id": 2, "result": {"sessionId": "s"}}' ;;
        *session/prompt*) echo '{"id": 3, "method": "terminal/create"}' ;;
        *-32601*)
            echo '{"method": "session/update", "params": {"update": {"sessionUpdate": "agent_message_chunk",' \
                '"content": {"type": "text", "text": "{\"outcome\": \"pass\"}"}}}}'
            echo '{"id": 3, "result": {"stopReason": "end_turn"}}' ;;
        esac
    done"#;

#[test]
fn any_acp_agent_takes_two_lines_of_config_and_one_that_cannot_resume_gets_the_whole_prompt() {
    let (seat, _home) = seat("acp", PLAIN_ACP_AGENT, "");
    let first = seat.ask("Go.", None);
    first.verdict();
    seat.ask("Again.", first.conversation()).verdict();
    assert_eq!(seat.read("heard").unwrap().matches(STANDING).count(), 2);
}

#[test]
fn a_model_that_an_acp_agent_cannot_be_given_is_not_ignored() {
    let asked = ask("acp", PLAIN_ACP_AGENT, "roles.ba.model = 'deep'");
    assert!(matches!(asked.reply.answer, Err(Finish::Stuck(failure)) if failure.summary.contains("`deep`")));
}
