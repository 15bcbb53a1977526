//! One case: a real mission in a scratch repository, in which only the checks and the one rival really run.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::grade::grade;
use super::{Case, Evaluation, Grade, Graded, stand_in};
use crate::config::project_folder;
use crate::engine::{Prd, Rehearsal};
use crate::git::Repo;
use crate::mission::{Finish, Step, Task, Timestamp};
use crate::process::Cancel;
use crate::store::MissionDir;

/// A mission waits hours for a backend. Someone who runs an evaluation is watching.
const LONGEST_WAIT: Duration = Duration::from_mins(1);
/// The parts of `.rivals/` that go into prompts. The cases lie beside them, and stay out of the scratch repository.
const PROMPT_FOLDERS: [&str; 2] = ["agents", "memory"];

/// Gives the grade and its reason. What the rival used goes into `mark`, whatever the result.
pub fn hold(evaluation: &Evaluation, case: &Case, mark: &mut Graded) -> Result<(Grade, String)> {
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    let files = case.project.iter().map(|(path, text)| (&*path.0, &**text));
    let repo = Repo::scratch(&scratch.path().join("project"), files, "Start the project")?;
    let rivals_folder = project_folder(repo.root());
    fs::create_dir(&rivals_folder)?;
    for name in PROMPT_FOLDERS {
        symlink(project_folder(&evaluation.checkout).join(name), rivals_folder.join(name))?;
    }
    let prd = Prd { text: case.request.clone(), source: "prd.md".into(), from_tracker: false };
    let mut rehearsal = Rehearsal::begin(&repo, prd, evaluation.settings_for(case))?;
    let cancel = &evaluation.cancel;
    let mut task = reach_the_rival(&mut rehearsal, case, cancel)?;
    let Some(records) = &evaluation.records else { return demonstrate(&rehearsal, case, &task, cancel) };

    let mut ended = Vec::new();
    let graded = loop {
        let started = Instant::now();
        rehearsal.perform(&task, cancel)?;
        let run = rehearsal.mission().task(task.id).clone();
        mark.count(started.elapsed(), &run);
        let graded = run.verdict().map(|verdict| grade(case, verdict));
        ended.push(run);
        if let Some(graded) = graded {
            break Ok(graded);
        }
        match next_task(&mut rehearsal, cancel) {
            Ok(retry) => task = retry,
            Err(error) => break Err(error),
        }
    };
    // Only now, so that no folder is named after the case while its rival is at work.
    let folder = records.join(&case.name);
    keep(&ended, &rehearsal.session().dir, &folder).with_context(|| format!("cannot write {}", folder.display()))?;
    mark.folder = Some(folder);
    graded
}

/// Plays the mission up to the task that is to be graded: for Lynch and Amy, the one on the last item.
fn reach_the_rival(rehearsal: &mut Rehearsal, case: &Case, cancel: &Cancel) -> Result<Task> {
    let last = case.plan.items.last().map(|item| &item.id);
    loop {
        let task = next_task(rehearsal, cancel)?;
        match task.step {
            Step::Agent(role) if role == case.role && task.lane.item().is_none_or(|item| Some(item) == last) => {
                return Ok(task);
            }
            Step::Agent(role) => {
                let outcome = stand_in::play(case, role, &task, rehearsal.mission(), &rehearsal.session().repo)?;
                rehearsal.assume(task.id, outcome)?;
            }
            _ => rehearsal.perform(&task, cancel)?,
        }
        if let Some(Finish::Failed(failure) | Finish::Stuck(failure)) = rehearsal.mission().task(task.id).finish() {
            bail!(
                "the case does not reach {}. {}: {}\n{}",
                case.role,
                task.step.name(),
                failure.summary,
                failure.evidence
            );
        }
    }
}

fn next_task(rehearsal: &mut Rehearsal, cancel: &Cancel) -> Result<Task> {
    loop {
        ensure!(!cancel.is_cancelled(), "stopped");
        let now = Timestamp::now();
        if let Some(task) = rehearsal.due() {
            return Ok(task);
        }
        if let Some(decision) = rehearsal.mission().inbox().next() {
            bail!("{}\n{}", decision.reason, decision.evidence);
        }
        let until = rehearsal.mission().wake_at(now).context("the mission cannot go on")?;
        let wait = until.duration_since(now).unsigned_abs();
        ensure!(wait <= LONGEST_WAIT, "the backend is rate-limited or out of reach; try again after {until:.0}");
        cancel.sleep(wait);
    }
}

fn demonstrate(rehearsal: &Rehearsal, case: &Case, task: &Task, cancel: &Cancel) -> Result<(Grade, String)> {
    let Some(defect) = &case.defect else { return Ok((Grade::Sound, "its checks hold".into())) };
    let output = rehearsal.probe(task, &defect.shown_by, cancel)?;
    let printed = [output.stdout, output.stderr].concat();
    ensure!(output.status.success(), "`shown_by` fails ({})\n{}", output.status, String::from_utf8_lossy(&printed));
    Ok((Grade::Sound, "its checks hold, and its defect shows".into()))
}

/// A numbered folder for each run, with its prompt, its output and what came of it.
fn keep(runs: &[Task], dir: &MissionDir, folder: &Path) -> Result<()> {
    for (run, number) in runs.iter().zip(1..) {
        let folder = folder.join(format!("{number}"));
        fs::create_dir_all(&folder)?;
        for file in [dir.prompt(run.id), dir.log(run.id)].into_iter().filter(|file| file.is_file()) {
            fs::copy(&file, folder.join(file.file_name().unwrap_or_default()))?;
        }
        fs::write(folder.join("answer.json"), serde_json::to_string_pretty(&run.finish())? + "\n")?;
    }
    Ok(())
}
