//! MongoDB, its change stream, a Redis stream and a consumer group, as three stages that overlap.

use anyhow::{Result, bail};
use futures::{Stream, StreamExt};
use mongodb::{
    Client, Collection,
    bson::{RawDocumentBuf, doc, rawdoc},
    options::{ClientOptions, WriteConcern},
};
use redis::{
    AsyncConnectionConfig, AsyncTypedCommands,
    aio::MultiplexedConnection,
    streams::{StreamMaxlen, StreamReadOptions},
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use uuid::Uuid;

use super::{EVENTS_PER_SAGA, LARGEST_BATCH, Saga, event};

const GROUP: &str = "readers";
const KEPT_ENTRIES: StreamMaxlen = StreamMaxlen::Approx(100_000);

pub async fn serve(
    mongodb_url: String,
    redis_url: String,
    queue: UnboundedReceiver<Saga>,
) -> Result<()> {
    let name = format!("ceiling_{}", Uuid::new_v4().simple());

    let mut options = ClientOptions::parse(mongodb_url).await?;
    let mut durable = WriteConcern::majority();
    durable.journal = Some(true);
    options.write_concern = Some(durable);
    let database = Client::with_options(options)?.database(&name);
    database.create_collection("events").await?;
    let events = database.collection("events");
    let changes = events.watch().pipeline([doc! {"$project": {"fullDocument": 1}}]).await?;

    let redis = redis::Client::open(redis_url)?;
    let patient = AsyncConnectionConfig::new().set_response_timeout(None);
    let mut writer = redis.get_multiplexed_async_connection_with_config(&patient).await?;
    let reader = redis.get_multiplexed_async_connection_with_config(&patient).await?;
    writer.xgroup_create_mkstream(&name, GROUP, "$").await?;

    // Events keep their order through every stage, so the sagas only need to keep theirs.
    let (appended, under_way) = unbounded_channel();
    tokio::select! {
        ended = append(queue, &events, appended) => ended,
        ended = relay(changes.with_type(), writer, &name) => ended,
        ended = consume(reader, &name, under_way) => ended,
    }
}

async fn append(
    mut queue: UnboundedReceiver<Saga>,
    events: &Collection<RawDocumentBuf>,
    appended: UnboundedSender<Saga>,
) -> Result<()> {
    let (event, mut sagas) = (rawdoc! {"event": event()}, vec![]);
    while queue.recv_many(&mut sagas, LARGEST_BATCH).await > 0 {
        let batch = std::iter::repeat_n(&event, sagas.len() * EVENTS_PER_SAGA);
        sagas.drain(..).try_for_each(|saga| appended.send(saga))?;
        events.insert_many(batch).await?;
    }
    Ok(())
}

async fn relay(
    changes: impl Stream<Item = mongodb::error::Result<RawDocumentBuf>> + Unpin,
    mut redis: MultiplexedConnection,
    stream: &str,
) -> Result<()> {
    let mut batches = changes.ready_chunks(LARGEST_BATCH);
    while let Some(batch) = batches.next().await {
        let mut pipeline = redis::pipe();
        for change in batch {
            let change = change?;
            let fields = [("event", change.get_document("fullDocument")?.as_bytes())];
            pipeline.xadd_maxlen(stream, KEPT_ENTRIES, "*", &fields).ignore();
        }
        pipeline.exec_async(&mut redis).await?;
    }
    bail!("the change stream ended")
}

async fn consume(
    mut redis: MultiplexedConnection,
    stream: &str,
    mut under_way: UnboundedReceiver<Saga>,
) -> Result<()> {
    let options = StreamReadOptions::default().group(GROUP, "only").count(LARGEST_BATCH).block(0);
    let mut acknowledged = 0;
    loop {
        let read = redis.xread_options(&[stream], &[">"], &options).await?.unwrap_or_default();
        let ids: Vec<_> = read.keys.into_iter().flat_map(|key| key.ids).map(|it| it.id).collect();
        acknowledged += redis.xack(stream, GROUP, &ids).await?;
        while acknowledged >= EVENTS_PER_SAGA {
            acknowledged -= EVENTS_PER_SAGA;
            under_way.try_recv()?.send(()).ok();
        }
    }
}
