//! Asks a port on this machine whether an app is up.

use std::io::{ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_millis(200);

/// A server that listens on `localhost` gets whichever address the system lists first.
pub fn connect(port: u16) -> Option<TcpStream> {
    let addresses = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
    addresses.into_iter().find_map(|address| TcpStream::connect_timeout(&(address, port).into(), PATIENCE).ok())
}

/// The HTTP status of `path`. A development server may compile on its first request, so this waits while `in_time`.
pub fn status(port: u16, path: &str, in_time: &dyn Fn() -> bool) -> Option<u16> {
    let mut stream = connect(port)?;
    let request = format!("GET {path} HTTP/1.1\r\nHost: localhost:{port}\r\nAccept: */*\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).ok()?;
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    let mut start = Vec::new();
    let mut opening = (&stream).take("HTTP/1.1 200".len() as u64);
    while let Err(error) = opening.read_to_end(&mut start) {
        if error.kind() != ErrorKind::WouldBlock || !in_time() {
            return None;
        }
    }
    // Hanging up in mid-answer would put a broken pipe in the app's log, for a rival to puzzle over.
    let _ = std::io::copy(&mut (&stream).take(1 << 20), &mut std::io::sink());
    str::from_utf8(&start).ok()?.strip_prefix("HTTP/")?.split(' ').nth(1)?.parse().ok()
}
