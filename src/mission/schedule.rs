//! What starts next.

use std::cmp::Reverse;

use super::turn::Turn;
use super::validate::in_order;
use super::{Cause, Event, Hold, Item, Lane, Mission, Standing, Step, TaskId, Timestamp, dollars};

impl Mission {
    pub fn budget_spent(&self) -> bool {
        self.cost_usd.is_some_and(|spent| spent >= self.budget_usd())
    }

    /// When to look again, if a step is waiting out a backend. Otherwise only a task or a person moves the mission.
    pub fn wake_at(&self, now: Timestamp) -> Option<Timestamp> {
        let soonest = self.outages.values().map(|outage| outage.until).filter(|until| *until > now).min()?;
        let seated = self.seated();
        let mut lanes = Self::mission_lanes().to_vec();
        let may_start = |item: &&Item| item.seated || matches!(self.standing(item, &seated, now), Standing::Outage(_));
        lanes.extend(self.items.values().filter(may_start).map(Item::lane));
        let mut steps = lanes.iter().flat_map(|lane| self.owed_steps(lane));
        let waits = steps.any(|step| matches!(self.backend_for(step, now), Err(Standing::Outage(_))));
        (waits && !self.is_over()).then_some(soonest)
    }

    /// The lane's steps that have yet to start: one, or two when rivals work side by side.
    fn owed_steps(&self, lane: &Lane) -> Vec<Step> {
        let Some(track) = self.track(lane).filter(|track| track.decision.is_none()) else { return Vec::new() };
        let running = || track.running.iter().map(|id| self.task(*id));
        // A superseded run still has the worktree until it has been stopped.
        if running().any(|task| task.superseded) {
            return Vec::new();
        }
        let mut steps: Vec<Step> = match track.step {
            Some(Step::Agent(_)) => {
                self.panel(lane).into_iter().filter(|role| !self.has_spoken(lane, *role)).map(Step::Agent).collect()
            }
            check => check.into_iter().collect(),
        };
        steps.retain(|step| !running().any(|task| task.step == *step));
        steps
    }

    /// For each item, how many items long the longest chain is that begins with it.
    fn chain_lengths(&self) -> Vec<usize> {
        let after = |item: &Item| item.spec.after.iter().filter_map(|id| self.items.get_index_of(id)).collect();
        let after: Vec<Vec<usize>> = self.items.values().map(after).collect();
        let mut lengths = vec![1; after.len()];
        for index in in_order(&after).into_iter().rev() {
            if self.items[index].progress != super::Progress::Dropped {
                after[index].iter().for_each(|earlier| lengths[*earlier] = lengths[*earlier].max(lengths[index] + 1));
            }
        }
        lengths
    }
}

impl Turn<'_> {
    pub fn start_due_tasks(&mut self) {
        // An item whose landing was cut short may be on the branch already, so it goes before any other.
        let mut seated = self.mission.seated();
        seated.sort_by_key(|item| item.track.tasks.last().map(|id| self.mission.task(*id).step) != Some(Step::Land));
        let seated: Vec<Lane> = seated.into_iter().map(Item::lane).collect();
        for lane in Mission::mission_lanes().iter().chain(&seated) {
            self.start_in(lane);
        }
        while let Some(lane) = self.next_to_seat() {
            if !self.start_in(&lane) {
                break;
            }
        }
    }

    fn next_to_seat(&self) -> Option<Lane> {
        let (mission, seated) = (&*self.mission, self.mission.seated());
        if seated.len() >= mission.rules.jobs {
            return None;
        }
        let due =
            |(_, item): &(usize, &Item)| !item.seated && mission.standing(item, &seated, self.now) == Standing::Due;
        let mut candidates = mission.items.values().enumerate().filter(due).peekable();
        candidates.peek()?;
        let chains = mission.chain_lengths();
        // Work in hand grows stale as the branch moves, so an unblocked item goes before a new one.
        let first = candidates.max_by_key(|(index, item)| (item.base.is_some(), chains[*index], Reverse(*index)));
        first.map(|(_, item)| item.lane())
    }

    /// Returns whether anything started.
    fn start_in(&mut self, lane: &Lane) -> bool {
        let track = self.track(lane);
        if !track.held.is_empty() && track.running.is_empty() && track.decision.is_none() {
            // The settings may have shrunk the panel since its last verdict.
            self.close_round_if_complete(lane);
        }
        let mut started = false;
        for step in self.mission.owed_steps(lane) {
            let Ok(backend) = self.mission.backend_for(step, self.now) else { continue };
            let backend = backend.map(Into::into);
            if step == Step::Land && self.mission.is_landing() {
                continue;
            }
            if step.role().is_some() && self.mission.budget_spent() {
                let amounts =
                    [self.mission.cost_usd.unwrap_or(0.0), self.mission.budget_usd(), self.mission.allowance_usd()];
                let [spent, budget, more] = amounts.map(dollars);
                let reason = format!("{spent} of the {budget} budget is spent. Retry grants {more} more.");
                self.raise(None, Cause::Held(Hold::Budget), reason, String::new());
                continue;
            }
            let task = TaskId(self.mission.tasks.len() as u32 + 1);
            self.emit(Event::TaskStarted { task, lane: lane.clone(), step, backend });
            started = true;
        }
        started
    }
}
