//! Times, costs and counts in few characters.

use super::{Span, plain, separated, span};
use crate::mission::{Timestamp, dollars};
use crate::tui::theme::Theme;

fn seconds(from: Timestamp, to: Timestamp) -> i64 {
    (to.as_second() - from.as_second()).max(0)
}

/// A stopwatch: `0:42`, `1:02:03`.
pub fn clock(from: Timestamp, to: Timestamp) -> String {
    match seconds(from, to) {
        all @ ..3600 => format!("{}:{:02}", all / 60, all % 60),
        all => format!("{}:{:02}:{:02}", all / 3600, all / 60 % 60, all % 60),
    }
}

/// A rough span of time: `<1m`, `24m`, `2h05m`, `3d`.
pub fn age(from: Timestamp, to: Timestamp) -> String {
    match seconds(from, to) / 60 {
        0 => "<1m".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h{:02}m", minutes / 60, minutes % 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

/// `$1.20`, or `≥ $1.20` if that is not the whole.
pub fn price(usd: f64, incomplete: bool) -> String {
    format!("{}{}", if incomplete { "≥ " } else { "" }, dollars(usd))
}

/// Lines added and removed: `+12 −3`.
pub fn tally(added: usize, removed: usize, theme: &Theme) -> Vec<Span> {
    let parts =
        [("+", added, theme.added), ("−", removed, theme.removed)].into_iter().filter(|(_, lines, _)| *lines > 0);
    separated(parts.map(|(sign, lines, style)| vec![span(format!("{sign}{lines}"), style)]), &plain(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_grow_a_unit_at_a_time_and_never_run_backwards() {
        let at = |second| Timestamp::from_second(second).unwrap();
        assert_eq!([-5, 42, 3723].map(|second| clock(at(0), at(second))), ["0:00", "0:42", "1:02:03"]);
        assert_eq!([59, 1440, 7500, 300_000].map(|second| age(at(0), at(second))), ["<1m", "24m", "2h05m", "3d"]);
    }
}
