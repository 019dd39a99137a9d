// The numbers and the containers on which the headers of `generated` stand. They are `tracking/formulas/src/lanes` for
// one lane. On an NVIDIA GPU a root, a reciprocal or a logarithm is one instruction, good to two units in the last place.
#pragma once

#include "layer/device.cuh"

#if defined(__CUDACC__) || defined(__HIP__)
#define GAINSMITH_INLINE __host__ __device__ __forceinline__
#else
#define GAINSMITH_INLINE inline
#endif
// A plan runs on the host. NVRTC never calls one, but refuses to read a host function.
#ifdef __CUDACC_RTC__
#define GAINSMITH_PLAN __device__
#else
#define GAINSMITH_PLAN
#endif
// An array stays in registers only if every loop over it is unrolled. Other loops stay rolled, to spare the cache.
#if defined(__CUDA_ARCH__) || defined(__AMDGCN__) || defined(__SYCL_DEVICE_ONLY__)
#define GAINSMITH_UNROLL _Pragma("unroll")
#define GAINSMITH_ROLLED _Pragma("unroll 1")
#else
#define GAINSMITH_UNROLL
#define GAINSMITH_ROLLED
#endif
// The formulas join conditions with `&` and `|`, so that they do not branch. Clang takes that for a slip.
#ifdef __clang__
#define GAINSMITH_FORMULAS_BEGIN _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wbool-operation\"")
#define GAINSMITH_FORMULAS_END _Pragma("clang diagnostic pop")
#else
#define GAINSMITH_FORMULAS_BEGIN
#define GAINSMITH_FORMULAS_END
#endif

namespace gainsmith::formulas {

using layer::u32, layer::u64;
using u8 = unsigned char;
using u16 = unsigned short;

constexpr float kPi = 3.14159265f, kTau = 6.28318531f, kFracPi2 = 1.57079633f, kE = 2.71828183f;

// The rows of a table that a loop loads before it looks at any, so that a thread waits once for them all.
constexpr u32 kLoadsAtOnce = 2;

#ifdef __CUDA_ARCH__
#define GAINSMITH_APPROXIMATE(name, instruction) \
  GAINSMITH_INLINE float name(float x) {         \
    asm(instruction " %0, %0;" : "+f"(x));       \
    return x;                                    \
  }
GAINSMITH_APPROXIMATE(recip, "rcp.approx.ftz.f32")
GAINSMITH_APPROXIMATE(sqrt, "sqrt.approx.ftz.f32")
GAINSMITH_APPROXIMATE(rsqrt, "rsqrt.approx.ftz.f32")
GAINSMITH_APPROXIMATE(binary_logarithm, "lg2.approx.ftz.f32")
#undef GAINSMITH_APPROXIMATE
GAINSMITH_INLINE float ln(float x) { return 0.693147181f * binary_logarithm(x); }
GAINSMITH_INLINE float min(float a, float b) { return fminf(a, b); }
GAINSMITH_INLINE float max(float a, float b) { return fmaxf(a, b); }
#else
GAINSMITH_INLINE float recip(float x) { return 1 / x; }
GAINSMITH_INLINE float sqrt(float x) { return sqrtf(x); }
GAINSMITH_INLINE float rsqrt(float x) { return 1 / sqrtf(x); }
GAINSMITH_INLINE float ln(float x) { return logf(x); }
#endif

// Both give `b` if `a` is NaN.
template <class A, class B>
GAINSMITH_INLINE auto min(A a, B b) { return a < b ? a : b; }
template <class A, class B>
GAINSMITH_INLINE auto max(A a, B b) { return a > b ? a : b; }

GAINSMITH_INLINE float clamp(float x, float low, float high) { return min(max(x, low), high); }
GAINSMITH_INLINE float abs(float x) { return fabsf(x); }
GAINSMITH_INLINE float exp(float x) { return expf(x); }
GAINSMITH_INLINE float copysign(float x, float sign) { return copysignf(x, sign); }
GAINSMITH_INLINE float round_ties_even(float x) { return rintf(x); }

// The position of the lowest bit that is set. There must be one.
GAINSMITH_INLINE u32 lowest_bit(u32 bits) {
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
  return __ffs(bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

GAINSMITH_INLINE u32 to_bits(float x) {
  u32 bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

GAINSMITH_INLINE float from_bits(u32 bits) {
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// Unlike a plain array, it can be copied and returned.
template <class T, u32 N>
struct Array {
  T elements[N];

  template <class Index>
  GAINSMITH_INLINE T& operator[](Index k) { return elements[k]; }
  template <class Index>
  GAINSMITH_INLINE const T& operator[](Index k) const { return elements[k]; }
  GAINSMITH_INLINE operator T*() { return elements; }
  GAINSMITH_INLINE operator const T*() const { return elements; }
  GAINSMITH_INLINE const T* begin() const { return elements; }
  GAINSMITH_INLINE const T* end() const { return elements + N; }
};

template <class T, class... Others>
GAINSMITH_INLINE Array<T, 1 + sizeof...(Others)> array_of(T first, Others... others) {
  return {{first, others...}};
}

template <u32 N, class T>
GAINSMITH_INLINE Array<T, N> filled(T value) {
  Array<T, N> array;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < N; ++k) array[k] = value;
  return array;
}

// A list of at most N values. Those beyond its length are not initialised.
template <class T, u32 N>
class List {
 public:
  GAINSMITH_INLINE List() {}
  GAINSMITH_INLINE List(const List& other) {
    for (const T& item : other) push(item);
  }

  GAINSMITH_INLINE u32 len() const { return length; }
  GAINSMITH_INLINE bool is_empty() const { return length == 0; }
  GAINSMITH_INLINE bool is_full() const { return length == N; }
  GAINSMITH_INLINE T& operator[](u32 k) { return items[k]; }
  GAINSMITH_INLINE const T& operator[](u32 k) const { return items[k]; }
  GAINSMITH_INLINE const T* begin() const { return items; }
  GAINSMITH_INLINE const T* end() const { return items + length; }
  GAINSMITH_INLINE void push(const T& item) { items[length++] = item; }
  GAINSMITH_INLINE void pop() { --length; }

  GAINSMITH_INLINE void insert(u32 at, const T& item) {
    for (u32 k = length++; k > at; --k) items[k] = items[k - 1];
    items[at] = item;
  }

 private:
  T items[N];
  u32 length = 0;
};

// An array of which nothing is read before it is written.
template <class T, u32 N>
class Column {
 public:
  GAINSMITH_INLINE Column() {}
  GAINSMITH_INLINE T at(u32 position) const { return items[position]; }
  GAINSMITH_INLINE T get(bool, u32 position) const { return items[position]; }

  GAINSMITH_INLINE void set(bool mask, u32 position, T value) {
    if (mask) items[position] = value;
  }

 private:
  T items[N];
};

// The hits of a track, in a part of a buffer. It notes how long it would have been, and reads as 0 beyond its room.
struct Trail {
  u32* hits;
  u32 room, needed;

  GAINSMITH_INLINE u32 at(u32 position) const { return position < room ? hits[position] : 0; }
  GAINSMITH_INLINE u32 get(bool, u32 position) const { return at(position); }
  GAINSMITH_INLINE void put(bool mask, u32 position, u32 hit) { set(mask, position, hit); }

  GAINSMITH_INLINE void set(bool mask, u32 position, u32 hit) {
    if (!mask) return;
    if (position < room) hits[position] = hit;
    needed = max(needed, position + 1);
  }
};

// Names a stage in a plan.
template <class Stage>
struct Tag {};

}  // namespace gainsmith::formulas
