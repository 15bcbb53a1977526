//! The final checks, Stockwell's review, the sweep, and sending merged work back.

use indexmap::IndexMap;

use super::building::maker_for;
use super::round::Opinion;
use super::turn::{Turn, listed};
use super::verdict::unmet_text;
use super::{Area, Cause, Commit, Event, Finding, Finish, Hold, ItemId, ItemKind, Lane, Progress, Role, Ruling, Step};

const LANE: &Lane = &Lane::Review;

/// Findings, sorted by who has to answer them.
#[derive(Default)]
struct Rework {
    items: IndexMap<ItemId, Vec<Finding>>,
    for_face: Vec<Finding>,
}

impl Turn<'_> {
    pub fn begin_review_if_due(&mut self) {
        let mission = &*self.mission;
        let busy = |lane: Lane| mission.track(&lane).is_some_and(|t| t.step.is_some() || t.decision.is_some());
        if mission.completed.is_some()
            || super::Mission::mission_lanes().into_iter().any(busy)
            || mission.items.values().any(|item| item.progress == Progress::Open)
        {
            return;
        }
        if mission.items.values().all(|item| item.progress != Progress::Merged) {
            let reason = "Every item was dropped, so there is nothing to review. Tell Face what to plan, or abandon.";
            return self.raise(Some(LANE), Cause::Held(Hold::NothingBuilt), reason.into(), String::new());
        }
        self.emit(Event::Reviewing(Some(mission.tip.clone())));
        self.move_to(LANE, Step::FinalChecks);
    }

    pub fn final_checks_ran(&mut self, finish: Finish) {
        match finish {
            Finish::Checked(_) => self.move_to(LANE, Step::Agent(Role::Stockwell)),
            Finish::Failed(failure) | Finish::Stuck(failure) => {
                self.hold(LANE, Hold::FinalChecks, "The checks fail in a fresh checkout of the branch", &failure);
            }
            _ => {}
        }
    }

    pub fn mission_judged(&mut self, opinion: Opinion) {
        if !opinion.objects() {
            self.brief(LANE, Vec::new());
            let reason = format!("Stockwell passes the mission: {}", opinion.summary);
            return self.raise(Some(LANE), Cause::Final, reason, listed(&opinion.findings));
        }
        self.brief(LANE, opinion.findings.clone());
        let rework = self.sort_out(&opinion.findings);
        let to = maker_for(&rework.items.values().flatten().cloned().collect::<Vec<_>>()).unwrap_or(Role::Face);
        if self.count_rejection(LANE, Role::Stockwell, Some(to)) {
            return self.hand_out(rework, None);
        }
        let (count, cap) = (self.track(LANE).rejections, self.mission.cap(LANE));
        let reason = format!("Stockwell's rejection makes {count}/{cap}: {}", opinion.summary);
        self.raise(Some(LANE), Cause::Escalation, reason, listed(&opinion.findings));
    }

    pub fn swept(&mut self, opinion: Opinion) {
        self.move_to(&Lane::Sweep, None);
        let as_bug =
            |finding: Finding| Finding { text: format!("Add a `bug` item for this: {}", finding.text), ..finding };
        let bugs: Vec<Finding> = opinion.findings.into_iter().filter(Finding::blocks).map(as_bug).collect();
        if bugs.is_empty() {
            self.emit(Event::Noticed("The sweep found no bug.".into()));
        } else {
            self.emit(Event::Revived);
            self.end_review("the sweep found bugs");
            self.replan(bugs, Vec::new());
        }
    }

    pub fn branch_seen(&mut self, tip: Commit) {
        // A landing moves the branch itself, and says so when it ends.
        if self.mission.is_landing() || tip == self.mission.tip || self.mission.is_over() {
            return;
        }
        self.emit(Event::BranchMoved(tip));
        if self.mission.reviewed.is_some() && self.mission.completed.is_none() {
            self.end_review("the branch has moved since the review, so the review runs again");
        }
    }

    /// `failed_checks` is the finding that a `held` decision was about.
    pub fn send_back(&mut self, ruling: &Ruling, failed_checks: Option<Finding>) {
        let standing = failed_checks.map_or_else(|| self.track(LANE).findings.clone(), |finding| vec![finding]);
        let comments = ruling.comments.iter().map(|comment| Finding {
            item: comment.item.clone(),
            file: Some(comment.file.clone()),
            line: Some(comment.line),
            ..Finding::blocker(Area::Code, comment.text.clone(), "The person's comment on the final diff.".into())
        });
        let comments: Vec<Finding> = comments.collect();
        let mut rework = self.sort_out(&[&standing[..], &comments[..]].concat());
        let mut named = ruling.items.clone();
        named.extend(comments.iter().filter_map(|comment| comment.item.clone()));
        if !ruling.items.is_empty() {
            // The person's choice replaces Stockwell's, and what no item owned goes along with it.
            let (for_face, unowned) = rework.for_face.into_iter().partition(|finding| comments.contains(finding));
            let unowned: Vec<Finding> = unowned;
            rework.for_face = for_face;
            rework.items.retain(|id, _| named.contains(id));
            ruling.items.iter().for_each(|id| rework.items.entry(id.clone()).or_default().extend(unowned.clone()));
        }

        let request = (!ruling.note.trim().is_empty())
            .then(|| Finding::blocker(Area::Code, ruling.note.clone(), "The person sent the review back.".into()));
        self.brief(LANE, [standing, comments, request.clone().into_iter().collect()].concat());
        if rework.items.is_empty() && rework.for_face.is_empty() {
            rework.for_face.extend(request.map(|request| Finding { area: Area::Plan, ..request }));
        }
        if !rework.for_face.is_empty() {
            self.note(Some(&Lane::Planning), &ruling.note);
        }
        for id in rework.items.keys() {
            self.note(Some(&Lane::Item(id.clone())), &ruling.note);
        }
        self.hand_out(rework, Some((&named, ruling.stage)));
    }

    fn sort_out(&self, findings: &[Finding]) -> Rework {
        let owner = |finding: &Finding| {
            let item = self.mission.items.get(finding.item.as_ref()?)?;
            (item.progress == Progress::Merged && finding.area != Area::Plan).then_some(item)
        };
        let blockers = || findings.iter().filter(|finding| finding.blocks());
        // An unmet requirement needs no new item when a blocker reopens one that serves it.
        let explained = |finding: &Finding| {
            let mut served = blockers().filter_map(owner).flat_map(|item| &item.spec.requirements);
            served.any(|requirement| finding.text == unmet_text(requirement))
        };
        let mut rework = Rework::default();
        for finding in blockers() {
            match owner(finding) {
                Some(item) => rework.items.entry(item.id().clone()).or_default().push(finding.clone()),
                None if explained(finding) => {}
                None => rework.for_face.push(finding.clone()),
            }
        }
        rework
    }

    /// `person`: the items that a person named, and the stage that they chose.
    fn hand_out(&mut self, rework: Rework, person: Option<(&[ItemId], Option<Role>)>) {
        self.end_review("work was sent back");
        let (named, stage) = person.unwrap_or_default();
        for (id, findings) in rework.items {
            let lane = Lane::Item(id.clone());
            let tests_first = named.contains(&id) && self.item(&lane).spec.kind != ItemKind::Chore;
            let maker = stage.or(tests_first.then_some(Role::Murdock)).or(maker_for(&findings)).unwrap_or(Role::Ba);
            self.emit(Event::Reopened(id));
            self.brief(&lane, findings);
            self.send_to(&lane, Step::Agent(maker));
        }
        if !rework.for_face.is_empty() {
            self.replan(rework.for_face, Vec::new());
        }
    }

    fn end_review(&mut self, why: &str) {
        self.withdraw(LANE, why);
        self.move_to(LANE, None);
        self.emit(Event::Reviewing(None));
    }
}
