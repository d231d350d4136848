//! The root of a Rust fragment's crate: an update type's declaration, and the loop over its instances.
//!
//! It is to Rust what `update_type.h` is to C. `spu_update::glue` has what it calls.

use std::fmt::Write;

use spu_data::{DeclarationError, Declarations, Kind, Type};
use spu_fragments::{Build, BuildExt, RustGlue, RustLibrary};

use crate::api::{ApiEntry, Library};
use crate::arrays::Cache;
use crate::error::Result;
use crate::header;
use crate::outline::Outline;
use crate::slot::{Container, Slot};
use crate::update_type::{Access, UpdateType, is_identifier};

const DATA: &str = "pub use spu_update::{Ea, Effect, Field, Flags, Handle, Hit, Movement, SpuData, SweptSphere, Word, glam, update};";

/// On an SPU it stands in for every crate that a game's data comes from.
static LIBRARY: RustLibrary = RustLibrary {
    name: "spu_update",
    stand_ins: &[
        ("spu_jobs", DATA),
        ("spu_jobsys", DATA),
        ("spu_data", DATA),
        ("glam", "pub use spu_update::glam::*;"),
    ],
    files: spu_update::SOURCES,
    macros: spu_update::MACROS,
};

/// Adds what makes a fragment of the update in a build's Rust source.
pub(crate) fn with_glue(update: &UpdateType, build: Build) -> Result<Build> {
    let function = build.entry_name().unwrap_or("update").to_owned();
    if !is_identifier(&function) {
        return Err(
            update.error(format!("its entry `{function}` must be the plain name of a function"))
        );
    }
    let parameters: Vec<Parameter> = parameters(update).collect::<Result<_>>()?;
    let list: String = parameters.iter().map(|it| format!(", {}", it.declaration)).collect();
    let help =
        format!("update type `{}` calls `pub fn {function}(cx: &Context{list})`", update.name);

    let undeclarable = |error: DeclarationError| update.error(error.to_string());
    let types = header::declarations(update).types().map_err(undeclarable)?;
    let outlines: String = header::outlines(update, &types).iter().map(Outline::assembly).collect();
    let entries = entries(update);
    let root = declared(types, &entries).map_err(undeclarable)? + &entry_point(update, &parameters);
    let calls = |build: Build, library: &Library| {
        build.library_source(format!("{}_calls.c", library.api.name), calls(library, &entries))
    };
    let build =
        update.apis.iter().map(|it| &**it).fold(build, calls).source("update_type.s", outlines);
    Ok(build.entry("fragment_main").rust_glue(RustGlue { library: &LIBRARY, function, root, help }))
}

/// One of the update's, after its context.
struct Parameter<'a> {
    slot: &'a Slot,
    /// As users would write it.
    declaration: String,
    /// The ways in which it may be taken, as an expression.
    forms: &'static str,
}

fn parameters(update: &UpdateType) -> impl Iterator<Item = Result<Parameter<'_>>> {
    let combines = |block| update.combining.iter().any(|field| field.block == block);
    let commons =
        update.commons.iter().enumerate().map(move |(block, slot)| (slot, combines(block)));
    let streams = update.streams.iter().map(|(slot, access)| (slot, access.writes()));
    commons.chain(streams).map(|(slot, is_writable)| {
        let ty = rust_name(slot.value_type());
        let (ty, forms) = match (slot.container(), is_writable) {
            (None, false) => (format!("&{ty}"), "SHARED"),
            (None, true) => (format!("&mut {ty}"), "SHARED | UNIQUE"),
            (Some(Container::List(_)), false) => (format!("&List<{ty}>"), "SHARED_LIST"),
            (Some(Container::List(_)), true) => {
                (format!("&mut List<{ty}>"), "SHARED_LIST | UNIQUE_LIST")
            }
            (Some(Container::Table), _) => (format!("&[{ty}]"), "SLICE"),
            (Some(Container::LargeTable), _) => (format!("&LargeTable<{ty}>"), "LARGE_TABLE"),
            (Some(Container::Atomics), _) => (format!("&Atomics<{ty}>"), "ATOMICS"),
            (Some(Container::Pool | Container::Worklist), _) => {
                let (name, ty) = (&slot.name, slot.type_name());
                return Err(update
                    .error(format!("`{name}` is a `{ty}`, which only a fragment in C can use")));
            }
        };
        Ok(Parameter { slot, declaration: format!("{}: {ty}", slot.name), forms })
    })
}

/// What Rust most likely calls a type, for a message.
fn rust_name(ty: &Type) -> String {
    match (ty.kind(), ty.name()) {
        (Kind::Array { element, len }, _) => format!("[{}; {len}]", rust_name(element)),
        (Kind::Address(target), _) => format!("Ea<{}>", rust_name(&target.describe())),
        (Kind::Vector, "vector float") if ty.field_bytes().contains(&false) => "Vec3A".into(),
        (Kind::Vector, "vector float") => "Vec4".into(),
        (Kind::Vector, name) => if name.contains("unsigned") { "UVec4" } else { "IVec4" }.into(),
        (Kind::Scalar, "void") => "()".into(),
        (Kind::Scalar, "_Bool") => "bool".into(),
        (Kind::Scalar, "float" | "double") => format!("f{}", 8 * ty.size()),
        (Kind::Scalar, name) => {
            format!("{}{}", if name.starts_with("unsigned") { 'u' } else { 'i' }, 8 * ty.size())
        }
        (_, name) => name.into(),
    }
}

