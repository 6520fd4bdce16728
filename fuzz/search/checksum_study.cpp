#include "fuzz/search/checksum_study.h"

#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

class ChecksumStudy {
 public:
  ChecksumStudy(Talker& talker, const Dialogue& dialogue, const Decision& check, Random& random)
      : talker_(talker), dialogue_(dialogue), original_{dialogue.message().bytes, check}, random_(random) {}

  std::optional<Checksum> run() {
    using enum MessageField::Coding;
    using enum Checksum::Cure;
    const Decision& check = original_.check;
    for (const MessageField& field : fieldsSeenBy(check, original_.bytes)) {
      const Checksum copy{0, check.pc, Copy, field.coding};
      if (!check.against.empty() && field.read(original_.bytes) == check.seen && holds(copy, damaged(copy)))
        return copy;
    }
    for (const MessageField::Coding coding : {Hexadecimal, BigEndian, LittleEndian}) {
      if (coding == LittleEndian && check.width == 1) break;
      Checksum guess{0, check.pc, Subtract, coding};
      const std::optional<Sample> sample = damaged(guess);
      if (!sample) continue;
      for (const Checksum::Cure cure : {Subtract, Add, Flip}) {
        guess.cure = cure;
        // The order of bytes makes no difference to which bits flip which.
        if (cure == Flip && (coding == LittleEndian || !learnFlips(guess, *sample))) continue;
        if (holds(guess, sample)) return guess;
      }
    }
    return std::nullopt;
  }

 private:
  struct Sample {
    Bytes bytes;
    Decision check;
  };

  std::optional<Sample> probe(const Bytes& bytes) {
    const Talker::Reaction reaction = talker_.probe(dialogue_.saying(bytes, talker_.frame()));
    const Decision* check = lastDecisionAt(reaction.decisions, original_.check.pc);
    return check != nullptr ? std::optional(Sample{bytes, *check}) : std::nullopt;
  }

  std::optional<Sample> withValue(const MessageField& field, u32 value) {
    std::optional<Sample> sample = probe(field.written(original_.bytes, value));
    return sample && sample->check.of.first == original_.check.of.first ? sample : std::nullopt;
  }

  std::optional<Sample> damaged(const Checksum& guess) {
    const std::optional<MessageField> field = guess.fieldOf(original_.check, original_.bytes);
    for (unsigned tries = 0; field && tries < kTriesToDamage; ++tries) {
      std::optional<Sample> sample = withValue(*field, static_cast<u32>(random_.next()) & original_.check.mask());
      if (sample && sample->check.seen != sample->check.wanted) return sample;
    }
    return std::nullopt;
  }

  // A CRC is linear: each bit of the field flips the same bits of the result, whatever the rest of the message.
  bool learnFlips(Checksum& guess, const Sample& sample) {
    const MessageField field = guess.fieldOf(original_.check, original_.bytes).value();
    const auto residueOf = [](const Sample& each) { return each.check.seen ^ each.check.wanted; };
    for (unsigned index = 0; index < 8 * sample.check.width; ++index) {
      const std::optional<Sample> flipped = withValue(field, field.read(sample.bytes) ^ u32{1} << index);
      if (!flipped || residueOf(*flipped) == residueOf(sample)) return false;
      guess.flips.push_back(residueOf(*flipped) ^ residueOf(sample));
    }
    return true;
  }

  bool holds(const Checksum& guess, std::optional<Sample> sample) {
    for (unsigned repairs = 1; sample; ++repairs, sample = damaged(guess)) {
      const std::optional<Bytes> bytes = guess.repaired(sample->check, sample->bytes);
      const std::optional<Sample> after = bytes ? probe(*bytes) : std::nullopt;
      // A loop that compares byte by byte goes on to the next.
      if (!after || (after->check.seen != after->check.wanted && after->check.of.first <= sample->check.of.first))
        break;
      if (repairs == kRepairsAsProof) return true;
    }
    return false;
  }

  Talker& talker_;
  const Dialogue& dialogue_;
  Sample original_;
  Random& random_;
};

}  // namespace

std::optional<Checksum> studyChecksum(Talker& talker, const Dialogue& dialogue, const Decision& check, Random& random) {
  return ChecksumStudy(talker, dialogue, check, random).run();
}

}  // namespace micafuzz
