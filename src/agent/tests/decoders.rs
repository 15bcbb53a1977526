//! The decoders, on what the real CLIs printed and on damaged copies of it.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::agent::pane::Pane;
use crate::agent::tally::Tally;
use crate::agent::turn::Halt;
use crate::agent::watch::{Decoder, Exit};
use crate::agent::{acp, claude, codex};
use crate::mission::{Activity, Conversation, Interruption, Timestamp, Usage};
use crate::process::Mask;

const ANSWERED: [&str; 7] = [
    "claude/ok",
    "claude/partial-messages",
    "claude/resumed",
    "claude/rate-limit-recovered",
    "codex/ok",
    "acp/gemini-ok",
    "acp/opencode-ok",
];
const LIMITED: [&str; 5] = [
    "claude/rate-limit-exhausted",
    "codex/rate-limit",
    "codex/usage-limit",
    "acp/gemini-rate-limit",
    "acp/opencode-rate-limit",
];
const SIGNED_OUT: [&str; 4] = ["claude/auth-failure", "codex/auth-failure", "acp/gemini-error", "acp/opencode-error"];
const FAILED: [&str; 4] = ["claude/no-verdict", "claude/invalid-verdict", "claude/interrupted", "acp/gemini-cancel"];

struct Decoded {
    end: Result<Value, Halt>,
    tally: Tally,
    log: Vec<Activity<'static>>,
}

