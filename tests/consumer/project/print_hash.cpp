#include <cstdio>

#include "my_gain.cuh"

int main() { std::puts(my_gain::model_sha256); }
