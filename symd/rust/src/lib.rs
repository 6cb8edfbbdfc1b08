//! Turns addresses and profiles into inlined calls and source lines, through libsymd.
//!
//! | You have | Use |
//! |---|---|
//! | Addresses in one program or library | [`Module::lookup`] |
//! | Stacks from a running process | [`Space::symbolize`] |
//! | A perf recording, a pprof file or a heap dump | [`Profile::open`] |
//! | A mangled name | [`demangle`] |
//!
//! ```
//! let symbolizer = symd::Symbolizer::new()?;
//! let module = symbolizer.open(std::env::current_exe()?)?;
//! let main = module.find_symbol("main")?;
//! for answer in module.lookup(&[main.start])?.iter() {
//!     let outermost = answer.frames().last().unwrap();
//!     assert_eq!(outermost.function.as_deref(), Some("main"));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Names are borrowed, unless they are not UTF-8 and had to be mended. Paths keep their bytes.
//!
//! libsymd maps the files that it reads. Replacing or deleting one is safe, but as with any mapped
//! file, nothing may write into it or truncate it while it is open.

mod error;
mod lookup;
mod module;
mod names;
mod profile;
mod records;
mod space;
mod stacks;
mod strings;
mod symbolizer;
mod sys;

pub use error::{Error, ErrorKind, Result};
pub use lookup::{Answer, Answers, Frame, LookupOptions, Reason};
pub use module::Module;
pub use names::{Names, demangle};
pub use profile::{Profile, ProfileOptions, Waits};
pub use records::{Activity, Event, Lifetime, Recording, Sample, Thread, Total};
pub use space::{Addresses, Region, Space, SpaceOptions};
pub use stacks::{Function, Image, Location, Mapping, Origin, SourceFrame, Stacks};
pub use symbolizer::{Notice, Symbolizer, SymbolizerBuilder};

/// The version of the library that was loaded, such as `"0.2.0"`.
pub fn version() -> &'static str {
    // SAFETY: it is a constant.
    unsafe { strings::word(sys::symd_version()) }.unwrap_or_default()
}
