#pragma once

/* A specification can follow, call or stub a function only if the compiler leaves it one of its own. */
#define VISIBLE __attribute__((noinline, noclone, used))

/* One of the example's `enum fault`. */
#ifndef FAULT
#define FAULT NONE
#endif
