#include "sched/files/board_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>

#include "core-avr/input.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

std::string_view boardName(BoardKind board) { return kBoardNames[static_cast<std::size_t>(board)]; }
bool isArduino(BoardKind board) { return !descriptionOf(board).digitalPins.empty(); }

void checkClock(BoardKind board, Clock clock) {
  if (isMica(board) && clock != Clock{})
    throw InputError(fmt::format("the {} runs at 7.3728 MHz; another clock needs the board `bare`", boardName(board)));
}

bool namesClock(const SharedImage& image) { return image && image->clockHz; }

std::string formatBoard(const MoteSetup& mote, Clock clock) {
  if (isMica(mote.board)) return fmt::format("board {}\n", boardName(mote.board));
  const bool needsChip = mote.board == BoardKind::Bare && &mote.chip() != &defaultChip();
  return fmt::format("board {} {}\n{}", boardName(mote.board), clock.hz,
                     needsChip ? fmt::format("mcu {}\n", mote.chip().name) : "");
}

// The clocks that the motes would like, which must all be the same.
class ClockWishes {
 public:
  void add(u32 hz, const std::string& whose) { wishes_.try_emplace(hz, whose); }
  bool empty() const { return wishes_.empty(); }

  Clock agreed() const {
    const auto& [hz, whose] = *wishes_.begin();
    if (const auto& [otherHz, other] = *wishes_.rbegin(); otherHz != hz) {
      throw InputError(
          fmt::format("{} ({} Hz) and {} ({} Hz) have different clocks, but all motes share one; give the clock", whose,
                      hz, other, otherHz));
    }
    try {
      return parseClock(fmt::format("{}Hz", hz));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: in .mmcu, {}; give the clock", whose, error.what()));
    }
  }

 private:
  std::map<u32, std::string> wishes_;
};

class LineupChooser {
 public:
  LineupChooser(const BoardChoice& asked, const ScenarioText& scenario)
      : scenario_(scenario), forAll_{asked.board, asked.chip}, clock_(asked.clock) {}

  void addFile(std::filesystem::path file, const char* line = nullptr) {
    if (motes_.size() == kMostMotes) throw InputError(fmt::format("more than the limit of {} motes", kMostMotes));
    motes_.push_back({.file = std::move(file), .line = line});
  }
  void addLoaded(const MoteSetup& mote) { motes_.push_back({.image = mote.image, .earlierBoard = mote.board}); }

  Lineup choose() {
    readStatements();
    for (Draft& mote : motes_) load(mote);
    Lineup lineup{{}, clock_ ? *clock_ : clockOfMotes()};
    const bool firmwareReplacesClock = anyFirmwareNamesClock() && lineup.clock != Clock{};
    for (const Draft& mote : motes_) {
      const BoardKind board = mote.wish.board.value_or(firmwareReplacesClock ? BoardKind::Bare : unstatedBoard(mote));
      atLine(mote.wish.line, [&] { checkClock(board, lineup.clock); });
      lineup.motes.push_back({mote.image, board});
    }
    if (motes_.empty() && forAll_.board) checkClock(*forAll_.board, lineup.clock);
    return lineup;
  }

 private:
  struct Wish {
    std::optional<BoardKind> board{};
    const ChipDescription* chip = nullptr;
    const char* line = nullptr;  // the last one that said so
  };
  struct Draft {
    std::filesystem::path file{};
    const char* line = nullptr;
    SharedImage image{};
    std::optional<BoardKind> earlierBoard{};
    Wish wish{};
  };

