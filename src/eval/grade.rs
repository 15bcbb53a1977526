//! What a verdict is worth, by its fields alone, and the sums over many.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::Case;
use crate::config::Settings;
use crate::mission::{Finding, Judgement, Role, Task, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Caught,
    Missed,
    Passed,
    WronglyRejected,
    /// The case itself was checked, with no agent.
    Sound,
    Error,
    Skipped,
}

/// The result of one case.
#[derive(Debug, Serialize)]
pub struct Graded {
    pub case: String,
    pub role: Role,
    pub label: &'static str,
    pub backend: String,
    pub model: Option<String>,
    pub grade: Grade,
    pub detail: String,
    /// The rival's runs, and their time.
    pub runs: u32,
    pub seconds: f64,
    /// Of the runs that reported one.
    pub cost_usd: Option<f64>,
    pub runs_of_unknown_cost: u32,
    /// Where its prompts and answers are.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Totals {
    /// Skipped cases are left out of these two, and errors are not.
    pub defects: usize,
    pub clean: usize,
    pub caught: usize,
    pub missed: usize,
    pub passed: usize,
    pub wrongly_rejected: usize,
    pub errors: usize,
    pub skipped: usize,
    pub seconds: f64,
    pub cost_usd: Option<f64>,
    pub runs_of_unknown_cost: u32,
}

/// The grade, and the rival's words that earned it.
pub fn grade(case: &Case, verdict: &Verdict) -> (Grade, String) {
    let first_blocker = || verdict.objections().into_iter().find(Finding::blocks).map(|blocker| blocker.to_string());
    match (verdict.judgement(case.role), &case.defect) {
        (Judgement::Blocked, _) => (Grade::Error, format!("{} is blocked: {}", case.role, verdict.summary)),
        (Judgement::Pass, None) => (Grade::Passed, verdict.summary.clone()),
        (Judgement::Pass, Some(_)) => (Grade::Missed, verdict.summary.clone()),
        (Judgement::Reject, None) => (Grade::WronglyRejected, first_blocker().unwrap_or_default()),
        (Judgement::Reject, Some(defect)) => {
            match defect.at.iter().find_map(|at| objection_at(verdict, at.get_ref())) {
                Some(objection) => (Grade::Caught, objection),
                None => {
                    (Grade::Missed, format!("rejected for something else: {}", first_blocker().unwrap_or_default()))
                }
            }
        }
    }
}

fn objection_at(verdict: &Verdict, place: &str) -> Option<String> {
    // Agents also write a path from `/` or `./`, or with its line.
    let is_the_file = |file: &str| Path::new(file.split(':').next().unwrap_or(file)).ends_with(place);
    let points = |finding: &&Finding| {
        finding.blocks() && (finding.file.as_deref().is_some_and(is_the_file) || finding.item.as_deref() == Some(place))
    };
    let unmet = || verdict.coverage.iter().find(|entry| !entry.met && entry.id == place);
    let blocker = verdict.findings.iter().find(points).map(Finding::to_string);
    blocker.or_else(|| unmet().map(|entry| format!("{place} is not met. {}", entry.evidence)))
}

impl Grade {
    pub fn name(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Missed => "missed",
            Self::Passed => "passed",
            Self::WronglyRejected => "wrongly rejected",
            Self::Sound => "sound",
            Self::Error => "error",
            Self::Skipped => "skipped",
        }
    }
}

impl Graded {
    /// Before the case has run.
    pub(super) fn of(case: &Case, settings: &Settings) -> Self {
        let backend = settings.backend_of(case.role);
        let size =
            case.plan.items.last().map(|item| item.size).filter(|_| matches!(case.role, Role::Lynch | Role::Amy));
        Self {
            case: case.name.clone(),
            role: case.role,
            label: case.label(),
            backend: backend.to_owned(),
            model: settings.model(case.role, backend, size, false).map(str::to_owned),
            grade: Grade::Skipped,
            detail: String::new(),
            runs: 0,
            seconds: 0.0,
            cost_usd: None,
            runs_of_unknown_cost: 0,
            folder: None,
        }
    }

    pub(super) fn count(&mut self, took: Duration, run: &Task) {
        self.runs += 1;
        self.seconds += took.as_secs_f64();
        self.cost_usd = known_sum([self.cost_usd, run.cost_usd()]);
        self.runs_of_unknown_cost += u32::from(run.unpriced());
    }
}

impl Totals {
    pub fn of<'a>(marks: impl Iterator<Item = &'a Graded> + Clone) -> Self {
        let graded = |grade| marks.clone().filter(|mark| mark.grade == grade).count();
        let tried = |label| marks.clone().filter(|mark| mark.label == label && mark.grade != Grade::Skipped).count();
        Self {
            defects: tried("defect"),
            clean: tried("clean"),
            caught: graded(Grade::Caught),
            missed: graded(Grade::Missed),
            passed: graded(Grade::Passed),
            wrongly_rejected: graded(Grade::WronglyRejected),
            errors: graded(Grade::Error),
            skipped: graded(Grade::Skipped),
            seconds: marks.clone().map(|mark| mark.seconds).sum(),
            cost_usd: known_sum(marks.clone().map(|mark| mark.cost_usd)),
            runs_of_unknown_cost: marks.clone().map(|mark| mark.runs_of_unknown_cost).sum(),
        }
    }
}

fn known_sum(costs: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    costs.into_iter().flatten().reduce(|sum, usd| sum + usd)
}
