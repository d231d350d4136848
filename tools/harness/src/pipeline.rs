//! A listing with each instruction's pipe, pairing and stalls.

use std::path::PathBuf;

use anyhow::{Result, bail};
use spu_fragments::{Listing, disassemble};
use spu_isa::image::DebugInfo;
use spu_isa::{Class, Instruction, Opcode, Pipe, channel};
use spu_report::SourceText;
use spu_sim::CycleClass;
use spu_sim::schedule::{Code, Loop, Schedule, Slot, is_call, schedule};
use spu_source::printable;

use super::figures::count;
use super::simulation;

/// The file that gives sources an entry if they have none. Its code is not listed.
pub const STAND_IN: &str = "<entry>.s";

#[derive(clap::Args)]
#[expect(missing_docs, reason = "clap would show a comment as the command's")]
pub struct ListingArgs {
    /// List only this function, or the code from this label to the next
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// List the library's code too
    #[arg(long, conflicts_with = "function")]
    all: bool,
    /// Leave out the instructions, and give only the loops' totals
    #[arg(long)]
    loops: bool,
    /// Timing parameters in TOML; `spu machine` prints the defaults
    #[arg(long, value_name = "FILE")]
    machine: Option<PathBuf>,
}

/// The instructions and inner loops that `args` ask for.
pub fn render(listing: &Listing, args: &ListingArgs) -> Result<String> {
    let machine = simulation::machine(args.machine.as_deref())?;
    let debug = &listing.image().debug;
    for name in &args.function {
        check_function(listing, name)?;
    }
    let has_lines = listing.instructions().any(|(address, _)| debug.line(address).is_some());
    let is_shown = |address| match debug.line(address) {
        Some(line) if &*line.file == STAND_IN => false,
        _ if !args.function.is_empty() => {
            debug.symbol_at(address).is_some_and(|symbol| args.function.contains(&symbol.name))
        }
        line => args.all || !has_lines || line.is_some() || is_in_users_function(debug, address),
    };
    // The linker fills gaps with zeros, which are `stop` instructions.
    let is_listed =
        |address, word| is_shown(address) && (word != 0 || debug.line(address).is_some());
    if !listing.instructions().any(|(address, word)| is_listed(address, word)) {
        bail!("there are no instructions to time");
    }

    let decode = |(address, word)| Some((address, Instruction::decode(word)?));
    let code: Code = (listing.instructions().filter_map(decode))
        .filter(|(_, instruction)| instruction.opcode.class() != Class::Absent)
        .collect();
    let schedule = schedule(&code, &machine.pipeline);
    let mut text = String::new();
    if !args.loops {
        let source = SourceText::new(debug);
        let row = |address, word, comment: Option<String>| {
            is_listed(address, word).then(|| row(&code, &schedule, address, word, comment))
        };
        let rows = listing.render_with(|line| source.line(line), row);
        text = format!("  address  cycle  pipe    {:32} stalls\n{rows}\n", "instruction");
    }
    let loops: String = (schedule.loops.iter().filter(|it| is_shown(it.head)))
        .map(|it| describe_loop(it, debug))
        .collect();
    Ok(text + if loops.is_empty() { "no inner loops\n" } else { &loops })
}

fn check_function(listing: &Listing, name: &str) -> Result<()> {
    let symbols =
        listing.instructions().filter_map(|(address, _)| listing.image().debug.symbol_at(address));
    let mut names: Vec<&str> = symbols.map(|symbol| &*symbol.name).collect();
    names.dedup();
    if !names.contains(&name) {
        let tip = match spu_source::did_you_mean(name, names) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "one that is unused, or inlined everywhere, has no code of its own".into(),
        };
        bail!("there is no function `{name}`; {tip}");
    }
    Ok(())
}

/// Padding has no source line, but belongs to the function around it.
fn is_in_users_function(debug: &DebugInfo, address: u32) -> bool {
    debug.symbol_at(address).is_some_and(|symbol| debug.line(symbol.address).is_some())
}

