// One failure or warning, told in full.
#pragma once

#include "fuzz/campaign/findings.h"

namespace micafuzz {

struct ShownFinding {
  const Finding& finding;
  std::size_t number;  // among the failures, or among the warnings
  std::string replayCommand;
  std::string timeline;  // markup
};

// An item of a list, which links to the article.
std::string findingLink(const ShownFinding& shown);
std::string findingArticle(const ShownFinding& shown);

}  // namespace micafuzz
