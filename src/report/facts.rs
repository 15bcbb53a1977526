//! Everything that a report says, gathered from one mission. This is the shape of `rivals report --json`.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::spend::{Spend, Timeline};
use crate::mission::{
    Action, Area, Commit, Criterion, Decision, Entry, Finding, Finish, Happening, Item, ItemId, ItemKind, Judgement,
    Kind, Lane, Mark, Mission, Phase, Requirement, Role, Score, Settlement, Speaker, Stage, Step, Task, TaskId,
    Timestamp, Unnoticed, Weighed,
};
use crate::store::MissionDir;

#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub mission: &'a str,
    pub title: &'a str,
    pub summary: &'a str,
    pub state: Phase,
    /// The crew was the demo's script.
    pub scripted: bool,
    pub branch: &'a str,
    pub base: &'a Commit,
    pub tip: &'a Commit,
    pub started: Timestamp,
    pub completed: Option<Timestamp>,
    pub elapsed_seconds: f64,
    pub working_seconds: f64,
    #[serde(flatten)]
    pub spend: Spend,
    pub score: Option<Score>,
    pub open_decisions: Vec<Ruled<'a>>,
    pub overrides: Vec<Ruled<'a>>,
    pub requirements: Vec<Traced<'a>>,
    pub items: Vec<Built<'a>>,
    pub minor_findings: Vec<Raised<'a>>,
    pub elsewhere: Vec<Raised<'a>>,
    pub flaky: Vec<&'a str>,
    /// In the order of their tasks.
    pub screenshots: Vec<Screenshot<'a>>,
    pub argument: Vec<Said<'a>>,
    pub tasks: Vec<Ran<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Ruled<'a> {
    pub id: String,
    pub kind: Kind,
    pub item: Option<&'a ItemId>,
    pub reason: &'a str,
    pub evidence: &'a str,
    pub action: Option<Action>,
    pub note: &'a str,
}

#[derive(Debug, Serialize)]
pub struct Traced<'a> {
    pub id: &'a str,
    pub text: &'a str,
    pub status: Status,
    /// Stockwell's.
    pub evidence: &'a str,
    pub items: Vec<&'a ItemId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Met,
    Unmet,
    Waived,
    Unjudged,
}

#[derive(Debug, Serialize)]
pub struct Built<'a> {
    pub id: &'a ItemId,
    pub title: &'a str,
    pub kind: ItemKind,
    pub stage: Stage,
    pub blocked: bool,
    pub requirements: &'a [String],
    pub criteria: Vec<Proved<'a>>,
    pub commits: &'a [Commit],
    /// All that it has had, where the board shows those since a person last reset the count.
    pub rejections: usize,
    pub failed_attempts: usize,
    /// What the bite check said of itself, if it ran.
    pub bite: Option<&'a str>,
    pub unnoticed: &'a [Unnoticed],
    #[serde(flatten)]
    pub spend: Spend,
}

#[derive(Debug, Serialize)]
pub struct Proved<'a> {
    #[serde(flatten)]
    pub criterion: &'a Criterion,
    pub status: Status,
    pub evidence: Vec<Testimony<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Testimony<'a> {
    pub by: Role,
    pub met: bool,
    pub text: &'a str,
}

#[derive(Debug, Serialize)]
pub struct Raised<'a> {
    pub by: Role,
    pub task: TaskId,
    #[serde(flatten)]
    pub finding: Finding,
    pub juror: Option<Juror<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Juror<'a> {
    pub confidence: u8,
    pub reason: &'a str,
}

#[derive(Debug, Serialize)]
pub struct Screenshot<'a> {
    pub by: Role,
    pub task: TaskId,
    pub item: Option<&'a ItemId>,
    pub path: String,
}

#[derive(Debug, Serialize)]
pub struct Said<'a> {
    pub at: Timestamp,
    #[serde(rename = "type")]
    pub kind: &'static str,
    #[serde(serialize_with = "speaker_key")]
    pub speaker: Speaker,
    #[serde(skip)]
    pub mark: Mark,
    #[serde(skip)]
    pub lane: Option<&'a Lane>,
    pub item: Option<&'a ItemId>,
    pub task: Option<TaskId>,
    pub text: String,
    pub findings: Vec<Raised<'a>>,
    pub details: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Ran<'a> {
    pub id: TaskId,
    pub item: Option<&'a ItemId>,
    pub step: &'static str,
    pub role: Option<Role>,
    pub backend: Option<&'a str>,
    pub attempt: u32,
    pub result: &'static str,
    pub started: Timestamp,
    #[serde(flatten)]
    pub spend: Spend,
}

