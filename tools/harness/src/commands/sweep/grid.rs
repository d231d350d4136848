//! The lists of a sweep, and their combinations.

use std::num::NonZero;

use anyhow::{Result, bail};
use spu_sim::Machine;

use super::SweepArgs;
use crate::options::Options;
use crate::ranges;

/// More runs than this are taken for a slip of the finger.
const MAX_RUNS: u64 = 10_000;

pub type Numbers = std::ops::Range<u64>;

#[derive(Clone)]
pub struct Parameter {
    key: String,
    values: Vec<String>,
}

pub fn numbers(text: &str, least: u64, most: u64) -> Result<Numbers, String> {
    let range = ranges::parse(text)?;
    if range.start < least || range.end - 1 > most {
        return Err(format!("the values must be from {least} to {most}"));
    }
    if range.end - range.start > MAX_RUNS {
        return Err(format!("that is more than {MAX_RUNS} runs"));
    }
    Ok(range)
}

pub fn parameter(text: &str) -> Result<Parameter, String> {
    let (key, list) = text.split_once('=').ok_or("write it like dma.get_latency=200,468")?;
    let mut values = Vec::new();
    for value in list.split(',').map(str::trim) {
        if value.contains("..") {
            values.extend(numbers(value, 0, u32::MAX.into())?.map(|number| number.to_string()));
        } else {
            values.push(value.into());
        }
    }
    if let Some(error) = values.iter().find_map(|value| Machine::default().with(key, value).err()) {
        let keys = || Machine::KEYS.iter().copied();
        let in_section = keys().find(|it| it.split_once('.').is_some_and(|(_, name)| name == key));
        let near = in_section.or_else(|| spu_source::did_you_mean(key, keys()));
        let tip = near.filter(|_| !Machine::KEYS.contains(&key));
        return Err(
            tip.map_or(error.to_string(), |near| format!("{error}; did you mean `{near}`?"))
        );
    }
    Ok(Parameter { key: key.into(), values })
}

/// One run, and its value of each setting that is swept.
#[derive(Clone)]
pub struct Point {
    pub options: Options,
    pub labels: Vec<String>,
}

/// Every combination of the settings so far. Later ones vary faster.
pub struct Grid {
    pub names: Vec<String>,
    pub points: Vec<Point>,
}

impl Grid {
    fn vary<T: ToString>(
        &mut self,
        name: &str,
        values: &[T],
        apply: impl Fn(&mut Point, &T) -> Result<()>,
    ) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        if self.names.iter().any(|known| known == name) {
            bail!("`{name}` is set twice; put its values in one list");
        }
        if (self.points.len() * values.len()) as u64 > MAX_RUNS {
            bail!("the lists make more than {MAX_RUNS} combinations");
        }
        self.names.push(name.into());
        for base in std::mem::take(&mut self.points) {
            for value in values {
                let mut point = base.clone();
                apply(&mut point, value)?;
                point.labels.push(value.to_string());
                self.points.push(point);
            }
        }
        Ok(())
    }
}

/// Every run that `args` ask for, with `options` for what they do not sweep.
pub fn grid(args: &SweepArgs, options: Options) -> Result<Grid> {
    let game = options.info;
    let mut grid = Grid { names: Vec::new(), points: vec![Point { options, labels: Vec::new() }] };
    let each = |lists: &[Numbers]| -> Vec<usize> {
        lists.iter().cloned().flatten().map(|number| number as usize).collect()
    };

    let variants: Vec<&str> = match &args.variant[..] {
        [all] if all == "all" => game.variants.iter().map(|variant| variant.name).collect(),
        names => names.iter().map(String::as_str).collect(),
    };
    grid.vary("variant", &variants, |point, name| Ok(point.options.set_variant(name)?))?;
    grid.vary("instances", &each(&args.instances), |point, &instances| {
        Ok(point.options.set_instances(instances)?)
    })?;
    grid.vary("batch", &each(&args.batch), |point, &batch| {
        point.options.batch = NonZero::new(batch);
        Ok(())
    })?;
    for Parameter { key, values } in &args.set {
        grid.vary(key, values, |point, value| {
            point.options.config.machine = point.options.config.machine.clone().with(key, value)?;
            Ok(())
        })?;
    }
    let is_bare = args.spus.is_empty() && grid.points.len() == 1;
    let spus = if is_bare { (1..=6).collect() } else { each(&args.spus) };
    grid.vary("spus", &spus, |point, &spus| {
        point.options.config.spus = spus;
        Ok(())
    })?;
    Ok(grid)
}
