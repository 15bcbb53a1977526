//! Kills the engine at seeded random moments, mission after mission. `RIVALS_KILLS` and `RIVALS_SEED` make it longer
//! or different.

use std::fs;
use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::Signal;
use serde_json::json;

use crate::support::processes::{kill_9, signal};
use crate::support::{Project, item, plan, with};

/// Each maker's run writes a file of its own, says so, and leaves a child behind.
const MAKE: &str = "write notes/$role.$item.$run kept && raise $role.$item.$run; sleep 600 & honest";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[test]
fn random_kills_lose_nothing_repeat_nothing_and_leave_nothing_running() {
    let seed = setting("RIVALS_SEED", 1).to_le_bytes().repeat(4);
    let mut chance = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
    let (mut kills, mut missions) = (0, 0);
    while kills < setting("RIVALS_KILLS", 25) {
        let mut project = mission();
        println!("mission {missions}, kept in {} if it fails", project.repo.display());
        project.root.disable_cleanup(true);
        while kill_at_random(&project, &mut chance) {
            kills += 1;
        }
        assert_whole(&project);
        project.root.disable_cleanup(false);
        missions += 1;
    }
    println!("{kills} kills in {missions} missions");
}

/// Items side by side and in a chain, with one rejection.
fn mission() -> Project {
    let project = Project::new();
    let last = with(item("W4"), json!({"after": ["W1"]}));
    project.crew.plans(&plan([item("W1"), item("W2"), item("W3"), last]));
    project.crew.on("murdock", MAKE);
    project.crew.on("ba", MAKE);
    project.crew.on("ba.W2", &format!("grep -q add-the-fix $record/prompt && write fix done; {MAKE}"));
    project.crew.on("lynch.W2", "if [ -f fix ]; then pass; else reject code add-the-fix; fi");
    project
}

/// Returns false if the mission got to its end first.
fn kill_at_random(project: &Project, chance: &mut TestRng) -> bool {
    let journal = project.repo.join(".git/rivals/missions/widgets/journal.jsonl");
    let records = || fs::read_to_string(&journal).map_or(0, |text| text.lines().count());
    // Counting records spreads the kills over the mission, however fast the machine is.
    let goal = records() + chance.next_u32() as usize % 12;
    let mut engine =
        project.background(if journal.exists() { &["resume", "--yes"] } else { &["run", "prd.md", "--yes"] });
    while records() < goal && engine.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    std::thread::sleep(Duration::from_micros(chance.next_u64() % 30_000));
    if let Some(status) = engine.try_wait().unwrap() {
        assert_eq!(status.code(), Some(0), "{}", project.resume(0).stdout);
        return false;
    }
    match chance.next_u32() % 5 {
        0 | 1 => kill_9(engine),
        2 | 3 => project.kill_with_keepers(engine),
        _ => {
            signal(engine.id(), Signal::TERM);
            std::thread::sleep(Duration::from_micros(chance.next_u64() % 30_000));
            kill_9(engine);
        }
    }
    true
}

fn assert_whole(project: &Project) {
    let mut landings = project.landings();
    landings.sort();
    assert_eq!(landings, ["W1", "W2", "W3", "W4"]);
    assert_eq!(landings.iter().map(|id| project.card(id)["rejections"].clone()).collect::<Vec<_>>(), [0, 1, 0, 0]);
    assert_eq!(project.inbox(), ["final"]);

    let kept = project.git(&["ls-tree", "--name-only", &format!("{}:notes", project.branch())]);
    for written in fs::read_dir(project.crew.folder.join("flags")).unwrap() {
        let name = written.unwrap().file_name();
        assert!(kept.lines().any(|kept| name == kept), "{name:?} was lost");
    }
    let journal = fs::read_to_string(project.mission_folder().join("journal.jsonl")).unwrap();
    assert_eq!(journal.lines().find(|line| line.contains("attempt_used")), None);
    // Sosa, Stockwell, four roles on four items, and the rework's B.A. and Lynch.
    assert_eq!(journal.matches(r#""judged""#).count(), 20);
    project.git(&["fsck", "--no-dangling"]);
    project.assert_tidy();
}
