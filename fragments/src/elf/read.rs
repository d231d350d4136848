//! Reads SPU executables, ours or another toolchain's, trusting nothing in them.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{BigEndian, SymbolIndex, elf};
use spu_asm::RelocationKind;
use spu_isa::LOCAL_STORE_SIZE;
use spu_isa::checks::SideTable;
use spu_isa::image::{DebugInfo, Dwarf, Image, Segment, Symbol};

use super::{
    CHECKS_SECTION, FOLDERS_SECTION, FORMAT_VERSION, IDENT_SECTION, NOTE_OWNER, NOTE_SECTION,
    NOTE_TYPE, Role, SOURCES_SECTION, is_elf, read_strings,
};
use crate::dwarf;
use crate::error::LoadError;
use crate::linker::LoadRelocation;
use crate::sources::{self, Texts};

pub(super) type Header = elf::FileHeader32<BigEndian>;
pub(super) type Result<T> = std::result::Result<T, LoadError>;

pub(super) const BE: BigEndian = BigEndian;
/// Marks a segment that an overlay manager loads later.
const PF_OVERLAY: u32 = 1 << 27;
/// Longer symbol names are cut.
const LONGEST_NAME: usize = 512;
/// No more symbols are kept than the local store has words.
const MOST_SYMBOLS: usize = LOCAL_STORE_SIZE as usize / 4;

/// What a file holds.
#[derive(Clone, Debug)]
pub(crate) struct Contents {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// `None` for another toolchain's file.
    pub role: Option<Role>,
    pub image: Image,
    /// The addresses that hold instructions, in order.
    pub code: Vec<Range<u32>>,
    /// `None` if the file says nothing of how to move it.
    pub relocations: Option<Vec<LoadRelocation>>,
    /// The texts of its `.ident` directives.
    pub idents: Vec<String>,
}

/// Where a file comes from, and so where the text of its sources is to be had.
pub(crate) enum Origin<'a> {
    Build(Texts),
    Disk(&'a Path),
    Memory,
}

pub(super) fn corrupt(reason: impl ToString) -> LoadError {
    LoadError::Corrupt(reason.to_string())
}

pub(crate) fn read_file(path: &Path) -> Result<Contents> {
    let bytes = spu_source::read_bytes(path)
        .map_err(|error| LoadError::Read { path: path.to_owned(), error })?;
    read(&bytes, Origin::Disk(path))
}

pub(crate) fn read(bytes: &[u8], origin: Origin<'_>) -> Result<Contents> {
    let header = spu_header(bytes)?;
    let wrong = |what: &str| Err(LoadError::WrongKind(format!("this is {what}")));
    match header.e_type(BE) {
        elf::ET_EXEC | elf::ET_DYN => {}
        elf::ET_REL => return wrong("an object file, which has not been linked"),
        _ => return wrong("an ELF file, but not an executable"),
    }
    let file = File { bytes, header, sections: header.sections(BE, bytes).map_err(corrupt)? };
    for section in file.sections.iter() {
        section.data(BE, bytes).map_err(corrupt)?;
    }
    let role = file.role()?;
    let segments = file.segments()?;
    let entry = header.e_entry(BE);
    if !entry.is_multiple_of(4) || !segments.iter().any(|it| it.range().contains(&entry)) {
        return Err(corrupt(format!("its entry, {entry:#x}, is not an instruction")));
    }
    let lines = match dwarf::read_lines(|name| file.section_named(name)) {
        Ok(lines) => lines,
        // Another toolchain's program still runs if we cannot follow its debugging data.
        Err(_) if role.is_none() => Vec::new(),
        Err(error) => return Err(corrupt(format!("its source lines: {error}"))),
    };
    let relocations = match file.relocations() {
        Ok(found) => found.or(role.map(|_| Vec::new())),
        Err(_) if role.is_none() => None,
        Err(error) => return Err(error),
    };
    let code = file.code(&segments);
    let find_sources = |path| {
        let folders = read_strings(file.section_named(FOLDERS_SECTION));
        sources::find(file.section_named(SOURCES_SECTION), folders, path)
    };
    let sources = match origin {
        Origin::Build(texts) => texts,
        Origin::Disk(path) => find_sources(Some(path)),
        Origin::Memory => find_sources(None),
    };
    let image = Image {
        segments,
        entry,
        debug: DebugInfo {
            lines,
            symbols: file.symbols()?,
            dwarf: vec![file.dwarf()],
            sources,
            checks: file.checks()?,
        },
    };
    let idents = read_strings(file.section_named(IDENT_SECTION)).collect();
    Ok(Contents { bytes: bytes.to_vec(), role, image, code, relocations, idents })
}

