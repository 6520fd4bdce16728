/* A lock that opens to LEFT RIGHT RIGHT ENTER. Specified in code_lock.lua. */
#include "../runtime/scheduler.h"
#include "example.h"

enum fault { NONE, WRONG_OUTPUT, WRONG_TRANSFER };
enum key { LEFT, RIGHT, ENTER, KEYS };
enum sound { CLICK, BUZZ, CHIME };

typedef struct {
  unsigned char next;
  unsigned char sound;
} transition_t;

/* By the number of right keys so far. */
static const transition_t transitions[][KEYS] = {
    {{1, CLICK}, {0, CLICK}, {0, BUZZ}},
    {{1, CLICK}, {2, CLICK}, {0, BUZZ}},
    {{1, CLICK}, {3, CLICK}, {0, FAULT == WRONG_OUTPUT ? CHIME : BUZZ}},
    {{1, CLICK}, {FAULT == WRONG_TRANSFER ? 3 : 0, CLICK}, {0, CHIME}},
};
static unsigned char state;

VISIBLE enum sound press(enum key key) {
  const transition_t* transition = &transitions[state][key];
  state = transition->next;
  return transition->sound;
}

void boot(void) {}
