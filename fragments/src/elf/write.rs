//! Writes a linked fragment or program.

use std::collections::BTreeSet;

use object::write::StringId;
use object::write::elf::{
    FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer,
};
use object::{Endianness, elf};
use spu_asm::object::SectionKind;

use super::{
    CHECKS_SECTION, FOLDERS_SECTION, FORMAT_VERSION, IDENT_SECTION, NOTE_OWNER, NOTE_SECTION,
    NOTE_TYPE, SOURCES_SECTION, write_strings,
};
use crate::dwarf;
use crate::error::BuildError;
use crate::linker::{Linked, LinkedSymbol};
use crate::sources::Sources;

pub(super) type ElfWriter<'a> = Writer<'a, object::write::elf::SinglePhase>;

/// Where local-store address 0 lies in the file.
const MEMORY_OFFSET: u64 = 256;
const RELOCATION_SECTIONS: [&str; 3] = [".rela.text", ".rela.rodata", ".rela.data"];

pub(super) const BLANK_SYMBOL: Sym = Sym {
    section: None,
    st_name: 0,
    st_info: elf::SymbolInfo(0),
    st_other: elf::SymbolOther(0),
    st_shndx: elf::SHN_UNDEF,
    st_value: 0,
    st_size: 0,
};

/// The index of a loaded section, and also of the symbol for its start.
fn index_of(kind: SectionKind) -> u32 {
    kind as u32 + 1
}

pub(crate) fn write(linked: &Linked, sources: &Sources) -> Result<Vec<u8>, BuildError> {
    let mut debug = dwarf::write(linked, &sources.folder)
        .map_err(|error| BuildError::Output(error.to_string()))?;
    debug.push((SOURCES_SECTION, sources.to_section()));
    let idents: BTreeSet<&String> = linked.units.iter().flat_map(|it| &it.unit.idents).collect();
    if !idents.is_empty() {
        debug.push((IDENT_SECTION, write_strings(idents)));
    }
    if !sources.other_folders.is_empty() {
        debug.push((FOLDERS_SECTION, write_strings(&sources.other_folders)));
    }
    let checks = postcard::to_stdvec(&linked.checks);
    debug.push((CHECKS_SECTION, checks.map_err(|error| BuildError::Output(error.to_string()))?));
    write_file(linked, &debug).map_err(|error| BuildError::Output(error.to_string()))
}

fn write_file(linked: &Linked, debug: &[(&str, Vec<u8>)]) -> object::write::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new_single_phase(Endianness::Big, false, &mut bytes);
    writer.write_file_header(&FileHeader {
        e_type: elf::ET_EXEC,
        e_machine: elf::EM_SPU,
        e_entry: linked.entry.into(),
        ..FileHeader::default()
    })?;
    let segments = segments(linked);
    writer.write_program_headers_placeholder(segments.len() as u32);
    writer.pad_until(MEMORY_OFFSET);
    writer.write(&linked.memory);

    let mut headers =
        Vec::from(SectionKind::ALL.map(|kind| loaded_section(&mut writer, linked, kind)));
    let note = note(linked);
    let unloaded = debug.iter().map(|(name, contents)| (*name, elf::SHT_PROGBITS, contents));
    for (name, sh_type, contents) in
        [(NOTE_SECTION, elf::SHT_NOTE, &note)].into_iter().chain(unloaded)
    {
        let name = writer.add_section_name(name.as_bytes());
        headers.push(SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type,
            sh_offset: writer.write_align(4),
            sh_size: contents.len() as u64,
            sh_addralign: 4,
            ..SectionHeader::default()
        });
        writer.write(contents);
    }
    let locals = write_symbols(&mut writer, linked);
    let mut tables = Vec::new();
    for (kind, name) in SectionKind::ALL.into_iter().zip(RELOCATION_SECTIONS) {
        let (offset, count) = write_relocations(&mut writer, linked, kind);
        if count > 0 {
            let name = writer.add_section_name(name.as_bytes());
            tables.push(RelocationTable { name, section: index_of(kind), offset, count });
        }
    }
    write_section_table(&mut writer, &headers, locals, &tables)?;

    let mut front = Vec::new();
    writer.write_headers_to(&mut front, &segments)?;
    bytes[..front.len()].copy_from_slice(&front);
    Ok(bytes)
}

/// The relocations of one section, once they are written.
pub(super) struct RelocationTable {
    pub name: StringId,
    /// The index of the section that they apply to.
    pub section: u32,
    /// Where they are in the file.
    pub offset: u64,
    pub count: usize,
}

/// Ends a file with its string tables and its section headers, of which `headers` come first.
pub(super) fn write_section_table(
    writer: &mut ElfWriter,
    headers: &[SectionHeader],
    local_symbols: u32,
    relocations: &[RelocationTable],
) -> object::write::Result<()> {
    writer.write_strtab()?;
    writer.write_shstrtab()?;

    writer.write_null_section_header();
    for header in headers {
        writer.write_section_header(header);
    }
    writer.write_strtab_section_header();
    writer.write_symtab_section_header(local_symbols);
    let symtab = SectionIndex(headers.len() as u32 + 2);
    for &RelocationTable { name, section, offset, count } in relocations {
        writer.write_relocation_section_header(
            name,
            SectionIndex(section),
            symtab,
            offset,
            count,
            true,
        );
    }
    writer.write_shstrtab_section_header();
    Ok(())
}

