//! Functions whose symbols use most of both manglings. Compiled, never run.
use std::fmt::Debug;
use std::hint::black_box;

pub struct Wrapper<T>(T);
pub struct Plain;

pub trait Shape {
    fn area(&self) -> u32;
}

impl<T> Wrapper<T> {
    pub fn inherent(&self) -> usize {
        let outer = || {
            let inner = || size_of::<T>();
            inner()
        };
        outer()
    }
}

impl<T> Shape for Wrapper<T> {
    fn area(&self) -> u32 {
        struct Local;
        impl Shape for Local {
            fn area(&self) -> u32 {
                1
            }
        }
        Local.area()
    }
}

pub mod elsewhere {
    impl crate::Plain {
        pub fn far_inherent(&self) {}
    }

    impl From<u8> for crate::Plain {
        fn from(_: u8) -> Self {
            crate::Plain
        }
    }
}

macro_rules! shapes {
    ($($type:ty),*) => { $(impl Shape for $type { fn area(&self) -> u32 { line!() } })* };
}
shapes!(
    &Plain,
    *mut Plain,
    [Plain],
    [u8; 4],
    (u8, Plain),
    (Plain,),
    fn(u8, u16) -> u32,
    dyn Iterator<Item = Vec<u8>> + Send,
    dyn Fn(u8) -> u8
);

impl dyn Shape {
    pub fn on_object(&self) {}
}

pub fn größe_計算() {}

pub async fn fetch() {}

fn of_type<T: ?Sized>() {}
fn of_int<const A: i8, const B: u128, const C: i64>() {}
fn of_others<const B: bool, const C: char>() {}

pub fn instantiate() {
    black_box((Wrapper(1u8).inherent(), Wrapper("").area()));
    black_box(Box::new(move || ()) as Box<dyn FnOnce()>);
    black_box(Some::<u8> as fn(u8) -> Option<u8>);
    of_type::<(bool, char, str)>();
    of_type::<(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64, ())>();
    of_type::<(&mut [u8], *const [i8; 3], *mut (u8,))>();
    of_type::<fn() -> !>();
    of_type::<unsafe extern "C" fn(*const u8, ...) -> i32>();
    of_type::<extern "C-unwind" fn()>();
    of_type::<for<'a, 'b> fn(&'a u8, for<'c> fn(&'c mut &'b u8)) -> &'a u8>();
    of_type::<dyn for<'a> Fn(&'a str) -> &'a (dyn Debug + 'a) + Send + Sync>();
    of_type::<(Box<dyn std::ops::Add<u8, Output = u8>>, &dyn std::ops::Add<u8, Output = u16>)>();
    of_int::<{ i8::MIN }, { u128::MAX }, 0>();
    of_others::<true, '\''>();
    of_others::<false, '∂'>();
    of_others::<false, '\u{301}'>();
}
