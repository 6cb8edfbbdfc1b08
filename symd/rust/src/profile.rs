use crate::error::{Result, attempt, create};
use crate::names::Names;
use crate::records::{Event, Lifetime, Recording, Row, Sample, Thread, Total};
use crate::stacks::Stacks;
use crate::strings::Arguments;
use crate::symbolizer::Symbolizer;
use crate::sys;
use std::ffi::{OsStr, c_uint, c_void};
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;
use std::time::Duration;

/// A whole profile, read and symbolized: all that a converter needs. Threads may share it.
///
/// ```no_run
/// use symd::{Profile, ProfileOptions, Symbolizer};
///
/// let symbolizer = Symbolizer::new()?;
/// let profile = Profile::open(&symbolizer, ["perf.data"], &ProfileOptions::default())?;
/// let stacks = profile.stacks();
/// let mut own_time = vec![0; stacks.functions().len()];
/// for total in profile.totals() {
///     let innermost = stacks.frames_of(total.stack).next().unwrap();
///     own_time[innermost.function as usize] += total.period;
/// }
/// # Ok::<(), symd::Error>(())
/// ```
#[derive(Debug)]
pub struct Profile<'symbolizer> {
    raw: NonNull<sys::symd_profile>,
    symbolizer: PhantomData<&'symbolizer Symbolizer>,
}

// SAFETY: an open profile never changes, and the library lets any number of threads read it.
unsafe impl Send for Profile<'_> {}
// SAFETY: likewise.
unsafe impl Sync for Profile<'_> {}

/// How a profile is read. An empty list allows all.
#[derive(Clone, Debug, Default)]
pub struct ProfileOptions<'a> {
    /// The style of the names of functions.
    pub names: Names,
    /// Where a recording has no build-ids, use the files at its paths.
    pub trust_paths: bool,
    /// Do not put back the callers that functions without a frame hide.
    pub no_inferred_frames: bool,
    /// The event to mark as selected. All are read.
    pub event: Option<&'a str>,
    /// The processes to keep.
    pub pids: &'a [i32],
    /// The threads to keep.
    pub tids: &'a [i32],
    /// The names of the threads to keep.
    pub commands: &'a [&'a str],
    /// The earliest time to keep, in nanoseconds.
    pub from: u64,
    /// The latest.
    pub until: Option<NonZeroU64>,
    /// Those two count from the first sample.
    pub times_are_relative: bool,
    /// What becomes of the time off the processor.
    pub waits: Waits,
    /// Select idle workers along with the other waits.
    pub selects_idle: bool,
}

/// Whether waits are read. Each is one sample, of an event with an [`Activity`](crate::Activity).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Waits {
    /// They are not.
    #[default]
    Ignored = 0,
    /// Any that were recorded are added, and left unselected.
    BesideSamples = 1,
    /// They take the place of the recorded events. A recording without them is an error.
    Alone = 2,
    /// The same, with the time on the processor too.
    AndRunning = 3,
}

type Getter<T> = unsafe extern "C" fn(*const sys::symd_profile, u32) -> *const T;

impl<'symbolizer> Profile<'symbolizer> {
    /// The inputs are those of `symd perf`: recordings, pprof files, heap dumps, packs, archives and
    /// debug files. One that is truncated, or code without symbols, is a notice and no failure.
    pub fn open(
        symbolizer: &'symbolizer Symbolizer,
        inputs: impl IntoIterator<Item: AsRef<OsStr>>,
        options: &ProfileOptions<'_>,
    ) -> Result<Self> {
        let mut arguments = Arguments::default();
        let inputs = arguments.add_all(inputs)?;
        let commands = arguments.add_all(options.commands)?;
        let options = sys::symd_profile_options {
            size: size_of::<sys::symd_profile_options>(),
            names: options.names as c_uint,
            trust_paths: options.trust_paths,
            no_inferred_frames: options.no_inferred_frames,
            event: arguments.add_if_some(options.event)?,
            pids: options.pids.as_ptr(),
            pid_count: options.pids.len(),
            tids: options.tids.as_ptr(),
            tid_count: options.tids.len(),
            commands: commands.as_ptr(),
            command_count: commands.len(),
            from: options.from,
            until: options.until.map_or(0, NonZeroU64::get),
            times_are_relative: options.times_are_relative,
            waits: options.waits as c_uint,
            selects_idle: options.selects_idle,
        };
        let symbolizer = symbolizer.raw.as_ptr();
        // SAFETY: each list comes with its length, and is read only during the call.
        let raw = create(|error| unsafe {
            sys::symd_profile_open(symbolizer, inputs.as_ptr(), inputs.len(), &options, error)
        })?;
        Ok(Self { raw, symbolizer: PhantomData })
    }

