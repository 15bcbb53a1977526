//! Figures across a repository's missions. A journal is dropped as soon as it is counted, so memory stays small.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::{fmt, thread};

use serde::Serialize;

use super::document::Document;
use super::spend::{Spend, Timeline, duration};
use super::text::{code, prose};
use crate::mission::{
    Area, Item, Lane, Mission, Phase, Progress, Readiness, Role, Step, Task, Timestamp, counted, dollars,
};
use crate::store::{Archive, Listed, MissionDir};

/// The text lists this many of the latest missions. The JSON has them all.
const LISTED: usize = 20;

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    pub complete: usize,
    pub abandoned: usize,
    pub unfinished: usize,
    /// Complete, of the missions that are over.
    pub success: Rate,
    /// SHIP at the gate, of the missions that have a score.
    pub ship: Rate,
    /// Merged and never sent back, of the items that have merged or were dropped once started.
    pub first_pass_items: Rate,
    /// Passed by Stockwell at once, of the missions that he has judged.
    pub first_pass_reviews: Rate,
    /// The medians are of complete missions, and that of cost only of those whose whole cost is known.
    pub median_working_seconds: Option<f64>,
    pub median_cost_usd: Option<f64>,
    #[serde(flatten)]
    pub spend: Spend,
    pub crew: Vec<Member>,
    /// Newest first.
    pub missions: Vec<Summary>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
    /// From 0 to 1; `None` while there is nothing to count.
    pub rate: Option<f64>,
}

/// One role on one backend.
#[derive(Debug, Serialize)]
pub struct Member {
    pub role: Role,
    pub backend: String,
    #[serde(flatten)]
    pub record: Figures,
}

#[derive(Debug, Default, Serialize)]
pub struct Figures {
    /// Verdicts with a blocker that counted, of all verdicts.
    pub rejected: Rate,
    /// Those blockers, by area.
    pub blockers: BTreeMap<&'static str, usize>,
    /// Blockers that the juror made minor.
    pub dismissed: usize,
    /// A maker's include the red or green checks that his work failed.
    pub failed_attempts: usize,
    #[serde(flatten)]
    pub spend: Spend,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub mission: String,
    pub title: String,
    pub state: Phase,
    pub started: Timestamp,
    pub score: Option<u32>,
    pub gate: Option<Readiness>,
    pub first_pass_items: Rate,
    pub first_pass_review: Option<bool>,
    pub rejections: usize,
    pub working_seconds: f64,
    #[serde(flatten)]
    pub spend: Spend,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub mission: String,
    pub error: String,
}

type Crew = BTreeMap<(Role, String), Figures>;

impl Rate {
    fn plus(self, other: Self) -> Self {
        let (count, of) = (self.count + other.count, self.of + other.of);
        Self { count, of, rate: (of > 0).then(|| count as f64 / of as f64) }
    }
}

impl FromIterator<bool> for Rate {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        cases.into_iter().fold(Self::default(), |rate, hit| rate.plus(Self { count: hit.into(), of: 1, rate: None }))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounded down, so that 100% means every one.
        match (100 * self.count).checked_div(self.of) {
            Some(percent) => write!(f, "{percent}% ({}/{})", self.count, self.of),
            None => f.write_str("-"),
        }
    }
}

impl Figures {
    fn add(&mut self, other: Self) {
        self.rejected = self.rejected.plus(other.rejected);
        other.blockers.into_iter().for_each(|(area, count)| *self.blockers.entry(area).or_default() += count);
        self.dismissed += other.dismissed;
        self.failed_attempts += other.failed_attempts;
        self.spend = [self.spend, other.spend].into_iter().sum();
    }
}

