//! `update_type.h` and `update_type.inc`: an update type's declaration, for its fragment.

use std::collections::BTreeSet;
use std::fmt::Write;

use spu_data::{DeclarationError, Declarations, SpuData, Type};

use crate::abi::POOL_TAGS;
use crate::guppys::{DRAWS, Guppy, SCHOOL};
use crate::outline::Outline;
use crate::slot::{Container, Slot};
use crate::update_type::{Access, UpdateType};
use crate::{arrays, lists, worklist};

pub(crate) fn declarations(update: &UpdateType) -> Declarations {
    let types = update.slots().map(Slot::value_type);
    let mut declarations = Declarations::new();
    for ty in types.chain(update.commands.iter().map(|command| &command.ty)) {
        declarations.add_type(ty.clone());
    }
    declarations
}

/// What the headers declare, of which `types` are the [`declarations`].
pub(crate) fn outlines(update: &UpdateType, types: &[Type]) -> Vec<Outline> {
    types.iter().map(Outline::of_type).chain([Outline::of_slots(update)]).collect()
}

/// The lines that include all that the type's fragment needs of the job system.
fn includes(update: &UpdateType) -> String {
    let headers = update.slots().filter_map(|slot| {
        Some(match slot.container()? {
            Container::Pool if *slot.value_type() == Guppy::describe() => "spu_guppy.h",
            Container::Pool => "spu_pool.h",
            Container::Table | Container::LargeTable | Container::Atomics => "spu_arrays.h",
            Container::List(_) => "spu_list.h",
            Container::Worklist => return None,
        })
    });
    let headers: BTreeSet<&str> = headers.chain(["spu_fragment.h"]).collect();
    headers.iter().map(|header| format!("#include <{header}>\n")).collect()
}

/// The C types that the fragment is given its large tables, atomics and lists as.
fn container_types(update: &UpdateType) -> String {
    let c_type = |slot: &Slot| match slot.container()? {
        Container::LargeTable => Some(arrays::large_table_c_type(&slot.name, slot.value_type())),
        Container::Atomics => Some(arrays::atomics_c_type(&slot.name, slot.value_type())),
        Container::List(access) => Some(lists::c_type(&slot.name, slot.value_type(), access)),
        Container::Pool | Container::Table | Container::Worklist => None,
    };
    // An editor's header may have several types' slots of one name.
    let mut names = BTreeSet::new();
    update.slots().filter(|slot| names.insert(&slot.name)).filter_map(c_type).collect()
}

/// Declares a pointer to what the update is given for a slot. `declarator` has the stars.
fn pointer(slot: &Slot, writable: bool, declarator: &str) -> String {
    let name = &slot.name;
    let declaration = match slot.container() {
        Some(Container::LargeTable) => format!("{name}_table_t {declarator}"),
        Some(Container::Atomics) => format!("{name}_atomics_t {declarator}"),
        Some(Container::List(_)) => format!("{name}_list_t {declarator}"),
        _ => slot.value_type().c_declaration(declarator),
    };
    if writable { declaration } else { format!("const {declaration}") }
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
    let declarations = declarations(update);
    let mut text = format!(".include \"spu_fragment.inc\"\n{}", declarations.assembly()?);
    for (name, value) in constants(update) {
        let _ = writeln!(text, ".equ {name}, {value}");
    }
    text.extend(outlines(update, &declarations.types()?).iter().map(Outline::assembly));
    Ok(text)
}

pub(crate) fn c(update: &UpdateType) -> Result<String, DeclarationError> {
    let declarations = declarations(update);
    let mut text = format!(
        "/* Generated from an update type that is declared in Rust. */\n\
         #ifndef UPDATE_TYPE_H\n#define UPDATE_TYPE_H\n\n{}\n{}{}\n",
        includes(update),
        declarations.c_header()?,
        container_types(update)
    );
    for (name, value) in constants(update) {
        let _ = writeln!(text, "#define {name} {value}u");
    }
    for command in &update.commands {
        let _ = write!(
            text,
            "\nstatic inline __attribute__((always_inline)) void send_{0}(const instance_t *self, {0} command) {{\n    \
             __SENDS(&command);\n    \
             self->gt->send_command(COMMAND_{0}, self->index, &command, sizeof command);\n}}\n",
            command.ty.name()
        );
    }
    text += &worklist::c_functions(update);
    text += &for_each_instance(update);
    text += "\n/* With these, a fragment is refused once Rust declares something else. */\n";
    text.extend(outlines(update, &declarations.types()?).iter().map(Outline::c));
    Ok(text + "\n#endif\n")
}

