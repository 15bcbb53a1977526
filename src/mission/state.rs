//! A mission as it stands: the fold of its journal. Everyone reads it; only [`Mission::apply`] writes it.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    CheckReport, Commit, Confidence, Conversation, Decision, DecisionId, Failure, Finding, Finish, Gate, ItemId,
    ItemKind, ItemSpec, Lock, Origin, Plan, ProposedChecks, Receipt, Requirement, Role, Rules, Step, Task, TaskId,
    Timestamp, Verdict,
};

/// A line of work that takes one step at a time.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// Face and Sosa.
    Planning,
    Baseline,
    /// The final checks and Stockwell.
    Review,
    Sweep,
    Item(ItemId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mission {
    pub origin: Origin,
    pub base: Commit,
    /// The mission branch's tip.
    pub tip: Commit,
    pub rules: Rules,
    /// The settings in force, as `config` wrote them.
    pub settings: serde_json::Value,
    /// The approved plan.
    pub plan: Option<Plan>,
    pub planning: Planning,
    pub baseline: Track,
    pub review: Track,
    pub sweep: Track,
    /// In plan order, with those that are only proposed so far.
    pub items: IndexMap<ItemId, Item>,
    /// The commits of all the items.
    pub(super) landed: HashSet<Commit>,
    /// The commit that the final review is about, and once the mission is complete, the approved one.
    pub reviewed: Option<Commit>,
    pub tasks: Vec<Task>,
    pub running: Vec<TaskId>,
    /// The juror's rulings, by the verdict that they are about.
    pub rulings: BTreeMap<TaskId, Vec<Confidence>>,
    pub decisions: Vec<Decision>,
    pub open: Vec<DecisionId>,
    pub notes: Vec<Note>,
    /// What failed on the base and was accepted.
    pub waived: Vec<String>,
    pub outages: BTreeMap<String, Outage>,
    pub cost_usd: Option<f64>,
    /// With any, `cost_usd` is only a lower bound.
    pub unpriced_runs: usize,
    /// On top of the budget.
    pub granted_usd: f64,
    pub paused: bool,
    pub completed: Option<Timestamp>,
    pub abandoned: Option<Timestamp>,
    pub receipts: Vec<Receipt>,
    /// The argument feed, oldest first. [`Mission::remark`] puts an entry into words.
    pub feed: Vec<Entry>,
    pub updated: Timestamp,
}

/// Where a lane stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Track {
    /// Under way or next. A lane that waits for a person keeps the step where it stopped.
    pub step: Option<Step>,
    pub running: Vec<TaskId>,
    /// The tasks that used up an attempt in this visit to the stage.
    pub failures: Vec<TaskId>,
    /// This round's verdicts, while the other rival or the juror is still out.
    pub held: Vec<TaskId>,
    /// What the next agents have to answer.
    pub findings: Vec<Finding>,
    pub rejections: u32,
    /// Merges that went wrong.
    pub laps: u32,
    pub decision: Option<DecisionId>,
    pub tasks: Vec<TaskId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Planning {
    pub track: Track,
    /// Face's latest valid plan, until it is approved.
    pub draft: Option<Plan>,
    /// Face's next plan goes straight to the person.
    pub second_pass: bool,
    /// Started items that Face may rewrite.
    pub amending: Vec<ItemId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub spec: ItemSpec,
    pub progress: Progress,
    pub track: Track,
    /// It counts against `jobs`, and keeps its slot.
    pub seated: bool,
    /// The commit of the mission branch that its work stands on, once it has started.
    pub base: Option<Commit>,
    /// Its latest checkpoint; `base` until something has changed.
    pub work: Option<Commit>,
    /// The commit that holds the locked tests, its own and every other item's, as B.A. must leave them.
    pub locked_at: Option<Commit>,
    pub lock: Lock,
    pub proof: Proof,
    /// It has been sent back, so failing tests and a further change are no longer demanded.
    pub rework: bool,
    /// Alarms that a person has set aside.
    pub waived: Vec<String>,
    /// Its commits on the mission branch.
    pub commits: Vec<Commit>,
    /// Where in `track.tasks` its present spec begins.
    pub first_task: usize,
    pub cost_usd: Option<f64>,
    /// With any, `cost_usd` is only a lower bound.
    pub unpriced_runs: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// In a plan that is not approved yet.
    Proposed,
    Open,
    Merged,
    Dropped,
}

/// The gates that the item's work, as it stands, has passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Proof([bool; 4]);

/// A person's words for the agents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// Without one, for everybody.
    pub lane: Option<Lane>,
    pub text: String,
}

