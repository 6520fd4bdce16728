#include "fuzz/inputs/message_editor.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace micafuzz {
namespace {

constexpr std::size_t kLongestEditedMessage = 300;  // past a buffer of 256
constexpr std::size_t kLongestWord = 24;

Bytes bytesOfText(std::string_view text) { return {text.begin(), text.end()}; }
bool endsLine(u8 byte) { return byte == '\r' || byte == '\n'; }

Bytes partOf(const Bytes& bytes, std::size_t first, std::size_t end) {
  return {bytes.begin() + static_cast<std::ptrdiff_t>(first), bytes.begin() + static_cast<std::ptrdiff_t>(end)};
}

Bytes joined(Bytes first, const Bytes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A message as a line of text and its end. Any other has no end.
std::pair<Bytes, Bytes> splitLine(const Bytes& message) {
  std::size_t end = message.size();
  while (end > 0 && endsLine(message[end - 1])) --end;
  if (2 * static_cast<std::size_t>(std::ranges::count_if(message, isPrintableAscii)) < end) end = message.size();
  return {partOf(message, 0, end), partOf(message, end, message.size())};
}

// Where words begin, and the end. A word takes the number and the punctuation after it along.
std::vector<std::size_t> tokenBounds(const Bytes& text) {
  std::vector<std::size_t> bounds{0};
  for (std::size_t at = 1; at < text.size(); ++at) {
    const bool followsSeparator = text[at - 1] == ' ' || text[at - 1] == ',';
    if (followsSeparator || (isAsciiLetter(text[at]) && !isAsciiLetter(text[at - 1]))) bounds.push_back(at);
  }
  bounds.push_back(text.size());
  return bounds;
}

void addOnce(auto& list, auto value) {
  if (std::ranges::count(list, value) == 0) list.push_back(value);
}

}  // namespace

std::vector<Bytes> wordsIn(const Image& image) {
  std::set<std::string> words;
  const auto add = [&](std::size_t first, std::size_t end) {
    if (end - first >= 2 && end - first <= kLongestWord) words.emplace(&image.flash[first], &image.flash[end]);
  };
  for (std::size_t first = 0, end = 0; end < image.flash.size(); ++end) {
    if (isPrintableAscii(image.flash[end])) continue;
    if (image.flash[end] == 0 || endsLine(image.flash[end])) {
      add(first, end);
      for (std::size_t at = first; at <= end; ++at) {
        if (isAsciiLetter(image.flash[at]) || isDecimalDigit(image.flash[at])) continue;
        add(std::exchange(first, at + 1), at);
      }
    }
    first = end + 1;
  }
  std::vector<Bytes> all;
  std::ranges::transform(words, std::back_inserter(all), bytesOfText);
  return all;
}

MessageEditor::MessageEditor(const Image& image, std::vector<Bytes> phrases, Random& random)
    : random_(random), words_(wordsIn(image)), phrases_(std::move(phrases)) {}

void MessageEditor::learnConstants(const std::vector<Decision>& decisions) {
  for (const Decision& decision : decisions) {
    if (!decision.against.empty() || decision.kind == Decision::Kind::Bits) continue;
    addOnce(constants_, decision.wanted);
    if (decision.of.size() == 1 && decision.width == 1 && decision.kind == Decision::Kind::Equality)
      addOnce(letters_, low(decision.wanted));
    if (decision.text.size() > 1) addOnce(words_, bytesOfText(decision.text));
  }
}

// One that was compared with, or one at an end of the signed or unsigned range of so many bytes, or next to it.
u32 MessageEditor::anyValue(unsigned width) {
  const u32 sign = u32{1} << (8 * random_.between(1, width) - 1);
  const std::array values{random_.pick(constants_),
                          random_.pick(constants_),
                          u32{0},
                          sign,
                          2 * sign,
                          static_cast<u32>(random_.logBetween(0, 2 * sign - 1))};
  return random_.pick(values) + (random_.oneIn(2) ? 0 : static_cast<u32>(random_.below(3)) - 1);
}

Bytes MessageEditor::anyNumeral() {
  const u64 whole = random_.oneIn(4) ? anyValue(4) : random_.oneIn(3) ? random_.below(140) : random_.logBetween(0, 31);
  const std::string fraction =
      random_.oneIn(4) ? fmt::format(".{:0{}}", random_.logBetween(1, 9), random_.logBetween(1, 2)) : "";
  return bytesOfText(fmt::format("{}{}{}", random_.oneIn(6) ? "-" : "", whole, fraction));
}

Bytes MessageEditor::anyWord() {
  if (!words_.empty() && random_.oneIn(3)) return random_.pick(words_);
  return {letters_.empty() || random_.oneIn(2) ? low(random_.between('A', 'Z')) : random_.pick(letters_)};
}

Bytes MessageEditor::anyToken() {
  if (random_.oneIn(3)) return joined(anyWord(), random_.oneIn(4) ? Bytes{} : anyNumeral());
  const Bytes other = splitLine(random_.pick(phrases_)).first;
  const std::vector<std::size_t> bounds = tokenBounds(other);
  const std::size_t first = random_.below(bounds.size() - 1);
  return partOf(other, bounds[first], bounds[first + random_.logBetween(1, bounds.size() - 1 - first)]);
}

Bytes MessageEditor::withOtherNumber(Bytes body) {
  const auto isOfNumber = [&](std::size_t at) {
    return isDecimalDigit(body[at]) || body[at] == '.' || body[at] == '-';
  };
  std::vector<std::pair<std::size_t, std::size_t>> numbers;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (isOfNumber(at) && (at == 0 || !isOfNumber(at - 1))) numbers.emplace_back(at, at);
    if (isOfNumber(at)) ++numbers.back().second;
  }
  if (numbers.empty()) return joined(joined(std::move(body), Bytes(random_.below(2), ' ')), anyNumeral());
  const auto [first, end] = random_.pick(numbers);
  if (random_.oneIn(6)) return spliced(std::move(body), end, end, fmt::format(".{}", random_.logBetween(1, 9)));
  return spliced(std::move(body), first, end, anyNumeral());
}

