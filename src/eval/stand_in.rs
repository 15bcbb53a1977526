//! The rest of the crew, played from the case file. They say the same in every case, so their words give nothing away.

use super::Case;
use crate::git::{self, Repo};
use crate::mission::{Coverage, Finish, Judgement, Mission, Outcome, Role, Task, Verdict};

pub fn play(case: &Case, role: Role, task: &Task, mission: &Mission, repo: &Repo) -> git::Result<Outcome> {
    let met = |id: &str| Coverage { id: id.to_owned(), met: true, evidence: "Checked.".into() };
    let summary = match role {
        Role::Face => return Ok(Finish::Planned(Box::new(case.plan.clone())).into()),
        Role::Murdock => "I wrote the tests for the criteria.",
        Role::Ba => "I wrote the code, and the tests pass.",
        _ => "I found nothing that blocks.",
    };
    let mut outcome = Outcome::from(Finish::Judged(Verdict {
        outcome: Judgement::Pass,
        summary: summary.into(),
        findings: Vec::new(),
        coverage: mission.must_cover(&task.lane, role).into_iter().map(met).collect(),
        questions: Vec::new(),
    }));
    if let Some(item) = task.lane.item().filter(|_| role.edits()) {
        let work = &case.work[item];
        let mut tree = repo.tree_of(&task.from)?;
        for (path, text) in if role == Role::Murdock { &work.tests } else { &work.code } {
            tree = repo.with_file(&tree, &path.0, text.as_bytes())?;
        }
        let commit = repo.checkpoint(&mission.checkpoint_ref(item), &task.from, &tree, &format!("{item}: {role}"))?;
        outcome.work = Some(commit.into());
    }
    Ok(outcome)
}
