//! Panics at the end of a path through its own code and std's, which a seed picks.
//!
//!     orders SEED [COUNT]     panics COUNT times, with SEED and the seeds after it
//!     orders thread SEED      panics on another thread
//!     orders capture          prints a Backtrace as anyhow does, then with its addresses
//!
//! `--cfg patched` changes one function, as a bug fix would.
use std::collections::BTreeMap;
use std::fmt;
use std::hint::black_box;

#[derive(Clone, Copy)]
struct Order {
    seed: u64,
    steps: u64,
}

#[inline(always)]
fn price(order: Order) -> u64 {
    let prices = black_box([3, 5, 8]);
    match order.seed % 3 {
        0 => prices[black_box(7)], // mark: price
        1 => black_box("twelve").parse().unwrap(),
        _ => prices[0] / black_box(0),
    }
}

#[inline(never)]
fn route(order: Order) -> u64 {
    if order.steps == 0 {
        return price(order); // mark: route
    }
    let seed = order.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    let next = Order { seed, steps: order.steps - 1 };
    black_box(match seed >> 61 {
        0 => total(next),
        1 => rank(next),
        2 => next.to_string().len() as u64,
        3 => black_box(&next as &dyn Billable).bill(),
        4 => remember(next),
        5 => discount::<u8>(next),
        6 => discount::<u32>(next),
        _ => ship(next),
    })
}

#[inline(never)]
fn total(order: Order) -> u64 {
    black_box(vec![order; 2]).into_iter().map(route).filter(|cost| *cost > 1).sum()
}

#[inline(never)]
fn rank(order: Order) -> u64 {
    let mut orders = black_box(vec![order; 3]);
    orders.sort_by_key(|order| route(*order));
    orders[0].seed
}

impl fmt::Display for Order {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", route(*self))
    }
}

trait Billable {
    fn bill(&self) -> u64;
}

impl Billable for Order {
    fn bill(&self) -> u64 {
        route(*self) + 1
    }
}

#[inline(never)]
fn remember(order: Order) -> u64 {
    *black_box(BTreeMap::new()).entry(order.seed).or_insert_with(|| route(order))
}

#[inline(never)]
fn discount<T: TryFrom<u64> + Into<u64>>(order: Order) -> u64 {
    T::try_from(route(order)).map_or(0, Into::into)
}

#[inline(never)]
fn ship(order: Order) -> u64 {
    #[cfg(patched)]
    assert!(black_box(order.steps) < 100, "too far");
    route(order) ^ 5
}

fn place(seed: u64) -> u64 {
    route(Order { seed, steps: seed / 3 % 6 })
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let numbers: Vec<u64> = words.iter().filter_map(|word| word.parse().ok()).collect();
    if words[0] == "capture" {
        eprintln!("Stack backtrace:\n{0}\nStack backtrace:\n{0:#}", std::backtrace::Backtrace::force_capture());
    } else if words[0] == "thread" {
        black_box(std::thread::spawn(move || place(numbers[0])).join().is_ok());
    } else if let [first, count] = numbers[..] {
        for seed in first..first + count {
            black_box(std::panic::catch_unwind(|| place(seed)).is_ok());
        }
    } else {
        black_box(place(numbers[0])); // mark: main
    }
}