/// `STREAMS_OWN_SHAPES`, which `spu/own_streams.c` is built for.
pub(crate) fn stream_shapes(update: &UpdateType) -> String {
    let shape = |(number, (slot, access)): (usize, &(Slot, Access))| {
        let (size, align) = (slot.ty.size(), slot.ty.align());
        format!("SHAPE({number}, {size}, {align}, {}) ", *access as u32)
    };
    update.streams.iter().enumerate().map(shape).collect()
}

pub(crate) fn has_lists(update: &UpdateType) -> bool {
    update.slots().any(|slot| slot.list().is_some())
}

/// An argument of the update, after its comma. The compiler holds the parameter to its type and name.
fn named_argument(name: &str, argument: &str) -> String {
    format!(", NAMED_ARGUMENT_(\"{name}\", {argument})")
}

/// Pieces of the macros' C.
#[derive(Default)]
struct Pieces {
    /// Of the update of one instance, and of a batch.
    parameters: [String; 2],
    arguments: [String; 2],
    before: String,
    before_batch: String,
    after_batch: String,
    after: String,
}

impl Pieces {
    fn pass(&mut self, name: &str, parameter: &str, argument: &str) {
        for text in &mut self.parameters {
            *text += &format!(", {parameter}");
        }
        for text in &mut self.arguments {
            *text += &named_argument(name, argument);
        }
    }

    fn new(update: &UpdateType) -> Pieces {
        let is_pool = |slot: &Slot| slot.container() == Some(Container::Pool);
        let mut it = Pieces::default();
        let commons = update.commons.iter().enumerate();
        let is_passed =
            |slot: &Slot| !is_pool(slot) && slot.container() != Some(Container::Worklist);
        for (index, slot) in commons.clone().filter(|(_, slot)| is_passed(slot)) {
            let writable = update.combining.iter().any(|field| field.block == index);
            let mut data = format!("common_blocks[{index}].m_data");
            if slot.container() == Some(Container::Table) {
                data = format!("(void *)((array_info_t *){data})->m_address");
            }
            it.before += &format!(" \\\n        void *common{index}_ = __COMMON({data});");
            it.pass(
                &slot.name,
                &pointer(slot, writable, &format!("*{}", slot.name)),
                &format!("({})common{index}_", pointer(slot, writable, "*")),
            );
        }
        for (index, (slot, access)) in update.streams.iter().enumerate() {
            // A guppy is changed where it has landed, and leaves through its school's pool.
            let writable = access.writes() || update.is_school && index == 0;
            let mut elements = format!("batch_->elements[{index}]");
            if !has_lists(update) {
                elements = format!("(void **)__builtin_assume_aligned({elements}, 16)");
            }
            it.before_batch +=
                &format!(" \\\n            void **stream{index}_ = __COMMON({elements});");
            for (form, (stars, element)) in
                [("*", "[i_]"), ("*const *", "")].into_iter().enumerate()
            {
                it.parameters[form] +=
                    &format!(", {}", pointer(slot, writable, &format!("{stars}{}", slot.name)));
                let argument =
                    format!("({})stream{index}_{element}", pointer(slot, writable, stars));
                let is_fetched = u8::from(*access != Access::Write);
                let size = slot.ty.size();
                let argument = match form {
                    0 if slot.list().is_some() => format!("__INSTANCE({argument})"),
                    // The helper aligns such elements, whether their type asks for that or not.
                    0 if size.is_multiple_of(16) && slot.ty.align() < 16 => format!(
                        "({})__ELEMENT((qword (*)[{}])__builtin_assume_aligned(__INSTANCE({argument}), 16), i_, {is_fetched})",
                        pointer(slot, writable, stars),
                        size / 16
                    ),
                    0 => format!("__ELEMENT(__INSTANCE({argument}), i_, {is_fetched})"),
                    _ => argument,
                };
                it.arguments[form] += &named_argument(&slot.name, &argument);
            }
        }
        let pools = commons.filter(|(_, slot)| is_pool(slot));
        for ((index, Slot { name, .. }), tag) in pools.zip(POOL_TAGS.iter().cycle()) {
            it.before += &format!(
                " \\\n        pool_writer_t pool_{name}_; \\\n        \
                 taken_ += pool_begin(&pool_{name}_, (const atomic_pool_t *)common_blocks[{index}].m_data, work_buffer + taken_, buf_size - taken_, {tag});"
            );
            it.after_batch += &format!(" \\\n            pool_settle(&pool_{name}_);");
            it.after += &format!(" \\\n        pool_end(&pool_{name}_);");
            if !(update.is_school && name == DRAWS) {
                it.pass(name, &format!("pool_writer_t *{name}"), &format!("&pool_{name}_"));
            }
        }
        if update.is_school {
            it.after_batch += &format!(
                " \\\n            guppys_keep(&pool_{SCHOOL}_, &pool_{DRAWS}_, (Guppy *const *)stream0_, count_);"
            );
        }
        it
    }
}

