//! The command buffer, stages and frames.

use std::sync::mpsc;

use spu_jobs::{
    Access, CycleClass, FragmentTest, Group, JobSystem, SpuData, Stage, Stream, UpdateHandle,
    UpdateType,
};

use crate::{each_instance, register, system};

#[derive(SpuData, Debug, PartialEq)]
struct Honk {
    volume: u32,
}

#[derive(SpuData, Debug, PartialEq)]
struct Radio {
    text: [u8; 203],
}

#[derive(SpuData, Debug, PartialEq)]
enum Gear {
    Low,
    High,
}

#[derive(SpuData, Debug, PartialEq)]
struct Shift {
    gear: Gear,
}

fn horns() -> UpdateType {
    UpdateType::new("horn")
        .stream::<u32>("n", Access::Read)
        .command::<Honk>()
        .command::<Radio>()
        .command::<Shift>()
}

type Log = Vec<(usize, u32)>;

fn honking(spus: usize, threads: usize, body: &str) -> (JobSystem<Log>, UpdateHandle) {
    let mut system = system(spus, threads);
    let update_type =
        register(&mut system, each_instance(horns().batch(150), "const u32 *n", body));
    system.on_command(|log: &mut Log, sender, honk: Honk| log.push((sender.index, honk.volume)));
    system.on_command(|log: &mut Log, sender, radio: Radio| {
        log.push((sender.index, radio.text[202].into()))
    });
    system.on_command(|_, _, _: Shift| {});
    (system, update_type)
}

#[test]
fn commands_and_prints_arrive_once_in_job_order() {
    // Early jobs take longest, and each fills the command buffer several times.
    let body = r#"for (volatile int i = *n / 8; i; i--) {}
        send_Honk(self, (Honk){*n}); send_Radio(self, (Radio){.text[202] = *n});
        if (!self->index) self->gt->print("%u ", self->info->m_job);"#;
    for (spus, threads) in [(1, 1), (6, 4)] {
        let (mut system, update_type) = honking(spus, threads, body);
        let (texts, printed) = mpsc::channel();
        system.on_print(move |text| texts.send(text.to_owned()).unwrap());
        let numbers = system.memory().alloc_from("numbers", &Vec::from_iter(0..1000u32)).unwrap();
        let order: Vec<u32> = (0..1000).rev().collect();
        let mut stage = Stage::update();
        let stream = Stream::direct(stage.lend(&numbers)).indexed(&order);
        stage.add(Group::new(&update_type).stream("n", stream)).unwrap();
        system.run(stage).unwrap();

        let mut log = Log::new();
        assert_eq!((system.deliver(&mut log), system.deliver(&mut log)), (2000, 0));
        assert!(
            log.into_iter()
                .eq(order.iter().flat_map(|&n| [(n as usize, n), (n as usize, n % 256)]))
        );
        assert_eq!(printed.try_iter().collect::<String>(), "0 1 2 3 4 5 6 ");
    }
}

#[test]
fn a_payload_may_lie_anywhere() {
    let body = "u8 text[240]; for (int i = 0; i < 240; i++) text[i] = i;
        self->gt->send_command(COMMAND_Radio, self->index, text + *n, sizeof(Radio));";
    let mut starts: Vec<u32> = (0..17).collect();
    let run = FragmentTest::new(each_instance(horns(), "const u32 *n", body))
        .stream("n", &mut starts)
        .run()
        .unwrap();
    let expected =
        (0..17).map(|start| (start, Radio { text: std::array::from_fn(|at| (start + at) as u8) }));
    assert_eq!(run.commands::<Radio>(), expected.collect::<Vec<_>>());
}

