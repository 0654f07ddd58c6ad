//! How files come in, and how they go out without ever being a page.

use axum::{
    extract::{FromRequest, Multipart, Request, multipart::MultipartError},
    http::{HeaderName, StatusCode, header},
};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Error, Result, digest,
    http::{Json, parse_json},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    content::Upload,
    domain::{
        details::ContentEdit,
        file::{self, FileFacts},
    },
};

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes the form that `Upload` reads")]
pub struct ContentForm {
    #[serde(flatten)]
    edit: ContentEdit,
    /// Up to 8,000,000 bytes. For news, the field may also be called `thumbnail`.
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: Option<String>,
}

/// A multipart form, or JSON when there is no file.
impl<S: Send + Sync> FromRequest<S> for Upload {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let media_type = request.headers().get(header::CONTENT_TYPE);
        if !media_type.is_some_and(|it| it.as_bytes().starts_with(b"multipart/")) {
            return Ok(Self { edit: Json::from_request(request, state).await?.0, file: None });
        }
        let form = Multipart::from_request(request, state).await;
        read_form(form.map_err(|refused| Refusal::malformed("malformed", refused.body_text()))?)
            .await
    }
}

async fn read_form(mut form: Multipart) -> Result<Upload> {
    let (mut fields, mut tags, mut file) = (Map::new(), None::<Vec<_>>, None);
    while let Some(field) = form.next_field().await.map_err(unreadable)? {
        let name = field.name().unwrap_or_default().to_owned();
        let file_name = field.file_name().unwrap_or_default().to_owned();
        let bytes = field.bytes().await.map_err(unreadable)?;
        let not_text = |_| Refusal::malformed("malformed", "only `file` may be other than UTF-8");
        let text = || str::from_utf8(&bytes).map(Value::from).map_err(not_text);
        match name.as_str() {
            "tags" if bytes.is_empty() => drop(tags.get_or_insert_default()),
            "tags" => tags.get_or_insert_default().push(text()?),
            "body" => drop(fields.insert(name, text()?)),
            // What a browser sends for an input that was left alone.
            _ if bytes.is_empty() && file_name.is_empty() => {}
            "file" | "thumbnail" => {
                ensure(file.is_none(), || Refusal::malformed("malformed", "file: send only one"))?;
                file = Some((FileFacts::of(&file_name, &bytes, digest(&[&bytes]))?, bytes));
            }
            _ => drop(fields.insert(name, text()?)),
        }
    }
    fields.insert("tags".to_owned(), tags.into());
    Ok(Upload { edit: parse_json(&serde_json::to_vec(&fields)?)?, file })
}

fn unreadable(error: MultipartError) -> Refusal {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => file::too_large(),
        _ => Refusal::malformed("malformed", "the multipart form is damaged or cut short"),
    }
}

pub fn entity_tag(file: &FileFacts) -> String {
    format!("\"{}\"", file.digest)
}

/// A browser shows a raster image and saves anything else. It runs nothing in either.
pub fn headers(file: &FileFacts) -> [(HeaderName, String); 6] {
    let disposition = if file.is_image() { "inline" } else { "attachment" };
    let ascii = file.name.replace(|sign: char| !sign.is_ascii(), "_");
    let encoded = utf8_percent_encode(&file.name, NON_ALPHANUMERIC);
    [
        (header::CONTENT_TYPE, file.media_type.clone()),
        (
            header::CONTENT_DISPOSITION,
            format!("{disposition}; filename=\"{ascii}\"; filename*=UTF-8''{encoded}"),
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'".to_owned()),
        (header::CACHE_CONTROL, "private, no-cache".to_owned()),
        (header::ETAG, entity_tag(file)),
    ]
}
