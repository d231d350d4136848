//! Relocatable objects: against the assembly of `-S`, through ELF files, and from GNU's tools.

use std::fs;
use std::path::{Path, PathBuf};

use spu_fragments::{Archive, ArchiveMember, Build, BuildExt, OptLevel, read_object, write_object};

use crate::common::{shared, spu};
use crate::references::readelf;

const ASSEMBLY: &str = "
        .comm   shared, 20, 32
        .weak   absent
        .global f, LIMIT
        .set    LIMIT, -7
f:      ila     $3, table + 4
        ilhu    $4, shared@h
        iohl    $4, shared@l
        lqa     $5, own
        hbrr    1f, puts
1:      brsl    $lr, puts
        .data
table:  .long   absent, f, . - 8
        .bss
own:    .zero   16";

fn c_programs() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in ["tests/c/cases", "tests/kernels"] {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        paths.extend(entries.map(|entry| entry.unwrap().path()));
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    assert!(!paths.is_empty());
    paths
}

/// The only object of a build, as a file.
fn object_file(build: &Build) -> Vec<u8> {
    write_object(&build.objects().unwrap()[0]).unwrap()
}

fn from_file(bytes: &[u8]) -> Build {
    Build::new().object(read_object("a.o", bytes).unwrap())
}

#[test]
fn printed_assembly_has_the_code_and_data_of_the_object() {
    for path in c_programs() {
        let build = Build::new().file(&path);
        let printed = Build::new().source("a.s", build.assembly().unwrap());
        let [direct, assembled] = [build, printed].map(|build| {
            let sections = build.objects().unwrap().remove(0).sections.into_iter();
            let contents = sections.map(|section| {
                let relocations = section.relocations.iter();
                let relocations = relocations.map(|it| (it.offset, it.kind, it.target, it.addend));
                let relocations: Vec<_> = relocations.collect();
                (
                    section.name,
                    section.kind,
                    section.alignment,
                    section.size,
                    section.bytes,
                    relocations,
                )
            });
            contents.collect::<Vec<_>>()
        });
        assert!(direct == assembled, "{}", path.display());
    }
}

#[test]
fn an_object_read_back_links_to_the_same_image() {
    for (path, level) in c_programs().into_iter().zip([OptLevel::O0, OptLevel::O2].iter().cycle()) {
        let object = Build::new().file(&path).optimize(*level).objects().unwrap().remove(0);
        let read_back = from_file(&write_object(&object).unwrap()).program().unwrap();
        let direct = Build::new().object(object).program().unwrap();
        assert!(!direct.image().debug.lines.is_empty());
        assert!(read_back.image() == direct.image(), "{}", path.display());
    }
    let build = Build::new().source("a.s", ASSEMBLY);
    let [direct, read_back] = [&build, &from_file(&object_file(&build))]
        .map(|build| build.fragment().unwrap().load(0x1_0080).unwrap());
    assert_eq!(read_back.segments, direct.segments);
    assert_eq!(read_back.debug.symbols, direct.debug.symbols);
    assert_eq!(read_back.debug.lines, direct.debug.lines);
}

#[test]
fn readelf_reads_an_object() {
    let file = object_file(&Build::new().source("a.s", ASSEMBLY));
    let Some(text) = readelf(&file, &["--all"]) else { return };
    for part in [
        "big endian",
        "REL (Relocatable file)",
        "Machine: SPU",
        "R_SPU_ADDR18 00000000 table + 4",
        "R_SPU_ADDR16_HI",
        "R_SPU_REL16 00000000 puts + 0",
        "R_SPU_ADDR32 00000000 .data + 0",
        "00000020 20 OBJECT GLOBAL DEFAULT COM shared",
        "WEAK DEFAULT UND absent",
        "fffffff9 0 NOTYPE GLOBAL DEFAULT ABS LIMIT",
    ] {
        assert!(text.contains(part), "`{part}` is not in {text}");
    }
    let compiled = object_file(&Build::new().source("a.c", "int f(int x) { return x + 1; }"));
    assert!(readelf(&compiled, &["--all"]).unwrap().contains("FUNC GLOBAL DEFAULT 2 f"));
}

#[test]
fn an_object_from_gcc_links_beside_a_source() {
    let Some(folder) = shared("objects") else { return };
    let output = spu(&folder, &["run", "main.c", "scores.o"]);
    let expected = fs::read_to_string(folder.join("main.expected")).unwrap();
    assert!(output.status == 0 && output.stdout.starts_with(&expected), "{output:?}");
}

#[test]
fn the_command_links_objects_and_names_their_mistakes() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let main = "int other(void);\nint main(void) { return other(); }";
    let file = object_file(&Build::new().source("main.c", main));
    write("main.o", &file);
    write("cut.o", &file[..200]);
    write("other.c", b"int other(void) { return 0; }");
    assert_eq!(
        spu(folder.path(), &["build", "--program", "main.o", "other.c", "-o", "a.elf"]).status,
        0
    );
    assert_eq!(spu(folder.path(), &["run", "a.elf"]).status, 0);
    write("linked.o", &fs::read(folder.path().join("a.elf")).unwrap());
    for (arguments, complaint) in [
        (&["run", "main.o"][..], "it is used in main.c:2"),
        (&["run", "cut.o"], "cannot link cut.o: the ELF file is cut or corrupt"),
        (&["run", "linked.o"], "cannot link linked.o: this is linked already"),
        (&["build", "-S", "main.o"], "main.o is an object file"),
        (&["build", "--program", "main.o", "other.c", "-o", "main.o"], "main.o"),
    ] {
        let output = spu(folder.path(), arguments);
        assert!(output.status != 0 && output.stderr.contains(complaint), "{output:?}");
    }
    assert_eq!(fs::read(folder.path().join("main.o")).unwrap(), file);
}

#[test]
fn an_object_or_an_archive_that_is_cut_anywhere_is_refused() {
    let object = object_file(&Build::new().source("a.c", "int n = 1; int f(void) { return n; }"));
    let member = |name: &str| ArchiveMember { name: name.into(), bytes: object.clone() };
    let members = vec![member("a.o"), member("a_name_of_over_sixteen_letters.o")];
    let archive = Archive { members }.to_bytes();
    assert_eq!(Archive::from_bytes(&archive).unwrap().members[1].bytes, object);
    for length in 0..object.len() {
        assert!(read_object("a.o", &object[..length]).is_err(), "{length}");
    }
    // The first eight bytes are an empty archive, and the last may be padding.
    for length in (0..8).chain(9..archive.len() - 1) {
        assert!(Archive::from_bytes(&archive[..length]).is_err(), "{length}");
    }
}

#[test]
fn a_damaged_object_is_refused_or_linked_but_never_panics() {
    let source = "extern int n; int table[4] = {1}, n;\n\
                  static int pick(int i) { int j = i & 3; return table[j]; }\n\
                  int fragment_main(int i) { return pick(i) + n; }";
    let builds = [Build::new().source("a.c", source), Build::new().source("a.s", ASSEMBLY)];
    let mut random = fastrand::Rng::with_seed(1);
    for file in builds.iter().map(object_file) {
        let mut linked = 0;
        for _ in 0..3000 {
            let mut damaged = file.clone();
            let byte = &mut damaged[random.usize(..file.len())];
            *byte = [0, 0xFF, random.u8(b'0'..=b'9'), random.u8(..)][random.usize(..4)];
            if let Ok(object) = read_object("a.o", &damaged) {
                linked += usize::from(Build::new().object(object).fragment().is_ok());
            }
        }
        assert!((1..3000).contains(&linked), "{linked} were linked");
    }
}
