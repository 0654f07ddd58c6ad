//! Tags, and then the news and documents that have them. The bulletin service does the upsert.

use axum::http::Method;
use base64::{Engine, prelude::BASE64_STANDARD};
use deuce_contracts::Name;
use deuce_kernel::Refusal;
use deuce_runtime::Result;
use serde_json::Value;

use super::site::{IMAGINED, Ids, Site, id_in};
use crate::{
    api::Payload,
    domain::{
        document::{ImportArticle, ImportClub, ImportCourt, ImportFile},
        line::ImportLine,
    },
};

struct Form<'a> {
    fields: Vec<(&'static str, String)>,
    file: Option<&'a ImportFile>,
    has_imagined_tags: bool,
}

pub async fn run(site: &Site<'_>, club: &ImportClub) -> Result<()> {
    let Some(content) = &club.content else { return Ok(()) };
    let mut tags = Ids::new("tag", &site.all("tags").await?, "contentId");
    for tag in &content.tags {
        let form = Form::titled(&tag.title, None);
        tags.note(
            &tag.external_id,
            &save(site, ("tag", "tags"), &tag.external_id, Ok(form)).await?,
        );
    }
    for (kind, articles) in
        [(("news", "news"), &content.news), (("document", "documents"), &content.documents)]
    {
        for article in articles {
            save(site, kind, &article.external_id, Form::of(article, &tags)).await?;
        }
    }
    Ok(())
}

/// An image of the club, under the court's name and the external id `court/<the court's>`.
pub async fn court_photo(site: &Site<'_>, court: &ImportCourt, photo: &ImportFile) -> Result<()> {
    let (external_id, form) =
        (format!("court/{}", court.external_id), Form::titled(&court.name, Some(photo)));
    save(site, ("photo", "images"), &external_id, Ok(form)).await.map(drop)
}

async fn save(
    site: &Site<'_>,
    (entity, path): (&str, &str),
    external_id: &str,
    form: Result<Form<'_>>,
) -> Result<ImportLine> {
    let mut line = site.line(entity, Some(external_id));
    let dry_run = site.run.import.dry_run;
    let blank = line.clone();
    let work = async {
        let Form { mut fields, file, has_imagined_tags } = form?;
        fields.push(("externalId", external_id.to_owned()));
        let file = file.map(|file| bytes_of(file).map(|bytes| (&*file.name, bytes))).transpose()?;
        let mut saved = Value::Null;
        if site.club.exists() {
            let path = site.path(&format!("{path}?dryRun={dry_run}"));
            saved = site.run.api.send(Method::POST, &path, &Payload::form(&fields, file)).await?;
        }
        let result = saved["result"].as_str().map(str::to_uppercase);
        let is_new = result.as_deref().is_none_or(|result| result == "CREATED");
        line.internal_id = id_in(&saved, "contentId").filter(|_| !(is_new && dry_run));
        if is_new {
            line.create();
        } else if has_imagined_tags || result.as_deref() == Some("UPDATED") {
            line.change("content");
        }
        Ok(line)
    };
    site.single_step(blank, work).await
}

impl<'a> Form<'a> {
    fn titled(title: &Name, file: Option<&'a ImportFile>) -> Self {
        Self { fields: vec![("title", title.to_string())], file, has_imagined_tags: false }
    }

    fn of(article: &'a ImportArticle, tags: &Ids) -> Result<Self> {
        let mut form = Self::titled(&article.title, article.file.as_ref());
        form.fields
            .extend(article.body.clone().filter(|it| !it.trim().is_empty()).map(|it| ("body", it)));
        form.fields.extend(article.date.map(|date| ("date", date.to_string())));
        if let Some(names) = &article.tags {
            let ids = tags.of_all(names)?;
            form.has_imagined_tags = ids.contains(&IMAGINED);
            // An empty field says that these are all the tags, even if there is none.
            form.fields.push(("tags", String::new()));
            form.fields.extend(
                ids.iter().filter(|id| **id != IMAGINED).map(|id| ("tags", id.to_string())),
            );
        }
        Ok(form)
    }
}

fn bytes_of(file: &ImportFile) -> Result<Vec<u8>, Refusal> {
    let invalid = |why| Refusal::invalid("invalid_value", format!("file: {why}"));
    match (&file.text, &file.base64) {
        (Some(text), None) => Ok(text.clone().into_bytes()),
        (None, Some(encoded)) => {
            let encoded: String = encoded.split_whitespace().collect();
            BASE64_STANDARD.decode(encoded).map_err(|_| invalid("base64 is not valid Base64"))
        }
        _ => Err(invalid("expected either text or base64")),
    }
}
