use spu_jobs::debugger::Transcript;

use super::*;

fn run(simulator: &Simulator) -> u64 {
    let mut words = shuffled(simulator).unwrap();
    let cycles = sort(simulator, &mut words).unwrap();
    assert!(words.iter().eq(0..WORDS as u32));
    cycles
}

#[test]
fn it_sorts_on_any_machine_with_one_trace_for_any_number_of_threads() {
    let traced = |spus: usize, threads: usize| {
        let mut simulator = Simulator::new(Config::default().spus(spus).threads(threads)).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        simulator.start_trace(file.reopen().unwrap());
        let cycles = run(&simulator);
        simulator.finish_trace().unwrap();
        (cycles, std::fs::read_to_string(file).unwrap())
    };
    let (cycles, trace) = traced(6, 1);
    assert!((cycles, trace.clone()) == traced(6, 3));
    assert_eq!(trace.matches(r#""cat":"job""#).count(), 2 * LEAVES - 1);
    assert!(traced(1, 2).0 > 2 * cycles);
}

#[test]
fn the_debugger_stops_in_the_last_job_and_changes_no_cycle() {
    let mut simulator = Simulator::new(Config::default()).unwrap();
    let transcript = Transcript::default();
    let commands = format!("break main job {}\nrun\ninfo spus\ncontinue", 2 * LEAVES - 2);
    Debugger::new().console(transcript.clone()).commands(&commands).attach(&mut simulator);
    assert_eq!(run(&simulator), run(&Simulator::new(Config::default()).unwrap()));
    let text = transcript.text();
    assert!(text.contains("Breakpoint 1, main") && text.contains("words 0..16384"), "{text}");
}
