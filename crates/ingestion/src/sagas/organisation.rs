//! A club, its members with their roles, its approval policy, and who likes to play with whom.

use axum::http::Method;
use deuce_contracts::{ClubId, Day, Name, member::Role};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{Error, Result, http::List};
use serde_json::{Value, json};

use super::{
    Run,
    members::{self, Wish},
    site::{ClubFacts, IMAGINED, Site, id_in},
};
use crate::domain::{
    document::{ImportClub, ImportMember},
    line::{ImportFault, ImportLine},
    person::{Details, Entry},
    roster::Roster,
    task::ImportSaga,
};

/// The step that every saga begins with. `None` if it failed.
pub async fn club(
    run: &Run,
    club: &ImportClub,
    parent: Option<&ClubFacts>,
    place: &str,
) -> Result<Option<ClubFacts>> {
    let blank = ImportLine::new("club", club.external_id.as_deref());
    let work = async {
        let line = upsert(run, club, parent, blank.clone()).await?;
        // The answer to founding it was lost, and the call was repeated.
        let is_repeat = line.fault.as_ref().is_some_and(|fault| fault.code == "already_exists");
        let line = if is_repeat { upsert(run, club, parent, blank.clone()).await? } else { line };
        Ok(ImportLine { club_id: line.internal_id.map(ClubId), ..line })
    };
    let line = run.single_step(format!("{place}-0"), blank.clone(), work).await?;
    Ok(match line.club_id {
        _ if line.has_failed() => None,
        Some(id) => Some(ClubFacts::get(&run.api, id).await?),
        None => Some(imagined(club, parent)?),
    })
}

async fn upsert(
    run: &Run,
    club: &ImportClub,
    parent: Option<&ClubFacts>,
    line: ImportLine,
) -> Result<ImportLine> {
    let organises = run.runs(ImportSaga::Organisation);
    let Some(existing) = find(run, club, parent).await? else {
        ensure(organises, || {
            Refusal::not_found("unknown_club", "there is no such club; run the organisation saga")
        })?;
        if parent.is_none() {
            ensure(run.api.get::<Value>("/me").await?["role"] == json!(Role::Operator), || {
                let detail = "only an operator founds a club at the top; name yours by clubId, or set parentId";
                Refusal::forbidden("forbidden", detail)
            })?;
        }
        let ClubFacts { time_zone, currency, .. } = imagined(club, parent)?;
        let wanted = json!({
            "externalId": club.external_id, "parentId": parent.map(|it| it.club_id), "name": club.name,
            "timeZone": time_zone, "currency": currency, "joinPolicy": club.join_policy,
        });
        return run.create(line, "/clubs", "clubId", wanted).await;
    };
    ensure(
        club.currency.as_ref().is_none_or(|currency| existing["currency"] == **currency),
        || {
            Refusal::conflict(
                "other_currency",
                "currency: the club has another, and it cannot change",
            )
        },
    )?;
    let wanted = json!({
        "name": organises.then_some(&club.name),
        "joinPolicy": club.join_policy.filter(|_| organises),
        "timeZone": club.time_zone.as_ref().filter(|_| run.runs(ImportSaga::Facilities)),
    });
    let id = id_in(&existing, "clubId");
    let path = format!("/clubs/{}", id.unwrap_or_default());
    run.update(ImportLine { internal_id: id, ..line }, (Method::PATCH, &path), existing, wanted)
        .await
}

async fn find(run: &Run, club: &ImportClub, parent: Option<&ClubFacts>) -> Result<Option<Value>> {
    if let Some(id) = club.club_id {
        return run.api.get(&format!("/clubs/{id}")).await;
    }
    let keys = json!({"externalId": club.external_id, "parentId": parent.map(|it| it.club_id)});
    let keys = keys.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let query = serde_urlencoded::to_string(Vec::from_iter(keys)).map_err(Error::internal)?;
    Ok(run.api.get::<List<Value>>(&format!("/clubs?{query}")).await?.items.pop())
}

/// The club as it will be once it is founded.
fn imagined(club: &ImportClub, parent: Option<&ClubFacts>) -> Result<ClubFacts, Refusal> {
    let time_zone = club.time_zone.as_ref().or(parent.map(|it| &it.time_zone)).cloned();
    let currency = club.currency.as_ref().or(parent.map(|it| &it.currency)).cloned();
    let missing =
        || Refusal::malformed("malformed", "a new club at the top needs a timeZone and a currency");
    let (time_zone, currency) = time_zone.zip(currency).ok_or_else(missing)?;
    Ok(ClubFacts { club_id: ClubId(IMAGINED), time_zone, currency })
}

pub async fn run(site: &Site<'_>, club: &mut ImportClub, kept: &mut Option<Roster>) -> Result<()> {
    if let Some(limit) = club.approval_above {
        site.amend("approval-policy", "wallet-policy", Ok(json!({"approvalAbove": limit}))).await?;
    }
    let (mut entries, mut likings) = (vec![], vec![]);
    for (row, mut member) in (1..).zip(std::mem::take(&mut club.members)) {
        let favourites = member.favourites.take();
        let entry = entry(row, member, site.club.time_zone.today(site.run.import.accepted_at));
        let Details { external_id, member_number, name, .. } = &entry.details;
        let key = external_id.as_ref().or(member_number.as_ref()).or(name.as_ref());
        likings.extend(key.cloned().zip(favourites).map(|(key, them)| (row, key, them)));
        entries.push(entry);
    }
    let (roster, rows) = members::place(site, entries).await?;
    let roster = kept.insert(roster);
    members::write(site, "member", rows, None).await?;

    let wishes =
        likings.into_iter().map(|(row, key, them)| (row, key, favourites(roster, &them))).collect();
    members::write(site, "favourites", members::named(roster, wishes), None).await
}

fn entry(row: u32, member: ImportMember, today: Day) -> Entry {
    let mut entry = Entry { row, ..Entry::default() };
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    macro_rules! checked {
        ($field:literal, $text:expr) => {
            given($text).and_then(|text| entry.checked($field, &text, text.parse()))
        };
    }
    entry.details = Details {
        external_id: checked!("externalId", member.external_id),
        member_number: checked!("memberNumber", member.member_number),
        name: checked!("name", Some(member.name)),
        email: checked!("email", member.email),
        birth_date: given(member.birth_date).and_then(|text| {
            let date = text.parse().and_then(|date: Day| date.as_birth_date(today));
            entry.checked("birthDate", &text, date)
        }),
        role: member.role,
        user_name: given(member.user_name).map(|name| name.trim().to_lowercase().into()),
        password: given(member.password).map(Box::from),
        ..Details::default()
    };
    entry
}

fn favourites(roster: &mut Roster, names: &[Name]) -> Result<Wish, ImportFault> {
    let id = |name| {
        roster
            .named(name)
            .map(|it| it.member_id)
            .ok_or_else(|| members::unknown("favourites", name))
    };
    let mut ids = names.iter().map(id).collect::<Result<Vec<_>, _>>()?;
    ids.sort();
    ids.dedup();
    Ok(Wish {
        details: Details { favourites: Some(ids.into()), ..Details::default() },
        purse: None,
    })
}
