// The header needs no `declare target`: OpenMP 5 infers it for whatever a target region calls.

#include <omp.h>

#include "job.hpp"

int main(int count, char** arguments) {
  job work(count, arguments);
  const update* updates = work.updates.data();
  answer* answers = work.answers.data();
  const std::size_t size = work.updates.size();
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();

#pragma omp target data map(to : updates[:size]) map(tofrom : answers[:size])
  work.time([=] {
#pragma omp target teams distribute parallel for
    for (std::size_t n = 0; n < size; ++n) {
      answers[n].status = kalman_gain::gain(updates[n].P, updates[n].V, answers[n].K);
    }
  });
  return work.report(on_host ? "OpenMP target on the host, for want of a device" : "OpenMP target on a device");
}
