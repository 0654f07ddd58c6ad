use deuce_runtime::Blueprint;

pub fn blueprint() -> Blueprint {
    Blueprint::new("court").with(deuce_directory::copy)
}
