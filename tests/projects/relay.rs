//! Stands between the binary and a server on loopback, and cuts connections.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

/// Passes on at most `up` bytes of each connection to `server`, and `down` bytes back. Returns its own address.
pub fn cutting(server: &str, up: u64, down: u64) -> String {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for client in listener.incoming().map_while(Result::ok) {
            let server = TcpStream::connect(&server).unwrap();
            pass(client.try_clone().unwrap(), server.try_clone().unwrap(), up);
            pass(server, client, down);
        }
    });
    address
}

fn pass(from: TcpStream, to: TcpStream, limit: u64) {
    thread::spawn(move || {
        let _ = io::copy(&mut (&from).take(limit), &mut &to);
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    });
}