/// An expression for the number that stands for a type.
fn kind(ty: &Type) -> String {
    match ty.kind() {
        Kind::Array { element, len } => format!("array_kind({}, {len})", kind(element)),
        _ => format!("kind({:?})", ty.name()),
    }
}

/// An entry that Rust can call, its API, and the C function that does so.
struct Callable<'a> {
    library: &'a Library,
    entry: &'a ApiEntry,
    symbol: String,
}

/// Rust knows an entry by its arguments, so those must be no other's, and no command of the type's own.
fn entries(update: &UpdateType) -> Vec<Callable<'_>> {
    let all =
        || update.apis.iter().flat_map(|it| it.api.entries.iter().map(move |entry| (&**it, entry)));
    let is_callable = |&(_, entry): &(_, &ApiEntry)| {
        let names = all()
            .map(|(_, it)| &it.arguments)
            .chain(update.commands.iter().map(|it| &it.ty))
            .map(Type::name);
        names.filter(|it| *it == entry.arguments.name()).count() == 1
    };
    let callable = |(number, (library, entry))| Callable {
        library,
        entry,
        symbol: format!("call_entry_{number}_"),
    };
    all().filter(is_callable).enumerate().map(callable).collect()
}

/// C that calls an API's entries with the fields of a struct. rustc would pass a field that is itself a struct
/// as PowerPC does.
fn calls(library: &Library, entries: &[Callable]) -> String {
    let name = &library.api.name;
    let mut text = format!("#include \"{name}_api.h\"\n");
    for Callable { entry, symbol, .. } in
        entries.iter().filter(|it| std::ptr::eq(it.library, library))
    {
        let fields = entry.arguments.fields().iter();
        let arguments: Vec<String> = fields
            .map(|it| format!("*({})(arguments_ + {})", it.ty.c_declaration("*"), it.offset))
            .collect();
        let result = (entry.result.size() > 0)
            .then(|| format!("*({})result_ = ", entry.result.c_declaration("*")));
        let _ = writeln!(
            text,
            "void {symbol}(const global_funcs_t *gt_, u8 *arguments_, void *result_) {{\n    \
             {}((const {name}_interface *)gt_->get_spu_api(\"{name}\"))->{}({});\n}}",
            result.unwrap_or_default(),
            entry.name,
            arguments.join(", ")
        );
    }
    text
}

/// `DECLARED`, which the derive holds each type against.
fn declared(mut types: Vec<Type>, entries: &[Callable]) -> Result<String, DeclarationError> {
    let (mut functions, mut table) = (String::new(), String::new());
    for Callable { entry: ApiEntry { arguments, result, .. }, symbol, .. } in entries {
        types.extend(
            Declarations::new().add_type(arguments.clone()).add_type(result.clone()).types()?,
        );
        let _ = writeln!(functions, "fn {symbol}(_: &Functions, _: *const u8, _: *mut u8);");
        let _ = writeln!(
            table,
            "Entry {{ arguments: {}, result: {}, call: {symbol} }},",
            kind(arguments),
            kind(result)
        );
    }
    let layouts: String = types.iter().map(layout).collect();
    Ok(format!(
        "const DECLARED: ::spu_update::glue::Declared = {{\nuse ::spu_update::glue::*;\n\
         unsafe extern \"C\" {{\n{functions}}}\nDeclared {{ layouts: &[\n{layouts}], entries: &[\n{table}] }}\n}};\n"
    ))
}

fn layout(ty: &Type) -> String {
    let (mut parts, mut shown) = (String::new(), Vec::new());
    for field in ty.fields() {
        let _ = write!(parts, "({:?}, {}, {}), ", field.name, field.offset, kind(&field.ty));
        shown.push(format!("{}: {}", field.name, rust_name(&field.ty)));
    }
    if let Kind::Enum { variants, .. } = ty.kind() {
        for variant in variants {
            let _ = write!(parts, "({:?}, {}, 0), ", variant.name, variant.value);
            shown.push(format!("{} = {}", variant.name, variant.value));
        }
    }
    let (name, size) = (ty.name(), ty.size());
    let complaint = format!(
        "the game was built with another `{name}`, of {size} bytes: {{ {} }}; build the game again",
        shown.join(", ")
    );
    format!(
        "Layout {{ name: {name:?}, size: {size}, parts: &[{parts}], complaint: {complaint:?} }},\n"
    )
}

/// Pieces of the entry's text.
#[derive(Default)]
struct Pieces {
    slots: String,
    before: String,
    before_batch: String,
    arguments: String,
}

