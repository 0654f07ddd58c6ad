pub mod document;
pub mod line;
pub mod person;
pub mod roster;
pub mod task;
