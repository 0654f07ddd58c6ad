//! Made-up clubs of uneven size, with their courts, members, wallets and news.

use anyhow::Result;
use deuce_testkit::{Client, Club, Player, day};
use futures::{StreamExt, TryStreamExt, stream};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::Scale;
use crate::{enrol, mint::Mint};

pub const SMALL_CLUB: usize = 50;
const MEMBERS_PER_COURT: usize = 60;
const CLUBS_AT_ONCE: usize = 4;
const SYLLABLES: [&str; 12] =
    ["an", "ber", "co", "del", "en", "fa", "gri", "hol", "lin", "mar", "sen", "to"];

pub struct Federation {
    pub top: Club,
    pub operator_id: String,
    pub manager: Player,
    /// The first is the club of 50, which is the same at every scale.
    pub clubs: Vec<MemberClub>,
}

pub struct MemberClub {
    pub club: Club,
    pub manager: Player,
    /// The earlier, the more they play.
    pub members: Vec<Player>,
}

impl Federation {
    pub async fn found(
        operator: &Client,
        operator_id: String,
        mint: &Mint,
        scale: Scale,
        seed: u64,
    ) -> Result<Self> {
        let top = Club::found_with(operator, json!({"name": "Example Federation"})).await;
        let sizes = club_sizes(scale, &mut StdRng::seed_from_u64(seed));
        let clubs = sizes.into_iter().zip(1..).map(|(size, number)| {
            MemberClub::found(&top, mint, size, StdRng::seed_from_u64(seed.wrapping_add(number)))
        });
        let clubs = stream::iter(clubs).buffered(CLUBS_AT_ONCE).try_collect().await?;
        Ok(Self { manager: manager(&top, mint).await?, top, operator_id, clubs })
    }

    pub fn largest_club(&self) -> &MemberClub {
        self.clubs.iter().max_by_key(|club| club.members.len()).expect("a federation has a club")
    }
}

impl MemberClub {
    async fn found(top: &Club, mint: &Mint, size: usize, mut random: StdRng) -> Result<Self> {
        let operator = &top.operator;
        let fields = json!({"name": format!("TC {}", name(&mut random)), "parentId": top.id});
        let club = Club::found_with(operator, fields).await;
        operator.put(club.path("/rules"), json!({"advanceDays": 500})).await.expect(200);
        for _ in 0..3 + size / MEMBERS_PER_COURT {
            let price = 200 * random.random_range(4..12);
            club.court_with(json!({"opens": "07:00", "closes": "22:00", "pricePerHour": price}))
                .await;
        }
        for _ in 0..random.random_range(2..12) {
            let story = json!({"title": name(&mut random), "body": "The nets are up. ".repeat(30)});
            operator.post(club.path("/news"), story).await.expect(201);
        }
        let fields = (1..=size).map(|number| member(number, &mut random)).collect();
        let members = enrol::members(&club, mint, fields).await?;
        let accounts: Vec<_> = members.iter().map(|it| account(it, &mut random)).collect();
        enrol::wallets(&club, &accounts).await?;
        Ok(Self { manager: manager(&club, mint).await?, club, members })
    }
}

/// The first has 50 members. The others have 50 and a share of the rest, and shares differ 50-fold.
fn club_sizes(scale: Scale, random: &mut StdRng) -> Vec<usize> {
    let shares: Vec<_> = (1..scale.clubs).map(|_| 50_f64.powf(random.random())).collect();
    let each = (scale.members - scale.clubs * SMALL_CLUB) as f64 / shares.iter().sum::<f64>();
    let mut sizes = vec![SMALL_CLUB];
    sizes.extend(shares.iter().map(|share| SMALL_CLUB + (share * each) as usize));
    sizes[scale.clubs - 1] += scale.members - sizes.iter().sum::<usize>();
    sizes
}

async fn manager(club: &Club, mint: &Mint) -> Result<Player> {
    let fields = vec![json!({"name": "Mo Example", "role": "manager"})];
    Ok(enrol::members(club, mint, fields).await?.remove(0))
}

fn name(random: &mut StdRng) -> String {
    let length = random.random_range(2..5);
    let name: String = SYLLABLES.sample(random, length).copied().collect();
    name[..1].to_uppercase() + &name[1..]
}

fn member(number: usize, random: &mut StdRng) -> Value {
    json!({
        "name": format!("{} {}", name(random), name(random)),
        "memberNumber": number.to_string(),
        "birthDate": format!("{}-05-17", random.random_range(1945..2015)),
        "level": random.random_range(1..10),
    })
}

fn account(member: &Player, random: &mut StdRng) -> Value {
    let entries: Vec<_> = (0..random.random_range(0..6))
        .map(|_| json!({"date": day(-random.random_range(1..700)), "amount": -random.random_range(100..3000), "note": "Court fee"}))
        .collect();
    json!({"memberId": member.id, "openingBalance": random.random_range(200_000..900_000), "entries": entries})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clubs_are_uneven_and_add_up_to_the_members_asked_for() {
        let scale = Scale { clubs: 200, members: 100_000, requests: 0 };
        let sizes = club_sizes(scale, &mut StdRng::seed_from_u64(1));
        assert_eq!((sizes.len(), sizes.iter().sum(), sizes[0]), (200, 100_000, SMALL_CLUB));
        assert!(sizes.iter().any(|size| *size > 1500));
        assert_eq!(club_sizes(super::super::SMALL, &mut StdRng::seed_from_u64(1)), [SMALL_CLUB]);
    }
}
