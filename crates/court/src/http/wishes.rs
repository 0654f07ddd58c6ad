//! Reads what a member asks for, be it a booking, a quote or a place on the waiting list.

use std::sync::Arc;

use deuce_contracts::{CourtId, Day, MemberId, Slot, TimeOfDay, member::Club};
use deuce_directory::{Caller, may_play};
use deuce_kernel::Refusal;
use deuce_runtime::{Result, Service};
use futures::try_join;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    desk,
    domain::{
        availability::{Terms, Wish},
        require,
    },
};

pub const MOST_PLAYERS: usize = 8;

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BookingWish {
    date: Day,
    start_time: TimeOfDay,
    end_time: TimeOfDay,
    /// Makes the times a window, in which the earliest free slot of this length is taken.
    duration_minutes: Option<u16>,
    /// Any free court, unless given.
    court_id: Option<CourtId>,
    /// The members who play with the owner.
    players: Option<Vec<MemberId>>,
    /// How many others play, at the owner's expense.
    guests: Option<u8>,
    /// For managers: the owner, if it is not the caller.
    on_behalf_of: Option<MemberId>,
    /// For managers: sets aside the rules, opening hours and blocks.
    #[serde(default)]
    override_rules: bool,
}

pub struct Resolved {
    pub club: Arc<Club>,
    pub terms: Terms,
    pub wish: Wish,
    /// Against one of the other players.
    pub objection: Option<Refusal>,
}

impl BookingWish {
    pub fn with_player(mut self, player: Option<MemberId>) -> Self {
        self.players.get_or_insert_default().extend(player);
        self
    }

    pub async fn resolve(self, service: &Service, caller: &Caller) -> Result<Resolved> {
        let (owner, club) = self.owner_and_club(caller).await?;
        let (others, guests) = (self.players.unwrap_or_default(), self.guests.unwrap_or(0));
        let mut ids = vec![owner];
        for id in others {
            // One too many is enough to refuse, however long the list is.
            if ids.len() <= MOST_PLAYERS && !ids.contains(&id) {
                ids.push(id);
            }
        }
        require(
            ids.len() + usize::from(guests) <= MOST_PLAYERS,
            format_args!("the owner, players and guests must be at most {MOST_PLAYERS} people"),
        )?;

        let within = Slot { date: self.date, start_time: self.start_time, end_time: self.end_time };
        require(
            self.duration_minutes.is_none_or(|minutes| (1..=within.minutes()).contains(&minutes)),
            "durationMinutes must fit between startTime and endTime",
        )?;
        let (terms, (players, objection)) =
            try_join!(desk::terms(service, &club), desk::players(&caller.directory, &club, &ids))?;
        // Whether an id is unknown, locked or another club's is not the caller's to know.
        let objection = objection.and_then(|reason| reason.member).map(|member| {
            let detail = format!("players: {member} is not an active member of the club");
            Refusal::invalid("invalid_player", detail)
        });
        let minutes = self.duration_minutes.unwrap_or(within.minutes());
        let (court_id, overrides) = (self.court_id, self.override_rules);
        let wish = Wish { within, minutes, court_id, players, guests, overrides };
        Ok(Resolved { club, terms, wish, objection })
    }

    async fn owner_and_club(&self, caller: &Caller) -> Result<(MemberId, Arc<Club>)> {
        let owner = self.on_behalf_of.unwrap_or(caller.id);
        let club = if owner == caller.id {
            caller.playing_club()?.clone()
        } else {
            let member = caller.managed_member(owner).await?;
            let none = || Refusal::invalid("invalid_player", "onBehalfOf belongs to no club");
            let club = caller.directory.club(member.club_id.ok_or_else(none)?).await?;
            may_play(&member, &club)?;
            club
        };
        if self.override_rules {
            caller.managed_club(club.club_id).await?;
        }
        Ok((owner, club))
    }
}
