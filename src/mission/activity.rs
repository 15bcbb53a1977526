//! What a pane shows: every agent CLI's stream, and every check's output, in one vocabulary.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Text here is as the agent wrote it. Whoever shows it removes the control codes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity<'a> {
    /// The conversation has an id, so it can be resumed even if the run never reports back.
    Opened { conversation: Cow<'a, str>, model: Option<Cow<'a, str>> },
    /// A piece of Markdown. Pieces in a row are one text, joined as they are.
    Text(#[serde(borrow)] Cow<'a, str>),
    /// A piece of reasoning, joined in the same way.
    Thinking(#[serde(borrow)] Cow<'a, str>),
    /// A piece of raw stdout or stderr, line breaks included, joined in the same way.
    Output(#[serde(borrow)] Cow<'a, str>),
    /// A tool call, or a check's command. `detail` is one line: the path or the command.
    Call { id: Cow<'a, str>, tool: Cow<'a, str>, detail: Cow<'a, str> },
    /// The end of the call with the same id. `diff` is unified diff text, for an edit.
    Result { id: Cow<'a, str>, failed: bool, output: Cow<'a, str>, diff: Option<Cow<'a, str>> },
    /// A line from the supervisor or the CLI itself: a retry, a cut, a stop.
    Notice(#[serde(borrow)] Cow<'a, str>),
}

/// Where a task's activity goes.
pub trait Sink {
    fn record(&mut self, activity: Activity<'_>);

    /// Makes what was recorded visible. Call it before waiting, not after every line.
    fn flush(&mut self) {}
}

impl Activity<'_> {
    pub fn into_owned(self) -> Activity<'static> {
        fn own(text: Cow<'_, str>) -> Cow<'static, str> {
            Cow::Owned(text.into_owned())
        }
        match self {
            Self::Opened { conversation, model } => {
                Activity::Opened { conversation: own(conversation), model: model.map(own) }
            }
            Self::Text(text) => Activity::Text(own(text)),
            Self::Thinking(text) => Activity::Thinking(own(text)),
            Self::Output(text) => Activity::Output(own(text)),
            Self::Call { id, tool, detail } => Activity::Call { id: own(id), tool: own(tool), detail: own(detail) },
            Self::Result { id, failed, output, diff } => {
                Activity::Result { id: own(id), failed, output: own(output), diff: diff.map(own) }
            }
            Self::Notice(text) => Activity::Notice(own(text)),
        }
    }
}

impl Sink for Vec<Activity<'static>> {
    fn record(&mut self, activity: Activity<'_>) {
        self.push(activity.into_owned());
    }
}
