//! Structured constants, which need RUSTC_BOOTSTRAP=1. Compiled, never run.
#![feature(adt_const_params, unsized_const_params, f16)]
#![allow(incomplete_features)]
use std::marker::ConstParamTy;

#[derive(ConstParamTy, PartialEq, Eq)]
pub struct Point {
    x: i8,
    y: (bool, char),
}

#[derive(ConstParamTy, PartialEq, Eq)]
pub enum Choice {
    Unit,
    Tuple(u8, [u16; 2]),
}

fn of_text<const S: &'static str>() {}
fn of_slice<const S: &'static [(u8,)]>() {}
fn of_point<const P: Point>() {}
fn of_choices<const A: Choice, const B: Choice>() {}
fn of_type<T>() {}

pub fn instantiate() {
    of_text::<"it's \"é\"\n\0\u{200b}😀">();
    of_slice::<{ &[(1,), (1,)] }>();
    of_point::<{ Point { x: -1, y: (true, '"') } }>();
    of_choices::<{ Choice::Unit }, { Choice::Tuple(1, [2, 3]) }>();
    of_type::<f16>();
}
