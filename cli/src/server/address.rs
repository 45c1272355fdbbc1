//! The options that say where the server is.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use redis::{Client, ClientTlsConfig, ConnectionInfo, IntoConnectionInfo, ProtocolVersion, TlsCertificates};

use super::Server;
use super::route::Route;
use crate::{secrets, text};

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Address {
    /// redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], rediss:// for TLS, or unix://PATH. Any node of a cluster will
    /// do. Of several, the primary is used. Put a password in REDIS_URL, since ps shows this option to every user
    #[arg(long = "url", value_name = "URL", global = true, value_delimiter = ' ')]
    #[arg(env = "REDIS_URL", hide_env_values = true, default_value = "redis://127.0.0.1:6379")]
    urls: Vec<String>,
    /// A Sentinel to ask for the primary's address; repeat it for each. --url then gives only the primary's password,
    /// database and TLS
    #[arg(long = "sentinel", value_name = "URL", global = true, value_delimiter = ' ')]
    #[arg(env = "REDIS_SENTINELS", hide_env_values = true)]
    sentinels: Vec<String>,
    /// The name under which the Sentinels know the primary
    #[arg(long, value_name = "NAME", global = true, env = "REDIS_SENTINEL_MASTER", default_value = "mymaster")]
    sentinel_master: String,
    /// For TLS: the authority to trust, in place of the system's
    #[arg(long, value_name = "PEM", global = true)]
    cacert: Option<PathBuf>,
    /// For TLS: the client's certificate
    #[arg(long, value_name = "PEM", global = true, requires = "private_key")]
    cert: Option<PathBuf>,
    /// For TLS: that certificate's private key
    #[arg(long = "key", value_name = "PEM", global = true, requires = "cert")]
    private_key: Option<PathBuf>,
}

impl Address {
    pub fn connect(&self) -> Result<Server> {
        Server::open(self.route()?)
    }

    pub fn route(&self) -> Result<Arc<Route>> {
        self.route_in(ProtocolVersion::RESP2)
    }

    pub fn route_in(&self, protocol: ProtocolVersion) -> Result<Arc<Route>> {
        let mut servers = self.parse_all(&self.urls)?;
        servers.iter_mut().for_each(|server| server.redis.protocol = protocol);
        ensure!(!servers.is_empty(), "the server's URL is empty");
        Ok(Arc::new(Route::new(servers, self.parse_all(&self.sentinels)?, self.sentinel_master.clone())))
    }

    fn parse_all(&self, urls: &[String]) -> Result<Vec<ConnectionInfo>> {
        urls.iter().filter(|url| !url.is_empty()).map(|url| self.parse(url)).collect()
    }

    fn parse(&self, url: &str) -> Result<ConnectionInfo> {
        secrets::check_url(url)?;
        // The URL may hold a password, so no message repeats it.
        let mut info = url.into_connection_info().ok().context("the URL should be like redis://host:6379")?;
        info.redis.protocol = ProtocolVersion::RESP2;
        let read = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| fs::read(path).with_context(|| text::path(path))).transpose()
        };
        let pair = read(&self.cert)?.zip(read(&self.private_key)?);
        let client_tls = pair.map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
        match (read(&self.cacert)?, client_tls) {
            (None, None) => Ok(info),
            (root_cert, client_tls) => Client::build_with_tls(info, TlsCertificates { client_tls, root_cert })
                .map(|client| client.get_connection_info().clone())
                .context("certificates need a rediss:// URL, and files in PEM"),
        }
    }
}
