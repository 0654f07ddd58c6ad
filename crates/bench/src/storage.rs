//! Each system gets database servers of its own. On a shared MongoDB, the change streams of an idle
//! deployment would read everything that the measured one writes.

use deuce_testkit::Servers;

/// Without servers, it is embedded.
pub struct Storage(pub Option<Servers>);

impl Storage {
    pub async fn new(is_cluster: bool) -> Self {
        Self(if is_cluster { Some(Servers::up("").await) } else { None })
    }

    /// For stores that are empty.
    pub fn flags(&self) -> Vec<String> {
        self.0.iter().flat_map(|servers| servers.flags(&servers.mongodb_url())).collect()
    }

    pub fn processes(&self) -> Vec<(String, u32)> {
        let process = |name: &str| Some((name.to_owned(), self.0.as_ref()?.process_id(name)));
        ["mongodb", "redis", "postgres"].into_iter().filter_map(process).collect()
    }
}
