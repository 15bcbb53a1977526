//! Ctrl-C, a termination and a hang-up, as requests to stop.

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use super::{Error, Result};
use crate::process::{self, Cancel};

pub(super) fn stop_signals() -> std::io::Result<mpsc::UnboundedReceiver<()>> {
    let (sender, receiver) = mpsc::unbounded_channel();
    // Caught, this makes a write past `ulimit -f` an error that can be reported, like one on a full disk.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    let hang_up = (!process::ignores_hang_up()).then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hang_up) {
        let (mut signal, sender) = (signal(kind)?, sender.clone());
        tokio::spawn(async move { while signal.recv().await.is_some() && sender.send(()).is_ok() {} });
    }
    Ok(receiver)
}

/// Is cancelled by Ctrl-C, a termination or a hang-up. A second signal ends the program.
pub fn cancel_on_signal() -> Result<Cancel> {
    let listen = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        runtime.block_on(async { stop_signals() }).map(|signals| (runtime, signals))
    };
    let (runtime, mut signals) = listen().map_err(|error| Error::Io("listen for signals", error))?;
    let cancel = Cancel::new();
    let raised = cancel.clone();
    std::thread::spawn(move || {
        runtime.block_on(signals.recv());
        raised.cancel();
        runtime.block_on(signals.recv());
        std::process::exit(130);
    });
    Ok(cancel)
}
