//! What the user chose for one run of a game.

use std::cell::Cell;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ArgMatches;
use spu_fragments::{Build, OptLevel};
use spu_jobsys::tuning::Tuning;
use spu_jobsys::{Config, JobSystem};

use crate::figures::count;
use crate::game::{Game, GameInfo, Source, Variant};
use crate::terminal::{BadUsage, choose, say};

/// What the user chose for one run of a game.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many instances there are to be.
    pub instances: usize,
    /// Chooses the starting state.
    pub seed: u64,
    /// The name of the variant, or "" if the game has none.
    pub variant: &'static str,
    /// The machine that [`Options::job_system`] makes.
    pub config: Config,
    pub(crate) info: GameInfo,
    pub(crate) batch: Option<NonZero<usize>>,
    pub(crate) level: Option<OptLevel>,
    pub(crate) fragments: Option<PathBuf>,
    /// What the tuner is trying.
    pub(crate) tuning: Option<Tuning>,
    /// Whether what fragments print is dropped, because standard output is for a table.
    pub(crate) is_quiet: bool,
    /// The command line, which has the game's own flags.
    pub(crate) flags: Option<ArgMatches>,
    pub(crate) has_given_system: Cell<bool>,
}

impl Options {
    pub(crate) fn new(info: GameInfo) -> Options {
        Options {
            instances: info.instances as usize,
            seed: 1,
            variant: info.variants.first().map_or("", |variant| variant.name),
            config: Config::default(),
            info,
            batch: None,
            level: None,
            fragments: None,
            tuning: None,
            is_quiet: false,
            flags: None,
            has_given_system: Cell::new(false),
        }
    }

    /// A job system that obeys the flags. `-O` and `--batch` reach every type that it registers.
    pub fn job_system<State>(&self) -> Result<JobSystem<State>> {
        let mut system = JobSystem::new(self.config.clone())?;
        system.set_batch(self.batch);
        system.set_opt_level(self.level);
        if let Some(tuning) = &self.tuning {
            system.try_tuning(tuning.clone());
        }
        if self.is_quiet {
            system.on_print(|_| {});
        }
        self.has_given_system.set(true);
        Ok(system)
    }

    /// A build of one of the game's [sources](GameInfo::sources), which can include the others. The
    /// variant `naive` defines `VARIANT_NAIVE`, and so on.
    pub fn build(&self, source: &str) -> Build {
        let mut build = Build::new();
        if !self.variant.is_empty() {
            let variant = self.variant.to_uppercase().replace('-', "_");
            build = build.define(format!("VARIANT_{variant}"), 1);
        }
        if let Some(folder) = self.source_folder() {
            return build.file(folder.join(source));
        }
        if self.sources().all(|(name, _)| name != source) {
            return build.file(self.package_sources().unwrap_or_default().join(source));
        }
        self.sources().fold(build, |build, (name, text)| {
            if name == source { build.source(name, text) } else { build.header(name, text) }
        })
    }

    /// The embedded sources: the variant's, and then the game's.
    pub fn sources(&self) -> impl Iterator<Item = Source> {
        let is_chosen = |variant: &&Variant| variant.name == self.variant;
        let variant = self.info.variants.iter().find(is_chosen);
        variant.into_iter().flat_map(|it| it.sources).chain(self.info.sources).copied()
    }

    /// The folder that is read in place of the embedded sources: that of `--fragments`, or else the
    /// [package](GameInfo::package)'s `src` if it is there.
    pub fn source_folder(&self) -> Option<PathBuf> {
        self.fragments.clone().or_else(|| self.package_sources().filter(|folder| folder.is_dir()))
    }

    fn package_sources(&self) -> Option<PathBuf> {
        self.info.package.map(|package| Path::new(package).join("src"))
    }

    /// The game's name, with its variant.
    pub(crate) fn title(&self) -> String {
        match self.variant {
            "" => self.info.name.into(),
            variant => format!("{} ({variant})", self.info.name),
        }
    }

    pub(crate) fn set_variant(&mut self, name: &str) -> Result<(), BadUsage> {
        self.variant = choose("variant", name, self.info.variants, |variant| variant.name)?.name;
        Ok(())
    }

    pub(crate) fn set_instances(&mut self, instances: usize) -> Result<(), BadUsage> {
        let GameInfo { name, most_instances, .. } = self.info;
        if self.info.instances == 0 {
            return Err(BadUsage(format!(
                "`{name}` takes no --instances; see `GameInfo::instances`"
            )));
        }
        if instances > most_instances as usize {
            let message =
                format!("--instances is {instances}, and goes from 0 to {most_instances}");
            return Err(BadUsage(message));
        }
        self.instances = instances;
        Ok(())
    }

    /// Starts the game, after giving the folder of `--fragments` the sources that it lacks.
    pub(crate) fn start(&self) -> Result<Box<dyn Game>> {
        if let Some(folder) = &self.fragments {
            let failure = || format!("cannot copy the game's sources to {}", folder.display());
            self.copy_out(folder).with_context(failure)?;
        }
        self.info.start(self)
    }

    fn copy_out(&self, folder: &Path) -> Result<()> {
        let mut copied = 0;
        for (name, text) in self.sources() {
            let path = folder.join(name);
            if fs::symlink_metadata(&path).is_err() {
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                spu_source::write_file(&path, text)?;
                copied += 1;
            }
        }
        if copied > 0 {
            say(format!("copied {} to {}", count(copied, "file"), folder.display()));
        }
        Ok(())
    }
}
