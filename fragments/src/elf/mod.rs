//! SPU ELF files: 32-bit, big-endian, `EM_SPU`.

mod read;
mod relocatable;
mod write;

pub(crate) use self::read::{Contents, Origin, read, read_file};
pub(crate) use self::relocatable::exported_symbols;
pub use self::relocatable::{read_object, write_object};
pub(crate) use self::write::write;

/// The note that marks our files holds two words: [`FORMAT_VERSION`] and the [`Role`].
const NOTE_SECTION: &str = ".note.spu-jobs";
const NOTE_OWNER: &[u8] = b"spu-jobs";
const NOTE_TYPE: u32 = 0x5350;
const FORMAT_VERSION: u32 = 1;
/// Holds the checksums of the [sources](crate::sources).
const SOURCES_SECTION: &str = ".spu-jobs.sources";
/// Holds the other folders that its objects were built in, each with a zero byte after it.
const FOLDERS_SECTION: &str = ".spu-jobs.folders";
/// Holds the memory checker's side table, in postcard's encoding. Another layout gets another name, so
/// that a release which does not know it runs the code as foreign.
const CHECKS_SECTION: &str = ".spu-jobs.checks1";

/// Holds the texts of `.ident` directives, each with a zero byte after it, as with GNU's tools.
const IDENT_SECTION: &str = ".comment";

fn write_strings<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<u8> {
    texts.into_iter().flat_map(|text| text.bytes().chain([0])).collect()
}

fn read_strings(section: &[u8]) -> impl Iterator<Item = String> {
    let texts = section.split(|&byte| byte == 0).filter(|text| !text.is_empty());
    texts.map(|text| String::from_utf8_lossy(text).into_owned())
}

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Program = 1,
    Fragment = 2,
}

impl Role {
    /// Programs follow the ABI. Fragments, which are short of room, need only what DMA does.
    pub fn segment_alignment(self) -> u32 {
        match self {
            Role::Program => 128,
            Role::Fragment => 16,
        }
    }
}

/// Whether `bytes` start as an ELF file does.
pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::elf::ELFMAG)
}
