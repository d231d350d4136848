//! A front end that is not C's: it builds its program through `spu_codegen`'s public API alone.

use spu_codegen::ir::{
    Binary, Builder, Callee, Compare, Data, Definition, Emit, Home, Inlining, Line, Linkage,
    Memory, Module, Parameter, Relocation, Scalar, Signature, Symbol, Variable,
};
use spu_codegen::{Generated, OptLevel, Options, debug};
use spu_fragments::{Build, BuildExt};
use spu_source::{Loader, SourceFile};

use crate::references::readelf;
use crate::run;

const FILE: &str = "sums.toy";
const WORD: Parameter = Parameter::Scalar(Scalar::U32);
const LONG: Parameter = Parameter::Scalar(Scalar::U64);

fn line(number: u32) -> Line {
    Line { file: 0, number, scope: 0 }
}

fn define_data(module: &mut Module, name: &str, data: Data) -> Symbol {
    let symbol = module.declare(name, Linkage::Internal);
    module[symbol].definition = Definition::Data(data);
    symbol
}

fn constant(bytes: Vec<u8>) -> Data {
    Data { size: bytes.len() as u32, bytes, read_only: true, ..Data::default() }
}

/// `sum_of_squares(words, count)`, as a 64-bit integer. Its loop carries two values through slots.
fn define_sum_of_squares(module: &mut Module) -> Symbol {
    let signature = Signature { parameters: vec![WORD, WORD], returns: Some(LONG) };
    let (mut builder, arguments) = Builder::new(&signature, line(10));
    let total_slot = builder.new_slot(8, 8);
    let total = Memory::new(builder.slot_address(total_slot), 16);
    let index_slot = builder.new_slot(4, 4);
    let index = Memory::new(builder.slot_address(index_slot), 16);
    builder.clear(total, 8);
    builder.clear(index, 4);
    let [test, body, done] = [(); 3].map(|()| builder.new_block());
    builder.jump(test);

    builder.switch_to(test);
    let position = builder.load(Scalar::U32, index);
    let has_more = builder.compare(Compare::Lt, Scalar::U32, position, arguments[1]);
    builder.branch(has_more, body, done, None);

    builder.switch_to(body);
    builder.set_line(line(11));
    let four = builder.word(4);
    let offset = builder.binary(Binary::Mul, Scalar::U32, position, four);
    let address = builder.binary(Binary::Add, Scalar::U32, arguments[0], offset);
    let word = builder.load(Scalar::U32, Memory::new(address, 4));
    let long = builder.convert(Scalar::U32, Scalar::U64, word);
    let square = builder.binary(Binary::Mul, Scalar::U64, long, long);
    let before = builder.load(Scalar::U64, total);
    let after = builder.binary(Binary::Add, Scalar::U64, before, square);
    builder.store(Scalar::U64, total, after);
    let next = builder.offset(position, 1);
    builder.store(Scalar::U32, index, next);
    builder.jump(test);

    builder.switch_to(done);
    let result = builder.load(Scalar::U64, total);
    builder.ret(Some(result));

    let mut function = builder.finish(Inlining::Never);
    function.scopes[0].variables.push((0, Home::Slot(total_slot)));
    let symbol = module.declare("sum_of_squares", Linkage::External);
    module[symbol].definition = Definition::Function(Box::new(function));
    describe_sum_of_squares(module);
    symbol
}

fn describe_sum_of_squares(module: &mut Module) {
    let long = debug::TypeId(0);
    module.declarations.types = vec![
        debug::Type::Base { name: "u64".into(), size: 8, encoding: debug::Encoding::Unsigned },
        debug::Type::Function { result: Some(long), parameters: Vec::new(), variadic: false },
    ];
    module.declarations.functions.push(debug::Definition {
        name: "toy::sum_of_squares".into(),
        symbol: "sum_of_squares".into(),
        ty: debug::TypeId(1),
        external: true,
        file: FILE.into(),
        line: 10,
    });
    module.variables.push(Some(Variable { name: "running_total".into(), ty: long, line: 10 }));
}

/// `main` calls `sum_of_squares` through a table of pointers, divides by way of the runtime, prints
/// with the library's `printf`, and returns 7.
fn generate(level: OptLevel) -> Generated {
    let mut module = Module { files: vec![FILE.into()], ..Module::default() };
    let words = [3u32, 100_000, 4, 70_000, 12].map(u32::to_be_bytes).concat();
    let words = define_data(&mut module, "words", constant(words));
    let format = define_data(&mut module, "format", constant(b"%llu %llu\n\0".into()));
    let sum_of_squares = define_sum_of_squares(&mut module);
    let relocations = vec![
        Relocation { offset: 0, symbol: sum_of_squares, addend: 0 },
        Relocation { offset: 4, symbol: words, addend: 4 },
    ];
    let table = define_data(&mut module, "table", Data { size: 8, relocations, ..Data::default() });
    module[table].linkage = Linkage::External;
    let printf = module.declare("printf", Linkage::External);

    let signature = Signature { parameters: Vec::new(), returns: Some(WORD) };
    let (mut builder, _) = Builder::new(&signature, line(20));
    let first_entry = builder.address(table);
    let second_entry = builder.offset(first_entry, 4);
    let function = builder.load(Scalar::U32, Memory::new(first_entry, 4));
    let start = builder.load(Scalar::U32, Memory::new(second_entry, 4));
    let count = builder.word(4);
    let arguments = [(WORD, start), (WORD, count)];
    let sum = builder.call(Callee::Indirect(function), &arguments, Some(LONG)).unwrap();
    let divisor = builder.doubleword(1_000_003);
    let quotient = builder.binary(Binary::Div, Scalar::U64, sum, divisor);
    let arguments = [(WORD, builder.address(format)), (LONG, sum), (LONG, quotient)];
    builder.call(Callee::Direct(printf), &arguments, Some(WORD));
    let status = builder.word(7);
    builder.ret(Some(status));
    let main = module.declare("main", Linkage::External);
    module[main].definition = Definition::Function(Box::new(builder.finish(Inlining::Unspecified)));

    spu_codegen::generate(module, Options { level, ..Options::default() }).unwrap()
}

fn build(code: Generated) -> Build {
    Build::new().object(code.into_object(&SourceFile::new(FILE, ""), &mut Loader::new()).unwrap())
}

#[test]
fn functions_and_data_built_without_c_run_at_every_level() {
    let sum: u64 = [100_000u64, 4, 70_000, 12].iter().map(|word| word * word).sum();
    for level in [OptLevel::None, OptLevel::Size, OptLevel::Speed] {
        let run = run(build(generate(level)));
        assert_eq!(run.text, format!("{sum} {}\n", sum / 1_000_003), "at {level:?}");
        assert_eq!(run.result, Ok(7), "at {level:?}");
    }
}

#[test]
fn its_lines_and_declarations_reach_the_linked_file() {
    let program = build(generate(OptLevel::None)).program().unwrap();
    let debug = &program.image().debug;
    let start = debug.symbol("sum_of_squares").unwrap().address;
    assert_eq!(debug.line(start).unwrap().to_string(), "sums.toy:10");
    assert!(debug.lines.iter().any(|(_, line)| line.line == 11));
    let Some(text) = readelf(&program.to_elf(), &["--debug-dump=info"]) else { return };
    for part in ["toy::sum_of_squares", "running_total", "DW_OP_fbreg"] {
        assert!(text.contains(part), "`{part}` is not in {text}");
    }
}
