// What a mote is made of. It stays the same for as long as the mote exists.
#pragma once

#include <array>
#include <string_view>

#include "core-avr/chips/fuses.h"
#include "devices/boards/boards.h"
#include "devices/clock.h"
#include "devices/parts/part_setup.h"

namespace micafuzz {

// What becomes of a watchdog reset or a jump to the reset vector. With Auto, the watchdog restarts firmware that is
// written for resets; all else is a failure.
enum class ResetPolicy : u8 { Auto, Fail, Restart };
constexpr std::array<std::string_view, 3> kResetPolicyNames{"auto", "fail", "restart"};

// When entering Idle mode starts a conversion. The chip always does so. Awaited, for firmware that has only run on
// emulators that never do: if only the ADC can end the sleep.
enum class IdleConversion : u8 { Awaited, Always };
constexpr std::array<std::string_view, 2> kIdleConversionNames{"awaited", "always"};

struct Hardware {
  BoardKind board = BoardKind::Mica2;
  Clock clock;
  ResetPolicy resets = ResetPolicy::Auto;
  GivenFuses fuses;      // they take precedence over the image's
  u64 serialNumber = 1;  // of the id chip
  IdleConversion idleConversion = IdleConversion::Always;
  std::vector<SharedPart> parts{};  // beside the board's own
};

}  // namespace micafuzz
