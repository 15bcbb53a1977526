//! Issues and pull requests through `gh`, which finds the repository and holds the sign-in.

use std::path::Path;

use serde::Deserialize;

use super::{Error, Issue, Result, run};
use crate::process::{Cancel, Site};

pub struct GitHub {
    site: Site,
    cancel: Cancel,
}

/// A pull request for a branch that has been pushed.
pub struct Proposal<'a> {
    /// The branch, or `owner:branch` for one in a fork.
    pub head: &'a str,
    /// Without one, the repository's default branch.
    pub base: Option<&'a str>,
    pub title: &'a str,
    pub body: &'a str,
    pub draft: bool,
}

impl GitHub {
    pub fn at(checkout: &Path, cancel: &Cancel) -> Result<Self> {
        let mut site = Site::trusted(checkout);
        site.find("gh").map_err(|_| Error::NoGh)?;
        site.mask_secrets().set("GH_PROMPT_DISABLED", "1").set("GH_NO_UPDATE_NOTIFIER", "1").set("NO_COLOR", "1");
        site.unset("GH_FORCE_TTY").unset("CLICOLOR_FORCE");
        Ok(Self { site, cancel: cancel.clone() })
    }

    /// Its title and its description. Anyone can add a comment, so those are left out.
    pub(super) fn issue(&self, reference: &str) -> Result<Issue> {
        #[derive(Deserialize)]
        struct Fields {
            title: String,
            body: String,
            url: String,
        }
        let arguments = [&["issue", "view"], &locate(reference)?[..], &["--json", "title,body,url"]].concat();
        let Fields { title, body, url } = serde_json::from_str(&self.gh(&arguments, "")?)
            .map_err(|error| Error::Failed { what: "reading the answer of `gh`".into(), said: error.to_string() })?;
        Ok(Issue { text: format!("# {title}\n\n{body}\n"), reference: url })
    }

    pub(super) fn comment(&self, reference: &str, body: &str) -> Result<()> {
        self.gh(&[&["issue", "comment"], &locate(reference)?[..], &["--body-file", "-"]].concat(), body).map(drop)
    }

    /// Who owns the repository that pull requests go to.
    pub fn owner(&self) -> Result<String> {
        Ok(self.gh(&["repo", "view", "--json", "owner", "--jq", ".owner.login"], "")?.trim().to_owned())
    }

    /// Opens the pull request, or brings the open one up to date, and gives its address.
    pub fn propose(&self, proposal: &Proposal) -> Result<String> {
        let mut arguments =
            vec!["pr", "create", "--head", proposal.head, "--title", proposal.title, "--body-file", "-"];
        arguments.extend(proposal.base.into_iter().flat_map(|base| ["--base", base]));
        arguments.extend(proposal.draft.then_some("--draft"));
        let last_word = |text: &str| text.split_whitespace().last().unwrap_or_default().to_owned();
        let url = match self.gh(&arguments, proposal.body) {
            Err(Error::Failed { said, .. }) if said.contains("already exists:\nhttp") => last_word(&said),
            created => return created.map(|said| last_word(&said)),
        };
        self.gh(&["pr", "edit", &url, "--body-file", "-"], proposal.body)?;
        if !proposal.draft {
            self.gh(&["pr", "ready", &url], "")?;
        }
        Ok(url)
    }

    /// Whether the reference is the address of an issue, which a pull request can close.
    pub fn is_issue_address(reference: &str) -> bool {
        let plain = reference.chars().all(|c| c.is_ascii_alphanumeric() || ":/.-_".contains(c));
        let parts: Vec<&str> = reference.split('/').collect();
        plain && matches!(parts[..], ["https:" | "http:", "", _, _, _, "issues", number] if is_number(number))
    }

    fn gh(&self, arguments: &[&str], input: &str) -> Result<String> {
        run(
            &format!("`gh {}`", arguments[..2].join(" ")),
            &self.site,
            &[&["gh"], arguments].concat(),
            input,
            &self.cancel,
        )
    }
}

/// The arguments that name an issue to `gh`.
fn locate(reference: &str) -> Result<Vec<&str>> {
    match reference.split_once('#').unwrap_or(("", reference)) {
        _ if reference.starts_with("https://") || reference.starts_with("http://") => Ok(vec![reference]),
        ("", number) if is_number(number) => Ok(vec![number]),
        (repository, number) if repository.contains('/') && is_number(number) => Ok(vec![number, "--repo", repository]),
        _ => Err(Error::BadInput(format!(
            "`{reference}` is no GitHub issue; give 12, owner/repo#12 or its address, or set `[tracker] fetch` for \
             another tracker"
        ))),
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
