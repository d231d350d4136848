//! The error for bytes that are no value of their type.

use std::fmt;

/// An enum in memory holds a number that names none of its variants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvalidValue {
    /// The way to the enum from the checked value, such as `wheels[2].state`. Empty if the checked
    /// value is the enum itself.
    pub field: String,
    /// The enum's name in C.
    pub type_name: &'static str,
    /// The number found.
    pub value: i64,
}

impl InvalidValue {
    /// Puts a field name or an `[index]` in front of the path.
    pub(crate) fn inside(mut self, outer: &str) -> Self {
        let dot = if self.field.is_empty() || self.field.starts_with('[') { "" } else { "." };
        self.field = format!("{outer}{dot}{}", self.field);
        self
    }
}

impl fmt::Display for InvalidValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { field, type_name, value } = self;
        if field.is_empty() {
            write!(f, "{value} is not a value of enum `{type_name}`")
        } else {
            write!(f, "`{field}` holds {value}, which is not a value of enum `{type_name}`")
        }
    }
}

impl std::error::Error for InvalidValue {}
