//! Bad registrations and streams are errors that name their place, before anything runs.

use spu_jobs::{Access, Ea, Error, Group, Lent, SpuData, Stage, Stream, UpdateHandle, UpdateType};

use crate::{register, system};

#[derive(SpuData, Clone, Copy, Default)]
struct Node {
    value: u32,
    next: Ea<u32>,
}

fn idle(update_type: UpdateType) -> UpdateType {
    update_type.source("idle.s", ".global fragment_main; fragment_main: bi $lr")
}

#[test]
fn bad_types_are_refused() {
    let stream = || UpdateType::new("t").stream::<u32>("n", Access::Read);
    for (declaration, expected) in [
        (stream(), "update type `t`: it has no fragment"),
        (idle(UpdateType::new("t")), "it has 0 streams"),
        (
            idle(stream().stream::<u8>("n", Access::Read)),
            "stream `n` of update type `t`: that name is used twice",
        ),
        (
            idle(stream().stream::<u8>("a b", Access::Read)),
            "stream `a b` of update type `t`: a name may",
        ),
        (idle(stream().common::<[u8; 200_000]>("map")), "common blocks (`map`: 200000)"),
        (idle(stream().stack(usize::MAX)), "do not fit"),
        (idle(stream().batch(0)), "batch size is 0"),
        (idle(stream().command::<u32>()), "is not a struct"),
        (
            stream().source(
                "big.s",
                ".global fragment_main; fragment_main: bi $lr; .data; table: .space 40000",
            ),
            "table",
        ),
        (stream().source("bad.c", "void fragment_main(void) { nonsense; }"), "bad.c:1"),
    ] {
        let error = system::<()>(1, 1).register(declaration).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

struct Lents {
    nodes: Lent<Node>,
    words: Lent<u32>,
    fixed: Lent<u32>,
    bytes: Lent<u8>,
    first_word: Ea<u32>,
}

/// The error of a stage whose groups are made by `groups`, for a type that reads `in` and writes `out`.
fn refusal(groups: impl Fn(&UpdateHandle, &Lents) -> Vec<Group<'static>>) -> String {
    let mut system = system::<()>(1, 1);
    let update_type = register(
        &mut system,
        idle(
            UpdateType::new("t")
                .stream::<u32>("in", Access::Read)
                .stream::<u32>("out", Access::Write),
        ),
    );
    let memory = system.memory().clone();
    let (mut nodes, mut words) =
        (memory.alloc("nodes", 4).unwrap(), memory.alloc("words", 4).unwrap());
    let (fixed, mut bytes, first_word) =
        (memory.alloc("fixed", 4).unwrap(), memory.alloc("bytes", 64).unwrap(), words.address(0));
    let mut stage = Stage::update();
    let (nodes, words, fixed, bytes) = (
        stage.lend_mut(&mut nodes),
        stage.lend_mut(&mut words),
        stage.lend(&fixed),
        stage.lend_mut(&mut bytes),
    );
    let added = groups(&update_type, &Lents { nodes, words, fixed, bytes, first_word })
        .into_iter()
        .try_for_each(|group| stage.add(group));
    let error = added.and_then(|()| system.run(stage)).unwrap_err();
    assert_eq!(system.simulator().cycles(), 0);
    error.to_string()
}

#[test]
fn bad_streams_are_refused_by_name() {
    type Make = fn(&Lents) -> Stream<'static, u32>;
    let cases: [(Make, &str); 13] = [
        (
            |l| Stream::direct(l.words).indexed(&[0, 1, 4, 2]),
            "instance 2 has index 4, and there are 4",
        ),
        (|l| Stream::direct(l.words).range(1..5), "the range 1..5 is not within"),
        (|l| Stream::direct(l.words).range(1..4), "it has 3 instances, and stream `in` has 4"),
        (|l| Stream::direct(l.fixed), "`fixed` was lent read-only"),
        (|l| Stream::strided(l.bytes, 4, 6, 0), "aligned to 4 bytes, and the stride is 6"),
        (|l| Stream::strided(l.bytes, 4, 8, 2), "the offset 2"),
        (|l| Stream::strided(l.bytes, 4, 8, 8), "does not fit in a stride of 8"),
        (|l| Stream::strided(l.bytes, 4, 32, 0), "do not fit in `bytes`"),
        (|l| Stream::indirect(&[l.first_word, Ea::NULL, Ea::NULL, Ea::NULL]), "instance 1 is null"),
        (|_| Stream::indirect(&[Ea::new(0xFFFF_FFFC); 4]), "in no buffer that has been lent"),
        (|l| Stream::indirect(&[Ea::new(l.first_word.address() + 2); 4]), "not aligned to 4"),
        (|_| Stream::follow("in", Node::NEXT), "is not one of `unsigned int`"),
        (
            |l| Stream::direct(l.words).indexed(&[0, 1, 2, 1]),
            "which instance 1 of stream `out` writes",
        ),
    ];
    for (out, expected) in cases {
        let error = refusal(|update_type, l| {
            vec![
                Group::new(update_type).stream("in", Stream::direct(l.fixed)).stream("out", out(l)),
            ]
        });
        assert!(
            error.starts_with("stream `out` of update type `t`: ") && error.contains(expected),
            "{error}"
        );
    }
}

#[test]
fn bindings_must_match_the_type() {
    let with_input = |update_type: &UpdateHandle, l: &Lents| {
        Group::new(update_type).stream("in", Stream::direct(l.fixed))
    };
    let error = refusal(|t, l| vec![with_input(t, l)]);
    assert!(error.contains("`out`") && error.contains("does not set it"), "{error}");
    let error = refusal(|t, l| vec![with_input(t, l).stream("otu", Stream::direct(l.words))]);
    assert!(error.contains("it declares `in`, `out`"), "{error}");
    let error = refusal(|t, l| vec![with_input(t, l).stream("out", Stream::direct(l.nodes))]);
    assert!(error.contains("the group gives") && error.contains("Node"), "{error}");
}

#[test]
fn overlap_is_refused_however_jobs_are_cut() {
    let group = |t: &UpdateHandle, input, out| Group::new(t).stream("in", input).stream("out", out);
    let error = refusal(|t, l| {
        vec![group(t, Stream::direct(l.words).range(0..3), Stream::direct(l.words).range(1..4))]
    });
    assert!(error.contains("stream `in`") && error.contains("instance 1 reads"), "{error}");
    let error = refusal(|t, l| {
        let whole = group(t, Stream::direct(l.fixed), Stream::direct(l.nodes).field(Node::VALUE));
        vec![
            whole,
            group(
                t,
                Stream::direct(l.fixed).range(0..1),
                Stream::direct(l.nodes).field(Node::VALUE).range(3..4),
            ),
        ]
    });
    assert!(error.contains("instance 3 of stream `out` in group 0"), "{error}");
}

#[test]
fn a_command_needs_a_handler_and_a_buffer_its_own_system() {
    let (mut ours, theirs) = (system::<()>(1, 1), system::<()>(1, 1));
    let update_type = register(
        &mut ours,
        idle(UpdateType::new("t").stream::<u32>("n", Access::Read).command::<Node>()),
    );
    let errors = [ours.memory(), theirs.memory()]
        .map(|memory| memory.alloc::<u32>("n", 1).unwrap())
        .map(|buffer| {
            let mut stage = Stage::update();
            let stream = Stream::direct(stage.lend(&buffer));
            stage.add(Group::new(&update_type).stream("n", stream)).unwrap();
            ours.run(stage).unwrap_err()
        });
    assert!(errors[0].to_string().contains("command `Node` has no handler"), "{}", errors[0]);
    assert!(matches!(errors[1], Error::ForeignBuffer(_)));
}
