//! rivals in a terminal of its own: a pty, read by a terminal emulator.

use std::fs;
use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::Signal;

use super::{PATIENCE, Project, RIVALS};

/// A shell with job control runs rivals, then says how it ended and whether the terminal's modes are as they were.
const SHELL: &str = r#"
set -m
before=$(stty -g)
report() { [ "$(stty -g)" = "$before" ] && modes=restored || modes=changed; echo "ended $1, modes $modes"; }
sh -c 'echo $$ >"$HOME/pid"; exec "$@"' sh "$@"
report $?
while read -r _; do fg; report $?; done
"#;

pub struct Tty<'a> {
    project: &'a Project,
    shell: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    /// The screen, and every byte that made it.
    shown: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    changed: Arc<Condvar>,
}

impl<'a> Tty<'a> {
    /// At 160×45.
    pub fn open(project: &'a Project, arguments: &[&str]) -> Self {
        let pty = native_pty_system().openpty(PtySize { cols: 160, rows: 45, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new("/bin/sh");
        command.args([&["-c", SHELL, "sh", RIVALS], arguments].concat());
        command.cwd(&project.repo);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        project.env.iter().for_each(|(name, value)| command.env(name, value));
        let shown = Arc::new(Mutex::new((vt100::Parser::new(cells(45), cells(160), 0), Vec::new())));
        let (mut output, emulator) = (pty.master.try_clone_reader().unwrap(), shown.clone());
        let shell = pty.slave.spawn_command(command).unwrap();
        let changed = Arc::new(Condvar::new());
        let announce = changed.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                let mut shown = emulator.lock().unwrap();
                shown.0.process(&bytes[..count]);
                shown.1.extend(&bytes[..count]);
                announce.notify_all();
            }
        });
        Self { project, shell, keyboard: pty.master.take_writer().unwrap(), master: pty.master, shown, changed }
    }

    pub fn screen(&self) -> vt100::Screen {
        self.shown.lock().unwrap().0.screen().clone()
    }

    pub fn everything_written(&self) -> String {
        String::from_utf8_lossy(&self.shown.lock().unwrap().1).into_owned()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let shown = self.shown.lock().unwrap();
        let (shown, wait) =
            self.changed.wait_timeout_while(shown, PATIENCE, |shown| !condition(shown.0.screen())).unwrap();
        assert!(!wait.timed_out(), "never saw {what:?} in:\n{}", shown.0.screen().contents());
        drop(shown);
        self
    }

    #[track_caller]
    pub fn see(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.contents().contains(text))
    }

    /// The shell is back, with the terminal as it had it.
    #[track_caller]
    pub fn see_restored(&mut self, status: i32) -> &mut Self {
        let screen = self.see(&format!("ended {status}, modes restored")).screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        self
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.press(&format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r")))
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.shown.lock().unwrap().0.screen_mut().set_size(cells(rows), cells(cols));
        self.master.resize(PtySize { cols, rows, ..PtySize::default() }).unwrap();
        self
    }

    pub fn pid(&self) -> u32 {
        fs::read_to_string(self.project.home.join("pid")).unwrap().trim().parse().unwrap()
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        super::processes::signal(self.pid(), signal);
        self
    }
}

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}

impl Drop for Tty<'_> {
    /// The end of its shell hangs the terminal up.
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
