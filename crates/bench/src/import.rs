use std::time::Duration;

use anyhow::{Result, ensure};
use deuce_testkit::{Client, Club, text};

const BOUNDARY: &str = "member-list";

/// Uploads made-up members, each with a balance, and waits for the task to end.
pub async fn member_list(operator: &Client, members: usize) -> Result<()> {
    let club = Club::found(operator).await;
    let row = |number| {
        let (name, balance) = (rand::random::<u32>(), rand::random_range(1..200));
        format!("{number},Member {name:x},m{name:x}@example.org,1980-05-17,{balance}.50\n")
    };
    let rows: String = (1..=members).map(row).collect();
    let body = format!(
        "--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"members.csv\"\r\n\r\n\
         member_number,name,email,birth_date,balance\n{rows}\r\n--{BOUNDARY}--\r\n"
    );
    let upload = operator.act(club.path("/imports")).with(|request| request.body(body));
    let upload =
        upload.header("content-type", &format!("multipart/form-data; boundary={BOUNDARY}"));
    let mut task = upload.await.expect(202);
    while !["COMPLETED", "FAILED"].contains(&&*text(&task["state"])) {
        tokio::time::sleep(Duration::from_millis(20)).await;
        task = operator.get(format!("/imports/{}", text(&task["importId"]))).await.expect(200);
    }
    ensure!(task["state"] == "COMPLETED" && task["failed"] == 0, "the import ended as {task}");
    Ok(())
}
