//! A whole converter: any profile to folded stacks. `cargo run --example folded perf.data`
use std::collections::BTreeMap;
use std::io::{Write, stdout};
use symd::{Notice, Profile, ProfileOptions, Symbolizer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let warn = |kind, message: &str| {
        if kind != Notice::Search {
            eprintln!("warning: {message}");
        }
    };
    let symbolizer = Symbolizer::builder().on_notice(warn).build()?;
    let inputs = std::env::args_os().skip(1);
    let profile = Profile::open(&symbolizer, inputs, &ProfileOptions::default())?;

    let stacks = profile.stacks();
    let events: Vec<_> = profile.events().collect();
    let threads: Vec<_> = profile.threads().collect();
    let functions: Vec<_> = stacks.functions().collect();
    let mut weights = BTreeMap::new();
    for total in profile.totals().filter(|total| events[total.event as usize].is_selected) {
        let mut line = threads[total.thread as usize].command.as_deref().unwrap_or("?").to_owned();
        for frame in stacks.frames_of(total.stack).rev() {
            line.push(';');
            line.push_str(&functions[frame.function as usize].name);
        }
        *weights.entry(line).or_insert(0) += total.period;
    }

    let mut out = stdout().lock();
    for (line, weight) in weights {
        writeln!(out, "{line} {weight}")?;
    }
    Ok(())
}
