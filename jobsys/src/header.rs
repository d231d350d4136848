//! `update_type.h` and `update_type.inc`: an update type's declaration, for its fragment.

use std::fmt::Write;

use spu_data::{DeclarationError, Declarations};

use crate::update_type::{Slot, UpdateType};

fn declarations(update: &UpdateType) -> Declarations {
    let slots = update.commons.iter().chain(update.streams.iter().map(|stream| &stream.0));
    let mut declarations = Declarations::new();
    for ty in slots.map(|slot| &slot.ty).chain(update.commands.iter().map(|command| &command.ty)) {
        declarations.add_type(ty.clone());
    }
    declarations
}

/// The numbers of the common blocks, streams and commands, by name.
fn constants(update: &UpdateType) -> impl Iterator<Item = (String, u32)> {
    let commons = update
        .commons
        .iter()
        .zip(0..)
        .map(|(slot, index)| (format!("COMMON_{}", slot.name), index));
    let streams = update
        .streams
        .iter()
        .zip(0..)
        .map(|((slot, _), index)| (format!("STREAM_{}", slot.name), index));
    let commands = update
        .commands
        .iter()
        .map(|command| (format!("COMMAND_{}", command.ty.name()), command.id));
    commons.chain(streams).chain(commands)
}

pub(crate) fn assembly(update: &UpdateType) -> Result<String, DeclarationError> {
    let mut text = format!(".include \"spu_fragment.inc\"\n{}", declarations(update).assembly()?);
    for (name, value) in constants(update) {
        let _ = writeln!(text, ".equ {name}, {value}");
    }
    Ok(text)
}

pub(crate) fn c(update: &UpdateType) -> Result<String, DeclarationError> {
    let mut text = format!(
        "/* Generated from an update type that is declared in Rust. */\n\
         #ifndef UPDATE_TYPE_H\n#define UPDATE_TYPE_H\n\n#include <spu_fragment.h>\n\n{}\n",
        declarations(update).c_header()?
    );
    for (name, value) in constants(update) {
        let _ = writeln!(text, "#define {name} {value}u");
    }
    for command in &update.commands {
        let _ = write!(
            text,
            "\nstatic inline __attribute__((always_inline)) void send_{0}(const instance_t *self, {0} command) {{\n    \
             self->gt->send_command(COMMAND_{0}, self->index, &command, sizeof command);\n}}\n",
            command.ty.name()
        );
    }
    Ok(text + &for_each_instance(update) + "\n#endif\n")
}

/// The macro that makes a fragment's entry out of the update of one instance.
fn for_each_instance(update: &UpdateType) -> String {
    let pointer = |slot: &Slot, writable: bool, name: &str| {
        format!(
            "{}{}",
            if writable { "" } else { "const " },
            slot.ty.c_declaration(&format!("*{name}"))
        )
    };
    let (mut parameters, mut locals, mut arguments) = (String::new(), String::new(), String::new());
    for (index, slot) in update.commons.iter().enumerate() {
        let _ = write!(parameters, ", {}", pointer(slot, false, &slot.name));
        let _ =
            write!(locals, " \\\n        void *common{index}_ = common_blocks[{index}].m_data;");
        let _ = write!(arguments, ", ({})common{index}_", pointer(slot, false, ""));
    }
    let mut tables = String::new();
    for (index, (slot, access)) in update.streams.iter().enumerate() {
        let _ = write!(parameters, ", {}", pointer(slot, access.writes(), &slot.name));
        let _ =
            write!(tables, " \\\n            void **stream{index}_ = batches_.elements[{index}];");
        let _ = write!(arguments, ", ({})stream{index}_[i_]", pointer(slot, access.writes(), ""));
    }
    format!(
        r"
/* Defines the fragment's entry, which calls this for each instance and does all the DMA:

       void update(const instance_t *self{parameters}); */
#define FOR_EACH_INSTANCE(update) \
    void fragment_main(FRAGMENT_PARAMETERS) {{ \
        stream_batches_t batches_;{locals} \
        streams_begin(&batches_, info, instance_streams, work_buffer, buf_size, tags); \
        instance_t self_ = {{gt, info, instance_streams, 0, tags[3], batches_.spare, batches_.spare_size}}; \
        while (streams_next(&batches_)) {{{tables} \
            for (u32 i_ = 0, count_ = batches_.count; i_ < count_; i_++, self_.index++) \
                update(&self_{arguments}); \
        }} \
    }}
"
    )
}
