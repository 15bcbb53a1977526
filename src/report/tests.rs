//! Reports and stats over missions that the real rules produced.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::*;
use crate::mission::scenario::*;
use crate::mission::*;
use crate::store::{self, Archive, Journal, MissionDir};

fn stored(folder: &tempfile::TempDir, id: &str, scenario: &Scenario) -> MissionDir {
    let origin = Origin { id: id.into(), ..scenario.mission.origin.clone() };
    let dir = Archive::of(folder.path()).create(&origin, "PRD", &scenario.journal[0]).unwrap().unwrap();
    let (mut journal, _) = Journal::open(&dir, store::EngineLock::try_take(&dir).unwrap().unwrap()).unwrap();
    scenario.journal[1..].iter().for_each(|record| journal.push(record));
    journal.sync().unwrap();
    dir
}

fn written(scenario: &Scenario, write: impl Fn(&Report) -> String) -> String {
    let folder = tempfile::tempdir().unwrap();
    write(&Report::of(&scenario.mission, &stored(&folder, "widgets", scenario)))
}

fn priced(finish: Finish, usd: f64) -> Outcome {
    Outcome {
        usage: Usage { cost_usd: Some(usd), input_tokens: Some(52_000), output_tokens: Some(900), partial: false },
        ..finish.into()
    }
}

/// One item argued over and overruled, and one dropped. Every text that an agent or a person wrote is `words`.
fn eventful(words: &str) -> Scenario {
    let criteria = spec("W1").criteria.into_iter().map(|each| Criterion { text: words.into(), ..each }).collect();
    let first = ItemSpec { title: words.into(), criteria, ..spec("W1") };
    let second = ItemSpec { requirements: vec!["R2".into()], ..spec_after("W2", &["W1"]) };
    let mut scenario = Scenario::new(vec![first, second], Rules { item_rejections: 1, juror: true, ..rules() });
    scenario.plan.requirements.push(Requirement { id: "R2".into(), text: words.into() });
    (scenario.plan.title, scenario.plan.summary) = (words.into(), words.into());
    let w1 = item("W1");
    let green = scenario.reach(&w1, Step::Green);
    scenario.command(Command::Drop("W2".into())).unwrap();
    let checked = |report| Finish::Checked(Box::new(CheckReport { summary: words.into(), ..report }));
    scenario.end(green, checked(CheckReport { flaky: vec![words.into()], ..Default::default() }));
    let (bite, unnoticed) =
        (scenario.reach(&w1, Step::Bite), vec![Unnoticed { file: words.into(), line: 7, lines: 2 }]);
    scenario.end(bite, checked(CheckReport { unnoticed, ..Default::default() }));
    let finding = |area, file: &str| Finding {
        file: Some(file.into()),
        ..Finding::blocker(area, words.into(), format!("$ run\n{words}"))
    };
    let findings = vec![finding(Area::Code, words), finding(Area::Tests, "a.rs"), finding(Area::Elsewhere, "old.rs")];
    let mut lynch = Verdict { summary: words.into(), ..verdict(Judgement::Reject, findings) };
    lynch.coverage.iter_mut().for_each(|entry| entry.evidence = words.into());
    scenario.answer(&w1, Role::Lynch, priced(Finish::Judged(lynch), 0.42));
    let rulings =
        [(1, 9), (2, 3)].map(|(finding, confidence)| Confidence { finding, reason: words.into(), confidence });
    scenario.answer(&w1, Role::Juror, Finish::Ruled(rulings.into()));
    scenario.decide(Kind::Blocked, Ruling { note: words.into(), ..Action::Accept.into() }).unwrap();
    scenario.settle();
    scenario.wait(3600);
    scenario.decide(Kind::Final, Action::Approve).unwrap();
    scenario
}

#[test]
fn a_report_tells_the_whole_mission() {
    insta::assert_snapshot!(written(&eventful("Some words"), markdown));
}

#[test]
fn nobodys_words_become_markup_at_any_size_limit() {
    let words = "<img src=x> ![a](b) @team\n\n# Fixes #1\n```\n</details> | `` [x]: y\n\t<b>\n~~~";
    let scenario = eventful(words);
    let whole = written(&scenario, markdown);
    for limit in [None, Some(0), Some(300), Some(1500), Some(4000), Some(65_000)] {
        let text = limit.map_or(whole.clone(), |limit| written(&scenario, |report| markdown_within(report, limit)));
        assert!(text.len() <= limit.unwrap_or(usize::MAX));
        let (mut in_code, mut headings) = (false, 0);
        for event in Parser::new_ext(&text, Options::all()) {
            match event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => in_code = !in_code,
                Event::Start(Tag::Heading { .. }) => headings += 1,
                Event::Text(text) => assert!(in_code || !(text.contains('@') || text.contains("#1")), "{text}"),
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. } | Tag::Link { .. }) => {
                    panic!("{event:?} in:\n{text}")
                }
                _ => {}
            }
        }
        assert_eq!(headings, text.lines().filter(|line| line.starts_with('#')).count(), "{text}");
    }
}

