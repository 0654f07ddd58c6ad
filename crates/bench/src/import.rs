//! The import of a member list, and what it does to other calls.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use deuce_testkit::{Client, Club, text};
use reqwest::multipart::{Form, Part};

use crate::{
    connection::Connection,
    load::{Figures, Timings},
    scenario::Scenario,
    world::World,
};

const ORDINARY_CALLS: [Scenario; 4] =
    [Scenario::Post, Scenario::Board, Scenario::Schedule, Scenario::Statement];
/// So that the ordinary client takes little from the import.
const PAUSE: Duration = Duration::from_millis(5);
const BASELINE: Duration = Duration::from_secs(4);

/// Made-up members for a new club, each with a balance.
pub struct MemberList {
    club: Club,
    csv: String,
}

impl MemberList {
    pub async fn new(operator: &Client, members: usize) -> Self {
        let row = |number| {
            let (name, balance) = (rand::random::<u32>(), rand::random_range(1..200));
            format!("{number},Member {name:x},m{name:x}@example.org,1980-05-17,{balance}.50\n")
        };
        let mut csv = "member_number,name,email,birth_date,balance\n".to_owned();
        csv.extend((1..=members).map(row));
        Self { club: Club::found(operator).await, csv }
    }

    /// Uploads them, and waits for the task to end.
    pub async fn import(self) -> Result<()> {
        let form = Form::new().part("file", Part::text(self.csv).file_name("members.csv"));
        let operator = &self.club.operator;
        let upload = operator.act(self.club.path("/imports")).with(|it| it.multipart(form));
        let mut task = upload.await.expect(202);
        while !["COMPLETED", "FAILED"].contains(&&*text(&task["state"])) {
            tokio::time::sleep(Duration::from_millis(20)).await;
            task = operator.get(format!("/imports/{}", text(&task["importId"]))).await.expect(200);
        }
        ensure!(task["state"] == "COMPLETED" && task["failed"] == 0, "the import ended as {task}");
        Ok(())
    }
}

pub async fn beside_other_calls(world: &World, members: usize) -> Result<(Timings, Figures)> {
    let (list, start) = (MemberList::new(&world.operator, members).await, Instant::now());
    let before = ordinary_calls(world, || start.elapsed() > BASELINE).await?;

    let (start, has_ended) = (Instant::now(), Cell::new(false));
    let import = async {
        list.import().await?;
        has_ended.set(true);
        Ok(start.elapsed())
    };
    let (took, during) = tokio::try_join!(import, ordinary_calls(world, || has_ended.get()))?;
    let figures = vec![
        ("members a second", members as f64 / took.as_secs_f64()),
        ("ms p50 of others before", before.percentile_millis(50)),
        ("during", during.percentile_millis(50)),
        ("ms p99 of others before", before.percentile_millis(99)),
        ("during", during.percentile_millis(99)),
    ];
    Ok((Timings::new(took, vec![took]), figures))
}

async fn ordinary_calls(world: &World, is_over: impl Fn() -> bool) -> Result<Timings> {
    let mut connection = Connection::open(&world.operator.url).await?;
    let (start, mut latencies) = (Instant::now(), vec![]);
    for call in ORDINARY_CALLS.iter().cycle() {
        let began = Instant::now();
        call.run(world, &mut connection, 0).await?;
        latencies.push(began.elapsed());
        if is_over() {
            break;
        }
        tokio::time::sleep(PAUSE).await;
    }
    Ok(Timings::new(start.elapsed(), latencies))
}