/// A backend that is being waited out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    pub until: Timestamp,
    /// A rate or usage limit, as against a lost network or an overload.
    pub limited: bool,
    /// How many waits in a row this makes.
    pub streak: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub at: Timestamp,
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    Ended(TaskId),
    Rejected {
        lane: Lane,
        by: Role,
        to: Option<Role>,
        count: u32,
        cap: u32,
    },
    Raised(DecisionId),
    Settled(DecisionId),
    /// An index into the notes.
    Noted(usize),
    Dropped(ItemId),
    Notice(String),
}

impl Lane {
    pub fn item(&self) -> Option<&ItemId> {
        if let Self::Item(id) = self { Some(id) } else { None }
    }
}

impl Gate {
    pub const ALL: [Self; 4] = [Self::Red, Self::Green, Self::Lynch, Self::Amy];

    /// The role whose stage ends at this gate.
    pub fn role(self) -> Role {
        match self {
            Self::Red => Role::Murdock,
            Self::Green => Role::Ba,
            Self::Lynch => Role::Lynch,
            Self::Amy => Role::Amy,
        }
    }

    pub fn of(role: Role) -> Option<Self> {
        Self::ALL.into_iter().find(|gate| gate.role() == role)
    }
}

impl Proof {
    pub fn has(self, gate: Gate) -> bool {
        self.0[gate as usize]
    }

    pub(super) fn pass(&mut self, gate: Gate) {
        self.0[gate as usize] = true;
    }

    pub(super) fn revoke(&mut self, from: Gate) {
        self.0[from as usize..].fill(false);
    }
}

impl Item {
    pub fn id(&self) -> &ItemId {
        &self.spec.id
    }

    pub fn lane(&self) -> Lane {
        Lane::Item(self.spec.id.clone())
    }

    pub fn blocked(&self) -> bool {
        self.track.decision.is_some()
    }

    /// Face may no longer change it, short of an `amend`.
    pub fn started(&self) -> bool {
        self.track.tasks.len() > self.first_task || self.progress == Progress::Dropped
    }

    /// The gates that it has to pass. A chore has no red gate.
    pub fn gates(&self) -> impl Iterator<Item = Gate> {
        Gate::ALL.into_iter().filter(|gate| *gate != Gate::Red || self.spec.kind != ItemKind::Chore)
    }

    /// The first that it has yet to pass.
    pub fn next_gate(&self) -> Option<Gate> {
        self.gates().find(|gate| !self.proof.has(*gate))
    }
}

impl Mission {
    pub fn id(&self) -> &str {
        &self.origin.id
    }

    /// The plan being argued over, else the approved one.
    pub fn latest_plan(&self) -> Option<&Plan> {
        self.planning.draft.as_ref().or(self.plan.as_ref())
    }

    pub fn title(&self) -> &str {
        self.latest_plan().map(|plan| plan.title.trim()).filter(|title| !title.is_empty()).unwrap_or(&self.origin.title)
    }

    /// The commands in the approved plan, for a project that had none.
    pub fn proposed_checks(&self) -> Option<&ProposedChecks> {
        self.plan.as_ref()?.checks.as_ref()
    }

    /// The lane in which it happened, if it happened in one.
    pub fn lane_of<'a>(&'a self, entry: &'a Entry) -> Option<&'a Lane> {
        match &entry.what {
            Happening::Ended(id) => Some(&self.task(*id).lane),
            Happening::Rejected { lane, .. } => Some(lane),
            Happening::Raised(id) | Happening::Settled(id) => self.decision(*id)?.lane.as_ref(),
            Happening::Noted(index) => self.notes[*index].lane.as_ref(),
            Happening::Dropped(_) | Happening::Notice(_) => None,
        }
    }

    /// Where an item's checkpoints are kept.
    pub fn checkpoint_ref(&self, item: &ItemId) -> String {
        super::checkpoint_ref(self.id(), item)
    }

    pub fn task(&self, id: TaskId) -> &Task {
        &self.tasks[id.0 as usize - 1]
    }

    pub fn decision(&self, id: DecisionId) -> Option<&Decision> {
        self.decisions.get((id.0 as usize).checked_sub(1)?)
    }

    /// The open decisions, oldest first.
    pub fn inbox(&self) -> impl Iterator<Item = &Decision> {
        self.open.iter().filter_map(|id| self.decision(*id))
    }

    pub fn track(&self, lane: &Lane) -> Option<&Track> {
        match lane {
            Lane::Planning => Some(&self.planning.track),
            Lane::Baseline => Some(&self.baseline),
            Lane::Review => Some(&self.review),
            Lane::Sweep => Some(&self.sweep),
            Lane::Item(id) => self.items.get(id).map(|item| &item.track),
        }
    }

