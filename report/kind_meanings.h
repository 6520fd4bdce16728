// What each kind of finding is, in a sentence.
#pragma once

#include <map>
#include <string_view>

namespace micafuzz {

inline const std::map<std::string_view, std::string_view> kKindMeanings{
    {"abort", "The firmware failed an assert or called abort"},
    {"array-overrun", "A store went past the end of an array"},
    {"assertion", "The firmware failed an assert"},
    {"broken-sequence", "An interrupt came within a timed sequence of writes, so the chip ignored it"},
    {"clobbered-register", "A handler returned with a register or a flag changed"},
    {"dead-frame", "A handler stored into a frame that had returned"},
    {"exit", "The firmware ended with a status other than 0"},
    {"flash-busy", "Flash was needed while SPM had it disabled"},
    {"golden-difference", "The output differs from the golden firmware's"},
    {"handler-reentry", "A handler entered itself and changed what it was working on"},
    {"hang", "The firmware stopped making progress"},
    {"illegal-instruction", "The CPU met an opcode that it does not have"},
    {"interleaving", "A handler came between two accesses to a variable"},
    {"lost-update", "A stale value overwrote what a handler had written"},
    {"lost-wakeup", "The CPU went to sleep with work posted"},
    {"missed-compare", "A timer's compare register was set behind its count"},
    {"mixed-members", "A value was made from old and new members of one object"},
    {"outside-memory", "An access went outside memory"},
    {"outside-program", "Execution left the program"},
    {"return-address", "A return address was overwritten"},
    {"protocol", "The firmware broke the protocol of a part"},
    {"shared-scratch", "A handler used a buffer or a device that was in use"},
    {"specification", "The firmware broke its specification"},
    {"stack-overflow", "A stack grew out of its place"},
    {"task-queue-overflow", "A task was lost to a full queue"},
    {"temp-corrupted", "A handler used TEMP amid an access to a 16-bit register"},
    {"torn-read", "A handler changed a variable while it was being read"},
    {"torn-stack-pointer", "An interrupt came between the halves of SP"},
    {"torn-write", "A handler read a variable while it was being written"},
    {"unexpected-reset", "The chip was reset"},
    {"unhandled-interrupt", "An interrupt has no handler"}};

}  // namespace micafuzz
