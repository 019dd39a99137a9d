// With MODEL, a function of that name which runs the header given by -include. Without it, a program
// that prints what the functions `first` and `second` give.

#ifdef MODEL
#ifdef ON_DEVICE
static __managed__ float in[3] = {0.25f, 0.5f, 0.75f}, out[2];
static __global__ void run() { (void)surrogate::infer(in, out); }

float MODEL() {
  run<<<1, 1>>>();
  cudaDeviceSynchronize();
  return out[0];
}
#else
float MODEL() {
  float in[3] = {0.25f, 0.5f, 0.75f}, out[2];
  (void)surrogate::infer(in, out);
  return out[0];
}
#endif
#else
#include <cstdio>

float first();
float second();

int main() { std::printf("%.9g\n%.9g\n", first(), second()); }
#endif
