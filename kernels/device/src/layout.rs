//! Structs that Rust and C++ both read. One list of offsets is asserted by both compilers.

/// How Rust lays out a struct that has a twin in C++. [`shared!`](crate::shared) makes it.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The twin's qualified name.
    pub twin: &'static str,
    /// In bytes.
    pub size: usize,
    /// Each member's name, which is the same in both, and its offset.
    pub offsets: &'static [(&'static str, usize)],
}

/// Names a struct's twin in C++, its size and the offsets of its members. Rust's layout is checked
/// here, and the twin's by [`Source::check_layouts`](crate::Source::check_layouts).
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
    ($type:ty = $twin:literal, $size:literal, { $($member:ident: $offset:literal),* $(,)? }) => {{
        const _: () = {
            assert!(size_of::<$type>() == $size);
            $(assert!(std::mem::offset_of!($type, $member) == $offset);)*
        };
        $crate::Layout { twin: $twin, size: $size, offsets: &[$((stringify!($member), $offset)),*] }
    }};
}

/// NVRTC has no `offsetof`, but has the built-in from which nvcc makes its own.
pub(crate) const OFFSET_MACRO: &str = "\
#ifdef __CUDACC_RTC__
#define GAINSMITH_OFFSET(type, member) __INTADDR__(&static_cast<type*>(nullptr)->member)
#else
#define GAINSMITH_OFFSET(type, member) __builtin_offsetof(type, member)
#endif
";

impl Layout {
    pub(crate) fn assertions(&self) -> String {
        let Self { twin, size, offsets } = self;
        let offsets = offsets
            .iter()
            .map(|(member, at)| format!("GAINSMITH_OFFSET({twin}, {member}) == {at}"));
        let all = [format!("sizeof({twin}) == {size}")].into_iter().chain(offsets);
        all.map(|holds| format!("static_assert({holds}, \"Rust lays {twin} out differently\");\n"))
            .collect()
    }
}
