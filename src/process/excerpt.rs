//! The start or the end of a text, where the whole is too much to keep.

/// At most the first `bytes`, in whole characters.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most the last `bytes`, in whole characters.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// The end of a text that arrives in pieces, in bounded memory.
pub struct Tail {
    kept: String,
    limit: usize,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self { kept: String::new(), limit }
    }

    pub fn push(&mut self, piece: &str) {
        // Trimming seldom keeps the cost in step with the text.
        if self.kept.len() > 4 * self.limit {
            self.kept = self.text().to_owned();
        }
        self.kept.push_str(piece);
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(line);
        self.push("\n");
    }

    pub fn text(&self) -> &str {
        tail(&self.kept, self.limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_keeps_the_last_whole_characters_and_little_more() {
        let mut tail = Tail::new(6);
        (0..1000).for_each(|_| tail.push_line("éé"));
        tail.push("ab");
        assert_eq!(tail.text(), "é\nab");
        assert!(tail.kept.len() < 40);
    }
}
