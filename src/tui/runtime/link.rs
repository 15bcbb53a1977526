//! The screen's link to a mission: opening and leaving it, holding its engine, and sending it commands.

use std::sync::Arc;

use super::{Runtime, Wake};
use crate::engine::{Attachment, Launch, Session};
use crate::mission::Command;
use crate::tui::Ending;
use crate::tui::app::Open;
use crate::tui::cockpit::{Cockpit, Engine};
use crate::tui::effect::Effect;

impl Runtime {
    pub(super) fn set_engine(&mut self, engine: Engine) {
        self.app.cockpit().into_iter().for_each(|cockpit| cockpit.engine = engine);
    }

    /// Acts on the open mission off this thread, and carries on with `then` if that mission is still open.
    pub(super) fn errand<T: Send + 'static>(
        &self,
        act: impl FnOnce(&Session) -> crate::engine::Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, Result<T, String>) + Send + 'static,
    ) {
        let Some(session) = self.session.clone() else { return };
        let _ = self.errands.send(Box::new(move || {
            let result = act(&session).map_err(|error| error.to_string());
            Box::new(move |runtime| {
                if runtime.session.as_ref().is_some_and(|open| open.dir == session.dir) {
                    then(runtime, result);
                }
            })
        }));
    }

    pub(super) fn send(&mut self, command: Command) {
        if let (Command::Decide(decision, _), Some(cockpit)) = (&command, self.app.cockpit()) {
            cockpit.settling(*decision);
        }
        let sent = command.clone();
        self.errand(
            |session| session.send(sent),
            |runtime, result| runtime.tell(|cockpit| cockpit.sent(command, result)),
        );
    }

    pub(super) fn launch(&mut self, launch: crate::engine::Result<Launch>) {
        match launch.and_then(|launch| launch.create()) {
            Ok(session) => self.open(session),
            Err(error) => self.warn(error.into()),
        }
    }

    pub(super) fn open(&mut self, session: Session) {
        match Cockpit::open(self.repo.clone(), session.dir.clone()) {
            Ok(cockpit) => self.show(Open::Mission(cockpit.into()), Some(session)),
            Err(error) => self.warn(error.into()),
        }
    }

    pub(super) fn leave_mission(&mut self) {
        self.attachment.take().inspect(|attachment| attachment.release());
        self.unsent.extend(self.app.cockpit().into_iter().flat_map(|cockpit| cockpit.unsent()));
    }

    pub(super) fn show(&mut self, open: Open, session: Option<Session>) {
        self.leave_mission();
        (self.app.open, self.session) = (open, session);
        self.app.take_on([Effect::Front(None)]);
        self.attach();
    }

    pub(super) fn attach(&mut self) {
        if self.app.cockpit().is_none_or(|cockpit| cockpit.mission().is_over()) {
            return self.set_engine(Engine::Stopped);
        }
        self.set_engine(Engine::Running);
        let options = self.options.clone();
        self.errand(
            move |session| session.attach(&options),
            |runtime, result| match result {
                Ok(attachment) => runtime.hold(attachment.into()),
                Err(why) => runtime.engine_left(Some(why)),
            },
        );
    }

    fn hold(&mut self, attachment: Arc<Attachment>) {
        self.attachment.replace(attachment.clone()).inspect(|earlier| earlier.release());
        self.spawn(move || {
            attachment.wait();
            Wake::Sequel(Box::new(move |runtime| {
                if runtime.attachment.take_if(|held| Arc::ptr_eq(held, &attachment)).is_some() {
                    runtime.engine_left(runtime.session.as_ref().and_then(Session::last_error));
                }
            }))
        });
    }

    fn engine_left(&mut self, why: Option<String>) {
        self.set_engine(Engine::Stopped);
        self.app.take_on(why.map(Effect::Warn));
    }

    /// What stays in the terminal afterwards.
    pub(super) fn farewell(&mut self, ending: Ending) -> Option<String> {
        let (mission, rivals) = (self.app.cockpit()?.mission(), self.session.as_ref()?.dir.invocation());
        let id = mission.id();
        Some(match ending {
            Ending::Detached => format!("{id} carries on. `{rivals}` comes back to it, and `{rivals} stop` stops it."),
            Ending::Stopped => format!("{id} is stopped, and its work is kept. `{rivals} resume` carries on."),
            Ending::Quit if mission.is_over() => {
                format!("{id} is {}; its branch is {}.", mission.phase(), mission.origin.branch)
            }
            Ending::Quit => format!("{id} is waiting. `{rivals}` comes back to it."),
        })
    }
}
