//! Ports for servers, while several test processes run side by side.
//!
//! A port must stay free while its server restarts, so it is below the range for outgoing connections. It is
//! never given out twice, because a replica may still be calling it. A process claims a block of ports for its
//! lifetime by binding a UDP socket to the first one.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::Mutex;

const PORTS: Range<u16> = 10_000..30_000;
const BLOCK: u16 = 100;

struct Claims {
    sockets: Vec<UdpSocket>,
    unused: Range<u16>,
}

pub fn free_port() -> u16 {
    static CLAIMS: Mutex<Claims> = Mutex::new(Claims { sockets: Vec::new(), unused: 0..0 });
    let mut claims = CLAIMS.lock().unwrap();
    loop {
        if let Some(port) = claims.unused.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()) {
            return port;
        }
        let first = fastrand::u16(PORTS) / BLOCK * BLOCK;
        if let Ok(socket) = UdpSocket::bind((Ipv4Addr::LOCALHOST, first)) {
            claims.sockets.push(socket);
            claims.unused = first..first + BLOCK;
        }
    }
}
