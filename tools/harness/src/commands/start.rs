//! The flags that choose what game is started.

use std::path::PathBuf;

use crate::options::Options;
use crate::simulation::Level;
use crate::terminal::BadUsage;

// The flags of a command that starts one game. Clap would show a doc comment as the command's.
#[derive(clap::Args)]
pub struct StartArgs {
    /// Instances to update [default: the game's own]
    #[arg(long, value_name = "N")]
    instances: Option<u32>,
    /// Which of its variants to play [default: the first listed]
    #[arg(long, value_name = "V")]
    variant: Option<String>,
    #[command(flatten)]
    common: CommonArgs,
}

// Those that a sweep takes too.
#[derive(clap::Args)]
pub struct CommonArgs {
    /// Chooses the starting state
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How to optimise the fragments' C [default: as each is built, which is usually 2]
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "opt_level")]
    opt_level: Option<Level>,
    /// Build the fragments from this folder, after copying there the sources that it lacks
    #[arg(long, value_name = "DIR")]
    fragments: Option<PathBuf>,
}

impl StartArgs {
    pub fn apply(&self, options: &mut Options) -> Result<(), BadUsage> {
        if let Some(instances) = self.instances {
            options.set_instances(instances as usize)?;
        }
        if let Some(variant) = &self.variant {
            options.set_variant(variant)?;
        }
        self.common.apply(options)
    }
}

impl CommonArgs {
    pub fn apply(&self, options: &mut Options) -> Result<(), BadUsage> {
        if self.fragments.is_some() && options.sources().next().is_none() {
            return Err(BadUsage(format!(
                "--fragments stands in for embedded sources, and `{}` lists none; see `GameInfo::sources`",
                options.info.name
            )));
        }
        options.seed = self.seed;
        options.level = self.opt_level.map(Level::into).or(options.level);
        options.fragments = self.fragments.clone();
        Ok(())
    }
}
