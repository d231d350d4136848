//! `GAME debug --dap`, driven as an editor drives it.

use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::Desk;
use crate::common::dap::{Client, Stop};
use crate::games::VILLAGER_C;
use crate::{command, tests};

tests![
    an_editor_stops_at_a_line_reads_an_instance_and_steps,
    breakpoints_have_conditions_and_can_change_during_the_run,
    the_debug_console_takes_expressions_and_commands,
    a_fault_is_a_stop_and_then_the_exit_status,
    what_the_game_prints_reaches_the_console_and_not_the_protocol,
    a_game_that_cannot_start_says_why,
    mistaken_requests_are_refused_and_do_no_harm,
    the_adapter_ends_when_its_editor_goes,
    an_inlined_update_shows_its_arguments,
    other_commands_speak_the_protocol_too,
    a_request_reaches_only_what_it_names,
];

fn desk() -> Desk {
    Desk::new(&[("villager.c", VILLAGER_C)])
}

/// The village with these flags, built from the desk's file and stopped at its `line`.
fn stopped_at(desk: &Desk, flags: &[&str], line: u32) -> (Client, Stop) {
    let settings =
        json!({ "args": ([&["--fragments", "."], flags].concat()), "cwd": desk.path("") });
    let mut adapter = command(desk, "village debug --dap");
    let mut client = Client::launch(adapter.current_dir(std::env::temp_dir()), settings);
    let set = client.set_breakpoints(&desk.path("villager.c"), json!([{ "line": line }]));
    assert!(set[0]["verified"] == true && set[0]["line"] == line, "{set}");
    client.ask("configurationDone", Value::Null);
    let stop = client.stop("breakpoint");
    assert_eq!(stop.event["hitBreakpointIds"], json!([set[0]["id"]]));
    (client, stop)
}

fn evaluate(client: &mut Client, stop: &Stop, expression: &str) -> String {
    let arguments =
        json!({ "expression": expression, "frameId": stop.frame["id"], "context": "repl" });
    client.ask("evaluate", arguments)["result"].as_str().unwrap().into()
}

fn step(client: &mut Client, stop: &Stop, request: &str) -> Stop {
    client.ask(request, stop.thread.clone());
    let next = client.stop("step");
    assert_eq!(next.thread, stop.thread);
    next
}

fn an_editor_stops_at_a_line_reads_an_instance_and_steps() {
    let desk = desk();
    let (mut client, stop) = stopped_at(&desk, &["--age", "40"], 8);
    assert_eq!(stop.place(), ("update", 8));
    assert_eq!(stop.frame["source"]["path"], json!(desk.path("villager.c")));
    assert_eq!(client.variable(&stop, "Locals/villager/age")["value"], "40");
    assert_eq!(client.variable(&stop, "Locals/self/info/m_group_count")["value"], "200");
    assert_eq!(client.variable(&stop, "Job/$frame")["value"], "0");
    let threads = client.ask("threads", Value::Null)["threads"].clone();
    assert!(threads[5]["name"].as_str().unwrap().starts_with("SPU 5"), "{threads}");

    let stop = step(&mut client, &stop, "stepIn");
    assert_eq!(stop.place(), ("older", 4));
    let stop = step(&mut client, &stop, "stepOut");
    assert_eq!(stop.place(), ("update", 8));
    let stop = step(&mut client, &stop, "next");
    assert_eq!(stop.place(), ("update", 9));

    let locals = client.variable(&stop, "Locals")["variablesReference"].clone();
    let change = json!({ "variablesReference": locals, "name": "age", "value": "age + 100" });
    assert_eq!(client.ask("setVariable", change)["value"], "141");
    let stop = step(&mut client, &stop, "next");
    let stop = step(&mut client, &stop, "next");
    assert_eq!(client.variable(&stop, "Locals/villager/age")["value"], "141");
    let coins = client.variable(&stop, "Locals/villager/purse/[1]");
    assert!(coins["value"] == "2" && coins["evaluateName"] == "villager->purse[1]", "{coins}");

    client.set_breakpoints(&desk.path("villager.c"), json!([]));
    client.ask("continue", stop.thread);
    assert_eq!(client.end(), 0);
    assert!(client.console.contains("village (quiet): 8700 years"), "{}", client.console);
}

