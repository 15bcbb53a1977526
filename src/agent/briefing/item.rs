//! What an item's agents are told.

use super::Briefing;
use super::markdown::{self, bullets, fenced, labelled, paragraphs, paths, under};
use crate::agent::Part;
use crate::agent::brief::ItemFacts;
use crate::mission::{Commit, Progress, Role};

impl Briefing<'_> {
    pub(super) fn item(&mut self, item: &ItemFacts) {
        let requirements = item.requirements.iter().map(|each| format!("{}: {}", each.id, each.text));
        let neighbours = item.neighbours.iter().map(|(id, title, progress)| {
            format!("{id} {title} ({})", if *progress == Progress::Merged { "merged" } else { "not merged yet" })
        });
        let mission = paragraphs([
            under("Your item serves these requirements, perhaps along with other items:", bullets(requirements)),
            under("Other items, which are not your job:", bullets(neighbours)),
        ]);
        let landed: Vec<&str> = item.landed.iter().map(Commit::short).collect();
        let landed = labelled("It was merged and has been reopened. Its earlier work is in", &landed.join(", "));
        let spec = paragraphs([markdown::spec(&item.spec), landed]);
        self.prompt.section(Part::Fact, &format!("The mission: {}", item.mission_title), &mission).section(
            Part::Fact,
            &format!("The item: {} {}", item.spec.id, item.spec.title),
            &spec,
        );
        let overruled = under("Do not raise these again without new evidence.", bullets(&item.overruled));
        self.prompt.section(Part::Fact, "Objections that the person overruled", &overruled);
        self.replies();
        match self.brief.role {
            Role::Ba => self.red(item),
            Role::Lynch => self.green(item),
            _ => {}
        }
        self.merge_trouble(item);
    }

    fn replies(&mut self) {
        for (speaker, verdict) in &self.brief.replies {
            // Amy is there to find out for herself, so she gets the makers' answers to findings and no more.
            let tests = *speaker == Role::Murdock && self.brief.role != Role::Amy;
            let coverage = if tests { markdown::coverage(&verdict.coverage) } else { String::new() };
            if self.brief.role != Role::Amy || !self.brief.findings.is_empty() {
                let said = paragraphs([fenced("text", &verdict.summary), under("His tests, by criterion:", coverage)]);
                self.prompt.section(Part::Fact, &format!("What {speaker} says"), &said);
            }
        }
    }

    fn red(&mut self, item: &ItemFacts) {
        let run =
            self.brief.check.iter().flat_map(|report| {
                [labelled("The supervisor ran them", &report.summary), fenced("text", &report.output)]
            });
        let log = self.materials.red_log.map(super::whole_log);
        let tests = [labelled("They are locked, and are in", &paths(&item.tests))];
        self.prompt.section(Part::Fact, "Murdock's tests", &paragraphs(tests.into_iter().chain(run).chain(log)));
    }

    fn green(&mut self, item: &ItemFacts) {
        self.check_results();
        let (strayed, flaky) = match &self.brief.check {
            Some(report) => (paths(&report.strayed), paths(report.own_flaky())),
            None => Default::default(),
        };
        let unnoticed = item.unnoticed.iter().map(|hunk| format!("{}:{} ({} lines)", hunk.file, hunk.line, hunk.lines));
        let alarms = paragraphs([
            labelled("Edited outside the item's scope, for you to rule on by name", &strayed),
            labelled("Locked or protected, altered by a maker and put back", &paths(&item.restored)),
            labelled("Flaky, having failed and then passed with no change", &flaky),
            under(
                "Each of these hunks could be reverted with every test still passing. It is untested, unneeded, or \
                 has no behaviour to test:",
                bullets(unnoticed),
            ),
        ]);
        self.prompt.section(Part::Now, "What the supervisor noticed", &alarms);
    }

    pub(super) fn check_results(&mut self) {
        let Some(report) = &self.brief.check else { return };
        let results = paragraphs([report.summary.clone(), fenced("text", &report.output)]);
        self.prompt.section(Part::Fact, "The check results", &results);
    }

    fn merge_trouble(&mut self, item: &ItemFacts) {
        let Some(trouble) = &item.divergence else { return };
        let advice = match self.brief.role {
            Role::Murdock => {
                "Resolve the conflict markers in the tests, keeping both sides' intent. B.A. has the rest."
            }
            Role::Ba => "Resolve any conflict markers and make the checks pass, so that both sides' behaviour holds.",
            _ => "The makers have been over it since. See that neither side's behaviour was lost.",
        };
        let text = paragraphs([
            format!("The item could not be merged as it was: {}", trouble.failure.summary),
            labelled("Conflicts in", &paths(&trouble.conflicts)),
            if self.brief.role.edits() { fenced("text", &trouble.failure.evidence) } else { String::new() },
            format!("The worktree now stands on the latest mission branch, so files may have changed. {advice}"),
        ]);
        self.prompt.section(Part::Now, "Merge trouble", &text);
    }
}
