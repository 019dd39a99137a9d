// A plain loop: the native code beside which the other consumers on a CPU are timed.

#include "job.hpp"

int main(int count, char** arguments) {
  job work(count, arguments);
  work.time([&] {
    for (std::size_t n = 0; n < work.updates.size(); ++n) {
      work.answers[n].status = kalman_gain::gain(work.updates[n].P, work.updates[n].V, work.answers[n].K);
    }
  });
  return work.report("plain C++");
}
