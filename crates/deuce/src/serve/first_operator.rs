use std::net::SocketAddr;

use deuce_member::{create_first_operator, has_operator, new_setup_token};
use deuce_runtime::{Blueprint, Result, Service};

use super::Options;

/// Has the member service see to it, before it serves, that somebody can sign in.
pub fn arrange(blueprint: Blueprint, options: &Options, address: SocketAddr) -> Blueprint {
    if blueprint.name() != "member" {
        return blueprint;
    }
    let login = options.admin_email.clone().zip(options.admin_password.clone());
    let gateway = if let Some(url) = &options.public_url {
        url.to_string().trim_end_matches('/').to_owned()
    } else if options.runs(crate::services::GATEWAY) {
        format!("http://{address}")
    } else {
        "<the gateway's address>".to_owned()
    };
    blueprint
        .before_serving(move |service| ensure_operator(service, login.clone(), gateway.clone()))
}

async fn ensure_operator(
    service: Service,
    login: Option<(String, String)>,
    gateway: String,
) -> Result<()> {
    match login {
        _ if has_operator(&service).await? => {}
        Some((email, password)) => create_first_operator(&service, &email, &password).await?,
        None => {
            let token = new_setup_token(&service).await?;
            println!("Create the first operator within 24 hours at {gateway}/setup?token={token}");
        }
    }
    Ok(())
}
