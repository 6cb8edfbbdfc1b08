//! A second crate, so that inlining crosses crates and, with LTO, DWARF units.
use std::ops::Add;

#[inline(never)]
pub fn sum<T: Copy + Default + Add<Output = T>>(values: &[T]) -> T {
    values.iter().fold(T::default(), |total, &value| total + value)
}

pub fn mix(state: u64) -> u64 {
    let state = (state ^ (state >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    state ^ (state >> 29)
}

pub trait Summary {
    fn weight(&self) -> usize;

    fn is_heavy(&self) -> bool {
        self.weight() > 12
    }
}

impl Summary for str {
    fn weight(&self) -> usize {
        self.bytes().filter(u8::is_ascii_alphabetic).count()
    }
}
