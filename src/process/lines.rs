//! Splits what a pipe delivers into lines, in bounded memory.

use std::ops::Range;
use std::os::fd::AsFd;

use rustix::buffer::spare_capacity;

/// A longer line is cut here, and the rest of it is dropped.
pub const LINE_LIMIT: usize = 32 << 20;

/// What a pipe holds by default, so one read empties it.
pub(super) const CHUNK: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Lines {
    buffer: Vec<u8>,
    /// Where the next line starts.
    start: usize,
    /// No newline lies between `start` and here.
    searched: usize,
    /// How much of the next line has been dropped.
    dropped: usize,
}

impl Lines {
    pub fn read_from(&mut self, pipe: impl AsFd) -> rustix::io::Result<usize> {
        if self.start > 0 {
            self.buffer.drain(..self.start);
            self.searched -= std::mem::take(&mut self.start);
            self.buffer.shrink_to(self.buffer.len() + 4 * CHUNK);
        }
        self.buffer.reserve(CHUNK);
        rustix::io::read(pipe, spare_capacity(&mut self.buffer))
    }

    /// The place of the next whole line, and how many bytes were cut from its end.
    pub fn next(&mut self) -> Option<(Range<usize>, usize)> {
        if let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
            let end = self.searched + offset;
            return Some(self.take(end, end + 1));
        }
        self.dropped += self.pending().len().saturating_sub(LINE_LIMIT);
        self.buffer.truncate(self.start + LINE_LIMIT);
        self.searched = self.buffer.len();
        None
    }

    /// The last line, if the output ended without a newline.
    pub fn rest(&mut self) -> Option<(Range<usize>, usize)> {
        (!self.pending().is_empty()).then(|| self.take(self.buffer.len(), self.buffer.len()))
    }

    fn take(&mut self, end: usize, next: usize) -> (Range<usize>, usize) {
        let line = self.start..end.min(self.start + LINE_LIMIT);
        let cut = std::mem::take(&mut self.dropped) + (end - line.end);
        (self.start, self.searched) = (next, next);
        (line, cut)
    }

    pub fn get(&self, line: Range<usize>) -> &[u8] {
        &self.buffer[line]
    }

    /// What has been read and not yet given out.
    pub fn pending(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Everything read, when no line has been taken.
    pub fn into_bytes(self) -> Vec<u8> {
        self.buffer
    }
}
