//! What has been done outside the mission at a person's request, so that nothing is merged, deployed or posted twice.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Commit, Kind, Mission};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Receipt {
    /// The plan and the result are to be posted on the mission's issue.
    PostingAsked,
    /// Comes before the attempt, so that a crash cannot post twice.
    Posting(IssuePost),
    NotPosted {
        post: IssuePost,
        why: String,
    },
    Merged {
        branch: String,
        commit: Commit,
    },
    Proposed {
        url: String,
        commit: Commit,
        draft: bool,
    },
    Deployed {
        route: Route,
        commit: Commit,
    },
    /// The approved commit has been through `deploy` and `smoke`.
    Shipped {
        route: Route,
        approved: Commit,
    },
    NotShipped(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IssuePost {
    Plan,
    Result,
}

/// How a mission leaves its branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Merge,
    PullRequest,
    /// A pull request that needs no approval, and deploys nothing.
    Draft,
}

impl Mission {
    /// The commit that a person has approved.
    pub fn approved(&self) -> Option<&Commit> {
        self.reviewed.as_ref().filter(|_| self.is_over() && self.abandoned.is_none())
    }

    /// The commit that Stockwell has passed, or that a person has approved over his objections.
    pub fn finished(&self) -> Option<&Commit> {
        let waiting = self.inbox().any(|decision| decision.kind() == Kind::Final);
        self.approved().or(self.reviewed.as_ref().filter(|_| waiting))
    }

    /// What the person has asked to have posted, is ready, and has not gone out.
    pub fn posts_due(&self) -> impl Iterator<Item = IssuePost> {
        let asked = self.receipts.contains(&Receipt::PostingAsked) && self.abandoned.is_none();
        let ready =
            [(asked && self.plan.is_some(), IssuePost::Plan), (asked && self.finished().is_some(), IssuePost::Result)];
        let gone_out = |wanted: &IssuePost| {
            self.receipts.iter().rev().find_map(|receipt| match receipt {
                Receipt::Posting(post) if post == wanted => Some(true),
                Receipt::NotPosted { post, .. } if post == wanted => Some(false),
                _ => None,
            })
        };
        ready
            .into_iter()
            .filter_map(|(ready, post)| ready.then_some(post))
            .filter(move |post| gone_out(post) != Some(true))
    }
}

impl fmt::Display for IssuePost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plan => "plan",
            Self::Result => "result",
        })
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PostingAsked => write!(f, "The plan and the result will be posted on the issue."),
            Self::Posting(post) => write!(f, "Posting the {post} on the issue."),
            Self::NotPosted { post, why } => {
                write!(f, "The {post} was not posted; resuming the mission tries again. {why}")
            }
            Self::Merged { branch, commit } => write!(f, "Merged into {branch}, which is now at {}.", commit.short()),
            Self::Proposed { url, draft: true, .. } => write!(f, "Draft pull request: {url}"),
            Self::Proposed { url, draft: false, .. } => write!(f, "Pull request: {url}"),
            Self::Deployed { commit, .. } => write!(f, "Deployed {}.", commit.short()),
            Self::Shipped { .. } => write!(f, "Shipped."),
            Self::NotShipped(why) => write!(f, "Shipping failed: {why}"),
        }
    }
}
