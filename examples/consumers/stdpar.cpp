#include <execution>

#include "job.hpp"

int main(int count, char** arguments) {
  job work(count, arguments);
  work.time([&] {
    std::transform(std::execution::par, work.updates.begin(), work.updates.end(), work.answers.begin(), [](const update& u) {
      answer a;
      a.status = kalman_gain::gain(u.P, u.V, a.K);
      return a;
    });
  });
  return work.report("std::execution::par");
}
