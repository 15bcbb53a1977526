//! The whole keymap, with the keys of the screen beneath first.

use ratatui::layout::Rect;

use super::canvas::{Canvas, Target, centred};
use super::crew;
use super::keymap::{self, Scope};
use super::pager::Pager;
use super::text::{Fit, Para, Span, plain, span, width};
use super::theme::Theme;

const NARROWEST: usize = 36;
const WIDEST: usize = 52;
const GUTTER: usize = 3;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, pager: &mut Pager, here: &[Scope]) {
    let theme = canvas.theme;
    let mut scopes = Scope::ALL;
    scopes.sort_by_key(|scope| here.iter().position(|active| active == scope).unwrap_or(usize::MAX));
    let mut groups = Vec::from(scopes.map(|scope| group(scope.title(), keys(scope, theme), theme)));
    groups.insert(here.len(), group("The crew", crew::introductions(theme), theme));

    let count = ((usize::from(area.width) - 4 + GUTTER) / (NARROWEST + GUTTER)).clamp(1, 3);
    let wide = ((usize::from(area.width) - 4 + GUTTER) / count - GUTTER).min(WIDEST);
    let mut columns: Vec<Vec<Vec<Span>>> = vec![Vec::new(); count];
    for group in groups {
        let shortest = columns.iter_mut().min_by_key(|column| column.len()).expect("there is a column");
        shortest.extend(group.iter().flat_map(|para| para.rows(wide)));
    }
    let height = columns.iter().map(Vec::len).max().unwrap_or(1) - 1;
    let across = |number: usize| {
        let mut row = Vec::new();
        for (place, column) in columns.iter().enumerate() {
            row.push(plain(" ".repeat((place * (wide + GUTTER)).saturating_sub(width(&row)))));
            row.extend(column.get(number).into_iter().flatten().cloned());
        }
        Para::new(row).fit(Fit::Clip)
    };
    let rows: Vec<Para> = (0..height).map(across).collect();

    let needed = count * (wide + GUTTER) - GUTTER + 4;
    // A sliver of the screen beneath would only be clutter.
    let place = centred(area, if needed + 8 > area.width.into() { usize::MAX } else { needed }, height + 2);
    canvas.clear(place);
    canvas.target(area, Target::Page);
    let version = span(concat!("rivals ", env!("CARGO_PKG_VERSION")), theme.muted);
    let inner = canvas.panel(place, vec![span("Help", theme.strong)], vec![version], true);
    pager.draw(canvas, inner, &rows);
}

fn group(title: &str, rows: impl IntoIterator<Item = Para>, theme: &Theme) -> Vec<Para> {
    let title = Para::new([span(title, theme.heading)]).fit(Fit::Rule(theme.border));
    [title].into_iter().chain(rows).chain([Para::default()]).collect()
}

fn keys(scope: Scope, theme: &Theme) -> impl Iterator<Item = Para> {
    let names = |binding: &keymap::Binding| binding.key_names().join(" ");
    let widest = keymap::of(scope).map(|binding| names(binding).chars().count()).max().unwrap_or(0);
    keymap::of(scope).map(move |binding| {
        Para::new([plain(binding.help)]).lead([span(format!("{:>widest$}  ", names(binding)), theme.key)])
    })
}
