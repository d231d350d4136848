//! Archives of objects, in the format of GNU ar.

use object::read::archive::ArchiveFile;

use crate::elf;
use crate::error::LoadError;

const HEADER_SIZE: usize = 60;
/// A longer name goes in the table of names.
const LONGEST_SHORT_NAME: usize = 15;

/// A library of object files. It keeps no dates, owners or modes, so that builds repeat.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Archive {
    /// In order. Several may have one name.
    pub members: Vec<ArchiveMember>,
}

/// A file in an [`Archive`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArchiveMember {
    /// Without a folder.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// Whether `bytes` start as an archive does.
pub(crate) fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC)
}

impl Archive {
    /// Reads an archive's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Archive, LoadError> {
        if !is_archive(bytes) {
            return Err(LoadError::WrongKind("this is not an archive".into()));
        }
        let damaged =
            |error| LoadError::WrongKind(format!("the archive is cut or corrupt: {error}"));
        let file = ArchiveFile::parse(bytes).map_err(damaged)?;
        if file.is_thin() {
            let message = "thin archives are not supported; make it without `T`";
            return Err(LoadError::WrongKind(message.into()));
        }
        // A file that is cut between two members shows that only in its index.
        for symbol in file.symbols().map_err(damaged)?.into_iter().flatten() {
            file.member(symbol.map_err(damaged)?.offset()).map_err(damaged)?;
        }
        let members = file.members().map(|member| {
            let member = member?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            Ok(ArchiveMember { name, bytes: member.data(bytes)?.to_vec() })
        });
        Ok(Archive { members: members.collect::<Result<_, _>>().map_err(damaged)? })
    }

    /// Its file, with an index of the symbols that its SPU objects define.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut long_names = Vec::new();
        let mut contents = Vec::new();
        // Each symbol's member, by its offset in `contents`.
        let mut offsets = Vec::new();
        let mut symbol_names = Vec::new();
        for ArchiveMember { name, bytes } in &self.members {
            for (symbol, _) in elf::exported_symbols(bytes).unwrap_or_default() {
                offsets.push(contents.len());
                symbol_names.extend(symbol.bytes().chain([0]));
            }
            if name.len() <= LONGEST_SHORT_NAME {
                append(&mut contents, &format!("{name}/"), bytes);
            } else {
                append(&mut contents, &format!("/{}", long_names.len()), bytes);
                long_names.extend(name.bytes().chain(*b"/\n"));
            }
        }
        let mut names_table = Vec::new();
        if !long_names.is_empty() {
            append(&mut names_table, "//", &long_names);
        }
        let mut file = object::archive::MAGIC.to_vec();
        if !self.members.is_empty() {
            let index_size = (4 + 4 * offsets.len() + symbol_names.len()).next_multiple_of(2);
            let start = file.len() + HEADER_SIZE + index_size + names_table.len();
            let words = [offsets.len()].into_iter().chain(offsets.iter().map(|it| start + it));
            let mut index: Vec<u8> = words.flat_map(|word| (word as u32).to_be_bytes()).collect();
            index.extend(symbol_names);
            index.resize(index_size, 0);
            append(&mut file, "/", &index);
        }
        [file, names_table, contents].concat()
    }
}

/// Appends a member, whose header has its name, date, owner, group, mode and size.
fn append(file: &mut Vec<u8>, name: &str, bytes: &[u8]) {
    file.extend(name.bytes().chain(std::iter::repeat(b' ')).take(LONGEST_SHORT_NAME + 1));
    file.extend(format!("{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, bytes.len()).bytes());
    file.extend(bytes);
    file.resize(file.len().next_multiple_of(2), b'\n');
}
