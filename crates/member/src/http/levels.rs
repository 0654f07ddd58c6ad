use axum::extract::State;
use deuce_contracts::{ClubId, MemberId};
use deuce_directory::Caller;
use deuce_runtime::{
    Result, Service,
    http::{Call, Json, Path, Reply},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    domain::Questionnaire,
    enrolment::{self, MemberEdit},
    profiles,
    views::MemberView,
};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(get_questionnaire, put_questionnaire))
        .routes(routes!(answer_questionnaire))
}

/// Get a club's level questionnaire
#[utoipa::path(get, path = "/clubs/{id}/questionnaire", responses((status = 200, body = Questionnaire)))]
async fn get_questionnaire(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<ClubId>,
) -> Result<Reply<Questionnaire>> {
    caller.visible_club(id).await?;
    let loaded = service.load::<Questionnaire>(&id).await?;
    Ok(Reply::ok(Questionnaire::clone(&loaded.state)).version(loaded.version))
}

/// Replace a club's level questionnaire
#[utoipa::path(put, path = "/clubs/{id}/questionnaire", responses((status = 200, body = Questionnaire)))]
async fn put_questionnaire(
    caller: Caller,
    call: Call,
    Path(id): Path<ClubId>,
    Json(body): Json<Questionnaire>,
) -> Result<Reply<Questionnaire>> {
    caller.managed_club(id).await?;
    let outcome = call.execute::<Questionnaire>(&id, body).await?;
    Ok(Reply::ok(Questionnaire::clone(&outcome.state)).version(outcome.version))
}

#[derive(Deserialize, ToSchema)]
struct QuestionnaireAnswers {
    /// For each question, the index of the chosen answer, from 0.
    answers: Vec<usize>,
}

/// Answer the questionnaire, which sets the member's level
#[utoipa::path(put, path = "/members/{id}/answers", responses((status = 200, body = MemberView)))]
async fn answer_questionnaire(
    caller: Caller,
    call: Call,
    Path(id): Path<MemberId>,
    Json(body): Json<QuestionnaireAnswers>,
) -> Result<Reply<MemberView>> {
    caller.self_or_managed_member(id).await?;
    let edit = MemberEdit { answers: Some(Some(body.answers)), ..MemberEdit::default() };
    Ok(enrolment::edit(&call, profiles::get(&call, id).await?, edit).await?.reply(Reply::ok))
}
