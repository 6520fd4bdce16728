// A display changes byte by byte. What it shows is told once it has rested, or every so often if it never does.
#pragma once

#include "devices/parts/part.h"

namespace micafuzz {

class ScreenReporter {
 public:
  void noteChange(Socket& socket) {
    constexpr u64 kRestMicroseconds = 5000;
    constexpr u64 kLongestWaitMicroseconds = 200'000;
    if (!socket.isDue()) latest_ = socket.now + socket.microseconds(kLongestWaitMicroseconds);
    socket.dueAt(std::min(socket.now + socket.microseconds(kRestMicroseconds), latest_));
  }

  // At the part's deadline.
  void tell(Socket& socket, std::string text) {
    if (text != told_) socket.tell(told_ = std::move(text));
  }

 private:
  Cycle latest_ = 0;
  std::string told_;
};

}  // namespace micafuzz
