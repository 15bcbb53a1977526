//! A task's log: one [`Activity`] a line, each of bounded size, so that any part can be read without the rest.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{Result, failed};
use crate::mission::{Activity, Sink};

/// The longest text on one line of the log.
const PIECE: usize = 16 << 10;
/// A line with every field at its longest and every byte escaped is still shorter than this.
const LONGEST_LINE: u64 = 32 * PIECE as u64;
const BUFFER: usize = 64 << 10;
/// What a task prints past this is not stored.
const LOG_LIMIT: u64 = 2 << 30;

/// A log that cannot be written loses output, never work, so it does not fail its task.
pub struct LogWriter {
    path: PathBuf,
    file: File,
    buffer: Vec<u8>,
    stored: u64,
}

impl LogWriter {
    pub fn create(path: &Path) -> Result<Self> {
        let create = || {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            File::options().append(true).create(true).open(path)
        };
        let file = create().map_err(failed("create", path))?;
        Ok(Self { path: path.to_owned(), file, buffer: Vec::new(), stored: 0 })
    }

    fn add(&mut self, activity: &Activity<'_>) {
        serde_json::to_writer(&mut self.buffer, activity).expect("an activity is only text");
        self.buffer.push(b'\n');
        if self.buffer.len() >= BUFFER {
            self.flush();
        }
    }

    fn add_in_pieces<'a>(&mut self, mut text: &'a str, wrap: impl Fn(std::borrow::Cow<'a, str>) -> Activity<'a>) {
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE));
            self.add(&wrap(piece.into()));
            text = rest;
        }
    }
}

impl Sink for LogWriter {
    fn record(&mut self, mut activity: Activity<'_>) {
        let fields = match &mut activity {
            Activity::Text(text) => return self.add_in_pieces(text, Activity::Text),
            Activity::Thinking(text) => return self.add_in_pieces(text, Activity::Thinking),
            Activity::Output(text) => return self.add_in_pieces(text, Activity::Output),
            Activity::Opened { conversation, model } => [Some(conversation), model.as_mut(), None],
            Activity::Call { id, tool, detail } => [Some(id), Some(tool), Some(detail)],
            Activity::Result { id, output, diff, .. } => [Some(id), Some(output), diff.as_mut()],
            Activity::Notice(text) => [Some(text), None, None],
        };
        for text in fields.into_iter().flatten().filter(|text| text.len() > PIECE + 256) {
            let kept = &text[..text.floor_char_boundary(PIECE)];
            *text = format!("{kept}\n[cut: {} more bytes]", text.len() - kept.len()).into();
        }
        self.add(&activity);
    }

    fn flush(&mut self) {
        if !self.buffer.is_empty() && self.stored < LOG_LIMIT {
            self.stored += self.buffer.len() as u64;
            if self.stored >= LOG_LIMIT {
                let cut = Activity::Notice(format!("[cut: the log has reached {} GiB]", LOG_LIMIT >> 30).into());
                self.buffer.extend(serde_json::to_vec(&cut).expect("an activity is only text").iter().chain(b"\n"));
            }
            if let Err(error) = self.file.write_all(&self.buffer) {
                tracing::warn!(path = %self.path.display(), %error, "output was lost");
            }
        }
        self.buffer.clear();
    }
}

impl Drop for LogWriter {
    fn drop(&mut self) {
        self.flush();
    }
}

pub struct LogReader {
    file: File,
}

/// The whole lines between two offsets of a log.
#[derive(Debug, Default)]
pub struct Page {
    pub start: u64,
    pub end: u64,
    bytes: Vec<u8>,
}

impl LogReader {
    /// `None` until the task has a log.
    pub fn open(path: &Path) -> Option<Self> {
        File::open(path).ok().map(|file| Self { file })
    }

    pub fn size(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    /// About `budget` bytes from `start`, which is where a line begins. It is empty only at the end of the log.
    pub fn forward(&self, start: u64, budget: u64) -> io::Result<Page> {
        let mut bytes = self.read(start, start.saturating_add(budget))?;
        let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |last| last + 1);
        if whole == 0 && bytes.len() as u64 == budget && budget < LONGEST_LINE {
            return self.forward(start, budget.max(256) * 4);
        }
        bytes.truncate(whole);
        Ok(Page { start, end: start + whole as u64, bytes })
    }

    /// About `budget` bytes that end at or before `end`. It is empty only at the start of the log.
    pub fn backward(&self, end: u64, budget: u64) -> io::Result<Page> {
        let from = end.saturating_sub(budget);
        let mut bytes = self.read(from, end)?;
        bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |last| last + 1));
        let partial = if from == 0 { 0 } else { memchr::memchr(b'\n', &bytes).map_or(0, |first| first + 1) };
        if partial == bytes.len() && from > 0 && budget < 2 * LONGEST_LINE {
            return self.backward(end, budget.max(256) * 4);
        }
        let (start, end) = (from + partial as u64, from + bytes.len() as u64);
        bytes.drain(..partial);
        Ok(Page { start, end, bytes })
    }

    fn read(&self, from: u64, to: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; to.min(self.size()).saturating_sub(from) as usize];
        self.file.read_exact_at(&mut bytes, from)?;
        Ok(bytes)
    }
}

impl Page {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Each activity, with the offset of its line. A line that a crash or a full disk tore is passed over.
    pub fn activities(&self) -> impl Iterator<Item = (u64, Activity<'_>)> {
        let mut start = 0;
        memchr::memchr_iter(b'\n', &self.bytes).filter_map(move |end| {
            let line = std::mem::replace(&mut start, end + 1);
            Some((self.start + line as u64, serde_json::from_slice(&self.bytes[line..end]).ok()?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_text_reads_the_same_forwards_and_backwards_in_small_pages() {
        let folder = tempfile::tempdir().unwrap();
        let (path, text) = (folder.path().join("log"), "né\u{1}行\n".repeat(20_000));
        LogWriter::create(&path).unwrap().record(Activity::Output(text.as_str().into()));
        File::options().append(true).open(&path).unwrap().write_all(b"{\"output\":\"to").unwrap();
        let joined = |page: &Page| -> String {
            page.activities()
                .map(|(_, a)| if let Activity::Output(text) = a { text } else { panic!("{a:?}") })
                .collect()
        };
        let reader = LogReader::open(&path).unwrap();

        let (mut forwards, mut page) = (String::new(), reader.forward(0, 100).unwrap());
        while !page.is_empty() {
            forwards += &joined(&page);
            page = reader.forward(page.end, 100).unwrap();
        }
        let (mut backwards, mut page) = (String::new(), reader.backward(reader.size(), 100).unwrap());
        while !page.is_empty() {
            backwards.insert_str(0, &joined(&page));
            page = reader.backward(page.start, 100).unwrap();
        }
        assert!(forwards == text && backwards == text);
    }
}
