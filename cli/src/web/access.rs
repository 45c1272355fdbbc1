//! Who may use the console, and for what.
//!
//! The page sends the secret in a header. A cookie would also go to every other port of the same host.

use std::env;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use subtle::ConstantTimeEq;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::Options;
use super::failure::Failure;
use crate::text::quoted;

const PASSWORD_VARIABLE: &str = "HOT_WEB_PASSWORD";
const SHORTEST_PASSWORD: usize = 8;
const PAUSE_AFTER_WRONG_PASSWORD: Duration = Duration::from_secs(1);

pub struct Access {
    secret: String,
    password: Option<String>,
    allowed_hosts: Vec<String>,
    pub allows_writes: bool,
    /// No password is tried before this time. All connections share it, so that many guess no faster than one.
    next_guess: Mutex<Instant>,
}

impl Access {
    pub fn new(Options { bind, allowed_hosts, allow_writes, .. }: Options) -> Result<Self> {
        let password = env::var(PASSWORD_VARIABLE).ok().filter(|password| !password.is_empty());
        ensure!(
            password.is_some() || bind.is_loopback(),
            "other machines can reach {bind}, so the console needs a password; put one in {PASSWORD_VARIABLE}"
        );
        ensure!(
            password.as_ref().is_none_or(|password| password.chars().count() >= SHORTEST_PASSWORD),
            "{PASSWORD_VARIABLE} must have at least {SHORTEST_PASSWORD} characters"
        );
        for host in &allowed_hosts {
            let is_a_name = host.parse::<Authority>().is_ok_and(|it| it.host() == host);
            ensure!(is_a_name, "--allow-host takes a name such as hot.example.com, and not {}", quoted(host));
        }
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| anyhow!("can't make a secret: {error}"))?;
        let (secret, next_guess) = (hex::encode(random), Mutex::new(Instant::now()));
        Ok(Self { secret, password, allowed_hosts, allows_writes: allow_writes, next_guess })
    }

    pub fn first_url(&self, mut address: SocketAddr) -> String {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        match self.password {
            Some(_) => format!("http://{address}/"),
            None => format!("http://{address}/?key={}", self.secret),
        }
    }

    /// Refuses another site's page, and a name that a stranger has pointed at this machine.
    pub fn check_site(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let is_known = |name: &str| {
            let is_address = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
            is_address || name.eq_ignore_ascii_case("localhost") || self.is_allowed(name)
        };
        let Some(host) = host.filter(|host| is_known(host.host())) else {
            return Err(Failure::new(StatusCode::FORBIDDEN, "To use this host name, give it to --allow-host."));
        };
        let Some(origin) = headers.get(header::ORIGIN) else { return Ok(()) };
        // A proxy may replace the host with the console's address, but it leaves the origin.
        match Uri::try_from(origin.as_bytes()).ok().as_ref().and_then(Uri::authority) {
            Some(origin) if *origin == host || self.is_allowed(origin.host()) => Ok(()),
            _ => Err(Failure::new(StatusCode::FORBIDDEN, "The console does not answer other sites' pages.")),
        }
    }

    fn is_allowed(&self, name: &str) -> bool {
        self.allowed_hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
    }

    pub fn check_secret(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
        if given.is_some_and(|given| given.ct_eq(self.secret.as_bytes()).into()) {
            return Ok(());
        }
        Err(match self.password {
            Some(_) => {
                Failure::new(StatusCode::UNAUTHORIZED, "Sign in with the console's password.").in_field("password")
            }
            None => Failure::new(StatusCode::UNAUTHORIZED, "Open the URL that redis-hot web printed when it started."),
        })
    }

    pub fn check_writes(&self) -> Result<(), Failure> {
        let refusal = || Failure::new(StatusCode::FORBIDDEN, "The console is read-only. Start it with --allow-writes.");
        self.allows_writes.then_some(()).ok_or_else(refusal)
    }

    /// Gives the secret in exchange for the password.
    pub async fn sign_in(&self, given: &str) -> Result<&str, Failure> {
        let mut next_guess = self.next_guess.lock().await;
        sleep_until(*next_guess).await;
        if self.password.as_ref().is_some_and(|password| password.as_bytes().ct_eq(given.as_bytes()).into()) {
            return Ok(&self.secret);
        }
        *next_guess = Instant::now() + PAUSE_AFTER_WRONG_PASSWORD;
        Err(Failure::new(StatusCode::UNAUTHORIZED, "That is not the password.").in_field("password"))
    }
}
