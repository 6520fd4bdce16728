// The files that parts start from and are saved to. All throw InputError.
#pragma once

#include "sched/files/part_statements.h"
#include "sched/simulation.h"

namespace micafuzz {

// Raw bytes; for a memory of a fixed size also Intel HEX and S-records.
std::shared_ptr<const SparseMemory> readPartContents(const std::filesystem::path& path, const PartKind& kind);
std::shared_ptr<const SparseMemory> contentsOf(const PartAttachment& attachment, const PartKind& kind);
PartAttachments attachmentsOf(const TestCase& test);

// Before the run, so that it is not wasted. A part may be saved over the file that it has started from.
void checkSavedParts(const TestCase& test);
// Writes the file of each `save` key.
void saveParts(Simulation& simulation);

}  // namespace micafuzz
