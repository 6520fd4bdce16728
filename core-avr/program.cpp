#include "core-avr/program.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core-avr/runtime_idioms.h"

namespace micafuzz {

Program::Program(const Image& image, Fuses fuses)
    : chip_(image.chip),
      fuses_(*chip_, fuses),
      isCode_(image.isCode),
      givenStaticEnd_(image.staticEnd),
      flash_(image.flash),
      words_(static_cast<u32>(isCode_.size())) {
  decodeAll();
  for (const auto& [landmark, name] : std::map<Landmark, std::string_view>{
           {Landmark::Exit, "_exit"}, {Landmark::Abort, "abort"}, {Landmark::Assert, "__assert"}}) {
    if (const Symbol* symbol = image.symbols.code(name)) namedLandmarks_[landmark] = symbol->address / 2;
  }
  analyse();
  shareCode();
}

// A thousand copies would not fit the host's caches.
void Program::shareCode() {
  static std::mutex mutex;
  static std::weak_ptr<Code> last;
  const std::scoped_lock lock(mutex);
  if (const std::shared_ptr<Code> other = last.lock(); other && *other == *code_) code_ = other;
  last = sharedCode_ = code_;
}

Program::Code& Program::ownCode() {
  if (code_ == sharedCode_) code_ = std::make_shared<Code>(*code_);
  return *code_;
}

// A campaign or a network makes many programs in a row of the same code, although their data may differ.
void Program::decodeAll() {
  struct Decoded {
    const ChipDescription* chip = nullptr;
    std::vector<bool> isCode;
    Bytes words;
    std::vector<Instruction> code;
    std::vector<CodeAddress> branches;
  };
  static std::mutex mutex;
  static Decoded last;
  // An instruction depends on the word after it, which at the end of flash is the first.
  const auto codeWords = static_cast<std::size_t>(isCode_.rend() - std::find(isCode_.rbegin(), isCode_.rend(), true));
  Bytes words(flash_.begin(), flash_.begin() + static_cast<std::ptrdiff_t>(std::min(2 * codeWords + 2, flash_.size())));
  const std::scoped_lock lock(mutex);
  if (last.chip == chip_ && last.words == words && last.isCode == isCode_) {
    ownCode() = last.code;
    branches_ = last.branches;
    return;
  }
  ownCode().resize(words_);
  for (u32 pc = 0; pc < words_; ++pc) {
    decodeWord(pc);
    if (!ownCode()[pc].isConditional()) continue;
    ownCode()[pc].branchIndex = low16(branches_.size());
    branches_.push_back(pc);
  }
  last = {chip_, isCode_, std::move(words), *code_, branches_};
}

bool Program::isCode(CodeAddress pc) const {
  return isRewritten(pc) ? wordAt(pc) != 0xFFFF : pc < isCode_.size() && isCode_[pc];
}

void Program::decodeWord(CodeAddress pc) {
  const bool isHooked = ownCode()[pc].isHooked;
  ownCode()[pc] = isCode(pc) ? decode(*chip_, pc, wordAt(pc), wordAt(chip_->wrapped(pc + 1))) : kOutside;
  ownCode()[pc].isHooked = isHooked;
  ownCode()[pc].resizesFrame = resizesFrame(*this, pc);
}

// The chip runs through erased flash, to a boot loader without an application or round to an application without one.
CodeAddress Program::startAddress() const {
  const CodeAddress address = fuses_.resetAddress;
  if (at(address).op != Op::Outside) return address;
  const auto next = std::find_if(code().begin() + std::min<u32>(address, words_), code().end(),
                                 [](const Instruction& each) { return each.op != Op::Outside; });
  const auto pc = static_cast<CodeAddress>(next - code().begin());
  return next != code().end() && pc >= chip_->nrwwStart() ? pc : 0;
}

FlashPage Program::page(u16 number) const {
  FlashPage contents{};
  std::copy_n(&flash_[std::size_t{number} * chip_->flashPageBytes], chip_->flashPageBytes, contents.begin());
  return contents;
}

void Program::rewrite(u16 number, const FlashPage& contents) {
  rewritten_[number] = std::make_shared<const FlashPage>(contents);
  load(number, contents);
  analyse();
}

void Program::restore(const FlashPages& pages) {
  if (pages == rewritten_) return;
  FlashPages before = std::exchange(rewritten_, pages);
  for (const auto& [number, contents] : before) {
    if (!pages.contains(number)) load(number, originalPages_.at(number));
  }
  for (const auto& [number, contents] : pages) {
    if (before[number] != contents) load(number, *contents);
  }
  analyse();
}

void Program::load(u16 number, const FlashPage& contents) {
  originalPages_.try_emplace(number, page(number));
  std::copy_n(contents.begin(), chip_->flashPageBytes, &flash_[std::size_t{number} * chip_->flashPageBytes]);
  ++version_;
  const u32 pageWords = chip_->flashPageBytes / 2;
  const u32 first = number * pageWords;
  words_ = std::max(words_, first + pageWords);
  ownCode().resize(words_);
  // An instruction depends on the word after it, and a write to SP on those before it.
  for (u32 offset = 0; offset <= pageWords + kFrameLookBack; ++offset) {
    const CodeAddress pc = chip_->wrapped(first + offset - 1);
    if (pc >= words_) continue;
    decodeWord(pc);
    // The number of counters is fixed, so a new branch shares one.
    const auto next = std::ranges::lower_bound(branches_, pc);
    const bool isOriginal = next != branches_.end() && *next == pc;
    ownCode()[pc].branchIndex = isOriginal ? low16(next - branches_.begin()) : low16(pc % std::max(branchCount(), 1U));
  }
}

void Program::hookCode(CodeAddress pc) {
  if (pc >= words_ || at(pc).isHooked) return;
  ownCode()[pc].isHooked = true;
  ++version_;
}

void Program::hookStores(u16 address) {
  hookedStores_.resize(chip_->RAMEND + 1U);
  if (std::exchange(hookedStores_.at(address), 1) == 0) ++version_;
}

void Program::mark(std::optional<CodeAddress> pc, Landmark landmark) {
  if (!pc || !at(*pc).isExecutable()) return;
  ownCode()[*pc].landmark = landmark;
  marked_.push_back(*pc);
}

void Program::markExit(std::optional<CodeAddress> pc) {
  mark(pc, Landmark::Exit);
  if (pc) mark(endlessLoopAfter(*this, *pc), Landmark::ExitLoop);
}

void Program::analyse() {
  for (const CodeAddress pc : std::exchange(marked_, {})) ownCode()[pc].landmark = Landmark::None;
  for (const bool inBootSection : {false, true}) {
    const CodeAddress table = inBootSection ? bootStart() : 0;
    for (u8 vector = 1; vector < chip_->vectorCount(); ++vector) {
      setBits(handled_[inBootSection], only(Vector{vector}),
              !leadsToReset(*this, table + vector * chip_->wordsPerVector(), table));
    }
  }

  // A boot loader and its application are two programs, and either may be running: the lower end holds for both.
  u16 lowestEnd = 0;
  for (const CodeAddress start : {CodeAddress{0}, startAddress()}) {
    // Without a jump there, the program has no vector table and may well loop through its first instruction.
    if (at(start).op == Op::Jump && at(start).k != start) mark(start, Landmark::Reset);
    markExit(exitAfterMain(*this, start));
    const u16 end = endOfInitialisedRam(*this, start);
    if (end != 0 && (lowestEnd == 0 || end < lowestEnd)) lowestEnd = end;
  }
  staticEnd_ = std::max(chip_->sramStart, givenStaticEnd_ != 0 && !isRewritten(0) ? givenStaticEnd_ : lowestEnd);

  for (const auto& [landmark, pc] : namedLandmarks_) {
    if (!isRewritten(pc)) landmark == Landmark::Exit ? markExit(pc) : mark(pc, landmark);
  }
}

}  // namespace micafuzz