impl Pieces {
    /// Gives the address of a common block, as an expression.
    fn common(&mut self, block: usize, slot: &Slot) -> String {
        let _ = writeln!(self.before, "let common{block} = common((*commons.add({block})).data);");
        if slot.container() != Some(Container::LargeTable) {
            return format!("common{block}");
        }
        let Cache { line_length, sets, .. } = Cache::of(slot.value_type());
        let _ = writeln!(
            self.before,
            "let mut table{block} = Cached {{ array: common{block}.cast(), line_length: {line_length}, sets: {sets} }};"
        );
        format!("(&raw mut table{block}).cast()")
    }

    /// The same for an element of a stream.
    fn element(&mut self, update: &UpdateType, stream: usize) -> String {
        let (slot, access) = &update.streams[stream];
        let elements = format!("(*batch).elements[{stream}]");
        let elements =
            if header::has_lists(update) { elements } else { format!("aligned({elements})") };
        let _ = writeln!(
            self.before_batch,
            "let stream{stream} = common({elements}).cast::<*mut u8>();"
        );
        let size = slot.ty.size();
        let address = format!("instance(*stream{stream}.add(i), {size})");
        let is_fetched = u8::from(*access != Access::Write);
        match () {
            _ if slot.list().is_some() => address,
            // The helper aligns such elements, whether their type asks for that or not.
            _ if size.is_multiple_of(16) => {
                format!("element(aligned({address}), i, {size}, 16, {is_fetched})")
            }
            _ => format!("element({address}, i, {size}, {}, {is_fetched})", slot.ty.align()),
        }
    }

    /// Two streams with the very same elements share a buffer, which two references cannot if one is `&mut`.
    fn keep_apart(&mut self, update: &UpdateType) {
        for (second, (slot, access)) in update.streams.iter().enumerate() {
            for (first, (other, other_access)) in update.streams[..second].iter().enumerate() {
                if slot.ty.size() == other.ty.size() && (access.writes() || other_access.writes()) {
                    let _ = writeln!(
                        self.before,
                        "if (*streams.add({first})).same_as == (*streams.add({second})).same_as {{ __spu_fail(c\"streams `{}` and `{}` \
                         have the very same elements, and Rust cannot have a second reference beside a `&mut`; make them one stream\".as_ptr()) }}",
                        other.name, slot.name
                    );
                }
            }
        }
    }
}

/// `fragment_main`, as `FOR_EACH_INSTANCE` has it.
fn entry_point(update: &UpdateType, parameters: &[Parameter]) -> String {
    let mut pieces = Pieces::default();
    pieces.keep_apart(update);
    for (number, Parameter { slot, declaration, forms }) in parameters.iter().enumerate() {
        let address = match number.checked_sub(update.commons.len()) {
            None => pieces.common(number, slot),
            Some(stream) => pieces.element(update, stream),
        };
        let complaint = format!("parameter {} of the update must be `{declaration}`", number + 2);
        let _ = writeln!(
            pieces.slots,
            "struct Slot{number};\nimpl Slot for Slot{number} {{ const KIND: u32 = {}; const FORMS: u32 = {forms}; \
             const COMPLAINT: &str = {complaint:?}; }}",
            kind(slot.value_type())
        );
        let _ = write!(pieces.arguments, ", argument::<Slot{number}, _>(&cx, {address})");
    }
    let Pieces { slots, before, before_batch, arguments } = pieces;
    let has_lists = header::has_lists(update);
    format!(
        r#"const _: () = {{
use ::spu_update::glue::*;
{slots}
#[unsafe(no_mangle)]
unsafe extern "C" fn fragment_main(
    functions: &'static Functions, info: *mut u8, commons: *const CommonBlock, streams: *const Stream,
    buffer: *mut u8, size: u32, tags: *const [u32; 4],
) {{ unsafe {{
    const HAS_OWN_HELPER: bool = cfg!(spu_speed) && !{has_lists};
    {before}
    let mut batches = ::core::mem::MaybeUninit::<Batches>::uninit();
    let batches = batches.as_mut_ptr().cast::<Batch>();
    if HAS_OWN_HELPER {{
        own_streams_begin_(batches, info, streams, buffer, size, tags, 1);
    }} else {{
        streams_begin(batches, info, streams, buffer, size, tags);
    }}
    let batch = if {has_lists} {{ lists_begin(batches, info) }} else {{ batches }};
    let (info, tag, mut index) = (common(info), (*tags)[3], 0_u32);
    while 0 != if HAS_OWN_HELPER {{ own_streams_next_(batch, functions) }} else if {has_lists} {{ lists_next(batch) }} else {{ streams_next(batch) }} {{
        let (count, mut i) = ((*batch).count, 0_usize);
        {before_batch}
        while i < count {{
            let cx = context(functions, info, tag, index);
            let (): () = crate::__function(&cx{arguments});
            (i, index) = (i.wrapping_add(1), index.wrapping_add(1));
        }}
    }}
}} }}
}};
"#
    )
}
