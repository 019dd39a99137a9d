// Reconstructs the events that `gainsmith headers --events` wrote, on one back end of the layer. It checks the tracks
// and the networks against gainsmith's own, and then measures events per second.

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "agreement.hpp"
#include "networks.hpp"
#include "setup.hpp"
#include "throughput.hpp"

using namespace gainsmith;
using namespace gainsmith::standalone;

namespace {

constexpr const char* usage = R"(usage: standalone FOLDER [--in-flight N] [--seconds S] [--json]

  FOLDER         What `gainsmith headers --events` wrote.
  --in-flight N  The events, or batches of them, that are worked on at once, each by a thread of its own. [default: 1]
  --seconds S    The least time of each of the three timed runs. With 0 it only checks. [default: 1]
  --json         Prints one JSON object.

It exits with 1 if under 99% of the tracks agree with gainsmith's or a network differs in a bit, and with 2 on an error.
)";

struct options {
  std::string folder;
  size_t in_flight = 1;
  double seconds = 1;
  bool json = false, help = false;

  options(int count, char** words) {
    for (int k = 1; k < count; ++k) {
      const std::string word = words[k];
      const auto number = [&](double least, double most, bool is_whole) {
        const char* text = ++k < count ? words[k] : "";
        char* end;
        const double value = std::strtod(text, &end);
        if (end != text && !*end && value >= least && value <= most && (!is_whole || value == std::floor(value))) return value;
        throw std::runtime_error(word + (is_whole ? " takes a whole number" : " takes a number") + " from " +
                                 std::to_string(int(least)) + " to " + std::to_string(int(most)) + ", not `" + text + "`");
      };
      if (word == "--in-flight") in_flight = static_cast<size_t>(number(1, 1024, true));
      else if (word == "--seconds") seconds = number(0, 3600, false);
      else if (word == "--json") json = true;
      else if (word == "--help" || word == "-h") help = true;
      else if (word[0] != '-' && folder.empty()) folder = word;
      else throw std::runtime_error("`" + word + "` is not expected\n" + usage);
    }
    if (folder.empty() && !help) throw std::runtime_error(std::string("no folder is given\n") + usage);
  }
};

struct report {
  std::string device;
  bool is_gpu;
  size_t events, in_flight;
  agreement tracks = {};
  network_check networks = {};
  std::optional<throughput> speed = {};

  bool passes() const { return tracks.passes() && networks.mismatches == 0; }

  void print() const {
    std::printf("%s on %s\n", layer::queue::name, device.c_str());
    std::printf("tracks:   of %zu in %zu events, %.3f%% have gainsmith's hits, and %.3f%% its fit too\n", tracks.tracks, events,
                100 * tracks.share(tracks.same_hits), 100 * tracks.share(tracks.same_fit));
    if (networks.networks == 0) std::puts("networks: none");
    else std::printf("networks: %zu of %zu answers differ from gainsmith's\n", networks.mismatches, networks.rows);
    if (speed) {
      std::printf("speed:    %.2f events/s with %zu in flight, and a spread of %.1f%%\n", speed->events_per_second, in_flight,
                  100 * speed->spread);
    }
    std::puts(passes() ? "passed" : tracks.tracks == 0 ? "FAILED: there are no tracks to compare" : "FAILED");
  }

  void print_json() const {
    std::string plain = device;
    std::replace_if(plain.begin(), plain.end(), [](char c) { return c == '"' || c == '\\' || c < ' '; }, ' ');
    std::printf(R"({"passed": %s, "layer": "%s", "device": "%s", "gpu": %s, "events": %zu, "tracks": %zu, )",
                passes() ? "true" : "false", layer::queue::name, plain.c_str(), is_gpu ? "true" : "false", events, tracks.tracks);
    std::printf(R"("same_hits": %.6f, "same_fit": %.6f, "networks": %zu, "network_rows": %zu, "network_mismatches": %zu, )",
                tracks.share(tracks.same_hits), tracks.share(tracks.same_fit), networks.networks, networks.rows,
                networks.mismatches);
    std::printf(R"("in_flight": %zu, )", in_flight);
    if (speed) std::printf(R"("events_per_second": %.6g, "spread": %.4f})" "\n", speed->events_per_second, speed->spread);
    else std::puts(R"("events_per_second": null, "spread": null})");
  }
};

report run(const options& wanted) {
  sample all = read_file(wanted.folder, "sample.bin", [](std::istream& file) { return sample::read(file, setup::digest); });
  layer::queue queue;
  queue.upload(all.physics.table, all.field_table);
  queue.wait();
  report made = {queue.device(), queue.is_gpu(), all.events(), wanted.in_flight};
  made.networks = setup::networks::check(all.networks);

  std::deque<setup::job> jobs;
  while (jobs.size() < wanted.in_flight) jobs.emplace_back(wanted.folder, all, wanted.in_flight == 1);
  std::vector<size_t> counts;
  for (const batch& events : all.batches) {
    const chain::tracks found = jobs[0].reconstruct(events);
    made.tracks.add(found, events.expected);
    counts.push_back(found.rows.size());
  }
  // Wrong tracks have no speed.
  if (made.passes() && wanted.seconds > 0) made.speed = measure(jobs, all, counts, wanted.seconds);
  return made;
}

}  // namespace

int main(int count, char** words) try {
  const options wanted(count, words);
  if (wanted.help) return std::fputs(usage, stdout) < 0;
  // Without this, NVIDIA's driver gives some streams the same channel, and they wait for each other.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
  const report made = run(wanted);
  wanted.json ? made.print_json() : made.print();
  return !made.passes();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
