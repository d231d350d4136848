//! Deferred collision queries, and effects that are requested in the same way.

use std::collections::HashSet;

use spu_jobs::glam::{Vec3A, Vec4};
use spu_jobs::{
    Buffer, Effects, FragmentTest, Group, Hit, JobSystem, Result, SpuData, Stage, SweptSphere,
    UpdateHandle, UpdateType,
};

use crate::{assert_fault, each, over, run, system, update, with_body};

#[derive(SpuData, Clone, Copy, Debug, Default)]
struct Probe {
    point: Vec4,
    normal: Vec4,
    handle: u32,
    hit: u32,
    fraction: f32,
    object: u32,
}

fn probe_type(body: &str) -> UpdateType {
    let macros = "#define ORIGIN spu_splats(0.0f)\n\
        #define ask(flags) sweep_sphere(gt, ORIGIN, ORIGIN, 1, flags)\n\
        #define fetch(handle) ({ coll_result_t r; gt->coll_get_result(&r, handle, self->tag); gt->dma_wait(self->tag); r; })";
    each(over::<Probe>(), "Probe *it", &format!("{macros}\n---\n{body}"))
}

/// Every query hits, and its flags come back as the object.
fn echo(query: &SweptSphere) -> Option<Hit> {
    Some(Hit::new(0.5, query.to, Vec3A::Y, query.flags))
}

fn play(body: &str, frames: u32) -> Result<Probe> {
    let mut probes = [Probe::default()];
    FragmentTest::new(probe_type(body))
        .stream("it", &mut probes)
        .collider(echo)
        .frames(frames)
        .run()?;
    Ok(probes[0])
}

/// Each frame a probe reads its last answer, and asks with flags that no other query has.
const ASK_AND_READ: &str = "it->object = fetch(it->handle).m_object;
    it->handle = ask(frame << 24 | self->info->m_stage << 20 | (self->info->m_first + self->index));";

fn frame(system: &mut JobSystem, probe: &UpdateHandle, probes: &mut Buffer<Probe>) -> Result<()> {
    update(system, probe, probes)?;
    system.answer_queries(&echo)?;
    system.end_frame(&mut ());
    Ok(())
}

#[test]
fn a_query_reaches_the_game_and_its_answer_comes_next_frame() -> Result<()> {
    let body = "const coll_result_t r = fetch(it->handle);
        *it = (Probe){r.m_point, r.m_normal, 0, r.m_hit, r.m_fraction, r.m_object};
        it->handle = gt->coll_swept_sphere((qword)(vec_float4){1, 2, 3, 0.25f}, (qword)(vec_float4){4, 5, 6}, self->index);";
    let collider = |query: &SweptSphere| {
        (query.flags == 0).then(|| Hit::new(0.75, [7.0, 8.0, 9.0], [0.0, 0.0, -1.0], 42))
    };
    let mut probes = [Probe::default(); 2];
    let test = FragmentTest::new(probe_type(body)).collider(collider).frames(2);
    let run = test.stream("it", &mut probes).run()?;

    let query = SweptSphere::new([1.0, 2.0, 3.0], [4.0, 5.0, 6.0], 0.25);
    assert_eq!(run.queries, [query, query.ignoring(SweptSphere::IGNORE_TRIS)].repeat(2));
    let fields = |it: Probe| (it.hit, it.fraction, it.point, it.normal, it.object);
    assert_eq!(fields(probes[0]), (1, 0.75, Vec4::new(7.0, 8.0, 9.0, 0.0), -Vec4::Z, 42));
    assert_eq!(fields(probes[1]), (0, 1.0, Vec4::ZERO, Vec4::ZERO, 0));
    Ok(())
}

