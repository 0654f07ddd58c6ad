//! The work of a task, as steps whose outcome is written down.
//!
//! A task that resumes goes through its file from the top. A step that is in the history gives
//! its old outcome without a call, and any other is an upsert, so it can be made twice.

mod content;
mod facilities;
mod members;
mod organisation;
mod players;
mod products;
mod site;

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use deuce_contracts::ClubId;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{Context, Error, Result, outlast_outages};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use site::{ClubFacts, Site};

use crate::{
    Settings,
    api::Api,
    domain::{
        document::ImportClub,
        line::ImportLine,
        task::{Command, Import, ImportCounts, ImportSaga, Task},
    },
    history,
    reading::{aside, read_document, read_list},
    uploads::{self, Upload},
};

const REPORT_PAUSE: Duration = Duration::from_millis(250);

pub struct Run {
    context: Context,
    import: Import,
    api: Api,
    concurrency: usize,
    progress: Mutex<(ImportCounts, Instant)>,
    a_step_failed: AtomicBool,
}

/// A club of a document whose parent is done.
struct Due {
    club: ImportClub,
    parent: Option<ClubFacts>,
    /// Its place in the document, which sorts its steps in the history.
    place: String,
}

impl Run {
    pub fn new(context: &Context, import: Import) -> Self {
        Self {
            context: context.clone(),
            api: Api::new(context, import.started_by),
            concurrency: Settings::of(context).concurrency,
            progress: Mutex::new((ImportCounts::default(), Instant::now())),
            a_step_failed: AtomicBool::new(false),
            import,
        }
    }

    pub fn counts(&self) -> ImportCounts {
        self.progress.lock().0.clone()
    }

    pub async fn all(&self) -> Result<()> {
        let load = || uploads::load(&self.context, self.import.import_id);
        let upload = outlast_outages("load an upload", load).await?;
        match self.import.club_id {
            Some(club) => self.member_list(club, upload).await?,
            None => self.document(upload).await?,
        }
        let detail = "a step failed, and what depends on it was left undone; see the history";
        Ok(ensure(!self.a_step_failed.load(Relaxed), || Refusal::conflict("step_failed", detail))?)
    }

    async fn member_list(
        &self,
        club: ClubId,
        Upload { file, options, batch }: Upload,
    ) -> Result<()> {
        let club = ClubFacts::get(&self.api, club).await?;
        let (currency, today) =
            (club.currency.clone(), club.time_zone.today(self.import.accepted_at));
        let list = aside(move || read_list(&file, &options, &currency, today)?.settled()).await?;
        let site = Site::new(self, &club, "list".to_owned(), batch);
        let (_, rows) = members::place(&site, list.entries).await?;
        members::write(&site, "member", rows, Some(&list.layout)).await
    }

    /// Level by level, so that a club comes after its parent.
    async fn document(&self, Upload { file, batch, .. }: Upload) -> Result<()> {
        let document = aside(move || read_document(&file)).await?;
        let parent = match document.parent_id {
            Some(parent) => Some(ClubFacts::get(&self.api, parent).await?),
            None => None,
        };
        let mut level = Due::below(parent, "", document.clubs);
        while !level.is_empty() {
            let clubs = level.into_iter().map(|due| Box::pin(self.club(due, batch))).collect();
            level = self.side_by_side(clubs).await?.into_iter().flatten().collect();
        }
        Ok(())
    }

    /// Runs the sagas for one club, and returns the clubs below it.
    async fn club(&self, Due { mut club, parent, place }: Due, batch: usize) -> Result<Vec<Due>> {
        let Some(facts) = organisation::club(self, &club, parent.as_ref(), &place).await? else {
            return Ok(vec![]);
        };
        let (mut roster, mut is_organised) = (None, true);
        for saga in ImportSaga::ALL {
            let needs_members = matches!(saga, ImportSaga::Products | ImportSaga::Players);
            if !self.runs(saga) || club.size_of(saga) == 0 || needs_members && !is_organised {
                continue;
            }
            let site = Site::new(self, &facts, format!("{place}-{}", saga as u8 + 1), batch);
            let ended = match saga {
                ImportSaga::Organisation => organisation::run(&site, &mut club, &mut roster).await,
                ImportSaga::Products => products::run(&site, &mut club, &mut roster).await,
                ImportSaga::Facilities => facilities::run(&site, &club).await,
                ImportSaga::Players => players::run(&site, &club, &mut roster).await,
                ImportSaga::Content => content::run(&site, &club).await,
            };
            let went_well = site.end(saga, ended).await?;
            is_organised &= went_well || saga != ImportSaga::Organisation;
        }
        Ok(Due::below(Some(facts), &place, club.clubs))
    }

    fn runs(&self, saga: ImportSaga) -> bool {
        self.import.sagas.contains(&saga)
    }

    async fn side_by_side<T>(&self, work: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
        stream::iter(work).buffered(self.concurrency).try_collect().await
    }

    /// Does the work, unless an earlier attempt has. Either way its lines are counted.
    async fn step(
        &self,
        key: String,
        currency: &str,
        work: impl Future<Output = Result<Vec<ImportLine>>>,
    ) -> Result<Vec<ImportLine>> {
        let (service, id) = (&*self.context, self.import.import_id);
        let earlier = match self.import.attempt {
            1 => None,
            _ => outlast_outages("read a history", || history::step(service, id, &key)).await?,
        };
        let lines = match earlier {
            Some(lines) => lines,
            None => {
                let lines = work.await?;
                outlast_outages("write a history", || history::write(service, id, &key, &lines))
                    .await?;
                lines
            }
        };
        self.count(&lines, currency).await.map(|()| lines)
    }

    /// A step about one thing. If it is refused, the task will end FAILED.
    async fn single_step(
        &self,
        key: String,
        blank: ImportLine,
        work: impl Future<Output = Result<ImportLine>>,
    ) -> Result<ImportLine> {
        let work = async {
            let mut line = blank;
            match work.await {
                Ok(done) => line = done,
                Err(Error::Refused(refusal)) => line.fail(refusal),
                Err(error) => return Err(error),
            }
            Ok(vec![line])
        };
        let line = self.step(key, "", work).await?.pop();
        let line = line.ok_or_else(|| Error::internal("a step has no line"))?;
        self.a_step_failed.fetch_or(line.has_failed(), Relaxed);
        Ok(line)
    }

    async fn count(&self, lines: &[ImportLine], currency: &str) -> Result<()> {
        let counts = {
            let (counts, reported) = &mut *self.progress.lock();
            lines.iter().for_each(|line| counts.add(line, currency));
            if reported.elapsed() < REPORT_PAUSE {
                return Ok(());
            }
            *reported = Instant::now();
            counts.clone()
        };
        let report = Command::Report { attempt: self.import.attempt, counts };
        match self.context.execute::<Task>(&self.import.import_id, report).await {
            // Not passed on as a refusal, which would be written down as a step's outcome.
            Err(Error::Refused(refusal)) => Err(Error::unavailable("this replica", refusal)),
            // The next report makes up for one that an outage took.
            _ => Ok(()),
        }
    }
}

impl Due {
    fn below(parent: Option<ClubFacts>, above: &str, clubs: Vec<ImportClub>) -> Vec<Self> {
        let due =
            |(at, club)| Self { club, parent: parent.clone(), place: format!("{above}.{at:06}") };
        clubs.into_iter().enumerate().map(due).collect()
    }
}
