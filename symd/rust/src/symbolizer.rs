use crate::error::{Result, create};
use crate::strings::{self, Arguments};
use crate::sys;
use std::ffi::{c_uint, c_void};
use std::fmt;
use std::path::PathBuf;
use std::ptr::{self, NonNull};
use std::sync::Arc;

type Listener = Box<dyn Fn(Notice, &str) + Send + Sync>;

/// Settings and a cache, for modules, spaces and profiles to borrow. Threads may share it.
pub struct Symbolizer {
    pub(crate) raw: NonNull<sys::symd_symbolizer>,
    // The library points at it; unlike a Box, an Arc may be moved meanwhile.
    _listener: Option<Arc<Listener>>,
}

// SAFETY: the library lets any number of threads use one, and the listener is Send and Sync.
unsafe impl Send for Symbolizer {}
// SAFETY: likewise.
unsafe impl Sync for Symbolizer {}

/// What a message from the library is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Notice {
    /// One step of the search for debug files.
    Search,
    /// Something is missing, or was bypassed.
    Warning,
    /// An input is damaged, so that some answers lack detail.
    Damage,
}

/// The settings of a [`Symbolizer`].
///
/// ```
/// let symbolizer = symd::Symbolizer::builder()
///     .debug_dir("target/symbols")
///     .on_notice(|kind, message| {
///         if kind != symd::Notice::Search {
///             eprintln!("warning: {message}");
///         }
///     })
///     .build()?;
/// # Ok::<(), symd::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct SymbolizerBuilder {
    cache_dir: Option<PathBuf>,
    debug_dirs: Vec<PathBuf>,
    sysroot: Option<PathBuf>,
    listener: Option<Arc<Listener>>,
    threads: u32,
    fetch: bool,
}

impl SymbolizerBuilder {
    /// Instead of `$SYMD_CACHE`, `$XDG_CACHE_HOME/symd` or `~/.cache/symd`.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(folder.into()), ..self }
    }

    /// One more folder to search for debug files.
    pub fn debug_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.debug_dirs.push(folder.into());
        self
    }

    /// A copy of another machine's file system, to search as well.
    pub fn sysroot(self, folder: impl Into<PathBuf>) -> Self {
        Self { sysroot: Some(folder.into()), ..self }
    }

    /// Receives one-line messages, on any thread; without it, nobody hears of an unresolved module
    /// or a truncated recording. A panic in it aborts the program.
    pub fn on_notice(self, listener: impl Fn(Notice, &str) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(Box::new(listener))), ..self }
    }

    /// How many threads a large batch may use. The default, 0, is one for each processor.
    pub fn threads(self, threads: u32) -> Self {
        Self { threads, ..self }
    }

    /// Whether to download what is missing from the servers in `$DEBUGINFOD_URLS`.
    pub fn fetch(self, fetch: bool) -> Self {
        Self { fetch, ..self }
    }

    /// Touches no file.
    pub fn build(self) -> Result<Symbolizer> {
        let mut arguments = Arguments::default();
        let mut debug_dirs = arguments.add_all(&self.debug_dirs)?;
        debug_dirs.push(ptr::null());
        let listener = self.listener.as_ref().map(Arc::as_ptr);
        let options = sys::symd_options {
            size: size_of::<sys::symd_options>(),
            cache_dir: arguments.add_if_some(self.cache_dir)?,
            debug_dirs: debug_dirs.as_ptr(),
            sysroot: arguments.add_if_some(self.sysroot)?,
            notify: listener.and(Some(notify)),
            notify_context: listener.unwrap_or(ptr::null()).cast_mut().cast(),
            threads: self.threads,
            fetch: self.fetch,
            ignore_index: false,
        };
        // SAFETY: the options are copied, and the listener is kept until the symbolizer is freed.
        let raw = create(|error| unsafe { sys::symd_symbolizer_new(&options, error) })?;
        Ok(Symbolizer { raw, _listener: self.listener })
    }
}

unsafe extern "C" fn notify(listener: *mut c_void, kind: c_uint, message: sys::Text) {
    let kind = match kind {
        0 => Notice::Search,
        2 => Notice::Damage,
        _ => Notice::Warning,
    };
    // SAFETY: build() made the listener the context, and the message lasts for this call.
    let (listener, message) = unsafe { (&*listener.cast::<Listener>(), strings::name(message)) };
    listener(kind, &message.unwrap_or_default());
}

impl Symbolizer {
    /// With the default settings.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// For other settings.
    pub fn builder() -> SymbolizerBuilder {
        SymbolizerBuilder::default()
    }
}

impl fmt::Debug for Symbolizer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Symbolizer").finish_non_exhaustive()
    }
}

impl Drop for Symbolizer {
    fn drop(&mut self) {
        // SAFETY: all that was made from it has borrowed it, and so is gone.
        unsafe { sys::symd_symbolizer_free(self.raw.as_ptr()) }
    }
}
