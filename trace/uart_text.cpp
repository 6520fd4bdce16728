#include "trace/uart_text.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

bool isLayout(u8 byte) { return byte == '\t' || byte == '\r' || byte == '\n' || byte == 0x1B; }

}  // namespace

bool isBinary(const Bytes& bytes) {
  return std::ranges::any_of(bytes, [](u8 byte) { return byte < ' ' && !isLayout(byte); });
}

bool isPlainText(const Bytes& bytes) {
  std::string text(bytes.begin(), bytes.end());
  std::ranges::replace_if(
      text, [](char each) { return isLayout(low(each)); }, ' ');
  return printable(text) == text;
}

std::string inQuotes(std::string text) {
  for (const auto& [plain, escape] :
       {std::pair("\\", R"(\\)"), {"\"", R"(\")"}, {"\n", R"(\n)"}, {"\r", R"(\r)"}, {"\t", R"(\t)"}}) {
    boost::replace_all(text, plain, escape);
  }
  return '"' + printable(text) + '"';
}

std::string describeBytes(const Bytes& bytes) {
  return isPlainText(bytes) ? inQuotes({bytes.begin(), bytes.end()}) : toHex(bytes);
}

}  // namespace micafuzz
