// What loads of 16 bytes can fetch.
template <class T>
struct alignas(16) four {
  T at[4];
};
