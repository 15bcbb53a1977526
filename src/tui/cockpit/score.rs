//! The score and its gate, with each point that was lost.

use ratatui::style::Style;

use crate::mission::{Readiness, Score};
use crate::tui::text::{Document, Para, plain, span};

/// Points to a cell of a bar, so that the parts' weights show as their lengths.
const SCALE: u32 = 2;
const LONGEST_BAR: usize = 20;

pub fn write(document: &mut Document<'_>, score: &Score) {
    let theme = document.theme;
    let style = match score.gate {
        Readiness::Ship => theme.passed,
        Readiness::Fix => theme.warning,
        Readiness::Reject => theme.rejected,
    };
    document.gap();
    let gate = span(format!(" {} ", score.gate), style.bold().reversed());
    document.push(Para::new([gate, span(format!(" {}", score.total), theme.strong), span("/100", theme.muted)]));
    score.reasons.iter().for_each(|reason| document.entry([span("! ", style)], reason, Style::new()));
    for part in &score.parts {
        let (kept, all) = ((part.points / SCALE) as usize, (part.of / SCALE) as usize);
        let bar = [span("━".repeat(kept), theme.passed), span("─".repeat(all - kept), theme.border)];
        let points =
            [plain(format!("{:>1$}", part.points, LONGEST_BAR - all + 3)), span(format!("/{}", part.of), theme.muted)];
        document.push(Para::new([bar, points].concat()).lead([span(format!("{:<12}", part.name), theme.muted)]));
        for loss in &part.losses {
            let cost = [span(&loss.reason, theme.muted), span(format!("  −{}", loss.points), theme.warning)];
            document.push(Para::new(cost).indent(12));
        }
    }
}