impl Screenshot<'_> {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

fn speaker_key<S: serde::Serializer>(speaker: &Speaker, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(speaker.key())
}

impl<'a> Report<'a> {
    pub fn of(mission: &'a Mission, dir: &MissionDir) -> Self {
        let timeline = Timeline::new(mission, dir);
        let mut rejections: HashMap<&ItemId, usize> = HashMap::new();
        mission.rejections().filter_map(|(lane, _)| lane.item()).for_each(|id| *rejections.entry(id).or_default() += 1);
        let built = |item: &'a Item| built(mission, item, rejections.get(item.id()).copied().unwrap_or(0), &timeline);

        let (elsewhere, minor_findings) =
            asides(mission).into_iter().partition(|raised| raised.finding.area == Area::Elsewhere);
        Self {
            mission: mission.id(),
            title: mission.title(),
            summary: mission.latest_plan().map_or("", |plan| &plan.summary),
            state: mission.phase(),
            scripted: mission.origin.scripted,
            branch: &mission.origin.branch,
            base: &mission.base,
            tip: &mission.tip,
            started: mission.origin.started,
            completed: mission.completed,
            elapsed_seconds: timeline.elapsed_seconds(),
            working_seconds: timeline.working_seconds(),
            spend: timeline.total(),
            score: mission.score(),
            open_decisions: mission.inbox().map(ruled).collect(),
            overrides: mission.decisions.iter().filter(|decision| decision.is_override()).map(ruled).collect(),
            requirements: requirements(mission),
            items: mission.items.values().map(built).collect(),
            minor_findings,
            elsewhere,
            flaky: mission.flaky().into_iter().collect(),
            screenshots: mission.tasks.iter().flat_map(|task| screenshots(task, dir)).collect(),
            argument: mission.feed.iter().map(|entry| said(mission, entry)).collect(),
            tasks: mission.tasks.iter().map(|task| ran(task, &timeline)).collect(),
        }
    }
}

fn ruled(decision: &Decision) -> Ruled<'_> {
    let note = if let Some(Settlement::Ruled { ruling, .. }) = &decision.settlement { &ruling.note } else { "" };
    let (id, kind, item, action) = (decision.id.to_string(), decision.kind(), decision.item(), decision.ruled());
    Ruled { id, kind, item, reason: &decision.reason, evidence: &decision.evidence, action, note }
}

fn requirements<'a>(mission: &'a Mission) -> Vec<Traced<'a>> {
    let waived: HashSet<&str> = mission.waived_requirements().map(|each| &*each.id).collect();
    let verdict = mission.final_word(Step::Agent(Role::Stockwell)).and_then(Task::verdict);
    let trace = |Requirement { id, text }: &'a Requirement| {
        let entry = verdict.and_then(|verdict| verdict.coverage_of(id));
        let status = match entry {
            _ if waived.contains(id.as_str()) => Status::Waived,
            Some(entry) if entry.met => Status::Met,
            Some(_) => Status::Unmet,
            None => Status::Unjudged,
        };
        let items = mission.items.values().filter(|item| item.spec.requirements.contains(id)).map(Item::id).collect();
        Traced { id, text, status, evidence: entry.map_or("", |entry| &entry.evidence), items }
    };
    mission.latest_plan().into_iter().flat_map(|plan| &plan.requirements).map(trace).collect()
}

