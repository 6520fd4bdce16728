// The flow graph, one routine or variable at a time: the arrows that lead to it, and those that leave it.
#pragma once

#include "fuzz/adequacy/image_coverage.h"

namespace micafuzz {

// Those of one page, which share its room and number their views through.
class FlowFigures {
 public:
  std::string draw(const ImageCoverage& coverage, const ChipDescription& chip);
  // The CSS that shows the view which the reader has picked.
  std::string style() const;

 private:
  std::size_t views_ = 0;
  std::size_t size_ = 0;
};

}  // namespace micafuzz
