use deuce_testkit::{Processes, cluster_flags};

use super::{
    matching::{all_play_in_groups_of, seek},
    *,
};
use crate::app::{binary, run};

#[test]
fn two_replicas_match_each_request_once() {
    run(async {
        let services = deuce::services::names();
        let deployment = Processes::separate(binary(), cluster_flags(), &services, 2).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(0).await;
        let all = club.players(16).await;
        let dates = [2, 3, 4].map(|ahead| json!({"date": day(ahead), "autoMatch": true}));
        let posts = dates.iter().flat_map(|fields| {
            all.iter().map(|owner| post_with(owner, "08:00-22:00", fields.clone()))
        });
        all_play_in_groups_of(2, &club.operator, &join_all(posts).await).await;
        schedule_comes_to(&club, &day(2), 8).await;
    });
}

#[test]
fn while_the_court_is_down_a_pending_request_is_locked_but_can_be_cancelled() {
    run(async {
        let services = deuce::services::names();
        let mut deployment = Processes::separate(binary(), cluster_flags(), &services, 1).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(0).await;
        let [ann, ben, cat] = players(&club).await;
        let taken = post(&ann, "08:00-09:00").await;
        let (anns, bens) = (seek(&ann, "18:00-19:00").await, seek(&ben, "20:00-21:00").await);
        let limited = json!({"autoMatch": true, "favouritesOnly": true});
        let cats = post_with(&cat, "18:00-21:00", limited).await;
        deployment.process("court").kill();

        ben.act(path(&taken, "/accept")).await.expect(200);
        accept(&cat, &taken).await.refused(409, "request_busy");
        ann.patch(path(&taken, ""), json!({"date": day(3)})).await.refused(409, "request_busy");
        cancel(&ann, &taken).await.expect(200);

        let favourites = json!({"favourites": [ann.id, ben.id]});
        cat.patch(format!("/members/{}", cat.id), favourites).await.expect(200);
        becomes(&ann, &anns, "ACCEPT_PENDING").await;
        cancel(&ann, &anns).await.expect(200);

        deployment.process("court").restart().await;
        all_play_in_groups_of(2, &ann, &[bens, cats]).await;
        let look = || async {
            let answer = ann.get(club.path(&format!("/schedule?date={}", day(2)))).await;
            answer.body["items"].as_array().filter(|all| all.len() == 1).map(|all| times(&all[0]))
        };
        assert_eq!(eventually("one booking is left", look).await, "20:00-21:00");
    });
}
