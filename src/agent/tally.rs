//! What one run used, worked out from the running totals that CLIs keep for a whole conversation.

use crate::mission::{Conversation, Usage};

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub usage: Usage,
    pub conversation: Option<String>,
    /// How much of the conversation's total has been counted. What a killed run left uncounted goes to the next.
    pub total: Usage,
}

impl Tally {
    pub fn after(earlier: Option<&Conversation>) -> Self {
        Self { total: earlier.map(|conversation| conversation.total).unwrap_or_default(), ..Self::default() }
    }

    pub fn reach_total_cost(&mut self, usd: Option<f64>) {
        self.usage.cost_usd = growth(&mut self.total.cost_usd, usd);
    }

    pub fn reach_total_tokens(&mut self, input: Option<u64>, output: Option<u64>) {
        self.usage.input_tokens = growth(&mut self.total.input_tokens, input);
        self.usage.output_tokens = growth(&mut self.total.output_tokens, output);
    }
}

/// Moves `total` on to `now`. One that has shrunk was begun afresh.
fn growth<T: Copy + PartialOrd + std::ops::Sub<Output = T>>(total: &mut Option<T>, now: Option<T>) -> Option<T> {
    let now = now?;
    Some(total.replace(now).filter(|earlier| *earlier <= now).map_or(now, |earlier| now - earlier))
}
