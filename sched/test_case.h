// Everything that decides a run: the motes, how long they run, what arrives from outside, and the interrupt schedule.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core-avr/image/image.h"
#include "devices/analog.h"
#include "devices/hardware.h"
#include "devices/memories.h"
#include "devices/ports.h"
#include "radio/topology.h"
#include "sched/specification.h"

namespace micafuzz {

constexpr u64 kDefaultSeconds = 10;
constexpr Cycle kLongestTime = kCyclesPerSecond * 7 * 24 * 3600;
constexpr std::size_t kMostMotes = 1024;
constexpr std::size_t kMostInputs = 1'000'000;
constexpr i64 kLargestCrystalError = 1000;  // ppm

// What a schedule may assume. Each level allows all that the ones before it do.
enum class Level : u8 { Physical, Shifted, Armed, Any };
constexpr std::array<std::string_view, 4> kLevelNames{"physical", "shifted", "armed", "any"};
constexpr std::string_view nameOf(Level level) { return kLevelNames[static_cast<std::size_t>(level)]; }

// How a schedule entry came true, or why it did not.
enum class Effect : u8 { OnTime, FromOutside, Held, Early, Forced, NotEnabled, AlreadyPending, NotAllowed };
constexpr std::array<std::string_view, 8> kEffectNames{
    "on-time", "outside", "held", "early", "forced", "not-enabled", "already-pending", "not-allowed"};
constexpr bool tookEffect(Effect effect) { return effect <= Effect::Forced; }

// "This vector's event happens at this time."
struct ScheduleEntry {
  Cycle time;
  Vector vector;
  bool forced = false;  // only set the flag, and move no event

  auto operator<=>(const ScheduleEntry&) const = default;
};

struct SensorValue {
  Cycle time;
  u8 channel;  // the ADC's, or an AnalogInput
  u16 reading;
  bool inMillivolts = false;

  bool operator==(const SensorValue&) const = default;
};

struct PinChange {
  Cycle time;
  Pin pin;
  bool level;

  bool operator==(const PinChange&) const = default;
};

// Bytes that begin to arrive at `time`, back to back.
struct Transmission {
  Cycle time;
  Bytes bytes;

  bool operator==(const Transmission&) const = default;
};

// The rarer things that reach a mote from outside.
struct Stimulus {
  enum class Kind : u8 { ResetPin, SpiReplies, TwiTransfer };

  Cycle time;
  Kind kind;
  Bytes bytes;  // as in BulkState

  bool operator==(const Stimulus&) const = default;
};

// One of a part's keys gets another value.
struct PartChange {
  Cycle time;
  u8 part;
  u8 key;
  double value;

  bool operator==(const PartChange&) const = default;
};

struct Intervention;

struct MoteSetup {
  SharedImage image;
  BoardKind board = BoardKind::Mica2;
  std::optional<u16> id;
  Cycle bootTime = 0;
  Crystal crystal;
  GivenFuses fuses;
  std::vector<Patch> memories;
  TwiDevices twiDevices;
  std::vector<SharedPart> parts;
  std::vector<ScheduleEntry> schedule;
  std::vector<SensorValue> sensors;
  std::vector<PinChange> pins;
  std::array<std::vector<Transmission>, kMostSerialPorts> uart;
  std::vector<Stimulus> stimuli;
  std::vector<PartChange> partChanges;
  std::shared_ptr<const Intervention> intervention;  // for experiments; it is never stored

  const ChipDescription& chip() const { return image ? *image->chip : defaultChip(); }
  // One more than the highest number of its serial ports.
  unsigned serialPortCount() const;
  bool hasRadio() const { return descriptionOf(board).hasRadio; }
  bool operator==(const MoteSetup&) const = default;
};

// The mica2 for its own chip, else the bare board.
BoardKind defaultBoardFor(const ChipDescription& chip);

struct TestCase {
  Cycle duration = kDefaultSeconds * kCyclesPerSecond;
  Clock clock;  // all motes share it
  ResetPolicy resets = ResetPolicy::Auto;
  IdleConversion idleConversion = IdleConversion::Always;
  Level level = Level::Any;  // entries that would need more have no effect
  std::vector<MoteSetup> motes;
  std::vector<Transmission> radio;  // on the air, for all to hear
  Topology topology;
  SharedSpecification specification;
  std::vector<std::string> steps;  // for the specification to take; without any, it chooses its own
  std::vector<Reseed> seeds;

  bool isDriven() const { return specification && specification->drivesInputs(); }
  // Its specification has tests, and its one step says which of them runs.
  bool isTest() const { return specification && !specification->tests().empty(); }
  bool hasRadio() const;
  bool hasMicaz() const;
  // What a message becomes on the air of these motes.
  Bytes onAir(std::span<const u8> message) const;
  // On its chip's default board.
  void addMote(SharedImage image);
  // Puts every list in order of time, as a Simulation needs it, and drops repeated schedule entries.
  void sort();

  bool operator==(const TestCase&) const = default;
};

// All inputs and schedule entries come that much later, but for those at time 0.
TestCase withInputsMoved(TestCase test, i64 cycles);

}  // namespace micafuzz
