// SPDX-License-Identifier: GPL-2.0-only
// Half of the calls of parse() panic.
use std::hint::black_box;
use std::panic;

#[inline(never)]
fn parse(number: u32) -> u32 {
    assert!(number % 2 == 0);
    number
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    for number in 0..10 {
        let _ = black_box(panic::catch_unwind(|| parse(black_box(number))));
    }
}
