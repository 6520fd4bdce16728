#include "fuzz/search/dialogue.h"

#include <algorithm>

#include "radio/tinyos/frames.h"

namespace micafuzz {

std::vector<Dialogue> Dialogue::within(const TestCase& test, u16 node, Cycle watchedFrom, const TestCase& given) {
  constexpr std::size_t kMostOfLine = 64;  // each is a copy of the case
  std::vector<Dialogue> dialogues;
  for (unsigned port = 0; port < kMostSerialPorts && !given.isDriven(); ++port) {
    if (!given.motes[node].uart[port].empty()) continue;
    const std::vector<Transmission>& line = test.motes[node].uart[port];
    const auto begun = static_cast<std::size_t>(
        std::ranges::upper_bound(line, watchedFrom + kLeadIn, {}, &Transmission::time) - line.begin());
    const std::size_t end = watchedFrom == 0 ? std::min(line.size(), kMostOfLine) : begun;
    for (std::size_t index = watchedFrom == 0 || begun == 0 ? 0 : begun - 1; index < end; ++index) {
      // TinyOS's frames have their own mutations.
      if (line[index].time < test.duration && !contentsOfSerialFrame(line[index].bytes))
        dialogues.push_back({test, node, port, index});
    }
  }
  return dialogues;
}

Dialogue Dialogue::saying(Bytes bytes, Cycle frame) const {
  Dialogue changed = *this;
  std::vector<Transmission>& messages = changed.line();
  const Cycle longer = frame * (bytes.size() - std::min(bytes.size(), message().bytes.size()));
  messages[index].bytes = std::move(bytes);
  for (std::size_t later = index + 1; later < messages.size(); ++later)
    messages[later].time = std::min(messages[later].time + longer, kLongestTime);
  return changed;
}

Dialogue Dialogue::followedBy(Transmission next) const {
  Dialogue longer = *this;
  longer.line().resize(++longer.index);
  longer.line().push_back(std::move(next));
  return longer;
}

}  // namespace micafuzz
