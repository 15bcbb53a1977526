//! A Markdown document in whole blocks, so that it can be shortened without leaving a fence or a table open.

use unicode_width::UnicodeWidthStr;

use crate::mission::{bullet, counted};

#[derive(Default)]
pub struct Document(Vec<Section>);

struct Section {
    /// The heading, and a table's first two lines.
    opening: String,
    /// Each ends with the line breaks that follow it.
    blocks: Vec<String>,
}

impl Document {
    /// Paragraphs, or anything else that needs a blank line after it. With none, there is no heading either.
    pub fn blocks(&mut self, heading: &str, blocks: impl IntoIterator<Item = String>) {
        let blocks = blocks.into_iter().filter(|block| !block.is_empty());
        self.add(heading, String::new(), blocks.map(|block| block + "\n\n").collect());
    }

    pub fn list(&mut self, heading: &str, entries: impl IntoIterator<Item = String>) {
        self.add(heading, String::new(), entries.into_iter().map(|entry| bullet(&entry) + "\n").collect());
    }

    /// Padded, so that it reads as a table in a terminal too.
    pub fn table<const N: usize>(
        &mut self,
        heading: &str,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let mut widths = columns.map(|column| column.len().max(3));
        // Until the widths are known a row is kept as one string, which takes a third of the memory that its cells do.
        let measure = |mut cells: [String; N]| {
            for (cell, width) in cells.iter_mut().zip(&mut widths) {
                // A bar ends a cell even within code, and one that is escaped already would be freed by a second escape.
                if cell.contains('|') {
                    *cell = cell.replace('|', "¦");
                }
                *width = cell.width().max(*width);
            }
            cells.join("|")
        };
        let rows: Vec<String> = rows.into_iter().map(measure).collect();
        let padded = |row: String| {
            let mut line = String::with_capacity(widths.iter().sum::<usize>() + 3 * N + 2);
            for (cell, width) in row.split('|').zip(widths) {
                line.extend(["| ", cell]);
                line.extend(std::iter::repeat_n(' ', width + 1 - cell.width()));
            }
            line + "|\n"
        };
        let head = padded(columns.join("|")) + &padded(widths.map(|width| "-".repeat(width)).join("|"));
        self.add(heading, head, rows.into_iter().map(padded).collect());
    }

    pub fn whole(self) -> String {
        self.within(usize::MAX)
    }

    /// At most `limit` bytes. Short sections stay whole, long ones share the rest, and each says what it has lost.
    pub fn within(mut self, limit: usize) -> String {
        let mut shortest_first: Vec<&mut Section> = self.0.iter_mut().collect();
        shortest_first.sort_by_cached_key(|section| section.len());
        let (count, mut left) = (shortest_first.len(), limit);
        for (done, section) in shortest_first.into_iter().enumerate() {
            section.shorten(left / (count - done));
            left -= section.len();
        }
        let mut text = String::with_capacity(limit - left);
        for section in self.0.iter().filter(|section| !section.blocks.is_empty()) {
            text.extend([&section.opening].into_iter().chain(&section.blocks).map(String::as_str));
            text.extend((!text.ends_with("\n\n")).then_some('\n'));
        }
        text.truncate(text.trim_end().len());
        text
    }

    fn add(&mut self, heading: &str, head: String, blocks: Vec<String>) {
        if !blocks.is_empty() {
            let opening = if heading.is_empty() { head } else { format!("{heading}\n\n{head}") };
            self.0.push(Section { opening, blocks });
        }
    }
}

impl Section {
    /// With the line break that may have to follow it.
    fn len(&self) -> usize {
        let blocks: usize = self.blocks.iter().map(String::len).sum();
        if self.blocks.is_empty() { 0 } else { self.opening.len() + blocks + 1 }
    }

    /// Keeps the blocks that fit. If not even the word of what is left out fits, nothing stays.
    fn shorten(&mut self, limit: usize) {
        if self.len() <= limit {
            return;
        }
        let cut = |count| format!("\n*Left out here: {}. The full report has them all.*\n", counted(count, "part"));
        let all = self.blocks.len();
        let Some(mut room) = limit.checked_sub(self.opening.len() + cut(all).len() + 1) else {
            return self.blocks.clear();
        };
        self.blocks.retain(|block| room.checked_sub(block.len()).map(|left| room = left).is_some());
        self.blocks.push(cut(all - self.blocks.len()));
    }
}
