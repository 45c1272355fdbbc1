//! The input is an expression.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    redis_hot_fuzz::probes::expression(text);
});
