//! What the roles that see the whole mission are told.

use std::io;

use super::Briefing;
use super::markdown::{self, bullets, fenced, finding, labelled, paragraphs, paths, under};
use crate::agent::Part;
use crate::agent::brief::{PlanFacts, Started};
use crate::mission::{Plan, Progress, ProposedChecks, Role};

impl Briefing<'_> {
    pub(super) fn mission(&mut self) -> io::Result<()> {
        self.prompt.section(Part::Fact, "The request", &fenced("text", self.materials.prd));
        match &self.brief.plan {
            Some(facts) if self.brief.diff.is_some() => self.delivery(facts)?,
            Some(facts) => self.planning(facts),
            None => {}
        }
        Ok(())
    }

    fn planning(&mut self, facts: &PlanFacts) {
        let no_tests = "The project has no test command, so the plan proposes `checks`: shell commands for `test`, and \
                        for `setup`, `format` and `lint` where they apply. In a new project, the first item is a `chore` that adds a \
                        `.gitignore` and one passing test, so that those commands work from then on.";
        let bounds = paragraphs([
            if facts.has_test_command { "The project has its checks, so `checks` stays null." } else { no_tests }
                .into(),
            labelled("No item may touch", &paths(&facts.protected)),
            labelled("An item needs a `safety` criterion if it touches", &paths(&facts.danger)),
            under("Recent commit subjects:", bullets(self.materials.subjects)),
        ]);
        // Face has to answer with the whole plan, so he gets it in the form that he writes.
        let plan = facts.plan.as_ref().map(|plan| match self.brief.role {
            Role::Face => fenced("json", &serde_json::to_string(plan).expect("a plan is plain data")),
            _ => outline(plan, |_| true),
        });
        let fixed = facts.started.iter().filter(|item| !item.amending).map(|item| {
            let state = match item.progress {
                Progress::Merged => "merged",
                Progress::Dropped => "dropped by the person, so not to be planned again",
                Progress::Open | Progress::Proposed => "being built",
            };
            format!("{}: {state}", item.id)
        });
        let amending = facts.started.iter().filter(|item| item.amending).map(|item| history(item, "It stopped"));
        let lead = "The person has asked for these to be rewritten or split. Each starts afresh.";
        self.prompt
            .section(Part::Fact, "Bounds on the plan", &bounds)
            .section(Part::Fact, "The plan as it stands", &plan.unwrap_or_default())
            .section(Part::Fact, "Started items, which stay as they are", &bullets(fixed))
            .section(Part::Now, "Items to amend", &under(lead, paragraphs(amending)));
        for (_, sosa) in &self.brief.replies {
            let asked = sosa.questions.iter().map(|question| question.text.as_str());
            let asked = under("She asked the person, whose answers are in the notes:", bullets(asked));
            self.prompt.section(Part::Fact, "What Sosa says", &paragraphs([fenced("text", &sosa.summary), asked]));
        }
    }

    fn delivery(&mut self, facts: &PlanFacts) -> io::Result<()> {
        let Some(plan) = &facts.plan else { return Ok(()) };
        let dropped = facts.started.iter().filter(|item| item.progress == Progress::Dropped);
        let dropped: Vec<&str> = dropped.map(|item| &*item.id).collect();
        let waived = plan.requirements.iter().filter(|requirement| !facts.delivered.contains(&requirement.id));
        let waived = paragraphs([
            labelled(
                "The person dropped these items, so what they would have built is not missing",
                &dropped.join(", "),
            ),
            under("These requirements are waived:", bullets(waived.map(|each| format!("{}: {}", each.id, each.text)))),
        ]);
        let outline = self.bounded("plan.md", &outline(plan, |id| !dropped.contains(&id)), "")?;
        self.prompt.section(Part::Fact, "The plan", &outline).section(Part::Fact, "What was left out", &waived);
        if self.brief.role == Role::Stockwell {
            let merged = facts.started.iter().filter(|item| item.progress == Progress::Merged);
            let record = paragraphs(merged.map(|item| history(item, "The person overruled")));
            let record = self.bounded("record.md", &record, "")?;
            let cover = labelled("A `pass` needs a `coverage` entry for each of", &facts.delivered.join(", "));
            self.prompt.section(Part::Fact, "The items' record", &record).section(Part::Now, "To cover", &cover);
            self.check_results();
        }
        Ok(())
    }
}

fn outline(plan: &Plan, shown: impl Fn(&str) -> bool) -> String {
    let requirements = plan.requirements.iter().map(|each| format!("{}: {}", each.id, each.text));
    let checks = markdown::commands(plan.checks.iter().flat_map(ProposedChecks::commands));
    let opening = [
        labelled("Face's summary", &plan.summary),
        under("Requirements:", bullets(requirements)),
        under("Proposed checks:", checks),
    ];
    let items = plan.items.iter().filter(|spec| shown(&spec.id)).map(|spec| {
        let after: Vec<&str> = spec.after.iter().map(|id| &**id).collect();
        paragraphs([
            format!("### {} {}", spec.id, spec.title),
            markdown::spec(spec),
            labelled("Serves", &spec.requirements.join(", ")),
            labelled("After", &after.join(", ")),
        ])
    });
    paragraphs(opening.into_iter().chain(items))
}

fn history(item: &Started, decided: &str) -> String {
    let notes = item.notes.iter().map(|note| fenced("text", note));
    paragraphs([
        format!("### {}", item.id),
        paragraphs(item.decisions.iter().map(|reason| labelled(decided, reason))),
        under("Amy's evidence:", markdown::coverage(&item.evidence)),
        under("Findings left open:", bullets(item.findings.iter().map(finding))),
        under("The person's notes on it:", paragraphs(notes)),
    ])
}
