#include "fuzz/search/conversation.h"

#include <algorithm>

#include "fuzz/inputs/message_editor.h"
#include "fuzz/search/checksum_study.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

class Conversation {
 public:
  Conversation(Runner& runner, const Batch& batch)
      : runner_(runner),
        random_(runner.random()),
        talker_(runner, batch),
        editor_(*batch.dialogues.front().test.motes[batch.dialogues.front().node].image, batch.phrases, random_),
        parents_(batch.dialogues) {}

  // What is found is solved at once, so that one batch gets through several comparisons in a row.
  void run() {
    for (std::size_t turn = 0; goesOn(); ++turn) {
      visit(parents_[turn % parents_.size()], kEditsOfParent);
      while (goesOn() && !found_.empty()) {
        Dialogue next = std::move(found_.back());
        found_.pop_back();
        visit(std::move(next), 0);
      }
    }
  }

 private:
  struct Solution {
    u64 key;
    Bytes bytes;
  };

  bool goesOn() const { return talker_.hasRunsLeft() && runner_.work() < kWorkOfConversation; }
  u64 keyOf(const Dialogue& dialogue, u64 value) const { return mix(runner_.accountedNode(dialogue.node), value); }

  void visit(Dialogue parent, unsigned edits) {
    const std::optional<Talker::Reaction> reaction = talker_.open(parent);
    if (!reaction) return;
    editor_.learnConstants(reaction->decisions);
    studyChecksums(parent, *reaction);
    // What the firmware has dropped only dilutes the edits.
    Bytes bytes = parent.message().bytes;
    if (reaction->bytesTaken > 0) bytes.resize(reaction->bytesTaken);
    std::size_t repeatsLeft = edits > 0 ? kRepeatedSolutions : 0;
    for (Solution& solution : solutionsFor(parent, *reaction)) {
      if (!goesOn() || (runner_.tries(solution.key) > 0 && repeatsLeft-- == 0)) break;
      runner_.noteTry(solution.key);
      attempt(parent.saying(std::move(solution.bytes), talker_.frame()), true);
    }
    const auto hasRoomAt = [&](Cycle time) {
      return parent.index < kMostMessagesOfLine && time + bytes.size() * talker_.frame() < parent.test.duration;
    };
    if (edits > 0 && reaction->decisions.empty()) tryLonger(parent);
    // What the firmware looks for next shows in its answer to any message.
    if (goesOn() && hasRoomAt(reaction->readyAt)) attempt(parent.followedBy({reaction->readyAt, bytes}), true);
    for (; edits > 0 && goesOn(); --edits) {
      const Cycle next =
          reaction->readyAt + (random_.oneIn(2) ? 0 : random_.logBetween(kLongestPause >> 8, kLongestPause));
      attempt(hasRoomAt(next) && random_.oneIn(kOddsOfFurtherMessage)
                  ? parent.followedBy({next, editor_.another(bytes)})
                  : parent.saying(editor_.edited(bytes), talker_.frame()),
              false);
    }
  }

  // Firmware may look at nothing until enough has come. If it never does, this is tried ever more seldom.
  void tryLonger(const Dialogue& parent) {
    const u64 key = keyOf(parent, mix(parent.port));
    if (!random_.oneIn(1 + runner_.tries(key) / kTriesOfLongerMessage)) return;
    runner_.noteTry(key);
    Bytes bytes = parent.message().bytes;
    for (u64 left = random_.logBetween(1, kMostBytesAwaited); left > 0; --left) bytes.push_back(low(random_.next()));
    found_.push_back(parent.saying(std::move(bytes), talker_.frame()));
  }

  void studyChecksums(const Dialogue& parent, const Talker::Reaction& reaction) {
    for (const Decision& decision : reaction.decisions) {
      const u64 key = keyOf(parent, decision.pc);
      if (!goesOn() || !mayBeChecksum(decision, reaction.bytesTaken) ||
          &decision != lastDecisionAt(reaction.decisions, decision.pc) ||
          talker_.knowsChecksum(parent.node, decision.pc) ||
          runner_.result().tries.contains(key % Knowledge::kPlacements) ||
          (runner_.tries(key) >= kStudiesOfChecksum && !random_.oneIn(u64{16} * runner_.tries(key))))
        continue;
      std::optional<Checksum> checksum = studyChecksum(talker_, parent, decision, random_);
      if (talker_.hasRunsLeft()) runner_.noteTry(key);
      if (!checksum) continue;
      checksum->node = runner_.accountedNode(parent.node);
      runner_.result().checksums.push_back(*std::move(checksum));
      if (decision.seen == decision.wanted) continue;
      Dialogue valid = parent;
      talker_.sayValidly(valid, true);
      found_.push_back(std::move(valid));
    }
  }

  // The least tried come first, and of those the ones for a single byte. Each key has one place in the message.
  std::vector<Solution> solutionsFor(const Dialogue& dialogue, const Talker::Reaction& reaction) {
    std::map<u64, std::pair<u64, const Decision*>> chosen;
    for (const Decision& decision : reaction.decisions) {
      auto& [instances, instance] = chosen[decision.key];
      if (random_.oneIn(++instances)) instance = &decision;
    }
    std::multimap<std::tuple<unsigned, std::size_t, u64>, Solution> ordered;
    for (const auto& [key, choice] : chosen) {
      u64 variant = 0;
      for (Bytes& bytes : solutionsOf(*choice.second, dialogue.message().bytes)) {
        const u64 own = keyOf(
            dialogue, mix(key, choice.second->kind == Decision::Kind::Table ? choice.second->wanted : 0, ++variant));
        ordered.emplace(std::tuple(runner_.tries(own), choice.second->of.size(), random_.next()),
                        Solution{own, std::move(bytes)});
      }
    }
    std::vector<Solution> solutions;
    for (auto& [rank, solution] : ordered) solutions.push_back(std::move(solution));
    return solutions;
  }

  // A loop that compares a word takes no new branch for a further letter, but it wants a new one.
  bool asksForMore(const Dialogue& dialogue, const Talker::Reaction& reaction) const {
    return std::ranges::any_of(reaction.decisions, [&](const Decision& decision) {
      return decision.kind == Decision::Kind::Equality && decision.of.size() == 1 && decision.against.empty() &&
             decision.seen != decision.wanted && runner_.tries(keyOf(dialogue, mix(decision.key, 0, 1))) == 0;
    });
  }

  void attempt(Dialogue dialogue, bool isTraced) {
    const Talker::Reaction reaction = talker_.sayValidly(dialogue, isTraced);
    if (reaction.isNew) editor_.learnPhrase(dialogue.message().bytes);
    if (reaction.isNew || asksForMore(dialogue, reaction)) found_.push_back(std::move(dialogue));
  }

  Runner& runner_;
  Random& random_;
  Talker talker_;
  MessageEditor editor_;
  const std::vector<Dialogue>& parents_;
  std::vector<Dialogue> found_;
};

}  // namespace

void converse(Runner& runner, const Batch& batch) { Conversation(runner, batch).run(); }

}  // namespace micafuzz
