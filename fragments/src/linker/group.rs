//! The sections that are joined end to end with their namesakes in other objects.

use spu_asm::object::{Section, SectionKind};

/// The tables of constructors and destructors, in the order in which they are placed.
const TABLES: [&str; 5] = ["preinit_array", "init_array", "fini_array", "ctors", "dtors"];

/// A run of sections. Within each kind of section, the groups are placed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group<'a> {
    /// All the sections that belong to no other group.
    Plain,
    /// The pieces of the function `_init`.
    Init,
    /// The pieces of `_fini`.
    Fini,
    /// An index into [`TABLES`].
    Table(usize),
    /// Those with one name that C can spell, whose ends are `__start_NAME` and `__stop_NAME`.
    Named(&'a str),
}

impl<'a> Group<'a> {
    /// A section's group, and its rank there.
    pub fn of(section: &'a Section) -> (Group<'a>, i32) {
        let Some(name) = section.name.strip_prefix('.') else {
            let is_c_name = section.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            return (if is_c_name { Group::Named(&section.name) } else { Group::Plain }, 0);
        };
        let (family, suffix) = name.split_once('.').unwrap_or((name, ""));
        let piece = ["open", "", "close"].iter().position(|it| *it == suffix);
        match (family, piece, TABLES.iter().position(|table| *table == family)) {
            ("init", Some(rank), _) => (Group::Init, rank as i32),
            ("fini", Some(rank), _) => (Group::Fini, rank as i32),
            (_, _, Some(table)) => {
                // An array runs from its start and `.ctors` from its end, the numbered ones first.
                let unnumbered = if family.ends_with("_array") { i32::MAX } else { -1 };
                (Group::Table(table), suffix.parse().unwrap_or(unnumbered))
            }
            _ => (Group::Plain, 0),
        }
    }

    /// The group at one end of which the linker defines `symbol`, and whether that is its start.
    pub fn bounded_by(symbol: &'a str) -> Option<(Group<'a>, bool)> {
        let (first, second) = symbol.strip_prefix("__")?.split_once('_')?;
        if matches!(first, "start" | "stop") {
            return Some((Group::Named(second), first == "start"));
        }
        let (name, end @ ("start" | "end")) = symbol[2..].rsplit_once('_')? else { return None };
        Some((Group::Table(TABLES.iter().position(|table| *table == name)?), end == "start"))
    }

    pub fn holds_destructors(self) -> bool {
        matches!(self, Group::Table(table) if matches!(TABLES[table], "fini_array" | "dtors"))
    }

    /// Whether start-up code runs it, though nothing refers to it.
    pub fn runs_at_start_or_exit(self) -> bool {
        matches!(self, Group::Init | Group::Fini | Group::Table(_))
    }
}

/// Makes a section of a table writable, so that it lies with the other parts of that.
pub(super) fn unify_kind(section: &mut Section) {
    let is_table = matches!(Group::of(section).0, Group::Table(_) | Group::Named(_));
    if is_table && section.kind == SectionKind::ReadOnly {
        section.kind = SectionKind::Data;
    }
}
