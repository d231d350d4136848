//! The C that is generated for an SPU API: its two headers, and the entries that are not its own code.

use std::fmt::Write;

use spu_data::{DeclarationError, Declarations, Member};

use super::{ApiEntry, Body, SpuApi};
use crate::abi::FROM_API;
use crate::outline::Outline;

/// `R declarator(A a, B b)`.
fn signature(entry: &ApiEntry, declarator: &str) -> String {
    let parameter = |field: &Member| field.ty.c_declaration(field.name);
    let parameters: Vec<String> = entry.arguments.fields().iter().map(parameter).collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    entry.result.c_declaration(&format!("{declarator}({parameters})"))
}

fn header(
    name: &str,
    include: &str,
    types: &Declarations,
    body: &str,
) -> Result<String, DeclarationError> {
    Ok(format!(
        "/* Generated from an SPU API that is declared in Rust. */\n\
         #ifndef {name}_H\n#define {name}_H\n\n#include \"{include}\"\n\n{}\n{body}\n#endif\n",
        types.c_header()?
    ))
}

/// The types that callers pass and are given.
fn interface_types(api: &SpuApi) -> Declarations {
    let mut types = Declarations::new();
    for entry in &api.entries {
        for ty in entry.arguments.fields().iter().map(|field| &field.ty).chain([&entry.result]) {
            types.add_type(ty.clone());
        }
    }
    types
}

/// What `NAME_api.h` declares.
pub(super) fn outlines(api: &SpuApi) -> Result<Vec<Outline>, DeclarationError> {
    let entries = api.entries.iter().map(|entry| signature(entry, &entry.name));
    let types = interface_types(api).types()?;
    Ok(types.iter().map(Outline::of_type).chain([Outline::of_api(&api.name, entries)]).collect())
}

/// `NAME_api.h`, for callers.
pub(super) fn interface(api: &SpuApi) -> Result<String, DeclarationError> {
    let name = &api.name;
    let mut body = format!(
        "/* What gt->get_spu_api(\"{name}\") points to. */\ntypedef struct {name}_interface {{\n"
    );
    for entry in &api.entries {
        let _ = writeln!(body, "    {};", signature(entry, &format!("(*{})", entry.name)));
    }
    let _ = writeln!(body, "}} {name}_interface;");
    body += "\n/* With these, a fragment is refused once Rust declares something else. */\n";
    body.extend(outlines(api)?.iter().map(Outline::c));
    header(&format!("{name}_API"), "spu_fragment.h", &interface_types(api), &body)
}

/// `NAME_library.h`, for the API's own sources.
pub(super) fn library(api: &SpuApi) -> Result<String, DeclarationError> {
    let mut types = Declarations::new();
    let mut body = "extern global_funcs_t *gt;\n".to_owned();
    for (slot, _) in &api.commons {
        types.add_type(slot.ty.clone());
        let _ =
            writeln!(body, "extern const {};", slot.ty.c_declaration(&format!("*{}", slot.name)));
    }
    for command in &api.commands {
        types.add_type(command.ty.clone());
        let _ = writeln!(body, "void send_{0}({0} command);", command.ty.name());
    }
    body += "\n/* The library defines these. */\n";
    for entry in &api.entries {
        types.add_type(entry.arguments.clone()).add_type(entry.result.clone());
        if let Body::Code = entry.body {
            let _ = writeln!(body, "{};", signature(entry, &entry.name));
        }
    }
    header(&format!("{}_LIBRARY", api.name), &format!("{}_api.h", api.name), &types, &body)
}

/// The function table, what it leads to, and the fixup that `get_spu_api` calls. `number` is the API's
/// place among those published.
pub(super) fn source(api: &SpuApi, number: usize) -> String {
    let name = &api.name;
    let mut text = format!(
        "#include \"{name}_library.h\"\n#include \"job_system.h\"\n\nglobal_funcs_t *gt;\n\
         static inline void send_(u32 id, const void *command, u32 size, u32 caller) {{\n    \
         gt->send_command(id, {FROM_API}u | caller, command, size);\n}}\n"
    );
    for command in &api.commands {
        let ty = command.ty.name();
        let id = command.id;
        let _ = writeln!(
            text,
            "#define COMMAND_{ty} {id}u\n\
             void send_{ty}({ty} command) {{ send_({id}u, &command, sizeof command, __job_caller()); }}"
        );
    }
    let mut table = String::new();
    let mut fixups = String::new();
    for (index, entry) in api.entries.iter().enumerate() {
        let stub = stub_body(entry, number, index);
        let function = format!("{}{}", entry.name, if stub.is_some() { "_entry_" } else { "" });
        if let Some(body) = stub {
            let _ = writeln!(text, "static {} {{\n{body}}}", signature(entry, &function));
        }
        let _ = write!(table, "{function}, ");
    }
    for (index, (slot, _)) in api.commons.iter().enumerate() {
        let _ = writeln!(text, "const {};", slot.ty.c_declaration(&format!("*{}", slot.name)));
        let _ = writeln!(fixups, "    {} = blocks_[{index}].m_data;", slot.name);
    }
    text + &format!(
        "const void *__api_fixup(global_funcs_t *functions_, const common_blocks_t *blocks_) {{\n    \
         static const {name}_interface table_ = {{{table}}};\n    gt = functions_;\n{fixups}    return &table_;\n}}\n"
    )
}

/// The body of an entry that is not the API's own code.
fn stub_body(entry: &ApiEntry, api: usize, index: usize) -> Option<String> {
    let names: Vec<&str> = entry.arguments.fields().iter().map(|field| field.name).collect();
    let arguments = match names[..] {
        [] => "    u32 arguments_ = 0;\n".into(),
        _ => format!("    {} arguments_ = {{{}}};\n", entry.arguments.name(), names.join(", ")),
    };
    let send = |ty: &str, value: &str| {
        format!("send_(COMMAND_{ty}, &{value}, sizeof {value}, __job_caller());\n")
    };
    let sends = match &entry.body {
        Body::Code => return None,
        Body::Command => {
            return Some(arguments + "    " + &send(entry.arguments.name(), "arguments_"));
        }
        Body::Function { sends, .. } => sends.as_ref().map(|ty| ty.name()),
    };
    let (result, ending) = match entry.result.size() {
        0 => ("u32", ""),
        _ => (entry.result.name(), "    return result_;\n"),
    };
    Some(format!(
        "{arguments}    {result} result_;\n    {} command_;\n    \
         if (__job_call(JobCall_Function, {api}, {index}, &arguments_, &result_, &command_))\n        {}{ending}",
        sends.unwrap_or("u32"),
        sends.map_or("{}\n".into(), |ty| send(ty, "command_")),
    ))
}
