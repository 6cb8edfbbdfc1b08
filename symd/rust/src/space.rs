use crate::error::{Error, Result, attempt, create};
use crate::names::Names;
use crate::stacks::Stacks;
use crate::strings::Arguments;
use crate::symbolizer::Symbolizer;
use crate::sys;
use std::ffi::c_uint;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::ptr::NonNull;

/// What a process has mapped, for profilers and crash handlers that collect their own stacks.
///
/// ```
/// use symd::{Addresses, Space, SpaceOptions, Symbolizer};
///
/// fn greet() {}
///
/// let symbolizer = Symbolizer::new()?;
/// let mut space = Space::new(&symbolizer, SpaceOptions::default())?;
/// space.add_process(std::process::id())?;
/// let ids = space.symbolize([[greet as *const () as u64]], Addresses::Sampled)?;
///
/// let stacks = space.stacks();
/// let frame = stacks.frames_of(ids[0]).last().unwrap();
/// assert!(stacks.function(frame.function).unwrap().name.ends_with("::greet"));
/// # Ok::<(), symd::Error>(())
/// ```
///
/// Ids last as long as the space, but its tables move as they grow:
///
/// ```compile_fail,E0502
/// # fn try_with(mut space: symd::Space) {
/// let stack = space.stacks().stack(0);
/// space.symbolize([[0x1234]], symd::Addresses::Sampled);
/// println!("{stack:?}");
/// # }
/// ```
#[derive(Debug)]
pub struct Space<'symbolizer> {
    raw: NonNull<sys::symd_space>,
    symbolizer: PhantomData<&'symbolizer Symbolizer>,
}

// SAFETY: the library lets one thread at a time use a space, whichever that is.
unsafe impl Send for Space<'_> {}
// SAFETY: without `&mut`, there are only the tables to read.
unsafe impl Sync for Space<'_> {}

/// The settings of a [`Space`].
#[derive(Clone, Copy, Debug, Default)]
pub struct SpaceOptions {
    /// The style of the names of functions.
    pub names: Names,
    /// Use the file at a path in a list of mappings, even if it is not the inode that was mapped.
    pub trust_paths: bool,
}

/// Code to add to a space. With both a path and a build-id, the file must be that build.
#[derive(Clone, Debug, Default)]
pub struct Region<'a> {
    /// Of its file.
    pub path: Option<&'a Path>,
    /// In hexadecimal.
    pub build_id: Option<&'a str>,
    /// As the process saw them.
    pub addresses: Range<u64>,
    /// Of its first byte, in the file.
    pub offset: u64,
}

/// What the addresses in a stack are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addresses {
    /// The first is where a thread was stopped, and the rest are return addresses.
    Sampled,
    /// All are return addresses, as from `backtrace(3)`.
    Returns,
    /// All are to be taken as they are.
    Exact,
}

impl<'symbolizer> Space<'symbolizer> {
    /// An empty one.
    pub fn new(symbolizer: &'symbolizer Symbolizer, options: SpaceOptions) -> Result<Self> {
        let options = sys::symd_space_options {
            size: size_of::<sys::symd_space_options>(),
            names: options.names as c_uint,
            trust_paths: options.trust_paths,
        };
        // SAFETY: both arguments are alive, and the symbolizer stays borrowed.
        let raw = create(|error| unsafe {
            sys::symd_space_new(symbolizer.raw.as_ptr(), &options, error)
        })?;
        Ok(Self { raw, symbolizer: PhantomData })
    }

    /// Replaces whatever the addresses held. No file is opened until a stack needs it.
    pub fn add(&mut self, region: &Region<'_>) -> Result<()> {
        let mut arguments = Arguments::default();
        let mapping = sys::symd_space_mapping {
            size: size_of::<sys::symd_space_mapping>(),
            path: arguments.add_if_some(region.path)?,
            build_id: arguments.add_if_some(region.build_id)?,
            start: region.addresses.start,
            end: region.addresses.end,
            offset: region.offset,
        };
        // SAFETY: both arguments are alive, and the strings are copied.
        attempt(|error| unsafe { sys::symd_space_add(self.raw.as_ptr(), &mapping, error) })
    }

    /// Adds the code in the text of a `/proc/PID/maps`.
    pub fn add_maps(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref();
        // SAFETY: the text comes with its length.
        attempt(|error| unsafe {
            sys::symd_space_add_maps(self.raw.as_ptr(), text.as_ptr().cast(), text.len(), error)
        })
    }

    /// Adds the code that a process has mapped now. It may be in a container, and end afterwards.
    pub fn add_process(&mut self, pid: u32) -> Result<()> {
        let pid = pid.try_into().map_err(|_| Error::argument(format!("{pid} is no process id")))?;
        // SAFETY: the space is alive.
        attempt(|error| unsafe { sys::symd_space_add_process(self.raw.as_ptr(), pid, error) })
    }

    /// Gives each stack, innermost address first, an id in [`stacks`](Self::stacks). An address
    /// without an answer is no failure, but an empty stack is. One call for many stacks is quickest.
    pub fn symbolize(
        &mut self,
        stacks: impl IntoIterator<Item: AsRef<[u64]>>,
        kind: Addresses,
    ) -> Result<Vec<u32>> {
        let (mut addresses, mut depths) = (Vec::new(), Vec::new());
        for stack in stacks {
            let stack = stack.as_ref();
            depths
                .push(stack.len().try_into().map_err(|_| Error::argument("a stack is too deep"))?);
            addresses.extend_from_slice(stack);
        }
        let flags = match kind {
            Addresses::Sampled => 0,
            Addresses::Returns => sys::SYMD_STACK_ALL_RETURN_ADDRESSES,
            Addresses::Exact => sys::SYMD_STACK_ALL_EXACT,
        };
        let mut ids = vec![0; depths.len()];
        let (space, count) = (self.raw.as_ptr(), ids.len());
        // SAFETY: the depths add up to the addresses, and no one has borrowed the tables.
        attempt(|error| unsafe {
            let (addresses, depths) = (addresses.as_ptr(), depths.as_ptr());
            sys::symd_space_symbolize(
                space,
                addresses,
                depths,
                count,
                flags,
                ids.as_mut_ptr(),
                error,
            )
        })?;
        Ok(ids)
    }

    /// All that has been symbolized so far.
    pub fn stacks(&self) -> Stacks<'_> {
        // SAFETY: the tables change only through `&mut self`.
        unsafe { Stacks::from_raw(sys::symd_space_stacks(self.raw.as_ptr())) }
    }
}

impl Drop for Space<'_> {
    fn drop(&mut self) {
        // SAFETY: its tables have borrowed it, and so are gone.
        unsafe { sys::symd_space_free(self.raw.as_ptr()) }
    }
}
