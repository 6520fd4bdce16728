// The kinds of part as data, and one part as a case has it wired.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "core-avr/chips/pin.h"
#include "devices/parts/sparse_memory.h"

namespace micafuzz {

class Part;
struct PartSetup;

constexpr std::size_t kMostParts = 64;  // on one mote
constexpr std::size_t kMostPartKeys = 64;

// Something that is said about a part, as KEY=VALUE, or read from it.
struct PartKey {
  // clang-format off
  enum Type : u8 {
    Input,    // a pin that the part listens to
    Output,   // one that it drives alone
    Shared,   // one that other parts may drive too: an open drain, or an output that lets go
    Contact,  // the same, and a search may make up edges there
    Analog,   // an ADC channel to which it gives a voltage
    Whole, Decimal, Switch, Time, Frequency, Date,  // numbers; a time counts cycles, and a date seconds from 2000
    FarPin,    // of another mote
    Contents,  // the file that its memory starts with
    Saved,     // the file that gets its memory or its picture after a run
    Shown,     // can only be read
  };
  // clang-format on
  enum Change : u8 { Fixed, Settable, Varied };  // during a run; the last also by a search

  std::string name;
  Type type;
  std::string meaning;
  std::optional<std::string> fallback{};  // as a user would type it; empty if it may be left out
  double least = 0;
  double most = 1;
  Change change = Fixed;

  bool isPin() const { return type <= Contact; }
  bool isDriven() const { return type >= Output && type <= Contact; }
  bool isNumber() const { return type >= Whole && type <= Date; }
};

// Its keys put it on a bus: `sck` and `mosi` on an SPI, with `cs`, `miso` and `mode`; `scl` and `sda` on a TWI, with
// `address`; `rx` and `tx` on a serial line, with `baud`.
struct PartKind {
  std::string name;
  std::string meaning;
  std::vector<PartKey> keys;
  std::function<std::unique_ptr<Part>(const PartSetup&)> make;
  u64 memoryBytes = 0;  // for a kind with a Contents key; 0 if the file decides
  u8 blank = 0xFF;
  u8 twiAddresses = 1;   // that it answers to, from `address` on
  std::string source{};  // of one that is written in Lua

  std::optional<u8> keyNamed(std::string_view wanted) const;
};
using SharedPartKind = std::shared_ptr<const PartKind>;

struct PartSetup {
  // What becomes of a broken protocol. The boards' own parts are on pins that firmware may well move for other ends.
  enum class Strictness : u8 { Fails, Tells, Ignores };
  struct Setting {
    std::optional<Pin> pin{};
    double number = 0;
    std::string text{};  // as it was given; empty if it was not
  };

  SharedPartKind kind;
  std::string name;
  std::vector<Setting> settings;  // by key
  Strictness strictness = Strictness::Fails;
  std::shared_ptr<const SparseMemory> contents{};
  std::string startsFrom{};  // the full path of that file, if it was read here
  std::string statement{};   // after the word `part`; empty for a part that follows from others
  u32 cable = 0;             // of a wire: its two ends differ in the lowest bit

  bool isSoldered() const { return strictness == Strictness::Ignores; }
  bool operator==(const PartSetup& other) const;
};

// Cases are copied all the time.
struct SharedPart : std::shared_ptr<const PartSetup> {
  explicit SharedPart(PartSetup setup) : shared_ptr(std::make_shared<const PartSetup>(std::move(setup))) {}

  bool operator==(const SharedPart& other) const { return get() == other.get() || **this == *other; }
};

// One of a board's own parts. Its first keys are these pins.
SharedPart solderedPart(SharedPartKind kind, std::initializer_list<Pin> pins, double lastKey = 0);

using PartValue = std::variant<bool, double, std::string>;

}  // namespace micafuzz
