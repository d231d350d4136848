//! Advice on a program's own lines.

use spu_sim::profile::{Bound, LineProfile};
use spu_sim::{CycleClass, Cycles};

use super::Draft;
use super::subject::Subject;
use crate::figures::{count, percent};

/// `file:line`, or else the function.
fn place(line: &LineProfile) -> String {
    match (&line.line, &line.function) {
        (Some(line), _) => line.to_string(),
        (None, Some(function)) => format!("`{function}`"),
        (None, None) => "code without symbols".into(),
    }
}

/// "`jet` spends 12 cycles an instance on this, 40% of them at jet.c:3", for the line with most of
/// `measure`.
fn spends(
    subject: &Subject<'_>,
    cause: Bound,
    what: &str,
    measure: fn(&Cycles) -> u64,
) -> Option<Draft> {
    let line = subject.line_with_most(measure)?;
    let all = subject.program.lines.iter().map(|line| measure(&line.own())).sum();
    let finding = format!(
        "{} spends {} {what}, {:.0}% of them at {}.",
        subject.name(),
        subject.cost(subject.causes[cause]),
        percent(measure(&line.own()), all),
        place(line),
    );
    Some(Draft { causes: vec![cause], finding, line: line.line.clone(), ..Draft::default() })
}

/// The instructions of the lines that have any of `measure`, which would go along with that.
fn code_around(subject: &Subject<'_>, measure: fn(&Cycles) -> u64) -> u64 {
    let lines = subject.program.lines.iter().map(LineProfile::own);
    lines.filter(|own| measure(own) > 0).map(|own| own.compute() + own[CycleClass::Branch]).sum()
}

/// A fragment in Rust has none of C's macros.
fn is_rust(subject: &Subject<'_>) -> bool {
    subject.program.image.debug.sources.keys().any(|name| name.ends_with(".rs"))
}

pub fn compute(subject: &Subject<'_>) -> Option<Draft> {
    use CycleClass::{Dependency, Double, Fetch, Issue};
    let own: Cycles = subject.program.lines.iter().map(LineProfile::own).sum();
    let vectors = if subject.streams().is_empty() || is_rust(subject) {
        "Work on four values at once with vectors"
    } else {
        "Update four instances at once, with `FOR_EACH_BATCH` and vectors"
    };
    let hottest = subject.line_with_most(Cycles::compute)?.line.as_ref();
    let text = hottest.and_then(|line| subject.program.image.debug.source_text(line));
    let has_vectors = subject.streams().is_empty() && text.is_some_and(|it| it.contains("spu_"));
    let change = if subject.is_bic() {
        "Move commands out of the inner loops, or write those in C with vectors.".into()
    } else if own[Double] > own.compute() / 4 {
        "Use `float`: each double-precision instruction blocks both pipes.".into()
    } else if own[Fetch] > own[Issue].max(own[Dependency]) {
        "Add an `hbrp`: loads and stores leave the local store no cycle to fetch code in.".into()
    } else if has_vectors {
        "Unroll its loop, and move out what does not change; `spu timing` shows the stalls and the \
         busier pipe."
            .into()
    } else if own[Dependency] > own[Issue] {
        format!(
            "{vectors}, or unroll: most of that is instructions waiting for each other's results."
        )
    } else {
        format!("{vectors}, and work out only once what they share.")
    };
    let cycles = subject.causes.sum(&[Bound::Compute, Bound::Branches]);
    Some(Draft {
        change,
        most_saved: subject.most_saved_with_same_traffic(cycles),
        ..spends(subject, Bound::Compute, "computing", Cycles::compute)?
    })
}

pub fn branches(subject: &Subject<'_>) -> Option<Draft> {
    let change = if subject.is_bic() {
        "Unroll short loops, and call less often."
    } else {
        "Compute both sides and select (`?:` on plain values, or `spu_sel`), or mark the usual side \
         with `__builtin_expect`."
    };
    // Code without branches is also scheduled better, which can gain as much again.
    let missed = subject.causes[Bound::Branches];
    let cycles = missed + missed.min(subject.causes[Bound::Compute]);
    Some(Draft {
        change: change.into(),
        most_saved: subject.most_saved_with_same_traffic(cycles),
        ..spends(subject, Bound::Branches, "on missed branches", |own| own[CycleClass::Branch])?
    })
}

