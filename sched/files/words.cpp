#include "sched/files/words.h"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "core-avr/image/names.h"
#include "core-avr/input.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr std::string_view kSeparators = " \t,;";
constexpr std::string_view kWordEnds = " \t,;#";
constexpr std::size_t kMostWords = 2'000'000;  // the serial flash, byte by byte, has a quarter of this

// Removes the text up to and including the closing quote from `line`.
std::string takeQuoted(std::string_view& line) {
  std::size_t end = 1;
  while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2U : 1U;
  if (end >= line.size()) throw InputError("the closing quote is missing");
  std::string text(line.substr(1, end - 1));
  line.remove_prefix(end + 1);
  return text;
}

void appendUnescaped(Bytes& bytes, std::string_view text) {
  constexpr std::string_view kLetters = "nrt\"\\";
  constexpr std::string_view kMeanings = "\n\r\t\"\\";
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      bytes.push_back(low(text[i]));
    } else if (const std::size_t letter = kLetters.find(text[++i]); letter != std::string_view::npos) {
      bytes.push_back(low(kMeanings[letter]));
    } else if (const auto byte = fromHex(text.substr(i + 1, 2)); text[i] == 'x' && byte && !byte->empty()) {
      bytes.push_back(byte->front());
      i += 2;
    } else {
      throw InputError(quote(text.substr(i - 1, 2)) + R"( is not an escape; use \n, \r, \t, \xNN, \" or \\)");
    }
  }
}

}  // namespace

Words::Words(std::string_view line) : line_(line) {
  if (line.find('\0') != std::string_view::npos) throw InputError("this is not UTF-8 text; save the file as UTF-8");
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(kSeparators), line.size()));
    if (line.empty() || line.starts_with('#') || line.starts_with("//")) return;
    if (words_.size() == kMostWords)
      throw InputError(fmt::format("more than the limit of {} words a line", kMostWords));
    const std::size_t start = line_.size() - line.size();
    if (line.starts_with('"')) {
      words_.push_back({takeQuoted(line), true, start});
      if (words_.back().text.empty()) words_.pop_back();  // a spreadsheet's empty cell
    } else {
      std::string_view text = line.substr(0, line.find_first_of(kWordEnds));
      if (const std::size_t sign = text.find("=\""); sign != std::string_view::npos) text = text.substr(0, sign + 1);
      words_.push_back({std::string(text), false, start});
      line.remove_prefix(text.size());
    }
  }
}

std::string_view Words::peek(std::size_t ahead) const {
  return next_ + ahead < words_.size() ? trimmed(words_[next_ + ahead].text) : std::string_view();
}

bool Words::nextIsNumber() const { return !peek().empty() && std::isdigit(low(peek()[0])) != 0; }

std::string_view Words::gap() const {
  if (atEnd()) return {};
  const std::string_view before = std::string_view(line_).substr(0, words_[next_].start);
  return before.substr(before.find_last_not_of(kSeparators) + 1);
}

std::string Words::take(std::string_view what) {
  if (atEnd()) throw InputError(fmt::format("{} is missing", what));
  return std::string(trimmed(words_[next_++].text));
}

std::string Words::takeFileName(std::string_view what) {
  if (atEnd() || words_[next_].quoted || words_.back().quoted) return take(what);
  const std::size_t start = words_[next_].start;
  skipRest();
  return line_.substr(start, words_.back().start + words_.back().text.size() - start);
}

std::string Words::takeSourceName(std::string_view what) {
  if (atEnd() || words_[next_].quoted) return take(what);
  const std::size_t start = words_[next_].start;
  const std::string_view name = firstNameIn(std::string_view(line_).substr(start), kWordEnds);
  while (!atEnd() && words_[next_].start < start + name.size()) ++next_;
  return std::string(name);
}

bool Words::takeIf(std::string_view keyword) {
  const bool found = boost::iequals(peek(), keyword);
  next_ += found;
  return found;
}

i64 Words::takeInteger(std::string_view what, i64 least, i64 most) {
  return parseInteger(take(what), what, least, most);
}

Cycle Words::takeTime(Clock clock) {
  std::string text = take("the time");
  if (isTimeUnit(peek()) && !words_[next_].quoted) text += take("the unit");
  return parseTime(text, clock);
}

Bytes Words::takeBytes() {
  if (atEnd()) throw InputError("the bytes are missing");
  Bytes bytes;
  for (; !atEnd(); ++next_) {
    const auto& [text, quoted, start] = words_[next_];
    if (quoted) {
      appendUnescaped(bytes, text);
    } else if (const auto decoded = fromHex(std::string_view(text).substr(boost::istarts_with(text, "0x") ? 2 : 0))) {
      bytes.insert(bytes.end(), decoded->begin(), decoded->end());
    } else {
      throw InputError(quote(text) + " is not pairs of hexadecimal digits; put text in double quotes");
    }
  }
  if (bytes.empty()) throw InputError("the bytes are missing");
  return bytes;
}

void Words::expectEnd() const {
  if (atEnd()) return;
  throw InputError(fmt::format("unexpected {} at the end of the line{}", quote(peek()),
                               nextIsNumber() ? "; write numbers with a decimal point and without grouping" : ""));
}

bool isWrapping(std::string_view line) { return boost::istarts_with(line, "sep=") || line.starts_with("```"); }

void forEachStatement(std::string_view name, std::string_view text, std::size_t most,
                      const std::function<void(Words&)>& parse,
                      const std::function<std::string(std::string_view)>& rewrite) {
  std::size_t count = 0;
  forEachLine(name, text, [&](std::string_view line) {
    Words words = rewrite ? Words(rewrite(line)) : Words(line);
    if (words.atEnd() || isWrapping(line)) return;
    if (count == 0 && words.takeIf("version")) {
      if (words.takeInteger("the version", 1, 9999) > kStatementsVersion)
        throw InputError("this needs a newer micafuzz");
    } else if (++count > most) {
      throw InputError(fmt::format("more than the limit of {} entries", most));
    } else {
      parse(words);
    }
    words.expectEnd();
  });
}

}  // namespace micafuzz
