use crate::{strings, sys};
use std::fmt;
use std::ptr::NonNull;

/// The outcome of a call that may fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. Its text names the file, the cause and, where there is one, the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What kind of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Memory ran out.
    Memory,
    /// A file could not be read or written.
    Io,
    /// There is no such file, build or symbol.
    NotFound,
    /// The file is of another kind, or of an unknown version.
    Format,
    /// The file is of the right kind, but truncated or corrupt.
    Damaged,
    /// The input is past one of the library's limits.
    Limit,
    /// Several things fit what was asked for.
    Ambiguous,
    /// An argument makes no sense.
    Argument,
    /// A server that may have the file did not answer; try again.
    Unavailable,
    /// A kind that only a later library has.
    Other,
}

impl Error {
    /// Its kind, for programs.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Argument, message: message.into() }
    }

    pub(crate) fn memory() -> Self {
        Self { kind: ErrorKind::Memory, message: "out of memory".into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Makes a call that fills in an error and returns false if it fails.
pub(crate) fn attempt(call: impl FnOnce(*mut sys::symd_error) -> bool) -> Result<()> {
    use ErrorKind::*;
    const KINDS: [ErrorKind; 10] =
        [Other, Memory, Io, NotFound, Format, Damaged, Limit, Ambiguous, Argument, Unavailable];
    let mut error = sys::symd_error { status: 0, message: [0; 1020] };
    if call(&mut error) {
        return Ok(());
    }
    Err(Error {
        kind: KINDS.get(error.status as usize).copied().unwrap_or(Other),
        // SAFETY: the library always ends the message within its array.
        message: unsafe { strings::name(error.message.as_ptr()) }.unwrap_or_default().into(),
    })
}

/// The same for one that returns a new object, or null.
pub(crate) fn create<T>(call: impl FnOnce(*mut sys::symd_error) -> *mut T) -> Result<NonNull<T>> {
    let mut object = None;
    attempt(|error| {
        object = NonNull::new(call(error));
        object.is_some()
    })?;
    object.ok_or_else(Error::memory)
}