#[test]
fn the_short_form_of_a_large_mission_keeps_every_section_and_says_what_it_cut() {
    let mut scenario = Scenario::new((1..=120).map(|number| spec(&format!("W{number}"))).collect(), rules());
    let nit = Finding { severity: Severity::Minor, ..blocker(Area::Code, &"nit ".repeat(9000)) };
    scenario.answer(&item("W120"), Role::Amy, Finish::Judged(verdict(Judgement::Pass, vec![nit])));
    scenario.settle();
    let text = written(&scenario, |report| markdown_within(report, 8000));
    assert!((6000..=8000).contains(&text.len()), "{}", text.len());
    for part in ["## Score: SHIP", "✓ R1", "### W1 ", "Amy on W120: nit nit", "(cut)", "| Mission ", "Left out here"]
    {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
}

#[test]
fn a_cost_is_unknown_a_lower_bound_or_exact_and_never_rounded_to_nothing() {
    let run = |cost_usd: Option<f64>| Spend {
        runs: 1,
        unpriced_runs: cost_usd.is_none().into(),
        cost_usd,
        ..Spend::default()
    };
    let cost = |costs: &[Option<f64>]| costs.iter().copied().map(run).sum::<Spend>().cost_in_full();
    assert_eq!(cost(&[None, None]), "unknown (no run reported one)");
    assert_eq!(cost(&[Some(1.5), None]), "at least $1.50 (1 of 2 runs lack a full cost)");
    assert_eq!([cost(&[Some(1.5), Some(1.0)]), cost(&[Some(0.004)])], ["$2.50", "<$0.01"]);
}

#[test]
fn the_days_between_a_crash_and_its_resume_are_not_time_at_work() {
    let mut scenario = Scenario::of(&["W1"]);
    let ba = scenario.reach(&item("W1"), Step::Agent(Role::Ba));
    scenario.wait(3 * 86_400);
    scenario.end(ba, Finish::Interrupted(Interruption::Stopped));
    scenario.settle();
    let (folder, mission) = (tempfile::tempdir().unwrap(), &scenario.mission);
    let dir = stored(&folder, "widgets", &scenario);
    let without_a_log = Report::of(mission, &dir).working_seconds;
    drop(store::LogWriter::create(&dir.log(ba)).unwrap());
    let last_output = mission.task(ba).started + jiff::SignedDuration::from_secs(90);
    std::fs::File::open(dir.log(ba)).unwrap().set_modified(last_output.try_into().unwrap()).unwrap();
    let report = Report::of(mission, &dir);
    assert!(without_a_log < 60.0 && report.elapsed_seconds > 3.0 * 86_400.0);
    assert_eq!(report.working_seconds, without_a_log + 90.0);
}

#[test]
fn stats_count_across_missions() {
    let (folder, mut clean, mut abandoned) =
        (tempfile::tempdir().unwrap(), Scenario::of(&["W1", "W2"]), Scenario::of(&["W1"]));
    clean.wait(1);
    clean.settle();
    clean.decide(Kind::Final, Action::Approve).unwrap();
    abandoned.answer(&item("W1"), Role::Ba, rejection(Area::Tests));
    abandoned.answer(&Lane::Review, Role::Stockwell, rejection(Area::Code));
    abandoned.command(Command::Abandon).unwrap();
    for (age, (id, mut scenario)) in
        [("clean", clean), ("eventful", eventful("Words")), ("given-up", abandoned)].into_iter().enumerate()
    {
        scenario.mission.origin.started -= jiff::SignedDuration::from_secs(age as i64);
        stored(&folder, id, &scenario);
    }
    insta::assert_snapshot!(Stats::of(&Archive::of(folder.path())).markdown());
}

#[test]
fn any_mission_has_a_report_whose_parts_add_up() {
    let folder = tempfile::tempdir().unwrap();
    let dir = stored(&folder, "widgets", &Scenario::of(&["W1"]));
    for seed in 0..60 {
        let mission = Scenario::random(seed, 5 * seed as usize).mission;
        let report = Report::of(&mission, &dir);
        assert_eq!(report.spend.cost_usd, mission.cost_usd);
        assert!(
            report.items.iter().map(|item| item.spend.cost_usd).eq(mission.items.values().map(|item| item.cost_usd))
        );
        assert!(report.working_seconds <= report.elapsed_seconds.min(report.spend.seconds));
        assert!(markdown(&report).starts_with("# Widgets") && markdown_within(&report, 3000).len() <= 3000);
    }
}
