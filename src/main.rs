//! The `hotbrush` command.

// Stages allocate many small polygons on every core at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hotbrush::run()
}
