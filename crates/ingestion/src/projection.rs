use deuce_kernel::Envelope;
use deuce_runtime::Row;

use crate::domain::task::ImportEvent;

pub fn import_row(_: &Envelope, event: ImportEvent) -> Vec<Row> {
    let import = event.data();
    let sort_key = format!("{:020} {}", import.accepted_at.as_microsecond(), import.import_id);
    let row = Row::new("imports", import.import_id)
        .set("club_id", import.club_id)
        .set("started_by", import.started_by)
        .set("ended", import.has_ended())
        .set("sort_key", sort_key)
        .document(import);
    vec![row]
}
