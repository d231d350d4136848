//! The PPU's side of a libspe2 program, ported call for call: each comment has the C that the Rust
//! under it replaces. Four SPEs count primes, and whichever reports gets the next range.
//!
//! `cargo run --example libspe2 -- [--trace FILE] [--debug]`

use std::error::Error;
use std::fs::File;

use spu_jobs::ppu::{Condition, Mailbox, SignalRegister, Stop, Work};
use spu_jobs::sim::Host;
use spu_jobs::{Build, Config, Debugger, Simulator, SpuData};

const SPES: usize = 4;
const LIMIT: u32 = 10_000;
const RANGE: u32 = 500;
const NO_MORE: u32 = u32::MAX;
const STOP_FOR_ORDERS: u16 = 0x10;

#[derive(Clone, SpuData)]
struct Control {
    length: u32,
    total: u32,
    padding: [u32; 2],
}

/// Gives the number of primes below [`LIMIT`], and the largest.
fn count_primes(simulator: &Simulator, host: &mut dyn Host) -> Result<(u32, u32), Box<dyn Error>> {
    // image = spe_image_open("primes.elf");  That would be `Program::open`.
    let program = Build::new().source("primes.c", include_str!("primes.c")).program()?;
    let image = program.image();
    let largest_address = image.debug.symbol("largest").ok_or("no such symbol")?.address;

    // static Control controls[SPES] __attribute__((aligned(128)));
    let control = Control { length: RANGE, total: 0, padding: [0; 2] };
    let mut controls = simulator.memory().alloc_from("controls", &vec![control; SPES])?;
    let argp: Vec<_> = (0..SPES).map(|i| controls.address(i)).collect();
    let mut ppu = simulator.process("primes", [controls.lend_mut()], host);

    let mut ranges = (0..LIMIT).step_by(RANGE as usize);
    let mut spes = Vec::new();
    for (i, argp) in argp.iter().enumerate() {
        // spe = spe_context_create(SPE_EVENTS_ENABLE, NULL);  spe_program_load(spe, image);
        let work = Work::shared("primes", image.clone());
        let spe = ppu.load(i, work.arguments([i as u64, argp.address().into(), 0]))?;
        // In a pthread of its own: spe_context_run(spe, &entry, 0, &controls[i], NULL, &info);
        ppu.start(spe)?;
        // spe_in_mbox_write(spe, &first, 1, SPE_MBOX_ALL_BLOCKING);
        ppu.write_mail(spe, &[ranges.next().unwrap_or(NO_MORE)])?;
        spes.push(spe);
    }

    // spe_event_handler_register(handler, &unit), with SPE_EVENT_OUT_INTR_MBOX for each;
    let events: Vec<_> = spes.iter().map(|&spe| Condition::Mail(spe, Mailbox::Interrupt)).collect();
    let mut count = 0;
    for _ in 0..LIMIT / RANGE {
        // spe_event_wait(handler, &event, 1, -1);
        let spe = spes[ppu.wait_any(&events, None)?.ok_or("it has no timeout")?];
        // spe_out_intr_mbox_read(event.spe, &word, 1, SPE_MBOX_ALL_BLOCKING);
        count += ppu.read_mail(spe, Mailbox::Interrupt)?;
        // spe_in_mbox_write(event.spe, &first, 1, SPE_MBOX_ALL_BLOCKING);
        ppu.write_mail(spe, &[ranges.next().unwrap_or(NO_MORE)])?;
    }

    let mut largest = 0;
    for (&spe, &argp) in spes.iter().zip(&argp) {
        // pthread_join(thread, &result);  spe_context_run has returned the stop's code.
        assert_eq!(ppu.wait(spe)?, Stop::Code(STOP_FOR_ORDERS));
        // *(unsigned *)((char *)spe_ls_area_get(spe) + largest_address)
        largest = ppu.get::<u32>(spe.local(largest_address))?.max(largest);
        // controls[i].total
        let has_found_any = ppu.get(argp)?.total > 0;
        // spe_signal_write(spe, SPE_SIG_NOTIFY_REG_1, has_found_any);
        ppu.write_signal(spe, SignalRegister::One, has_found_any.into())?;
        // spe_context_run(spe, &entry, 0, NULL, NULL, &info);
        ppu.start(spe)?;
        assert_eq!(ppu.wait(spe)?, Stop::Exited(0));
    }
    // spe_context_destroy(spe), for each.
    ppu.close()?;
    assert_eq!(controls.iter().map(|control| control.total).sum::<u32>(), count);
    Ok((count, largest))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut simulator = Simulator::new(Config::default().spus(SPES))?;
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--debug" => Debugger::new().attach(&mut simulator),
            "--trace" => simulator.start_trace(File::create(arguments.next().ok_or("no file")?)?),
            _ => return Err(format!("`{argument}` is not --trace or --debug").into()),
        }
    }
    let (count, largest) = count_primes(&simulator, &mut std::io::stdout())?;
    println!("{count} primes below {LIMIT}, up to {largest}, in {} cycles", simulator.cycles());
    Ok(simulator.finish_trace()?)
}

#[test]
fn it_counts_the_primes() {
    let simulator = Simulator::new(Config::default().spus(SPES)).unwrap();
    let mut text = Vec::new();
    assert_eq!(count_primes(&simulator, &mut text).unwrap(), (1229, 9973));
    assert_eq!(String::from_utf8(text).unwrap().lines().count(), SPES);
}
