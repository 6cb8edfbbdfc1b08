use crate::error::{Error, Result, attempt};
use crate::module::Module;
use crate::names::Names;
use crate::{strings, sys};
use std::borrow::Cow;
use std::ffi::c_uint;
use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::path::Path;
use std::ptr::NonNull;

/// What the addresses of a lookup are, and how names are spelled.
#[derive(Clone, Copy, Debug, Default)]
pub struct LookupOptions {
    /// The style of [`Frame::function`].
    pub names: Names,
    /// They are offsets in the executable file.
    pub file_offsets: bool,
    /// Answer for the call before each.
    pub return_addresses: bool,
}

/// The answers to one batch. They may go to another thread, but only one can read them:
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// fn try_with(answers: symd::Answers) { share(answers) }
/// ```
#[derive(Debug)]
pub struct Answers<'module> {
    raw: NonNull<sys::symd_results>,
    count: usize,
    module: PhantomData<&'module ()>,
}

// SAFETY: the library lets one thread at a time use them, whichever that is.
unsafe impl Send for Answers<'_> {}

/// The answer for one address.
#[derive(Clone, Copy)]
pub struct Answer<'answers, 'module> {
    raw: &'answers sys::symd_result,
    answers: PhantomData<&'answers Answers<'module>>,
}

/// One call in a chain of inlined calls. It outlives its batch, but not its module:
///
/// ```compile_fail,E0505
/// # let symbolizer = symd::Symbolizer::new()?;
/// let module = symbolizer.open("app")?;
/// let frame = module.lookup(&[0x1234])?.get(0).unwrap().frames().next();
/// drop(module);
/// println!("{frame:?}");
/// # Ok::<(), symd::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame<'module> {
    /// In the style that was asked for.
    pub function: Option<Cow<'module, str>>,
    /// As the linker knows it.
    pub linkage_name: Option<Cow<'module, str>>,
    /// As the compiler recorded it.
    pub file: Option<&'module Path>,
    /// Where the code is; for a caller, where it made the call.
    pub line: Option<NonZeroU32>,
    /// Within that line.
    pub column: Option<NonZeroU32>,
    /// Where the function is declared.
    pub declaration_line: Option<NonZeroU32>,
    /// Into the next frame.
    pub is_inlined: bool,
}

/// Why an answer has no frames, or frames that lack something. It displays as a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reason(c_uint);

impl Module<'_> {
    /// Answers addresses as `nm` shows them. One without an answer is no failure, but has a
    /// [`Reason`]. A large batch uses all threads, and is much quicker than many small ones.
    pub fn lookup(&self, addresses: &[u64]) -> Result<Answers<'_>> {
        self.lookup_with(addresses, LookupOptions::default())
    }

    /// The same, for other kinds of address or name.
    pub fn lookup_with(&self, addresses: &[u64], options: LookupOptions) -> Result<Answers<'_>> {
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        let options = sys::symd_lookup_options {
            size: size_of::<sys::symd_lookup_options>(),
            flags: flag(options.file_offsets, sys::SYMD_LOOKUP_FILE_OFFSETS)
                | flag(options.return_addresses, sys::SYMD_LOOKUP_RETURN_ADDRESSES),
            names: options.names as c_uint,
        };
        let raw = NonNull::new(sys::symd_results_new()).ok_or_else(Error::memory)?;
        let answers = Answers { raw, count: addresses.len(), module: PhantomData };
        let (module, first) = (self.raw.as_ptr(), addresses.as_ptr());
        // SAFETY: all the arguments are alive, and no one else has the results.
        attempt(|error| unsafe {
            sys::symd_lookup(module, first, addresses.len(), &options, raw.as_ptr(), error)
        })?;
        Ok(answers)
    }
}

impl<'module> Answers<'module> {
    /// That for the address with this index.
    pub fn get(&self, index: usize) -> Option<Answer<'_, 'module>> {
        // SAFETY: a result lasts as long as its batch, and there is null past the end.
        let raw = unsafe { sys::symd_results_get(self.raw.as_ptr(), index).as_ref() }?;
        Some(Answer { raw, answers: PhantomData })
    }

    /// In the order of the addresses.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Answer<'_, 'module>> {
        (0..self.count).map(|index| self.get(index).expect("each address has an answer"))
    }
}

impl Drop for Answers<'_> {
    fn drop(&mut self) {
        // SAFETY: each answer has borrowed them, and so is gone.
        unsafe { sys::symd_results_free(self.raw.as_ptr()) }
    }
}

impl<'answers, 'module> Answer<'answers, 'module> {
    /// The address that was looked up, once the options were applied.
    pub fn address(self) -> u64 {
        self.raw.address
    }

    /// `None` if nothing is lacking.
    pub fn reason(self) -> Option<Reason> {
        (self.raw.reason != 0).then_some(Reason(self.raw.reason))
    }

    /// Innermost first.
    pub fn frames(
        self,
    ) -> impl DoubleEndedIterator<Item = Frame<'module>> + ExactSizeIterator + use<'answers, 'module>
    {
        // SAFETY: the depth is in range, and a frame's strings live as long as the module.
        (0..self.raw.frame_count).map(move |depth| unsafe {
            let frame = &*sys::symd_result_frame(self.raw, depth as usize);
            Frame {
                function: strings::name(frame.function),
                linkage_name: strings::name(frame.linkage_name),
                file: strings::path(frame.file),
                line: NonZeroU32::new(frame.line),
                column: NonZeroU32::new(frame.column),
                declaration_line: NonZeroU32::new(frame.declaration_line),
                is_inlined: frame.inlined,
            }
        })
    }
}

impl fmt::Debug for Answer<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Answer")
            .field("address", &format_args!("{:#x}", self.address()))
            .field("reason", &self.reason().map(Reason::code))
            .field("frames", &self.frames().collect::<Vec<_>>())
            .finish()
    }
}

impl Reason {
    /// A stable word, such as `"outside"` or `"stripped"`.
    pub fn code(self) -> &'static str {
        // SAFETY: it is a constant.
        unsafe { strings::word(sys::symd_reason_code(self.0)) }.unwrap_or_default()
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: it is a constant.
        formatter.pad(unsafe { strings::word(sys::symd_reason_text(self.0)) }.unwrap_or_default())
    }
}
