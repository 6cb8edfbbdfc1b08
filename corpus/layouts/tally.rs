//! A library crate whose generic functions are inlined into another crate.

#[inline]
pub fn weigh(word: &str) -> u64 {
    word.bytes().map(|byte| u64::from(byte) * 31).sum()
}

#[inline(never)]
pub fn heaviest(words: &[String]) -> u64 {
    words.iter().map(|word| weigh(word)).max().unwrap_or(0)
}
