//! What a form or a query string holds, read as the JSON that the API takes.

use axum::{
    body::Bytes,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request, multipart::MultipartError},
    http::header::CONTENT_TYPE,
};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::http::{Problem, read_body};
use serde_json::{Map, Number, Value};

use crate::{Result, money::Unit};

const FORM_LIMIT: usize = 256 << 10;
const MOST_FIELDS: usize = 8192;
/// Above what any service takes, so that each can name its own limit.
const UPLOAD_LIMIT: usize = 51 << 20;

#[derive(Clone, Default)]
pub struct Fields {
    pairs: Vec<(String, String)>,
    pub file: Option<Upload>,
}

#[derive(Clone)]
pub struct Upload {
    pub name: String,
    pub bytes: Bytes,
}

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self { pairs: form_urlencoded::parse(encoded).into_owned().collect(), file: None }
    }

    pub async fn read(mut request: Request, may_upload: bool) -> Result<Self> {
        let media_type = request.headers().get(CONTENT_TYPE).map(|value| value.as_bytes());
        let fields = if may_upload && media_type.is_some_and(|it| it.starts_with(b"multipart/")) {
            DefaultBodyLimit::max(UPLOAD_LIMIT).apply(&mut request);
            let parts = Multipart::from_request(request, &()).await;
            let parts = parts.map_err(|why| Refusal::malformed("malformed", why.body_text()))?;
            Self::read_parts(parts).await.map_err(|error| {
                let detail = format!("the file was cut short or is over {} MB", UPLOAD_LIMIT >> 20);
                Problem::new(error.status(), "bad_upload", detail)
            })?
        } else {
            Self::parse(&read_body(request.into_body(), FORM_LIMIT).await?)
        };
        ensure(fields.pairs.len() <= MOST_FIELDS, || {
            Refusal::too_large("too_large", format!("a form has at most {MOST_FIELDS} fields"))
        })?;
        Ok(fields)
    }

    async fn read_parts(mut parts: Multipart) -> Result<Self, MultipartError> {
        let mut fields = Self::default();
        while let Some(part) = parts.next_field().await? {
            let name = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(str::to_owned) {
                Some(name) if name.is_empty() => {}
                Some(name) => fields.file = Some(Upload { name, bytes: part.bytes().await? }),
                None if fields.pairs.len() > MOST_FIELDS => break,
                None => fields.pairs.push((name, part.text().await?)),
            }
        }
        Ok(fields)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The values of checkboxes that share a name.
    pub fn all(&self, name: &str) -> Vec<&str> {
        let named = self.pairs().filter(|(key, value)| *key == name && !value.is_empty());
        named.map(|(_, value)| value).collect()
    }

    /// Nothing if the field was left empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).first().copied()
    }

    pub fn is_ticked(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn parsed<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.trim().parse().map_err(|_| invalid(name, "not understood"));
        Ok(self.get(name).map(parse).transpose()?)
    }

    pub fn number(&self, name: &str) -> Result<Option<Number>> {
        let parse = |text: &str| {
            text.trim().replace(',', ".").parse().map_err(|_| invalid(name, "expected a number"))
        };
        Ok(self.get(name).map(parse).transpose()?)
    }

    pub fn money(&self, name: &str, unit: &Unit) -> Result<Option<i64>> {
        let expected = || invalid(name, &format!("expected an amount such as {}", unit.example()));
        Ok(self.get(name).map(|text| unit.parse(text).ok_or_else(expected)).transpose()?)
    }

    /// An object of these fields, in which an empty one is null.
    pub fn texts(&self, names: &[&str]) -> Value {
        names.iter().map(|name| (*name, self.get(name))).collect()
    }

    /// Each field's values, for filling a form in again. Never a password.
    pub fn echo(&self) -> Value {
        let mut values = Map::new();
        for (name, value) in self.pairs().filter(|it| !it.0.to_lowercase().ends_with("password")) {
            let list = values.entry(name).or_insert(Value::Array(vec![]));
            list.as_array_mut().expect("each entry is a list").push(value.into());
        }
        values.into()
    }
}

pub fn invalid(field: &str, why: &str) -> Refusal {
    Refusal::invalid("invalid_value", format!("{field}: {why}"))
}

/// An address with the members of an object as its query. Nulls are left out.
pub fn with_query(path: &str, query: Value) -> String {
    let mut encoded = form_urlencoded::Serializer::new(String::new());
    for (name, value) in query.as_object().into_iter().flatten() {
        match value {
            Value::Null => continue,
            Value::String(text) => encoded.append_pair(name, text),
            other => encoded.append_pair(name, &other.to_string()),
        };
    }
    format!("{path}?{}", encoded.finish())
}

/// Only a path on this site, so that no link can send someone elsewhere after they sign in.
pub fn local_path(text: &str) -> Option<&str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (is_plain && text.starts_with('/') && !text.starts_with("//")).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_on_this_site_are_followed() {
        assert_eq!(local_path("/requests/1?a=b"), Some("/requests/1?a=b"));
        for foreign in ["//example.org", "/\\example.org", "/\t/example.org", "https://a", ""] {
            assert_eq!(local_path(foreign), None, "{foreign}");
        }
    }

    #[test]
    fn a_password_is_never_filled_in_again() {
        let fields = Fields::parse(b"name=Ada&password=x&currentPassword=y&day=1&day=2");
        assert_eq!(fields.echo(), serde_json::json!({"name": ["Ada"], "day": ["1", "2"]}));
    }
}
