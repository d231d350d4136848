//! The commands that select and show SPUs and frames.

use super::{count, number};
use crate::Result;
use crate::expression::Format;
use crate::stop::Stop;

/// A longer backtrace shows only its ends, unless a count is given.
const MOST_FRAMES: usize = 40;

pub fn backtrace(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let rest = argument.replace("-full", "").replace("full", "");
    let is_full = argument.contains("full");
    stop.frame()?;
    let total = stop.frames.len();
    let (inner, outer) = match rest.trim() {
        "" => (MOST_FRAMES / 2, MOST_FRAMES / 2),
        count => match count.strip_prefix('-') {
            Some(count) => (0, number(count)?),
            None => (number(count)?, 0),
        },
    };
    let skipped = inner..total.saturating_sub(outer);
    let selected = stop.level;
    for level in 0..total {
        if level == skipped.start && !skipped.is_empty() {
            stop.say(format!("({} more)", skipped.len()));
        }
        if !skipped.contains(&level) {
            let description = stop.describe(level);
            stop.say(format!("#{level:<2} {description}"));
            stop.level = level;
            let variables = if is_full { variables(stop, false) } else { Vec::new() };
            for row in variables.iter() {
                stop.say(format!("        {row}"));
            }
        }
    }
    stop.level = selected;
    Ok(())
}

pub fn frame(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let level = count(argument, stop.level)?;
    stop.frame()?;
    if level >= stop.frames.len() {
        return Err(format!(
            "there is no frame {level}: the outermost is {}",
            stop.frames.len() - 1
        ));
    }
    select(stop, level)
}

pub fn up(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    stop.frame()?;
    let outermost = stop.frames.len() - 1;
    if stop.level == outermost {
        return Err("this is the outermost frame".into());
    }
    select(stop, stop.level.saturating_add(count(argument, 1)?).min(outermost))
}

pub fn down(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    stop.frame()?;
    if stop.level == 0 {
        return Err("this is the innermost frame".into());
    }
    select(stop, stop.level.saturating_sub(count(argument, 1)?))
}

fn select(stop: &mut Stop<'_, '_>, level: usize) -> Result<()> {
    stop.level = level;
    stop.engine.listing = None;
    stop.show_frame(&format!("#{level:<2} "));
    Ok(())
}

pub fn spu(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let spu = if argument.is_empty() { stop.thread()?.spu } else { number(argument)? };
    let Some(thread) = stop.engine.thread(spu) else {
        return Err(format!("SPU {spu} is running nothing; `info spus` lists those that are"));
    };
    let title = thread.title();
    let state = if thread.has_ended { "; ended" } else { "" };
    stop.say(format!("[{title}{state}]"));
    stop.engine.shown_thread = Some(title);
    stop.select(spu);
    if stop.frames.is_empty() { Ok(()) } else { select(stop, stop.level) }
}

fn variables(stop: &mut Stop<'_, '_>, are_parameters: bool) -> Vec<String> {
    let wanted = stop.locals().into_iter().filter(|it| it.is_parameter == are_parameters);
    wanted
        .map(|it| format!("{} = {}", it.name, stop.variable_text(&it, Format::default())))
        .collect()
}

pub fn locals(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    show_variables(stop, false, "No locals")
}

pub fn arguments(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    show_variables(stop, true, "No arguments")
}

fn show_variables(stop: &mut Stop<'_, '_>, are_parameters: bool, none: &str) -> Result<()> {
    stop.frame()?;
    let rows = variables(stop, are_parameters);
    stop.say(if rows.is_empty() { none.into() } else { rows.join("\n") });
    Ok(())
}
