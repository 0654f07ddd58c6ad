//! Everything that a club has set up: courts, categories, blocks and prices.

use std::fmt::Display;

use deuce_contracts::{ClubId, CourtId, Name, Zone, court::Booking};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure, events};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    blocks::{CourtBlock, CourtBlockDetails, CourtBlockId},
    courts::{Court, CourtCategory, CourtCategoryId},
    prices::PriceTable,
    require,
};

events! {
    /// The subject is the club's id.
    pub enum FacilityEvent of "court" / "facility" {
        /// A court can be booked.
        CourtAdded(Court),
        /// Its name, hours, price or category changed. Bookings stay as they were made.
        CourtChanged(Court),
        /// The court is gone, and its upcoming bookings are to be cancelled.
        CourtRemoved(Court),
        /// A kind of court was added.
        CategoryAdded(CourtCategory),
        /// A kind of court was changed.
        CategoryChanged(CourtCategory),
        /// A kind of court was removed.
        CategoryRemoved(CourtCategory),
        /// Courts cannot be booked at these times. A closure's bookings are to be cancelled.
        BlockAdded(CourtBlock),
        /// The block now covers these times.
        BlockChanged(CourtBlock),
        /// The block was lifted.
        BlockRemoved(CourtBlock),
        /// Bookings made from now on have these prices.
        PricesChanged(PriceTable),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facility {
    /// In the order in which they were added, which is the order in which they are given out.
    pub courts: Vec<Court>,
    pub categories: Vec<CourtCategory>,
    pub blocks: Vec<CourtBlock>,
    pub prices: PriceTable,
}

#[derive(Debug)]
pub enum Command {
    SaveCourt(Court),
    RemoveCourt(CourtId),
    SaveCategory(CourtCategory),
    RemoveCategory(CourtCategoryId),
    SaveBlock(CourtBlock),
    RemoveBlock(CourtBlockId),
    SetPrices(PriceTable),
}

impl Aggregate for Facility {
    type Id = ClubId;
    type Command = Command;
    type Event = FacilityEvent;
    const SNAPSHOT_FORMAT: Option<u32> = Some(1);

    fn decide(&self, command: &Command, _: Timestamp) -> Decision<FacilityEvent> {
        use FacilityEvent::*;
        match command {
            Command::SaveCourt(court) => {
                court.details.check()?;
                self.check_references(&[], court.details.category_id)?;
                court.save(&self.courts, CourtAdded, CourtChanged)
            }
            Command::SaveCategory(category) => {
                category.save(&self.categories, CategoryAdded, CategoryChanged)
            }
            Command::SaveBlock(block) => {
                block.details.check()?;
                self.check_references(&block.details.court_ids, None)?;
                block.save(&self.blocks, BlockAdded, BlockChanged)
            }
            Command::SetPrices(prices) => {
                prices.check()?;
                for rate in &prices.rates {
                    self.check_references(&rate.court_ids, rate.category_id)?;
                }
                Ok(Vec::from_iter((*prices != self.prices).then(|| PricesChanged(prices.clone()))))
            }
            Command::RemoveCourt(id) => Ok(vec![CourtRemoved(find(&self.courts, *id)?.clone())]),
            Command::RemoveBlock(id) => Ok(vec![BlockRemoved(find(&self.blocks, *id)?.clone())]),
            Command::RemoveCategory(id) => {
                let mut uses = (self.courts.iter().map(|court| court.details.category_id))
                    .chain(self.prices.rates.iter().map(|rate| rate.category_id));
                ensure(!uses.any(|used| used == Some(*id)), || {
                    Refusal::conflict("category_in_use", "a court or a rate has this category")
                })?;
                Ok(vec![CategoryRemoved(find(&self.categories, *id)?.clone())])
            }
        }
    }

    fn evolve(&mut self, event: &FacilityEvent) {
        use FacilityEvent::*;
        match event {
            CourtAdded(court) | CourtChanged(court) => court.put(&mut self.courts),
            CategoryAdded(it) | CategoryChanged(it) => it.put(&mut self.categories),
            BlockAdded(block) | BlockChanged(block) => block.put(&mut self.blocks),
            CourtRemoved(court) => self.forget_court(court.court_id),
            CategoryRemoved(category) => self.categories.retain(|it| it.id() != category.id()),
            BlockRemoved(block) => self.blocks.retain(|it| it.id() != block.id()),
            PricesChanged(prices) => self.prices = prices.clone(),
        }
    }
}

impl FacilityEvent {
    pub fn block(&self) -> Option<&CourtBlockDetails> {
        match self {
            Self::BlockAdded(block) | Self::BlockChanged(block) => Some(&block.details),
            _ => None,
        }
    }

    pub fn closes_courts(&self) -> bool {
        matches!(self, Self::CourtRemoved(_)) || self.block().is_some_and(CourtBlockDetails::closes)
    }

    /// Whether it removes or blocks the court of this booking.
    pub fn covers(&self, booking: &Booking) -> bool {
        booking.court_id.is_some_and(|id| match self {
            Self::CourtRemoved(court) => court.court_id == id,
            _ => self.block().is_some_and(|block| block.covers(id, &booking.slot)),
        })
    }
}

impl Facility {
    /// Whether a booking that has not ended is on a court that is closed or gone.
    pub fn voids(&self, booking: &Booking, zone: &Zone, now: Timestamp) -> bool {
        let Some(court) = booking.court_id else { return false };
        let mut blocks = self.blocks.iter().map(|block| &block.details);
        let is_closed = find(&self.courts, court).is_err()
            || blocks.any(|block| block.closes() && block.covers(court, &booking.slot));
        is_closed && now < booking.slot.ends_at(zone)
    }

    pub fn check_references(
        &self,
        courts: &[CourtId],
        category: Option<CourtCategoryId>,
    ) -> Result<(), Refusal> {
        let invalid = |unknown: Refusal| Refusal::invalid("invalid_value", unknown.detail);
        for (index, id) in courts.iter().enumerate() {
            find(&self.courts, *id).map_err(invalid)?;
            require(!courts[..index].contains(id), format_args!("courtIds has {id} twice"))?;
        }
        category.map(|id| find(&self.categories, id)).transpose().map(drop).map_err(invalid)
    }

    /// Also drops the blocks and rates that named only this court.
    fn forget_court(&mut self, id: CourtId) {
        let outlives = |courts: &mut Vec<CourtId>| {
            let only_this = *courts == [id];
            courts.retain(|court| *court != id);
            !only_this
        };
        self.courts.retain(|court| court.court_id != id);
        self.blocks.retain_mut(|block| outlives(&mut block.details.court_ids));
        self.prices.rates.retain_mut(|rate| outlives(&mut rate.court_ids));
    }
}

/// What courts, categories and blocks have in common.
pub trait Item: Clone + PartialEq {
    type Id: Copy + PartialEq + Display;
    const NOUN: &str;
    const MOST: usize;

    fn id(&self) -> Self::Id;
    fn external_id(&self) -> Option<&Name>;

    fn save(
        &self,
        all: &[Self],
        added: fn(Self) -> FacilityEvent,
        changed: fn(Self) -> FacilityEvent,
    ) -> Decision<FacilityEvent> {
        let (noun, most) = (Self::NOUN, Self::MOST);
        let holder = find_external(all, self.external_id());
        ensure(holder.is_none_or(|holder| holder == self.id()), || {
            Refusal::conflict(
                "duplicate_external_id",
                format!("another {noun} has this externalId"),
            )
        })?;
        match all.iter().find(|item| item.id() == self.id()) {
            Some(before) if before == self => Ok(vec![]),
            Some(_) => Ok(vec![changed(self.clone())]),
            None if all.len() < most => Ok(vec![added(self.clone())]),
            None => {
                let detail = format!("a club can have at most {most} of these; remove a {noun}");
                Err(Refusal::conflict("too_many", detail))
            }
        }
    }

    fn put(&self, all: &mut Vec<Self>) {
        match all.iter_mut().find(|item| item.id() == self.id()) {
            Some(before) => *before = self.clone(),
            None => all.push(self.clone()),
        }
    }
}

pub fn find<T: Item>(all: &[T], id: T::Id) -> Result<&T, Refusal> {
    let unknown = || Refusal::not_found("not_found", format!("the club has no {} {id}", T::NOUN));
    all.iter().find(|item| item.id() == id).ok_or_else(unknown)
}

pub fn find_external<T: Item>(all: &[T], external_id: Option<&Name>) -> Option<T::Id> {
    let wanted = external_id?;
    all.iter().find(|item| item.external_id() == Some(wanted)).map(T::id)
}

macro_rules! items {
    ($($item:ty: $noun:literal, $field:ident: $id:ty, at most $most:literal;)*) => {$(
        impl Item for $item {
            type Id = $id;
            const NOUN: &str = $noun;
            const MOST: usize = $most;

            fn id(&self) -> $id {
                self.$field
            }

            fn external_id(&self) -> Option<&Name> {
                self.details.external_id.as_ref()
            }
        }
    )*};
}

items! {
    Court: "court", court_id: CourtId, at most 500;
    CourtCategory: "category", category_id: CourtCategoryId, at most 100;
    CourtBlock: "block", block_id: CourtBlockId, at most 2000;
}
