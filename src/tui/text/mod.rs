//! Styled text that is safe to draw. Everything on screen is made by [`span`], which removes control codes.

mod document;
pub mod figures;
mod markdown;
mod para;

use std::ops::Range;

use ratatui::buffer::CellWidth;
use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;

pub use document::Document;
pub use para::{Fit, Para};

use crate::store::plain_text;

pub type Span = ratatui::text::Span<'static>;

/// `text` on one line, made harmless.
pub fn span(text: impl AsRef<str>, style: Style) -> Span {
    let text = text.as_ref();
    if !text.contains(|c: char| c.is_control() || !c.is_ascii()) {
        return Span::styled(text.to_owned(), style);
    }
    Span::styled(plain_text(text).replace('\t', "    ").replace(char::is_control, " "), style)
}

pub fn plain(text: impl AsRef<str>) -> Span {
    span(text, Style::new())
}

/// A line of an agent's prose, with what it puts between backticks in the style for code.
pub fn worded(text: &str, style: Style, code: Style) -> Vec<Span> {
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return vec![span(text, style)];
    }
    text.split('`').zip([style, style.patch(code)].into_iter().cycle()).map(|(part, style)| span(part, style)).collect()
}

/// Each character as a person sees it, with its byte offset and its width in cells.
pub fn glyphs(text: &str) -> impl Iterator<Item = (usize, &str, usize)> {
    // Segmenting is most of the cost of a frame, and ASCII needs none.
    let (ascii, other) = if text.is_ascii() { (text, "") } else { ("", text) };
    let ascii = (0..ascii.len()).map(move |at| (at, &ascii[at..=at], 1));
    ascii.chain(other.grapheme_indices(true).map(|(at, glyph)| (at, glyph, usize::from(glyph.cell_width()))))
}

pub fn width(spans: &[Span]) -> usize {
    spans.iter().flat_map(|span| glyphs(&span.content)).map(|(_, _, cells)| cells).sum()
}

/// A path's folders, with their closing `/`, and its name.
pub fn folders_and_name(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

pub fn joined(spans: &[Span]) -> String {
    spans.iter().map(|span| &*span.content).collect()
}

/// The part of `spans` that lies in a byte range of their joined text.
fn slice(spans: &[Span], range: Range<usize>) -> impl Iterator<Item = Span> {
    let mut end = 0;
    spans.iter().filter_map(move |span| {
        let start = end;
        end += span.content.len();
        let part = range.start.max(start) - start..range.end.min(end).checked_sub(start)?;
        Some(Span::styled(span.content.get(part).filter(|part| !part.is_empty())?.to_owned(), span.style))
    })
}

/// `spans` with a style laid over each of these byte ranges, which are in order and apart.
pub fn restyle(spans: &[Span], ranges: impl IntoIterator<Item = (Range<usize>, Style)>) -> Vec<Span> {
    let (mut styled, mut done) = (Vec::new(), 0);
    for (range, style) in ranges {
        styled.extend(slice(spans, done..range.start));
        done = range.end;
        styled.extend(slice(spans, range).map(|span| span.patch_style(style)));
    }
    styled.extend(slice(spans, done..usize::MAX));
    styled
}

/// `spans` cut to `room` cells, ending in `…` if anything was cut.
pub fn clip(spans: Vec<Span>, room: usize) -> Vec<Span> {
    let (mut used, mut offset, mut cut) = (0, 0, None);
    for span in &spans {
        for (at, _, cells) in glyphs(&span.content) {
            used += cells;
            if used >= room {
                cut = cut.or(Some((offset + at, span.style)));
            }
            if let Some((end, style)) = cut.filter(|_| used > room) {
                return slice(&spans, 0..end).chain((room > 0).then(|| Span::styled("…", style))).collect();
            }
        }
        offset += span.content.len();
    }
    spans
}

/// The groups that are not empty, with `separator` between them.
pub fn separated(groups: impl IntoIterator<Item = Vec<Span>>, separator: &Span) -> Vec<Span> {
    groups.into_iter().filter(|group| !group.is_empty()).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn control_codes_never_survive() {
        assert_eq!(plain("a\x1b]0;title\x07\x1b[2Jb\nc").content, "ab c");
    }

    #[test]
    fn clipping_splits_no_character() {
        let clipped = |room| joined(&clip(vec![plain("日本"), plain("👩‍👩‍👧é")], room));
        assert_eq!([7, 6, 5, 4, 1, 0].map(clipped), ["日本👩‍👩‍👧é", "日本…", "日本…", "日…", "…", ""]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn wrapping_keeps_every_character_within_the_width(text in "[a-c 日é👩\u{301}]{0,80}", room in 2..30usize) {
            let rows = Para::new([plain(&text)]).rows(room);
            prop_assert!(rows.iter().all(|row| width(row) <= room));
            let shown: String = rows.iter().map(|row| joined(row)).collect();
            prop_assert_eq!(shown.replace(' ', ""), text.replace(' ', ""));
        }
    }
}