/// The transfers that the program issues itself.
pub fn own_transfers(subject: &Subject<'_>) -> Option<Draft> {
    let waits = subject.own_dma_waits();
    // A loop that polls has no cycles of waiting.
    let polling = || subject.line_with_most(|own| own[CycleClass::Channel]);
    let line = subject.line_with_most(Cycles::dma_wait).or_else(polling).filter(|_| waits > 0)?;
    let mut finding = format!(
        "{} waits {} for its own transfers, most at {}",
        subject.name(),
        subject.cost(waits),
        place(line)
    );
    if let Some(wait) = subject.program.dma_waits_at(line).next()
        && let (Some(command), Some(issued_at)) = (wait.command, &wait.issued_at)
    {
        let size = count(wait.bytes / wait.waits, "byte");
        finding += &format!(" for the {command} of {size} at {issued_at}");
    }

    // Fewer and larger transfers also need fewer instructions.
    let issues = |line: &&LineProfile| {
        let mut places = subject.program.dma_waits.iter().flat_map(|wait| &wait.issued_at);
        line.own().dma_wait() == 0 && places.any(|place| place.line == line.line)
    };
    let issuing = subject.program.lines.iter().filter(issues).map(|line| line.own().total());
    let cycles = waits + code_around(subject, Cycles::dma_wait) + issuing.sum::<u64>();
    let causes = subject.ranked(&[Bound::DmaLatency, Bound::DmaBandwidth]);
    let times: u64 = subject.program.dma_waits_at(line).map(|wait| wait.waits).sum();
    let is_batched = (1..=subject.instances / 2).contains(&times);
    let (change, most_saved) = match causes[0] {
        Bound::DmaLatency if is_batched => (
            "Work while they move: start the transfers of the next instances, with another tag, before \
             the wait for these.",
            subject.most_saved_with_same_traffic(waits + code_around(subject, Cycles::dma_wait)),
        ),
        Bound::DmaLatency if is_rust(subject) => (
            "Fetch ahead: make the data a stream (`Stream::follow` goes through an address), or start \
             an instance's transfers together in `Context::dma`.",
            subject.most_saved_with_same_traffic(cycles),
        ),
        Bound::DmaLatency if subject.instances > 0 => (
            "Fetch ahead: let `FOR_EACH_INSTANCE` stream the data (`Stream::follow` goes through an \
             address), or start a whole batch's transfers in `FOR_EACH_BATCH` and wait once.",
            subject.most_saved_with_same_traffic(cycles),
        ),
        Bound::DmaLatency => (
            "Start each transfer long before its wait: double-buffer, or move more at once.",
            subject.most_saved_with_same_traffic(cycles),
        ),
        _ => (
            "Move fewer bytes: fetch only what is used and only once, put back only what has \
             changed, and work on one buffer while the next one moves.",
            // Uploads wait for the same memory.
            subject.most_saved(cycles + subject.causes[Bound::Uploads]),
        ),
    };
    Some(Draft {
        causes,
        finding: finding + ".",
        change: change.into(),
        most_saved,
        line: line.line.clone(),
        ..Draft::default()
    })
}

pub fn synchronisation(subject: &Subject<'_>) -> Option<Draft> {
    let waits = subject.causes[Bound::Synchronisation];
    let has_atomics = subject.line_with_most(|own| own[CycleClass::Atomic]).is_some();
    let measure: fn(&Cycles) -> u64 =
        if has_atomics { |own| own[CycleClass::Atomic] } else { |own| own[CycleClass::Channel] };
    let what = if has_atomics { "waiting for atomics" } else { "waiting for mail and signals" };
    let draft = spends(subject, Bound::Synchronisation, what, measure).filter(|_| waits > 0)?;
    Some(Draft {
        change: "Share less: gather results in the local store, and publish them once at the end."
            .into(),
        // With the waits go the loops that try again.
        most_saved: subject
            .most_saved(waits + waits.min(subject.causes.sum(&[Bound::Compute, Bound::Branches]))),
        ..draft
    })
}

pub fn host_calls(subject: &Subject<'_>) -> Option<Draft> {
    let measure = |own: &Cycles| own[CycleClass::HostCall];
    let cycles = subject.causes[Bound::HostCalls] + code_around(subject, measure);
    Some(Draft {
        change: "Print less, or once for many values.".into(),
        most_saved: subject.most_saved(cycles),
        ..spends(subject, Bound::HostCalls, "in host calls", measure)?
    })
}
