use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, header::IF_NONE_MATCH},
    response::{IntoResponse, Response},
};
use deuce_contracts::{ClubId, DryRun, member::Club};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result, Service,
    http::{Call, List, Page, Path, Query, Reply},
};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    files::{self, ContentForm},
    views::ContentView,
};
use crate::{
    content::{self, ContentResult, Revision, Stored, Upload},
    domain::{
        content::{Command, Content, ContentId, ContentKind},
        details::ContentEdit,
    },
    queries::{self, ContentFilter},
};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(save_tag, list_tags))
        .routes(routes!(save_news, list_news))
        .routes(routes!(save_document, list_documents))
        .routes(routes!(save_image, list_images))
        .routes(routes!(get_content, edit_content, remove_content))
        .routes(routes!(get_file))
}

/// The two routes that each kind of content has for itself.
macro_rules! collection {
    ($kind:ident at $path:literal, $save:ident: $saves:literal, $list:ident: $lists:literal) => {
        #[utoipa::path(
            post, path = $path, summary = $saves, params(DryRun),
            description = "With an `externalId` that the club has used before, this updates that item.",
            request_body(content((ContentForm = "multipart/form-data"), (ContentEdit = "application/json"))),
            responses((status = 201, body = ContentView), (status = 200, body = ContentView)),
        )]
        async fn $save(
            caller: Caller,
            call: Call,
            Path(id): Path<ClubId>,
            Query(trial): Query<DryRun>,
            upload: Upload,
        ) -> Result<Reply<ContentView>> {
            let (club, kind) = (caller.managed_club(id).await?, ContentKind::$kind);
            let id = match &upload.edit.external_id {
                Some(external_id) => ContentId::external(id, kind, external_id),
                None => call.new_id(),
            };
            let old = content::find(&call, id).await?.map(|(old, _)| old);
            save(&call, (id, &club, kind), old, upload, trial).await
        }

        #[utoipa::path(
            get, path = $path, summary = $lists, params(ContentFilter, Page),
            responses((status = 200, body = List<ContentView>)),
        )]
        async fn $list(
            caller: Caller,
            State(service): State<Service>,
            Path(id): Path<ClubId>,
            Query(filter): Query<ContentFilter>,
            Query(page): Query<Page>,
        ) -> Result<Reply<List<ContentView>>> {
            caller.visible_club(id).await?;
            let found = queries::content(&service, (id, ContentKind::$kind), filter, &page).await?;
            let tags: Vec<_> = found.items.iter().flat_map(|it| it.details.tags.clone()).collect();
            let tags = queries::tags(&service, id, &tags).await?;
            Ok(Reply::ok(found.map(|stored| ContentView::new(stored, &tags))))
        }
    };
}

collection!(Tag at "/clubs/{id}/tags", save_tag: "Add or update a tag", list_tags: "List tags by title");
collection!(News at "/clubs/{id}/news", save_news: "Add or update news", list_news: "List news, newest first");
collection!(Document at "/clubs/{id}/documents", save_document: "Add or update a document", list_documents: "List documents by title");
collection!(Image at "/clubs/{id}/images", save_image: "Add or update an image", list_images: "List images by title");

/// Get a tag, news, a document or an image
#[utoipa::path(get, path = "/content/{id}", responses((status = 200, body = ContentView)))]
async fn get_content(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<ContentId>,
) -> Result<Reply<ContentView>> {
    let (stored, version) = visible(&caller, &service, id).await?;
    let tags = queries::tags(&service, stored.item.club_id, &stored.details.tags).await?;
    Ok(Reply::ok(ContentView::new(stored, &tags)).version(version))
}

/// Edit a tag, news, a document or an image
#[utoipa::path(
    patch, path = "/content/{id}",
    request_body(content((ContentForm = "multipart/form-data"), (ContentEdit = "application/json"))),
    responses((status = 200, body = ContentView)),
)]
async fn edit_content(
    caller: Caller,
    call: Call,
    Path(id): Path<ContentId>,
    upload: Upload,
) -> Result<Reply<ContentView>> {
    let (old, _) = visible(&caller, &call, id).await?;
    let club = caller.managed_club(old.item.club_id).await?;
    let external_id = &upload.edit.external_id;
    ensure(external_id.is_none() || *external_id == old.details.external_id, || {
        Refusal::invalid("invalid_value", "externalId: it never changes")
    })?;
    save(&call, (id, &club, old.item.kind), Some(old), upload, DryRun::default()).await
}

/// Delete a tag, news, a document or an image
#[utoipa::path(delete, path = "/content/{id}", responses((status = 204)))]
async fn remove_content(
    caller: Caller,
    call: Call,
    Path(id): Path<ContentId>,
) -> Result<StatusCode> {
    let club = call.load::<Content>(&id).await?.state.club_id.ok_or_else(content::unknown)?;
    caller.managed_club(club).await?;
    call.execute::<Content>(&id, Command::Remove).await.map(|_| StatusCode::NO_CONTENT)
}

/// Get a document's file, an image, or the thumbnail of news
///
/// Anything but a raster image comes as an attachment. `If-None-Match` is honoured.
#[utoipa::path(get, path = "/content/{id}/file", responses((status = 200, content_type = "*/*"), (status = 304)))]
async fn get_file(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<ContentId>,
    request: HeaderMap,
) -> Result<Response> {
    let none = || Refusal::not_found("no_file", "it has no file");
    let (Stored { item, details }, _) = visible(&caller, &service, id).await?;
    let file = details.file.ok_or_else(none)?;
    let known = request.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    if known.is_some_and(|tags| tags.contains(&files::entity_tag(&file))) {
        return Ok((StatusCode::NOT_MODIFIED, files::headers(&file)).into_response());
    }
    let bytes = content::file_of(&service, &item).await?.ok_or_else(none)?;
    Ok((files::headers(&file), bytes).into_response())
}

async fn visible(caller: &Caller, service: &Service, id: ContentId) -> Result<(Stored, u64)> {
    let (stored, version) = content::find(service, id).await?.ok_or_else(content::unknown)?;
    caller.visible_club(stored.item.club_id).await.map(|_| (stored, version))
}

async fn save(
    call: &Call,
    (id, club, kind): (ContentId, &Club, ContentKind),
    old: Option<Stored>,
    upload: Upload,
    trial: DryRun,
) -> Result<Reply<ContentView>> {
    let sets_tags = upload.edit.tags.is_some();
    let revision = Revision::new(call, (id, club, kind), old, upload)?;
    let tags = queries::tags(call, club.club_id, &revision.result.details.tags).await?;
    ensure(!sets_tags || tags.len() == revision.result.details.tags.len(), || {
        Refusal::invalid("unknown_tag", "tags: expected the ids of this club's tags")
    })?;
    let expected = revision.expected();
    let saved = if trial.dry_run { None } else { Some(revision.save(call).await?) };
    let mut view = ContentView::new(revision.result, &tags);
    view.result = Some(saved.map_or(expected, |(result, _)| result));
    Ok(match saved {
        Some((ContentResult::Created, version)) => Reply::created(view).version(version),
        Some((_, version)) => Reply::ok(view).version(version),
        None => Reply::ok(view),
    })
}
