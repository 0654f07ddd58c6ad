//! Lets a relay doze while its service is quiet. MongoDB wakes every waiting change stream for
//! each write to any database, which costs more than the write.
//!
//! An alarm that is lost only delays an event until the relay looks by itself.

use std::time::Duration;

use deuce_runtime::Result;
use parking_lot::Mutex;
use redis::{Value, cmd};
use tokio::time::Instant;

use super::{Stream, entries::Entry, link::Link};

/// How long a relay stays awake after an alarm, and how long it then dozes between two looks.
const DOZE: Duration = Duration::from_millis(400);

/// Any replica rings it before it writes.
pub struct Alarm {
    stream: Stream,
    rung: Mutex<Option<Instant>>,
}

impl Alarm {
    pub fn new(stream: Stream) -> Self {
        Self { stream, rung: Mutex::default() }
    }

    pub fn ring(&self) {
        let mut rung = self.rung.lock();
        if rung.is_none_or(|rung| rung.elapsed() > DOZE / 2) {
            *rung = Some(Instant::now());
            let (link, mut ring) = (self.stream.link.clone(), cmd("XADD"));
            ring.arg((self.stream.key("alarm"), "MAXLEN", 1, "*", "", ""));
            tokio::spawn(async move { link.query::<Value>(&ring).await.ok() });
        }
    }
}

pub struct Sleeper {
    link: Link,
    key: String,
    last_alarm: String,
    awake_until: Instant,
}

impl Sleeper {
    pub fn new(stream: &Stream) -> Self {
        let (link, key) = (stream.link.separate(), stream.key("alarm"));
        Self { link, key, last_alarm: "0-0".to_owned(), awake_until: Instant::now() }
    }

    pub fn stay_awake(&mut self) {
        self.awake_until = Instant::now() + DOZE;
    }

    pub fn is_drowsy(&self) -> bool {
        self.awake_until <= Instant::now()
    }

    /// Returns at the next alarm, or when it is time to look anyway.
    pub async fn doze(&mut self) -> Result<()> {
        let mut listen = cmd("XREAD");
        listen.arg(("BLOCK", DOZE.as_millis() as u64, "STREAMS", &self.key, &self.last_alarm));
        if let Some(alarm) = Entry::all_read(&self.link.query(&listen).await?).last() {
            alarm.id.clone_into(&mut self.last_alarm);
            self.stay_awake();
        }
        Ok(())
    }
}
