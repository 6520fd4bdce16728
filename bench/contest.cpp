#include "bench/contest.h"

#include <benchmark/benchmark.h>

#include <algorithm>

namespace micafuzz::bench {

void Contest::enter(const std::string& work, const std::string& contender, const Attempt& attempt, int times) {
  if (std::ranges::find(works_, work) == works_.end()) works_.push_back(work);
  const auto measure = [=, this](benchmark::State& state) {
    while (state.KeepRunning()) try {
        const std::optional<Result> result = attempt();
        if (!result) return state.SkipWithError("not at hand");
        state.SetIterationTime(result->seconds);
        state.SetLabel(result->remark);
        Result& kept = best_.try_emplace({work, contender}, *result).first->second;
        if (result->seconds < kept.seconds) kept = *result;
        // Peers count cycles differently or not at all, so every figure uses our count.
        if (const Result* ours = best(work, "fast"); ours != nullptr && ours->cycles != 0)
          state.counters["MHz"] = static_cast<double>(ours->cycles) / kept.seconds / 1e6;
      } catch (const std::runtime_error& error) {
        wrongResult_ = true;
        return state.SkipWithError(error.what());
      }
  };
  benchmark::RegisterBenchmark((work + "/" + contender).c_str(), measure)
      ->UseManualTime()
      ->Iterations(times)
      ->Unit(benchmark::kMillisecond);
}

std::vector<std::string> Contest::worksIn(const std::string& group) const {
  std::vector<std::string> works = works_;
  std::erase_if(works, [&](const std::string& work) { return !work.starts_with(group + "/"); });
  return works;
}

const Result* Contest::best(const std::string& work, const std::string& contender) const {
  const auto found = best_.find({work, contender});
  return found == best_.end() ? nullptr : &found->second;
}

}  // namespace micafuzz::bench
