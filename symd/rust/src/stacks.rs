use crate::{strings, sys};
use std::borrow::Cow;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;
use std::slice;

/// Symbolized stacks, as tables in which each thing stands once.
///
/// ```text
/// stack -> locations -> frames -> function, file
///             `-> mapping -> image
/// ```
///
/// Ids count from 0 in each table, without gaps, so a converter can index its own vectors by them.
/// Each getter gives `None` past the end of its table.
#[derive(Clone, Copy, Debug)]
pub struct Stacks<'a> {
    raw: *const sys::symd_stacks,
    owner: PhantomData<&'a ()>,
}

// SAFETY: the tables do not change while their owner is borrowed, and reading changes nothing.
unsafe impl Send for Stacks<'_> {}
// SAFETY: likewise.
unsafe impl Sync for Stacks<'_> {}

/// One place in one body of code, whichever process ran it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location<'a> {
    /// Ids, innermost first. There is at least one.
    pub frames: &'a [u32],
    /// The id of its image.
    pub image: Option<u32>,
    /// The id of one mapping that covers it.
    pub mapping: Option<u32>,
    /// In that mapping.
    pub address: u64,
    /// In the image.
    pub offset: u64,
    /// As `nm` shows it; 0 where no file was read.
    pub address_in_file: u64,
    /// If so, its frames are those of the byte before it.
    pub is_return_address: bool,
    /// From the start of the outermost frame's function.
    pub symbol_offset: Option<u64>,
    /// A stable word for why it has no name.
    pub cause: Option<&'a str>,
}

/// One call in a location's chain of inlined calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The id of its function.
    pub function: u32,
    /// The id of its source file.
    pub file: Option<u32>,
    /// Where the code is; for a caller, where it made the call.
    pub line: Option<NonZeroU32>,
    /// Within that line.
    pub column: Option<NonZeroU32>,
    /// A guess, from its path and its crate.
    pub origin: Origin,
    /// Into the next frame.
    pub is_inlined: bool,
    /// The recording skipped it, but the code proves that it was there.
    pub is_inferred: bool,
}

/// Whose code a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// It cannot be told.
    Unknown,
    /// The program's own.
    Own,
    /// A crate's or a library's.
    Dependency,
    /// That of a language's standard library or runtime.
    Standard,
    /// The kernel's.
    Kernel,
}

/// A function: its own body and its inlined copies.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function<'a> {
    /// In the style that was asked for.
    pub name: Cow<'a, str>,
    /// As the linker knows it.
    pub linkage_name: Option<Cow<'a, str>>,
    /// The id of its image.
    pub image: Option<u32>,
    /// Where it is declared.
    pub declaration_line: Option<NonZeroU32>,
    /// Otherwise its name is a stand-in, such as `libfoo.so+0x1234`.
    pub is_resolved: bool,
    /// It is no code, but a remark such as `[blocked]`.
    pub is_label: bool,
}

/// Code in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mapping<'a> {
    /// As it was recorded.
    pub path: Option<&'a Path>,
    /// In hexadecimal.
    pub build_id: Option<&'a str>,
    /// As the process saw them.
    pub addresses: Range<u64>,
    /// Of its first byte, in the image.
    pub offset: u64,
    /// When it was made; 0 if before the recording.
    pub time: u64,
    /// `None` for the kernel, and where there are no processes.
    pub pid: Option<u32>,
    /// The id of its image, if any address fell in that.
    pub image: Option<u32>,
}

/// A program, a library, the kernel, or one process's generated code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image<'a> {
    /// As it was recorded.
    pub path: Option<&'a Path>,
    /// In hexadecimal.
    pub build_id: Option<&'a str>,
    /// Or one of its modules.
    pub is_kernel: bool,
}

fn known(id: u32) -> Option<u32> {
    (id != sys::SYMD_NONE).then_some(id)
}

type Getter<T> = unsafe extern "C" fn(*const sys::symd_stacks, u32) -> *const T;

impl<'a> Stacks<'a> {
    /// The tables must stay as they are for `'a`. All the `unsafe` below rests on that.
    pub(crate) unsafe fn from_raw(raw: *const sys::symd_stacks) -> Self {
        Self { raw, owner: PhantomData }
    }

