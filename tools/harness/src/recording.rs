//! The files that record a run, and what is said when it ends.

use std::path::Path;

use anyhow::Result;
use spu_report::Report;
use spu_report::record::{Outcome, RunRecord};
use spu_sim::Simulator;
use spu_source::OutputFile;

use super::commands::debug::Effect;
use super::host_trace::HostTrace;
use super::invocation::Invocation;
use super::simulation::SimulationArgs;
use super::streamed_file::StreamedFile;
use super::terminal::say;
use super::{ending, summary};

/// The files of one run, from before it starts until they are complete.
pub struct Recording {
    trace: Option<StreamedFile>,
    stats: Option<OutputFile>,
    host_trace: Option<HostTrace>,
    page: Option<OutputFile>,
    /// What will go on the page, once a simulator is attached.
    pub(crate) report: Option<Report>,
    invocation: Invocation,
}

impl Recording {
    /// Creates the files, so that a bad path is found before the run and not after it.
    pub fn open(args: &SimulationArgs, invocation: &Invocation) -> Result<Recording> {
        let stream = |path: &Path| StreamedFile::create(path, invocation.stop());
        let host_trace = args.host_trace.as_deref().map(stream).transpose()?;
        Ok(Recording {
            trace: args.trace.as_deref().map(stream).transpose()?,
            stats: args.stats.as_deref().map(OutputFile::create).transpose()?,
            page: args.report.as_deref().map(OutputFile::create).transpose()?,
            host_trace: host_trace.map(HostTrace::start).transpose()?,
            report: None,
            invocation: invocation.clone(),
        })
    }

    fn streams(&self) -> impl Iterator<Item = &StreamedFile> {
        self.trace.iter().chain(self.host_trace.as_ref().map(|host_trace| &host_trace.file))
    }

    fn files(&self) -> impl Iterator<Item = &OutputFile> {
        self.streams().map(|stream| &stream.output).chain(&self.stats).chain(&self.page)
    }

    /// Whether any file was asked for.
    pub fn has_files(&self) -> bool {
        self.files().next().is_some()
    }

    /// Starts the trace and the report, if they were asked for. From here on Ctrl-C stops the
    /// simulation rather than the process, so a loop around it must watch [`Invocation::stop`].
    pub fn attach(&mut self, title: &str, simulator: &mut Simulator) -> Result<()> {
        // The build has read its files since these were created.
        self.files().try_for_each(OutputFile::check)?;
        if let Some(file) = &self.trace {
            simulator.start_trace(file.writer()?);
        }
        self.report = self.page.is_some().then(|| Report::start(title, simulator));
        if let Some(debugger) = &self.invocation.debugger {
            debugger.attach(simulator);
        }
        self.invocation.signals.begin_simulation();
        Ok(())
    }

    /// Reports the run and completes the files. The result is the run's outcome, unless the debugger
    /// or a signal has had its say.
    pub fn finish(self, simulator: &mut Simulator, mut run: RunRecord) -> Result<Outcome> {
        let Invocation { signals, debugger, .. } = &self.invocation;
        let effect = debugger.as_ref().map_or(Effect::Unchanged, |it| it.finish(simulator));
        signals.end_simulation();
        match effect {
            Effect::StartOver => return Ok(ending::killed()),
            Effect::Killed => run.outcome = ending::killed(),
            Effect::Unchanged if run.outcome.ending.is_complete() && signals.has_come() => {
                run.outcome = ending::interrupted();
            }
            Effect::Unchanged => {}
        }
        // A stream's failure has cut the run short, so the other files are not to be kept.
        self.streams().try_for_each(StreamedFile::check)?;
        say(summary::render(&run));
        if let Some(notice) = simulator.engine_report().notice {
            say(format_args!("note: {notice}"));
        }

        if let Some(file) = self.trace {
            simulator.finish_trace().map_err(|error| file.output.error(error))?;
            file.commit()?;
        }
        if let (Some(mut file), Some(mut report)) = (self.page, self.report) {
            // The report has heard of an SPU's fault from the simulator.
            let is_spu_fault = run.outcome.fault.as_ref().is_some_and(|fault| fault.spu.is_some());
            if !is_spu_fault && let Some(error) = &run.outcome.error {
                report.set_failure(error);
            }
            file.write(report.html(simulator).as_bytes())?;
            file.commit()?;
        }
        if let Some(mut file) = self.stats {
            run.add_digest(simulator.memory());
            file.write(run.to_json().as_bytes())?;
            file.commit()?;
        }
        if let Some(host_trace) = self.host_trace {
            host_trace.commit()?;
        }
        Ok(run.outcome)
    }
}
