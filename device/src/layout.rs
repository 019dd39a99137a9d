//! Structs that Rust and C++ both read. One list of offsets is asserted by both compilers.

use bytemuck::Pod;

/// A struct with a twin in C++. [`shared!`](crate::shared) implements it.
pub trait Shared: Pod {
    /// The twin's qualified name.
    const TWIN: &'static str;
    /// Each member's name, which is the same in both, and its offset.
    const OFFSETS: &'static [(&'static str, usize)];
}

/// Names a struct's twin in C++, its size and the offsets of its members. Rust's layout is checked
/// here, and the twin's by [`Source::check_layout`](crate::Source::check_layout).
///
/// ```
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Hit { id: u64, position: [f32; 2] }
/// gainsmith_device::shared!(Hit = "demo::hit", 16, { id: 0, position: 8 });
/// ```
///
/// ```compile_fail
/// # #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// # #[repr(C)]
/// # struct Hit { id: u64, position: [f32; 2] }
/// gainsmith_device::shared!(Hit = "demo::hit", 16, { id: 0, position: 4 });
/// ```
#[macro_export]
macro_rules! shared {
    ($type:ty = $twin:literal, $size:literal, { $($member:ident: $offset:literal),* $(,)? }) => {
        const _: () = {
            assert!(size_of::<$type>() == $size);
            $(assert!(std::mem::offset_of!($type, $member) == $offset);)*
        };
        impl $crate::Shared for $type {
            const TWIN: &'static str = $twin;
            const OFFSETS: &'static [(&'static str, usize)] = &[$((stringify!($member), $offset)),*];
        }
    };
}

/// NVRTC has no `offsetof`, but has the built-in from which nvcc makes its own.
pub(crate) const OFFSET_MACRO: &str = "\
#ifdef __CUDACC_RTC__
#define GAINSMITH_OFFSET(type, member) __INTADDR__(&static_cast<type*>(nullptr)->member)
#else
#define GAINSMITH_OFFSET(type, member) __builtin_offsetof(type, member)
#endif
";

pub(crate) fn assertions<T: Shared>() -> String {
    let twin = T::TWIN;
    let offsets =
        T::OFFSETS.iter().map(|(member, at)| format!("GAINSMITH_OFFSET({twin}, {member}) == {at}"));
    let all = [format!("sizeof({twin}) == {}", size_of::<T>())].into_iter().chain(offsets);
    all.map(|holds| format!("static_assert({holds}, \"Rust lays {twin} out differently\");\n"))
        .collect()
}