    fn row<T>(self, get: Getter<T>, id: u32) -> Option<&'a T> {
        // SAFETY: a getter checks the id, and gives null or a part of the tables.
        unsafe { get(self.raw, id).as_ref() }
    }

    fn counts(self) -> &'a sys::symd_stacks_counts {
        // SAFETY: they are a part of the tables.
        unsafe { &*sys::symd_stacks_counts(self.raw) }
    }

    /// The ids of a stack's locations, innermost first. There is at least one.
    pub fn stack(self, id: u32) -> Option<&'a [u32]> {
        let row = self.row(sys::symd_stacks_stack, id)?;
        // SAFETY: the list is a part of the tables.
        Some(unsafe { slice::from_raw_parts(row.locations, row.location_count as usize) })
    }

    /// All the frames of a stack, inlined ones included, innermost first.
    pub fn frames_of(self, stack: u32) -> impl DoubleEndedIterator<Item = SourceFrame> + use<'a> {
        let locations = self.stack(stack).unwrap_or_default().iter();
        let frames = locations.filter_map(move |&id| self.location(id)).flat_map(|at| at.frames);
        frames.filter_map(move |&id| self.frame(id))
    }

    /// A location by its id.
    pub fn location(self, id: u32) -> Option<Location<'a>> {
        let row = self.row(sys::symd_stacks_location, id)?;
        // SAFETY: the list and the string are parts of the tables.
        Some(unsafe {
            Location {
                frames: slice::from_raw_parts(row.frames, row.frame_count as usize),
                image: known(row.image),
                mapping: known(row.mapping),
                address: row.address,
                offset: row.offset,
                address_in_file: row.address_in_file,
                is_return_address: row.is_return_address,
                symbol_offset: row.has_symbol.then_some(row.symbol_offset),
                cause: strings::word(row.cause),
            }
        })
    }

    /// A frame by its id.
    pub fn frame(self, id: u32) -> Option<SourceFrame> {
        use Origin::*;
        let row = self.row(sys::symd_stacks_frame, id)?;
        let origins = [Unknown, Own, Dependency, Standard, Kernel];
        Some(SourceFrame {
            function: row.function,
            file: known(row.file),
            line: NonZeroU32::new(row.line),
            column: NonZeroU32::new(row.column),
            origin: origins.get(row.origin as usize).copied().unwrap_or(Unknown),
            is_inlined: row.inlined,
            is_inferred: row.inferred,
        })
    }

    /// A function by its id.
    pub fn function(self, id: u32) -> Option<Function<'a>> {
        let row = self.row(sys::symd_stacks_function, id)?;
        // SAFETY: the strings are parts of the tables.
        Some(unsafe {
            Function {
                name: strings::name(row.name).unwrap_or_default(),
                linkage_name: strings::name(row.linkage_name),
                image: known(row.image),
                declaration_line: NonZeroU32::new(row.declaration_line),
                is_resolved: row.is_resolved,
                is_label: row.is_label,
            }
        })
    }

    /// A source file by its id, as the compiler recorded it.
    pub fn file(self, id: u32) -> Option<&'a Path> {
        // SAFETY: the string is a part of the tables.
        unsafe { strings::path(sys::symd_stacks_file(self.raw, id)) }
    }

    /// A mapping by its id.
    pub fn mapping(self, id: u32) -> Option<Mapping<'a>> {
        let row = self.row(sys::symd_stacks_mapping, id)?;
        // SAFETY: the strings are parts of the tables.
        Some(unsafe {
            Mapping {
                path: strings::path(row.path),
                build_id: strings::word(row.build_id),
                addresses: row.start..row.end,
                offset: row.offset,
                time: row.time,
                pid: row.pid.try_into().ok(),
                image: known(row.image),
            }
        })
    }

    /// An image by its id.
    pub fn image(self, id: u32) -> Option<Image<'a>> {
        let row = self.row(sys::symd_stacks_image, id)?;
        // SAFETY: the strings are parts of the tables.
        Some(unsafe {
            Image {
                path: strings::path(row.path),
                build_id: strings::word(row.build_id),
                is_kernel: row.is_kernel,
            }
        })
    }
}

macro_rules! whole_tables {
    ($($table:ident: $getter:ident -> $row:ty,)*) => {
        impl<'a> Stacks<'a> {$(
            #[doc = concat!("All the ", stringify!($table), ", in the order of their ids.")]
            pub fn $table(self) -> impl ExactSizeIterator<Item = $row> + use<'a> {
                (0..self.counts().$table).map(move |id| self.$getter(id).expect("ids have no gaps"))
            }
        )*}
    };
}

whole_tables! {
    stacks: stack -> &'a [u32],
    locations: location -> Location<'a>,
    frames: frame -> SourceFrame,
    functions: function -> Function<'a>,
    files: file -> &'a Path,
    mappings: mapping -> Mapping<'a>,
    images: image -> Image<'a>,
}
