pub mod content;
pub mod details;
pub mod file;
pub mod letter;
pub mod notice;
pub mod preferences;
pub mod reminder;
#[cfg(test)]
mod tests;
pub mod wording;