  // A case may have a million other lines.
  static bool mayConcernHardware(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t,;\""), line.size()));
    const auto starts = [&](std::string_view keyword) {
      return !line.empty() && std::tolower(low(line[0])) == keyword[0] && boost::istarts_with(line, keyword);
    };
    return starts("mote") || starts("node") || starts("board") || starts("mcu") || starts("version");
  }

  void readStatements() {
    const bool commandNamesMotes = !motes_.empty();
    std::optional<std::size_t> selected;
    std::vector<BoardKind> boards;
    bool isNewer = false;  // the main pass says so
    forEachLine(scenario_.name, scenario_.text, [&](std::string_view line) {
      if (isNewer || !mayConcernHardware(line)) return;
      Words words(line);
      if (words.takeIf("version")) {
        isNewer = words.takeInteger("the version", 1, 9999) > kStatementsVersion;
      } else if (words.takeIf("mote")) {
        const std::string file = words.takeFileName("the firmware's file name");
        if (commandNamesMotes || !scenario_.folder)
          throw InputError("the firmware is named twice: here and in the command");
        addFile(*scenario_.folder / file, line.data());
        selected = motes_.size() - 1;
      } else if (!motes_.empty() && words.takeIf("node")) {
        selected = static_cast<std::size_t>(words.takeInteger("the node", 0, std::ssize(motes_) - 1));
      } else if (const std::optional<BoardChoice> stated = takeBoardChoice(words)) {
        note(*stated, selected ? motes_[*selected].wish : forAll_, line.data());
        if (stated->board) boards.push_back(*stated->board);
      }
    });
    // These two boards take the same firmware, and a lone statement of one has always been for all motes.
    if (boards.size() == 1 && boards.front() <= BoardKind::Bare &&
        forAll_.board.value_or(BoardKind::Bare) <= BoardKind::Bare)
      forAll_.board = boards.front();
  }

  void note(const BoardChoice& stated, Wish& wish, const char* line) {
    if (stated.clock && clock_.value_or(*stated.clock) != stated.clock)
      throw InputError("the clock is given twice, and differently");
    if (stated.chip != nullptr && wish.chip != nullptr && stated.chip != wish.chip)
      throw InputError("the chip is given twice, and differently");
    if (stated.board && wish.board && stated.board != wish.board &&
        (isArduino(*stated.board) || isArduino(*wish.board)))
      throw InputError("the board is given twice, and differently");
    if (stated.clock) clock_ = stated.clock;
    wish = {stated.board ? stated.board : wish.board, stated.chip != nullptr ? stated.chip : wish.chip, line};
  }

  // Puts that line's place before an error.
  void atLine(const char* line, const auto& action) const try { action(); } catch (const InputError& error) {
    forEachLine(scenario_.name, scenario_.text, [&](std::string_view each) {
      if (each.data() == line) throw InputError(error.what());
    });
    throw;
  }

  static const ChipDescription* chipOf(const Wish& wish) {
    const ChipDescription* ofBoard = wish.board ? findChip(descriptionOf(*wish.board).chip) : nullptr;
    if (ofBoard == nullptr || wish.chip == nullptr || ofBoard == wish.chip)
      return ofBoard != nullptr ? ofBoard : wish.chip;
    throw InputError(fmt::format("the {} has an {}, not an {}; the board `bare` takes any chip",
                                 boardName(wish.board.value()), ofBoard->title, wish.chip->title));
  }

  void load(Draft& mote) {
    Wish& wish = mote.wish;
    const bool hasOwnChip = wish.chip != nullptr || wish.board.value_or(BoardKind::Bare) != BoardKind::Bare;
    wish = {wish.board ? wish.board : forAll_.board, hasOwnChip ? wish.chip : forAll_.chip,
            wish.line != nullptr ? wish.line : forAll_.line};
    const ChipDescription* chip = nullptr;
    atLine(wish.line, [&] {
      chip = chipOf(wish);
      if (mote.image && chip != nullptr && chip != mote.image->chip)
        throw InputError(
            fmt::format("{} is for the {}, not for the {}", mote.image->name, mote.image->chip->title, chip->title));
    });
    if (mote.earlierBoard) return;
    SharedImage& image = images_[{mote.file, chip}];
    if (!image) atLine(mote.line, [&] { image = loadImage(mote.file, chip); });
    mote.image = image;
  }

  static BoardKind unstatedBoard(const Draft& mote) {
    return mote.earlierBoard ? *mote.earlierBoard : defaultBoardFor(*mote.image->chip);
  }

  bool anyFirmwareNamesClock() const {
    return std::ranges::any_of(motes_, [](const Draft& mote) { return !mote.earlierBoard && namesClock(mote.image); });
  }

  // A chip's usual clock gives way to any that a board or an image names.
  Clock clockOfMotes() const {
    ClockWishes named;
    ClockWishes usual;
    const BoardKind forNoMote = forAll_.board.value_or(BoardKind::Bare);
    if (motes_.empty() && forNoMote != BoardKind::Bare) return {descriptionOf(forNoMote).hz};
    if (motes_.empty()) return {(forAll_.chip != nullptr ? *forAll_.chip : defaultChip()).usualHz};
    const bool firmwareDecides = anyFirmwareNamesClock();
    for (const Draft& mote : motes_) {
      const BoardKind board = mote.wish.board.value_or(firmwareDecides ? BoardKind::Bare : unstatedBoard(mote));
      const ChipDescription& chip = mote.image ? *mote.image->chip : defaultChip();
      if (board != BoardKind::Bare) {
        named.add(descriptionOf(board).hz, fmt::format("the {}", boardName(board)));
      } else if (firmwareDecides && namesClock(mote.image)) {
        named.add(mote.image->clockHz.value_or(0), mote.image->name);
      } else {
        usual.add(chip.usualHz, fmt::format("the {}", chip.title));
      }
    }
    return (named.empty() ? usual : named).agreed();
  }

  const ScenarioText& scenario_;
  Wish forAll_;
  std::optional<Clock> clock_;
  std::vector<Draft> motes_;
  std::map<std::pair<std::filesystem::path, const ChipDescription*>, SharedImage> images_;
};

}  // namespace

