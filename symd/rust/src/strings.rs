//! Strings on their way to and from C.
//!
//! Each unsafe function takes null, or a C string that stays unchanged for `'a`.
use crate::error::{Error, Result};
use crate::sys::Text;
use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

unsafe fn borrow<'a>(text: Text) -> Option<&'a CStr> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

pub unsafe fn name<'a>(text: Text) -> Option<Cow<'a, str>> {
    // SAFETY: as the caller promises.
    unsafe { borrow(text) }.map(CStr::to_string_lossy)
}

/// For those that the library spells itself, in ASCII.
pub unsafe fn word<'a>(text: Text) -> Option<&'a str> {
    // SAFETY: as the caller promises.
    unsafe { borrow(text) }?.to_str().ok()
}

pub unsafe fn path<'a>(text: Text) -> Option<&'a Path> {
    // SAFETY: as the caller promises.
    unsafe { borrow(text) }.map(|text| Path::new(OsStr::from_bytes(text.to_bytes())))
}

/// Owns the arguments of one call. Its pointers last until it is dropped.
#[derive(Default)]
pub struct Arguments(Vec<CString>);

impl Arguments {
    pub fn add(&mut self, text: impl AsRef<OsStr>) -> Result<Text> {
        let text = text.as_ref();
        let owned = CString::new(text.as_bytes())
            .map_err(|_| Error::argument(format!("{text:?} has a zero byte in it")))?;
        self.0.push(owned);
        Ok(self.0[self.0.len() - 1].as_ptr())
    }

    pub fn add_if_some(&mut self, text: Option<impl AsRef<OsStr>>) -> Result<Text> {
        text.map_or(Ok(ptr::null()), |text| self.add(text))
    }

    pub fn add_all(&mut self, texts: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<Text>> {
        texts.into_iter().map(|text| self.add(text)).collect()
    }
}
