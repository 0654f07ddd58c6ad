//! Many members at once, in and out.

use axum::{
    body::Body,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::IntoResponse,
};
use deuce_contracts::{ClubId, MemberId, member::MemberState};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, RefusalKind, ensure};
use deuce_runtime::{
    Context, Error, Result, Service,
    http::{Call, Json, Path, Reply, parse_json},
};
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::members::{edit_as, may_grant};
use crate::{
    domain::Membership,
    enrolment::{self, MemberEdit, NewMember},
    export,
};

const MOST_MEMBERS: usize = 1_000;

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(write_members)).routes(routes!(export_members))
}

#[derive(Deserialize, ToSchema)]
struct MemberBatch {
    #[schema(max_items = 1000)]
    members: Vec<MemberWrite>,
}

/// Has either `add` or `edit`. They are read one by one, so a bad value fails only its own item.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MemberWrite {
    /// For `add`, the caller chooses it, so that adding again adds nobody.
    member_id: MemberId,
    #[schema(value_type = Option<NewMember>)]
    add: Option<Box<RawValue>>,
    #[schema(value_type = Option<MemberEdit>)]
    edit: Option<Box<RawValue>>,
}

#[derive(Serialize, ToSchema)]
struct MemberBatchResults {
    /// One for each member, in the order of the request.
    items: Vec<MemberWriteResult>,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "result", rename_all = "UPPERCASE")]
enum MemberWriteResult {
    Created,
    Updated,
    /// Nothing changed.
    #[serde(rename_all = "camelCase")]
    Failed {
        reason: String,
        reason_detail: String,
    },
}

/// Add and edit up to 1,000 members
#[utoipa::path(post, path = "/clubs/{id}/member-imports",
    responses((status = 200, body = MemberBatchResults)))]
async fn write_members(
    caller: Caller,
    call: Call,
    Path(club): Path<ClubId>,
    Json(MemberBatch { members }): Json<MemberBatch>,
) -> Result<Reply<MemberBatchResults>> {
    caller.managed_club(club).await?;
    ensure(members.len() <= MOST_MEMBERS, || {
        Refusal::too_large("too_large", format!("members may have at most {MOST_MEMBERS} items"))
    })?;
    let writes = members.into_iter().enumerate();
    let writes = writes.map(|(at, member)| write(&caller, call.part(at), club, member));
    // An outage in one must not cut the others short between their record and their event.
    let items = join_all(writes).await.into_iter().map(|written| match written {
        Err(Error::Refused(refusal)) if refusal.kind != RefusalKind::TooMany => {
            let Refusal { code, detail, .. } = refusal;
            Ok(MemberWriteResult::Failed { reason: code.into(), reason_detail: detail })
        }
        other => other,
    });
    Ok(Reply::ok(MemberBatchResults { items: items.collect::<Result<_>>()? }))
}

async fn write(
    caller: &Caller,
    part: Context,
    club: ClubId,
    MemberWrite { member_id, add, edit }: MemberWrite,
) -> Result<MemberWriteResult> {
    let is_here = async || {
        let found = part.load::<Membership>(&member_id).await?;
        Ok::<_, Error>(found.state.member().is_ok_and(|member| member.club_id == Some(club)))
    };
    match (add, edit) {
        (Some(add), None) => {
            let new: NewMember = parse_json(add.get().as_bytes())?;
            may_grant(caller, new.role)?;
            // A call that ran out of time for hashing gets further each time that it is repeated.
            if new.password.is_some() && is_here().await? {
                return Ok(MemberWriteResult::Created);
            }
            match enrolment::enrol(&part, member_id, Some(club), MemberState::Active, new).await {
                Err(Error::Refused(it)) if it.code == "already_exists" && is_here().await? => {}
                added => drop(added?),
            }
            Ok(MemberWriteResult::Created)
        }
        (None, Some(edit)) => {
            ensure(is_here().await?, || {
                Refusal::not_found("unknown_member", "memberId names no member of this club")
            })?;
            // Boxed, because a thousand of these wait at once and most only add.
            Box::pin(edit_as(caller, &part, member_id, parse_json(edit.get().as_bytes())?)).await?;
            Ok(MemberWriteResult::Updated)
        }
        _ => Err(Refusal::malformed("malformed", "expected either add or edit").into()),
    }
}

/// Export a club's members as CSV
#[utoipa::path(get, path = "/clubs/{id}/member-export",
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_members(
    caller: Caller,
    State(service): State<Service>,
    Path(club): Path<ClubId>,
) -> Result<impl IntoResponse> {
    caller.managed_club(club).await?;
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=\"members.csv\""),
    ];
    Ok((headers, Body::from_stream(export::members(service, club))))
}
