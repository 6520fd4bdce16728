// Lua can count only its own instructions. This ends the process if a library function, such as a pattern match that
// backtracks without end, keeps one call from returning. Files are written whole, so nothing is lost by it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <string>
#include <thread>

#include "core-avr/types.h"

namespace micafuzz {

class CallWatchdog {
 public:
  static constexpr int kMostSeconds = 10;

  explicit CallWatchdog(const std::string& lastWords)
      : thread_([this, lastWords](const std::stop_token& stop) { watch(stop, lastWords); }) {}

  // Before and after each call.
  void toggle() { toggles_.store(toggles_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }

 private:
  // It counts its own wakings, not the clock's time, so a process that was suspended is not blamed.
  void watch(const std::stop_token& stop, const std::string& lastWords) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    for (u64 seen = 0, seconds = 0; seconds < kMostSeconds;) {
      if (never.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) return;
      const u64 toggles = toggles_;
      seconds = toggles % 2 == 1 && toggles == seen ? seconds + 1 : 0;
      seen = toggles;
    }
    static_cast<void>(std::fflush(stdout));
    static_cast<void>(std::fputs(lastWords.c_str(), stderr));
    std::_Exit(2);
  }

  std::atomic<u64> toggles_ = 0;
  std::jthread thread_;
};

}  // namespace micafuzz
