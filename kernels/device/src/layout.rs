//! Structs that Rust and C++ both read. One list of offsets is asserted by both compilers.

/// How Rust lays out a struct that C++ reads too. [`shared!`](crate::shared) makes it.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The struct's qualified name in C++.
    pub cpp_name: &'static str,
    /// The size in bytes.
    pub size: usize,
    /// Each member's name, which is the same in both languages, and its offset.
    pub offsets: &'static [(&'static str, usize)],
}

/// Gives a struct's name in C++, its size and the offsets of its members. Rust's layout is checked
/// here, and that of C++ by [`Source::check_layouts`](crate::Source::check_layouts).
///
/// ```
/// #[repr(C)]
/// struct Hit { id: u64, position: [f32; 2] }
/// gainsmith_device::shared!(Hit = "demo::hit", 16, { id: 0, position: 8 });
/// ```
///
/// ```compile_fail
/// # #[repr(C)]
/// # struct Hit { id: u64, position: [f32; 2] }
/// gainsmith_device::shared!(Hit = "demo::hit", 16, { id: 0, position: 4 });
/// ```
#[macro_export]
macro_rules! shared {
    ($type:ty = $cpp_name:literal, $size:literal, { $($member:ident: $offset:literal),* $(,)? }) => {{
        const _: () = {
            assert!(size_of::<$type>() == $size);
            $(assert!(std::mem::offset_of!($type, $member) == $offset);)*
        };
        $crate::Layout { cpp_name: $cpp_name, size: $size, offsets: &[$((stringify!($member), $offset)),*] }
    }};
}

/// NVRTC has no `offsetof`, but has the built-in from which nvcc makes `offsetof`.
pub(crate) const OFFSET_MACRO: &str = "\
#ifdef __CUDACC_RTC__
#define GAINSMITH_OFFSET(type, member) __INTADDR__(&static_cast<type*>(nullptr)->member)
#else
#define GAINSMITH_OFFSET(type, member) __builtin_offsetof(type, member)
#endif
";

impl Layout {
    pub(crate) fn assertions(&self) -> String {
        let Self { cpp_name, size, offsets } = self;
        let offsets = offsets
            .iter()
            .map(|(member, at)| format!("GAINSMITH_OFFSET({cpp_name}, {member}) == {at}"));
        let all = [format!("sizeof({cpp_name}) == {size}")].into_iter().chain(offsets);
        all.map(|holds| {
            format!("static_assert({holds}, \"Rust lays {cpp_name} out differently\");\n")
        })
        .collect()
    }
}
