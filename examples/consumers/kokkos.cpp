#include <Kokkos_Core.hpp>

#include "job.hpp"

template <class T>
auto view_of(std::vector<T>& values) {
  return Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(values.data(), values.size());
}

int main(int count, char** arguments) {
  Kokkos::ScopeGuard kokkos(count, arguments);
  job work(count, arguments);
  const Kokkos::DefaultExecutionSpace space;
  const auto updates = Kokkos::create_mirror_view_and_copy(space, view_of(work.updates));
  const auto answers = Kokkos::create_mirror_view_and_copy(space, view_of(work.answers));
  const auto gain = KOKKOS_LAMBDA(std::size_t n) {
    answers(n).status = kalman_gain::gain(updates(n).P, updates(n).V, answers(n).K);
  };
  work.time([&] {
    Kokkos::parallel_for("gains", updates.size(), gain);
    Kokkos::fence();
  });
  Kokkos::deep_copy(view_of(work.answers), answers);
  return work.report(std::string("Kokkos on ") + space.name());
}
