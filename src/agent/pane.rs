//! The way from a CLI's stream into the run's log: masked, in bounded pieces, with what the watchdog needs to know.

use std::borrow::Cow;
use std::path::Path;

use git2::Patch;

use crate::mission::{Activity, Sink};
use crate::process::{Mask, Tail, head, tail};

/// The most text in one record. Prose and raw output go on in the next; a tool's output is cut.
const PIECE: usize = 16 << 10;
const DETAIL: usize = 400;
/// How much of the end is kept as evidence of a failure.
const LAST_WORDS: usize = 3 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    Text,
    Thinking,
    Output,
}

pub struct Pane<'a> {
    sink: &'a mut dyn Sink,
    mask: Mask,
    /// The worktree with a closing `/`, which paths are shown without.
    root: String,
    /// Who spoke last, if they left their line open.
    open_line: Option<Voice>,
    /// The end of the deltas so far, which may be the start of a secret.
    held: Option<(Voice, String)>,
    calls: Vec<String>,
    last_words: Tail,
    responded: bool,
}

impl<'a> Pane<'a> {
    pub fn new(sink: &'a mut dyn Sink, mask: Mask, worktree: &Path) -> Self {
        let root = format!("{}/", worktree.display());
        let (calls, last_words) = (Vec::new(), Tail::new(LAST_WORDS));
        Self { sink, mask, root, open_line: None, held: None, calls, last_words, responded: false }
    }

    /// Takes on the secrets that have come to light since the pane was made.
    pub fn mask_with(&mut self, mask: &Mask) {
        self.mask = mask.clone();
    }

    pub fn opened(&mut self, conversation: &str, model: Option<&str>) {
        self.sink.record(Activity::Opened { conversation: conversation.into(), model: model.map(Cow::from) });
        self.sink.flush();
    }

    /// A whole message, which starts on a line of its own.
    pub fn say(&mut self, voice: Voice, text: &str) {
        self.new_paragraph();
        self.write(voice, &self.mask.text(text));
    }

    /// A part of a message. A secret is masked even if it is split between parts.
    pub fn stream(&mut self, voice: Voice, delta: &str) {
        let mut text = self.held.take_if(|(held, _)| *held == voice).map(|(_, text)| text).unwrap_or_default();
        self.release();
        text.push_str(delta);
        let text = self.mask.text(&text);
        let (ready, rest) = text.split_at(text.floor_char_boundary(self.mask.unfinished(text.as_bytes()).len()));
        self.write(voice, ready);
        self.held = (!rest.is_empty()).then(|| (voice, rest.to_owned()));
    }

    /// What a program printed, which its `Tree` has masked.
    pub fn output(&mut self, text: &str) {
        self.write(Voice::Output, text);
    }

    /// Keeps the next message from running into the last.
    pub fn new_paragraph(&mut self) {
        self.release();
        if let Some(voice @ (Voice::Text | Voice::Thinking)) = self.open_line {
            self.write(voice, "\n\n");
        }
    }

    /// Begins a call, unless it has begun.
    pub fn call(&mut self, id: &str, tool: &str, detail: &str) {
        if self.calls.iter().any(|call| call == id) {
            return;
        }
        self.interject();
        self.responded = true;
        self.calls.push(id.to_owned());
        let detail = self.mask.text(detail);
        let words: Vec<&str> = head(&detail, 4 * DETAIL).split_whitespace().collect();
        let line = words.join(" ").replace(&self.root, "");
        let detail = if line.len() > DETAIL { format!("{}…", head(&line, DETAIL)) } else { line };
        self.sink.record(Activity::Call { id: id.into(), tool: head(tool, DETAIL).into(), detail: detail.into() });
    }

    /// Ends a call. One that was never shown has no result to show.
    pub fn result(&mut self, id: &str, failed: bool, output: &str, diff: Option<&str>) {
        let Some(place) = self.calls.iter().position(|call| call == id) else { return };
        self.calls.swap_remove(place);
        self.interject();
        let (output, diff) = (self.mask.text(output), diff.map(|diff| self.mask.text(diff)));
        let diff = diff.as_deref().map(|diff| abridged(diff, PIECE));
        self.sink.record(Activity::Result { id: id.into(), failed, output: abridged(&output, PIECE), diff });
    }

    /// Ends the calls whose results never came.
    pub fn abandon_calls(&mut self) {
        while let Some(id) = self.calls.last().cloned() {
            self.result(&id, true, "", None);
        }
    }

    pub fn notice(&mut self, text: &str) {
        self.interject();
        self.sink.record(Activity::Notice(abridged(&self.mask.text(text), LAST_WORDS)));
    }

    pub fn flush(&mut self) {
        self.sink.flush();
    }

    pub fn close(&mut self) {
        self.release();
        self.abandon_calls();
        self.flush();
    }

    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    pub fn diff(&self, path: &str, old: &str, new: &str) -> String {
        let path = self.relative(path);
        let patch = Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, None);
        let patch = patch.and_then(|mut patch| patch.to_buf()).unwrap_or_default();
        let patch = String::from_utf8_lossy(&patch);
        patch.find("@@").map(|hunks| format!("--- a/{path}\n+++ b/{path}\n{}", &patch[hunks..])).unwrap_or_default()
    }

    pub fn tool_is_running(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Whether the model has said or done anything, which shows that it got its prompt.
    pub fn responded(&self) -> bool {
        self.responded
    }

    pub fn last_words(&self) -> &str {
        self.last_words.text().trim()
    }

    fn interject(&mut self) {
        self.release();
        if self.open_line.take().is_some() {
            self.last_words.push("\n");
        }
    }

    fn release(&mut self) {
        if let Some((voice, text)) = self.held.take() {
            self.write(voice, &text);
        }
    }

    fn write(&mut self, voice: Voice, text: &str) {
        if text.is_empty() {
            return;
        }
        self.responded |= voice != Voice::Output;
        self.open_line = (!text.ends_with('\n')).then_some(voice);
        if voice != Voice::Thinking {
            self.last_words.push(tail(text, LAST_WORDS));
        }
        let mut rest = text;
        while !rest.is_empty() {
            let piece = head(rest, PIECE);
            rest = &rest[piece.len()..];
            self.sink.record(match voice {
                Voice::Text => Activity::Text(piece.into()),
                Voice::Thinking => Activity::Thinking(piece.into()),
                Voice::Output => Activity::Output(piece.into()),
            });
        }
    }
}

/// At most `limit` bytes: the start and the end, with a mark for what lay between.
pub fn abridged(text: &str, limit: usize) -> Cow<'_, str> {
    const ROOM_FOR_MARK: usize = 24;
    if text.len() <= limit {
        return text.into();
    }
    let (start, end) = (head(text, limit / 2 - ROOM_FOR_MARK), tail(text, limit / 2 - ROOM_FOR_MARK));
    format!("{start}\n[… {} bytes cut …]\n{end}", text.len() - start.len() - end.len()).into()
}
