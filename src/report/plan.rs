//! A plan in Markdown, for the people who follow a mission's issue.

use super::document::Document;
use super::text::{code, prose};
use crate::mission::{ItemSpec, Plan, bullet};

/// At most `limit` bytes.
pub fn plan_within(plan: &Plan, branch: &str, limit: usize) -> String {
    let item = |item: &ItemSpec| {
        let criteria = item.criteria.iter().map(|each| format!("\n{}", bullet(&prose(&each.text))));
        format!("{} {} ({}){}", code(&item.id), prose(&item.title), item.kind.name(), criteria.collect::<String>())
    };
    let mut document = Document::default();
    let opening = [format!("rivals is building this on {}.", code(branch)), prose(&plan.summary)];
    document.blocks(&format!("# Plan: {}", prose(&plan.title)), opening);
    let requirements = plan.requirements.iter().map(|each| format!("{} {}", code(&each.id), prose(&each.text)));
    document.list("## Requirements", requirements);
    document.list("## Items", plan.items.iter().map(item));
    document.within(limit)
}
