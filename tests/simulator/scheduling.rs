//! The machine interface, as a scheduler of a user's own meets it.

use spu_jobs::sim::{Event, Grant, Mailbox, RunError, Ticket, Until, Work};
use spu_jobs::{Buffer, Build, Config, Fault, FaultKind, Simulator};

use crate::program_text;

const READ: &str = "dma(get, a, ea, 16, 0); wait(0);";
const WRITE: &str = "dma(put, a, ea, 16, 0); wait(0);";

/// Work that runs `body` with `ea` at the start of `buffer`.
fn work(kind: fn(&'static str, spu_jobs::sim::Image) -> Work, body: &str, ea: u32) -> Work {
    let program = Build::new().source("test.c", program_text(body)).program().unwrap();
    kind("test", program.image().clone()).argument_u64(0).argument_u64(ea.into())
}

fn machine(threads: usize) -> Simulator {
    Simulator::new(Config::default().spus(3).threads(threads).profile(true)).unwrap()
}

fn words(simulator: &Simulator) -> (Buffer<u32>, u32) {
    let buffer = simulator.memory().alloc::<u32>("words", 64).unwrap();
    let address = buffer.address(0).address();
    (buffer, address)
}

fn start(simulator: &Simulator, grant: &Grant<'_>, work: Work) -> Ticket {
    let ticket = grant.prepare(work).unwrap();
    simulator.start(ticket, simulator.free_spu().unwrap()).unwrap();
    ticket
}

/// Runs until that work has ended, and gives what was printed meanwhile.
fn run_to_end(simulator: &Simulator, awaited: Ticket) -> String {
    let mut printed = Vec::new();
    loop {
        match simulator.run_until(Until::Event) {
            Event::Ended { ticket, .. } if ticket == awaited => break,
            Event::Printed { text, .. } => printed.extend(text),
            Event::Faulted { fault, .. } => panic!("{fault}"),
            Event::Idle => panic!("the work never ended"),
            _ => {}
        }
    }
    String::from_utf8(printed).unwrap()
}

fn finish(simulator: &Simulator, grant: Grant<'_>) -> Result<u64, Box<Fault>> {
    while !grant.is_finished() {
        simulator.run_until(Until::Event);
    }
    match grant.close() {
        Ok(closed) => Ok(closed.cycles),
        Err(RunError::Fault(fault)) => Err(fault),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn the_ppu_orders_shared_work_by_mail_and_by_starting_it() {
    let first = format!("{WRITE} spu_write_out_mbox(1); spin(9000);");
    let hasty = "dma(put, a, ea, 16, 0); spu_write_out_mbox(1); spin(9000);".to_owned();
    let second = format!("spu_read_in_mbox(); spin(500); {WRITE}");
    for (first, hears_first, starts_late, is_race) in [
        (&first, true, false, false),
        (&first, true, true, false),
        (&first, false, false, true),
        (&hasty, true, false, true),
    ] {
        let simulator = machine(1);
        let (mut buffer, ea) = words(&simulator);
        let grant = simulator.grant("pair", [buffer.lend_mut()]);
        start(&simulator, &grant, work(Work::shared, first, ea));
        let start_second = || start(&simulator, &grant, work(Work::shared, &second, ea));
        let early = (!starts_late).then(start_second);
        if hears_first {
            assert!(matches!(simulator.run_until(Until::Event), Event::Mail { .. }));
        }
        simulator.send_mail(early.unwrap_or_else(start_second), &[1]).unwrap();
        let fault = finish(&simulator, grant).err().map(|fault| fault.kind);
        assert_eq!(fault, is_race.then_some(FaultKind::DmaRace));
    }

    // Work that has ended has nothing in flight, whichever SPU is used next.
    let simulator = machine(1);
    let (mut buffer, ea) = words(&simulator);
    let grant = simulator.grant("chain", [buffer.lend_mut()]);
    let put = work(Work::shared, "dma(put, a, ea, 16, 0);", ea);
    for spu in [0, 1, 0, 2, 1] {
        let ticket = grant.prepare(put.clone()).unwrap();
        simulator.start(ticket, spu).unwrap();
        run_to_end(&simulator, ticket);
    }
    // What those knew says nothing of the next two.
    for _ in 0..2 {
        start(&simulator, &grant, put.clone());
    }
    assert_eq!(finish(&simulator, grant).unwrap_err().kind, FaultKind::DmaRace);
}

#[test]
fn isolated_work_sees_what_was_committed_before_it_was_prepared() {
    for (commits, threads) in [(true, 1), (true, 3), (false, 1), (false, 3)] {
        let simulator = machine(threads);
        let (mut buffer, ea) = words(&simulator);
        let add = work(Work::isolated, &format!("{READ} printf(\"%d\", a[0]++); {WRITE}"), ea);
        let grant = simulator.grant("chain", [buffer.lend_mut()]);
        let mut seen = String::new();
        for _ in 0..3 {
            let ticket = start(&simulator, &grant, add.clone());
            seen += &run_to_end(&simulator, ticket);
            if commits {
                simulator.commit(ticket).unwrap();
            }
        }
        let result = finish(&simulator, grant).map_err(|fault| fault.kind);
        if commits {
            assert_eq!((&*seen, buffer.get(0)), ("012", 3));
            // A chain gains little from instant DMA, however many SPUs are idle beside it.
            let verdict = simulator.profile().unwrap().verdict;
            assert!(2 * verdict.cycles_without_dma_wait > verdict.cycles / 2, "{verdict:?}");
        } else {
            assert_eq!((&*seen, result, buffer.get(0)), ("000", Err(FaultKind::DmaRace), 0));
        }
    }
}

#[test]
fn work_that_was_prepared_before_a_commit_races_with_it() {
    let simulator = machine(2);
    let (mut buffer, ea) = words(&simulator);
    let grant = simulator.grant("early", [buffer.lend_mut()]);
    let reader = grant.prepare(work(Work::isolated, &format!("{READ} printf(\"%d\", a[0]);"), ea));
    let writer = start(&simulator, &grant, work(Work::isolated, &format!("a[0] = 7; {WRITE}"), ea));
    run_to_end(&simulator, writer);
    simulator.commit(writer).unwrap();
    let other = start(&simulator, &grant, work(Work::isolated, "", ea));
    run_to_end(&simulator, other);
    let reader = reader.unwrap();
    simulator.start(reader, 2).unwrap();
    assert_eq!(run_to_end(&simulator, reader), "0");
    assert_eq!(finish(&simulator, grant).unwrap_err().kind, FaultKind::DmaRace);
    assert_eq!(buffer.get(0), 0);
}

#[test]
fn the_ppu_relays_mail_between_two_images_while_isolated_work_runs_beside_them() {
    let simulator = machine(2);
    let (mut buffer, ea) = words(&simulator);
    let threads = simulator.grant("threads", []);
    let receiver = start(&simulator, &threads, work(Work::shared, "return spu_read_in_mbox();", 0));
    start(&simulator, &threads, work(Work::shared, "spin(999); spu_write_out_mbox(41);", 0));
    let jobs = simulator.grant("jobs", [buffer.lend_mut()]);
    start(&simulator, &jobs, work(Work::isolated, &format!("a[0] = 5; {WRITE}"), ea));
    while !threads.is_finished() {
        if let Event::Mail { ticket, mailbox, word, .. } = simulator.run_until(Until::Event) {
            assert_eq!(mailbox, Mailbox::Plain);
            simulator.collect_mail(ticket, mailbox).unwrap();
            simulator.send_mail(receiver, &[word + 1]).unwrap();
        }
    }
    assert_eq!(threads.close().unwrap().status, 42);
    finish(&simulator, jobs).unwrap();
    assert_eq!(buffer.get(0), 5);
}

#[test]
fn waiting_for_mail_is_a_deadlock_only_once_the_ppu_waits_for_ever() {
    for wait in ["spu_read_in_mbox();", "while (!spu_stat_in_mbox()) {}"] {
        for sends in [true, false] {
            let simulator = machine(1);
            let grant = simulator.grant("thread", []);
            let ticket = start(&simulator, &grant, work(Work::shared, wait, 0));
            assert!(matches!(simulator.run_until(Until::Cycle(50_000)), Event::Reached));
            assert_eq!(simulator.cycles(), 50_000);
            if sends {
                simulator.send_mail(ticket, &[1]).unwrap();
                let cycles = finish(&simulator, grant).unwrap();
                assert!((50_000..50_300).contains(&cycles), "{wait}: {cycles}");
            } else {
                assert_eq!(finish(&simulator, grant).unwrap_err().kind, FaultKind::Deadlock);
            }
        }
    }
}

#[test]
fn a_fault_or_a_drop_stops_one_grant_and_spares_the_other() {
    for is_dropped in [false, true] {
        let simulator = machine(2);
        let (mut kept, kept_ea) = words(&simulator);
        let (mut lost, lost_ea) = words(&simulator);
        let good = simulator.grant("good", [kept.lend_mut()]);
        let bad = simulator.grant("bad", [lost.lend_mut()]);
        let slow = format!("spin(9000); a[0] = 1; {WRITE}");
        start(&simulator, &good, work(Work::isolated, &slow, kept_ea));
        start(
            &simulator,
            &bad,
            work(Work::isolated, &format!("a[0] = 1; {WRITE} spin(1 << 30);"), lost_ea),
        );
        start(&simulator, &bad, work(Work::isolated, "spin(900); __builtin_trap();", lost_ea));
        if is_dropped {
            simulator.run_until(Until::Cycle(5000));
            drop(bad);
        } else {
            assert_eq!(finish(&simulator, bad).unwrap_err().kind, FaultKind::Halt);
        }
        assert_eq!((good.is_finished(), simulator.free_spu()), (false, Some(1)));
        start(&simulator, &good, work(Work::isolated, "", kept_ea));
        finish(&simulator, good).unwrap();
        assert_eq!((kept.get(0), lost.get(0)), (1, 0));
        let stats = simulator.stats();
        assert!(stats.spus.iter().all(|spu| spu.cycles.total() == stats.cycles));
        assert_eq!(simulator.profile().unwrap().total(), stats.total().cycles);
    }
}

#[test]
fn only_what_was_printed_before_a_fault_is_heard() {
    let simulator = machine(2);
    let grant = simulator.grant("prints", []);
    start(
        &simulator,
        &grant,
        work(Work::isolated, "puts(\"early\"); spin(9000); puts(\"late\");", 0),
    );
    start(&simulator, &grant, work(Work::isolated, "spin(900); __builtin_trap();", 0));
    let mut printed = Vec::new();
    while !grant.is_finished() {
        if let Event::Printed { text, .. } = simulator.run_until(Until::Event) {
            printed.extend(text);
        }
    }
    assert_eq!(printed, b"early\n");
}

#[test]
fn what_cannot_be_done_is_refused_with_the_reason() {
    #[track_caller]
    fn refused<T: std::fmt::Debug>(result: Result<T, RunError>, reason: &str) {
        let error = result.unwrap_err();
        assert!(
            matches!(error, RunError::Refused(_)) && error.to_string().contains(reason),
            "{error}"
        );
    }
    let simulator = machine(2);
    let job = work(Work::isolated, "", 0);
    let grant = simulator.grant("jobs", []);
    let running = start(&simulator, &grant, job.clone().label("first"));
    let waiting = grant.prepare(job.clone()).unwrap();
    refused(simulator.start(waiting, 0), "that SPU is running `first`");
    refused(simulator.start(waiting, 3), "the machine has 3 SPUs");
    refused(simulator.start(running, 1), "it is running");
    refused(simulator.commit(waiting), "it has not been started");
    refused(simulator.send_mail(running, &[1]), "it is isolated");
    refused(machine(1).start(waiting, 0), "another simulator");
    refused(grant.prepare(work(Work::shared, "", 0)), "all isolated or all shared");
    refused(grant.prepare(job.clone().input(0x3_FFF0, [0; 32])), "past the end");
    refused(grant.prepare(job.clone().input(4, [0; 32])), "not aligned");
    refused(grant.prepare((0..99).fold(job.clone(), Work::argument_u32)), "101 arguments");
    refused(grant.prepare(job.stack_limit(1 << 20)), "beyond the local store");
    refused(grant.close(), "before `first` has ended");
    refused(simulator.start(waiting, 0), "grant has ended");
    assert!(matches!(simulator.run_until(Until::Event), Event::Idle));
}

#[test]
fn a_grant_may_end_while_another_has_work_waiting() {
    let simulator = Simulator::new(Config::default().spus(1).threads(1)).unwrap();
    let job = work(Work::isolated, "", 0);
    let slow = simulator.grant("slow", []);
    let waiting = [0; 2].map(|_| slow.prepare(job.clone()).unwrap());
    let quick = simulator.grant("quick", []);
    start(&simulator, &quick, job);
    finish(&simulator, quick).unwrap();
    for ticket in waiting {
        simulator.start(ticket, 0).unwrap();
        run_to_end(&simulator, ticket);
    }
    slow.close().unwrap();
}

#[test]
fn a_group_exit_ends_each_thread_with_an_event_and_lets_its_puts_land() {
    let simulator = machine(1);
    let (mut buffer, ea) = words(&simulator);
    let grant = simulator.grant("group", [buffer.lend_mut()]);
    let exit =
        "spin(99); a[0] = 3; dma(put, a, ea, 16, 0); spu_write_out_mbox(9); spu_stop(0x101);";
    for body in ["spu_read_signal1();", "for (;;) a[0]++;", exit] {
        start(&simulator, &grant, work(Work::shared, body, ea));
    }
    let unstarted = grant.prepare(work(Work::shared, "", ea)).unwrap();
    let mut statuses = Vec::new();
    while !grant.is_finished() {
        if let Event::Ended { status, .. } = simulator.run_until(Until::Event) {
            statuses.push(status);
        }
    }
    assert!(simulator.start(unstarted, 0).is_err());
    assert_eq!((statuses, grant.close().unwrap().status, buffer.get(0)), (vec![9; 3], 9, 3));
}

#[test]
fn a_budget_runs_out_while_work_waits_for_mail() {
    let simulator = machine(1);
    let grant = simulator.grant("thread", []);
    start(&simulator, &grant, work(Work::shared, "spu_read_in_mbox();", 0).cycle_budget(5000));
    assert!(matches!(simulator.run_until(Until::Cycle(4000)), Event::Reached));
    assert!(matches!(simulator.run_until(Until::Cycle(9000)), Event::Faulted { .. }));
    assert_eq!(finish(&simulator, grant).unwrap_err().kind, FaultKind::CycleLimit);
}