impl Stats {
    pub fn of(archive: &Archive) -> Self {
        let listed = archive.list();
        let share = listed.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(1);
        let read = |Listed { dir, .. }: &Listed| match dir.load() {
            Ok(mission) => Ok(count(&mission, dir)),
            Err(error) => Err(Skipped { mission: dir.id().to_owned(), error: error.to_string() }),
        };
        let counts: Vec<_> = thread::scope(|scope| {
            let spawn = |some| scope.spawn(move || <[Listed]>::iter(some).map(read).collect::<Vec<_>>());
            let threads: Vec<_> = listed.chunks(share).map(spawn).collect();
            threads.into_iter().flat_map(|thread| thread.join().expect("counting does not panic")).collect()
        });
        let (mut missions, mut skipped, mut crew) = (Vec::new(), Vec::new(), Crew::new());
        for counted in counts {
            match counted {
                Ok((summary, records)) => {
                    missions.push(summary);
                    records.into_iter().for_each(|(seat, record)| crew.entry(seat).or_default().add(record));
                }
                Err(damaged) => skipped.push(damaged),
            }
        }
        let in_state = |state| missions.iter().filter(move |mission| mission.state == state);
        let (complete, abandoned) = (in_state(Phase::Complete).count(), in_state(Phase::Abandoned).count());
        let priced = in_state(Phase::Complete).filter(|mission| mission.spend.unpriced_runs == 0);
        Self {
            complete,
            abandoned,
            unfinished: missions.len() - complete - abandoned,
            success: (0..complete + abandoned).map(|index| index < complete).collect(),
            ship: missions.iter().filter_map(|mission| mission.gate).map(|gate| gate == Readiness::Ship).collect(),
            first_pass_items: missions.iter().map(|mission| mission.first_pass_items).fold(Rate::default(), Rate::plus),
            first_pass_reviews: missions.iter().filter_map(|mission| mission.first_pass_review).collect(),
            median_working_seconds: median(in_state(Phase::Complete).map(|mission| mission.working_seconds).collect()),
            median_cost_usd: median(priced.filter_map(|mission| mission.spend.cost_usd).collect()),
            spend: missions.iter().map(|mission| mission.spend).sum(),
            crew: crew.into_iter().map(|((role, backend), record)| Member { role, backend, record }).collect(),
            missions,
            skipped,
        }
    }

    pub fn markdown(&self) -> String {
        let mut document = Document::default();
        let heading = format!("# {}", counted(self.missions.len(), "mission"));
        if self.missions.is_empty() {
            document.blocks(&heading, ["`rivals run PRD` starts one.".to_owned()]);
        } else {
            document.list(&heading, self.headlines());
        }
        let skipped = self.skipped.iter().map(|each| format!("{}: {}", code(&each.mission), prose(&each.error)));
        document.list("## Skipped, as they cannot be read", skipped);

        let objectors = self.crew.iter().filter(|member| {
            let rejected = member.record.rejected;
            rejected.count > 0 || (rejected.of > 0 && !member.role.edits())
        });
        let rows = objectors.map(|Member { role, backend, record }| {
            let [tests, code, plan] = [Area::Tests, Area::Code, Area::Plan]
                .map(|area| record.blockers.get(area.name()).copied().unwrap_or(0).to_string());
            [
                role.to_string(),
                prose(backend),
                record.rejected.to_string(),
                tests,
                code,
                plan,
                record.dismissed.to_string(),
            ]
        });
        let columns = ["Role", "Backend", "Rejects", "Tests", "Code", "Plan", "Dismissed"];
        document.table("## Who rejects what", columns, rows);

        let rows = self.crew.iter().map(|Member { role, backend, record: Figures { spend, failed_attempts, .. } }| {
            let (runs, failed) = (spend.runs.to_string(), failed_attempts.to_string());
            [role.to_string(), prose(backend), runs, failed, duration(spend.seconds), spend.cost()]
        });
        document.table("## Time and cost", ["Role", "Backend", "Runs", "Failed", "Time", "Cost"], rows);

        let rows = self.missions.iter().take(LISTED).map(|each| {
            let score = each.gate.zip(each.score).map_or("-".into(), |(gate, score)| format!("{gate} {score}"));
            let (first_pass, time) = (each.first_pass_items.to_string(), duration(each.working_seconds));
            [prose(&each.mission), each.state.to_string(), score, first_pass, time, each.spend.cost()]
        });
        let heading =
            if self.missions.len() > LISTED { format!("## The latest {LISTED}") } else { "## Missions".into() };
        document.table(&heading, ["Mission", "State", "Score", "First pass", "Time", "Cost"], rows);
        document.whole()
    }

