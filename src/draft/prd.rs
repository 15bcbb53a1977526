//! The drafting agent's answer, and the PRD that is written from it. The doc comments on fields become the
//! descriptions in its schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mission::{CriterionKind, Question, bullets};
use crate::store::{one_line, plain_text};

const MOST_QUESTIONS: usize = 5;

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Draft {
    /// A few words that name the work.
    pub title: String,
    /// Who wants what and why, and how things stand today.
    problem: String,
    #[serde(default)]
    requirements: Vec<Requirement>,
    #[serde(default)]
    out_of_scope: Vec<String>,
    /// Paths, entry points, what to reuse and what must keep working.
    #[serde(default)]
    context: Vec<String>,
    /// Only for work that people will see or operate.
    #[serde(default)]
    design: Option<Design>,
    /// Guesses that were too small to ask about.
    #[serde(default)]
    assumptions: Vec<String>,
    /// The draft is written as if each recommendation were taken.
    #[serde(default)]
    pub questions: Vec<Question>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
struct Requirement {
    /// One behaviour that can be observed.
    text: String,
    #[serde(default)]
    criteria: Vec<Criterion>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
struct Criterion {
    kind: CriterionKind,
    /// An input or an action, and the exact result.
    text: String,
}

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Design {
    purpose: String,
    layout: Vec<String>,
    states: Vec<String>,
    interactions: Vec<String>,
    accessibility: Vec<String>,
    reuse: Vec<String>,
}

/// A question, and what the person answered.
pub struct Answered {
    pub question: String,
    pub answer: String,
}

impl Answered {
    pub fn line(&self) -> String {
        format!("{} → {}", self.question, self.answer)
    }
}

impl Draft {
    /// Why the draft cannot be used, in words for the agent.
    pub fn flaw(&self) -> Option<String> {
        let blank = |text: &str| text.trim().is_empty();
        let mut faults = Vec::new();
        let mut demand = |holds: bool, fault: String| faults.extend((!holds).then_some(fault));
        demand(!blank(&self.title) && !blank(&self.problem), "`title` and `problem` cannot be empty".into());
        demand(!self.requirements.is_empty(), "there is no requirement".into());
        for (requirement, number) in self.requirements.iter().zip(1..) {
            let texts = || requirement.criteria.iter().map(|criterion| &criterion.text).chain([&requirement.text]);
            demand(!texts().any(|text| blank(text)), format!("requirement {number} has an empty `text`"));
            let positive = requirement.criteria.iter().any(|criterion| criterion.kind == CriterionKind::Positive);
            demand(positive, format!("requirement {number} needs a `positive` criterion"));
        }
        let mut criteria = self.requirements.iter().flat_map(|requirement| &requirement.criteria);
        demand(
            criteria.any(|criterion| criterion.kind != CriterionKind::Positive),
            "no criterion is `negative`, `boundary` or `safety`, so only the happy path would be tested".into(),
        );
        demand(self.questions.len() <= MOST_QUESTIONS, format!("ask at most {MOST_QUESTIONS} questions"));
        for (question, number) in self.questions.iter().zip(1..) {
            let recommends = question.recommended.as_deref().is_some_and(|answer| !blank(answer));
            demand(recommends, format!("question {number} needs a `recommended` answer"));
        }
        demand(
            self.design.as_ref().is_none_or(|design| !blank(&design.purpose) && !design.states.is_empty()),
            "`design` needs a `purpose` and its `states`; make it null if nobody sees the result".into(),
        );
        (!faults.is_empty()).then(|| faults.join("\n"))
    }

    /// What was taken for granted: the recommendation for each question that nobody answered, then the smaller guesses.
    pub fn assumptions(&self) -> Vec<String> {
        let taken = |question: &Question| {
            Answered { question: question.text.clone(), answer: question.recommended.clone().unwrap_or_default() }
                .line()
        };
        self.questions.iter().map(taken).chain(self.assumptions.iter().cloned()).collect()
    }

    /// `decided` is in the requirements already. `late` came after the last draft that there was.
    pub fn markdown(&self, idea: &str, decided: &[Answered], late: &[Answered]) -> String {
        let requirements = self.requirements.iter().zip(1..).map(|(requirement, number)| {
            let criteria = requirement.criteria.iter().map(|each| format!("({}) {}", each.kind.name(), each.text));
            format!("### R{number}. {}\n\n{}", one_line(&requirement.text), bullets(criteria))
        });
        let design = self.design.as_ref().map(|design| {
            let parts = [
                ("Layout", &design.layout),
                ("States", &design.states),
                ("Interactions", &design.interactions),
                ("Accessibility", &design.accessibility),
                ("What to follow", &design.reuse),
            ];
            let parts = parts.map(|(name, entries)| section("###", name, bullets(entries)));
            format!("{}\n\n{}", design.purpose.trim(), parts.concat())
        });
        let idea: Vec<String> = idea.trim().lines().map(|line| format!("> {line}").trim_end().to_owned()).collect();
        let sections = [
            ("Problem", self.problem.clone()),
            ("Answers that overrule anything below", bullets(late.iter().map(Answered::line))),
            ("Requirements", requirements.collect::<Vec<_>>().join("\n\n")),
            ("Design brief", design.unwrap_or_default()),
            ("Out of scope", bullets(&self.out_of_scope)),
            ("In the repository", bullets(&self.context)),
            ("Decisions", bullets(decided.iter().map(Answered::line))),
            ("Assumptions", bullets(self.assumptions())),
        ];
        let sections = sections.map(|(name, body)| section("##", name, body)).concat();
        let text = format!("# {}\n\n{}\n\n{sections}", one_line(&self.title), idea.join("\n"));
        format!("{}\n", plain_text(&text).trim_end())
    }
}

fn section(level: &str, name: &str, body: String) -> String {
    if body.trim().is_empty() { String::new() } else { format!("{level} {name}\n\n{}\n\n", body.trim()) }
}
