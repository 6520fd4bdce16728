#pragma once

#include "core-avr/image/variable_layout.h"
#include "trace/windows/access_record.h"

namespace micafuzz {

// Reads a watched mote's log beside the oracles, and has no say in their verdicts.
class LogReader {
 public:
  virtual ~LogReader() = default;

  virtual void began() = 0;
  virtual void read(const AccessRecord& record, const VariableLayout& layout, AccessRecord::Index from,
                    AccessRecord::Index end) = 0;
};

}  // namespace micafuzz
