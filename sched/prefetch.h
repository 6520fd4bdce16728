// In a large network a mote has left the host's caches when its turn comes again, and it would miss one line after the
// other. So the lines that each radio byte needs are asked for together, while other motes run.
#pragma once

#include "sched/mote.h"

namespace micafuzz {

constexpr std::size_t kFewestMotesToPrefetch = 128;

// GCC takes a function that only prefetches for one without effect, and drops the call unless it is inlined first.
template <class T>
[[gnu::always_inline]] inline void prefetchObject(const T& object, std::size_t bytes = sizeof(T)) {
  constexpr std::size_t kLineBytes = 64;
  const auto* first = reinterpret_cast<const char*>(&object);
  for (std::size_t offset = 0; offset < bytes; offset += kLineBytes) __builtin_prefetch(first + offset);
  __builtin_prefetch(first + bytes - 1);
}

// What lies within the mote's object.
[[gnu::always_inline]] inline void prefetchNear(const Mote& mote) {
  const Platform& board = mote.board();
  const PlatformState& state = board.state();
  prefetchObject(mote, 1);
  prefetchObject(state.cpu.data, SREG);
  prefetchObject(state.cpu.flags, sizeof state.cpu - sizeof state.cpu.data);
  prefetchObject(state.mcu.chip);
  prefetchObject(state.mcu.spi);
  prefetchObject(state.mcu.powerModes);
  prefetchObject(state.radio);
  prefetchObject(board.program());
  prefetchObject(board.mcu());
  prefetchObject(board.cpu());
}

// What is found through that.
[[gnu::always_inline]] inline void prefetchFar(const Mote& mote) {
  const CpuState& cpu = mote.cpuState();
  const Platform& board = mote.board();
  prefetchObject(cpu.data[std::min<std::size_t>(cpu.sp, cpu.data.size() - 1)]);
  prefetchObject(board.program().at(cpu.pc));
  prefetchObject(*board.mcu().chip().board, sizeof(Mica2Board));
}

}  // namespace micafuzz
