use deuce_runtime::Blueprint;

pub fn blueprint() -> Blueprint {
    Blueprint::new("wallet").with(deuce_directory::copy)
}
