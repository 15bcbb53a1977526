//! A report in Markdown: what a reviewer must know first, then the proof, then how it came about.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::document::Document;
use super::facts::{Built, Raised, Report, Ruled, Said, Status, Traced};
use super::spend::{Spend, duration};
use super::text::{code, prose, verbatim};
use crate::mission::{Kind, Lane, Phase, Score, Speaker, Stage, bullets, counted};

/// In the short form, the most that is quoted of one text.
const QUOTE_LIMIT: usize = 600;

pub fn markdown(report: &Report) -> String {
    Page { report, short: false }.document().whole()
}

/// For a pull request: at most `limit` bytes, with long quotes clipped, and without the supervisor's notices, the
/// table of runs or the paths of screenshots, which are about this machine. Whatever is cut says so.
pub fn markdown_within(report: &Report, limit: usize) -> String {
    Page { report, short: true }.document().within(limit)
}

struct Page<'a> {
    report: &'a Report<'a>,
    short: bool,
}

impl Page<'_> {
    fn document(&self) -> Document {
        let (report, mut document) = (self.report, Document::default());
        let scripted = if report.scripted { "The crew was a script, and no model ran." } else { "" };
        let opening = [self.facts(), scripted.into(), self.words(report.summary)];
        document.blocks(&format!("# {}", self.words(report.title)), opening);
        match &report.score {
            Some(score) => document.blocks(&format!("## Score: {score}"), self.score(score)),
            None => document.blocks("## Score", ["None: a mission is scored at its final decision.".to_owned()]),
        }
        document.list("## Waiting for a person", report.open_decisions.iter().map(|each| self.decision(each)));
        document.list("## Overrides", report.overrides.iter().map(|each| self.decision(each)));
        let (waived, kept): (Vec<_>, Vec<_>) = report.requirements.iter().partition(|r| r.status == Status::Waived);
        document.list("## Waived requirements", waived.into_iter().map(|each| self.requirement(each)));
        document.list("## Requirements", kept.into_iter().map(|each| self.requirement(each)));
        document.blocks("## Items", report.items.iter().map(|item| self.item(item)));
        document.list("## Minor findings", report.minor_findings.iter().map(|each| self.aside(each)));
        document.list("## Bugs seen elsewhere", report.elsewhere.iter().map(|each| self.aside(each)));
        document.list("## Flaky tests", report.flaky.iter().map(|test| code(test)));
        document.list("## Screenshots", self.screenshots());
        self.spending(&mut document);
        document.blocks("## The argument", self.argument());
        if !self.short {
            self.runs(&mut document);
        }
        document
    }

    fn facts(&self) -> String {
        let Report { state, branch, base, tip, spend, items, .. } = self.report;
        let state = match self.report.completed.filter(|_| *state == Phase::Complete) {
            Some(at) => format!("complete, approved {}", at.strftime("%Y-%m-%d %H:%M UTC")),
            None => format!("{state}, not approved"),
        };
        let merged = items.iter().filter(|item| !item.commits.is_empty()).count();
        let (working, elapsed) = (duration(self.report.working_seconds), duration(self.report.elapsed_seconds));
        let lines = [
            format!("State: {state}"),
            format!("Branch: {}, from {} to {}", code(branch), base.short(), tip.short()),
            format!("Items: {merged} of {} merged", items.len()),
            format!("Time: {working} at work, {elapsed} in all"),
            format!("Cost: {}", spend.cost_in_full()),
        ];
        bullets(lines)
    }

    fn score(&self, score: &Score) -> Vec<String> {
        let parts = score.parts.iter().map(|part| {
            let losses = part.losses.iter().map(|loss| format!("{} (−{})", loss.reason, loss.points));
            format!("{} {}/{}\n{}", part.name, part.points, part.of, bullets(losses))
        });
        let reasons = score.reasons.iter().map(|reason| format!("**Not SHIP:** {}.", self.words(reason)));
        reasons.chain([bullets(parts)]).collect()
    }

    fn decision(&self, ruled: &Ruled) -> String {
        let item = ruled.item.map(|item| format!(" {}", prose(item))).unwrap_or_default();
        let against = if ruled.kind == Kind::Final { ", against the gate" } else { "" };
        let action = ruled.action.map(|action| format!(" A person chose `{action}`{against}.")).unwrap_or_default();
        let mut text = format!("**{} {}**{item}.{action} {}", ruled.id, ruled.kind, self.words(ruled.reason));
        if ruled.action.is_some() {
            let quotes = [("Their note", ruled.note), ("What they overrode", ruled.evidence)];
            text += "\n";
            text += &bullets(quotes.into_iter().filter_map(|(label, quote)| self.quote(label, quote)));
        }
        text
    }

    fn requirement(&self, traced: &Traced) -> String {
        let ids = joined(traced.items.iter().map(|id| prose(id)));
        let items = format!("{}: {ids}", if traced.status == Status::Waived { "Dropped" } else { "Items" });
        let details = [(!ids.is_empty()).then_some(items), self.quote("Stockwell", traced.evidence)];
        let (id, text) = (self.words(traced.id), self.words(traced.text));
        format!("{} {id}: {text}\n{}", mark(traced.status), bullets(details.into_iter().flatten()))
    }

    fn item(&self, item: &Built) -> String {
        let standing = match (item.commits, item.stage) {
            (_, Stage::Dropped) => "dropped".to_owned(),
            (commits, Stage::Done | Stage::Stockwell) => {
                format!("merged as {}", joined(commits.iter().map(|c| c.short())))
            }
            (_, stage) => format!("{} {}", if item.blocked { "blocked at" } else { "at" }, stage.name()),
        };
        let serves = joined(item.requirements.iter().map(|id| self.words(id)));
        let facts = [
            Some(item.kind.name().to_owned()),
            (!serves.is_empty()).then(|| format!("serves {serves}")),
            Some(standing),
            (item.rejections > 0).then(|| counted(item.rejections, "rejection")),
            (item.failed_attempts > 0).then(|| counted(item.failed_attempts, "failed attempt")),
        ];
        let criteria = item.criteria.iter().map(|proved| {
            let evidence = proved.evidence.iter().filter_map(|each| {
                self.quote(&format!("{}{}", each.by, if each.met { "" } else { " (not met)" }), each.text)
            });
            let (id, text) = (self.words(&proved.criterion.id), self.words(&proved.criterion.text));
            format!("{} {id} ({}): {text}\n{}", mark(proved.status), proved.criterion.kind.name(), bullets(evidence))
        });
        let bite = item.bite.map(|summary| {
            let place = |file, line| format!("No test notices {}", code(&format!("{file}:{line}")));
            let unnoticed = item.unnoticed.iter().map(|hunk| place(&hunk.file, hunk.line));
            format!("Bite check: {}\n{}", self.words(summary), bullets(unnoticed))
        });
        let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        let text = format!(
            "### {} {}\n\n{facts}\n\n{}",
            prose(item.id),
            self.words(item.title),
            bullets(criteria.chain(bite))
        );
        text.trim_end().to_owned()
    }

    fn aside(&self, raised: &Raised) -> String {
        let item = raised.finding.item.as_ref().map(|item| format!(" on {}", self.words(item))).unwrap_or_default();
        self.finding(&format!("{}{item}", raised.by), raised)
    }

    fn finding(&self, label: &str, Raised { finding, juror, .. }: &Raised) -> String {
        let security = if finding.security { ", security" } else { "" };
        let place = finding.place().map(|place| format!("{}, ", code(&place))).unwrap_or_default();
        let ruling =
            juror.as_ref().map(|juror| format!("Juror, {}/10: {}", juror.confidence, self.words(juror.reason)));
        let details = bullets([self.quote("Evidence", &finding.evidence), ruling].into_iter().flatten());
        format!("{label}{security}: {place}{}\n{details}", self.words(&finding.text))
    }

    fn screenshots(&self) -> impl Iterator<Item = String> {
        self.report.screenshots.iter().map(|shot| {
            let path = if self.short { shot.name() } else { &shot.path };
            let item = shot.item.map(|item| format!(" on {}", prose(item))).unwrap_or_default();
            format!("{}{item}, run {}: {}", shot.by, shot.task, code(path))
        })
    }

    fn spending(&self, document: &mut Document) {
        let report = self.report;
        let row = |name: String, spend: Spend| {
            [name, spend.runs.to_string(), duration(spend.seconds), spend.tokens(), spend.cost()]
        };
        let rest = report.tasks.iter().filter(|task| task.item.is_none()).map(|task| task.spend).sum();
        let mut rows = vec![row("Mission".into(), report.spend), row("Plan and review".into(), rest)];
        rows.extend(report.items.iter().map(|item| row(prose(item.id), item.spend)));
        document.table("## Time and cost", ["For", "Runs", "Time, added up", "Tokens", "Cost"], rows);
    }

    fn runs(&self, document: &mut Document) {
        let rows = self.report.tasks.iter().map(|task| {
            let (item, backend) = (prose(task.item.map_or("", |item| item)), prose(task.backend.unwrap_or_default()));
            let (time, cost) = (duration(task.spend.seconds), task.spend.cost());
            [task.id.to_string(), item, task.step.into(), backend, task.result.into(), time, cost]
        });
        document.table("## Runs", ["Run", "Item", "Step", "Backend", "Result", "Time", "Cost"], rows);
    }

    /// One block for each thing that was argued over, in the order they began.
    fn argument(&self) -> Vec<String> {
        let mut threads: IndexMap<(&str, &str), Vec<&Said>> = IndexMap::new();
        let routine = |said: &Said| match said.kind {
            "interrupted" => true,
            "check" => said.details.is_empty(),
            "notice" => self.short,
            _ => false,
        };
        for said in self.report.argument.iter().filter(|said| !routine(said)) {
            let subject = match (said.item, said.lane) {
                (Some(item), _) => ("On ", &**item),
                (None, Some(Lane::Planning)) => ("On the plan", ""),
                (None, Some(Lane::Review)) => ("The final review", ""),
                (None, Some(Lane::Sweep)) => ("The sweep", ""),
                (None, Some(Lane::Baseline | Lane::Item(_)) | None) => ("The mission", ""),
            };
            threads.entry(subject).or_default().push(said);
        }
        let thread = |((subject, item), entries): ((&str, &str), Vec<&Said>)| {
            format!("### {subject}{}\n\n{}", prose(item), bullets(entries.into_iter().map(|said| self.said(said))))
        };
        threads.into_iter().map(thread).collect()
    }

    fn said(&self, said: &Said) -> String {
        let findings = said.findings.iter().map(|raised| {
            let (finding, area) = (&raised.finding, raised.finding.area.name());
            let item = finding.item.as_ref().filter(|_| said.item.is_none());
            let item = item.map(|item| format!(", {}", self.words(item))).unwrap_or_default();
            self.finding(&format!("{} ({area}{item})", if finding.blocks() { "Blocker" } else { "Note" }), raised)
        });
        // Each ruling is shown under the finding that it is about.
        let details = said.details.iter().filter(|_| said.kind != "ruling").map(|detail| self.words(detail));
        let shots = &self.report.screenshots;
        let shots = shots[shots.partition_point(|shot| Some(shot.task) < said.task)..].iter();
        let shots = shots.take_while(|shot| Some(shot.task) == said.task);
        let details = details.chain(shots.map(|shot| format!("Screenshot: {}", code(shot.name()))));
        let speaker = if said.speaker == Speaker::Person { "Person".into() } else { said.speaker.to_string() };
        format!(
            "{} **{speaker}**: {}\n{}",
            said.mark.symbol(),
            self.words(&said.text),
            bullets(findings.chain(details))
        )
    }

    /// Output of several lines keeps its shape.
    fn quote(&self, label: &str, text: &str) -> Option<String> {
        match self.clipped(text.trim()) {
            text if text.is_empty() => None,
            text if text.contains('\n') => Some(format!("{label}:\n{}", verbatim(&text))),
            text => Some(format!("{label}: {}", prose(&text))),
        }
    }

    fn words(&self, text: &str) -> String {
        prose(&self.clipped(text))
    }

    fn clipped<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !self.short || text.len() <= QUOTE_LIMIT {
            return text.into();
        }
        format!("{}… (cut)", &text[..text.floor_char_boundary(QUOTE_LIMIT)]).into()
    }
}

fn mark(status: Status) -> &'static str {
    match status {
        Status::Met => "✓",
        Status::Unmet => "✗ (not met)",
        Status::Waived => "⊘",
        Status::Unjudged => "? (not judged)",
    }
}

fn joined(words: impl Iterator<Item = impl AsRef<str>>) -> String {
    words.map(|word| word.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}
