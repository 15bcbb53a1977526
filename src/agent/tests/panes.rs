//! What reaches a run's log.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::agent::pane::{Pane, Voice};
use crate::mission::Activity;
use crate::process::Mask;

const SECRET: &str = "pass phrase 日本 1";

fn log(write: impl FnOnce(&mut Pane)) -> Vec<Activity<'static>> {
    let (mut log, mut mask) = (Vec::new(), Mask::default());
    mask.add(SECRET);
    let mut pane = Pane::new(&mut log, mask, Path::new("/repo"));
    write(&mut pane);
    pane.close();
    log
}

fn pieces<'a>(log: &'a [Activity]) -> Vec<&'a str> {
    log.iter().map(|activity| if let Activity::Text(text) = activity { &**text } else { "" }).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_secret_is_masked_however_its_deltas_are_split(size in 1..30usize, before in "[ap s]{0,9}") {
        let text: Vec<char> = format!("{before}{SECRET}, then pass ph").chars().collect();
        let log = log(|pane| text.chunks(size).for_each(|delta| pane.stream(Voice::Text, &String::from_iter(delta))));
        prop_assert_eq!(pieces(&log).concat(), format!("{before}[masked], then pass ph"));
    }
}

#[test]
fn long_prose_is_kept_whole_in_bounded_pieces() {
    let text = "日本語".repeat(10_000);
    let log = log(|pane| pane.say(Voice::Text, &text));
    assert!(pieces(&log).iter().all(|piece| piece.len() <= 16 << 10));
    assert_eq!(pieces(&log).concat(), text);
}

#[test]
fn long_tool_output_is_cut_and_marked() {
    let log = log(|pane| {
        pane.call("1", "Bash", "cat /repo/big\n  | sort");
        pane.result("1", false, &format!("first{}last", "é".repeat(1 << 20)), None);
    });
    let [Activity::Call { detail, .. }, Activity::Result { output, .. }] = &log[..] else { panic!("{log:?}") };
    assert_eq!(detail, "cat big | sort");
    assert!(output.len() <= 16 << 10 && output.starts_with("first") && output.ends_with("last"));
    assert!(output.contains(" bytes cut …]"));
}

#[test]
fn messages_do_not_run_together() {
    let log = log(|pane| ["One.", "Two.\n", "Three."].into_iter().for_each(|text| pane.say(Voice::Text, text)));
    assert_eq!(pieces(&log).concat(), "One.\n\nTwo.\nThree.");
}
