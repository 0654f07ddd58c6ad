use deuce_contracts::{
    ClubId, MemberId, Name,
    member::{Club, ClubEvent, MemberEvent, MemberState, Role},
};
use deuce_directory::Caller;
use deuce_kernel::{Event, Refusal, ensure};
use deuce_runtime::{
    Order, Result, Select, Service,
    http::{List, Page},
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    domain::{Email, club_id_of},
    views::MemberView,
};

const MOST_IDS: usize = 500;

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ClubFilter {
    /// Only the clubs directly below this one.
    parent_id: Option<ClubId>,
    /// Only the club that was founded with this key: below `parentId`, or else at the top.
    #[param(inline)]
    external_id: Option<Name>,
}

pub async fn clubs(
    service: &Service,
    caller: &Caller,
    filter: ClubFilter,
    page: &Page,
) -> Result<List<Club>> {
    let ClubFilter { parent_id, external_id } = filter;
    let select = Select::documents("clubs")
        .filter_some("parent_id = ?", parent_id)
        .filter_some("id = ?", external_id.map(|key| club_id_of(parent_id, &key)));
    let select = match (caller.member.role, caller.member.club_id) {
        (Role::Operator, _) => select,
        (Role::Manager, Some(own)) => select.filter("lineage LIKE ?", format!("%{own}%")),
        (_, own) => select.filter("id = ?", own),
    };
    service
        .read_only(&[ClubEvent::TOPIC])
        .await?
        .page(select, Order::Ascending("sort_key"), page)
        .await
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MemberFilter {
    /// Part of the name. For managers, also of the e-mail address or the member number.
    search: Option<String>,
    state: Option<MemberState>,
    /// Up to 500 member ids, separated by commas: how a client gets names for display.
    ids: Option<String>,
}

pub async fn members(
    service: &Service,
    club: ClubId,
    as_manager: bool,
    filter: MemberFilter,
    page: &Page,
) -> Result<List<MemberView>> {
    let (visible, search) = match as_manager {
        true => ("state != 'ERASED'", r"searchable LIKE ? ESCAPE '\'"),
        false => (
            "state IN ('ACTIVE', 'LOCKED')",
            r"substr(sort_key, 1, length(sort_key) - 37) LIKE ? ESCAPE '\'",
        ),
    };
    // Spelled out, so that both databases see that the index of states applies.
    let is_indexed = filter.state.is_some_and(|state| state != MemberState::Active);
    let select = Select::documents("members")
        .only(visible)
        .only(is_indexed.then_some("state != 'ACTIVE'"))
        .filter_some("state = ?", filter.state)
        .filter_some(search, filter.search.as_deref().map(containing));
    let (select, topic) = match filter.ids.as_deref().map(listed).transpose()? {
        Some(ids) => {
            // Written so that neither database walks the club's index when it has ids to look up.
            let select = select.any_of("id", &ids).filter("club_id || '' = ?", club);
            (select.expecting(ids.len(), MemberEvent::TOPIC), MemberEvent::TOPIC.changes())
        }
        None => (select.filter("club_id = ?", club), MemberEvent::TOPIC),
    };
    let reads = service.read_only(&[topic]).await?;
    let members: List<MemberView> = reads.page(select, Order::Ascending("sort_key"), page).await?;
    Ok(members.map(|member| if as_manager { member } else { member.for_other_members() }))
}

/// Those who could sign in with an address. Oldest first, so that nobody can crowd a member out
/// by registering with it again and again.
pub async fn signing_in_as(service: &Service, email: &Email) -> Result<Vec<MemberId>> {
    let select = Select::new("id", "members")
        .filter("login_email = ?", email)
        .ending("ORDER BY since LIMIT 10");
    Ok(service.read().await?.rows(select).await?.into_iter().map(|(id,)| id).collect())
}

fn containing(text: &str) -> String {
    let literal =
        text.trim().to_lowercase().replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
    format!("%{literal}%")
}

fn listed(ids: &str) -> Result<Vec<MemberId>, Refusal> {
    let invalid =
        || Refusal::invalid("invalid_value", format!("ids: expected up to {MOST_IDS} member ids"));
    let ids = ids.split_terminator(',').map(|id| id.parse().map(MemberId).map_err(|_| invalid()));
    let ids = ids.collect::<Result<Vec<_>, _>>()?;
    ensure(ids.len() <= MOST_IDS, invalid).map(|()| ids)
}
