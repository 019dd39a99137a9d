#!/usr/bin/env bash
# Builds each consumer, and runs it against `gainsmith predict` if this machine has its device.
#
#   examples/consumers/run.sh [--install] [CONSUMER...]
#
# --install first fetches the compilers, about 6 GB, from Debian (as root) and from conda-forge
# (with micromamba) into TOOLCHAINS. GAINSMITH names the program, and BUILD a folder to build in.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
gainsmith=$(realpath "${GAINSMITH:-$root/target/release/gainsmith}")
toolchains=${TOOLCHAINS:-$root/target/toolchains}
build=${BUILD:-$root/target/consumers}

conda_install() {
  [ -d "$toolchains/$1" ] || micromamba create --yes --quiet --prefix "$toolchains/$1" --channel conda-forge "${@:2}"
}

if [ "${1:-}" = --install ]; then
  shift
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends g++ make cmake gcc-offload-nvptx libtbb-dev \
    libtrilinos-kokkos-dev hipcc libamdhip64-dev rocm-device-libs
  conda_install sycl dpcpp_linux-64 intel-opencl-rt
  command -v nvcc >/dev/null || conda_install cuda cuda-version=13.0 cuda-nvcc-impl
fi
[ $# -gt 0 ] || set -- serial openmp openmp_target stdpar kokkos sycl hip cuda
PATH=$PATH:$toolchains/cuda/bin

mkdir -p "$build"
gzip --decompress --stdout "$root/samples/acts/updates.csv.gz" >"$build/updates.csv"
"$gainsmith" predict "$root/models/kalman_gain/model.safetensors" --data "$build/updates.csv" >"$build/gains.csv"

# Builds and runs one consumer in a subshell, so that its environment stays apart.
try() (
  options=(-DCMAKE_CXX_FLAGS=-march=native) copies=4 missing=
  has_nvidia() { nvidia-smi >/dev/null 2>&1; }
  case $1 in
    openmp_target)
      options=(-DCMAKE_CXX_FLAGS="-march=native -fno-math-errno -foffload=nvptx-none -foffload-options=-misa=sm_75")
      ! has_nvidia || copies=1000 ;;
    sycl)
      export PATH=$toolchains/sycl/bin:$PATH OCL_ICD_VENDORS=$toolchains/sycl/etc/OpenCL/vendors
      export LD_LIBRARY_PATH=$toolchains/sycl/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
      options=(-DCMAKE_CXX_COMPILER=icpx) ;;
    hip)
      export HIP_PLATFORM=amd
      options=(-DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_FLAGS="--offload-arch=${AMD_GPU:-gfx90a}") copies=1000
      [ -e /dev/kfd ] || missing="AMD GPU" ;;
    cuda)
      options=(-DCMAKE_CUDA_ARCHITECTURES="75;80;90") copies=1000
      has_nvidia || missing="NVIDIA GPU" ;;
  esac
  if ! { cmake -S "$root/examples/consumers" -B "$build/$1" -DCONSUMER="$1" -DGAINSMITH_EXECUTABLE="$gainsmith" "${options[@]}" &&
    cmake --build "$build/$1"; } >"$build/$1.log" 2>&1; then
    echo "$1: FAILED to build, see $build/$1.log"
    return 1
  elif [ -n "$missing" ]; then
    echo "$1: compiled only, as there is no $missing"
  else
    "$build/$1/consumer" "$build/updates.csv" "$build/gains.csv" $copies
  fi
)

status=0
for consumer; do try "$consumer" || status=1; done
exit $status
