//! Only wrong guesses count, so any number of members can sign in from one address.
//!
//! A login is counted as it was typed, whether or not anyone has it, so a refusal reveals nothing.

use std::time::{Duration, Instant};

use axum::{http::StatusCode, response::Response};
use deuce_runtime::digest;
use uuid::Uuid;

use super::{
    Address,
    buckets::{Buckets, Token},
};

const REMEMBERED_SIGN_INS: usize = 100_000;

/// A digest, which is short however much was typed.
type Login = String;

pub struct Guesses {
    per_address: Buckets<Address>,
    /// Slower than `per_login`, so a stranger at one address shuts out nobody else.
    per_login_and_address: Buckets<(Login, Address)>,
    /// Familiar addresses have a bucket apart, which strangers at many addresses do not drain.
    per_login: Buckets<(Login, bool)>,
    familiar: quick_cache::sync::Cache<(Login, Address), ()>,
    per_member: Buckets<Uuid>,
}

/// Counts as wrong until it is settled, so that guessing in parallel or hanging up gains nothing.
#[derive(Default)]
#[must_use]
pub struct Guess<'a> {
    tokens: Vec<Token>,
    sign_in: Option<(&'a Guesses, (Login, Address))>,
}

impl Guesses {
    pub fn new() -> Self {
        Self {
            per_address: Buckets::new(300, Duration::from_secs(2)),
            per_login_and_address: Buckets::new(10, Duration::from_secs(60)),
            per_login: Buckets::new(30, Duration::from_secs(15)),
            familiar: quick_cache::sync::Cache::new(REMEMBERED_SIGN_INS),
            per_member: Buckets::new(10, Duration::from_secs(60)),
        }
    }

    pub fn at_secret(&self, address: Address, now: Instant) -> Result<Guess<'_>, Duration> {
        Guess::default().and(self.per_address.take(address, now))
    }

    pub fn at_own_password(&self, member: Uuid, now: Instant) -> Result<Guess<'_>, Duration> {
        Guess::default().and(self.per_member.take(member, now))
    }

    pub fn at_login(
        &self,
        login: &str,
        address: Address,
        now: Instant,
    ) -> Result<Guess<'_>, Duration> {
        let pair = (digest(&[login.trim().to_lowercase().as_bytes()]), address);
        let is_familiar = self.familiar.get(&pair).is_some();
        let guess = self
            .at_secret(address, now)?
            .and(self.per_login_and_address.take(pair.clone(), now))?
            .and(self.per_login.take((pair.0.clone(), is_familiar), now))?;
        Ok(Guess { sign_in: Some((self, pair)), ..guess })
    }
}

impl Guess<'_> {
    pub fn settled_by(self, answer: Response) -> Response {
        if let Some((guesses, pair)) = self.sign_in.filter(|_| answer.status().is_success()) {
            guesses.familiar.insert(pair, ());
        }
        if !matches!(answer.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            self.tokens.into_iter().for_each(Token::give_back);
        }
        answer
    }

    fn and(mut self, token: Result<Token, Duration>) -> Result<Self, Duration> {
        let token = token.inspect_err(|_| self.tokens.drain(..).for_each(Token::give_back))?;
        self.tokens.push(token);
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use axum::response::IntoResponse;

    use super::*;

    const RIGHT: StatusCode = StatusCode::OK;
    const WRONG: StatusCode = StatusCode::UNAUTHORIZED;

    struct Door(Guesses, Instant);

    impl Door {
        fn new() -> Self {
            Self(Guesses::new(), Instant::now())
        }

        /// The error is the seconds to wait.
        fn knock(&self, login: &str, host: u8, second: u64, answer: StatusCode) -> Result<(), u64> {
            let address = Address(Some([192, 0, 2, host].into()));
            let guess = self.0.at_login(login, address, self.1 + Duration::from_secs(second));
            guess
                .map(|guess| drop(guess.settled_by(answer.into_response())))
                .map_err(|wait| wait.as_secs())
        }
    }

    #[test]
    fn a_stranger_who_guesses_for_an_hour_gets_one_try_a_minute_and_never_shuts_the_member_out() {
        let (door, mut tries) = (Door::new(), 0);
        for second in 0..3600 {
            tries += u32::from(door.knock("ada", 1, second, WRONG).is_ok());
            assert_eq!(door.knock("ada", 2 + (second % 250) as u8, second, RIGHT), Ok(()));
        }
        assert_eq!(tries, 10 + 59);
    }

    #[test]
    fn strangers_at_many_addresses_share_one_allowance_and_leave_a_familiar_address_alone() {
        let door = Door::new();
        door.knock("ada", 0, 0, RIGHT).unwrap();
        assert_eq!((1..=200).filter(|host| door.knock("ada", *host, 0, WRONG).is_ok()).count(), 30);
        assert_eq!(door.knock("ada", 0, 0, RIGHT), Ok(()));
        assert_eq!(door.knock("ada", 201, 0, RIGHT), Err(15));
        assert_eq!(door.knock("ada", 201, 15, RIGHT), Ok(()));
    }

    #[test]
    fn a_whole_club_signs_in_from_one_address_but_cannot_guess_there_without_end() {
        let door = Door::new();
        let let_in = |answer| {
            (0..2000).filter(|at| door.knock(&at.to_string(), 1, 0, answer).is_ok()).count()
        };
        assert_eq!((let_in(RIGHT), let_in(StatusCode::SERVICE_UNAVAILABLE)), (2000, 2000));
        assert_eq!(let_in(WRONG), 300);
    }

    #[test]
    fn a_right_password_does_not_wipe_out_the_wrong_ones() {
        let door = Door::new();
        let mut guess = || door.knock("ada", 1, 0, RIGHT).and(door.knock(" ADA", 1, 0, WRONG)).ok();
        assert_eq!(std::iter::from_fn(&mut guess).take(100).count(), 10);
    }
}
