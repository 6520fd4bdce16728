#include "sched/files/part_names.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <chrono>
#include <iomanip>
#include <sstream>

#include "core-avr/input.h"
#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"
#include "sched/files/nearest_names.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr i64 kMillionths = 1'000'000;

// Letter case does not matter, and Lua and Python have to write _ for -.
std::size_t indexOfName(std::string_view name, std::string_view what, const std::vector<std::string>& known) {
  const auto plain = [](std::string_view written) {
    std::string text(written);
    std::ranges::replace(text, '_', '-');
    return text;
  };
  const auto found =
      std::ranges::find_if(known, [&](const std::string& each) { return boost::iequals(plain(each), plain(name)); });
  if (found == known.end()) throw InputError(unknownName(name, what, known));
  return static_cast<std::size_t>(found - known.begin());
}

double parseSwitch(std::string_view text, const std::string& what) {
  constexpr std::array<std::string_view, 10> kWords{"no", "yes", "low", "high", "false", "true", "off", "on", "0", "1"};
  return static_cast<double>(parseChoice(text, "a value of " + what, kWords) % 2);
}

double parseDate(std::string_view text, const std::string& what) {
  using namespace std::chrono;
  const auto since2000 = [](year_month_day date) { return seconds(sys_days(date) - sys_days(2000y / 1 / 1)).count(); };
  std::tm fields{};
  std::string written = boost::to_upper_copy(std::string(text)) + '.';
  std::ranges::replace(written, ' ', 'T');
  std::istringstream stream(written);
  stream >> std::get_time(&fields, boost::contains(text, ":") ? "%Y-%m-%dT%H:%M:%S." : "%Y-%m-%d.");
  const year_month_day date = year(1900 + fields.tm_year) / (fields.tm_mon + 1) / fields.tm_mday;
  if (stream.fail() || !date.ok() || date.year() < 2000y || date.year() > 2099y)
    throw InputError(fmt::format("{} must be like 2024-02-28T23:59:58, from 2000 to 2099, not {}", what, quote(text)));
  return static_cast<double>(since2000(date) + 3600 * fields.tm_hour + 60 * fields.tm_min + fields.tm_sec);
}

std::string formatDate(double since2000) {
  using namespace std::chrono;
  const sys_seconds time = sys_days(2000y / 1 / 1) + seconds(static_cast<i64>(since2000));
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(system_clock::to_time_t(time)));
}

}  // namespace

const SharedPartKind& builtInPartKind(std::string_view name) {
  std::vector<std::string> known;
  for (const SharedPartKind& kind : partKinds()) known.push_back(kind->name);
  return partKinds()[indexOfName(name, "a kind of part that `micafuzz parts` lists, or a Lua file", known)];
}

u8 parsePartName(std::string_view name, const MoteSetup& mote) {
  std::vector<std::string> known;
  for (const SharedPart& part : mote.parts) known.push_back(part->name);
  return low(indexOfName(name, known.empty() ? "a part: the mote has none; give --part" : "a part of the mote", known));
}

u8 parsePartKey(std::string_view name, const PartSetup& part) {
  std::vector<std::string> known;
  for (const PartKey& key : part.kind->keys) known.push_back(key.name);
  return low(indexOfName(name, "a key of " + printable(part.kind->name), known));
}

double parsePartNumber(const PartKey& key, std::string_view text, Clock clock) {
  if (boost::contains(text, ","))
    throw InputError(quote(text) + " has a comma; write numbers with a decimal point, and do not group their digits");
  switch (key.type) {
    case PartKey::Whole:
      return static_cast<double>(parseInteger(text, key.name, static_cast<i64>(key.least), static_cast<i64>(key.most)));
    case PartKey::Switch: return parseSwitch(text, key.name);
    case PartKey::Time: return static_cast<double>(parseTime(text, clock));
    case PartKey::Frequency: return parseFrequency(text, key.most);
    case PartKey::Date: return parseDate(text, key.name);
    default: return static_cast<double>(parseDecimal(text, key.name, kMillionths, key.least, key.most)) / kMillionths;
  }
}

PartChange parsePartChange(Cycle time, std::string_view part, std::string_view key, std::string_view value,
                           const MoteSetup& mote, Clock clock) {
  PartChange change{time, parsePartName(part, mote), 0, 0};
  const PartSetup& setup = *mote.parts[change.part];
  const PartKey& declared = setup.kind->keys[change.key = parsePartKey(key, setup)];
  if (declared.change == PartKey::Fixed)
    throw InputError(fmt::format("{} of {} cannot be set during a run", declared.name, setup.name));
  change.value = parsePartNumber(declared, value, clock);
  return change;
}

std::string formatPartChange(const PartChange& change, const MoteSetup& mote) {
  const PartSetup& part = *mote.parts[change.part];
  const PartKey& key = part.kind->keys[change.key];
  return fmt::format("{} {}={}", part.name, key.name,
                     key.type == PartKey::Date ? formatDate(change.value) : fmt::to_string(change.value));
}

PartValue readPart(Mote& mote, const MoteSetup& setup, std::string_view part, std::string_view key, Cycle time) {
  const u8 index = parsePartName(part, setup);
  const u8 keyIndex = parsePartKey(key, *setup.parts[index]);
  Harness& parts = mote.board().parts();
  const SparseMemory* memory = parts.part(index).memory();
  if (memory == nullptr || setup.parts[index]->kind->keys[keyIndex].type != PartKey::Shown)
    return parts.read(index, keyIndex, time);
  const Bytes contents = memory->read(0, memory->size());
  return std::string(contents.begin(), contents.end());
}

}  // namespace micafuzz
