// What has been released. Lines may be added here, and never changed.
#include <micafuzz/micafuzz.h>

#include <type_traits>

namespace micafuzz::testing {
namespace {

template <class Expected, class Actual>
constexpr bool is(Actual) {
  return std::is_same_v<Expected, Actual>;
}

using Path = std::filesystem::path;
using Observer = std::function<void(const Event&)>;
using Count = std::uint64_t;
using Text = std::string;
using Name = std::string_view;

static_assert(std::is_same_v<Seconds, std::chrono::duration<double>>);
static_assert(std::is_same_v<v1::Bytes, std::vector<std::uint8_t>>);
static_assert(std::is_base_of_v<std::runtime_error, Error>);

static_assert(is<Text (*)()>(version));
static_assert(is<FuzzResult (*)(const Setup&, const FuzzOptions&)>(fuzz));
static_assert(is<std::optional<Finding> (*)(const Path&)>(replay));

static_assert(std::is_constructible_v<Simulation, const Setup&> && std::is_nothrow_move_assignable_v<Simulation>);
static_assert(std::is_copy_assignable_v<Snapshot>);
static_assert(is<void (Simulation::*)(const Observer&)>(&Simulation::run));
static_assert(is<void (Simulation::*)(Seconds, const Observer&)>(&Simulation::runFor));
static_assert(is<void (Simulation::*)(Count, const Observer&)>(&Simulation::runUntil));
static_assert(is<Count (Simulation::*)() const>(&Simulation::cycle));
static_assert(is<Count (Simulation::*)() const>(&Simulation::cyclesPerSecond));
static_assert(is<bool (Simulation::*)() const>(&Simulation::finished));
static_assert(is<std::optional<Failure> (Simulation::*)() const>(&Simulation::failure));
static_assert(is<v1::Bytes (Simulation::*)(std::string_view, unsigned) const>(&Simulation::read));
static_assert(is<void (Simulation::*)(const v1::Bytes&, unsigned, unsigned)>(&Simulation::sendToUart));
static_assert(is<Snapshot (Simulation::*)() const>(&Simulation::snapshot));
static_assert(is<void (Simulation::*)(const Snapshot&)>(&Simulation::restore));

static_assert(is<std::vector<Text> (*)()>(chips));
static_assert(is<std::vector<Text> (*)()>(boards));
static_assert(is<Text (Simulation::*)(unsigned) const>(&Simulation::mcu));
static_assert(is<Text (Simulation::*)(unsigned) const>(&Simulation::board));

static_assert(std::is_base_of_v<Error, Cancelled>);
static_assert(std::is_same_v<PartValue, std::variant<bool, double, Text>>);
static_assert(is<Seconds (*)(Name)>(parseTime));
static_assert(is<std::vector<TestResult> (*)(const Setup&)>(runTests));
static_assert(is<std::optional<Event> (Simulation::*)(const std::function<bool(const Event&)>&, Seconds)>(
    &Simulation::runUntilEvent));
static_assert(is<void (Simulation::*)(Observer)>(&Simulation::observe));
static_assert(is<void (Simulation::*)(std::function<bool(Count)>)>(&Simulation::onProgress));
static_assert(is<Count (Simulation::*)(unsigned, unsigned) const>(&Simulation::uartFrameCycles));
static_assert(is<v1::Bytes (Simulation::*)(unsigned, unsigned) const>(&Simulation::unread));
static_assert(is<std::optional<v1::Bytes> (Simulation::*)(const v1::Bytes&, Seconds, unsigned, unsigned)>(
    &Simulation::takeFromUart));
static_assert(is<void (Simulation::*)(Name, bool, unsigned)>(&Simulation::setPin));
static_assert(is<void (Simulation::*)(Name, Name, unsigned)>(&Simulation::setAnalog));
static_assert(is<void (Simulation::*)(Name, Name, Name, unsigned)>(&Simulation::setPart));
static_assert(is<void (Simulation::*)(unsigned)>(&Simulation::reset));
static_assert(is<void (Simulation::*)(Name, const v1::Bytes&, unsigned)>(&Simulation::write));
static_assert(is<void (Simulation::*)(std::size_t, const v1::Bytes&, unsigned)>(&Simulation::writeEeprom));
static_assert(is<bool (Simulation::*)(Name, unsigned) const>(&Simulation::pin));
static_assert(is<void (Simulation::*)(Name, unsigned)>(&Simulation::watchPin));
static_assert(is<PartValue (Simulation::*)(Name, Name, unsigned) const>(&Simulation::part));
static_assert(is<Text (Simulation::*)(Name, unsigned) const>(&Simulation::lastToldBy));
static_assert(is<v1::Bytes (Simulation::*)(std::size_t, std::size_t, unsigned) const>(&Simulation::readEeprom));
static_assert(is<void (Simulation::*)()>(&Simulation::saveParts));

// Designated initializers pin the fields' names and order.
[[maybe_unused]] void fields(const Text& text, Count count, const Path& path, const std::vector<Path>& paths) {
  const Setup setup{.firmware = paths, .time = Seconds(), .scenario = text, .specification = path};
  const Setup onBoard{.specification = path, .mcu = text, .board = text};
  const Event event{.cycle = count, .node = 0U, .type = text, .source = text, .data = v1::Bytes(), .json = text};
  const FuzzOptions options{.out = path,
                            .runs = count,
                            .budget = Seconds(),
                            .maxFailures = count,
                            .seed = count,
                            .jobs = 0U,
                            .assume = text,
                            .suppressions = paths};
  const Failure failure{.kind = text, .summary = text, .cycle = count, .node = 0U};
  const Finding finding{
      .failure = failure, .assumes = text, .variable = text, .file = text, .line = 0U, .caseFile = path, .fix = text};
  const FuzzResult result{.runs = count, .failures = {finding}, .warnings = {finding}};
  const Setup withParts{.parts = {text}, .test = text, .defaultTime = Seconds()};
  const Event typed{.kind = EventKind::Part, .text = text};
  [[maybe_unused]] const FuzzProgress progress{
      .runs = count, .elapsed = Seconds(), .edgesReached = 0, .edges = 0, .failures = 0};
  const FuzzOptions reported{.onProgress = {}, .junit = path, .sarif = path, .writesPage = true};
  const Finding told{.story = text, .test = text};
  const TestResult tested{.name = text, .failure = failure};
}

}  // namespace
}  // namespace micafuzz::testing
