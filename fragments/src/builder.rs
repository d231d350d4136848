//! The one entry point for turning sources into a fragment or a program.

use std::path::{Path, PathBuf};

use spu_asm::object::Object;
use spu_cc::OptLevel;
use spu_source::{Diagnostics, Loader, Lookups, SourceFile};

use crate::archive::{Archive, is_archive};
use crate::elf::{self, Role};
use crate::error::BuildError;
use crate::fragment::Fragment;
use crate::linker::Members;
use crate::program::Program;
use crate::rustc::RustGlue;
use crate::settings::Settings;
use crate::sources::{Sources, add_checksums};
use crate::translate::{Language, Translator, names_object};
use crate::{library, linker};

/// Sources and options, and the means to build them.
///
/// A file's extension gives its language: `.c` is C, `.cpp` is C++, `.s` is assembly, and `.S` is assembly
/// that goes through the C preprocessor first. A `.o` file is an ELF object, which is only linked, and a `.a`
/// file an archive of those, whose members are linked if they are needed.
///
/// ```
/// use spu_fragments::Build;
///
/// let program = Build::new()
///     .source("main.s", ".global main\nmain: il $3, STATUS\n bi $lr")
///     .define("STATUS", "7")
///     .program()?;
/// assert!(program.image().debug.symbol("main").is_some());
/// # Ok::<(), spu_fragments::BuildError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    inputs: Vec<Input>,
    library: Vec<SourceFile>,
    loader: Loader,
    settings: Settings,
    keep_unused: bool,
    rust_glue: Option<RustGlue>,
}

#[derive(Clone, Debug)]
enum Input {
    /// Without a kind, its name says what it is.
    Disk(PathBuf, Option<FileKind>),
    Memory(SourceFile),
    Object(Box<Object>),
}

/// What a file is taken for, whatever its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Text in a language.
    Source(Language),
    /// An object or an archive, as its contents say.
    Binary,
    /// The same, but all the members of an archive are linked.
    WholeBinary,
}

/// Where a build stops that makes no program and no fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The macros that the preprocessor ends with.
    Macros,
    /// The text after the preprocessor.
    Preprocessed,
    /// The assembly.
    Assembly,
    /// An object file. Several inputs are joined into one.
    Object,
}

/// The result of a build up to some [`Stage`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Partial {
    /// The file.
    pub bytes: Vec<u8>,
    /// What looked wrong.
    pub warnings: Diagnostics,
    /// The sources and headers that were read from disk.
    pub files_read: Vec<PathBuf>,
}

/// What the inputs of a build have become.
struct Translated {
    objects: Vec<Object>,
    members: Members,
    /// It has their warnings.
    translator: Translator,
}

/// What a build found out besides its result.
#[derive(Clone, Debug, Default)]
pub(crate) struct BuildNotes {
    pub warnings: Diagnostics,
    pub files_read: Vec<PathBuf>,
}

