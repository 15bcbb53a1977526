//! Who is who, for a person who has just met the crew.

use super::text::{Para, plain, span};
use super::theme::Theme;
use crate::mission::Role;

/// Each with a word or two for a column's heading, and a sentence.
const CREW: [(Role, &str, &str); 7] = [
    (Role::Face, "plans", "Plans the items"),
    (Role::Sosa, "challenges", "Challenges the plan"),
    (Role::Murdock, "tests", "Writes failing tests"),
    (Role::Ba, "builds", "Makes them pass"),
    (Role::Lynch, "reviews", "Reviews tests and code"),
    (Role::Amy, "probes", "Runs it, to break it"),
    (Role::Stockwell, "signs off", "Judges the whole"),
];

pub fn job(role: Role) -> &'static str {
    CREW.iter().find(|(member, ..)| *member == role).map_or("", |(_, job, _)| job)
}

pub fn introductions(theme: &Theme) -> [Para; 7] {
    CREW.map(|(role, _, does)| Para::new([plain(does)]).lead([span(format!("{role:>9}  "), theme.agent(role).bold())]))
}
