// The guarantees hold for a partial machine too. Any two states are separated by a prefix of some word that is defined
// in both, and both get that prefix when words are applied as far as they are defined: the identifiers are harmonised.
#include "fuzz/models/identification.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core-avr/input.h"
#include "fuzz/models/identifying_words.h"
#include "fuzz/models/walk_tree.h"

namespace micafuzz {
namespace {

// The cover is built before states are compared, since it is the quicker to refuse.
class CheckingSuiteBuilder {
 public:
  CheckingSuiteBuilder(const Automaton& automaton, unsigned extraStates)
      : automaton_(automaton),
        extraStates_(extraStates),
        machine_(automaton),
        tree_(machine_, u64{extraStates} + 1),
        separation_(machine_) {}

  CheckingSuite byCharacterisingSet() {
    appendUpTo(tree_.coverSize(), notedCharacterisingSet());
    return finished();
  }

  CheckingSuite byUioSequences() {
    const std::vector<SoughtWord> sequences = findUioSequences(machine_, separation_);
    const auto isFound = [](const SoughtWord& each) { return each.outcome == SoughtWord::Outcome::Found; };
    noteUioSequences(sequences);
    const auto standIn = std::ranges::all_of(sequences, isFound) ? std::vector<InputWord>{} : notedCharacterisingSet();

    // A sequence that is unique in the model need not be so in a faulty implementation, unless every state gets it.
    std::set<InputWord> all(standIn.begin(), standIn.end());
    for (const SoughtWord& each : sequences) all.insert(each.word);
    appendUpTo(tree_.stateCoverSize(), {all.begin(), all.end()});
    for (u32 node = tree_.stateCoverSize(); node < tree_.coverSize(); ++node) {
      if (const SoughtWord& own = sequences[tree_.stateAt(node)]; isFound(own)) {
        tree_.append(node, own.word);
      } else {
        for (const InputWord& word : standIn) tree_.append(node, word);
      }
    }
    return finished();
  }

  CheckingSuite byDistinguishingSequence() {
    const auto [outcome, word] = findDistinguishingSequence(machine_, separation_);
    if (outcome != SoughtWord::Outcome::Found) {
      notes_.emplace_back(outcome == SoughtWord::Outcome::NoneExists
                              ? "no distinguishing sequence exists"
                              : "no distinguishing sequence was found within the search limit");
      noteInseparableStates();
      return {{}, notes_};
    }
    notes_.push_back("distinguishing sequence: " + spelled(word));
    appendUpTo(tree_.coverSize(), {word});
    return finished();
  }

 private:
  static constexpr std::size_t kMostListed = 20;

  void appendUpTo(u32 nodes, const std::vector<InputWord>& words) {
    for (u32 node = 0; node < nodes; ++node) {
      for (const InputWord& word : words) tree_.append(node, word);
    }
  }

  CheckingSuite finished() {
    if (!machine_.isComplete())
      notes_.emplace_back("the machine is partial: steps are tried only where they are defined");
    noteInseparableStates();
    if (!separation_.separatesAll()) noteWeakerGuarantee();
    return {tree_.walks(), notes_};
  }

  std::string nameOf(u32 state) const {
    const std::string& label = automaton_.states[state].label;
    return label.empty() ? std::to_string(state) : printable(label);
  }

  std::string spelled(const InputWord& word) const {
    if (word.empty()) return "(empty)";
    std::string text;
    for (std::size_t index = 0; index < std::min(word.size(), kMostListed); ++index) {
      text += (index == 0 ? "" : ", ") + printable(machine_.stepOf(word[index]));
    }
    return word.size() > kMostListed ? fmt::format("{} and {} more", text, word.size() - kMostListed) : text;
  }

  void noteRest(std::size_t count, std::string_view what) {
    if (count > kMostListed) notes_.push_back(fmt::format("{}: {} more", what, count - kMostListed));
  }

  std::vector<InputWord> notedCharacterisingSet() {
    std::vector<InputWord> words = separation_.characterisingSet();
    if (words.empty()) notes_.emplace_back("the characterising set is empty");
    for (std::size_t index = 0; index < std::min(words.size(), kMostListed); ++index) {
      notes_.push_back(fmt::format("characterising set, {} of {}: {}", index + 1, words.size(), spelled(words[index])));
    }
    noteRest(words.size(), "sequences in the characterising set");
    return words;
  }

  void noteUioSequences(const std::vector<SoughtWord>& sequences) {
    const auto list = [&](SoughtWord::Outcome outcome, std::string_view line, std::string_view rest) {
      std::size_t count = 0;
      for (u32 state = 0; state < machine_.states(); ++state) {
        if (sequences[state].outcome != outcome || count++ >= kMostListed) continue;
        notes_.push_back(fmt::format(fmt::runtime(line), nameOf(state), spelled(sequences[state].word)));
      }
      noteRest(count, rest);
    };
    list(SoughtWord::Outcome::Found, "UIO sequence of state {}: {}", "states with a UIO sequence");
    list(SoughtWord::Outcome::NoneExists, "state {} has no UIO sequence; the characterising set stands in for it",
         "states with no UIO sequence");
    list(SoughtWord::Outcome::GaveUp,
         "no UIO sequence of state {} was found within the search limit; the characterising set stands in for it",
         "states whose search reached the limit");
  }

  void noteInseparableStates() {
    std::size_t count = 0;
    for (u32 one = 0; one < machine_.states(); ++one) {
      for (u32 other = one + 1; other < machine_.states(); ++other) {
        if (separation_.separates(one, other) || count++ >= kMostListed) continue;
        notes_.push_back(fmt::format("states {} and {} cannot be told apart", nameOf(one), nameOf(other)));
      }
    }
    noteRest(count, "pairs of states that cannot be told apart");
  }

  void noteWeakerGuarantee() {
    // In a partial machine, states that cannot be told apart need not be equivalent, so they cannot be merged.
    if (!machine_.isComplete()) {
      notes_.emplace_back("some states cannot be told apart, so the suite may miss a transition to the wrong state");
      return;
    }
    u64 classes = 0;
    for (u32 state = 0; state < machine_.states(); ++state) {
      u32 twin = 0;
      while (separation_.separates(state, twin)) ++twin;
      classes += twin == state;
    }
    notes_.push_back(fmt::format(
        "the machine is not minimal: the suite is sure to find a fault only if the implementation's states number at "
        "most {}",
        classes + extraStates_));
  }

  const Automaton& automaton_;
  unsigned extraStates_;
  MealyMachine machine_;
  WalkTree tree_;
  StateSeparation separation_;
  std::vector<std::string> notes_;
};

}  // namespace

CheckingSuite wMethod(const Automaton& automaton, unsigned extraStates) {
  return CheckingSuiteBuilder(automaton, extraStates).byCharacterisingSet();
}

CheckingSuite uioMethod(const Automaton& automaton) { return CheckingSuiteBuilder(automaton, 0).byUioSequences(); }

CheckingSuite distinguishingSequenceMethod(const Automaton& automaton) {
  return CheckingSuiteBuilder(automaton, 0).byDistinguishingSequence();
}

}  // namespace micafuzz