impl Build {
    /// A build with no sources, at [`OptLevel::O2`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source, an object file or an archive. It is read when the build runs.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(Input::Disk(path.as_ref().to_owned(), None));
        self
    }

    /// Adds a source held in memory. Messages and faults call it `name`.
    pub fn source(mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        let file = SourceFile::new(name.as_ref(), text.as_ref());
        self.loader.add_file(file.clone());
        self.inputs.push(Input::Memory(file));
        self
    }

    /// Adds a file held in memory, for `#include` and `.include` to find.
    pub fn header(mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        self.loader.add_file(SourceFile::new(name.as_ref(), text.as_ref()));
        self
    }

    /// Like [`Build::header`], for a header that users should not have to look into: code from its
    /// macros and inline functions is credited to the line that uses them.
    pub fn system_header(mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        self.loader.add_file(SourceFile::new(name.as_ref(), text.as_ref()).into_system());
        self
    }

    /// Adds a library member. It has no source lines, and is linked only as far as it is needed.
    pub fn library_source(mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        self.library.push(SourceFile::new(name.as_ref(), text.as_ref()).into_system());
        self
    }

    /// Adds a directory in which included files are looked for.
    pub fn include_dir(mut self, directory: impl AsRef<Path>) -> Self {
        self.loader.add_directory(directory.as_ref());
        self
    }

    /// Defines a C macro. If the value is an integer, `.s` files get a symbol with that value.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        let name = name.into();
        let definitions = &mut self.settings.compiler.defines;
        definitions.retain(|(earlier, _)| *earlier != name);
        definitions.push((name, value.to_string()));
        self
    }

    /// Sets how C is optimised.
    pub fn optimize(mut self, level: OptLevel) -> Self {
        self.settings.compiler.level = level;
        self
    }

    /// Names the symbol at which execution starts or, in Rust, the function that is the update.
    pub fn entry(mut self, symbol: impl Into<String>) -> Self {
        self.settings.linker.entry = Some(symbol.into());
        self
    }

    /// Builds a fragment. Its entry is the one given to [`Build::entry`], else `fragment_main`, else
    /// the only global function, else the only one named like `async_*_update`.
    pub fn fragment(&self) -> Result<Fragment, BuildError> {
        let (file, notes) = self.link(Role::Fragment)?;
        Fragment::new(file, notes).map_err(|error| BuildError::Output(error.to_string()))
    }

    /// Builds a stand-alone program. It starts at the symbol given to [`Build::entry`], else at
    /// `_start`, else at `main` by way of the start-up code.
    pub fn program(&self) -> Result<Program, BuildError> {
        let (file, notes) = self.link(Role::Program)?;
        Program::new(file, notes).map_err(|error| BuildError::Output(error.to_string()))
    }

    /// The text of the sources after the C preprocessor, one after another.
    pub fn preprocessed(&self) -> Result<String, BuildError> {
        Ok(self.text(Translator::preprocess)?.0)
    }

    /// The assembly that the sources compile to, one after another.
    pub fn assembly(&self) -> Result<String, BuildError> {
        Ok(self.text(Translator::assembly)?.0)
    }

    fn link(&self, role: Role) -> Result<(elf::Contents, BuildNotes), BuildError> {
        let Translated { objects, members, mut translator } = self.translate()?;
        let settings = &self.settings.linker;
        let entry = match role {
            _ if let Some(entry) = &settings.entry => entry,
            Role::Fragment => "fragment_main",
            Role::Program if settings.lacks_start_up => "_start",
            Role::Program => "main",
        };
        let mut units = linker::gather(objects, &members, &[entry], settings)?;
        let sections = units.iter_mut().flat_map(|unit| &mut unit.sections);
        sections.for_each(|section| section.retained |= self.keep_unused);
        let library = library::Library::new(&self.library)?;
        let linked = linker::link(units, library, role, settings, &mut translator)?;
        let files_read = translator.loader.files_read().map(Path::to_owned).collect();
        let sources = Sources::of(&linked, &translator.loader);
        let file = elf::read(&elf::write(&linked, &sources)?, elf::Origin::Build(sources.texts))
            .map_err(|error| BuildError::Output(error.to_string()))?;
        Ok((file, BuildNotes { warnings: translator.diagnostics, files_read }))
    }

    /// The objects that the inputs make or need, each with the checksums of its sources.
    fn unlinked(&self) -> Result<(Vec<Object>, Translator), BuildError> {
        let Translated { mut objects, members, translator } = self.translate()?;
        for object in objects.iter_mut().filter(|object| object.source.path().is_some()) {
            add_checksums(object, &translator.loader);
        }
        Ok((linker::gather(objects, &members, &[], &self.settings.linker)?, translator))
    }

    fn translate(&self) -> Result<Translated, BuildError> {
        let translated = self.translate_with(self.translator())?;
        let objects = &translated.objects;
        // The compiler sees a file's own use of the FPSCR, but not that of another.
        if objects.len() > 1 && objects.iter().any(Object::uses_fpscr) {
            return self.translate_with(self.translator().with_ordered_floats());
        }
        Ok(translated)
    }

    /// Goes on after a source with errors, so that one run reports those of them all.
    fn translate_with(&self, mut translator: Translator) -> Result<Translated, BuildError> {
        let mut objects = Vec::new();
        let mut members = Members::default();
        let mut rust = Vec::new();
        for input in &self.inputs {
            match input {
                _ if self.rust_glue.is_some() && input.is_rust() => {
                    rust.push(input.open(&mut translator.loader)?);
                }
                Input::Object(object) => objects.push(Object::clone(object)),
                Input::Disk(path, Some(FileKind::WholeBinary)) => {
                    let mut all = Members::default();
                    objects.extend(open_binary(path, &mut all, &mut translator.loader)?);
                    objects.extend(all.read_all()?);
                }
                Input::Disk(path, kind)
                    if kind.map_or(names_object(path), |kind| kind == FileKind::Binary) =>
                {
                    objects.extend(open_binary(path, &mut members, &mut translator.loader)?);
                }
                _ => {
                    let (file, language) = input.open_source(&mut translator.loader)?;
                    objects.extend(translator.translate(&file, language));
                }
            }
        }
        if let Some(glue) = &self.rust_glue {
            objects.extend(translator.translate_rust(&rust, glue));
        }
        translator.check()?;
        Ok(Translated { objects, members, translator })
    }

    /// The text that a stage makes of each source, one after another.
    fn text(
        &self,
        stage: fn(&mut Translator, &SourceFile, Language) -> Option<String>,
    ) -> Result<(String, Translator), BuildError> {
        let mut translator = self.translator();
        let mut text = String::new();
        for input in &self.inputs {
            let (file, language) = input.open_source(&mut translator.loader)?;
            text.extend(stage(&mut translator, &file, language));
        }
        translator.check()?;
        Ok((text, translator))
    }

    fn translator(&self) -> Translator {
        Translator::new(self.loader.clone(), self.settings.clone())
    }
}

