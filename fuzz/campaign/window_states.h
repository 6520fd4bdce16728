// A campaign's account as its user reads it: by variable and source line. All text is safe to print.
#pragma once

#include <set>

#include "fuzz/campaign/findings.h"

namespace micafuzz {

// Where one line has several windows, the first of these stands for all.
enum class WindowState : u8 { Failed, Untried, Harmless, Unreachable, Unjudged, Protected };
constexpr std::array<std::string_view, 6> kWindowStateNames{"failed",      "untried",  "harmless",
                                                            "unreachable", "unjudged", "protected"};

inline std::string_view nameOf(WindowState state) { return kWindowStateNames[static_cast<std::size_t>(state)]; }

constexpr std::string_view kNeverTorn = "no run changed both of its parts; a longer --time or other inputs may";

struct WindowStates {
  struct Window {
    WindowState state;
    u16 node;
    std::string variable, from, to;
    std::string_view against;
    std::string_view reason;  // may be empty
  };
  struct Variable {
    WindowState state = WindowState::Protected;  // or Unjudged, if it has no window
    u16 node = 0;
    std::string name{};
    std::set<std::string_view> against{};
  };

  std::size_t count(WindowState state) const {
    return static_cast<std::size_t>(std::ranges::count(windows, state, &Window::state));
  }

  std::vector<Window> windows;  // both by state
  std::vector<Variable> variables;
};

WindowStates statesOf(const Account& account, const TestCase& given, std::span<const Finding> findings);

}  // namespace micafuzz
