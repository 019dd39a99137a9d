#include <omp.h>

#include "job.hpp"

int main(int count, char** arguments) {
  job work(count, arguments);
  work.time([&] {
#pragma omp parallel for
    for (std::size_t n = 0; n < work.updates.size(); ++n) {
      work.answers[n].status = kalman_gain::gain(work.updates[n].P, work.updates[n].V, work.answers[n].K);
    }
  });
  return work.report("OpenMP, threads: " + std::to_string(omp_get_max_threads()));
}
