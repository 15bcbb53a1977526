//! What journals say afterwards: one mission's [`Report`], and [`Stats`] across them all.
//!
//! Each is plain data, which is the JSON, and is put into Markdown from that alone.

mod document;
mod facts;
mod markdown;
mod plan;
mod spend;
mod stats;
#[cfg(test)]
mod tests;
mod text;

pub use facts::Report;
pub use markdown::{markdown, markdown_within};
pub use plan::plan_within;
pub use spend::Spend;
pub use stats::Stats;
pub use text::prose;