impl Input {
    fn is_rust(&self) -> bool {
        let name = match self {
            Input::Disk(path, None) => path,
            Input::Memory(file) => Path::new(&**file.name()),
            _ => return false,
        };
        name.extension().is_some_and(|it| it.eq_ignore_ascii_case("rs"))
    }

    fn open(&self, loader: &mut Loader) -> Result<SourceFile, BuildError> {
        Ok(match self {
            Input::Memory(file) => file.clone(),
            Input::Disk(path, _) => {
                loader.open(path).map_err(|error| BuildError::Read { path: path.clone(), error })?
            }
            Input::Object(object) => {
                let name = object.source.name().to_string();
                return Err(BuildError::Language {
                    name,
                    reason: "was given as an object, which has no source text",
                });
            }
        })
    }

    fn open_source(&self, loader: &mut Loader) -> Result<(SourceFile, Language), BuildError> {
        let file = self.open(loader)?;
        let language = match self {
            Input::Disk(_, Some(FileKind::Source(language))) => *language,
            _ => Language::of(&file)?,
        };
        Ok((file, language))
    }
}

/// Gives an object, or adds an archive to `members`.
fn open_binary(
    path: &Path,
    members: &mut Members,
    loader: &mut Loader,
) -> Result<Option<Object>, BuildError> {
    let bytes = loader
        .open_bytes(path)
        .map_err(|error| BuildError::Read { path: path.to_owned(), error })?;
    let unfit = |error| BuildError::Object { path: path.to_owned(), error };
    if is_archive(&bytes) {
        members.add(path, Archive::from_bytes(&bytes).map_err(unfit)?);
        return Ok(None);
    }
    elf::read_object(&path.to_string_lossy(), &bytes).map(Some).map_err(unfit)
}

