#pragma once

#include <string>
#include <string_view>

namespace micafuzz {

// Graphviz reads escapes and HTML entities even in a quoted string.
inline std::string asDotText(std::string_view text) {
  std::string escaped;
  for (const char each : text) {
    if (each == '"' || each == '\\') escaped += '\\';
    escaped += each;
    if (each == '&') escaped += "amp;";
  }
  return escaped;
}

}  // namespace micafuzz
