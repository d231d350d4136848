//! The table of commands, and the loop that obeys them.

mod data;
mod listing;
mod machine;
mod points;
mod running;
mod stack;

pub use data::Examination;

use crate::engine::Phase;
use crate::input::PROMPT;
use crate::stop::Stop;
use crate::{Result, suggestion};

/// What follows a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Stay,
    Resume,
}

enum Action {
    Show(fn(&mut Stop<'_, '_>, &str) -> Result<()>),
    Move(fn(&mut Stop<'_, '_>, &str) -> Result<Flow>),
}

struct Command {
    /// Its name, and then its short forms. Any other start of a name does if it fits only one.
    names: &'static [&'static str],
    usage: &'static str,
    about: &'static str,
    action: Action,
}

macro_rules! commands {
    ($($($name:literal)|+, $usage:literal, $kind:ident $action:path, $about:literal;)*) => {
        &[$(Command { names: &[$($name),+], usage: $usage, about: $about, action: Action::$kind($action) }),*]
    };
}

const COMMANDS: &[Command] = commands! {
    "run" | "r", "", Move running::run, "starts the run, or starts it over";
    "start", "", Move running::start, "runs to the first line";
    "starti", "", Move running::start_instruction, "runs to the first instruction";
    "continue" | "c" | "cont", "[N]", Move running::resume, "goes on, to the Nth next hit of this breakpoint";
    "step" | "s", "[N]", Move running::step, "runs to another line, into calls";
    "next" | "n", "[N]", Move running::next, "runs to another line, over calls";
    "stepi" | "si", "[N]", Move running::step_instruction, "runs an instruction";
    "nexti" | "ni", "[N]", Move running::next_instruction, "runs an instruction or a whole call";
    "finish" | "fin", "", Move running::finish, "runs until the selected frame returns";
    "until" | "u" | "advance", "PLACE", Move running::until, "runs to a place, or until the frame returns";
    "detach", "", Move running::detach, "lets the run go on without the debugger";
    "quit" | "q" | "exit" | "kill", "", Move running::quit, "ends the run where it stands";
    "break" | "b" | "br", "[PLACE] [frame N] [job N] [spu N] [if EXPR]", Show points::set, "stops at FUNCTION, [FILE:]LINE or *ADDRESS";
    "tbreak" | "tb", "[PLACE] [...]", Show points::set_temporary, "the same, once";
    "watch", "EXPR [frame N] [job N] [spu N] [if EXPR]", Show points::watch, "stops when memory changes";
    "rwatch", "EXPR ...", Show points::watch_reads, "stops when it is read";
    "awatch", "EXPR ...", Show points::watch_accesses, "stops when it is read or written";
    "delete" | "d", "[N...]", Show points::delete, "deletes points, or all of them";
    "clear", "[PLACE]", Show points::clear, "deletes the breakpoints at a place";
    "disable" | "dis", "[N...]", Show points::disable, "turns points off";
    "enable", "[N...]", Show points::enable, "turns them on again";
    "condition", "N [EXPR]", Show points::condition, "sets or removes a point's condition";
    "ignore", "N COUNT", Show points::ignore, "passes over a point's next hits";
    "commands", "[N]", Show points::commands, "takes lines up to `end`, to obey at each hit";
    "backtrace" | "bt" | "where", "[full] [N]", Show stack::backtrace, "lists the calls, innermost first";
    "frame" | "f", "[N]", Show stack::frame, "selects a frame of the stack";
    "up", "[N]", Show stack::up, "selects the caller";
    "down", "[N]", Show stack::down, "selects the callee";
    "spu" | "thread", "[N]", Show stack::spu, "selects an SPU";
    "print" | "p", "[/FORMAT] EXPR", Show data::print, "shows a C expression; $3 is a register and ea(N) is in main memory";
    "x", "[/COUNT FORMAT SIZE] [ADDRESS]", Show data::examine, "shows memory, as in x/4fw buffer or x/8i $pc";
    "set", "[var] LVALUE = EXPR", Show data::set, "changes a variable, memory or a register";
    "display", "[/FORMAT] [EXPR]", Show data::display, "prints at every stop";
    "undisplay", "[N...]", Show data::undisplay, "stops doing so";
    "ptype", "EXPR or TYPE", Show data::define_type, "shows a type with its members";
    "whatis", "EXPR or TYPE", Show data::name_type, "names a type";
    "list" | "l", "[PLACE[,LAST]]", Show listing::list, "shows the source";
    "disassemble" | "disas", "[ADDRESS[,END]]", Show listing::disassemble, "shows a function's instructions";
    "info" | "i", "[TOPIC]", Show info, "see below";
    "source", "FILE", Show source, "obeys a script";
    "echo", "TEXT", Show echo, "shows the text";
    "help" | "h", "[COMMAND]", Show help, "shows this";
};

const TOPICS: &[Command] = commands! {
    "breakpoints" | "b" | "watchpoints", "", Show points::list, "the points, and their hits";
    "locals" | "lo", "", Show stack::locals, "the frame's variables";
    "args", "", Show stack::arguments, "the frame's parameters";
    "globals" | "variables", "[TEXT]", Show data::globals, "the globals, or those with TEXT in their names";
    "functions", "[TEXT]", Show listing::functions, "the functions";
    "registers" | "r", "[/FORMAT] [REGISTER...]", Show machine::registers, "registers, as in /f32 3 80-83; by default all but zeros";
    "all-registers", "[/FORMAT]", Show machine::all_registers, "all of them";
    "spus" | "threads", "", Show machine::spus, "each SPU's job, cycle and place";
    "dma" | "queue", "", Show machine::transfers, "the transfers that the SPU has not seen complete";
    "tags", "", Show machine::tags, "the same by tag, and the tag mask";
    "memory", "", Show machine::buffers, "the buffers in main memory";
    "output", "", Show machine::output, "what the job has printed so far";
};

