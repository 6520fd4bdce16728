#pragma once

#include "api/boundary.h"
#include "trace/event.h"

namespace micafuzz::v1 {

Event publishedEvent(const micafuzz::Event& event, const micafuzz::Simulation& simulation);
Event pinEvent(Cycle cycle, unsigned node, const std::string& name, Pin pin, bool level);

}  // namespace micafuzz::v1
