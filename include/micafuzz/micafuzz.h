// micafuzz as a library: load firmware, run and observe it, take snapshots, fuzz it and replay what was found.
// It needs C++17. Later releases may add functions, and fields at the end of a struct.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)
namespace micafuzz::v1 {

using Seconds = std::chrono::duration<double>;
using Bytes = std::vector<std::uint8_t>;

// A wrong call or an unusable file. Firmware that fails is a result, and throws nothing.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A progress function has returned false. The object stays usable.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

// Such as "0.1.0".
std::string version();
// A time as users type it, such as "50ms" or "2min".
Seconds parseTime(std::string_view text);
// What Setup::mcu and Setup::board may be.
std::vector<std::string> chips();
std::vector<std::string> boards();

// What to run.
struct Setup {
  std::vector<std::filesystem::path> firmware{};  // ELF, Intel HEX or S-records; several make a network
  std::optional<Seconds> time{};                  // simulated; without it the scenario's, or else 10 s
  std::string scenario{};                         // the text of a scenario file: board, inputs, interrupts
  std::filesystem::path specification{};          // a Lua file, or empty
  // Of all motes, as for --mcu and --board. A scenario can give each mote its own.
  std::string mcu{};                 // such as "atmega328p"; an ELF file's own is the default
  std::string board{};               // such as "uno"; the default is the mica2 for its chip, else "bare"
  std::vector<std::string> parts{};  // of the first mote, as for --part: "24c256 address=0x50"
  std::string test{};       // only the specification's tests with this in their name; a Simulation runs the first
  Seconds defaultTime{10};  // if neither `time` nor the scenario gives one
};

// Later releases may add kinds at the end.
enum class EventKind { Other, Led, Uart, Radio, Spi, Twi, Reset, Pin, Part, End };

struct Event {
  std::uint64_t cycle = 0;
  unsigned node = 0;
  std::string type{};    // as in `--format jsonl`: "led", "uart", "radio", "end" and others
  std::string source{};  // the LED's colour, or "builtin" on an Arduino; or "uart0" to "uart3"
  Bytes data{};          // 1 or 0 for an LED, the UART's byte, or the radio packet's header and payload
  std::string json{};    // all of it, as `--format jsonl` prints it
  EventKind kind = EventKind::Other;
  // Of a Pin, `source` is its name as it was given, and `data` 1 or 0. Of the Spi, `data` has the byte sent and the
  // byte received. Of a Part, `source` is its name.
  std::string text{};  // what a Part tells, the cause of a Reset, the reason for the End, or what happened on the Twi
};

using PartValue = std::variant<bool, double, std::string>;

struct Failure {
  std::string kind{};  // such as "torn-read" or "assertion"
  std::string summary{};
  std::uint64_t cycle = 0;
  unsigned node = 0;
};

// The whole state of a Simulation. Copies are cheap.
class Snapshot {
 private:
  friend class Simulation;
  struct State;
  explicit Snapshot(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

// One mote or a network. One thread may use it at a time; separate ones are independent.
class Simulation {
 public:
  // Gets the events in order of time. The motes may already be further on than the event.
  using Observer = std::function<void(const Event&)>;

  explicit Simulation(const Setup& setup);
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;
  ~Simulation();

  // Each stops earlier if the run finishes. Where a run pauses changes nothing.
  void run(const Observer& observer = {});
  void runFor(Seconds time, const Observer& observer = {});
  void runUntil(std::uint64_t cycle, const Observer& observer = {});

  // Stops within a few hundred cycles of the first event that is wanted. The next call begins with those after it.
  std::optional<Event> runUntilEvent(const std::function<bool(const Event&)>& isWanted, Seconds within);
  // From now on it gets all events, whichever function runs the simulation.
  void observe(Observer observer);
  // From now on it is called about every million cycles. If it returns false, the function in hand throws Cancelled.
  void onProgress(std::function<bool(std::uint64_t cycle)> goesOn);

  // As avr-gcc names it.
  std::string mcu(unsigned node = 0) const;
  std::string board(unsigned node = 0) const;
  std::uint64_t cycle() const;
  std::uint64_t cyclesPerSecond() const;
  // Its time is up, all motes have halted or exited, or one has failed.
  bool finished() const;
  // A crash, a failed assertion or a broken specification. Races are judged by `fuzz` and `replay`.
  std::optional<Failure> failure() const;

  // A static variable's bytes, the lowest first. It needs an ELF file with symbols.
  Bytes read(std::string_view variable, unsigned node = 0) const;
  // They begin to arrive now, or else after the last that the scenario has for this UART.
  void sendToUart(const Bytes& bytes, unsigned port = 0, unsigned node = 0);

  // How long a byte to that UART takes; 0 while its receiver is off.
  std::uint64_t uartFrameCycles(unsigned port = 0, unsigned node = 0) const;
  // What the UART has sent and nobody has taken: the last MiB of it.
  Bytes unread(unsigned port = 0, unsigned node = 0) const;
  // Runs until that holds `ending`, and takes it with all before it. An empty one takes all that there is.
  std::optional<Bytes> takeFromUart(const Bytes& ending, Seconds within, unsigned port = 0, unsigned node = 0);

  // Inputs take effect in the next cycle. Names and values are as in a scenario: "PB5" or "D13"; "A0" and "1.5V".
  void setPin(std::string_view pin, bool level, unsigned node = 0);
  void setAnalog(std::string_view input, std::string_view value, unsigned node = 0);
  void setPart(std::string_view part, std::string_view key, std::string_view value, unsigned node = 0);
  void reset(unsigned node = 0);
  // These take effect at once. A variable takes as many bytes as it has, or fewer.
  void write(std::string_view variable, const Bytes& bytes, unsigned node = 0);
  void writeEeprom(std::size_t address, const Bytes& bytes, unsigned node = 0);

  bool pin(std::string_view pin, unsigned node = 0) const;
  // From now on its changes are events, but for the bits within a byte of the SPI or a UART.
  void watchPin(std::string_view pin, unsigned node = 0);
  PartValue part(std::string_view part, std::string_view key, unsigned node = 0) const;
  // The text of its latest event.
  std::string lastToldBy(std::string_view part, unsigned node = 0) const;
  Bytes readEeprom(std::size_t address, std::size_t count, unsigned node = 0) const;
  // Writes the file of each part's `save` key.
  void saveParts();

  Snapshot snapshot() const;
  // Takes only this simulation's own snapshots, in any order and any number of times.
  void restore(const Snapshot& snapshot);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct FuzzProgress {
  std::uint64_t runs = 0;
  Seconds elapsed{};
  std::size_t edgesReached = 0, edges = 0;  // of branches
  std::size_t failures = 0;
};

struct FuzzOptions {
  std::filesystem::path out = "micafuzz-out";  // gets report.json and the cases; earlier cases stay
  // The search ends at the first of these three. Without `runs` and `budget` it takes 30 s.
  std::optional<std::uint64_t> runs{};
  std::optional<Seconds> budget{};  // wall time; without it the result repeats exactly
  std::optional<std::uint64_t> maxFailures{};
  std::uint64_t seed = 1;
  unsigned jobs = 0;               // threads; 0 for one a core
  std::string assume = "shifted";  // or "physical", "armed", "any"
  std::vector<std::filesystem::path> suppressions{};
  bool untilSettled = false;               // it also ends when no window is untried and coverage has stopped growing
  std::filesystem::path seeds{};           // a case or scenario to start from, or a folder of them
  bool mutateMessages = false;             // the setup's own, as those of the seeds are
  std::optional<std::uint64_t> pinRate{};  // most edges a second to make up for a pin
  // Called on the caller's thread, five times a second. If it returns false, the search ends with a doubt.
  std::function<bool(const FuzzProgress&)> onProgress{};
  std::filesystem::path junit{}, sarif{};  // further reports, if they are not empty
  bool writesPage = false;                 // report.html, in `out`
};

struct Finding {
  Failure failure{};
  std::string assumes{};   // the level of assumptions that the case needs
  std::string variable{};  // that was raced for, if any
  std::string file{};      // of the place to fix; empty without line information
  unsigned line = 0;
  std::filesystem::path caseFile{};
  std::string fix{};    // which lines to make atomic, as a sentence; empty if none were found, and from replay()
  std::string story{};  // how it came about, in lines
  std::string test{};   // the name of the specification's test in which it did, if any
};

// Two accesses to a shared variable between which a handler can strike.
struct OpenWindow {
  std::string variable{};
  std::string from{}, to{};  // "gauge.c:24"
  std::string against{};     // the handler's vector
  std::string state{};       // "failed", "harmless", "untried" or "unreachable"
  std::string reason{};
};

struct FuzzResult {
  std::uint64_t runs = 0;
  std::vector<Finding> failures{};
  std::vector<Finding> warnings{};    // suspicious interleavings whose harm was not shown
  std::vector<std::string> doubts{};  // why the result says less than it seems to, such as a search that was cut short
  std::vector<OpenWindow> windows{};
};

struct TestResult {
  std::string name{};
  std::optional<Failure> failure{};  // of a test that has not finished, too
};

// Runs each of the specification's tests once, from a fresh boot.
std::vector<TestResult> runTests(const Setup& setup);

// Searches interrupt schedules for failures, in all of a specification's tests if it has any.
// It always begins afresh, and throws if another search has the folder.
FuzzResult fuzz(const Setup& setup, const FuzzOptions& options = {});

// Repeats a case exactly. Gives nothing if the firmware does not fail. If the failure in a case of an older timing
// model does not recur, it is searched for around the case.
std::optional<Finding> replay(const std::filesystem::path& caseFile);

}  // namespace micafuzz::v1
#pragma GCC visibility pop

// Inside the library, the private headers have types of the same names.
#ifndef MICAFUZZ_BUILDING_LIBRARY
namespace micafuzz {
using namespace v1;
}
#endif