pub(super) fn spu_header(bytes: &[u8]) -> Result<&Header> {
    let wrong = |what: &str| Err(LoadError::WrongKind(format!("this is {what}")));
    if !is_elf(bytes) {
        return wrong("not an ELF file");
    }
    if bytes.len() < size_of::<Header>() {
        return Err(corrupt("it ends inside its header"));
    }
    match Header::parse(bytes).ok().filter(|header| header.is_big_endian()) {
        Some(header) if header.e_machine(BE) == elf::EM_SPU => Ok(header),
        _ => wrong("an ELF file for another processor, not for the SPU"),
    }
}

/// `None` is `R_SPU_NONE`, which does nothing, or `R_SPU_ADD_PIC`. That marks the addition of how far
/// code has moved since its relocations were applied, which here is always 0.
pub(super) fn relocation_kind(entry: &elf::Rela32<BigEndian>) -> Result<Option<RelocationKind>> {
    match entry.r_type(BE).0 {
        0 | 17 => Ok(None),
        15 | 16 => Err(LoadError::WrongKind(
            "it refers to a symbol of the PPU's program (`@ppu`), which is not supported".into(),
        )),
        number => match RelocationKind::from_number(number) {
            None => Err(corrupt(format!("relocation type {number} is not supported"))),
            kind => Ok(kind),
        },
    }
}

struct File<'a> {
    bytes: &'a [u8],
    header: &'a Header,
    sections: SectionTable<'a, Header>,
}