#[test]
fn the_command_is_slide_60s() -> Result<()> {
    // The command buffer is at 0x1000.
    let body = "const u32 handle = sweep_sphere(gt, (vec_float4){1, 2, 3}, (vec_float4){4, 5, 6}, 0.5f, COLL_IGNORE_TRIS);
        const volatile vec_uint4 *command = (vec_uint4 *)0x1000;
        assert(command[0][1] == COLL_IGNORE_TRIS && command[0][2] == handle && command[0][3] == 0);
        it->point = (vec_float4)command[1], it->normal = (vec_float4)command[2];";
    let probe = play(body, 1)?;
    assert_eq!(
        [probe.point, probe.normal],
        [[1.0, 2.0, 3.0, 0.5], [4.0, 5.0, 6.0, 0.0]].map(Vec4::from)
    );
    Ok(())
}

#[test]
fn more_stages_and_jobs_than_a_handle_has_room_for_get_their_own_answers() -> Result<()> {
    const COUNT: u32 = 300;
    let mut system = system::<()>(6);
    let probe = system.register(probe_type(ASK_AND_READ).batch(2))?;
    let mut groups: Vec<Buffer<Probe>> =
        (0..10).map(|_| system.memory().alloc("probes", COUNT as usize).unwrap()).collect();
    for frame in 0..3 {
        let mut handles = HashSet::new();
        for (probes, stage) in groups.iter_mut().zip(3..) {
            run(&mut system, Stage::named(&format!("stage {stage}")), Group::new(&probe), probes)?;
            // Answering between stages adds to the frame's answers.
            if stage % 2 == 0 {
                assert_eq!(system.answer_queries(&echo)?, 2 * COUNT as usize);
            }
            for (probe, index) in probes.iter().zip(0..) {
                let expected = if frame == 0 { 0 } else { (frame - 1) << 24 | stage << 20 | index };
                assert_eq!(probe.object, expected);
                assert_eq!(probe.handle >> 24, (stage % 8) << 5 | ((index / 2) % 32), "slide 61");
                assert!(probe.handle != 0 && handles.insert(probe.handle));
            }
        }
        system.end_frame(&mut ());
    }
    Ok(())
}

#[test]
fn the_first_job_of_the_first_stage_gives_no_zero_handle() -> Result<()> {
    let mut system = system::<()>(1);
    let probe = system.register(probe_type("it->handle = ask(0);"))?;
    let mut probes = system.memory().alloc::<Probe>("probes", 1)?;
    run(&mut system, Stage::preupdate(), Group::new(&probe), &mut probes)?;
    assert_eq!(probes.get(0).handle, 1);
    Ok(())
}

#[test]
fn a_handle_is_pending_then_ready_then_expired() -> Result<()> {
    let body = "assert(gt->coll_status(0) == COLL_NONE && !coll_expired(gt, 0) && !fetch(0).m_hit);
        const u32 fresh = ask(0);
        if (frame == 0) it->handle = fresh;
        assert(gt->coll_status(it->handle) == (frame == 0 ? COLL_PENDING : frame == 1 ? COLL_READY : COLL_EXPIRED));
        it->hit += coll_expired(gt, it->handle);";
    assert_eq!(play(body, 300)?.hit, 298);
    Ok(())
}

#[test]
fn a_misused_handle_is_a_fault_at_its_line() {
    let bad_call =
        |body, frames, words| assert_fault(play(body, frames), "bad-call", Some(2), words);
    bad_call(
        "u32 h = ask(0); if (frame == 0) it->handle = h;\n else fetch(it->handle);",
        3,
        "expired",
    );
    bad_call(
        "if (frame == 0) it->handle = ask(0);\n if (frame == 2) fetch(it->handle);",
        3,
        "expired",
    );
    bad_call("it->handle = ask(0);\n fetch(it->handle);", 1, "is from this frame");
    bad_call(
        "it->handle = ask(0);\n if (frame) fetch(0xdeadbeef);",
        2,
        "0xdeadbeef has expired, or was never made",
    );
    bad_call("\n sweep_sphere(gt, ORIGIN, ORIGIN, -2, 0);", 1, "radius of -2");
    bad_call("for (;;)\n ask(0);", 1, "all of its query handles");
}

