//! The `gainsmith` program.

/// CUDA's queues to the GPU, of which there are 8 by default. Streams that share one wait for each other.
const CONNECTIONS: &str = "CUDA_DEVICE_MAX_CONNECTIONS";

fn main() -> std::process::ExitCode {
    connect_each_stream();
    gainsmith::main(std::env::args_os()).into()
}

/// Only `bench` has more than 8 streams. Any other command would just take half a second longer to start and end.
#[allow(unsafe_code, reason = "the driver takes this setting only from the environment")]
fn connect_each_stream() {
    let command =
        std::env::args_os().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if command.is_some_and(|word| word == "bench") && std::env::var_os(CONNECTIONS).is_none() {
        // SAFETY: the process has no other thread yet.
        unsafe { std::env::set_var(CONNECTIONS, "32") };
    }
}
