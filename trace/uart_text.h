// Tells text from binary data in what a UART carries.
#pragma once

#include <string>

#include "core-avr/types.h"

namespace micafuzz {

// It has a control character that terminals are not sent.
bool isBinary(const Bytes& bytes);
// Not binary, and valid UTF-8.
bool isPlainText(const Bytes& bytes);

// With \n, \" and the like.
std::string inQuotes(std::string text);
// As a scenario would give them: "help\r\n" in quotes, or else in hexadecimal.
std::string describeBytes(const Bytes& bytes);

}  // namespace micafuzz
