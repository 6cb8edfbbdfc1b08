//! The part of `include/symd/` that the crate uses, under the same names.
#![allow(non_camel_case_types)]

use std::ffi::{c_char, c_uint, c_void};

macro_rules! opaque {
    ($($name:ident),*) => { $(#[repr(C)] pub struct $name([u8; 0]);)* };
}

opaque!(symd_symbolizer, symd_module, symd_results, symd_stacks, symd_space, symd_profile);

pub type Text = *const c_char;

pub const SYMD_NONE: u32 = 0xffff_ffff;
pub const SYMD_DEMANGLE_SHORT: c_uint = 2;
pub const SYMD_LOOKUP_FILE_OFFSETS: c_uint = 1;
pub const SYMD_LOOKUP_RETURN_ADDRESSES: c_uint = 2;
pub const SYMD_STACK_ALL_RETURN_ADDRESSES: c_uint = 1;
pub const SYMD_STACK_ALL_EXACT: c_uint = 2;

#[repr(C)]
pub struct symd_error {
    pub status: c_uint,
    pub message: [c_char; 1020],
}

#[repr(C)]
pub struct symd_options {
    pub size: usize,
    pub cache_dir: Text,
    pub debug_dirs: *const Text,
    pub sysroot: Text,
    pub notify: Option<unsafe extern "C" fn(*mut c_void, c_uint, Text)>,
    pub notify_context: *mut c_void,
    pub threads: c_uint,
    pub fetch: bool,
    pub ignore_index: bool,
}

#[repr(C)]
pub struct symd_module_info {
    pub name: Text,
    pub build_id: Text,
    pub address_size: c_uint,
    pub image_base: u64,
}

#[repr(C)]
pub struct symd_lookup_options {
    pub size: usize,
    pub flags: c_uint,
    pub names: c_uint,
}

#[repr(C)]
pub struct symd_frame {
    pub function: Text,
    pub linkage_name: Text,
    pub file: Text,
    pub line: u32,
    pub column: u32,
    pub discriminator: u32,
    pub declaration_line: u32,
    pub inlined: bool,
}

#[repr(C)]
pub struct symd_result {
    pub address: u64,
    pub reason: c_uint,
    pub frame_count: u32,
}

#[repr(C)]
pub struct symd_stacks_counts {
    pub stacks: u32,
    pub locations: u32,
    pub frames: u32,
    pub functions: u32,
    pub files: u32,
    pub mappings: u32,
    pub images: u32,
}

#[repr(C)]
pub struct symd_stack {
    pub locations: *const u32,
    pub location_count: u32,
}

#[repr(C)]
pub struct symd_location {
    pub frames: *const u32,
    pub frame_count: u32,
    pub image: u32,
    pub mapping: u32,
    pub address: u64,
    pub offset: u64,
    pub address_in_file: u64,
    pub is_return_address: bool,
    pub has_symbol: bool,
    pub symbol_offset: u64,
    pub symbol_size: u64,
    pub cause: Text,
}

#[repr(C)]
pub struct symd_source_frame {
    pub function: u32,
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub origin: c_uint,
    pub inlined: bool,
    pub inferred: bool,
}

#[repr(C)]
pub struct symd_source_function {
    pub name: Text,
    pub linkage_name: Text,
    pub image: u32,
    pub declaration_line: u32,
    pub is_resolved: bool,
    pub is_label: bool,
}

#[repr(C)]
pub struct symd_mapping {
    pub path: Text,
    pub build_id: Text,
    pub start: u64,
    pub end: u64,
    pub offset: u64,
    pub time: u64,
    pub pid: i32,
    pub image: u32,
}

#[repr(C)]
pub struct symd_image {
    pub path: Text,
    pub build_id: Text,
    pub is_kernel: bool,
}

#[repr(C)]
pub struct symd_space_options {
    pub size: usize,
    pub names: c_uint,
    pub trust_paths: bool,
}

#[repr(C)]
pub struct symd_space_mapping {
    pub size: usize,
    pub path: Text,
    pub build_id: Text,
    pub start: u64,
    pub end: u64,
    pub offset: u64,
}

#[repr(C)]
pub struct symd_profile_options {
    pub size: usize,
    pub names: c_uint,
    pub trust_paths: bool,
    pub no_inferred_frames: bool,
    pub event: Text,
    pub pids: *const i32,
    pub pid_count: usize,
    pub tids: *const i32,
    pub tid_count: usize,
    pub commands: *const Text,
    pub command_count: usize,
    pub from: u64,
    pub until: u64,
    pub times_are_relative: bool,
    pub waits: c_uint,
    pub selects_idle: bool,
}

#[repr(C)]
pub struct symd_profile_info {
    pub duration: u64,
    pub recording_count: u32,
    pub event_count: u32,
    pub thread_count: u32,
    pub lifetime_count: u32,
    pub total_count: u32,
}

#[repr(C)]
pub struct symd_recording {
    pub name: Text,
    pub host: Text,
    pub kernel_release: Text,
    pub architecture: Text,
    pub first_time: u64,
    pub last_time: u64,
    pub clock_to_wall: i64,
    pub wall_clock_is_exact: bool,
    pub is_complete: bool,
    pub samples: u64,
    pub lost_samples: u64,
}

#[repr(C)]
pub struct symd_event {
    pub name: Text,
    pub family: Text,
    pub unit: Text,
    pub samples: u64,
    pub period: u64,
    pub is_selected: bool,
    pub is_summed: bool,
    pub activity: c_uint,
}

#[repr(C)]
pub struct symd_thread {
    pub command: Text,
    pub pid: i32,
    pub tid: i32,
}

#[repr(C)]
pub struct symd_lifetime {
    pub command: Text,
    pub command_line: Text,
    pub pid: i32,
    pub tid: i32,
    pub parent_pid: i32,
    pub recording: u32,
    pub start: u64,
    pub end: u64,
}

#[repr(C)]
pub struct symd_total {
    pub event: u32,
    pub thread: u32,
    pub stack: u32,
    pub count: u64,
    pub period: u64,
}

#[repr(C)]
pub struct symd_timed_sample {
    pub recording: u32,
    pub event: u32,
    pub thread: u32,
    pub stack: u32,
    pub cpu: i32,
    pub time: u64,
    pub period: u64,
}

type Error = *mut symd_error;

unsafe extern "C" {
    pub safe fn symd_version() -> Text;
    pub safe fn symd_reason_code(reason: c_uint) -> Text;
    pub safe fn symd_reason_text(reason: c_uint) -> Text;
    pub fn symd_demangle(
        symbol: Text,
        length: usize,
        flags: c_uint,
        out: *mut c_char,
        capacity: usize,
        mangling: *mut c_uint,
    ) -> usize;

    pub fn symd_symbolizer_new(options: *const symd_options, error: Error) -> *mut symd_symbolizer;
    pub fn symd_symbolizer_free(symbolizer: *mut symd_symbolizer);

    pub fn symd_module_open(
        symbolizer: *mut symd_symbolizer,
        path: Text,
        error: Error,
    ) -> *mut symd_module;
    pub fn symd_module_open_build_id(
        symbolizer: *mut symd_symbolizer,
        build_id: Text,
        error: Error,
    ) -> *mut symd_module;
    pub fn symd_module_close(module: *mut symd_module);
    pub fn symd_module_info(module: *const symd_module) -> *const symd_module_info;
    pub fn symd_module_is_current(module: *const symd_module) -> bool;
    pub fn symd_module_find_symbol(
        module: *mut symd_module,
        name: Text,
        address: *mut u64,
        size: *mut u64,
        error: Error,
    ) -> bool;

    pub safe fn symd_results_new() -> *mut symd_results;
    pub fn symd_results_free(results: *mut symd_results);
    pub fn symd_lookup(
        module: *mut symd_module,
        addresses: *const u64,
        count: usize,
        options: *const symd_lookup_options,
        results: *mut symd_results,
        error: Error,
    ) -> bool;
    pub fn symd_results_get(results: *const symd_results, index: usize) -> *const symd_result;
    pub fn symd_result_frame(result: *const symd_result, depth: usize) -> *const symd_frame;

    pub fn symd_stacks_counts(stacks: *const symd_stacks) -> *const symd_stacks_counts;
    pub fn symd_stacks_stack(stacks: *const symd_stacks, id: u32) -> *const symd_stack;
    pub fn symd_stacks_location(stacks: *const symd_stacks, id: u32) -> *const symd_location;
    pub fn symd_stacks_frame(stacks: *const symd_stacks, id: u32) -> *const symd_source_frame;
    pub fn symd_stacks_function(stacks: *const symd_stacks, id: u32)
    -> *const symd_source_function;
    pub fn symd_stacks_file(stacks: *const symd_stacks, id: u32) -> Text;
    pub fn symd_stacks_mapping(stacks: *const symd_stacks, id: u32) -> *const symd_mapping;
    pub fn symd_stacks_image(stacks: *const symd_stacks, id: u32) -> *const symd_image;

    pub fn symd_space_new(
        symbolizer: *mut symd_symbolizer,
        options: *const symd_space_options,
        error: Error,
    ) -> *mut symd_space;
    pub fn symd_space_free(space: *mut symd_space);
    pub fn symd_space_add(
        space: *mut symd_space,
        mapping: *const symd_space_mapping,
        error: Error,
    ) -> bool;
    pub fn symd_space_add_maps(
        space: *mut symd_space,
        text: Text,
        size: usize,
        error: Error,
    ) -> bool;
    pub fn symd_space_add_process(space: *mut symd_space, pid: i32, error: Error) -> bool;
    pub fn symd_space_symbolize(
        space: *mut symd_space,
        addresses: *const u64,
        depths: *const u32,
        count: usize,
        flags: c_uint,
        ids: *mut u32,
        error: Error,
    ) -> bool;
    pub fn symd_space_stacks(space: *const symd_space) -> *const symd_stacks;

    pub fn symd_profile_open(
        symbolizer: *mut symd_symbolizer,
        inputs: *const Text,
        count: usize,
        options: *const symd_profile_options,
        error: Error,
    ) -> *mut symd_profile;
    pub fn symd_profile_close(profile: *mut symd_profile);
    pub fn symd_profile_stacks(profile: *const symd_profile) -> *const symd_stacks;
    pub fn symd_profile_info(profile: *const symd_profile) -> *const symd_profile_info;
    pub fn symd_profile_recording(profile: *const symd_profile, id: u32) -> *const symd_recording;
    pub fn symd_profile_event(profile: *const symd_profile, id: u32) -> *const symd_event;
    pub fn symd_profile_thread(profile: *const symd_profile, id: u32) -> *const symd_thread;
    pub fn symd_profile_lifetime(profile: *const symd_profile, id: u32) -> *const symd_lifetime;
    pub fn symd_profile_total(profile: *const symd_profile, id: u32) -> *const symd_total;
    pub fn symd_profile_each_sample(
        profile: *const symd_profile,
        visit: unsafe extern "C" fn(*mut c_void, *const symd_timed_sample) -> bool,
        context: *mut c_void,
        error: Error,
    ) -> bool;
}
