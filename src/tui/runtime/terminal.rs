//! The terminal: taken over, drawn on, lent to other programs, and put back however rivals ends.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, panic, process, thread};

use crossterm::clipboard::CopyToClipboard;
use crossterm::terminal::{self, SetTitle};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::tui::text::plain;

/// Saves the title; the alternate screen; no cursor; bracketed paste; clicks and the wheel, but not mere movement,
/// which would wake the screen for nothing.
const TAKE: &str = "\x1b[22;0t\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?1000h\x1b[?1006h";
const GIVE_BACK: &str = "\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[0m\x1b[?25h\x1b[?1049l\x1b[23;0t";
const CLEAR: &str = "\x1b[2J";
/// Between these, a terminal shows nothing until the frame is whole.
const BEGIN_FRAME: &str = "\x1b[?2026h";
const END_FRAME: &str = "\x1b[?2026l";
const ENDED_BY_SIGNAL: i32 = 130;
const LONGEST_TITLE: usize = 200;

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    /// What the terminal shows, and the next frame.
    shown: Buffer,
    next: Buffer,
    title: String,
}

impl Terminal {
    pub fn take() -> io::Result<Self> {
        guard()?;
        let mut terminal = Self { shown: Buffer::default(), next: Buffer::default(), title: String::new() };
        terminal.retake()?;
        Ok(terminal)
    }

    fn retake(&mut self) -> io::Result<()> {
        TAKEN.store(true, Ordering::SeqCst);
        terminal::enable_raw_mode()?;
        self.title.clear();
        write(TAKE.as_bytes())?;
        self.wipe()
    }

    /// Starts from a blank screen, at the size that the terminal now has.
    pub fn wipe(&mut self) -> io::Result<()> {
        let (width, height) = terminal::size()?;
        self.shown = Buffer::empty(Rect::new(0, 0, width, height));
        self.next.clone_from(&self.shown);
        // It goes out with the next frame, so that a resize does not flash.
        io::stdout().write_all(CLEAR.as_bytes())
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        self.next.reset();
        paint(&mut self.next);
        let mut bytes = Vec::from(BEGIN_FRAME);
        CrosstermBackend::new(&mut bytes).draw(self.shown.diff_iter(&self.next))?;
        bytes.extend(END_FRAME.as_bytes());
        std::mem::swap(&mut self.shown, &mut self.next);
        write(&bytes)
    }

    /// Runs something that needs the terminal as the shell has it.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = borrower();
        self.retake().map(|()| result)
    }

    pub fn set_title(&mut self, title: &str) -> io::Result<()> {
        if title == self.title {
            return Ok(());
        }
        title.clone_into(&mut self.title);
        crossterm::execute!(io::stdout(), SetTitle(harmless(title)))
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    /// The bell and a desktop notification. A terminal that knows both ways to ask for one would show two.
    pub fn alert(&mut self, text: &str) -> io::Result<()> {
        let prefers_777 = env::var("TERM").is_ok_and(|name| name.starts_with("rxvt") || name.starts_with("foot"));
        let command =
            if prefers_777 || env::var_os("VTE_VERSION").is_some() { "777;notify;rivals;" } else { "9;rivals: " };
        write(format!("\x07\x1b]{command}{}\x1b\\", harmless(text)).as_bytes())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

fn harmless(text: &str) -> String {
    plain(text).content.chars().take(LONGEST_TITLE).collect()
}

fn write(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

fn give_back() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // After a hang-up there is no terminal left to put back.
        let _ = write(GIVE_BACK.as_bytes());
        let _ = terminal::disable_raw_mode();
    }
}

/// Leaves at once, from any thread. The engine is another process, so this detaches.
fn leave(code: i32) -> ! {
    let _no_more_frames = io::stdout().lock();
    give_back();
    process::exit(code)
}

/// Sees to it that a panic, a signal or a hang-up puts the terminal back, whatever the main thread is doing.
fn guard() -> io::Result<()> {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let _no_more_frames = io::stdout().lock();
        give_back();
        report(panic);
        leave(1);
    }));
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        // While the terminal is lent, its interrupt keys are meant for the borrower.
        signals.forever().find(|signal| TAKEN.load(Ordering::SeqCst) || matches!(*signal, SIGHUP | SIGTERM));
        leave(ENDED_BY_SIGNAL);
    });
    // Not every hang-up brings a signal, and crossterm would read a dead terminal for ever.
    thread::spawn(|| {
        let stdin = io::stdin();
        let mut watched = [PollFd::new(&stdin, PollFlags::empty())];
        if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
            && watched[0].revents().contains(PollFlags::HUP)
        {
            leave(ENDED_BY_SIGNAL);
        }
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    const IN_TERMINAL: &str = "RIVALS_TEST_IN_TERMINAL";
    const SHELL: &str = r#"before=$(stty -g); "$@"; echo "ended $?"; [ "$(stty -g)" = "$before" ] && echo restored"#;

    /// The test runs itself again in a terminal, and panics there.
    #[test]
    fn a_panic_on_any_thread_restores_the_terminal_and_stays_readable() {
        if env::var_os(IN_TERMINAL).is_some() {
            // The hook alone has to put it back.
            std::mem::forget(Terminal::take().unwrap());
            let _ = thread::spawn(|| panic!("a planted fault")).join();
            return;
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new("/bin/sh");
        command.args(["-c", SHELL, "sh"]);
        command.arg(env::current_exe().unwrap());
        command.args(["--exact", "--nocapture", thread::current().name().unwrap()]);
        command.env(IN_TERMINAL, "1");
        command.env("RUST_BACKTRACE", "0");
        let mut shell = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut written = String::new();
        pty.master.try_clone_reader().unwrap().read_to_string(&mut written).unwrap();
        shell.wait().unwrap();

        let mut emulator = vt100::Parser::default();
        emulator.process(written.as_bytes());
        let (screen, text) = (emulator.screen(), emulator.screen().contents());
        assert!(written.contains(TAKE), "{written:?}");
        assert!(text.contains("\na planted fault\n") && text.ends_with("ended 1\nrestored"), "{text}");
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    }
}
