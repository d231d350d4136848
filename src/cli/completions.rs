//! `spu completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use spu_demos::DEMOS;
use spu_harness::terminal::end_with;

/// Print a script that lets a shell complete this command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu completions bash > ~/.local/share/bash-completion/completions/spu
  spu completions zsh > ~/.zfunc/_spu
  spu completions fish > ~/.config/fish/completions/spu.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args, command: clap::Command) -> Result<ExitCode> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut with_demo_names(command), "spu", &mut script);
    end_with(&String::from_utf8(script)?)
}

/// Lists the demos and their variants, which `spu demo` checks for itself.
fn with_demo_names(command: clap::Command) -> clap::Command {
    let names = PossibleValuesParser::new(DEMOS.iter().map(|demo| demo.name));
    let mut variants: Vec<_> =
        DEMOS.iter().flat_map(|demo| demo.variants).map(|v| v.name).collect();
    variants.sort_unstable();
    variants.dedup();
    command.mut_subcommand("demo", |demo| {
        demo.mut_arg("name", |arg| arg.value_parser(names))
            .mut_arg("variant", |arg| arg.value_parser(PossibleValuesParser::new(variants)))
    })
}
