use deuce_contracts::member::{ClubEvent, MemberEvent, MemberState};
use deuce_kernel::Envelope;
use deuce_runtime::{Result, Row, Service};

use crate::{profiles, views::MemberView};

pub fn club_row(_: &Envelope, event: ClubEvent) -> Vec<Row> {
    let club = event.data();
    let lineage: Vec<_> =
        club.ancestors.iter().chain([&club.club_id]).map(ToString::to_string).collect();
    let row = Row::new("clubs", club.club_id)
        .set("parent_id", club.ancestors.last())
        .set("lineage", lineage.join(" "))
        .set("sort_key", format!("{} {}", club.name.to_lowercase(), club.club_id))
        .document(club);
    vec![row]
}

pub async fn member_row(service: Service, event: MemberEvent) -> Result<Vec<Row>> {
    let member = event.data();
    let profile = match member.state {
        MemberState::Erased => None,
        _ => match profiles::revision_of(&service, member).await? {
            // The event that replaced this revision brings the row.
            None => return Ok(vec![]),
            profile => profile,
        },
    };
    let profile = profile.as_ref();
    let name = profile.map(|profile| profile.name.to_lowercase()).unwrap_or_default();
    let contact =
        profile.map(|profile| [profile.email.as_deref(), profile.member_number.as_deref()]);
    let searchable: Vec<_> = contact.into_iter().flatten().flatten().chain([&*name]).collect();
    let row = Row::new("members", member.member_id)
        .set("club_id", member.club_id)
        .set("state", member.state)
        .set("sort_key", format!("{name} {}", member.member_id))
        .set("searchable", searchable.join(" ").to_lowercase())
        .set(
            "login_email",
            profile.and_then(|profile| profile.password_hash.as_ref().and(profile.email.as_ref())),
        )
        .set("since", profile.map_or(0, |profile| profile.since.as_millisecond()))
        .document(&profile.map(|profile| MemberView::new(member.clone(), profile.clone())));
    Ok(vec![row])
}
