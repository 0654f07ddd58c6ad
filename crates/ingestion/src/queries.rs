use deuce_contracts::{ClubId, MemberId};
use deuce_kernel::Event;
use deuce_runtime::{
    Order, Reads, Result, Select, Service,
    http::{List, Page},
};

use crate::domain::task::{Import, ImportEvent};

async fn reads(service: &Service) -> Result<Reads> {
    service.read_only(&[ImportEvent::TOPIC]).await
}

/// Oldest first.
pub async fn unfinished(service: &Service) -> Result<Vec<Import>> {
    let select = Select::documents("imports").only("ended = 0").ending("ORDER BY sort_key");
    reads(service).await?.documents(select).await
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