fn breakpoints_have_conditions_and_can_change_during_the_run() {
    let desk = desk();
    let (mut client, stop) =
        stopped_at(&desk, &["--frames", "4000000000", "--spus", "1", "--age", "1000"], 8);
    let path = desk.path("villager.c");
    let wanted = json!([
        { "line": 9, "condition": "age == 1002 && $job == 1", "hitCondition": "3" },
        { "line": 9, "condition": "age ==" },
        { "line": 9, "hitCondition": "often" },
        { "line": 900 },
    ]);
    let set = client.set_breakpoints(&path, wanted);
    let verified: Vec<_> = set.as_array().unwrap().iter().map(|it| &it["verified"]).collect();
    assert_eq!(verified, [true, false, false, false]);
    client.ask("continue", stop.thread);
    let stop = client.stop("breakpoint");
    assert_eq!(evaluate(&mut client, &stop, "$frame * 100 + $job * 10 + self->index"), "112");

    client.set_breakpoints(&path, json!([]));
    client.ask("continue", stop.thread.clone());
    assert_eq!(client.refusal("stackTrace", stop.thread.clone()), "the SPUs have not stopped");
    client.ask("pause", stop.thread.clone());
    client.stop("pause");
    client.ask("continue", stop.thread);
    client.ask("setFunctionBreakpoints", json!({ "breakpoints": [{ "name": "older" }] }));
    assert_eq!(client.stop("breakpoint").place(), ("older", 4));
    client.ask("terminate", json!({}));
    assert_eq!(client.end(), 0);
}

fn the_debug_console_takes_expressions_and_commands() {
    let desk = desk();
    let (mut client, stop) = stopped_at(&desk, &["--instances", "1"], 10);
    assert_eq!(evaluate(&mut client, &stop, "*villager"), "{age = 1, purse = {0, 0, 0}}");
    assert!(evaluate(&mut client, &stop, "info memory").contains("villagers"));
    let typo = json!({ "expression": "q", "context": "repl" });
    assert!(client.refusal("evaluate", typo).starts_with("there is no `q` here"));
    let hover = json!({ "expression": "quit", "context": "hover" });
    assert!(client.refusal("evaluate", hover).starts_with("there is no `quit` here"));

    evaluate(&mut client, &stop, "delete");
    evaluate(&mut client, &stop, "next");
    client.event("continued");
    // Steps lead past the end of a job, into the next.
    let mut stop = client.stop("step");
    while evaluate(&mut client, &stop, "$frame") == "0" {
        client.ask("next", stop.thread);
        stop = client.stop("step");
    }
}

fn a_fault_is_a_stop_and_then_the_exit_status() {
    let settings = json!({ "args": ["--age", "999"] });
    let desk = Desk::new(&[]);
    let mut client = Client::launch(&mut command(&desk, "village debug --dap"), settings);
    client.ask("configurationDone", json!({}));
    let stop = client.stop("exception");
    assert!(stop.event["text"].as_str().unwrap().contains("villager.c:16"));
    assert_eq!(stop.place(), ("update", 16));
    // The source is embedded, so the editor has to ask for it.
    let source = json!({ "sourceReference": stop.frame["source"]["sourceReference"] });
    assert_eq!(client.ask("source", source)["content"], VILLAGER_C);
    assert!(client.refusal("next", stop.thread.clone()).contains("stopped for good"));
    assert_eq!(client.variable(&stop, "Locals/age")["value"], "1000");
    client.ask("continue", stop.thread);
    assert_eq!(client.end(), 125);
}

fn what_the_game_prints_reaches_the_console_and_not_the_protocol() {
    let settings =
        json!({ "args": ["--variant", "loud", "--stats", "run.json"], "stopOnEntry": true });
    let desk = Desk::new(&[]);
    let mut client = Client::launch(&mut command(&desk, "village debug --dap"), settings);
    client.ask("configurationDone", json!({}));
    let stop = client.stop("entry");
    client.ask("continue", stop.thread);
    assert_eq!(client.end(), 0);
    for text in ["a new day\n", "the eldest is 3\n", "bound by "] {
        assert!(client.console.contains(text), "{}", client.console);
    }
    assert_eq!(desk.json("run.json")["ending"], "finished");
}

fn a_game_that_cannot_start_says_why() {
    let desk = Desk::new(&[("villager.c", "oops")]);
    for (line, settings, status, complaint) in [
        ("village debug --dap --fragments .", json!({}), 1, "villager.c:1"),
        ("village debug --dap", json!({ "args": ["--agee"] }), 2, "--age"),
        ("village debug --dap", json!({ "cwd": "nowhere" }), 1, "cannot work in nowhere"),
    ] {
        let mut client = Client::start(&mut command(&desk, line));
        client.ask("launch", settings);
        assert_eq!(client.end(), status);
        assert!(client.console.contains(complaint), "{}", client.console);
    }
}

