// Numbers and times as users type and read them. The parsers throw InputError.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "devices/clock.h"

namespace micafuzz {

// Decimal, or hexadecimal after 0x. `what` names it in the message.
i64 parseInteger(std::string_view text, std::string_view what, i64 least, i64 most);

// A number such as -1.5 or 1e-4, times `scale` and rounded.
i64 parseDecimal(std::string_view text, std::string_view what, i64 scale, double least, double most);

// The position of `text` among `names`, in any letter case. `what` says what they are: "a level".
std::size_t parseChoice(std::string_view text, std::string_view what, std::span<const std::string_view> names);

bool isTimeUnit(std::string_view text);

// "1.5ms", "10s"; a whole number without a unit counts cycles.
Cycle parseTime(std::string_view text, Clock clock);

// The same, but a unit is required.
double parseSeconds(std::string_view text);

bool isFrequencyUnit(std::string_view text);
// "50", "1.5kHz"; in Hz.
double parseFrequency(std::string_view text, double most);

// "16MHz", "32.768kHz", "1000000".
Clock parseClock(std::string_view text);

// "1.2V" or "1200mV", up to 5.5 V; nullopt if it has neither unit.
std::optional<u16> parseMillivolts(std::string_view text);

// "1.222290s"
std::string formatTime(Cycle cycle, Clock clock);
// The time and the cycle, as the first columns of a log line.
std::string formatMoment(Cycle cycle, Clock clock);

// "3 states"
std::string counted(u64 count, std::string_view noun);

}  // namespace micafuzz
