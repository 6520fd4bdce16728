// Text from firmware and users, as the page shows it.
#pragma once

#include <string>
#include <string_view>
#include "core-avr/image/image.h"

namespace micafuzz {

// For text and for attribute values.
std::string htmlText(std::string_view text);
// Calls a handler as the source does: "ADC_vect" for the compiler's "__vector_21". Not yet escaped.
std::string withHandlerNames(std::string_view text, const ChipDescription& chip);
inline std::string htmlTextOfCode(std::string_view text, const ChipDescription& chip) {
  return htmlText(withHandlerNames(text, chip));
}
// Without its folder, and not yet escaped.
std::string fileNameOf(const Image& image);
// Stands for a part that needs further runs, once the budget is spent.
std::string noTimeFor(std::string_view part);

}  // namespace micafuzz
