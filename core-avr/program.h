// Flash, decoded ahead of time, with what the CPU must know to tell a crash from an ordinary instruction.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core-avr/image/image.h"
#include "core-avr/instruction.h"
#include "core-avr/pages.h"

namespace micafuzz {

// A chip's page is its first flashPageBytes.
using FlashPage = std::array<u8, kMostFlashPageBytes>;
using FlashPages = Pages<kMostFlashPageBytes>;

class Program {
 public:
  Program(const Image& image, Fuses fuses);
  explicit Program(const Image& image) : Program(image, Fuses::usualFor(*image.chip)) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const ChipDescription& chip() const { return *chip_; }
  unsigned interruptEntryCycles() const { return 2 + chip_->returnAddressBytes(); }

  const Instruction& at(CodeAddress pc) const { return pc < words_ ? (*code_)[pc] : kOutside; }
  // Where the instruction at `pc` falls through to.
  CodeAddress after(CodeAddress pc) const { return chip_->wrapped(pc + at(pc).words); }
  std::span<const Instruction> code() const { return *code_; }
  // Their data in flash may differ.
  bool hasSameCodeAs(const Program& other) const {
    return chip_ == other.chip_ && (code_ == other.code_ || *code_ == *other.code_) && !hooksStores() &&
           !other.hooksStores();
  }
  u32 words() const { return words_; }
  const Bytes& flash() const { return flash_; }
  u16 wordAt(CodeAddress pc) const { return word(flash_[2U * pc + 1], flash_[2U * pc]); }
  u32 branchCount() const { return static_cast<u32>(branches_.size()); }

  const FuseSettings& fuses() const { return fuses_; }
  CodeAddress bootStart() const { return fuses_.bootStart; }
  // The first instruction after a reset.
  CodeAddress startAddress() const;

  // The lowest address that the stack may use without touching a variable.
  u16 staticEnd() const { return staticEnd_; }
  bool hasHandler(Vector vector, bool inBootSection) const { return (handled_[inBootSection] & only(vector)) != 0; }

  // All else follows from the image and these pages, however they came about.
  const FlashPages& rewritten() const { return rewritten_; }
  void restore(const FlashPages& pages);
  FlashPage page(u16 number) const;
  void rewrite(u16 number, const FlashPage& contents);
  // Changes whenever flash or a mark does.
  u64 version() const { return version_; }

  // Marks for the CPU's Hooks. They are no part of the state, and are never taken back.
  void hookCode(CodeAddress pc);
  void hookStores(u16 address);
  bool hooksStoreTo(u16 address) const { return hooksStores() && hookedStores_[address] != 0; }
  bool hooksStores() const { return !hookedStores_.empty(); }
  // A byte for each address up to RAMEND, if there are any marks.
  const u8* hookedStores() const { return hookedStores_.data(); }

 private:
  using Code = std::vector<Instruction>;

  static constexpr Instruction kOutside{};

  bool isRewritten(CodeAddress pc) const { return rewritten_.contains(low16(2 * pc / chip_->flashPageBytes)); }
  bool isCode(CodeAddress pc) const;
  void decodeAll();
  void shareCode();
  Code& ownCode();
  void decodeWord(CodeAddress pc);
  void load(u16 number, const FlashPage& contents);
  void analyse();
  void mark(std::optional<CodeAddress> pc, Landmark landmark);
  void markExit(std::optional<CodeAddress> pc);

  // Of the image.
  const ChipDescription* chip_;
  FuseSettings fuses_;
  std::vector<bool> isCode_;
  std::vector<CodeAddress> branches_;
  std::map<Landmark, CodeAddress> namedLandmarks_;
  u16 givenStaticEnd_;
  std::map<u16, FlashPage> originalPages_;  // of those that were ever rewritten

  Bytes flash_;
  FlashPages rewritten_;
  u64 version_ = 0;
  std::shared_ptr<Code> code_ = std::make_shared<Code>();
  std::shared_ptr<Code> sharedCode_;  // which nobody changes
  u32 words_;
  std::vector<CodeAddress> marked_;
  Bytes hookedStores_;
  u16 staticEnd_ = 0;
  std::array<VectorSet, 2> handled_{};
};

}  // namespace micafuzz
