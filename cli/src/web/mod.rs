//! `redis-hot web`: a console for all boards of a server or a cluster.
//!
//! The browser gets a static page (`files`, from the folder `page`), which asks once a second for the `views` that it
//! shows. A request passes `access` first. `watchers` then gives it the answer that all tabs share, and reads that view
//! again only when the answer is old. Reads and `actions` use the program's blocking client, on threads of their own
//! (`connections`). `directory` finds the boards in the background.

mod access;
mod actions;
mod chart;
mod connections;
mod directory;
mod failure;
mod files;
mod id;
mod place;
mod reply;
mod routes;
mod views;
mod watchers;

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use redis::ProtocolVersion;
use tokio::net::TcpListener;

use self::access::Access;
use self::connections::Connections;
use self::directory::Directory;
use self::watchers::Watchers;
use crate::server::{Address, Outage};

/// This many threads talk to the server, so the console never has more commands running than this.
const MOST_THREADS: usize = 16;

#[derive(Args)]
#[command(after_help = "To sign in with a password in place of the secret in the URL, set HOT_WEB_PASSWORD.")]
pub struct Options {
    /// The port to serve on [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// The address to serve on. Any but a loopback address needs a password
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// A host name under which browsers reach the console, besides localhost; may be repeated
    #[arg(long = "allow-host", value_name = "NAME")]
    allowed_hosts: Vec<String>,
    /// Let the console change definitions, hide items, and block and retract actors
    #[arg(long)]
    allow_writes: bool,
}

struct Console {
    access: Access,
    connections: Arc<Connections>,
    directory: Directory,
    watchers: Watchers,
}

pub fn run(address: &Address, options: Options, out: &mut impl Write) -> Result<()> {
    let Options { port, bind, .. } = options;
    let access = Access::new(options)?;
    // Unlike a reply in JSON, one in RESP3 has both its types and the bytes of binary ids.
    let connections = Arc::new(Connections::new(address.route_in(ProtocolVersion::RESP3)?));
    // A server that is away may come back, but a wrong password stays wrong.
    match connections.with_server(|server| server.call::<()>(&redis::cmd("HELLO"))) {
        Err(error) if error.is::<Outage>() => crate::secrets::print_error(&format!("redis-hot: {error:#}")),
        outcome => outcome?,
    }
    let directory = Directory::new(connections.clone());
    let console = Arc::new(Console { access, connections, directory, watchers: Watchers::default() });
    let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(MOST_THREADS).enable_all().build();
    runtime?.block_on(async {
        let listener = TcpListener::bind((bind, port)).await;
        let listener = listener.with_context(|| format!("can't serve on port {port} of {bind}"))?;
        writeln!(out, "{}", console.access.first_url(listener.local_addr()?)).and_then(|()| out.flush())?;
        Ok(axum::serve(listener, routes::all(console)).await?)
    })
}
