//! Allocates one of each of std's containers, and frees none. Each function has one kind.
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hint::black_box;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Parcel {
    pub words: [u64; 8],
}

pub struct Route(pub [u64; 30]);

fn keep<T>(value: T) {
    std::mem::forget(black_box(value));
}

macro_rules! stock {
    ($($name:ident: $value:expr;)*) => {
        $(#[inline(never)] fn $name() { keep($value) })*
        fn stock() { $($name();)* }
    };
}

macro_rules! filled {
    ($empty:expr, |$container:ident, $number:ident| $step:expr) => {{
        let mut $container = $empty;
        for $number in 0..black_box(300u16) {
            $step;
        }
        $container
    }};
}

stock! {
    // These two grow through one copy of `grow_one`, as their items have one size.
    parcels: filled!(Vec::new(), |all, n| all.push(Parcel { words: [n.into(); 8] }));
    blocks: filled!(Vec::new(), |all, n| all.push([u64::from(n); 8]));
    zeros: vec![0u16; black_box(5000)];
    pairs: (0..black_box(500i64)).map(|n| (1u8, n)).collect::<Vec<_>>();
    rows: vec![vec![1f32; black_box(100)]; black_box(20)];
    labels: (0..black_box(30)).map(|n: i32| n.to_string()).collect::<Vec<_>>().clone();
    callbacks: Vec::<fn(u8) -> u8>::with_capacity(black_box(10));
    text: format!("{} {}", black_box(12345), black_box("parcels"));
    path: PathBuf::from(black_box("/var")).join("depot");
    boxed: Box::new(Route([black_box(1); 30]));
    shared: Arc::new(Route([black_box(2); 30]));
    counted: Rc::new(black_box(Parcel::default()));
    by_number: filled!(HashMap::new(), |all, n| all.insert(u32::from(n), Parcel::default()));
    seen: filled!(HashSet::new(), |all, n| all.insert(n));
    sorted: filled!(BTreeMap::new(), |all, n| all.insert(u64::from(n), n));
    ordered: filled!(BTreeSet::new(), |all, n| all.insert(i128::from(n)));
    queue: filled!(VecDeque::new(), |all, n| all.push_back(n as i8));
    urgent: filled!(BinaryHeap::new(), |all, n| all.push(i32::from(n)));
    chain: filled!(LinkedList::new(), |all, n| all.push_back(f64::from(n)));
    by_hand: unsafe { std::alloc::alloc(std::alloc::Layout::new::<[u8; 777]>()) };
}

fn main() {
    stock();
}