/// The names of the commands and of the topics of `info`, for a console that completes them.
pub fn command_names() -> impl Iterator<Item = String> {
    let topics = TOPICS.iter().map(|topic| format!("info {}", topic.names[0]));
    COMMANDS.iter().map(|command| command.names[0].into()).chain(topics)
}

/// Whether a line starts with a command's whole name. A short form is too like a mistyped variable.
pub fn is_command(line: &str) -> bool {
    let (word, _) = split(line);
    COMMANDS.iter().any(|command| command.names[0] == word)
}

/// The first word, and what follows it.
fn split(line: &str) -> (&str, &str) {
    let end = line.find(|it: char| !it.is_alphanumeric() && it != '-' && it != '_');
    let (word, rest) = line.split_at(end.filter(|&end| end > 0).unwrap_or(line.len()));
    (word, rest.trim())
}

fn find<'t>(table: &'t [Command], what: &str, word: &str) -> Result<&'t Command> {
    let exact = table.iter().find(|command| command.names.contains(&word));
    let begun = table.iter().filter(|it| it.names.iter().any(|name| name.starts_with(word)));
    match (exact, &begun.collect::<Vec<_>>()[..]) {
        (Some(command), _) | (None, &[command]) => Ok(command),
        (None, []) => {
            let near = suggestion(
                word,
                table.iter().flat_map(|it| it.names).copied().filter(|it| it.len() > 2),
            );
            let tip = if near.is_empty() { "; `help` lists them" } else { &near };
            Err(format!("there is no {what} `{word}`{tip}"))
        }
        (None, several) => {
            let names: Vec<_> = several.iter().map(|command| command.names[0]).collect();
            Err(format!("which {what}: {}?", names.join(", ")))
        }
    }
}

impl Stop<'_, '_> {
    /// Obeys commands until one lets the run go on.
    pub fn converse(&mut self) {
        loop {
            let flow = match self.engine.input.next(PROMPT) {
                None if self.engine.adapter.is_some() => Ok(self.serve_editor()),
                None => self.obey("quit"),
                Some(line) if line.text.is_empty() => self.obey(&self.engine.repeat.clone()),
                Some(line) => self.obey(&line.text),
            };
            match flow {
                Ok(Flow::Stay) => {}
                Ok(Flow::Resume) => break,
                Err(message) => self.engine.input.fail(&message),
            }
        }
        self.engine.input.drop_interposed();
        if let Some(adapter) = &mut self.engine.adapter {
            adapter.note_resumption();
        }
        // A Ctrl-C that came at the prompt was not meant for the run.
        if self.engine.phase != Phase::Ready {
            self.engine.interrupter.take();
        } else {
            self.engine.phase = Phase::Running;
        }
    }

    pub fn obey(&mut self, line: &str) -> Result<Flow> {
        self.engine.repeat.clear();
        if line.is_empty() {
            return Ok(Flow::Stay);
        }
        let (word, argument) = split(line);
        let command = find(COMMANDS, "command", word)?;
        self.engine.repeat = match command.names[0] {
            name @ ("x" | "list") => name.into(),
            "continue" | "step" | "next" | "stepi" | "nexti" | "finish" | "up" | "down" => {
                line.into()
            }
            _ => String::new(),
        };
        self.perform(command, argument)
    }

    fn perform(&mut self, command: &Command, argument: &str) -> Result<Flow> {
        let name = command.names[0];
        if command.usage.is_empty() && !argument.is_empty() {
            return Err(format!("`{name}` takes no argument"));
        }
        let is_optional = command.usage.is_empty()
            || command.usage.ends_with(']') && command.usage.starts_with('[');
        if argument.is_empty() && !is_optional {
            return Err(format!("usage: {name} {}", command.usage));
        }
        match command.action {
            Action::Show(show) => show(self, argument).map(|()| Flow::Stay),
            Action::Move(act) => act(self, argument),
        }
    }
}

/// A count that may be left out.
fn count(argument: &str, default: usize) -> Result<usize> {
    if argument.is_empty() { Ok(default) } else { number(argument) }
}

fn number<T: std::str::FromStr>(word: &str) -> Result<T> {
    word.parse().map_err(|_| format!("expected a whole number, not `{word}`"))
}

fn info(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let (topic, rest) = split(argument);
    // The Cell's GDB had `info spu dma`.
    let (topic, rest) =
        if topic == "spu" && !rest.is_empty() { split(rest) } else { (topic, rest) };
    stop.perform(find(TOPICS, "topic", topic)?, rest).map(drop)
}

fn source(stop: &mut Stop<'_, '_>, path: &str) -> Result<()> {
    stop.engine.input.source(path.as_ref())
}

fn echo(stop: &mut Stop<'_, '_>, text: &str) -> Result<()> {
    stop.say(text.strip_suffix(r"\n").unwrap_or(text).replace(r"\n", "\n"));
    Ok(())
}

fn help(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let (name, _) = split(argument);
    let wanted = (!argument.is_empty()).then(|| find(COMMANDS, "command", name)).transpose()?;
    let rows = COMMANDS.iter().map(|it| ("", it)).chain(TOPICS.iter().map(|it| ("info ", it)));
    for (prefix, command) in rows {
        let name = if prefix.is_empty() { command.names[0] } else { "info" };
        if wanted.is_none_or(|wanted| wanted.names[0] == name) {
            let form = format!("{prefix}{} {}", command.names.join("|"), command.usage);
            let gap = if form.len() > 36 { format!("\n{:36}", "") } else { String::new() };
            stop.say(format!("{:36}{gap} {}", form.trim_end(), command.about));
        }
    }
    Ok(())
}