#[test]
fn an_answer_is_a_transfer_that_must_be_waited_for() {
    let body = "coll_result_t r; gt->coll_get_result(&r, it->handle, self->tag);
        it->hit = r.m_hit;
        gt->dma_wait(self->tag); it->handle = ask(0);";
    assert_fault(play(body, 2), "dma-race", Some(2), "");
}

#[test]
fn a_game_that_does_not_answer_is_told_so() -> Result<()> {
    let mut system = system::<()>(2);
    let probe = system.register(probe_type(ASK_AND_READ))?;
    let mut probes = system.memory().alloc::<Probe>("probes", 9)?;
    update(&mut system, &probe, &mut probes)?;
    system.end_frame(&mut ());
    assert_fault(update(&mut system, &probe, &mut probes), "bad-call", Some(1), "was not answered");
    Ok(())
}

#[test]
fn a_faulted_stage_asks_nothing_and_can_run_again() -> Result<()> {
    let mut system = system::<()>(3);
    let good = system.register(probe_type(ASK_AND_READ))?;
    let bad = system.register(probe_type("ask(7); assert(self->info->m_job != 5);"))?;
    let mut probes = system.memory().alloc::<Probe>("probes", 100)?;
    frame(&mut system, &good, &mut probes)?;
    assert_fault(update(&mut system, &bad, &mut probes), "halt", Some(1), "");
    assert_eq!(system.answer_queries(&echo)?, 0);
    frame(&mut system, &good, &mut probes)?;
    assert!(probes.iter().zip(0..).all(|(probe, index)| probe.object == 1 << 20 | index));
    Ok(())
}

#[test]
fn prefetched_answers_are_the_same_and_wait_less() -> Result<()> {
    let batched = "static coll_result_t answers[STREAMS_BATCH_MAX]; u32 handles[STREAMS_BATCH_MAX];
        for (u32 i = 0; i < count; i++) handles[i] = it[i]->handle;
        gt->coll_get_results(answers, handles, count, self->tag);
        for (u32 i = 0; i < count; i++) {
            const u32 n = self->info->m_first + self->index + i;
            it[i]->handle = n % 7 ? sweep_sphere(gt, spu_splats(0.0f), spu_splats(0.0f), 1, n) : 0;
        }
        gt->dma_wait(self->tag);
        for (u32 i = 0; i < count; i++) it[i]->object = answers[i].m_object;";
    let batched =
        with_body(over::<Probe>(), "FOR_EACH_BATCH", "u32 count, Probe *const *it", batched);
    let single = probe_type(
        "const u32 n = self->info->m_first + self->index;
        it->object = fetch(it->handle).m_object, it->handle = n % 7 ? ask(n) : 0;",
    );
    let mut cycles = Vec::new();
    for update_type in [batched, single] {
        let mut probes = vec![Probe::default(); 5000];
        let test = FragmentTest::new(update_type).collider(echo).frames(4);
        cycles.push(test.stream("it", &mut probes).run()?.cycles);
        assert!(probes.iter().zip(0..).all(|(it, n)| it.object == if n % 7 == 0 { 0 } else { n }));
    }
    assert!(3 * cycles[0] < 2 * cycles[1], "{cycles:?}");
    Ok(())
}

#[test]
fn one_call_fetches_more_answers_than_one_transfer_holds() -> Result<()> {
    let body = "enum { N = 600 }; u32 handles[N]; coll_result_t *answers = (coll_result_t *)self->work_buffer;
        if (frame == 0) { it->handle = ask(0); for (u32 i = 1; i < N; i++) ask(i); return; }
        for (u32 i = 0; i < N; i++) handles[i] = it->handle + i;
        gt->coll_get_results(answers, handles, N, self->tag); gt->dma_wait(self->tag);
        for (u32 i = 0; i < N; i++) it->hit += answers[i].m_object == i;";
    assert_eq!(play(body, 2)?.hit, 600);
    Ok(())
}

