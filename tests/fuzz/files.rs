//! Every parser, under libFuzzer. `docs/reliability.md` has the commands.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    hotbrush::fuzzing::read(input);
});
