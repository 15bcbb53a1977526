//! A case file: a small project, a request, the planned items with their work, and the truth about them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use crate::config::Error;
use crate::mission::{Criterion, ItemId, ItemKind, ItemSpec, Plan, Requirement, Role, Size};

pub const RIVALS: [Role; 4] = [Role::Lynch, Role::Amy, Role::Stockwell, Role::Sosa];

pub type Files = BTreeMap<FilePath, String>;

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub role: Role,
    /// What is wrong with it, or what might look wrong and is not.
    pub about: String,
    pub needs: Vec<String>,
    pub test: String,
    pub request: String,
    pub project: Files,
    pub plan: Plan,
    pub work: BTreeMap<ItemId, Work>,
    pub defect: Option<Defect>,
}

/// The files that each maker writes.
#[derive(Debug)]
pub struct Work {
    pub tests: Files,
    pub code: Files,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defect {
    /// Where a blocker has to point: files, or ids of criteria, requirements or items.
    pub at: Vec<Spanned<String>>,
    /// Shell that succeeds only if the defect is there.
    pub shown_by: String,
}

/// A path that stays inside the project.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct FilePath(pub String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    role: Spanned<String>,
    #[serde(default)]
    about: String,
    #[serde(default)]
    needs: Vec<String>,
    test: String,
    request: String,
    requirements: Vec<Requirement>,
    defect: Option<Spanned<Defect>>,
    project: Files,
    item: Spanned<Vec<Item>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    id: ItemId,
    title: String,
    kind: Option<ItemKind>,
    objective: String,
    #[serde(default)]
    context: String,
    serves: Vec<String>,
    #[serde(default)]
    after: Vec<ItemId>,
    criteria: Vec<Criterion>,
    #[serde(default)]
    tests: Files,
    code: Files,
}

impl TryFrom<String> for FilePath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let is_barred = |part: &str| ["", ".", "..", ".git", ".rivals"].contains(&&*part.to_ascii_lowercase());
        if path.split('/').any(is_barred) {
            return Err(format!("give `{path}` from the project's root, with no `.`, `..`, `.git` or `.rivals` in it"));
        }
        Ok(Self(path))
    }
}

impl Case {
    /// The case takes the file's name.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let fault = |at: usize, problem: &str| Error::at(path, text, at, problem.to_owned());
        let file: CaseFile =
            toml::from_str(text).map_err(|error| fault(error.span().map_or(0, |span| span.start), error.message()))?;
        let role = Role::from_key(file.role.get_ref()).filter(|role| RIVALS.contains(role));
        let role = role.ok_or_else(|| fault(file.role.span().start, "`role` is lynch, amy, stockwell or sosa"))?;
        if file.item.get_ref().is_empty() {
            return Err(fault(file.item.span().start, "a case needs an `[[item]]`"));
        }
        if let Some(defect) = file.defect.as_ref().filter(|defect| defect.get_ref().at.is_empty()) {
            return Err(fault(defect.span().start, "`at` needs a place that a blocker can point to"));
        }
        let (items, work) = file.item.into_inner().into_iter().map(Item::split).unzip();
        let case = Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            role,
            about: file.about,
            needs: file.needs,
            test: file.test,
            request: file.request,
            project: file.project,
            plan: Plan { requirements: file.requirements, items, ..Plan::default() },
            work,
            defect: file.defect.map(Spanned::into_inner),
        };
        let mut places = case.defect.iter().flat_map(|defect| &defect.at);
        match places.find(|place| !case.has(place.get_ref())) {
            Some(place) => {
                let problem = format!("`{place}` is no file, criterion, requirement or item of this case");
                Err(fault(place.span().start, &problem))
            }
            None => Ok(case),
        }
    }

    pub fn label(&self) -> &'static str {
        if self.defect.is_some() { "defect" } else { "clean" }
    }

    fn has(&self, place: &str) -> bool {
        let in_item = |item: &ItemSpec| {
            &*item.id == place || item.scope().any(|path| path == place) || item.criteria.iter().any(|c| c.id == place)
        };
        self.project.keys().any(|path| path.0 == place)
            || self.plan.requirements.iter().any(|requirement| requirement.id == place)
            || self.plan.items.iter().any(in_item)
    }
}

impl Item {
    fn split(self) -> (ItemSpec, (ItemId, Work)) {
        let paths = |files: &Files| files.keys().map(|path| path.0.clone()).collect();
        let spec = ItemSpec {
            id: self.id.clone(),
            title: self.title,
            kind: self.kind.unwrap_or(ItemKind::Feature),
            size: Size::Small,
            objective: self.objective,
            context: self.context,
            requirements: self.serves,
            criteria: self.criteria,
            tests: paths(&self.tests),
            files: paths(&self.code),
            after: self.after,
            commit: None,
        };
        (spec, (self.id, Work { tests: self.tests, code: self.code }))
    }
}
