use anyhow::{Context, Result};
use deuce_bulletin::{MailSettings, send_mail};
use deuce_runtime::Blueprint;

use super::Options;

/// Gives the bulletin service its mail server. An empty variable counts as none.
pub fn arrange(blueprint: Blueprint, options: &Options) -> Result<Blueprint> {
    if blueprint.name() != deuce_bulletin::NAME {
        return Ok(blueprint);
    }
    let settings = |smtp_url| {
        let from = options.mail_from.as_ref().context("--smtp-url needs --mail-from")?;
        let site =
            options.public_url.as_ref().context("--smtp-url needs --public-url, for links")?;
        MailSettings::new(smtp_url, from, &site.to_string())
    };
    let smtp_url = options.smtp_url.as_deref().filter(|url| !url.is_empty());
    Ok(send_mail(blueprint, smtp_url.map(settings).transpose()?))
}
