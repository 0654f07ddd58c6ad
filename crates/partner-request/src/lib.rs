use deuce_runtime::Blueprint;

pub fn blueprint() -> Blueprint {
    Blueprint::new("partner-request").with(deuce_directory::copy)
}