fn row(
    code: &Code,
    schedule: &Schedule,
    address: u32,
    word: u32,
    comment: Option<String>,
) -> String {
    let text = disassemble(word);
    let (Some(instruction), Some(slot)) = (code.get(&address), schedule.slots.get(&address)) else {
        return format!("  {address:05x}{:19}{text}", "");
    };
    let in_loop = schedule.loops.iter().find(|it| (it.head..=it.branch).contains(&address));
    let bracket = match in_loop {
        Some(it) if it.head == address || it.branch == address => '+',
        Some(_) => '|',
        None => ' ',
    };
    let pipe = if instruction.opcode.class().pipe() == Pipe::Even { "even" } else { "odd" };
    let opens_pair = schedule.slots.get(&(address + 4)).is_some_and(|next| next.paired);
    let pair = if opens_pair || slot.paired { 'D' } else { ' ' };
    let mut notes = stalls(code, instruction, slot);
    notes.extend(comment.filter(|_| instruction.opcode.is_branch()).map(|it| format!("to {it}")));
    let cycle = slot.cycle;
    let notes = notes.join("; ");
    let row = format!("  {address:05x} {bracket} {cycle:6}  {pipe:4} {pair}  {text:32} {notes}");
    row.trim_end().into()
}

/// What holds the instruction up, and then what it holds up.
fn stalls(code: &Code, instruction: &Instruction, slot: &Slot) -> Vec<String> {
    let mut notes = Vec::new();
    let mut note = |cycles: u64, cause: &str| {
        notes.extend((cycles > 0).then(|| format!("+{cycles} {cause}")));
    };
    let dependency = match slot.operand {
        Some((register, producer)) => {
            let mnemonic = code.get(&producer).map_or("", |it| it.opcode.mnemonic());
            format!("waits for ${register} from {mnemonic} at {producer:05x}")
        }
        None => "waits for the multiply or conversion before it to leave the float unit".into(),
    };
    let double = slot.cycles[CycleClass::Double];
    let missed = slot.cycles_after - double;
    note(slot.cycles[CycleClass::Fetch], "out of instructions: the local store was too busy");
    note(slot.cycles[CycleClass::Dependency], &dependency);
    note(slot.cycles[CycleClass::Branch] - missed, "waits for its hint");
    note(slot.cycles[CycleClass::Channel], "retried: its channel was just used");
    note(double, "after it: double precision blocks both pipes");
    let is_sync = instruction.opcode == Opcode::Sync;
    note(
        missed,
        if is_sync { "after it: refetch" } else { "after it: taken with no hint in time" },
    );
    if let Some(cycles) = slot.other_way.filter(|&cycles| cycles > 0) {
        notes.push(format!("(+{cycles} if {})", if slot.taken { "not taken" } else { "taken" }));
    }
    if may_block(instruction) {
        notes.push("(and any wait on the channel)".into());
    } else if is_call(instruction) {
        notes.push("(and the call)".into());
    }
    notes
}

fn may_block(instruction: &Instruction) -> bool {
    use channel::{MFC_CMD, RD_EVENT_MASK, RD_MACH_STAT, RD_SRR0, RD_TAG_MASK};
    use channel::{WR_OUT_INTR_MBOX, WR_OUT_MBOX};
    let channel = instruction.imm as u8;
    match instruction.opcode {
        Opcode::Rdch => !matches!(channel, RD_TAG_MASK | RD_MACH_STAT | RD_SRR0 | RD_EVENT_MASK),
        Opcode::Wrch => matches!(channel, MFC_CMD | WR_OUT_MBOX | WR_OUT_INTR_MBOX),
        _ => false,
    }
}

fn describe_loop(it: &Loop, debug: &DebugInfo) -> String {
    let function = debug.symbol_at(it.head).map(|symbol| format!(" in {}", symbol.name));
    let line = debug.line(it.branch).map(|line| format!(" ({line})"));
    let classes: Vec<_> =
        it.cycles.ranked().iter().map(|(class, cycles)| format!("{cycles} {class}")).collect();
    let note =
        debug.checks.loops.iter().rfind(|note| (it.head..=it.branch).contains(&note.address));
    let pass = match note.map_or(1, |note| note.iterations) {
        ..=1 => "an iteration".into(),
        iterations => {
            let each = it.cycles.total() as f64 / f64::from(iterations);
            format!("for {iterations} iterations, {each:.1} each")
        }
    };
    let remarks = note.iter().flat_map(|note| &note.remarks);
    let remarks: String = remarks.map(|remark| format!("  {}\n", printable(remark))).collect();
    format!(
        "loop {:05x}-{:05x}{}{}: {} {pass}{}\n  {}; {} even and {} odd instructions need at least {}\n{remarks}",
        it.head,
        it.branch,
        function.unwrap_or_default(),
        line.unwrap_or_default(),
        count(it.cycles.total(), "cycle"),
        if it.calls { ", and its calls" } else { "" },
        classes.join(", "),
        it.even,
        it.odd,
        it.even.max(it.odd),
    )
}
