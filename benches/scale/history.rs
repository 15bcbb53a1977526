//! Gives a real mission a long past, through the rules themselves, and a repository many missions.

use std::fs;

use rivals::mission::{Action, Area, CheckReport, Command, Coverage, Finding, Finish, Input, Judgement, Mission};
use rivals::mission::{Record, Role, Ruling, Step, Timestamp, Verdict};
use rivals::store::{Archive, EngineLock, Journal};

use crate::support::Project;

/// Sends every item of a mission back from its final review, again and again, until its journal has this many events.
pub fn lengthen(project: &Project, events: usize) {
    let dir = Archive::of(&project.repo.join(".git")).latest().unwrap();
    let stored = fs::read_to_string(dir.journal()).unwrap();
    let mut count: usize =
        stored.lines().skip(1).map(|line| serde_json::from_str::<Record>(line).unwrap().events.len()).sum();
    let (mut journal, mut mission) = Journal::open(&dir, EngineLock::try_take(&dir).unwrap().unwrap()).unwrap();
    loop {
        let input = match mission.running.first() {
            Some(task) => Input::Ended(*task, honest(&mission, mission.task(*task).step).into()),
            None if count >= events => break,
            None => {
                let items = mission.items.keys().take((events - count) / 25 + 1).cloned().collect();
                let ruling = Ruling { items, note: "Once more.".into(), ..Action::SendBack.into() };
                Input::Command(Command::Decide(mission.open[0], ruling))
            }
        };
        for record in [mission.handle(input, Timestamp::now()).unwrap(), mission.advance(Timestamp::now())] {
            count += record.events.len();
            journal.push(&record);
        }
    }
    journal.sync().unwrap();
}

fn honest(mission: &Mission, step: Step) -> Finish {
    let evidence = || "tests/widget.sh:12 asserts the total, and src/widget.rs:40 works it out.".to_owned();
    match step {
        Step::Land => Finish::Landed(mission.tip.clone()),
        Step::Agent(role) => {
            let covered = if role == Role::Stockwell { &["R1"][..] } else { &["C1", "C2"] };
            let nit = Finding::blocker(Area::Elsewhere, "An older helper rounds twice.".into(), evidence());
            Finish::Judged(Verdict {
                outcome: Judgement::Pass,
                summary: "Both criteria are tested, and the code meets them.".into(),
                findings: (role == Role::Lynch).then_some(nit).into_iter().collect(),
                coverage: covered
                    .iter()
                    .map(|id| Coverage { id: (*id).into(), met: true, evidence: evidence() })
                    .collect(),
                questions: Vec::new(),
            })
        }
        _ => Finish::Checked(Box::new(CheckReport { summary: "`test` passes".into(), ..CheckReport::default() })),
    }
}

/// Copies the repository's one mission until it has this many.
pub fn multiply(project: &Project, missions: usize) {
    let original = project.mission_folder();
    for number in 1..missions {
        let copy = original.with_file_name(format!("copy-{number}"));
        fs::create_dir(&copy).unwrap();
        for file in ["journal.jsonl", "prd.md"] {
            fs::copy(original.join(file), copy.join(file)).unwrap();
        }
    }
}