Bytes MessageEditor::editText(Bytes body) {
  const std::vector<std::size_t> bounds = tokenBounds(body);
  const std::size_t token = random_.below(bounds.size() - 1);
  const std::size_t first = bounds[token];
  const std::size_t end = bounds[token + 1];
  const Bytes blank(std::ranges::count(body, ' ') > 0 || random_.oneIn(2) ? 1 : 0, ' ');
  switch (random_.below(9)) {
    case 0: return spliced(std::move(body), first, random_.oneIn(2) ? end : bounds.back(), Bytes{});
    case 1: return spliced(std::move(body), first, first, joined(anyToken(), blank));
    case 2: return spliced(std::move(body), first, end, joined(anyToken(), end < bounds.back() ? blank : Bytes{}));
    case 3:
    case 4: return joined(joined(std::move(body), blank), anyToken());
    case 5: {
      std::size_t wordEnd = first;
      while (wordEnd < end && isAsciiLetter(body[wordEnd])) ++wordEnd;
      return spliced(std::move(body), first, wordEnd, anyWord());
    }
    default: return withOtherNumber(std::move(body));
  }
}

Bytes MessageEditor::editBinary(Bytes body) {
  const std::size_t at = random_.below(body.size() + 1);
  const std::size_t rest = body.size() - at;
  const unsigned width = 1U << random_.below(3);
  const MessageField field{at, width, MessageField::Coding{low(random_.below(2))}};
  const Bytes& other = random_.pick(phrases_);
  switch (field.fits(body) ? random_.below(9) : random_.below(3)) {
    case 0:
      return spliced(std::move(body), at, at,
                     Bytes(random_.logBetween(1, random_.oneIn(8) ? 255 : 4), low(anyValue(1))));
    case 1: return spliced(std::move(body), at, at + random_.logBetween(std::min<u64>(rest, 1), rest), Bytes{});
    case 2: return spliced(std::move(body), at, at + rest, partOf(other, random_.below(other.size()), other.size()));
    case 3: return field.written(body, field.read(body) ^ u32{1} << random_.below(u64{8} * width));
    case 4: return field.written(body, field.read(body) + static_cast<u32>(random_.below(9)) - 4);
    case 5: return spliced(std::move(body), at, at + 1, anyWord());
    default: return field.written(std::move(body), anyValue(width));
  }
}

Bytes MessageEditor::edited(const Bytes& message) {
  auto [body, end] = splitLine(message);
  const bool isText = !end.empty() || std::ranges::all_of(body, isPrintableAscii);
  for (u64 left = random_.oneIn(2) ? 1 : random_.between(2, 4); left > 0; --left)
    body = isText && !random_.oneIn(8) ? editText(std::move(body)) : editBinary(std::move(body));
  body.resize(std::min(body.size(), kLongestEditedMessage));
  // Nothing says yet that the firmware reads lines, nor that it does not.
  if (end.empty() && random_.oneIn(isText ? 4 : 16)) end = {low(random_.oneIn(2) ? '\n' : '\r')};
  return body.empty() && end.empty() ? message : joined(std::move(body), end);
}

Bytes MessageEditor::another(const Bytes& previous) {
  switch (random_.below(8)) {
    case 0: return joined(anyWord(), splitLine(previous).second);
    case 1:
    case 2:
      // Many protocols have commands of one byte, which act at once.
      if (!letters_.empty()) return {random_.pick(letters_)};
      [[fallthrough]];
    case 3: return edited(random_.oneIn(2) ? previous : random_.pick(phrases_));
    default: return random_.pick(phrases_);
  }
}

}  // namespace micafuzz
