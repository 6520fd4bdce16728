// Follows single bytes of input through the firmware, and notes each decision that depends on some.
#pragma once

#include <functional>
#include <unordered_map>

#include "trace/accesses/access_watcher.h"

namespace micafuzz {

// The input bytes from the first to the last that went into a value.
struct InputSpan {
  u16 first = 0, end = 0;

  bool empty() const { return first == end; }
  std::size_t size() const { return end - first; }
  InputSpan operator|(InputSpan other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(first, other.first), std::max(end, other.end)};
  }
  bool operator==(const InputSpan&) const = default;
};

struct Decision {
  enum class Kind : u8 {
    Equality,
    Order,
    Bits,  // `wanted` has those that were tested
    Table  // a jump by `seen`, which was checked to be about `wanted` at most
  };

  Kind kind = Kind::Equality;
  u32 seen = 0, wanted = 0;
  unsigned width = 1;   // in bytes
  InputSpan of{};       // `seen`
  InputSpan against{};  // `wanted`, if that comes of input too. It is the longer one
  std::string text{};   // the string that `wanted` was read from, from there on
  CodeAddress pc = 0;
  Cycle time = 0;
  u64 key = 0;    // the same wherever the input was
  u64 times = 0;  // that the run made a decision with this key

  u32 mask() const { return ~u32{0} >> (32 - 8 * width); }
};

class InputTracer final : public AccessListener {
 public:
  // Gives the number of the input byte that a read of a register has brought, if it is one.
  using Numbering = std::function<std::optional<u16>(const RegisterInfo& from, u8 value, Moment moment)>;

  void begin(const ChipDescription& chip, Numbering numbering);
  // Of each key the first, the last and one between, in order of time.
  std::vector<Decision> decisions() const;
  // One more than the last byte that the firmware has stored or looked at.
  std::size_t bytesTaken() const { return taken_; }

 private:
  struct Cell {
    InputSpan span;
    u32 home = 0;  // where a value that is no input was loaded from, as avr-gcc's linker numbers it
  };
  // What set the flags last.
  struct FlagSource {
    enum class Kind : u8 { Difference, Union, Mask, Result };

    Kind kind = Kind::Result;
    u32 left = 0, right = 0;
    unsigned width = 1;
    Cell leftCell{}, rightCell{};
    InputSpan carry{};
    u8 gatheredIn = 0;  // the register, of a Union
  };
  struct Site {
    std::array<Decision, 3> kept;
    u64 times = 0;
  };

  void stepped(const WatchState& state, const WatchedStep& step) override;
  void entered(const WatchState& /*state*/) override { struck_.push_back(flags_); }
  void leaving(const WatchState& state) override;
  void startedOver() override { struck_.clear(); }

  void load(const WatchState& state, const WatchedStep& step);
  void compute(const CpuState& cpu, const WatchedStep& step);
  void noteOperands(const CpuState& cpu, const WatchedStep& step);
  void branch(const WatchState& state, const WatchedStep& step);
  void testPort(const WatchState& state, const WatchedStep& step);
  void decide(Decision::Kind kind, FlagSource source, const WatchState& state, Moment moment);
  InputSpan pairAt(unsigned first) const { return cells_[first].span | cells_[first + 1].span; }

  Numbering numbering_;
  std::vector<Cell> cells_;  // by data address
  FlagSource flags_;
  FlagSource lastOrder_;
  std::vector<FlagSource> struck_;
  std::unordered_map<u64, Site> sites_;
  std::unordered_map<CodeAddress, unsigned> keysAt_;
  std::size_t taken_ = 0;
};

}  // namespace micafuzz