#[test]
fn a_bad_command_faults_at_its_line() {
    for (send, cause) in [
        ("self->gt->send_command(7, 0, n, 4);", "not one that `horn` declares"),
        ("self->gt->send_command(COMMAND_Honk, 0, n, 2);", "sent with 2 bytes"),
        ("self->gt->send_command(COMMAND_Honk, 1, n, 4);", "instance 1 of a job that has 1"),
        ("send_Shift(self, (Shift){5});", "`gear` holds 5"),
    ] {
        let update_type = each_instance(
            horns(),
            "const u32 *n",
            &format!("send_Honk(self, (Honk){{1}});\n{send}"),
        );
        let error = FragmentTest::new(update_type).stream("n", &mut [0u32]).run().unwrap_err();
        let fault = error.fault().unwrap();
        assert_eq!(
            (fault.kind.name(), fault.place.to_string()),
            ("bad-command", "test.c:2".into())
        );
        assert!(fault.cause.contains(cause), "{fault}");
    }
}

#[test]
fn a_stage_that_faults_or_is_abandoned_sends_nothing() {
    let (system, update_type) =
        honking(2, 2, "send_Honk(self, (Honk){*n}); if (*n) __builtin_trap();");
    let (mut numbers, mut log) =
        (system.memory().alloc::<u32>("numbers", 900).unwrap(), Log::new());
    for (last, abandon, delivered) in [(1, false, 0), (0, true, 0), (0, false, 900)] {
        numbers.set(899, &last);
        let mut stage = Stage::update();
        let stream = Stream::direct(stage.lend(&numbers));
        stage.add(Group::new(&update_type).stream("n", stream)).unwrap();
        let running = system.kick(stage).unwrap();
        if abandon {
            running.abandon();
        } else {
            assert_eq!(running.wait().is_err(), last == 1);
        }
        assert_eq!(system.deliver(&mut log), delivered);
    }
}

#[test]
fn jobs_know_their_frame_stage_and_time() {
    let body = "send_Honk(self, (Honk){1000 * self->gt->get_current_time() + 10 * self->info->m_frame + self->info->m_stage});";
    let (mut system, update_type) = honking(1, 1, body);
    let (numbers, mut log) = (system.memory().alloc::<u32>("numbers", 1).unwrap(), Log::new());
    system.set_time_step(0.5);
    for _ in 0..2 {
        for mut stage in [Stage::preupdate(), Stage::named("cull"), Stage::postupdate()] {
            let stream = Stream::direct(stage.lend(&numbers));
            stage.add(Group::new(&update_type).stream("n", stream)).unwrap();
            system.run(stage).unwrap();
        }
        system.end_frame(&mut log);
    }
    assert_eq!(log.iter().map(|entry| entry.1).collect::<Vec<_>>(), [0, 3, 2, 510, 513, 512]);
}

#[test]
fn the_ppu_works_while_the_spus_do_and_code_stays_resident() {
    let (system, update_type) = honking(1, 2, "");
    let numbers = system.memory().alloc::<u32>("numbers", 10).unwrap();
    let mut frame = |ppu_cycles| {
        let before = system.simulator().stats().total().cycles[CycleClass::Upload];
        let mut stage = Stage::update();
        let stream = Stream::direct(stage.lend(&numbers));
        stage.add(Group::new(&update_type).stream("n", stream)).unwrap();
        let mut running = system.kick(stage).unwrap();
        let mut scratch = running.memory().alloc::<u32>("scratch", 1).unwrap();
        scratch.set(0, &1);
        running.ppu_work("other things", ppu_cycles);
        let finished = running.is_finished();
        let spu_cycles = running.wait().unwrap().cycles;
        assert_eq!(
            (system.end_frame(&mut Log::new()), finished),
            (spu_cycles.max(ppu_cycles), ppu_cycles >= spu_cycles)
        );
        system.simulator().stats().total().cycles[CycleClass::Upload] - before
    };
    let uploads = [100, 1_000_000, 100].map(&mut frame);
    assert!(uploads[0] > uploads[1] + 400 && uploads[1] == uploads[2], "{uploads:?}");
}