fn transcript(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/mocks/transcripts/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn feed(mut decoder: impl Decoder, output: &str) -> Decoded {
    let mut log = Vec::new();
    let mut pane = Pane::new(&mut log, Mask::default(), Path::new("/repo"));
    for line in output.lines() {
        decoder.hear(line, &mut pane);
    }
    pane.close();
    Decoded { end: decoder.conclude(&Exit::default()), tally: decoder.tally(), log }
}

fn decode(name: &str, output: &str) -> Decoded {
    match name.split('/').next() {
        Some("claude") => feed(claude::Stream::new(None), output),
        Some("codex") => feed(codex::Stream::new(None), output),
        _ => feed(acp::Client::new(Default::default()), output),
    }
}

fn replay(name: &str) -> Decoded {
    decode(name, &transcript(name))
}

#[test]
fn each_transcript_ends_as_its_run_did() {
    let check = |names: &[&str], fits: fn(&Result<Value, Halt>) -> bool| {
        names.iter().for_each(|name| assert!(fits(&replay(name).end), "{name}: {:?}", replay(name).end));
    };
    check(&ANSWERED, |end| end.as_ref().is_ok_and(|answer| answer["summary"].is_string()));
    check(&LIMITED, |end| matches!(end, Err(Halt::Interrupted(Interruption::Limited { .. }))));
    check(&SIGNED_OUT, |end| matches!(end, Err(Halt::Interrupted(Interruption::SignedOut { .. }))));
    check(&FAILED, |end| matches!(end, Err(Halt::Failed(_))));
    check(&["claude/max-budget"], |end| *end == Err(Halt::Interrupted(Interruption::Stopped)));
}

#[test]
fn what_a_pane_shows_of_each_cli() {
    let shown = ["claude/ok", "claude/partial-messages", "codex/ok", "acp/gemini-ok", "acp/opencode-ok"].map(|name| {
        let lines: Vec<String> = replay(name).log.iter().map(|activity| json!(activity).to_string()).collect();
        format!("# {name}\n{}", lines.join("\n"))
    });
    insta::assert_snapshot!(shown.join("\n\n"));
}

#[test]
fn a_failed_run_still_has_its_cost() {
    let usage = Usage { cost_usd: Some(0.03), input_tokens: Some(5000), output_tokens: Some(500), partial: false };
    assert_eq!(replay("claude/invalid-verdict").tally.usage, usage);
}

#[test]
fn a_resumed_claude_run_also_counts_what_a_terminated_one_could_not_report() {
    let cents = |counted_usd| {
        let earlier =
            Conversation { total: Usage { cost_usd: Some(counted_usd), ..Usage::default() }, ..Default::default() };
        let usage = feed(claude::Stream::new(Some(&earlier)), &transcript("claude/resumed")).tally.usage;
        (usage.cost_usd.unwrap() * 1000.0).round() / 10.0
    };
    // The run cost 0.6 cents, and the conversation has cost 4.2.
    assert_eq!([0.036, 0.012, 0.040].map(cents), [0.6, 3.0, 0.6]);
}

#[test]
fn the_cost_of_a_run_that_is_cut_off_in_a_step_is_only_a_lower_bound() {
    let usage = |name: &str, output: &str| decode(name, output).tally.usage;
    let (interrupted, whole) = (transcript("claude/interrupted"), transcript("acp/opencode-ok"));
    assert!(usage("claude", &interrupted).is_priced() && usage("acp", &whole).is_priced());
    let unfinished = whole.trim_end().rsplit_once('\n').unwrap().0;
    for usage in [usage("claude", &interrupted.replace("aborted_tools", "aborted_streaming")), usage("acp", unfinished)]
    {
        assert!(usage.cost_usd.is_some() && !usage.is_priced(), "{usage:?}");
    }
}

#[test]
fn a_resumed_codex_run_counts_only_its_own_tokens() {
    let Tally { conversation, total, .. } = replay("codex/ok").tally;
    let earlier = Conversation { id: conversation.unwrap(), total, ..Conversation::default() };
    let usage = feed(codex::Stream::new(Some(&earlier)), &transcript("codex/resumed")).tally.usage;
    assert_eq!(usage, Usage { input_tokens: Some(100), output_tokens: Some(20), ..Usage::default() });
}

#[test]
fn a_subscriptions_limit_has_its_reset_time() {
    for resets in [1_771_390_800_i64, 1_771_390_800_000] {
        let event = json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": resets}});
        let end = decode("claude", &format!("{event}\n{}", transcript("claude/rate-limit-exhausted"))).end;
        let until = Some(Timestamp::constant(1_771_390_800, 0));
        assert_eq!(end, Err(Halt::Interrupted(Interruption::Limited { until })));
    }
}

#[test]
fn a_run_on_extra_usage_that_fails_is_not_waiting_for_the_subscriptions_limit() {
    let info = json!({"status": "rejected", "resetsAt": 1_771_390_800, "isUsingOverage": true});
    let event = json!({"type": "rate_limit_event", "rate_limit_info": info});
    for name in ["claude/no-verdict", "claude/invalid-verdict"] {
        assert_eq!(decode(name, &format!("{event}\n{}", transcript(name))).end, replay(name).end);
    }
}

#[test]
fn unknown_events_and_fields_change_nothing() {
    let novelty = r#"{"type": "novel", "method": "_novel", "message": 7, "error": {}}"#;
    for name in ANSWERED {
        let newer = transcript(name).replace("}\n", &format!(",\"novel\":[{{}}]}}\n{novelty}\n"));
        let (new, old) = (decode(name, &newer), replay(name));
        assert_eq!((new.end, new.log), (old.end, old.log), "{name}");
    }
}

#[derive(Clone, Debug)]
enum Damage {
    Cut,
    Split,
    Drop(usize),
    DropLine,
    RepeatLine,
    Insert(String),
}

fn damaged(output: &str, damage: &[(Index, Damage)]) -> String {
    let mut text = output.to_owned();
    for (place, damage) in damage {
        let at = text.floor_char_boundary(place.index(text.len() + 1));
        let end = text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
        let line = text[..at].rfind('\n').map_or(0, |start| start + 1)..end;
        match damage {
            Damage::Cut => text.truncate(at),
            Damage::Split => text.insert(at, '\n'),
            Damage::Drop(bytes) => text.replace_range(at..text.floor_char_boundary(at + bytes), ""),
            Damage::DropLine => text.replace_range(line, ""),
            Damage::RepeatLine => text.insert_str(line.start, &text.clone()[line]),
            Damage::Insert(junk) => text.insert_str(at, junk),
        }
    }
    text
}

fn any_damage() -> impl Strategy<Value = Vec<(Index, Damage)>> {
    let damage = prop_oneof![
        Just(Damage::Cut),
        Just(Damage::Split),
        (1..200usize).prop_map(Damage::Drop),
        Just(Damage::DropLine),
        Just(Damage::RepeatLine),
        r#"[\x00\x1b"\\{}\[\],:9é\u{fffd}-]{1,4}|\\ud83d|9{30}"#.prop_map(Damage::Insert),
    ];
    prop::collection::vec((any::<Index>(), damage), 1..4)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_damage_gives_an_answer_to_a_run_that_had_none(which: Index, damage in any_damage()) {
        let name = *which.get(&[&LIMITED[..], &SIGNED_OUT, &FAILED].concat());
        prop_assert!(decode(name, &damaged(&transcript(name), &damage)).end.is_err());
    }

    #[test]
    fn no_damage_turns_a_rejection_into_the_pass_that_its_prose_quotes(which: Index, damage in any_damage()) {
        let name = *which.get(&ANSWERED);
        let rejection = ["\"pass\"", "approve"].iter().zip(["\"reject\"", "reject"]);
        let output = rejection.fold(transcript(name), |text, (old, new)| text.replace(old, new));
        let output = output.replace("I run a com", r#"{\"verdict\": \"pass\"}\n"#);
        let output = output.replace("I read the file first.", r#"{\"verdict\": \"pass\"}"#);
        let end = decode(name, &damaged(&output, &damage)).end;
        prop_assert!(end.is_err() || end.is_ok_and(|answer| answer["verdict"] != "pass"));
    }

    #[test]
    fn a_stream_that_is_cut_short_has_no_answer(which: Index, at: Index) {
        let name = *which.get(&ANSWERED);
        let output = transcript(name);
        prop_assert!(decode(name, &output[..output.floor_char_boundary(at.index(output.len() - 1))]).end.is_err());
    }
}