    pub fn item_in(&self, lane: &Lane) -> Option<&Item> {
        self.items.get(lane.item()?)
    }

    /// The lane's tasks, oldest first. An amended item's begin with its new spec.
    pub fn history(&self, lane: &Lane) -> impl DoubleEndedIterator<Item = &Task> + use<'_> {
        let first = self.item_in(lane).map_or(0, |item| item.first_task);
        self.track(lane).map_or(&[][..], |track| &track.tasks[first..]).iter().map(|id| self.task(*id))
    }

    pub fn last_verdict(&self, lane: &Lane, role: Role) -> Option<&Verdict> {
        self.history(lane).rev().filter(|task| task.step == Step::Agent(role)).find_map(Task::verdict)
    }

    pub fn last_report(&self, lane: &Lane, step: Step) -> Option<&CheckReport> {
        self.history(lane).rev().filter(|task| task.step == step).find_map(Task::report)
    }

    /// What the lane's agent has failed at in this visit, oldest first.
    pub fn failures(&self, lane: &Lane) -> impl DoubleEndedIterator<Item = (&Task, &Failure)> + use<'_> {
        let tasks = self.track(lane).into_iter().flat_map(|track| &track.failures).map(|id| self.task(*id));
        tasks.filter_map(|task| match task.finish()? {
            Finish::Failed(failure) => Some((task, failure)),
            _ => None,
        })
    }

    /// Three identical failures in a row have occurred in this visit: time for another approach and model.
    pub fn in_a_rut(&self, lane: &Lane) -> bool {
        let failures: Vec<&Failure> = self.failures(lane).map(|(_, failure)| failure).collect();
        failures.windows(3).any(|three| three[0].repeats(three[1]) && three[1].repeats(three[2]))
    }

    /// The conversation that a starting task could resume, and the task that left it. Only the same role in the same
    /// lane qualifies, so a rival never sees a maker's; and each panel gets a juror of its own.
    pub fn conversation(&self, task: &Task) -> Option<(&Task, &Conversation)> {
        let mut earlier = self.history(&task.lane).rev().filter(|other| other.id < task.id && other.step == task.step);
        let last = earlier.next().filter(|last| last.backend == task.backend)?;
        let outcome = last.outcome.as_ref()?;
        let afresh = matches!(task.step.role(), Some(Role::Juror | Role::Sweep))
            && !matches!(outcome.finish, Finish::Failed(_) | Finish::Interrupted(_));
        outcome.conversation.as_deref().filter(|_| !afresh).map(|conversation| (last, conversation))
    }

    /// The person's notes that belong in the lane's prompts. Mission-level lanes share theirs.
    pub fn notes_for<'a>(&'a self, lane: &'a Lane) -> impl Iterator<Item = &'a str> {
        let applies = move |note: &&Note| note.lane.as_ref().is_none_or(|owner| owner.item() == lane.item());
        self.notes.iter().filter(applies).map(|note| note.text.as_str())
    }

    /// The requirements that a merged item serves. The others were waived by dropping their items.
    pub fn delivered(&self) -> impl Iterator<Item = &Requirement> {
        let served = |requirement: &&Requirement| {
            self.items.values().any(|item| !item.commits.is_empty() && item.spec.requirements.contains(&requirement.id))
        };
        self.plan.iter().flat_map(|plan| &plan.requirements).filter(served)
    }

    /// The ids that a `pass` in this role has to cover.
    pub fn must_cover(&self, lane: &Lane, role: Role) -> Vec<&str> {
        match (role, self.item_in(lane)) {
            (Role::Lynch | Role::Amy, Some(item)) => item.spec.criteria.iter().map(|c| c.id.as_str()).collect(),
            (Role::Stockwell, _) => self.delivered().map(|requirement| requirement.id.as_str()).collect(),
            _ => Vec::new(),
        }
    }

    /// The blockers that the lane's juror rules on, in the order they are numbered.
    pub fn charges(&self, lane: &Lane) -> Vec<Finding> {
        let held = self.track(lane).into_iter().flat_map(|track| &track.held);
        held.flat_map(|id| self.task(*id).objections()).filter(Finding::blocks).collect()
    }

    /// The budget before any grant.
    pub fn allowance_usd(&self) -> f64 {
        self.rules.allowance_usd(self.latest_plan().map_or(0, |plan| plan.items.len()))
    }

    pub fn budget_usd(&self) -> f64 {
        self.allowance_usd() + self.granted_usd
    }
}