#[test]
fn answers_take_no_more_memory_as_frames_go_by() -> Result<()> {
    let mut system = system::<()>(4);
    let probe = system.register(probe_type(ASK_AND_READ))?;
    let mut probes = system.memory().alloc::<Probe>("probes", 50)?;
    // Whatever a frame allocated would come between two of these.
    let mut marks = Vec::new();
    for _ in 0..100 {
        frame(&mut system, &probe, &mut probes)?;
        marks.push(system.memory().alloc::<u8>("mark", 16)?);
    }
    let addresses: Vec<_> = marks[2..].iter().map(|mark| mark.address(0).address()).collect();
    assert_eq!(addresses.windows(2).map(|it| it[1] - it[0]).collect::<HashSet<_>>().len(), 1);
    Ok(())
}

#[test]
#[ignore = "makes 18 million queries; .ci/release runs it"]
fn request_numbers_wrap() -> Result<()> {
    let body = "if (frame) assert(fetch(it->handle).m_object == frame - 1);
        it->hit += frame > 1 && !coll_expired(gt, it->object);
        it->object = it->handle;
        for (u32 i = 0; i < 100000; i++) assert(it->handle = ask(frame));";
    let mut system = system::<()>(1);
    let probe = system.register(probe_type(body).batch(1).queries(100_000))?;
    let mut probes = system.memory().alloc::<Probe>("probes", 1)?;
    for _ in 0..180 {
        run(&mut system, Stage::preupdate(), Group::new(&probe), &mut probes)?;
        system.answer_queries(&echo)?;
        system.end_frame(&mut ());
    }
    assert!(probes.get(0).hit == 0 && probes.get(0).handle < 2_000_000);
    Ok(())
}

#[test]
fn a_fragment_requests_effects_through_the_same_buffer() -> Result<()> {
    let body = "const coll_result_t r = fetch(it->handle);
        if (r.m_hit) send_Effect(self, (Effect){.position = r.m_point, .lifespan = 5});
        it->handle = sweep_sphere(gt, ORIGIN, (vec_float4){self->info->m_first + self->index}, 1, 0);";
    let mut system = system::<Effects>(3);
    let mut effects = Effects::new(&mut system, 50, |effects| effects)?;
    let probe = system.register(probe_type(body).effects())?;
    let mut probes = system.memory().alloc::<Probe>("probes", 40)?;
    for expected in [0, 40] {
        update(&mut system, &probe, &mut probes)?;
        assert!(effects.is_empty(), "requests are deferred");
        system.answer_queries(&echo)?;
        system.end_frame(&mut effects);
        assert_eq!(effects.len(), expected);
    }
    for request in effects.requests() {
        let effect = effects.get(request.name.clone()?).unwrap();
        assert_eq!(effect.position.x, request.sender as f32);
    }
    Ok(())
}

/// 33 jobs put two in one lane, and the first one's unused handles take that round in 16 frames.
#[test]
fn a_handle_stays_expired_when_its_lane_goes_round() -> Result<()> {
    let body = "if (frame > 1) assert(coll_expired(gt, *it));
        u32 handle = sweep_sphere(gt, (vec_float4){0}, (vec_float4){1}, 0, 0);
        if (frame == 0) *it = handle;";
    let mut system = system::<()>(2);
    let asker = system.register(each(over::<u32>().batch(1).queries(1 << 20), "u32 *it", body))?;
    let mut handles = system.memory().alloc::<u32>("handles", 33)?;
    for _ in 0..70 {
        update(&mut system, &asker, &mut handles)?;
        system.answer_queries(&|_: &SweptSphere| None)?;
        system.end_frame(&mut ());
    }
    Ok(())
}
