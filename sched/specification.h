// A specification, as far as running a case goes: something that joins a simulation, judges it, and may drive it.
// What the text means is the business of spec.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "devices/parts/part_setup.h"

namespace micafuzz {

class Simulation;
struct TestCase;

constexpr std::size_t kMostSpecificationBytes = 1 << 20;
constexpr std::size_t kMostSteps = 100'000;

// From then on, the specification's free choices follow this seed.
struct Reseed {
  Cycle time;
  u32 seed;

  bool operator==(const Reseed&) const = default;
};

// One named case of a requirement, or a requirement that has none.
struct Obligation {
  std::string requirement;
  std::string name;
};

// A specification within one simulation. A violation stops a CPU with StopReason::SpecificationBroken.
class Participant {
 public:
  struct Remark {
    Cycle cycle;
    std::string text;  // safe to print
  };
  struct State {
    virtual ~State() = default;
    std::size_t stepsRead = 0;  // of the case's; it may have looked one past the last
  };

  virtual ~Participant() = default;

  // Each comes after the motes have done the same.
  virtual void start() = 0;
  virtual void restore(const State& state) = 0;
  virtual std::shared_ptr<const State> snapshot() = 0;

  // The firmware has halted or exited without failing.
  virtual void ended(u16 node) = 0;

  // For a look at whether the firmware lives on, which is too long to pay for them. A restore brings them back.
  virtual void dropInvariantsFrom(Cycle time) = 0;

  virtual const std::string& violation() const = 0;
  // At the end of a run that did not fail: what it was to check or do, and has not. They are safe to print.
  virtual std::vector<std::string> doubts() = 0;
  // The last few things that it did to the firmware.
  virtual const std::vector<Remark>& deeds() const = 0;
  // The case's test has begun, or is still to begin, and has not come to its end.
  virtual bool hasTestLeft() const = 0;
  // Another seed might have given another run.
  virtual bool hasChosen() const = 0;
  // How often the run has met each of the specification's obligations.
  virtual const std::vector<u64>& counts() const = 0;

  std::function<void(const Remark&)> onPrint;
};

struct SpecificationSource {
  std::string name;
  std::string text;
  std::map<std::string, std::string> helpers{};  // the files that it requires, by name
  bool isTyped = false;                          // so its helpers are still to be read from beside it
};

class Specification {
 public:
  struct Test {
    std::string name;  // safe to print
    std::string word;  // for the step that runs it
  };

  explicit Specification(SpecificationSource source) : source_(std::move(source)) {}
  virtual ~Specification() = default;

  const std::string& name() const { return source_.name; }
  const std::string& text() const { return source_.text; }
  const SpecificationSource& source() const { return source_; }

  // It says what the world does, so nobody else may make up inputs.
  virtual bool drivesInputs() const = 0;
  virtual const std::vector<Test>& tests() const = 0;
  virtual const std::vector<Obligation>& obligations() const = 0;
  virtual const std::vector<std::string>& warnings() const = 0;
  // Throws InputError, as does the simulation from then on, for a mistake in the text.
  virtual std::unique_ptr<Participant> join(Simulation& simulation) const = 0;

 protected:
  SpecificationSource source_;
};

using SharedSpecification = std::shared_ptr<const Specification>;

// What reads the Lua in a case. Both throw InputError.
struct LuaLoader {
  // The case gives the images and the clock.
  SharedSpecification (*specification)(SpecificationSource source, const TestCase& test) = nullptr;
  SharedPartKind (*part)(std::string name, std::string text) = nullptr;
};

}  // namespace micafuzz
