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
    pub fn table<const N: usize>(&mut self, heading: &str, columns: [&str; N], mut rows: Vec<[String; N]>) {
        let mut widths = columns.map(|column| column.len().max(3));
        for (cell, column) in rows.iter_mut().flatten().zip((0..N).cycle()) {
            // A bar ends a cell even within code, and one that is escaped already would be freed by a second escape.
            if cell.contains('|') {
                *cell = cell.replace('|', "¦");
            }
            widths[column] = widths[column].max(cell.width());
        }
        let line = |cells: [String; N]| {
            let mut line = String::with_capacity(widths.iter().sum::<usize>() + 3 * N + 2);
            for (cell, width) in cells.iter().zip(widths) {
                line.extend(["| ", cell]);
                line.extend(std::iter::repeat_n(' ', width + 1 - cell.width()));
            }
            line + "|\n"
        };
        let head = line(columns.map(str::to_owned)) + &line(widths.map(|width| "-".repeat(width)));
        self.add(heading, head, rows.into_iter().map(line).collect());
    }

    pub fn whole(self) -> String {
        self.within(usize::MAX)
    }

    /// At most `limit` bytes. Short sections stay whole, long ones share the rest, and each says what it has lost.
    pub fn within(self, limit: usize) -> String {
        let mut order: Vec<usize> = (0..self.0.len()).collect();
        order.sort_by_cached_key(|index| self.0[*index].len());
        let (mut texts, mut left) = (vec![String::new(); order.len()], limit);
        for (done, index) in order.iter().enumerate() {
            texts[*index] = self.0[*index].within(left / (order.len() - done));
            left -= texts[*index].len();
        }
        let mut text = texts.concat();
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
    fn len(&self) -> usize {
        self.opening.len() + self.blocks.iter().map(String::len).sum::<usize>() + 1
    }

    fn within(&self, limit: usize) -> String {
        let cut = |count| format!("\n*Left out here: {}. `rivals report` has them all.*\n", counted(count, "part"));
        let reserve = if self.len() <= limit { 1 } else { cut(self.blocks.len()).len() + 2 };
        let (mut text, mut skipped) = (self.opening.clone(), 0);
        for block in &self.blocks {
            if text.len() + block.len() + reserve <= limit { text += block } else { skipped += 1 }
        }
        text.extend((skipped > 0).then(|| cut(skipped)));
        text.extend((!text.ends_with("\n\n")).then_some('\n'));
        if text.len() <= limit { text } else { String::new() }
    }
}