fn segments(linked: &Linked) -> Vec<ProgramHeader> {
    let [code, read_only, data, zeros] = &linked.sections;
    let segment = |start: u32, stored_end: u32, end: u32, p_flags| ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags,
        p_offset: MEMORY_OFFSET + u64::from(start),
        p_vaddr: start.into(),
        p_paddr: start.into(),
        p_filesz: (stored_end - start).into(),
        p_memsz: (end - start).into(),
        p_align: linked.role.segment_alignment().into(),
    };
    let both = [
        segment(code.start, read_only.end, read_only.end, elf::PF_R | elf::PF_X),
        segment(data.start, data.end, zeros.end, elf::PF_R | elf::PF_W),
    ];
    both.into_iter().filter(|segment| segment.p_memsz > 0).collect()
}

fn loaded_section(writer: &mut ElfWriter, linked: &Linked, kind: SectionKind) -> SectionHeader {
    let range = &linked.sections[kind as usize];
    SectionHeader {
        sh_addr: range.start.into(),
        sh_offset: MEMORY_OFFSET + u64::from(range.start),
        sh_size: range.len() as u64,
        sh_addralign: 16,
        ..section_header(writer, kind.name(), kind)
    }
}

/// The name, type and flags of a loaded section.
pub(super) fn section_header<'a>(
    writer: &mut ElfWriter<'a>,
    name: &'a str,
    kind: SectionKind,
) -> SectionHeader {
    let name = writer.add_section_name(name.as_bytes());
    SectionHeader {
        sh_name: writer.section_name_offset(Some(name)),
        sh_type: if kind == SectionKind::Zeros { elf::SHT_NOBITS } else { elf::SHT_PROGBITS },
        sh_flags: match kind {
            SectionKind::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            SectionKind::ReadOnly => elf::SHF_ALLOC,
            SectionKind::Data | SectionKind::Zeros => elf::SHF_ALLOC | elf::SHF_WRITE,
        },
        ..SectionHeader::default()
    }
}

/// A symbol without a size is a bare label.
pub(super) fn symbol_type(section: SectionKind, size: u32) -> elf::SymbolType {
    match section {
        _ if size == 0 => elf::STT_NOTYPE,
        SectionKind::Code => elf::STT_FUNC,
        _ => elf::STT_OBJECT,
    }
}

fn note(linked: &Linked) -> Vec<u8> {
    let description = [FORMAT_VERSION, linked.role as u32].map(u32::to_be_bytes).concat();
    let header = [NOTE_OWNER.len() as u32 + 1, description.len() as u32, NOTE_TYPE];
    let mut note = header.map(u32::to_be_bytes).concat();
    note.extend(NOTE_OWNER);
    note.resize((note.len() + 1).next_multiple_of(4), 0);
    note.extend(description);
    note
}

/// Gives the number of local symbols, which come first.
fn write_symbols<'a>(writer: &mut ElfWriter<'a>, linked: &'a Linked) -> u32 {
    writer.write_null_symbol();
    for kind in SectionKind::ALL {
        writer.write_symbol(&Sym {
            section: Some(index_of(kind)),
            st_info: elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION),
            st_value: linked.sections[kind as usize].start.into(),
            ..BLANK_SYMBOL
        });
    }
    let (globals, locals): (Vec<_>, Vec<_>) = linked.symbols.iter().partition(|it| it.global);
    for &LinkedSymbol { symbol, section, global, .. } in locals.iter().chain(&globals) {
        let name = writer.add_string(symbol.name.as_bytes());
        let binding = if *global { elf::STB_GLOBAL } else { elf::STB_LOCAL };
        writer.write_symbol(&Sym {
            section: Some(index_of(*section)),
            st_name: writer.string_offset(Some(name)),
            st_info: elf::SymbolInfo::new(binding, symbol_type(*section, symbol.size)),
            st_value: symbol.address.into(),
            st_size: symbol.size.into(),
            ..BLANK_SYMBOL
        });
    }
    (1 + SectionKind::ALL.len() + locals.len()) as u32
}

/// Gives their offset in the file and their number. An address within the fragment is counted from
/// `.text`, and a fixed one from no symbol.
fn write_relocations(writer: &mut ElfWriter, linked: &Linked, kind: SectionKind) -> (u64, usize) {
    let range = &linked.sections[kind as usize];
    let relocations = || linked.relocations.iter().filter(|it| range.contains(&it.place));
    let offset = writer.write_align_relocation();
    for relocation in relocations() {
        let code = SectionKind::Code;
        let (r_sym, base) = match relocation.target_moves {
            true => (index_of(code), linked.sections[code as usize].start),
            false => (0, 0),
        };
        let rel = Rel {
            r_offset: relocation.place.into(),
            r_sym,
            r_type: elf::RelocationType(relocation.kind as u32),
            r_addend: (relocation.target as i32).wrapping_sub_unsigned(base).into(),
        };
        writer.write_relocation(true, &rel);
    }
    (offset, relocations().count())
}
