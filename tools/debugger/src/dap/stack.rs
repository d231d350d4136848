//! The SPUs as threads, their frames, and the sources of those.

use std::path::{self, Path};

use dapts::{
    Source, SourceArguments, SourceResponse, StackFrame, StackFramePresentationHint,
    StackTraceArguments, StackTraceResponse, Thread, ThreadsResponse,
};
use spu_sim::MAX_SPUS;

use super::{FrameId, Server, thread_id};
use crate::Result;
use crate::points::location::names_file;
use crate::symbols::Program;

impl FrameId {
    /// Not 0, which some editors take for no frame.
    fn number(self) -> u64 {
        (self.level * MAX_SPUS + self.spu) as u64 + 1
    }

    pub(super) fn from_number(number: u64) -> FrameId {
        let index = number.wrapping_sub(1) as usize;
        FrameId { spu: index % MAX_SPUS, level: index / MAX_SPUS }
    }
}

impl Server<'_, '_, '_> {
    pub(super) fn threads(&self) -> ThreadsResponse {
        let thread = |spu| {
            let busy = self.stop.engine.thread(spu).filter(|thread| !thread.has_ended);
            let name = busy.map_or_else(|| format!("SPU {spu}"), |thread| thread.title());
            Thread { id: thread_id(spu), name }
        };
        ThreadsResponse { threads: (0..self.stop.cell.spu_count()).map(thread).collect() }
    }

    /// Selects a thread's SPU if that runs anything, and gives its number.
    pub(super) fn select_thread(&mut self, id: u64) -> Result<usize> {
        let spu = (0..self.stop.cell.spu_count()).find(|&spu| thread_id(spu) == id);
        let spu = spu.ok_or_else(|| format!("there is no thread {id}"))?;
        self.stop.select(spu);
        Ok(spu)
    }

    pub(super) fn select_frame(&mut self, FrameId { spu, level }: FrameId) -> Result<()> {
        self.stop.select(spu);
        if self.stop.spu != Some(spu) || level >= self.stop.frames.len() {
            return Err("there is no such frame".into());
        }
        self.stop.level = level;
        Ok(())
    }

    pub(super) fn stack_trace(&mut self, asked: StackTraceArguments) -> Result<StackTraceResponse> {
        let spu = self.select_thread(asked.thread_id)?;
        let total = if self.stop.spu == Some(spu) { self.stop.frames.len() } else { 0 };
        let most = asked.levels.filter(|&levels| levels > 0).map_or(total, |it| it as usize);
        let levels = (0..total).skip(asked.start_frame.unwrap_or(0) as usize).take(most);
        let stack_frames = levels.map(|level| self.stack_frame(FrameId { spu, level })).collect();
        Ok(StackTraceResponse { stack_frames, total_frames: Some(total as u64) })
    }

    fn stack_frame(&mut self, id: FrameId) -> StackFrame {
        let frame = self.stop.frames[id.level].clone();
        let program = self.stop.program.clone().expect("a frame has a program");
        let name = match (frame.function, program.symbol_at(frame.pc)) {
            (Some(function), _) => program.function(function).name.clone(),
            (None, Some(symbol)) => symbol.name.to_string(),
            (None, None) => format!("{:#07x}", frame.pc),
        };
        let source = frame.line.as_ref().and_then(|line| self.source(&program, &line.file));
        let line = frame.line.filter(|_| source.is_some());
        StackFrame {
            id: id.number(),
            name,
            column: if line.is_some() { self.adapter.editor.first_column() } else { 0 },
            line: line.map_or(0, |line| self.adapter.editor.their_line(line.line)),
            presentation_hint: source.is_none().then_some(StackFramePresentationHint::Subtle),
            source,
            can_restart: None,
            end_column: None,
            end_line: None,
            instruction_pointer_reference: None,
            module_id: None,
        }
    }

    /// A file as the editor has named it, or else where it is on disk, or else as text of ours.
    fn source(&mut self, program: &Program, file: &str) -> Option<Source> {
        let mut named = self.adapter.breakpoints.keys().flatten();
        let named = named.find(|path| Path::new(path).is_file() && names_file(path, file));
        let on_disk = || path::absolute(file).ok().filter(|path| path.is_file());
        if let Some(path) = named.map(Into::into).or_else(on_disk) {
            let name = path.file_name().map(|name| name.display().to_string());
            return Some(Source {
                name,
                path: Some(path.display().to_string()),
                ..Source::default()
            });
        }
        let text = program.source(file)?.text();
        let sources = &mut self.adapter.sources;
        let index = sources.iter().position(|known| known == text).unwrap_or_else(|| {
            sources.push(text.into());
            sources.len() - 1
        });
        let source_reference = Some(index as u32 + 1);
        Some(Source { name: Some(file.into()), source_reference, ..Source::default() })
    }

    pub(super) fn source_text(&mut self, asked: SourceArguments) -> Result<SourceResponse> {
        let text = self.adapter.sources.get((asked.source_reference as usize).wrapping_sub(1));
        Ok(SourceResponse {
            content: text.ok_or("there is no such source")?.clone(),
            mime_type: None,
        })
    }
}
