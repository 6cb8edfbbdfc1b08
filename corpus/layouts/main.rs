//! With tally.rs, the Rust program whose DWARF the tests split.

#[inline(never)]
fn total(words: &[String]) -> u64 {
    words.iter().filter(|word| word.len() > 2).map(|word| tally::weigh(word)).sum()
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    println!("{} {}", total(&words), tally::heaviest(&words));
}
