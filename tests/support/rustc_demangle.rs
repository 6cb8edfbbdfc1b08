//! The oracle for Rust names: the rustc-demangle crate that every Rust standard library carries
//! for its backtraces. One symbol a line in, `{:#}` out, or `{}` with --hash.
#![feature(rustc_private)]
extern crate rustc_demangle;

use std::io::Write;

fn main() -> std::io::Result<()> {
    let keeps_hash = std::env::args().any(|argument| argument == "--hash");
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for symbol in std::io::stdin().lines() {
        let symbol = symbol?;
        let name = rustc_demangle::demangle(&symbol);
        if keeps_hash {
            writeln!(out, "{name}")?
        } else {
            writeln!(out, "{name:#}")?
        }
    }
    out.flush()
}
