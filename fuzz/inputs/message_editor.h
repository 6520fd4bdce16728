// Random changes to a message on a serial line, made of what the firmware and other messages suggest.
#pragma once

#include "core-avr/random.h"
#include "fuzz/inputs/fields.h"

namespace micafuzz {

// The strings in flash, and the words of each.
std::vector<Bytes> wordsIn(const Image& image);

class MessageEditor {
 public:
  // `phrases` are messages that have led somewhere. There must be one.
  MessageEditor(const Image& image, std::vector<Bytes> phrases, Random& random);

  void learnPhrase(const Bytes& message) { phrases_.push_back(message); }
  void learnConstants(const std::vector<Decision>& decisions);

  Bytes edited(const Bytes& message);
  // To send after `previous`.
  Bytes another(const Bytes& previous);

 private:
  Bytes editBinary(Bytes body);
  Bytes editText(Bytes body);
  Bytes withOtherNumber(Bytes body);
  u32 anyValue(unsigned width);
  Bytes anyNumeral();
  Bytes anyWord();
  Bytes anyToken();

  Random& random_;
  std::vector<Bytes> words_;
  std::vector<Bytes> phrases_;
  std::vector<u32> constants_{0};
  Bytes letters_;  // that single bytes were compared with
};

}  // namespace micafuzz
