use deuce_contracts::{ClubId, MemberId};
use deuce_kernel::Event;
use deuce_runtime::{
    Order, Reads, Result, Select, Service,
    http::{List, Page},
};
use jiff::Timestamp;

use crate::domain::task::{Import, ImportEvent};

async fn reads(service: &Service) -> Result<Reads> {
    service.read_only(&[ImportEvent::TOPIC]).await
}

/// Oldest first.
pub async fn unfinished(service: &Service) -> Result<Vec<Import>> {
    let select = Select::documents("imports").only("ended = 0").ending("ORDER BY sort_key");
    reads(service).await?.documents(select).await
}

/// The tasks that may have touched a club, and had not ended before `since`.
pub async fn around(
    service: &Service,
    club: Option<ClubId>,
    since: Timestamp,
) -> Result<Vec<Import>> {
    let select = Select::documents("imports").filter("club_id = ? OR club_id IS NULL", club);
    let mut imports: Vec<Import> = reads(service).await?.documents(select).await?;
    imports.retain(|import| import.ended_at.is_none_or(|end| end >= since));
    Ok(imports)
}

pub async fn of_club(service: &Service, club: ClubId, page: &Page) -> Result<List<Import>> {
    newest_first(service, Select::documents("imports").filter("club_id = ?", club), page).await
}

pub async fn started_by(service: &Service, member: MemberId, page: &Page) -> Result<List<Import>> {
    newest_first(service, Select::documents("imports").filter("started_by = ?", member), page).await
}

async fn newest_first(service: &Service, select: Select, page: &Page) -> Result<List<Import>> {
    reads(service).await?.page(select, Order::Descending("sort_key"), page).await
}
