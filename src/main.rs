//! The `snake-arena` program.

use std::process::ExitCode;

// Training allocates and frees large tensors all the time, which makes the system's allocator
// return and refault their pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    snake_arena::cli::main(std::env::args_os()).into()
}
