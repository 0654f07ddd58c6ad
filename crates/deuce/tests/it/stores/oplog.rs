use deuce_testkit::{cluster_flags, flag};
use mongodb::{Client, bson::doc};

use super::*;
use crate::app::run;

#[test]
fn a_cursor_waits_on_a_lone_members_oplog_only_while_the_process_writes() {
    run(async {
        let (mut flags, name) = (cluster_flags(), Uuid::new_v4().to_string());
        let url = flag(&flags, "--mongodb-url").to_owned();
        *flags.iter_mut().find(|flag| flag.ends_with(&url)).unwrap() += &format!("&appName={name}");
        let (Ports { store, .. }, _folder) = ports_with(flags).await;

        let admin = Client::with_uri_str(url).await.unwrap().database("admin");
        let waits = doc! {"currentOp": 1, "appName": name, "ns": "local.oplog.rs", "op": "getmore"};
        let is_waiting = async || {
            !admin.run_command(waits.clone()).await.unwrap().get_array("inprog").unwrap().is_empty()
        };
        eventually("a cursor waits", || async {
            store.append(&[commit(&Uuid::new_v4().to_string(), 1)]).await.unwrap();
            is_waiting().await.then_some(())
        })
        .await;
        eventually("none waits", || async { (!is_waiting().await).then_some(()) }).await;
    });
}
