//! Writes escaped_ranges.inc from the Unicode tables of the Rust library that it is built with:
//!     rustc escaped_ranges.rs -o /tmp/ranges && /tmp/ranges > escaped_ranges.inc

fn main() {
    let (major, minor, _) = char::UNICODE_VERSION;
    println!("/* Written by escaped_ranges.rs, from Unicode {major}.{minor}. */");
    let is_escaped =
        |c: u32| char::from_u32(c).map_or(true, |c| c.escape_debug().to_string().starts_with("\\u"));
    let edges: Vec<String> = (0x20..=0x10ffff)
        .filter(|&c| is_escaped(c) != is_escaped(c - 1))
        .map(|c| format!("{c:#x},"))
        .collect();
    for line in edges.chunks(11) {
        println!("{}", line.join(" "));
    }
}
