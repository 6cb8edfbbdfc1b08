//! Iterators, closures, generics and async: the things that vanish into inlined frames.
use std::collections::BTreeMap;
use std::future::Future;
use std::hint::black_box;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use stats::Summary;

#[inline(always)]
#[allow(named_asm_labels)]
fn innermost(value: u64) -> u64 {
    // A named instruction, so that tests know one address's chain from the source alone.
    unsafe { std::arch::asm!(".globl probe", "probe: nop") }; // mark: innermost
    stats::mix(value)
}

#[inline(always)]
fn middle(value: u64) -> u64 {
    innermost(value + 1) ^ 3 // mark: middle
}

#[inline(never)]
fn outer(value: u64) -> u64 {
    middle(value).rotate_left(7) // mark: outer
}

#[inline(never)]
fn checksum(limit: u64) -> u64 {
    (0..limit).map(stats::mix).filter(|value| value % 3 != 0).fold(0, |a, b| a ^ b)
}

#[inline(never)]
fn count_words(text: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for word in text.split_whitespace().filter(|word| !word.is_heavy()) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

struct YieldOnce(bool);

impl Future for YieldOnce {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

async fn fetch(key: u64) -> u64 {
    YieldOnce(false).await;
    checksum(black_box(key))
}

struct Idle;

impl Wake for Idle {
    fn wake(self: Arc<Self>) {}
}

#[inline(never)]
fn block_on(mut future: Pin<Box<dyn Future<Output = u64>>>) -> u64 {
    let waker = Waker::from(Arc::new(Idle));
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return value;
        }
    }
}

fn main() {
    let size = std::env::args().count() as u64 * 1000;
    let bytes = stats::sum(black_box(&[1u8, 2, 3][..]));
    let floats = stats::sum(black_box(&[0.5f64, 1.5][..]));
    let words = count_words(black_box("a rose is a rose"));
    let fetched = block_on(black_box(Box::pin(async move { fetch(size).await + 1 })));
    println!("{} {bytes} {floats} {words:?} {fetched}", outer(size));
}
