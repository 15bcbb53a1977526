//! The plan validator. Its complaints are written for Face, who gets them back.

use std::collections::{HashMap, HashSet};

use super::{CriterionKind, ItemKind, ItemSpec, Mission, PathSet, Plan, Progress, Rules, bullets, covers};

const MOST_ITEMS: usize = 500;
const LONGEST_ID: usize = 64;
/// A plan with more faults than this is mended a batch at a time.
const MOST_FAULTS: usize = 50;

impl Mission {
    /// The plan as it would take effect, with started items as they were, or its faults, one a line.
    pub(super) fn admit(&self, mut plan: Plan) -> Result<Plan, String> {
        if plan.items.is_empty() {
            return Err("- the plan has no items".into());
        }
        if plan.items.len() > MOST_ITEMS {
            return Err(format!("- the plan has {} items; the limit is {MOST_ITEMS}", plan.items.len()));
        }
        self.restore_started(&mut plan);
        let mut faults = plan_faults(&plan, &self.rules);
        let guards = Guards::of(&self.rules);
        for spec in plan.items.iter().filter(|spec| !self.is_fixed(spec)) {
            let mut own = item_faults(spec, &guards);
            let dropped = |id: &&super::ItemId| self.items.get(*id).is_some_and(|it| it.progress == Progress::Dropped);
            own.extend(spec.after.iter().filter(dropped).map(|id| format!("comes after {id}, which was dropped")));
            faults.extend(own.into_iter().map(|fault| format!("{}: {fault}", spec.id)));
        }
        if faults.is_empty() {
            return Ok(plan);
        }
        Err(bullets(faults.iter().take(MOST_FAULTS)))
    }

    fn is_fixed(&self, spec: &ItemSpec) -> bool {
        self.items.get(&spec.id).is_some_and(|item| item.started()) && !self.planning.amending.contains(&spec.id)
    }

    fn restore_started(&self, plan: &mut Plan) {
        let Some(approved) = &self.plan else { return };
        plan.checks = plan.checks.take().or_else(|| approved.checks.clone());
        for (index, spec) in approved.items.iter().filter(|spec| self.is_fixed(spec)).enumerate() {
            match plan.items.iter_mut().find(|other| other.id == spec.id) {
                Some(other) => other.clone_from(spec),
                None => plan.items.insert(index.min(plan.items.len()), spec.clone()),
            }
            for requirement in approved.requirements.iter().filter(|r| spec.requirements.contains(&r.id)) {
                if !plan.requirements.iter().any(|other| other.id == requirement.id) {
                    plan.requirements.push(requirement.clone());
                }
            }
        }
        // A started item may come after one that Face has since replaced.
        let known: HashSet<_> = plan.items.iter().map(|spec| spec.id.clone()).collect();
        for spec in plan.items.iter_mut().filter(|spec| self.is_fixed(spec)) {
            spec.after.retain(|id| known.contains(id));
        }
    }
}

fn plan_faults(plan: &Plan, rules: &Rules) -> Vec<String> {
    let mut faults = id_faults("item", plan.items.iter().map(|spec| &*spec.id));
    faults.extend(id_faults("requirement", plan.requirements.iter().map(|requirement| &*requirement.id)));

    let served: HashSet<&String> = plan.items.iter().flat_map(|spec| &spec.requirements).collect();
    let unserved = plan.requirements.iter().filter(|requirement| !served.contains(&requirement.id));
    faults.extend(unserved.map(|requirement| format!("no item serves requirement {}", requirement.id)));

    let index: HashMap<&str, usize> = plan.items.iter().enumerate().map(|(index, spec)| (&*spec.id, index)).collect();
    let mut after = Vec::new();
    for spec in &plan.items {
        let unknown = spec.after.iter().filter(|id| !index.contains_key(&***id));
        faults.extend(unknown.map(|id| format!("{}: `after` names {id}, which is an unknown item", spec.id)));
        after.push(spec.after.iter().filter_map(|id| index.get(&**id).copied()).collect());
    }
    let ordered: HashSet<usize> = in_order(&after).into_iter().collect();
    let stuck: Vec<&str> = (0..after.len()).filter(|i| !ordered.contains(i)).map(|i| &*plan.items[i].id).collect();
    if !stuck.is_empty() {
        faults.push(format!("a cycle in `after` means these can never start: {}", stuck.join(", ")));
    }

    let proposed = plan.checks.as_ref().and_then(|checks| checks.test.as_deref());
    if !rules.has_test_command && proposed.is_none_or(|test| test.trim().is_empty()) {
        faults.push("the project has no test command, so the plan must give one in `checks.test`".into());
    }
    faults
}