/// The macros that make a fragment's entry out of the update of one instance, or of a batch.
fn for_each_instance(update: &UpdateType) -> String {
    let Pieces { parameters, arguments, before, before_batch, after_batch, after } =
        Pieces::new(update);
    let ([one_parameters, batch_parameters], [one, batch]) = (parameters, arguments);
    let (begin, batch_declaration, next_batch) = if has_lists(update) {
        (
            "ANY_STREAMS_BEGIN_",
            "list_batches_t *const batch_ = lists_begin(&batches_, info)",
            "lists_next(batch_)",
        )
    } else {
        (
            "OWN_STREAMS_BEGIN_",
            "stream_batches_t *const batch_ = &batches_",
            "OWN_STREAMS_NEXT_(batch_, gt)",
        )
    };
    // A pool's writer has an atomic update to make for each batch.
    let has_cheap_batches = u8::from(after_batch.is_empty());
    format!(
        r"
#ifdef __SPU_CC__
#define NAMED_ARGUMENT_ __builtin_named_argument
#else
#define NAMED_ARGUMENT_(name, argument) argument
#endif

#define FRAGMENT_OF_BATCHES_(has_cheap_batches, ...) \
    void fragment_main(FRAGMENT_PARAMETERS) {{ \
        stream_batches_t batches_; \
        u32 taken_ = 0;{before} \
        {begin}(&batches_, info, instance_streams, work_buffer + taken_, buf_size - taken_, tags, has_cheap_batches); \
        instance_t self_ = {{gt, __COMMON(info), __COMMON(instance_streams), 0, tags[3], batches_.spare, batches_.spare_size}}; \
        {batch_declaration}; \
        while ({next_batch}) {{ \
            const u32 count_ = batch_->count;{before_batch} \
            __VA_ARGS__;{after_batch} \
        }}{after} \
    }}

/* Defines the fragment's entry, which calls this for each instance and does all the DMA:

       void update(const instance_t *self{one_parameters}); */
#define FOR_EACH_INSTANCE(update) \
    FRAGMENT_OF_BATCHES_({has_cheap_batches}, for (u32 i_ = 0; i_ < count_; i_++, self_.index++) update(&self_{one}))

/* The same for up to STREAMS_BATCH_MAX instances at a time, so that it can prefetch for all of them:

       void update(const instance_t *self, u32 count{batch_parameters}); */
#define FOR_EACH_BATCH(update) FRAGMENT_OF_BATCHES_(0, update(&self_, count_{batch}); self_.index += count_)
"
    )
}
