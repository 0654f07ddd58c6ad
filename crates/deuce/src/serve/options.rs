use std::{net::SocketAddr, path::PathBuf};

use axum::http::Uri;
use clap::{Parser, ValueEnum};

use crate::{services, storage::Storage};

#[derive(Parser, Clone)]
#[command(args_override_self = true)]
pub struct Options {
    /// The services to run in this process [default: all]
    #[arg(value_name = "SERVICE", env = "DEUCE_SERVICES", value_delimiter = ',', value_parser = services::named_or_gateway)]
    pub services: Vec<&'static str>,
    /// The address and port to listen on
    #[arg(long, env = "DEUCE_LISTEN", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,
    #[command(flatten)]
    pub storage: Storage,
    #[command(flatten)]
    pub observers: super::observers::Options,
    /// Where a service in another process listens. Name a service once for each replica
    #[arg(long, env = "DEUCE_UPSTREAM", value_name = "SERVICE=URL", value_delimiter = ',', value_parser = upstream)]
    pub upstream: Vec<(&'static str, Uri)>,
    /// The folder that `deuce keys create` filled. Needed unless this process runs every service
    #[arg(long, env = "DEUCE_KEYS_DIR")]
    pub keys_dir: Option<PathBuf>,
    /// Whether to limit how fast one caller may call, and guess at passwords
    #[arg(long, env = "DEUCE_RATE_LIMIT", default_value = "on")]
    pub rate_limit: Switch,
    /// Where members reach Deuce, such as https://club.example.org. Links in mails start with it
    #[arg(long, env = "DEUCE_PUBLIC_URL", value_parser = public_url)]
    pub public_url: Option<Uri>,
    /// The mail server, as smtp://USER:PASSWORD@HOST:PORT or smtps://…. Without it, no mail is sent
    #[arg(long, env = "DEUCE_SMTP_URL", hide_env_values = true)]
    pub smtp_url: Option<String>,
    /// The sender of mails, such as "Example Club <club@example.org>"
    #[arg(long, env = "DEUCE_MAIL_FROM")]
    pub mail_from: Option<String>,
    /// The addresses or networks of the proxies whose X-Forwarded-For names the client
    #[arg(long, env = "DEUCE_TRUSTED_PROXIES", value_name = "CIDR", value_delimiter = ',', value_parser = deuce_gateway::address_or_network)]
    pub trusted_proxies: Vec<ipnet::IpNet>,
    /// The first operator's e-mail address. Without it, the first start prints a set-up link
    #[arg(long, env = "DEUCE_ADMIN_EMAIL", hide_env_values = true, requires = "admin_password")]
    pub admin_email: Option<String>,
    /// The first operator's password
    #[arg(long, env = "DEUCE_ADMIN_PASSWORD", hide_env_values = true, requires = "admin_email")]
    pub admin_password: Option<String>,
    #[command(flatten)]
    pub imports: super::imports::Options,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

impl Options {
    pub fn runs(&self, service: &str) -> bool {
        self.services.is_empty() || self.services.contains(&service)
    }
}

fn public_url(text: &str) -> Result<Uri, &'static str> {
    let is_site =
        |url: &Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.query().is_none();
    text.parse().ok().filter(is_site).ok_or("expected a URL such as https://club.example.org")
}

fn upstream(text: &str) -> Result<(&'static str, Uri), String> {
    let (service, url) = text.split_once('=').ok_or("expected SERVICE=URL")?;
    let url =
        url.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("http") && url.path() == "/");
    Ok((services::named(service)?, url.ok_or("expected a URL such as http://court:8080")?))
}
