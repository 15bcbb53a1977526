//! Answering Sosa's questions one after another: an option, or the person's own words.

use ratatui::style::Style;

use crate::mission::Question;
use crate::tui::canvas::choice;
use crate::tui::pager::Motion;
use crate::tui::text::{Document, Para, plain, span};

#[derive(Default)]
pub struct Answers {
    pub given: Vec<String>,
    /// Among the options of the question in hand. Without one, on Sosa's recommendation.
    pub cursor: Option<usize>,
}

impl Answers {
    /// The number of the question in hand, from 0.
    pub fn current(&self) -> usize {
        self.given.len()
    }

    fn marked(&self, question: &Question) -> usize {
        self.cursor.or(question.choices().1).unwrap_or(0)
    }

    pub fn go(&mut self, motion: Motion, questions: &[Question]) {
        if let Some(question) = questions.get(self.current()) {
            self.cursor = Some(motion.in_list(self.marked(question), question.choices().0.len() + 1));
        }
    }

    /// The marked option; none if the person wants to write their own.
    pub fn option(&self, questions: &[Question]) -> Option<String> {
        let question = questions.get(self.current())?;
        question.choices().0.get(self.marked(question)).map(|option| (*option).clone())
    }

    /// Once every question has its answer, gives them all.
    pub fn record(&mut self, answer: String, questions: &[Question]) -> Option<Vec<String>> {
        self.given.push(answer);
        self.cursor = None;
        (self.current() >= questions.len()).then(|| std::mem::take(&mut self.given))
    }

    /// Like [`Answers::record`], but as one note.
    pub fn give(&mut self, answer: String, questions: &[Question]) -> Option<String> {
        let mut given = self.record(answer, questions)?;
        if given.len() == 1 {
            return given.pop();
        }
        Some(paired(questions, &given))
    }

    /// The answers that have been given as one note, which leaves the rest to their recommendations.
    pub fn so_far(&self, questions: &[Question]) -> Option<String> {
        let rest = "For the other questions, take the recommendations.";
        (!self.given.is_empty()).then(|| format!("{}\n{rest}", paired(questions, &self.given)))
    }

    pub fn take_back(&mut self) {
        self.given.pop();
        self.cursor = None;
    }

    /// Returns the paragraph that has to be in view.
    pub fn write(&self, document: &mut Document<'_>, questions: &[Question]) -> usize {
        let (theme, mut in_view) = (document.theme, 0);
        for (number, question) in questions.iter().enumerate() {
            document.gap();
            let style = if number == self.current() { theme.strong } else { Style::new() };
            document.words([span(format!("{}. ", number + 1), theme.sosa)], &question.text, style);
            if let Some(answer) = self.given.get(number) {
                document.entry([span("   ✓ ", theme.passed)], answer, Style::new());
                continue;
            }
            let (options, recommended) = question.choices();
            let rows = options.iter().enumerate().map(|(index, option)| {
                vec![plain(option), span(if Some(index) == recommended { "  ★ recommended" } else { "" }, theme.passed)]
            });
            for (index, row) in rows.chain([vec![span("Write your own answer…", Style::new().italic())]]).enumerate()
            {
                let marked = number == self.current() && index == self.marked(question);
                in_view = if marked { document.paras.len() } else { in_view };
                let para = Para::new(row).lead([if marked {
                    span("  ◉ ", theme.accent)
                } else {
                    span("  ○ ", theme.muted)
                }]);
                match number == self.current() {
                    true => document.push(choice(para, index, marked, theme)),
                    false => document.push(para.lead([span("   ○ ", theme.muted)])),
                }
            }
        }
        in_view
    }
}

fn paired(questions: &[Question], answers: &[String]) -> String {
    let pairs = questions.iter().zip(answers).map(|(question, answer)| format!("{} {answer}", question.text));
    pairs.collect::<Vec<_>>().join("\n")
}
