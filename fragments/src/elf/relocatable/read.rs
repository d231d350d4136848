//! Reads an object file, ours or another toolchain's, trusting nothing in it.

use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{BigEndian, SymbolIndex, elf};
use rustc_hash::FxHashMap;
use spu_asm::Object;
use spu_asm::object::{Binding, Definition, Relocation, Section, SectionKind, Symbol, Target};
use spu_isa::LOCAL_STORE_SIZE;

use super::extras;
use crate::elf::read::{BE, Header, Result, corrupt, relocation_kind, spu_header};
use crate::elf::{IDENT_SECTION, read_strings};
use crate::error::LoadError;

/// A sound file shares the ends of some names, but holds nothing like this many times its own size.
const MOST_GROWTH: usize = 16;

/// Reads an ELF object file. Messages call it `name`, unless it names its source.
pub fn read_object(name: &str, bytes: &[u8]) -> Result<Object> {
    let header = spu_header(bytes)?;
    if header.e_type(BE) != elf::ET_REL {
        return Err(LoadError::WrongKind("this is linked already, and not an object file".into()));
    }
    let table = header.sections(BE, bytes).map_err(corrupt)?;
    let mut reader = Reader {
        bytes,
        table,
        object: Object::named(name),
        sections: Vec::new(),
        placeholders: FxHashMap::default(),
        budget: bytes.len().saturating_mul(MOST_GROWTH),
    };
    reader.read_sections()?;
    let targets = reader.read_symbols()?;
    reader.read_relocations(&targets)?;
    if let Some((_, section)) = table.section_by_name(BE, extras::SECTION.as_bytes()) {
        extras::restore(&mut reader.object, section.data(BE, bytes).map_err(corrupt)?)?;
    }
    if let Some((_, section)) = table.section_by_name(BE, IDENT_SECTION.as_bytes()) {
        reader.object.idents.extend(read_strings(section.data(BE, bytes).map_err(corrupt)?));
    }
    Ok(reader.object)
}

/// The symbols that an object file defines for others, without reading the rest of it.
pub(crate) fn exported_symbols(bytes: &[u8]) -> Result<Vec<(String, Binding)>> {
    let sections = spu_header(bytes)?.sections(BE, bytes).map_err(corrupt)?;
    let table = sections.symbols(BE, bytes, elf::SHT_SYMTAB).map_err(corrupt)?;
    let exported = table.iter().filter(|it| !it.is_local() && !it.is_undefined(BE));
    let mut budget = bytes.len().saturating_mul(MOST_GROWTH);
    let describe = |entry| {
        let name = table.symbol_name(BE, entry).map_err(corrupt)?;
        charge(&mut budget, name.len())?;
        Ok((String::from_utf8_lossy(name).into_owned(), binding(entry)))
    };
    exported.map(describe).collect()
}

fn binding(entry: &elf::Sym32<BigEndian>) -> Binding {
    match entry.st_bind() {
        _ if entry.st_shndx(BE) == elf::SHN_COMMON => Binding::Common,
        elf::STB_LOCAL => Binding::Local,
        elf::STB_WEAK => Binding::Weak,
        _ => Binding::Global,
    }
}

fn charge(budget: &mut usize, bytes: usize) -> Result<()> {
    *budget = budget.checked_sub(bytes).ok_or_else(|| corrupt("its parts overlap"))?;
    Ok(())
}

struct Reader<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    object: Object,
    /// The object's index for each of the file's sections that is loaded.
    sections: Vec<Option<usize>>,
    /// The empty zero-filled sections by name, which may be waiting for a common symbol.
    placeholders: FxHashMap<String, usize>,
    /// How many more bytes may be copied out of the file.
    budget: usize,
}

impl<'a> Reader<'a> {
    fn charge(&mut self, bytes: usize) -> Result<()> {
        charge(&mut self.budget, bytes)
    }

    fn name(&mut self, found: object::Result<&[u8]>) -> Result<String> {
        let name = found.map_err(corrupt)?;
        self.charge(name.len())?;
        Ok(String::from_utf8_lossy(name).into_owned())
    }

    fn loaded(&self, index: object::SectionIndex) -> Result<Option<usize>> {
        let found = self.sections.get(index.0).copied();
        found.ok_or_else(|| corrupt(format!("there is no section {}", index.0)))
    }

    fn read_sections(&mut self) -> Result<()> {
        for header in self.table.iter() {
            if header.sh_type(BE) == elf::SHT_REL {
                return Err(corrupt(
                    "it has relocations without addends, which the SPU never uses",
                ));
            }
            let index = self.object.sections.len();
            let is_loaded = header.sh_flags(BE).contains(elf::SHF_ALLOC);
            self.sections.push(is_loaded.then_some(index));
            if is_loaded {
                let section = self.section(header)?;
                if section.kind == SectionKind::Zeros && section.size == 0 {
                    self.placeholders.insert(section.name.clone(), index);
                }
                self.object.sections.push(section);
            }
        }
        Ok(())
    }

