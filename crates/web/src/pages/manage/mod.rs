//! The manager's pages. Each has its club in the path, so two tabs can show two clubs.

mod blocks;
mod clubs;
mod courts;
mod export;
mod imports;
mod members;
mod money;
mod prices;

use axum::Router;

pub fn routes() -> Router {
    let of_a_club = [
        blocks::routes(),
        courts::routes(),
        imports::routes(),
        members::routes(),
        money::routes(),
        prices::routes(),
    ];
    let of_a_club = of_a_club.into_iter().fold(Router::new(), Router::merge);
    clubs::routes().nest("/clubs/{club}", of_a_club)
}
