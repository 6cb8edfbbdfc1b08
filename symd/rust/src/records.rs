//! The rows of a profile's tables. Times are nanoseconds, by the clock of their recording.
use crate::{strings, sys};
use std::borrow::Cow;
use std::num::NonZeroU64;
use std::path::Path;

/// One input of a profile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recording<'a> {
    /// Its file.
    pub name: Option<&'a Path>,
    /// The machine that it was made on.
    pub host: Option<Cow<'a, str>>,
    /// As `uname -r` says it.
    pub kernel_release: Option<Cow<'a, str>>,
    /// As `uname -m` says it.
    pub architecture: Option<Cow<'a, str>>,
    /// Of its samples, before any filter.
    pub first_time: u64,
    /// Likewise.
    pub last_time: u64,
    /// Add it to a time for nanoseconds since 1970.
    pub clock_to_wall: i64,
    /// As with `perf record -k`; otherwise the wall clock goes by the file's date.
    pub wall_clock_is_exact: bool,
    /// Neither truncated nor damaged.
    pub is_complete: bool,
    /// Before any filter.
    pub samples: u64,
    /// Those that the kernel dropped.
    pub lost_samples: u64,
}

/// What samples count.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// As it was recorded.
    pub name: Cow<'a, str>,
    /// The name that all kinds of core share.
    pub family: Cow<'a, str>,
    /// Of its periods: `"nanoseconds"`, `"bytes"` or `"count"`.
    pub unit: &'a str,
    /// How many it has.
    pub samples: u64,
    /// The sum of their periods.
    pub period: u64,
    /// It is one of those that were asked for, or else the first that has samples.
    pub is_selected: bool,
    /// As in a heap dump: only periods are amounts, and there are no times.
    pub is_summed: bool,
    /// `None` for an event that was recorded as such.
    pub activity: Option<Activity>,
}

/// What threads did during the periods of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Activity {
    /// They ran.
    Running,
    /// They were blocked in an async task, so that no other task could run.
    BlockingWorker,
    /// They were blocked.
    Blocked,
    /// They could have run, but had no processor.
    Preempted,
    /// They were a runtime's workers, and had nothing to do.
    Idle,
}

/// A thread under one name. One that is renamed, or runs another program, gets another id.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread<'a> {
    /// Its name.
    pub command: Option<Cow<'a, str>>,
    /// Its process.
    pub pid: i32,
    /// The kernel's number for it.
    pub tid: i32,
}

/// A thread from its start to its end, whether or not it has samples.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lifetime<'a> {
    /// Under the last name that it had.
    pub thread: Thread<'a>,
    /// Known only of the command that was recorded.
    pub command_line: Option<Cow<'a, str>>,
    /// The process that started its own.
    pub parent_pid: Option<i32>,
    /// The id of its recording.
    pub recording: u32,
    /// `None` if before the recording.
    pub start: Option<NonZeroU64>,
    /// `None` if after it.
    pub end: Option<NonZeroU64>,
}

/// The sum of samples with one event, thread and stack. Several may have the same three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Total {
    /// The id of its event.
    pub event: u32,
    /// The id of its thread.
    pub thread: u32,
    /// The id of its stack.
    pub stack: u32,
    /// How many samples there were.
    pub count: u64,
    /// How much of the event they stand for.
    pub period: u64,
}

/// One sample, or one wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// The id of its recording.
    pub recording: u32,
    /// The id of its event.
    pub event: u32,
    /// The id of its thread.
    pub thread: u32,
    /// The id of its stack.
    pub stack: u32,
    /// Where it ran, if that was recorded.
    pub cpu: Option<u32>,
    /// For a wait, when it began.
    pub time: u64,
    /// How much of the event it stands for.
    pub period: u64,
}

/// A row that the library hands out.
pub(crate) trait Row {
    type Safe<'a>
    where
        Self: 'a;

    /// The row's strings must stay as they are for as long as it is borrowed.
    unsafe fn to_safe(&self) -> Self::Safe<'_>;
}

impl Row for sys::symd_recording {
    type Safe<'a> = Recording<'a>;

    unsafe fn to_safe(&self) -> Recording<'_> {
        // SAFETY: as the caller promises.
        unsafe {
            Recording {
                name: strings::path(self.name),
                host: strings::name(self.host),
                kernel_release: strings::name(self.kernel_release),
                architecture: strings::name(self.architecture),
                first_time: self.first_time,
                last_time: self.last_time,
                clock_to_wall: self.clock_to_wall,
                wall_clock_is_exact: self.wall_clock_is_exact,
                is_complete: self.is_complete,
                samples: self.samples,
                lost_samples: self.lost_samples,
            }
        }
    }
}

impl Row for sys::symd_event {
    type Safe<'a> = Event<'a>;

    unsafe fn to_safe(&self) -> Event<'_> {
        use Activity::*;
        let activities = [Running, BlockingWorker, Blocked, Preempted, Idle];
        // SAFETY: as the caller promises.
        unsafe {
            Event {
                name: strings::name(self.name).unwrap_or_default(),
                family: strings::name(self.family).unwrap_or_default(),
                unit: strings::word(self.unit).unwrap_or_default(),
                samples: self.samples,
                period: self.period,
                is_selected: self.is_selected,
                is_summed: self.is_summed,
                activity: activities.get(self.activity.wrapping_sub(1) as usize).copied(),
            }
        }
    }
}

impl Row for sys::symd_thread {
    type Safe<'a> = Thread<'a>;

    unsafe fn to_safe(&self) -> Thread<'_> {
        // SAFETY: as the caller promises.
        Thread { command: unsafe { strings::name(self.command) }, pid: self.pid, tid: self.tid }
    }
}

impl Row for sys::symd_lifetime {
    type Safe<'a> = Lifetime<'a>;

    unsafe fn to_safe(&self) -> Lifetime<'_> {
        // SAFETY: as the caller promises.
        unsafe {
            Lifetime {
                thread: Thread {
                    command: strings::name(self.command),
                    pid: self.pid,
                    tid: self.tid,
                },
                command_line: strings::name(self.command_line),
                parent_pid: (self.parent_pid >= 0).then_some(self.parent_pid),
                recording: self.recording,
                start: NonZeroU64::new(self.start),
                end: NonZeroU64::new(self.end),
            }
        }
    }
}

impl Row for sys::symd_total {
    type Safe<'a> = Total;

    unsafe fn to_safe(&self) -> Total {
        let &Self { event, thread, stack, count, period } = self;
        Total { event, thread, stack, count, period }
    }
}

impl Sample {
    pub(crate) fn from_raw(raw: &sys::symd_timed_sample) -> Self {
        let &sys::symd_timed_sample { recording, event, thread, stack, cpu, time, period } = raw;
        Self { recording, event, thread, stack, cpu: cpu.try_into().ok(), time, period }
    }
}
