#include <sycl/sycl.hpp>

#include "job.hpp"

int main(int count, char** arguments) {
  job work(count, arguments);
  sycl::queue queue;
  {
    sycl::buffer update_buffer(work.updates);
    sycl::buffer answer_buffer(work.answers);
    work.time([&] {
      queue.submit([&](sycl::handler& handler) {
        const sycl::accessor updates(update_buffer, handler, sycl::read_only);
        const sycl::accessor answers(answer_buffer, handler, sycl::write_only);
        handler.parallel_for(updates.get_range(), [=](sycl::id<1> n) {
          answers[n].status = kalman_gain::gain(updates[n].P, updates[n].V, answers[n].K);
        });
      });
      queue.wait_and_throw();
    });
  }  // Here the answers come back.
  return work.report("SYCL on " + queue.get_device().get_info<sycl::info::device::name>());
}
