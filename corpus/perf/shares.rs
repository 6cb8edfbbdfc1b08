//! A fixed amount of work in known shares: `parse` has three parts to the one of `render`, and all
//! that `order` does is in the standard library. With `--cfg slow`, `render` has four parts,
//! and `stir` is no longer inlined.

use std::hint::black_box;

const PART: u64 = 100_000;

#[cfg_attr(slow, inline(never))]
#[cfg_attr(not(slow), inline(always))]
fn stir(steps: u64) -> u64 {
    let step = |state: u64, n: u64| (state ^ n).wrapping_mul(0x9e37_79b9_7f4a_7c15) % 0xffff_fffb;
    (0..black_box(steps)).fold(1, step)
}

#[inline(never)]
fn parse() -> u64 {
    let header = stir(PART);
    let body = stir(2 * PART);
    header ^ body
}

#[inline(never)]
fn render() -> u64 {
    let mut state = 1u64;
    let mut left = black_box(if cfg!(slow) { 4 * PART } else { PART });
    while left != 0 {
        state = (state ^ left).wrapping_mul(0x9e37_79b9_7f4a_7c15) % 0xffff_fffb;
        left -= 1;
    }
    state
}

#[inline(never)]
fn order() -> usize {
    let mut words: Vec<String> = (0..2000u32).map(|n| (n * 7919 % 2003).to_string()).collect();
    words.sort();
    black_box(words).len()
}

fn main() {
    for _ in 0..150 {
        black_box((parse(), render(), order()));
    }
}
