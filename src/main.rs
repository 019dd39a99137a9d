//! The `gainsmith` program. `lib.rs` has all of it but its allocator.

mod allocator;

fn main() -> std::process::ExitCode {
    gainsmith::main(std::env::args_os()).into()
}
