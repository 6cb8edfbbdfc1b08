//! The test program looks itself up.
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs, panic, thread};
use symd::*;

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn builder() -> SymbolizerBuilder {
    Symbolizer::builder().cache_dir(scratch("cache"))
}

#[inline(always)]
fn inner(number: u64) -> u64 {
    std::hint::black_box(number).wrapping_mul(3)
}

const OUTER_LINE: u32 = line!() + 2;
#[inline(never)]
fn outer(number: u64) -> u64 {
    inner(number)
}

#[test]
fn threads_share_a_module_and_frames_outlive_their_batch() -> Result<()> {
    let symbolizer = builder().build()?;
    let module = symbolizer.open(env::current_exe().unwrap())?;
    let code: Vec<u64> = module.find_symbol("api::outer")?.collect();
    let look_up = || module.lookup(&code).unwrap();
    let answers = thread::scope(|scope| {
        [scope.spawn(look_up), scope.spawn(look_up)].map(|thread| thread.join().unwrap())
    });
    let [chains, again] = answers
        .map(|all| all.iter().map(|one| one.frames().collect()).collect::<Vec<Vec<Frame>>>());
    assert_eq!(chains, again);

    let chain = chains.iter().find(|chain| chain.len() == 2).unwrap();
    assert_eq!((chain[0].function.as_deref(), chain[0].is_inlined), (Some("api::inner"), true));
    assert_eq!((chain[1].function.as_deref(), chain[1].is_inlined), (Some("api::outer"), false));
    assert!(chain[1].file.unwrap().ends_with(file!()));
    assert_eq!(chain[1].line.unwrap().get(), OUTER_LINE + 1);
    assert_eq!(chain[1].declaration_line.unwrap().get(), OUTER_LINE);
    assert!(module.is_current() && module.image_base() == 0);
    Ok(())
}

#[test]
fn options_and_reasons() -> Result<()> {
    let symbolizer = builder().build()?;
    let module = symbolizer.open(env::current_exe().unwrap())?;
    let end = module.find_symbol("api::outer")?.end;
    let options = LookupOptions { names: Names::Raw, return_addresses: true, ..Default::default() };
    let answers = module.lookup_with(&[end, 1 << 50], options)?;
    let (inside, outside) = (answers.get(0).unwrap(), answers.get(1).unwrap());
    assert_eq!((inside.address(), inside.reason()), (end - 1, None));
    let raw = inside.frames().last().unwrap().function.unwrap();
    assert!(raw.starts_with('_') && demangle(&raw, Names::Full) == "api::outer");
    assert_eq!((outside.reason().unwrap().code(), outside.frames().len()), ("outside", 0));
    assert!(answers.get(2).is_none() && module.lookup(&[])?.iter().len() == 0);
    Ok(())
}

#[test]
fn errors_have_kinds() -> Result<()> {
    let symbolizer = builder().build()?;
    let error = symbolizer.open("/no/such/app").unwrap_err();
    assert!(error.kind() == ErrorKind::NotFound && error.to_string().contains("/no/such/app"));
    assert_eq!(symbolizer.open(file!()).unwrap_err().kind(), ErrorKind::Format);
    assert_eq!(symbolizer.open("a\0b").unwrap_err().kind(), ErrorKind::Argument);
    assert_eq!(symbolizer.open_build_id("abcdef01").unwrap_err().kind(), ErrorKind::NotFound);
    let nothing = Profile::open(&symbolizer, [""; 0], &ProfileOptions::default());
    assert_eq!(nothing.unwrap_err().kind(), ErrorKind::Argument);
    let mut space = Space::new(&symbolizer, SpaceOptions::default())?;
    assert_eq!(space.symbolize([[]], Addresses::Exact).unwrap_err().kind(), ErrorKind::Argument);
    assert_eq!(space.add(&Region::default()).unwrap_err().kind(), ErrorKind::Argument);
    Ok(())
}

#[test]
fn a_name_may_be_far_longer_than_its_symbol() {
    let name = demangle(&format!("_Z1f{}", "y".repeat(99)), Names::Full).into_owned();
    assert_eq!(name, format!("f({})", ["unsigned long long"; 99].join(", ")));
}

#[test]
fn a_space_names_run_time_addresses() -> Result<()> {
    let symbolizer = builder().build()?;
    let mut space = Space::new(&symbolizer, SpaceOptions::default())?;
    assert_eq!(space.stacks().stacks().len(), 0);
    space.add_maps(fs::read("/proc/self/maps").unwrap())?;
    space.add(&Region {
        path: Some(Path::new("/gone.so")),
        addresses: 4096..8192,
        ..Region::default()
    })?;
    let stack = [outer as *const () as u64, 4100];
    let ids = space.symbolize([stack, stack], Addresses::Sampled)?;
    assert_eq!(ids[0], ids[1]);

    let stacks = space.stacks();
    let functions: Vec<_> = stacks.functions().collect();
    let names = stacks.frames_of(ids[0]).map(|frame| &functions[frame.function as usize].name);
    assert!(names.eq(["api::outer", "gone.so+0x4"]));
    let missing = stacks.location(stacks.stack(ids[0]).unwrap()[1]).unwrap();
    assert!(missing.is_return_address && missing.cause.is_some());
    assert_eq!(stacks.mapping(missing.mapping.unwrap()).unwrap().addresses, 4096..8192);
    assert_eq!(stacks.image(missing.image.unwrap()).unwrap().path, Some(Path::new("/gone.so")));
    assert!(stacks.files().any(|file| file.ends_with(file!())) && stacks.frame(9999).is_none());
    Ok(())
}

#[test]
fn a_profile_is_walked_and_its_warnings_heard() -> Result<()> {
    let path = scratch("walked.heap");
    let dump = "heap profile: 3: 96 [3: 96] @ heapprofile\n\
                1: 32 [1: 32] @ 0x1010\n2: 64 [2: 64] @ 0x1020\n\nMAPPED_LIBRARIES:\n";
    fs::write(&path, dump).unwrap();
    let heard = Arc::new(Mutex::new(String::new()));
    let ear = heard.clone();
    let symbolizer = builder().on_notice(move |_, text| *ear.lock().unwrap() += text).build()?;
    let options = ProfileOptions { event: Some("alloc_space"), ..Default::default() };
    let profile = Profile::open(&symbolizer, [&path], &options)?;
    assert!(heard.lock().unwrap().contains("without a memory map"));
    assert_eq!(profile.recordings().next().unwrap().name, Some(path.as_path()));

    let (id, event) = (0..).zip(profile.events()).find(|(_, event)| event.is_selected).unwrap();
    assert_eq!((&*event.name, event.unit, event.period), ("alloc_space", "bytes", 96));
    let mut periods = Vec::new();
    profile
        .for_each_sample(|sample| periods.extend((sample.event == id).then_some(sample.period)))?;
    assert_eq!(periods, [32, 64]);
    assert_eq!(profile.try_for_each_sample(|sample| ControlFlow::Break(sample.period))?, Some(32));
    let walk = || profile.for_each_sample(|_| panic::resume_unwind(Box::new(7)));
    let panic = panic::catch_unwind(panic::AssertUnwindSafe(walk));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7));
    Ok(())
}

#[test]
fn what_may_be_shared() {
    fn shared<T: Send + Sync>() {}
    shared::<(Symbolizer, Module, Space, Profile, Stacks, Frame, Location, Error)>();
    assert_eq!(version(), env!("CARGO_PKG_VERSION"));
}
