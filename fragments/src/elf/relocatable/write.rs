//! Writes an object file.
//!
//! The object's section `n` is the file's section `n + 1`, and its start is symbol `n + 1`.

use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, elf};
use spu_asm::Object;
use spu_asm::object::{Binding, Definition, Section, SectionKind, Symbol, Target};

use super::extras;
use crate::elf::write::{
    BLANK_SYMBOL, ElfWriter, RelocationTable, section_header, symbol_type, write_section_table,
};
use crate::error::BuildError;

/// Each may have a section of relocations, and all must be numbered below `SHN_LORESERVE`.
const MOST_SECTIONS: usize = 32_000;

/// An object as an ELF file, which [`read_object`](super::read_object) and GNU's tools read.
pub fn write_object(object: &Object) -> Result<Vec<u8>, BuildError> {
    let fail = |reason: String| BuildError::Output(format!("{}: {reason}", object.source.name()));
    if object.sections.len() > MOST_SECTIONS {
        return Err(fail(format!("an object file can have at most {MOST_SECTIONS} sections")));
    }
    let section_names = object.sections.iter().map(|section| &section.name);
    let mut names = section_names.chain(object.symbols.iter().map(|symbol| &symbol.name));
    if let Some(name) = names.find(|name| name.contains('\0')) {
        return Err(fail(format!("the name {name:?} has a zero byte")));
    }
    let extras = extras::of(object).map_err(|error| fail(error.to_string()))?;
    write_file(object, &extras).map_err(|error| fail(error.to_string()))
}

fn write_file(object: &Object, extras: &[u8]) -> object::write::Result<Vec<u8>> {
    let relocated: Vec<(u32, &Section, String)> = (1..)
        .zip(&object.sections)
        .filter(|(_, section)| !section.relocations.is_empty())
        .map(|(index, section)| (index, section, format!(".rela{}", section.name)))
        .collect();
    let mut bytes = Vec::new();
    let mut writer = Writer::new_single_phase(Endianness::Big, false, &mut bytes);
    // `SHF_GNU_RETAIN` means something only under GNU's ABI.
    let retains = object.sections.iter().any(|section| section.retained);
    writer.write_file_header(&FileHeader {
        os_abi: if retains { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
        e_type: elf::ET_REL,
        e_machine: elf::EM_SPU,
        ..FileHeader::default()
    })?;

    let mut headers = write_sections(&mut writer, object);
    let name = writer.add_section_name(extras::SECTION.as_bytes());
    headers.push(SectionHeader {
        sh_name: writer.section_name_offset(Some(name)),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: elf::SHF_EXCLUDE,
        sh_offset: writer.offset(),
        sh_size: extras.len() as u64,
        sh_addralign: 1,
        ..SectionHeader::default()
    });
    writer.write(extras);
    let symbols = write_symbols(&mut writer, object);
    let mut tables = Vec::new();
    for (index, section, name) in &relocated {
        let name = writer.add_section_name(name.as_bytes());
        let offset = write_relocations(&mut writer, section, &symbols.numbers);
        tables.push(RelocationTable {
            name,
            section: *index,
            offset,
            count: section.relocations.len(),
        });
    }
    write_section_table(&mut writer, &headers, symbols.locals, &tables)?;

    let mut front = Vec::new();
    writer.write_file_header_to(&mut front)?;
    bytes[..front.len()].copy_from_slice(&front);
    Ok(bytes)
}

/// The section that holds a symbol, if it is common.
fn common_section(symbol: &Symbol) -> Option<usize> {
    match (symbol.binding, symbol.definition?) {
        (Binding::Common, Definition::Label { section, .. }) => Some(section),
        _ => None,
    }
}

fn write_sections<'a>(writer: &mut ElfWriter<'a>, object: &'a Object) -> Vec<SectionHeader> {
    let mut headers = Vec::new();
    for section in &object.sections {
        let mut header = SectionHeader {
            sh_offset: writer.write_align(16),
            sh_size: section.size.into(),
            sh_addralign: section.alignment.into(),
            ..section_header(writer, &section.name, section.kind)
        };
        if section.retained {
            header.sh_flags |= elf::SHF_GNU_RETAIN;
        }
        writer.write(&section.bytes);
        headers.push(header);
    }
    // In ELF a common symbol has no section. An empty one keeps its place among the others.
    for section in object.symbols.iter().filter_map(common_section) {
        headers[section].sh_size = 0;
    }
    headers
}

struct SymbolTable {
    /// The file's number for each of the object's symbols.
    numbers: Vec<u32>,
    /// How many symbols are local. They come first.
    locals: u32,
}

fn write_symbols<'a>(writer: &mut ElfWriter<'a>, object: &'a Object) -> SymbolTable {
    let sections = object.sections.len() as u32;
    writer.write_null_symbol();
    for index in 1..=sections {
        let st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION);
        writer.write_symbol(&Sym { section: Some(index), st_info, ..BLANK_SYMBOL });
    }
    let (locals, others): (Vec<usize>, Vec<usize>) = (0..object.symbols.len())
        .partition(|&index| object.symbols[index].binding == Binding::Local);
    let mut numbers = vec![0; object.symbols.len()];
    for &index in locals.iter().chain(&others) {
        let symbol = &object.symbols[index];
        let name = writer.add_string(symbol.name.as_bytes());
        let entry = Sym { st_name: writer.string_offset(Some(name)), ..entry(object, symbol) };
        numbers[index] = writer.write_symbol(&entry).0;
    }
    SymbolTable { numbers, locals: 1 + sections + locals.len() as u32 }
}

/// A symbol's entry in the table, but for its name.
fn entry(object: &Object, symbol: &Symbol) -> Sym {
    let binding = match symbol.binding {
        Binding::Local => elf::STB_LOCAL,
        Binding::Weak => elf::STB_WEAK,
        Binding::Common | Binding::Global => elf::STB_GLOBAL,
    };
    let typed = |kind| Sym {
        st_info: elf::SymbolInfo::new(binding, kind),
        st_size: symbol.size.into(),
        ..BLANK_SYMBOL
    };
    let word = |value: i64| u64::from(value as u32);
    match symbol.definition {
        None => typed(elf::STT_NOTYPE),
        Some(Definition::Constant(value)) => {
            Sym { st_shndx: elf::SHN_ABS, st_value: word(value), ..typed(elf::STT_NOTYPE) }
        }
        Some(Definition::Label { section, .. }) if symbol.binding == Binding::Common => Sym {
            st_shndx: elf::SHN_COMMON,
            st_value: object.sections[section].alignment.into(),
            ..typed(symbol_type(SectionKind::Zeros, symbol.size))
        },
        Some(Definition::Label { section, offset }) => Sym {
            section: Some(section as u32 + 1),
            st_value: word(offset),
            ..typed(symbol_type(object.sections[section].kind, symbol.size))
        },
    }
}

/// Gives their offset in the file.
fn write_relocations(writer: &mut ElfWriter, section: &Section, symbol_numbers: &[u32]) -> u64 {
    let offset = writer.write_align_relocation();
    for relocation in &section.relocations {
        let entry = Rel {
            r_offset: relocation.offset.into(),
            r_sym: match relocation.target {
                Target::Section(index) => index as u32 + 1,
                Target::Symbol(index) => symbol_numbers[index],
            },
            r_type: elf::RelocationType(relocation.kind as u32),
            r_addend: relocation.addend.into(),
        };
        writer.write_relocation(true, &entry);
    }
    offset
}
