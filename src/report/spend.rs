//! Time and money over any set of tasks. What a backend does not report is unknown, and never zero.

use std::fs;
use std::iter::Sum;

use serde::Serialize;

use crate::mission::{Finish, Interruption, Mission, Task, Timestamp, total_cost};
use crate::store::MissionDir;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spend {
    /// Of agents and checks added up, so work side by side counts twice.
    pub seconds: f64,
    /// Agent runs. Checks cost nothing.
    pub runs: usize,
    /// The runs whose cost is not known in full. With any, `cost_usd` is only a lower bound.
    pub unpriced_runs: usize,
    pub cost_usd: Option<f64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// When each of a mission's tasks ended, in their order.
pub struct Timeline<'a> {
    mission: &'a Mission,
    ends: Vec<Timestamp>,
}

impl<'a> Timeline<'a> {
    pub fn new(mission: &'a Mission, dir: &MissionDir) -> Self {
        let end = |task: &Task| match (task.finish(), task.ended) {
            // After a crash the journal ends a task only at the resume, which may be days later. Its log knows better.
            (None | Some(Finish::Interrupted(Interruption::Stopped)), ended) => {
                let written = fs::metadata(dir.log(task.id)).and_then(|log| log.modified()).ok();
                let written = written.and_then(|time| Timestamp::try_from(time).ok()).unwrap_or(task.started);
                ended.map_or(written, |ended| ended.min(written))
            }
            (_, ended) => ended.unwrap_or(task.started),
        };
        Self { mission, ends: mission.tasks.iter().map(|task| end(task).max(task.started)).collect() }
    }

    pub fn spend(&self, task: &Task) -> Spend {
        let usage = task.outcome.as_ref().map(|outcome| outcome.usage).unwrap_or_default();
        let runs = usize::from(task.step.role().is_some());
        Spend {
            seconds: self.ends[task.id.0 as usize - 1].duration_since(task.started).as_secs_f64(),
            runs,
            unpriced_runs: usize::from(task.unpriced() || task.ended.is_none()) * runs,
            cost_usd: usage.cost_usd,
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
        }
    }

    pub fn total(&self) -> Spend {
        self.mission.tasks.iter().map(|task| self.spend(task)).sum()
    }

    /// The time in which anything ran. It leaves out waiting for a person or a backend.
    pub fn working_seconds(&self) -> f64 {
        let (mut seconds, mut reached) = (0.0, Timestamp::MIN);
        for (task, end) in self.mission.tasks.iter().zip(&self.ends) {
            seconds += end.duration_since(task.started.max(reached)).as_secs_f64().max(0.0);
            reached = reached.max(*end);
        }
        seconds
    }

    pub fn elapsed_seconds(&self) -> f64 {
        let mission = self.mission;
        let settled = mission.completed.or(mission.abandoned).unwrap_or(mission.updated);
        let end = self.ends.iter().copied().fold(settled, Timestamp::max);
        end.duration_since(mission.origin.started).as_secs_f64().max(0.0)
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        fn add<T>(one: Option<T>, other: Option<T>, plus: fn(T, T) -> T) -> Option<T> {
            one.into_iter().chain(other).reduce(plus)
        }
        spends.fold(Self::default(), |sum, next| Self {
            seconds: sum.seconds + next.seconds,
            runs: sum.runs + next.runs,
            unpriced_runs: sum.unpriced_runs + next.unpriced_runs,
            cost_usd: add(sum.cost_usd, next.cost_usd, |a, b| a + b),
            input_tokens: add(sum.input_tokens, next.input_tokens, u64::saturating_add),
            output_tokens: add(sum.output_tokens, next.output_tokens, u64::saturating_add),
        })
    }
}

impl Spend {
    /// `$1.20`, `at least $1.20` or `unknown`; `-` if no agent ran.
    pub fn cost(&self) -> String {
        match self.cost_usd {
            None if self.runs == 0 => "-".into(),
            None => "unknown".into(),
            Some(usd) => total_cost(usd, self.unpriced_runs),
        }
    }

    /// The cost, and why it is not exact.
    pub fn cost_in_full(&self) -> String {
        match (self.cost_usd, self.unpriced_runs) {
            (Some(_), unpriced @ 1..) => format!("{} ({unpriced} of {} runs lack a full cost)", self.cost(), self.runs),
            (None, 1..) => "unknown (no run reported one)".into(),
            (_, 0) => self.cost(),
        }
    }

    pub fn tokens(&self) -> String {
        let short = |count: Option<u64>| match count {
            None => "?".to_owned(),
            Some(count @ 1_000_000..) => format!("{:.1}M", count as f64 / 1e6),
            Some(count @ 1000..) => format!("{}k", count / 1000),
            Some(count) => count.to_string(),
        };
        match (self.input_tokens, self.output_tokens) {
            (None, None) if self.runs == 0 => "-".into(),
            (None, None) => "unknown".into(),
            (input, output) => format!("{} in, {} out", short(input), short(output)),
        }
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        ..10 => format!("{seconds:.1}s"),
        whole @ ..60 => format!("{whole}s"),
        whole @ ..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        whole => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
    }
}
