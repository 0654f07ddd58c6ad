//! A store that a newer Deuce has written.

use mongodb::bson::{Document, doc};

use super::{Site, deuce, storage};
use crate::app::Backend;

on_both_backends!(a_store_in_a_newer_format_is_refused_by_name);

pub async fn database(flags: &[String], service: &str) -> mongodb::Database {
    let storage = storage(flags);
    let client = mongodb::Client::with_uri_str(storage.mongodb_url.unwrap()).await.unwrap();
    client.database(&format!("{}_{}", storage.namespace, service.replace('-', "_")))
}

async fn a_store_in_a_newer_format_is_refused_by_name(backend: Backend) {
    let site = Site::new(backend);
    let name = match backend {
        Backend::Embedded => {
            let events = rusqlite::Connection::open(site.folder.path().join("events.db")).unwrap();
            events.execute_batch("PRAGMA user_version = 99").unwrap();
            "events.db".to_owned()
        }
        Backend::Cluster => {
            let (court, format) =
                (database(&site.flags, "court").await, doc! {"_id": "format", "version": 99});
            court.collection::<Document>("meta").insert_one(format).await.unwrap();
            court.name().to_owned()
        }
    };
    let commands: [&[&str]; 6] = [
        &["audit"],
        &["rebuild"],
        &["backup", "-"],
        &["dead-letters", "list"],
        &["events", "--no-follow"],
        &["serve", "--listen=127.0.0.1:0"],
    ];
    for command in commands {
        deuce(command, &site.flags)
            .await
            .fails(&format!("{name} is in format 99, from a newer Deuce"));
    }
}
