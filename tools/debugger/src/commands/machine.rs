//! The topics of `info` that are the hardware's: registers, SPUs, the MFC and main memory.

use std::collections::BTreeMap;

use spu_isa::Quad;
use spu_sim::Permission;
use spu_sim::debug::{MfcCommand, Phase, Piece};

use crate::Result;
use crate::expression::{Format, register_number};
use crate::stop::Stop;
use crate::symbols::types::Space;

/// The most elements of a DMA list that are shown.
const MOST_PIECES: usize = 8;
const SPECIAL_REGISTERS: [&str; 3] = ["pc", "srr0", "fpscr"];

pub fn registers(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let (format, list) = Format::split(argument)?;
    let mut names = Vec::new();
    for word in list.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
        let word = word.replace('$', "");
        let (first, last) = word.split_once('-').unwrap_or((&word, &word));
        match (register_number(first), register_number(last)) {
            (Some(first), Some(last)) if first <= last => {
                names.extend((first..=last).map(|it| it.to_string()))
            }
            _ if SPECIAL_REGISTERS.contains(&&*word) => names.push(word),
            _ => {
                return Err(format!(
                    "there is no register `{word}`; there are 0 to 127, lr, sp, pc, srr0 and fpscr"
                ));
            }
        }
    }
    if names.is_empty() {
        stop.thread()?;
        let used = (0..128).filter(|&number| stop.register(number) != Ok(Quad::ZERO));
        names.extend(used.map(|number| number.to_string()));
        names.extend(stop.frame().ok().map(|_| "pc".into()));
    }
    show_registers(stop, &names, format)
}

pub fn all_registers(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    stop.frame()?;
    let names =
        (0..128).map(|number| number.to_string()).chain(SPECIAL_REGISTERS.map(String::from));
    show_registers(stop, &names.collect::<Vec<_>>(), Format::split(argument)?.0)
}

fn show_registers(stop: &mut Stop<'_, '_>, names: &[String], format: Format) -> Result<()> {
    for name in names {
        let value = stop.value_of(&format!("${name}"))?;
        let text = stop.text(
            &value,
            if name == "pc" || name == "srr0" { Format::default() } else { format },
        )?;
        stop.say(format!("${name:<5} {text}"));
    }
    Ok(())
}

pub fn spus(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    for spu in 0..stop.cell.spu_count() {
        let mark = if stop.spu == Some(spu) { '*' } else { ' ' };
        let Some(title) = stop.engine.thread(spu).map(|thread| thread.title()) else {
            stop.say(format!("{mark} SPU {spu}: running nothing"));
            continue;
        };
        let mut other = Stop::new(stop.engine, stop.cell, Some(spu));
        let place = match other.frame() {
            Ok(frame) => other.place(frame.pc),
            Err(_) => "ended".into(),
        };
        let line =
            other.frame().ok().and_then(|frame| frame.line.as_ref()).map(ToString::to_string);
        let cycle = other.cell.cycle(spu);
        other.say(format!("{mark} {title}; cycle {cycle}; {}", line.unwrap_or(place)));
    }
    Ok(())
}

fn pending(stop: &mut Stop<'_, '_>) -> Result<Vec<MfcCommand>> {
    let spu = stop.thread()?.spu;
    Ok(stop.cell.transfers(spu))
}

fn size(transfer: &MfcCommand) -> u32 {
    transfer.pieces.iter().map(|piece| piece.size).sum()
}

pub fn transfers(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    let transfers = pending(stop)?;
    if transfers.is_empty() {
        stop.say("No transfers in flight");
    }
    let now = stop.thread().map(|thread| thread.spu).map(|spu| stop.cell.cycle(spu))?;
    for transfer in &transfers {
        let state = match transfer.phase {
            Phase::Unqueued => "waiting for room in the queue".into(),
            Phase::Ordered => "behind a fence or barrier".into(),
            Phase::Moving => "moving".into(),
            Phase::Stalled => "stalled until it is acknowledged".into(),
            Phase::Landing(cycle) if cycle > now => format!("complete in {} cycles", cycle - now),
            Phase::Landing(_) | Phase::Done => "complete, but not waited for".into(),
        };
        let tag = transfer.tag.map_or("atomic".into(), |tag| format!("tag {tag}"));
        let name = transfer.name;
        let place = stop.place(transfer.pc);
        stop.say(format!("{tag}: {name} of {} bytes, issued at {place}; {state}", size(transfer)));
        for &Piece { ls, ea, size } in transfer.pieces.iter().take(MOST_PIECES) {
            let ls = stop.address_text(Space::Local, ls);
            let ea = stop.address_text(Space::Main, ea);
            let (from, to) = if transfer.is_get { (ea, ls) } else { (ls, ea) };
            let size =
                if transfer.pieces.len() > 1 { format!("{size} bytes ") } else { String::new() };
            stop.say(format!("    {size}from {from} to {to}"));
        }
        if transfer.pieces.len() > MOST_PIECES {
            stop.say(format!("    ({} more)", transfer.pieces.len() - MOST_PIECES));
        }
    }
    Ok(())
}

pub fn tags(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    let mut tags: BTreeMap<u8, (usize, u32)> = BTreeMap::new();
    for transfer in pending(stop)? {
        if let Some((count, bytes)) = transfer.tag.map(|tag| tags.entry(tag).or_default()) {
            *count += 1;
            *bytes = bytes.saturating_add(size(&transfer));
        }
    }
    let mask = stop.thread().map(|thread| thread.spu).map(|spu| stop.cell.tag_mask(spu))?;
    let busy = tags.keys().fold(0u32, |busy, tag| busy | 1 << tag);
    stop.say(format!("tag mask {mask:#010x}; in flight {busy:#010x}"));
    for (tag, (count, bytes)) in tags {
        let noun = if count == 1 { "transfer" } else { "transfers" };
        stop.say(format!("tag {tag}: {count} {noun}, {bytes} bytes"));
    }
    Ok(())
}

pub fn buffers(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    let buffers = stop.cell.allocations();
    if buffers.is_empty() {
        stop.say("No buffers");
    }
    for buffer in buffers {
        let permission = match buffer.permission {
            None => "not lent",
            Some(Permission::Read) => "read-only",
            Some(Permission::Write) => "writable",
            Some(_) => "atomic",
        };
        stop.say(format!(
            "{:#010x} {:>10} bytes  {permission:9}  {}",
            buffer.address, buffer.size, buffer.name
        ));
    }
    Ok(())
}

pub fn output(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    let text = String::from_utf8_lossy(stop.cell.printed(stop.thread()?.spu)).into_owned();
    stop.say(if text.is_empty() { "No text is held back" } else { text.trim_end_matches('\n') });
    Ok(())
}
