//! `rivals eval`: puts a rival before changes whose truth is known, and grades the verdicts.

mod case;
mod grade;
mod set;
mod stand_in;
mod trial;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::thread;

pub use case::{Case, RIVALS};
pub use grade::{Grade, Graded, Totals};
pub use set::load;

use crate::config::{Checks, Model, Overrides, Settings};
use crate::engine::{self, check_usable};
use crate::mission::Role;
use crate::process::Cancel;

/// What every case of one evaluation shares.
pub struct Evaluation {
    pub settings: Settings,
    /// Where the user's `.rivals/` is.
    pub checkout: PathBuf,
    /// In place of each role's own.
    pub backend: Option<String>,
    pub model: Option<String>,
    /// Where prompts and answers are kept. Without it, the cases themselves are checked and no agent runs.
    pub records: Option<PathBuf>,
    pub cancel: Cancel,
}

impl Evaluation {
    /// Checks cases under the settings in force in `checkout`.
    pub fn new(checkout: &Path, overrides: Overrides, cancel: Cancel) -> engine::Result<Self> {
        let backend = overrides.backend.clone();
        let settings = Settings::load(checkout, overrides)?;
        Ok(Self { settings, checkout: checkout.to_owned(), backend, model: None, records: None, cancel })
    }

    /// Refuses if a case's rival could not be started.
    pub fn check_backends(&self, cases: &[Case]) -> engine::Result<()> {
        cases.iter().try_for_each(|case| check_usable(&self.settings_for(case)))
    }

    /// Runs `jobs` cases at a time, and tells of each as it ends. The marks are in the cases' order.
    pub fn run(&self, cases: &[Case], mut ended: impl FnMut(&Graded)) -> Vec<Graded> {
        let (queue, spent) = (Mutex::new(cases.iter().enumerate()), Mutex::new(0.0));
        let next = || queue.lock().expect("taking a case cannot panic").next();
        let spend = |usd: f64| {
            let mut spent = spent.lock().expect("adding cannot panic");
            *spent += usd;
            *spent
        };
        let (sender, receiver) = mpsc::channel();
        let mut marks: Vec<(usize, Graded)> = thread::scope(|scope| {
            for sender in vec![sender; self.settings.jobs.min(cases.len())] {
                scope.spawn(move || {
                    while let Some((index, case)) = next() {
                        let mark = self.mark(case, spend(0.0));
                        spend(mark.cost_usd.unwrap_or(0.0));
                        let _ = sender.send((index, mark));
                    }
                });
            }
            receiver.into_iter().inspect(|(_, mark)| ended(mark)).collect()
        });
        marks.sort_by_key(|(index, _)| *index);
        marks.into_iter().map(|(_, mark)| mark).collect()
    }

    fn mark(&self, case: &Case, spent_usd: f64) -> Graded {
        let mut mark = Graded::of(case, &self.settings_for(case));
        (mark.grade, mark.detail) = if self.cancel.is_cancelled() {
            (Grade::Skipped, "stopped".into())
        } else if let Some(program) = case.needs.iter().find(|program| which::which(program).is_err()) {
            (Grade::Skipped, format!("{program} is not installed"))
        } else if self.settings.limits.budget_usd.is_some_and(|budget| spent_usd >= budget) {
            (Grade::Skipped, "the budget is spent".into())
        } else {
            match trial::hold(self, case, &mut mark) {
                Ok(graded) => graded,
                Err(_) if self.cancel.is_cancelled() => (Grade::Skipped, "stopped".into()),
                Err(error) => (Grade::Error, format!("{error:#}")),
            }
        };
        mark
    }

    /// The user's settings, less those that describe their own project, with one rival to be measured alone.
    fn settings_for(&self, case: &Case) -> Settings {
        self.settings.adjusted(|values| {
            let own_backend = values.backend_of(case.role).to_owned();
            let backend = self.backend.clone().unwrap_or_else(|| own_backend.clone());
            let mut seat = values.roles.remove(&case.role).unwrap_or_default();
            if self.model.is_some() || backend != own_backend {
                (seat.model, seat.escalate) = (self.model.clone().map(Model::One), None);
            }
            (seat.backend, seat.fallback) = (None, None);
            (values.backend, values.roles) = (backend, [(case.role, seat)].into());
            // Only Lynch is told what the bite check finds.
            let bite = values.checks.bite && case.role == Role::Lynch;
            values.checks = Checks { test: Some(case.test.clone()), bite, ..Checks::default() };
            (values.worktree, values.guards, values.app, values.juror, values.review) = Default::default();
            values.jobs = 1;
        })
    }
}