fn built<'a>(mission: &'a Mission, item: &'a Item, rejections: usize, timeline: &Timeline) -> Built<'a> {
    let verdicts = [Role::Murdock, Role::Lynch, Role::Amy]
        .map(|by| Some((by, mission.last_word(item, Step::Agent(by))?.verdict()?)));
    let prove = |criterion: &'a Criterion| {
        let evidence = verdicts.iter().flatten().flat_map(|(by, verdict)| {
            let entries = verdict.coverage.iter().filter(|entry| entry.id == criterion.id);
            entries.map(|entry| Testimony { by: *by, met: entry.met, text: &entry.evidence })
        });
        let evidence: Vec<Testimony> = evidence.collect();
        // A maker names the test, and only a rival can say that the criterion is met.
        let status = match evidence.iter().filter(|each| !each.by.edits()).map(|each| each.met).min() {
            Some(true) => Status::Met,
            Some(false) => Status::Unmet,
            None => Status::Unjudged,
        };
        Proved { criterion, status, evidence }
    };
    Built {
        id: item.id(),
        title: &item.spec.title,
        kind: item.spec.kind,
        stage: mission.stage(item),
        blocked: item.blocked(),
        requirements: &item.spec.requirements,
        criteria: item.spec.criteria.iter().map(prove).collect(),
        commits: &item.commits,
        rejections,
        failed_attempts: mission.tasks_of(item).filter(|task| task.failed()).count(),
        bite: mission.last_word(item, Step::Bite).and_then(Task::report).map(|report| &*report.summary),
        unnoticed: mission.unnoticed(item),
        spend: mission.tasks_of(item).map(|task| timeline.spend(task)).sum(),
    }
}

fn raised<'a>(mission: &'a Mission, task: &'a Task) -> Vec<Raised<'a>> {
    let Some(by) = task.step.role() else { return Vec::new() };
    let raise = |Weighed { finding, ruling }: Weighed<'a>| Raised {
        by,
        task: task.id,
        finding: Finding { item: task.lane.item().cloned().or(finding.item), ..finding },
        juror: ruling.map(|ruling| Juror { confidence: ruling.confidence, reason: &ruling.reason }),
    };
    mission.weighed(task).into_iter().map(raise).collect()
}

/// The findings that blocked nothing. One that is repeated from round to round is listed once.
fn asides(mission: &Mission) -> Vec<Raised<'_>> {
    let mut seen = HashSet::new();
    let all = mission.tasks.iter().flat_map(|task| raised(mission, task)).filter(|raised| !raised.finding.blocks());
    all.filter(|Raised { finding, .. }| {
        let owner = finding.item.clone().filter(|_| finding.area != Area::Elsewhere);
        seen.insert((owner, finding.area.name(), finding.file.clone(), finding.text.clone()))
    })
    .collect()
}

fn screenshots<'a>(task: &'a Task, dir: &MissionDir) -> Vec<Screenshot<'a>> {
    let Some(by) = task.step.role().filter(|role| role.tries_the_app()) else { return Vec::new() };
    let paths = dir.screenshots(task.id).into_iter().map(|path| path.to_string_lossy().into_owned());
    paths.map(|path| Screenshot { by, task: task.id, item: task.lane.item(), path }).collect()
}

fn said<'a>(mission: &'a Mission, entry: &'a Entry) -> Said<'a> {
    let remark = mission.remark(entry);
    let task = if let Happening::Ended(id) = entry.what { Some(mission.task(id)) } else { None };
    let lane = mission.lane_of(entry);
    let findings = task.map(|task| raised(mission, task)).unwrap_or_default();
    // A verdict's details open with its findings, which are given in full here.
    let details = remark.details.into_iter().skip(findings.len()).collect();
    let (at, kind, speaker, mark, item) = (remark.at, remark.kind, remark.speaker, remark.mark, remark.item);
    Said { at, kind, speaker, mark, lane, item, task: task.map(|task| task.id), text: remark.text, findings, details }
}

fn ran<'a>(task: &'a Task, timeline: &Timeline) -> Ran<'a> {
    let role = task.step.role();
    let result = match task.finish() {
        None => "unfinished",
        Some(Finish::Landed(_)) => "merged",
        Some(_) if task.superseded => "interrupted",
        Some(Finish::Interrupted(_)) => "interrupted",
        Some(Finish::Failed(_) | Finish::Stuck(_) | Finish::Diverged(_)) => "failed",
        Some(Finish::Planned(_)) => "planned",
        Some(Finish::Ruled(_)) => "ruled",
        Some(Finish::Checked(_)) => "passed",
        Some(Finish::Judged(verdict)) => match verdict.judgement(role.unwrap_or(Role::Lynch)) {
            Judgement::Pass => "passed",
            Judgement::Reject => "rejected",
            Judgement::Blocked => "blocked",
        },
    };
    let (id, item, step, backend) = (task.id, task.lane.item(), task.step.name(), task.backend.as_deref());
    Ran {
        id,
        item,
        step,
        role,
        backend,
        attempt: task.attempt,
        result,
        started: task.started,
        spend: timeline.spend(task),
    }
}