    fn info(&self) -> &sys::symd_profile_info {
        // SAFETY: it is a part of the profile.
        unsafe { &*sys::symd_profile_info(self.raw.as_ptr()) }
    }

    fn table<T: Row + 'static>(
        &self,
        get: Getter<T>,
        count: u32,
    ) -> impl ExactSizeIterator<Item = T::Safe<'_>> {
        // SAFETY: the id is in range, and a row and its strings are parts of the profile.
        (0..count).map(move |id| unsafe { (*get(self.raw.as_ptr(), id)).to_safe() })
    }

    /// From the first sample that was kept to the last, summed over the recordings.
    pub fn duration(&self) -> Duration {
        Duration::from_nanos(self.info().duration)
    }

    /// The tables that the ids of stacks lead into.
    pub fn stacks(&self) -> Stacks<'_> {
        // SAFETY: an open profile never changes.
        unsafe { Stacks::from_raw(sys::symd_profile_stacks(self.raw.as_ptr())) }
    }

    /// In the order of their ids, which count from 0.
    pub fn recordings(&self) -> impl ExactSizeIterator<Item = Recording<'_>> {
        self.table(sys::symd_profile_recording, self.info().recording_count)
    }

    /// In the order of their ids, which count from 0.
    pub fn events(&self) -> impl ExactSizeIterator<Item = Event<'_>> {
        self.table(sys::symd_profile_event, self.info().event_count)
    }

    /// In the order of their ids, which count from 0.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = Thread<'_>> {
        self.table(sys::symd_profile_thread, self.info().thread_count)
    }

    /// When each thread started and ended.
    pub fn lifetimes(&self) -> impl ExactSizeIterator<Item = Lifetime<'_>> {
        self.table(sys::symd_profile_lifetime, self.info().lifetime_count)
    }

    /// The sums of the samples of every event, for formats without times.
    pub fn totals(&self) -> impl ExactSizeIterator<Item = Total> {
        self.table(sys::symd_profile_total, self.info().total_count)
    }

    /// Visits the samples of every event: recording after recording, and in time order within each.
    /// Returns what the visitor broke off with, if it did.
    pub fn try_for_each_sample<B>(
        &self,
        mut visit: impl FnMut(Sample) -> ControlFlow<B>,
    ) -> Result<Option<B>> {
        unsafe extern "C" fn forward(
            step: *mut c_void,
            raw: *const sys::symd_timed_sample,
        ) -> bool {
            // SAFETY: the context is `step` below, and the sample lasts for this call.
            unsafe { (*step.cast::<&mut dyn FnMut(Sample) -> bool>())(Sample::from_raw(&*raw)) }
        }

        // A panic must not unwind through C, so it ends the walk and goes on from here.
        let mut outcome = Ok(ControlFlow::Continue(()));
        let mut step: &mut dyn FnMut(Sample) -> bool = &mut |sample| {
            outcome = catch_unwind(AssertUnwindSafe(|| visit(sample)));
            matches!(outcome, Ok(ControlFlow::Continue(())))
        };
        // SAFETY: `step` is called only on this thread, and only during the call.
        attempt(|error| unsafe {
            sys::symd_profile_each_sample(self.raw.as_ptr(), forward, (&raw mut step).cast(), error)
        })?;
        Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)).break_value())
    }

    /// The same, to the end.
    pub fn for_each_sample(&self, mut visit: impl FnMut(Sample)) -> Result<()> {
        let visit_all = |sample| {
            visit(sample);
            ControlFlow::<()>::Continue(())
        };
        self.try_for_each_sample(visit_all).map(drop)
    }
}

impl Drop for Profile<'_> {
    fn drop(&mut self) {
        // SAFETY: all that it handed out has borrowed it, and so is gone.
        unsafe { sys::symd_profile_close(self.raw.as_ptr()) }
    }
}
