use deuce_testkit::{Processes, cluster_flags};
use futures::future::join_all;

use super::{
    fees::{book, cancel, settles_at},
    *,
};
use crate::app::{Backend, binary, run};

on_both_backends!(transfers_under_way_end_after_a_kill_and_move_money_once);

async fn transfers_under_way_end_after_a_kill_and_move_money_once(backend: Backend) {
    let mut deployment = Processes::single(binary(), backend.flags()).await;
    let club = Club::found(&deployment.operator().await).await;
    let (ann, ben) = (funded(&club, 1000).await, club.player().await);
    let refused = || club.operator.post(wallet(&ben, "/debits"), amount(1)).key("too early");
    refused().await.refused(409, "insufficient_funds");

    // Enough for the sender's account to be read back from a snapshot.
    let transfers = || (0..150).map(|n| send(&ann, &ben, 2).key(&format!("transfer {n}")));
    for answer in join_all(transfers().map(Call::into_future)).await {
        answer.expect(201);
    }
    deployment.all[0].restart().await;

    for answer in join_all(transfers().map(|call| call.wait().into_future())).await {
        assert!(answer.was_replayed());
        assert_eq!(answer.expect(201)["state"], "COMPLETED");
    }
    refused().await.refused(409, "insufficient_funds");
    assert_eq!((figures(&ann, &ann).await, figures(&ben, &ben).await), ((700, 0), (300, 0)));
}

#[test]
fn two_replicas_that_get_a_bookings_whole_history_at_once_settle_it_once() {
    run(async {
        let services = deuce::services::names();
        let mut deployment = Processes::separate(binary(), cluster_flags(), &services, 2).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(1000).await;
        let (ann, ben) = (funded(&club, 9000).await, funded(&club, 9000).await);

        deployment.all.iter_mut().filter(|it| it.name == "wallet").for_each(|it| it.kill());
        for hour in 8..20 {
            let booking = book(&ann, &[&ben], hour).await.expect(201);
            if hour >= 10 {
                cancel(&ann, &booking).await.expect(200);
            }
        }
        let wallets = deployment.all.iter_mut().filter(|it| it.name == "wallet");
        join_all(wallets.map(|it| it.restart())).await;

        for player in [&ann, &ben] {
            let complete = || async { (statement(player, player).await.len() == 23).then_some(()) };
            deuce_testkit::eventually("twelve fees and ten refunds are booked", complete).await;
            settles_at(player, 8000).await;
        }
    });
}
