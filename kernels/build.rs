//! Has the crate built again when a file of the C++ that it embeds changes, comes or goes.

fn main() {
    println!("cargo::rerun-if-changed=cuda");
}
