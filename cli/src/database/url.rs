//! Reading a database's URL. It may hold a password, so no message repeats any part of it.

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;
use sqlx::mysql::MySqlConnectOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

use crate::secrets;

const FORMS: &str = "postgresql://user:password@host/name, mysql://user:password@host/name or sqlite:FILE";

#[derive(Args)]
pub struct Address {
    /// postgresql://USER:PASSWORD@HOST/NAME, mysql://USER:PASSWORD@HOST/NAME (also for MariaDB), or sqlite:FILE.
    /// Put a password in DATABASE_URL, since ps shows this option to every user
    #[arg(long, value_name = "URL", env = "DATABASE_URL", hide_env_values = true)]
    database: String,
}

#[derive(Clone)]
pub enum Url {
    Postgres(PgConnectOptions),
    MySql(MySqlConnectOptions),
    Sqlite(SqliteConnectOptions),
}

impl Address {
    pub fn url(&self) -> Result<Url> {
        let (url, scheme) = (self.database.trim(), self.database.trim().split(':').next().unwrap_or_default());
        let malformed =
            |_| anyhow!("the database's URL is malformed, or has an option with a wrong value; write it as {FORMS}");
        match scheme {
            "postgres" | "postgresql" => secrets::check_url(url).and(url.parse().map(Url::Postgres).map_err(malformed)),
            "mysql" | "mariadb" => {
                secrets::check_url(url)?;
                // The driver would pass over these, and connect as root.
                ensure!(
                    !["?user=", "&user=", "?password=", "&password="].iter().any(|option| url.contains(option)),
                    "the user and the password go before the host, as in mysql://user:password@host/name"
                );
                url.parse().map(Url::MySql).map_err(malformed)
            }
            "sqlite" => {
                let options: SqliteConnectOptions = url.parse().map_err(malformed)?;
                let is_temporary = options.get_filename().as_os_str().is_empty()
                    || url.contains(":memory:")
                    || url.contains("mode=memory");
                ensure!(!is_temporary, "a SQLite database that is not a file would lose the rows; write sqlite:FILE");
                Ok(Url::Sqlite(options))
            }
            "jdbc" => bail!("the database's URL is for JDBC; write it as {FORMS}"),
            _ => bail!("the database's URL should be like {FORMS}"),
        }
    }
}
