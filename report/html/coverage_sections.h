// What the campaign has tried: its figures, the source, and the flow graph.
#pragma once

#include "fuzz/adequacy/reach.h"
#include "report/html/flow_figure.h"
#include "report/report.h"

namespace micafuzz {

// Runs a sample of the cases again. It gives nothing if it is cancelled.
std::vector<ImageCoverage> measureSample(const Report& report, const CampaignOptions& options,
                                         const Checkpoint& checkpoint);

// Each says so if there was no time for what it shows.
std::string sourceSection(std::vector<Reach> reaches, const std::vector<ImageCoverage>& sample);
std::string flowSection(const std::vector<ImageCoverage>& sample, const TestCase& given, FlowFigures& figures);

}  // namespace micafuzz
