//! Missions that a release stored must open, whole, in every later one. The fixtures are never regenerated.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rivals::store::Archive;

use crate::support::{Project, assert_has, put};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name)
}

fn store(project: &Project, journal: &str) -> PathBuf {
    let folder = project.repo.join(".git/rivals/missions/widgets");
    put(&folder.join("journal.jsonl"), fs::read(fixture(journal)).unwrap());
    put(&folder.join("prd.md"), "# Widgets\n");
    folder.join("journal.jsonl")
}

#[test]
fn a_format_1_mission_is_resumed_to_its_end() {
    let project = Project::empty();
    let mut import = project.command("git", &["fast-import", "--quiet"]);
    assert!(import.stdin(File::open(fixture("blocked.git-export")).unwrap()).status().unwrap().success());
    project.configure_user("checks.test = 'sh run-tests.sh'");
    store(&project, "blocked.jsonl");

    assert_has(&project.rivals(&["inbox"], 0).stdout, "D2 blocked W2: Lynch's rejection makes 4/4");
    project.decide("blocked", &["accept"]);
    project.resume(0);
    assert_eq!(
        (project.crew.order("").as_str(), project.landings()),
        ("amy stockwell", vec!["W1".into(), "W2".into()])
    );
    assert_eq!(project.landed("src/W2.txt").unwrap(), "done 1\nedit 4\n");
}

#[test]
fn every_kind_of_format_1_event_replays_to_the_state_that_it_had() {
    let mut states = String::new();
    for journal in ["varied-1.jsonl", "varied-2.jsonl", "varied-3.jsonl"] {
        let project = Project::new();
        store(&project, journal);
        let mission = Archive::of(&project.repo.join(".git")).latest().unwrap().load().unwrap();
        let counts = [mission.tasks.len(), mission.decisions.len(), mission.notes.len(), mission.feed.len()];
        states +=
            &format!("{journal}: {} at {}, {counts:?}, {:?}\n", mission.phase(), mission.tip.short(), mission.cost_usd);
        for item in mission.items.values() {
            let (stage, rejections, work) =
                (mission.stage(item), item.track.rejections, item.work.as_ref().map(|c| c.short()));
            states += &format!("  {} {stage:?} {rejections} {work:?} {:?}\n", item.id(), item.next_gate());
        }
        project.rivals(&["report"], 0);
    }
    insta::assert_snapshot!(states);
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let project = Project::new();
    let journal = store(&project, "blocked.jsonl");
    let newer = fs::read_to_string(&journal).unwrap().replacen(r#""format":1"#, r#""format":999"#, 1);
    fs::write(&journal, &newer).unwrap();
    assert_has(&project.resume(1).stderr, "Upgrade rivals");
    assert_eq!(fs::read_to_string(&journal).unwrap(), newer);
}