fn mistaken_requests_are_refused_and_do_no_harm() {
    let desk = desk();
    let (mut client, stop) = stopped_at(&desk, &[], 8);
    for (request, arguments, complaint) in [
        ("readTeaLeaves", json!({}), "no `readTeaLeaves` request"),
        ("stackTrace", json!({}), "missing field `threadId`"),
        ("stackTrace", json!({ "threadId": 0 }), "no thread 0"),
        ("next", json!({ "threadId": 99 }), "no thread 99"),
        ("scopes", json!({ "frameId": 0 }), "no such frame"),
        ("scopes", json!({ "frameId": u64::MAX }), "no such frame"),
        ("variables", json!({ "variablesReference": 7000 }), "earlier stop"),
        ("source", json!({ "sourceReference": 0 }), "no such source"),
        ("evaluate", json!({ "expression": "villager->agee" }), "did you mean `age`?"),
    ] {
        let message = client.refusal(request, arguments);
        assert!(message.contains(complaint), "{request}: {message}");
    }
    assert_eq!(step(&mut client, &stop, "next").place(), ("update", 9));
}

fn the_adapter_ends_when_its_editor_goes() {
    let desk = desk();
    for (is_running, last_words) in [(false, ""), (true, ""), (false, "nonsense\r\n\r\n")] {
        let (mut client, stop) = stopped_at(&desk, &["--frames", "4000000000", "--age", "1000"], 8);
        if is_running {
            client.set_breakpoints(&desk.path("villager.c"), json!([]));
            client.ask("continue", stop.thread);
        }
        client.adapter.stdin.take().unwrap().write_all(last_words.as_bytes()).unwrap();
        client.event("exited");
        assert!(client.adapter.wait().unwrap().success());
        assert_eq!(client.console.contains("cannot understand the editor"), !last_words.is_empty());
    }
}

fn an_inlined_update_shows_its_arguments() {
    let inlined = "static inline __attribute__((always_inline)) void update";
    let desk = Desk::new(&[("villager.c", &VILLAGER_C.replace("static void update", inlined))]);
    let (mut client, stop) = stopped_at(&desk, &["--age", "7"], 9);
    assert_eq!(client.variable(&stop, "Locals/self/index")["value"], "0");
    assert_eq!(client.variable(&stop, "Locals/villager/age")["value"], "7");
}

fn other_commands_speak_the_protocol_too() {
    let desk = Desk::new(&[("three.c", "int main(void) {\n    int n = 3;\n    return n;\n}\n")]);
    let mut program = Command::new(env!("CARGO_BIN_EXE_spu"));
    program.args(["debug", "--dap", "run", "-O0", "three.c"]).current_dir(desk.path(""));
    let own_loop = command(&desk, "own-loop --dap -O0 --age 2");
    for (mut adapter, file, line, local, status) in
        [(program, "three.c", 3, "Locals/n", 3), (own_loop, "villager.c", 9, "Locals/age", 0)]
    {
        // This editor sets its breakpoints before it launches, as the protocol allows.
        let mut client = Client::start(&mut adapter);
        client.event("initialized");
        client.set_breakpoints(&desk.path(file), json!([{ "line": line }]));
        client.ask("launch", json!({}));
        client.ask("configurationDone", json!({}));
        let stop = client.stop("breakpoint");
        assert_eq!(client.variable(&stop, local)["value"], "3");
        client.set_breakpoints(&desk.path(file), json!([]));
        client.ask("continue", stop.thread);
        assert_eq!(client.end(), status);
    }
}

fn a_request_reaches_only_what_it_names() {
    let text = "int n[2] = {1, 2};
        int main(void) {
            int *outer = n, n[2] = {3, 4};
            return n[0] + outer[0];
        }";
    let desk = Desk::new(&[("hidden.c", text)]);
    let mut program = Command::new(env!("CARGO_BIN_EXE_spu"));
    program.args(["debug", "--dap", "run", "-O0", "hidden.c"]).current_dir(desk.path(""));
    let mut client = Client::start(&mut program);
    client.event("initialized");
    client.set_breakpoints(&desk.path("hidden.c"), json!([{ "line": 4 }]));
    let refusal = client.refusal("launch", json!({ "cwd": desk.path("..") }));
    assert!(refusal.contains("`cwd` and `args` come too late"), "{refusal}");
    client.ask("launch", json!({ "cwd": desk.path("") }));
    client.ask("configurationDone", json!({}));
    let stop = client.stop("breakpoint");
    for (container, name, value) in [("Globals", "n", "{7, 8}"), ("Globals/n", "[0]", "9")] {
        let container = client.variable(&stop, container)["variablesReference"].clone();
        let change = json!({ "variablesReference": container, "name": name, "value": value });
        client.ask("setVariable", change);
    }
    assert_eq!(client.variable(&stop, "Globals/n")["value"], "{9, 8}");
    assert_eq!(client.variable(&stop, "Locals/n")["value"], "{3, 4}");
}
