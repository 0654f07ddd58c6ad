pub mod content;
pub mod details;
pub mod file;
