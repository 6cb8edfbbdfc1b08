//! Makes up text and counts its words on two threads, each for as many seconds of processor time as
//! it is told to: something small to profile, in which most of the time goes to inlined code.

use std::collections::HashMap;
use std::ffi::{c_int, c_long};
use std::fs::File;
use std::hint::black_box;
use std::io::Read;
use std::thread;

struct Dice(u64);

impl Dice {
    #[inline(always)]
    fn roll(&mut self, sides: u64) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0 % sides
    }
}

#[inline(always)]
fn push_word(text: &mut String, dice: &mut Dice) {
    for _ in 0..2 + dice.roll(3) {
        text.push((b'a' + dice.roll(9) as u8) as char);
    }
    text.push(' ');
}

#[inline(never)]
fn make_text(dice: &mut Dice) -> String {
    let mut text = String::new();
    for _ in 0..20_000 {
        push_word(&mut text, dice);
    }
    text
}

#[inline(never)]
fn count_words(text: &str) -> HashMap<&str, u32> {
    let mut counts = HashMap::new();
    for word in text.split_ascii_whitespace() {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

#[inline(always)]
fn mix(sum: u64, byte: u8) -> u64 {
    (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3).rotate_left(5) % 0xffff_fffb
}

#[inline(never)]
fn checksum(text: &str) -> u64 {
    text.bytes().fold(0, mix)
}

#[inline(never)]
fn seed() -> u64 {
    let mut noise = vec![0; 1 << 17];
    File::open("/dev/urandom").and_then(|mut file| file.read_exact(&mut noise)).unwrap();
    u64::from_le_bytes(noise[..8].try_into().unwrap()) | 1
}

/// Unlike the wall clock, this yields as many samples on a busy machine as on an idle one.
fn thread_seconds() -> f64 {
    const CLOCK_THREAD_CPUTIME_ID: c_int = 3;
    extern "C" {
        fn clock_gettime(clock: c_int, time: *mut [c_long; 2]) -> c_int;
    }
    let mut time = [0; 2];
    assert_eq!(unsafe { clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    time[0] as f64 + time[1] as f64 / 1e9
}

#[inline(never)]
fn work(seconds: f64) {
    while thread_seconds() < seconds {
        let text = make_text(&mut Dice(seed()));
        black_box((count_words(&text), checksum(&text)));
    }
}

fn main() {
    let seconds = std::env::args().nth(1).map_or(1.0, |text| text.parse().unwrap());
    let threads = std::env::args().nth(2).map_or(2, |text| text.parse().unwrap());
    thread::scope(|scope| {
        for _ in 1..threads {
            let helper = thread::Builder::new().name("helper".into());
            helper.spawn_scoped(scope, || work(seconds)).unwrap();
        }
        work(seconds);
    });
}
