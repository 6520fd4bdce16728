#include "sched/files/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>
#include <span>

#include "core-avr/input.h"
#include "sched/test_case.h"

namespace micafuzz {
namespace {

struct Suffix {
  std::string_view name;
  double factor;
};

// In seconds, but for the first.
constexpr auto kTimeUnits = std::to_array<Suffix>(
    {{"cycles", 0}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
constexpr auto kFrequencyUnits = std::to_array<Suffix>({{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}});
constexpr auto kVoltageUnits = std::to_array<Suffix>({{"mV", 1}, {"V", 1e3}});

const Suffix* suffixNamed(std::span<const Suffix> units, std::string_view name) {
  const auto found = std::ranges::find_if(units, [&](const Suffix& unit) { return boost::iequals(unit.name, name); });
  return found == units.end() ? nullptr : &*found;
}

struct Quantity {
  double amount;  // not negative
  double factor;
};

std::optional<Quantity> parseQuantity(std::string_view text, std::span<const Suffix> units, std::string_view ifBare) {
  double amount = 0;
  const auto [end, error] = std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), amount);
  const std::string_view suffix = trimmed({end, text.end()});
  const Suffix* unit = suffixNamed(units, suffix.empty() ? ifBare : suffix);
  if (error != std::errc{} || unit == nullptr || !(amount >= 0)) return std::nullopt;
  return Quantity{amount, unit->factor};
}

}  // namespace

i64 parseInteger(std::string_view text, std::string_view what, i64 least, i64 most) {
  const bool hexadecimal = boost::istarts_with(text, "0x");
  const std::string_view digits = text.substr(hexadecimal ? 2 : text.starts_with('+') ? 1 : 0);
  i64 value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hexadecimal ? 16 : 10);
  if (error != std::errc{} || end != digits.end() || value < least || value > most) {
    throw InputError(fmt::format("{} must be a whole number from {} to {}, not {}", what, least, most, quote(text)));
  }
  return value;
}

i64 parseDecimal(std::string_view text, std::string_view what, i64 scale, double least, double most) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), value);
  if (error != std::errc{} || end != text.end() || !(value >= least) || value > most) {
    throw InputError(fmt::format("{} must be a number from {} to {}, not {}", what, least, most, quote(text)));
  }
  return std::llround(value * static_cast<double>(scale));
}

std::size_t parseChoice(std::string_view text, std::string_view what, std::span<const std::string_view> names) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return boost::iequals(name, text); });
  if (found == names.end())
    throw InputError(fmt::format("{} is not {}; use {}", quote(text), what, fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

bool isTimeUnit(std::string_view text) { return suffixNamed(kTimeUnits, text) != nullptr; }

Cycle parseTime(std::string_view text, Clock clock) {
  if (boost::istarts_with(text, "0x")) return static_cast<Cycle>(parseInteger(text, "a time", 0, kLongestTime));
  const std::optional<Quantity> time = parseQuantity(text, kTimeUnits, "cycles");
  if (!time) {
    throw InputError(quote(text) +
                     " is not a time; write cycles (9011300, 0x8980d4) or use us, ms, s, min or h (1.5ms)");
  }
  const auto [amount, seconds] = *time;
  // "9.000" may be nine or nine thousand.
  if (seconds == 0 && (amount != std::floor(amount) || (text.size() > 4 && text[text.size() - 4] == '.'))) {
    throw InputError(quote(text) + " is not a whole number of cycles; add a unit, as in 1.5ms");
  }
  const double cycles = seconds == 0 ? amount : std::round(amount * seconds * static_cast<double>(clock.hz));
  if (cycles > kLongestTime) {
    throw InputError(
        fmt::format("{} is past the limit of {:.3g} days", quote(text), clock.secondsOf(kLongestTime) / 86400));
  }
  return static_cast<Cycle>(cycles);
}

double parseSeconds(std::string_view text) {
  if (text.find_first_not_of("0123456789.") == std::string_view::npos) {
    throw InputError(quote(text) + " needs a unit: ms, s, min or h");
  }
  return Clock{}.secondsOf(parseTime(text, {}));
}

bool isFrequencyUnit(std::string_view text) { return suffixNamed(kFrequencyUnits, text) != nullptr; }

double parseFrequency(std::string_view text, double most) {
  const std::optional<Quantity> frequency = parseQuantity(text, kFrequencyUnits, "Hz");
  if (!frequency || frequency->amount * frequency->factor > most)
    throw InputError(fmt::format("{} is not a frequency from 0Hz to {}MHz", quote(text), most / 1e6));
  return frequency->amount * frequency->factor;
}

Clock parseClock(std::string_view text) {
  const std::optional<Quantity> frequency = parseQuantity(text, kFrequencyUnits, "Hz");
  const double hz = frequency ? std::round(frequency->amount * frequency->factor) : 0;
  // Datasheet 2467: the CPU must run more than four times as fast as the 32 kHz crystal.
  if (hz <= 4 * Crystal::kHz || hz > 32e6) throw InputError(quote(text) + " is not a frequency from 132kHz to 32MHz");
  return {static_cast<Cycle>(hz)};
}

std::optional<u16> parseMillivolts(std::string_view text) {
  if (!boost::iends_with(text, "V")) return std::nullopt;
  const std::optional<Quantity> voltage = parseQuantity(text, kVoltageUnits, "");
  if (!voltage || voltage->amount * voltage->factor > 5500)
    throw InputError(quote(text) + " is not a voltage from 0V to 5.5V");
  return low16(std::round(voltage->amount * voltage->factor));
}

std::string formatTime(Cycle cycle, Clock clock) { return fmt::format("{:.6f}s", clock.secondsOf(cycle)); }

std::string formatMoment(Cycle cycle, Clock clock) {
  return fmt::format("{:>11} {:>10}  ", formatTime(cycle, clock), cycle);
}

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace micafuzz
