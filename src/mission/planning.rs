//! Face, the validator and Sosa, up to an approved plan.

use super::turn::{Turn, listed};
use super::{
    Area, Cause, Counter, Event, Failure, Finding, Hold, ItemId, Judgement, Lane, Plan, Question, Role, Step, Verdict,
};

const LANE: &Lane = &Lane::Planning;

impl Turn<'_> {
    /// Sends Face back in, on top of whatever he is doing already.
    pub fn replan(&mut self, findings: Vec<Finding>, amending: Vec<ItemId>) {
        self.withdraw(LANE, "Face has more to plan");
        self.emit(Event::PlanningBegan { amending });
        self.brief(LANE, [self.track(LANE).findings.clone(), findings].concat());
        self.reset(LANE, Counter::Attempts);
        self.reset(LANE, Counter::Rejections);
        self.move_to(LANE, Step::Agent(Role::Face));
    }

    pub fn planned(&mut self, plan: Plan) {
        self.emit(Event::Drafted(Box::new(plan)));
        if self.mission.planning.second_pass {
            self.offer_plan();
        } else {
            self.move_to(LANE, Step::Agent(Role::Sosa));
        }
    }

    pub fn challenged(&mut self, verdict: &Verdict) {
        let findings: Vec<Finding> = verdict.objections().into_iter().filter(|f| f.area != Area::Elsewhere).collect();
        self.brief(LANE, findings.clone());
        match verdict.judgement(Role::Sosa) {
            Judgement::Blocked => {
                let failure = Failure::new(&verdict.summary, listed(&findings));
                return self.hold(LANE, Hold::Step, "Sosa cannot go on", &failure);
            }
            Judgement::Pass if findings.is_empty() && verdict.questions.is_empty() => return self.offer_plan(),
            Judgement::Pass => self.emit(Event::SecondPassBegan),
            Judgement::Reject => {
                if !self.count_rejection(LANE, Role::Sosa, Some(Role::Face)) {
                    let reason = format!("Sosa still rejects the plan: {}", verdict.summary);
                    let evidence =
                        [listed(&findings), asked(&verdict.questions), self.mission.ui_work_lacks()].join("\n");
                    return self.raise(Some(LANE), Cause::Plan { contested: true }, reason, evidence.trim().into());
                }
            }
        }
        match verdict.questions.len() {
            0 => self.move_to(LANE, Step::Agent(Role::Face)),
            count => {
                let reason =
                    if count == 1 { "Sosa has a question".into() } else { format!("Sosa has {count} questions") };
                self.raise(Some(LANE), Cause::Questions(verdict.questions.clone()), reason, asked(&verdict.questions));
            }
        }
    }

    fn offer_plan(&mut self) {
        let reason = "The plan is ready for your approval".to_owned();
        let lacking = self.mission.ui_work_lacks();
        // Under `--yes` nobody reads the decision.
        if self.mission.rules.yes && !lacking.is_empty() {
            self.emit(Event::Noticed(lacking.clone()));
        }
        self.raise(Some(LANE), Cause::Plan { contested: false }, reason, lacking);
    }

    /// `answer` is the person's; without one, Sosa's recommendations are taken.
    pub fn answer(&mut self, questions: &[Question], answer: Option<&str>) {
        let text = match answer {
            Some(answer) => format!("Sosa asked:\n{}\nMy answer:\n{answer}", asked(questions)),
            None => {
                let taken =
                    |q: &Question| format!("{} → {}", q.text, q.recommended.as_deref().unwrap_or("Face decides"));
                questions.iter().map(taken).collect::<Vec<_>>().join("\n")
            }
        };
        self.note(Some(LANE), &text);
        self.move_to(LANE, Step::Agent(Role::Face));
    }

    pub fn adopt_plan(&mut self) {
        self.emit(Event::PlanAdopted);
        self.brief(LANE, Vec::new());
        self.reset(LANE, Counter::Rejections);
        self.move_to(LANE, None);
        self.drop_orphans();
    }
}

fn asked(questions: &[Question]) -> String {
    let entry = |(index, question): (usize, &Question)| {
        let mut text = format!("{}. {}", index + 1, question.text);
        if !question.options.is_empty() {
            text += &format!("\n   Options: {}", question.options.join(" | "));
        }
        if let Some(recommended) = &question.recommended {
            text += &format!("\n   Recommended: {recommended}");
        }
        text
    };
    questions.iter().enumerate().map(entry).collect::<Vec<_>>().join("\n")
}