fn id_faults<'a>(what: &str, ids: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    let well_formed = |id: &str| {
        (1..=LONGEST_ID).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let fault = |id: &str| {
        if !well_formed(id) {
            Some(format!("the {what} id {id:?} must be 1 to {LONGEST_ID} letters, digits, `-` and `_`"))
        } else {
            // Item ids name git refs, and some file systems ignore case.
            (!seen.insert(id.to_ascii_lowercase())).then(|| format!("the {what} id {id} is repeated (a duplicate)"))
        }
    };
    ids.filter_map(fault).collect()
}

struct Guards<'a> {
    protected: PathSet,
    danger: PathSet,
    /// The folders that the danger globs begin with.
    danger_roots: Vec<&'a str>,
}

impl<'a> Guards<'a> {
    fn of(rules: &'a Rules) -> Self {
        let set = |globs| PathSet::new(globs).expect("the config checks its globs");
        let roots = rules.danger.iter().filter_map(|glob| glob.split(['*', '?', '[', '{']).next());
        let danger_roots = roots.filter(|root| !root.is_empty()).collect();
        Self { protected: set(&rules.protected), danger: set(&rules.danger), danger_roots }
    }

    fn is_dangerous(&self, path: &str) -> bool {
        self.danger.contains(path) || self.danger_roots.iter().any(|root| covers(path, root))
    }
}

fn item_faults(spec: &ItemSpec, guards: &Guards) -> Vec<String> {
    let mut faults = id_faults("criterion", spec.criteria.iter().map(|criterion| &*criterion.id));
    let has = |kind| spec.criteria.iter().any(|criterion| criterion.kind == kind);
    if spec.title.trim().is_empty() {
        faults.push("it needs a title".into());
    }
    if matches!(spec.kind, ItemKind::Feature | ItemKind::Bug) {
        let kind = spec.kind.name();
        if spec.tests.is_empty() {
            faults.push(format!("a {kind} needs a `tests` path"));
        }
        if !has(CriterionKind::Positive) || spec.criteria.iter().all(|c| c.kind == CriterionKind::Positive) {
            faults.push(format!("a {kind} needs a positive criterion and a negative, boundary or safety one"));
        }
    }
    for path in spec.scope() {
        if path.is_empty() || path.starts_with(['/', '~']) || path.split(['/', '\\']).any(|part| part == "..") {
            faults.push(format!("the path {path:?} leaves the repository; give it from the root, without `..`"));
        } else if guards.protected.contains(path) || path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            faults.push(format!("the path {path} is protected, so no agent may change it"));
        } else if guards.is_dangerous(path) && !has(CriterionKind::Safety) {
            faults.push(format!("the path {path} is marked as a danger, so the item needs a safety criterion"));
        }
    }
    faults
}

/// Indexes such that each comes later than those in its `after`. Any that a cycle holds up are left out.
pub(super) fn in_order(after: &[Vec<usize>]) -> Vec<usize> {
    let mut waiting: Vec<usize> = after.iter().map(Vec::len).collect();
    let mut followers = vec![Vec::new(); after.len()];
    for (index, earlier) in after.iter().enumerate() {
        earlier.iter().for_each(|earlier| followers[*earlier].push(index));
    }
    let mut order: Vec<usize> = (0..after.len()).filter(|index| waiting[*index] == 0).collect();
    let mut next = 0;
    while let Some(&index) = order.get(next) {
        for &follower in &followers[index] {
            waiting[follower] -= 1;
            if waiting[follower] == 0 {
                order.push(follower);
            }
        }
        next += 1;
    }
    order
}