    fn section(&mut self, header: &elf::SectionHeader32<BigEndian>) -> Result<Section> {
        let name = self.name(self.table.section_name(BE, header))?;
        let flags = header.sh_flags(BE);
        let kind = if header.sh_type(BE) == elf::SHT_NOBITS {
            SectionKind::Zeros
        } else if flags.contains(elf::SHF_EXECINSTR) {
            SectionKind::Code
        } else if flags.contains(elf::SHF_WRITE) {
            SectionKind::Data
        } else {
            SectionKind::ReadOnly
        };
        let contents = header.data(BE, self.bytes).map_err(corrupt)?;
        self.charge(contents.len())?;
        Ok(Section {
            alignment: alignment(header.sh_addralign(BE), &name)?,
            size: header.sh_size(BE),
            bytes: contents.to_vec(),
            retained: flags.contains(elf::SHF_GNU_RETAIN),
            ..Section::new(&name, kind)
        })
    }

    /// Gives what each of the file's symbols stands for, unless that is not loaded.
    fn read_symbols(&mut self) -> Result<Vec<Option<Target>>> {
        let table = self.table.symbols(BE, self.bytes, elf::SHT_SYMTAB).map_err(corrupt)?;
        table.enumerate().map(|(index, entry)| self.symbol(&table, index, entry)).collect()
    }

    fn symbol(
        &mut self,
        table: &SymbolTable<'a, Header>,
        index: SymbolIndex,
        entry: &elf::Sym32<BigEndian>,
    ) -> Result<Option<Target>> {
        let section = match table.symbol_section(BE, entry, index).map_err(corrupt)? {
            Some(section) => match self.loaded(section)? {
                None => return Ok(None),
                loaded => loaded,
            },
            None => None,
        };
        match entry.st_type() {
            elf::STT_SECTION => return Ok(section.map(Target::Section)),
            elf::STT_FILE => return Ok(None),
            _ => {}
        }
        let name = self.name(table.symbol_name(BE, entry))?;
        let size = entry.st_size(BE);
        let value = i64::from(entry.st_value(BE) as i32);
        let binding = binding(entry);
        let definition = match (section, entry.st_shndx(BE)) {
            (Some(section), _) => Some(Definition::Label { section, offset: value }),
            (None, elf::SHN_ABS) => Some(Definition::Constant(value)),
            (None, elf::SHN_COMMON) => {
                let section = self.common_section(&name, size, entry.st_value(BE))?;
                Some(Definition::Label { section, offset: 0 })
            }
            (None, _) if binding == Binding::Local => return Ok(None),
            (None, _) => None,
        };
        let symbols = &mut self.object.symbols;
        symbols.push(Symbol { size, ..Symbol::new(&name, definition, binding) });
        Ok(Some(Target::Symbol(symbols.len() - 1)))
    }

    fn common_section(&mut self, symbol: &str, size: u32, stated_alignment: u32) -> Result<usize> {
        let name = Section::name_for_common(symbol);
        let sections = &mut self.object.sections;
        let index = self.placeholders.remove(&name).unwrap_or_else(|| {
            sections.push(Section::new(&name, SectionKind::Zeros));
            sections.len() - 1
        });
        sections[index].size = size;
        sections[index].alignment = alignment(stated_alignment, symbol)?;
        Ok(index)
    }

    fn read_relocations(&mut self, targets: &[Option<Target>]) -> Result<()> {
        for header in self.table.iter() {
            let Some((entries, _)) = header.rela(BE, self.bytes).map_err(corrupt)? else {
                continue;
            };
            let Some(index) = self.loaded(header.info_link(BE))? else { continue };
            self.charge(size_of_val(entries))?;
            let section = &mut self.object.sections[index];
            for entry in entries {
                let Some(kind) = relocation_kind(entry)? else { continue };
                let offset = entry.r_offset(BE);
                let bad = |what: &str| {
                    corrupt(format!("the relocation at {offset:#x} of `{}` {what}", section.name))
                };
                if u64::from(offset) + 4 > section.bytes.len() as u64 {
                    return Err(bad("lies outside it"));
                }
                let target = match entry.r_sym(BE) as usize {
                    // With no symbol, the addend is the whole address.
                    0 => {
                        let (symbols, zero) = (&mut self.object.symbols, Definition::Constant(0));
                        symbols.push(Symbol::new("0", Some(zero), Binding::Local));
                        Some(Target::Symbol(symbols.len() - 1))
                    }
                    number => targets.get(number).copied().flatten(),
                };
                let target = target.ok_or_else(|| bad("refers to nothing that is loaded"))?;
                let addend = entry.r_addend(BE);
                section.relocations.push(Relocation { offset, kind, target, addend, line: None });
            }
        }
        Ok(())
    }
}

/// In ELF, 0 is no alignment.
fn alignment(stated: u32, owner: &str) -> Result<u32> {
    let alignment = stated.max(1);
    if alignment.is_power_of_two() && alignment <= LOCAL_STORE_SIZE {
        Ok(alignment)
    } else {
        Err(corrupt(format!("`{owner}` asks for an alignment of {stated}")))
    }
}
