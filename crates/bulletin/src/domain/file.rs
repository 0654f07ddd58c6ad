//! What an uploaded file is. The bytes decide that, never the name or type that the sender gave.

use deuce_contracts::Name;
use deuce_kernel::{Refusal, ensure};
use imagesize::ImageType;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What one record holds.
pub const LARGEST_FILE: usize = 8_000_000;
const MOST_PIXELS: usize = 100_000_000;
const LONGEST_NAME: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileFacts {
    pub name: Name,
    /// `application/octet-stream` for all but a raster image or a PDF.
    pub media_type: String,
    /// In bytes.
    pub size: usize,
    /// Changes with the bytes.
    pub digest: String,
}

impl FileFacts {
    pub fn of(given_name: &str, bytes: &[u8], digest: String) -> Result<Self, Refusal> {
        ensure(!bytes.is_empty(), || Refusal::invalid("invalid_value", "file: it is empty"))?;
        ensure(bytes.len() <= LARGEST_FILE, too_large)?;
        let media_type = image_type(bytes).unwrap_or(match bytes.starts_with(b"%PDF-") {
            true => "application/pdf",
            false => "application/octet-stream",
        });
        let (name, size) = (safe_name(given_name), bytes.len());
        Ok(Self { name, media_type: media_type.to_owned(), size, digest })
    }

    pub fn is_image(&self) -> bool {
        self.media_type.starts_with("image/")
    }
}

pub fn too_large() -> Refusal {
    Refusal::too_large("too_large", format!("file: it is larger than {LARGEST_FILE} bytes"))
}

fn image_type(bytes: &[u8]) -> Option<&'static str> {
    let size = imagesize::blob_size(bytes).ok()?;
    size.width.checked_mul(size.height).filter(|pixels| (1..=MOST_PIXELS).contains(pixels))?;
    match imagesize::image_type(bytes).ok()? {
        ImageType::Png => Some("image/png"),
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}

/// No folder, nothing hidden, and nothing that a header, a shell or a file system reads specially.
/// A long name loses its start, so that the extension stays.
fn safe_name(given: &str) -> Name {
    let base = given.rsplit(['/', '\\']).next().unwrap_or_default();
    let excess = base.chars().count().saturating_sub(LONGEST_NAME);
    let plain =
        |sign: char| if sign.is_alphanumeric() || " .-".contains(sign) { sign } else { '_' };
    let name: String = base.chars().skip(excess).map(plain).collect();
    let name = name.trim_matches([' ', '.', '-']);
    if name.is_empty() { "file" } else { name }.parse().expect("it is one short line")
}