Lineup chooseLineup(const BoardChoice& asked, const std::vector<std::filesystem::path>& firmware,
                    const ScenarioText& scenario) {
  LineupChooser chooser(asked, scenario);
  for (const std::filesystem::path& file : firmware) chooser.addFile(file);
  return chooser.choose();
}

Lineup chooseLineup(const TestCase& given, const ScenarioText& scenario) {
  LineupChooser chooser({.clock = given.clock == Clock{} ? std::nullopt : std::optional(given.clock)}, scenario);
  for (const MoteSetup& mote : given.motes) chooser.addLoaded(mote);
  return chooser.choose();
}

BoardKind parseBoard(std::string_view text) { return BoardKind{low(parseChoice(text, "a board", kBoardNames))}; }

std::optional<BoardChoice> takeBoardChoice(Words& words) {
  if (words.takeIf("mcu")) return BoardChoice{.chip = &chipNamed(words.take("the chip"))};
  if (!words.takeIf("board")) return std::nullopt;
  const BoardKind board = parseBoard(words.take("the board"));
  std::string text;
  while (!words.atEnd()) text += words.take("the clock") + (words.nextIsNumber() ? " " : "");
  if (text.empty()) return BoardChoice{.board = board};
  const Clock clock = parseClock(text);
  checkClock(board, clock);
  return BoardChoice{.board = board, .clock = clock};
}

bool hasMixedHardware(const TestCase& test) {
  return std::ranges::any_of(test.motes, [&](const MoteSetup& mote) {
    return mote.board != test.motes.front().board || &mote.chip() != &test.motes.front().chip();
  });
}

std::string formatBoards(const TestCase& test) {
  if (test.motes.empty()) return "";
  std::string text;
  if (hasMixedHardware(test)) {
    for (std::size_t node = 0; node < test.motes.size(); ++node)
      text += fmt::format("node {}\n{}", node, formatBoard(test.motes[node], test.clock));
    return text;
  }
  const bool goesWithoutSaying =
      test.motes.front().board == BoardKind::Mica2 && std::ranges::none_of(test.motes, namesClock, &MoteSetup::image);
  return goesWithoutSaying ? "" : formatBoard(test.motes.front(), test.clock);
}

}  // namespace micafuzz
