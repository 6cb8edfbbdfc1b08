use crate::sys;
use std::borrow::Cow;

/// How the names of functions are spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Names {
    /// With generic arguments and parameters.
    #[default]
    Full = 0,
    /// Without them, so that all instances of a function have one name.
    Short = 1,
    /// As the linker knows them.
    Raw = 2,
}

/// The readable form of a Rust or C++ symbol. Any other comes back as it is.
///
/// ```
/// use symd::{Names, demangle};
///
/// assert_eq!(demangle("_RINvC3app3sumhE", Names::Full), "app::sum::<u8>");
/// assert_eq!(demangle("_RINvC3app3sumhE", Names::Short), "app::sum");
/// assert_eq!(demangle("_ZN3app3sumEi", Names::Full), "app::sum(int)");
/// assert_eq!(demangle("malloc", Names::Full), "malloc");
/// ```
pub fn demangle(symbol: &str, names: Names) -> Cow<'_, str> {
    let flags = match names {
        Names::Full => 0,
        Names::Short => sys::SYMD_DEMANGLE_SHORT,
        Names::Raw => return Cow::Borrowed(symbol),
    };
    let mut name = vec![0u8; 2 * symbol.len() + 64];
    loop {
        // SAFETY: each pointer comes with its length, and the last argument may be null.
        let length = unsafe {
            let (out, capacity) = (name.as_mut_ptr().cast(), name.len());
            let mangling = std::ptr::null_mut();
            sys::symd_demangle(symbol.as_ptr().cast(), symbol.len(), flags, out, capacity, mangling)
        };
        if length < name.len() {
            name.truncate(length);
            break;
        }
        name.resize(length + 1, 0);
    }
    match String::from_utf8(name) {
        Ok(name) if name != symbol => Cow::Owned(name),
        _ => Cow::Borrowed(symbol),
    }
}