/// What tools and front ends can ask of a [`Build`], and games have no need of.
pub trait BuildExt {
    /// Adds an object, such as a front end gets from the code generator.
    #[must_use]
    fn object(self, object: Object) -> Self;

    /// Adds a file whose name need not say what it is.
    #[must_use]
    fn file_as(self, path: impl AsRef<Path>, kind: FileKind) -> Self;

    /// Replaces its macros, level and entry, and sets all else that the tools can be told.
    #[must_use]
    fn settings(self, settings: Settings) -> Self;

    /// The object of each input, not linked.
    fn objects(&self) -> Result<Vec<Object>, BuildError>;

    /// Builds as far as `stage`.
    fn up_to(&self, stage: Stage) -> Result<Partial, BuildError>;

    /// The macros that it defines, each with its value.
    fn definitions(&self) -> &[(String, String)];

    /// The directories in which it looks for included files.
    fn include_dirs(&self) -> &[PathBuf];

    /// What [`Build::entry`] was given.
    fn entry_name(&self) -> Option<&str>;

    /// Whether any source is Rust, which needs glue.
    fn has_rust(&self) -> bool;

    /// Has its Rust sources built as one crate, around a function of theirs.
    #[must_use]
    fn rust_glue(self, glue: RustGlue) -> Self;

    /// Links all that the sources hold, and not only what the entry leads to.
    #[must_use]
    fn keep_unused(self) -> Self;

    /// Has each build note in `lookups` the paths that it tries, for hot reload.
    #[must_use]
    fn note_lookups(self, lookups: &Lookups) -> Self;
}

impl BuildExt for Build {
    fn object(mut self, object: Object) -> Self {
        self.inputs.push(Input::Object(object.into()));
        self
    }

    fn objects(&self) -> Result<Vec<Object>, BuildError> {
        Ok(self.unlinked()?.0)
    }

    fn file_as(mut self, path: impl AsRef<Path>, kind: FileKind) -> Self {
        self.inputs.push(Input::Disk(path.as_ref().to_owned(), Some(kind)));
        self
    }

    fn settings(self, settings: Settings) -> Self {
        Build { settings, ..self }
    }

    fn up_to(&self, stage: Stage) -> Result<Partial, BuildError> {
        let text = |stage| self.text(stage).map(|(text, translator)| (text.into(), translator));
        let (bytes, translator) = match stage {
            Stage::Macros => text(Translator::macros)?,
            Stage::Preprocessed => text(Translator::preprocess)?,
            Stage::Assembly => text(Translator::assembly)?,
            Stage::Object => {
                let (mut objects, translator) = self.unlinked()?;
                linker::join_library(&mut objects, &self.settings.linker)?;
                let object = match <[Object; 1]>::try_from(objects) {
                    Ok([only]) => only,
                    Err(several) => linker::merge(several)?,
                };
                (elf::write_object(&object)?, translator)
            }
        };
        let files_read = translator.loader.files_read().map(Path::to_owned).collect();
        Ok(Partial { bytes, warnings: translator.diagnostics, files_read })
    }

    fn definitions(&self) -> &[(String, String)] {
        &self.settings.compiler.defines
    }

    fn include_dirs(&self) -> &[PathBuf] {
        self.loader.directories()
    }

    fn entry_name(&self) -> Option<&str> {
        self.settings.linker.entry.as_deref()
    }

    fn has_rust(&self) -> bool {
        self.inputs.iter().any(Input::is_rust)
    }

    fn rust_glue(self, glue: RustGlue) -> Self {
        Build { rust_glue: Some(glue), ..self }
    }

    fn keep_unused(self) -> Self {
        Build { keep_unused: true, ..self }
    }

    fn note_lookups(mut self, lookups: &Lookups) -> Self {
        self.loader.note_lookups(lookups);
        self
    }
}