    fn headlines(&self) -> [String; 7] {
        let Self { complete, abandoned, unfinished, .. } = self;
        let (time, cost) = (self.median_working_seconds.map(duration), self.median_cost_usd.map(dollars));
        let (time, cost) = (time.unwrap_or("time unknown".into()), cost.unwrap_or("cost unknown".into()));
        [
            format!("{complete} complete, {abandoned} abandoned, {unfinished} unfinished"),
            format!("Success, of those that are over: {}", self.success),
            format!("SHIP at the gate: {}", self.ship),
            format!("Items merged at the first pass: {}", self.first_pass_items),
            format!("Final reviews passed at once: {}", self.first_pass_reviews),
            format!("The median complete mission: {time}, {cost}"),
            format!("Cost in all: {}", self.spend.cost_in_full()),
        ]
    }
}

fn count(mission: &Mission, dir: &MissionDir) -> (Summary, Crew) {
    let (timeline, mut crew) = (Timeline::new(mission, dir), Crew::new());
    // A red or green check is of the work of whichever maker ran last in its lane.
    let mut makers: HashMap<&Lane, (Role, String)> = HashMap::new();
    for task in &mission.tasks {
        if let Some(role) = task.step.role() {
            let seat = (role, task.backend.as_deref().unwrap_or_default().to_owned());
            crew.entry(seat.clone()).or_default().add(record(mission, task, &timeline));
            makers.extend(role.edits().then_some((&task.lane, seat)));
        } else if let Some(seat) = makers.get(&task.lane).filter(|_| task.failed() && task.step != Step::Land) {
            crew.entry(seat.clone()).or_default().failed_attempts += 1;
        }
    }
    let rejected: HashSet<&Lane> = mission.rejections().map(|(lane, _)| lane).collect();
    let ended = |item: &&Item| !item.commits.is_empty() || (item.progress == Progress::Dropped && item.base.is_some());
    let at_once = |item: &Item| {
        let landings = mission.tasks_of(item).filter(|task| task.landed());
        let blocked = mission.decisions.iter().any(|decision| decision.item() == Some(item.id()));
        item.progress == Progress::Merged && landings.count() == 1 && !blocked && !rejected.contains(&item.lane())
    };
    let first_review = mission.history(&Lane::Review).find(|task| task.verdict().is_some());
    let score = mission.score();
    let summary = Summary {
        mission: mission.id().to_owned(),
        title: mission.title().to_owned(),
        state: mission.phase(),
        started: mission.origin.started,
        score: score.as_ref().map(|score| score.total),
        gate: score.map(|score| score.gate),
        first_pass_items: mission.items.values().filter(ended).map(at_once).collect(),
        first_pass_review: first_review.map(|task| mission.upheld(task).is_empty()),
        rejections: mission.rejections().count(),
        working_seconds: timeline.working_seconds(),
        spend: timeline.total(),
    };
    (summary, crew)
}

fn record(mission: &Mission, task: &Task, timeline: &Timeline) -> Figures {
    let mut record =
        Figures { failed_attempts: task.failed().into(), spend: timeline.spend(task), ..Figures::default() };
    for weighed in mission.weighed(task) {
        if weighed.finding.blocks() {
            *record.blockers.entry(weighed.finding.area.name()).or_default() += 1;
        } else if weighed.ruling.is_some() {
            record.dismissed += 1;
        }
    }
    record.rejected = task.verdict().map(|_| !record.blockers.is_empty()).into_iter().collect();
    record
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
