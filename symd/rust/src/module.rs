use crate::error::{Result, attempt, create};
use crate::strings::{self, Arguments};
use crate::symbolizer::Symbolizer;
use crate::sys;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::ptr::NonNull;

/// One program or library, with the best debug information that was found for it. Threads may
/// share it. It cannot outlive its symbolizer:
///
/// ```compile_fail,E0716
/// let module = symd::Symbolizer::new()?.open("app")?;
/// module.build_id();
/// # Ok::<(), symd::Error>(())
/// ```
#[derive(Debug)]
pub struct Module<'symbolizer> {
    pub(crate) raw: NonNull<sys::symd_module>,
    symbolizer: PhantomData<&'symbolizer Symbolizer>,
}

// SAFETY: the library lets any number of threads use one.
unsafe impl Send for Module<'_> {}
// SAFETY: likewise.
unsafe impl Sync for Module<'_> {}

impl Symbolizer {
    /// Opens an ELF file. Writes nothing.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Module<'_>> {
        let mut arguments = Arguments::default();
        let path = arguments.add(path.as_ref())?;
        // SAFETY: both arguments are alive.
        let raw = create(|error| unsafe { sys::symd_module_open(self.raw.as_ptr(), path, error) })?;
        Ok(Module { raw, symbolizer: PhantomData })
    }

    /// Finds a build by its id in hexadecimal, in the cache or wherever else debug files are.
    pub fn open_build_id(&self, build_id: &str) -> Result<Module<'_>> {
        let mut arguments = Arguments::default();
        let (symbolizer, build_id) = (self.raw.as_ptr(), arguments.add(build_id)?);
        // SAFETY: both arguments are alive.
        let raw =
            create(|error| unsafe { sys::symd_module_open_build_id(symbolizer, build_id, error) })?;
        Ok(Module { raw, symbolizer: PhantomData })
    }
}

impl Module<'_> {
    fn info(&self) -> &sys::symd_module_info {
        // SAFETY: it is part of the module.
        unsafe { &*sys::symd_module_info(self.raw.as_ptr()) }
    }

    /// In lower-case hexadecimal.
    pub fn build_id(&self) -> Option<&str> {
        // SAFETY: it is part of the module.
        unsafe { strings::word(self.info().build_id) }
    }

    /// The address of the file's first byte; 0 if it can be loaded anywhere.
    pub fn image_base(&self) -> u64 {
        self.info().image_base
    }

    /// False once its files, or what the cache has for it, have changed. Open it again then.
    pub fn is_current(&self) -> bool {
        // SAFETY: the module is alive.
        unsafe { sys::symd_module_is_current(self.raw.as_ptr()) }
    }

    /// The addresses of the one symbol with this name, mangled or not.
    pub fn find_symbol(&self, name: &str) -> Result<Range<u64>> {
        let mut arguments = Arguments::default();
        let name = arguments.add(name)?;
        let (mut start, mut size) = (0, 0);
        // SAFETY: all the arguments are alive.
        attempt(|error| unsafe {
            sys::symd_module_find_symbol(self.raw.as_ptr(), name, &mut start, &mut size, error)
        })?;
        Ok(start..start.saturating_add(size))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: its answers have borrowed it, and so are gone.
        unsafe { sys::symd_module_close(self.raw.as_ptr()) }
    }
}
