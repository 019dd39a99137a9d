//! The `gainsmith` program.

fn main() -> std::process::ExitCode {
    gainsmith::main(std::env::args_os()).into()
}
