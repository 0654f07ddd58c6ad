//! A club's members as CSV, which an import reads back unchanged.

use deuce_contracts::ClubId;
use deuce_runtime::{Error, Result, Service, http::Page};
use futures::{Stream, StreamExt, stream};

use crate::queries::{self, MemberFilter};

/// The byte order mark makes spreadsheets read the file as UTF-8.
const HEADER: &str =
    "\u{feff}memberNumber,name,email,birthDate,level,plan,role,state,externalId,memberId\n";

pub fn members(service: Service, club: ClubId) -> impl Stream<Item = Result<Vec<u8>>> {
    let pages = stream::try_unfold(Some(Page::largest(None)), move |page| {
        let service = service.clone();
        async move {
            let Some(page) = page else { return Ok(None) };
            let list =
                queries::members(&service, club, true, MemberFilter::default(), &page).await?;
            let mut writer = csv::Writer::from_writer(vec![]);
            for member in &list.items {
                writer.serialize(member.cells()).map_err(Error::internal)?;
            }
            let next = list.next_cursor.map(|cursor| Page::largest(Some(cursor)));
            Ok(Some((writer.into_inner().map_err(Error::internal)?, next)))
        }
    });
    stream::iter([Ok(HEADER.into())]).chain(pages)
}