impl<'a> File<'a> {
    fn section_named(&self, name: &str) -> &'a [u8] {
        let section = self.sections.section_by_name(BE, name.as_bytes());
        section.and_then(|(_, section)| section.data(BE, self.bytes).ok()).unwrap_or_default()
    }

    fn dwarf(&self) -> Dwarf {
        use gimli::SectionId::*;
        let wanted =
            [DebugAbbrev, DebugInfo, DebugLine, DebugLineStr, DebugRanges, DebugRngLists, DebugStr];
        let sections = wanted.map(|id| (id.name(), self.section_named(id.name()).to_vec()));
        Dwarf { sections: Arc::new(sections.into()), base: 0 }
    }

    fn checks(&self) -> Result<SideTable> {
        let bytes = self.section_named(CHECKS_SECTION);
        if bytes.is_empty() {
            return Ok(SideTable::default());
        }
        let mut table: SideTable = postcard::from_bytes(bytes)
            .map_err(|error| corrupt(format!("`{CHECKS_SECTION}` is damaged: {error}")))?;
        table.mix(xxhash_rust::xxh3::xxh3_64(bytes));
        Ok(table)
    }

    fn role(&self) -> Result<Option<Role>> {
        let Some((_, section)) = self.sections.section_by_name(BE, NOTE_SECTION.as_bytes()) else {
            return Ok(None);
        };
        let note = (section.notes(BE, self.bytes).ok().flatten())
            .and_then(|mut notes| notes.next().ok().flatten())
            .filter(|note| note.name() == NOTE_OWNER && note.n_type(BE).0 == NOTE_TYPE);
        let words = note.map(|note| note.desc().as_chunks().0).unwrap_or_default();
        match words.iter().map(|&word| u32::from_be_bytes(word)).collect::<Vec<_>>()[..] {
            [FORMAT_VERSION, role] if role == Role::Program as u32 => Ok(Some(Role::Program)),
            [FORMAT_VERSION, role] if role == Role::Fragment as u32 => Ok(Some(Role::Fragment)),
            [version, ..] if version != FORMAT_VERSION => Err(LoadError::WrongKind(format!(
                "this file has format version {version}, but only {FORMAT_VERSION} can be read; \
                 build it again"
            ))),
            _ => Err(corrupt("its version note is damaged")),
        }
    }

    fn segments(&self) -> Result<Vec<Segment>> {
        let mut headers: Vec<_> = (self.header.program_headers(BE, self.bytes).map_err(corrupt)?)
            .iter()
            .filter(|it| it.p_type(BE) == elf::PT_LOAD)
            .filter(|it| it.p_memsz(BE) > 0)
            .collect();
        if let Some(overlay) = headers.iter().find(|it| it.p_flags(BE).0 & PF_OVERLAY != 0) {
            return Err(LoadError::WrongKind(format!(
                "the segment at {:#x} is an overlay, and overlays are not supported; link the \
                 program without them",
                overlay.p_vaddr(BE)
            )));
        }
        headers.sort_by_key(|it| it.p_vaddr(BE));
        let mut segments: Vec<Segment> = Vec::new();
        for header in headers {
            let (address, size) = (header.p_vaddr(BE), header.p_memsz(BE));
            let bad = |what: &str| corrupt(format!("the segment at {address:#x} {what}"));
            if address.checked_add(size).is_none_or(|end| end > LOCAL_STORE_SIZE) {
                return Err(bad("does not fit the local store"));
            }
            if segments.last().is_some_and(|last| last.range().end > address) {
                return Err(bad("overlaps the one before"));
            }
            let bytes =
                header.data(BE, self.bytes).map_err(|()| bad("runs past the file's end"))?;
            let zeros = size.checked_sub(header.p_filesz(BE));
            let zeros = zeros.ok_or_else(|| bad("has more contents than room"))?;
            let writable = header.p_flags(BE).contains(elf::PF_W);
            segments.push(Segment { address, bytes: bytes.to_vec(), zeros, writable });
        }
        Ok(segments)
    }

    /// The executable sections or, in a file without sections, all that is not zero-filled.
    fn code(&self, segments: &[Segment]) -> Vec<Range<u32>> {
        let executable = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        let mut code: Vec<_> = (self.sections.iter())
            .filter(|section| section.sh_flags(BE).contains(executable))
            .map(|it| it.sh_addr(BE)..it.sh_addr(BE).saturating_add(it.sh_size(BE)))
            .collect();
        if self.sections.is_empty() {
            code.extend(segments.iter().map(|it| it.address..it.address + it.bytes.len() as u32));
        }
        code.sort_by_key(|range| range.start);
        code.dedup_by(|later, earlier| later.start < earlier.end);
        code
    }

    fn symbols(&self) -> Result<Vec<Symbol>> {
        let table = self.sections.symbols(BE, self.bytes, elf::SHT_SYMTAB).map_err(corrupt)?;
        let strings = self.sections.section(table.string_section()).ok();
        let strings = strings.and_then(|it| it.data(BE, self.bytes).ok()).unwrap_or_default();
        let wanted = table.iter().filter(|symbol| {
            matches!(symbol.st_type(), elf::STT_NOTYPE | elf::STT_FUNC | elf::STT_OBJECT)
                && !matches!(symbol.st_shndx(BE), elf::SHN_UNDEF | elf::SHN_ABS)
                && symbol.st_name(BE) != 0
                && symbol.st_value(BE) < LOCAL_STORE_SIZE
        });
        let mut symbols = Vec::new();
        for symbol in wanted.take(MOST_SYMBOLS) {
            let name = strings.get(symbol.st_name(BE) as usize..);
            let name =
                name.ok_or_else(|| corrupt("a symbol's name lies outside the string table"))?;
            let length = name.iter().take(LONGEST_NAME).take_while(|&&byte| byte != 0).count();
            let address = symbol.st_value(BE);
            symbols.push(Symbol {
                name: crate::demangle::name(&String::from_utf8_lossy(&name[..length])).into_owned(),
                address,
                size: symbol.st_size(BE).min(LOCAL_STORE_SIZE - address),
            });
        }
        symbols.sort_by_key(|symbol| symbol.address);
        Ok(symbols)
    }

    /// The relocations of loaded sections whose result depends on the load address.
    fn relocations(&self) -> Result<Option<Vec<LoadRelocation>>> {
        let table = self.sections.symbols(BE, self.bytes, elf::SHT_SYMTAB).map_err(corrupt)?;
        let mut found = None;
        let mut budget = self.bytes.len() / size_of::<elf::Rela32<BigEndian>>();
        for section in self.sections.iter() {
            let Some((entries, _)) = section.rela(BE, self.bytes).map_err(corrupt)? else {
                continue;
            };
            let patched = self.sections.section(section.info_link(BE)).map_err(corrupt)?;
            if !patched.sh_flags(BE).contains(elf::SHF_ALLOC) {
                continue;
            }
            budget =
                budget.checked_sub(entries.len()).ok_or_else(|| corrupt("relocations overlap"))?;
            let found = found.get_or_insert_with(Vec::new);
            for entry in entries {
                let Some(kind) = relocation_kind(entry)? else { continue };
                let symbol = match entry.r_sym(BE) as usize {
                    0 => None,
                    index => Some(table.symbol(SymbolIndex(index)).map_err(corrupt)?),
                };
                let moves = symbol
                    .is_some_and(|it| !matches!(it.st_shndx(BE), elf::SHN_UNDEF | elf::SHN_ABS));
                let base = symbol.map_or(0, |symbol| symbol.st_value(BE));
                if moves != kind.is_relative() {
                    let target = i64::from(base) + i64::from(entry.r_addend(BE));
                    let place = entry.r_offset(BE);
                    found.push(LoadRelocation { place, kind, target, target_moves: moves });
                }
            }
        }
        Ok(found)
    }
}
