//! A published API's SPU code, and its place in a job's local store.

use std::any::TypeId;
use std::mem;
use std::sync::{Arc, PoisonError, RwLock};

use spu_data::SpuData;
use spu_fragments::{BuildExt, Fragment};
use spu_isa::image::Image;
use spu_source::Lookups;

use super::{SpuApi, glue};
use crate::abi;
use crate::bytes::bytes_of;
use crate::error::Result;
use crate::job;
use crate::outline::Outline;
use crate::slot::Slot;
use crate::update_type::UpdateType;

/// A library is linked like a fragment, whose entry must be in one of its own sources.
const ENTRY: &str = ".text\n.global api_fixup\napi_fixup: br __api_fixup\n";

pub(crate) struct Library {
    pub api: SpuApi,
    /// `NAME_api.h`, with its name.
    pub header: (String, String),
    /// What that declares.
    pub outlines: Vec<Outline>,
    /// How many APIs were published before it.
    number: usize,
    code: RwLock<Fragment>,
    commons: RwLock<Vec<Vec<u8>>>,
}

impl Library {
    /// Builds the API that is published after `number` others.
    pub fn new(api: SpuApi, number: usize, lookups: &Lookups) -> Result<Library> {
        let [header, _] = api.headers()?;
        let code = RwLock::new(compile(&api, number, lookups)?);
        let commons = RwLock::new(api.commons.iter().map(|(_, bytes)| bytes.clone()).collect());
        let outlines = glue::outlines(&api).map_err(|error| api.error(error.to_string()))?;
        Ok(Library { api, header, outlines, number, code, commons })
    }

    /// Builds its sources as they are now.
    pub fn compile(&self, lookups: &Lookups) -> Result<Fragment> {
        compile(&self.api, self.number, lookups)
    }

    pub fn code(&self) -> Fragment {
        self.code.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Gives the old code. Every type that loads the library must then be linked again.
    pub fn replace_code(&self, code: Fragment) -> Fragment {
        mem::replace(&mut self.code.write().unwrap_or_else(PoisonError::into_inner), code)
    }

    /// Where its fixup is in its code.
    pub fn fixup(&self) -> u32 {
        self.code().load(0).expect("`compile` has loaded it there").entry
    }

    /// The local store that its code takes.
    pub fn size(&self) -> u32 {
        self.code().size().next_multiple_of(Fragment::ALIGNMENT)
    }

    pub fn commons(&self) -> Vec<Vec<u8>> {
        self.commons.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_common<T: SpuData>(&self, name: &str, value: &T) -> Result<()> {
        let is_it = |(slot, _): &(Slot, _)| slot.name == name && slot.id == TypeId::of::<T>();
        let index = self.api.commons.iter().position(is_it).ok_or_else(|| {
            let ty = T::describe();
            self.api.error(format!("it has no common data `{name}` that is a `{}`", ty.name()))
        })?;
        self.commons.write().unwrap_or_else(PoisonError::into_inner)[index] = bytes_of(value);
        Ok(())
    }
}

fn compile(api: &SpuApi, number: usize, lookups: &Lookups) -> Result<Fragment> {
    let [(name, text), (own_name, own_text)] = api.headers()?;
    let code = abi::with_fragment_library(api.build.clone())
        .note_lookups(lookups)
        .system_header(name, text)
        .system_header(own_name, own_text)
        .library_source(format!("{}_entries.c", api.name), glue::source(api, number))
        .source(format!("{}_fixup.s", api.name), ENTRY)
        .entry("api_fixup")
        .fragment()?;
    code.load(0)?;
    Ok(code)
}

/// Where each of a type's libraries is: between the work buffer and the stack.
pub(crate) fn addresses(update: &UpdateType) -> impl Iterator<Item = u32> {
    let place =
        |next: &mut u32, library: &Arc<Library>| Some(mem::replace(next, *next + library.size()));
    update.apis.iter().scan(job::work_buffer_end(update) as u32, place)
}

/// One image of a fragment, at `address`, and its type's libraries.
pub(crate) fn link(update: &UpdateType, fragment: &Fragment, address: u32) -> Result<Image> {
    let mut image = fragment.load(address)?;
    let mut namesakes = Vec::new();
    for (library, address) in update.apis.iter().zip(addresses(update)) {
        let part = library.code().load(address)?;
        image.segments.extend(part.segments);
        image.debug.lines.extend(part.debug.lines);
        image.debug.symbols.extend(part.debug.symbols);
        image.debug.checks.merge(part.debug.checks);
        for (name, text) in part.debug.sources {
            let earlier = image.debug.sources.insert(name.clone(), text.clone());
            if earlier.is_some_and(|earlier| earlier != text) {
                namesakes.push(name);
            }
        }
    }
    // A line has only its file's name, so neither of two files with one name can be quoted.
    image.debug.sources.retain(|name, _| !namesakes.contains(name));
    Ok(image)
}
