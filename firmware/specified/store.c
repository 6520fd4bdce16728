/* A split-phase store of a few attributes in EEPROM. Specified in store.lua. */
#include <avr/eeprom.h>

#include "../runtime/leds.h"
#include "../runtime/scheduler.h"
#include "example.h"

enum fault { NONE, LOST_DONE, DOUBLE_DONE, CLAIMED_SLOT, NO_BUSY_CHECK };
enum { SLOTS = 2, ATTEMPTS = 2 };

typedef enum { OK, BUSY, UNKNOWN_KEY, FULL, MEDIUM_ERROR } status_t;

typedef struct {
  uint8_t key; /* 0 in a free slot */
} slot_t;

static slot_t slots[SLOTS];
static uint16_t cells[SLOTS] EEMEM;

static struct {
  bool is_active;
  uint8_t key;
  uint8_t slot;
  uint8_t attempts;
  uint16_t value;
} request;

VISIBLE bool medium_write(uint8_t slot, uint16_t value) {
  eeprom_update_word(&cells[slot], value);
  return eeprom_read_word(&cells[slot]) == value;
}

VISIBLE bool medium_read(uint8_t slot, uint16_t* value) {
  *value = eeprom_read_word(&cells[slot]);
  return true;
}

/* These two are the client's. */
VISIBLE void set_done(uint8_t key, status_t status) { leds_show((uint8_t)(key + status)); }
VISIBLE void get_done(uint8_t key, status_t status, uint16_t value) { leds_show((uint8_t)(key + status + value)); }

/* SLOTS if there is none. */
static uint8_t slot_of(uint8_t key) {
  uint8_t slot = 0;
  while (slot < SLOTS && slots[slot].key != key) ++slot;
  return slot;
}

static void write_task(void) {
  const bool is_written = medium_write(request.slot, request.value);
  if (!is_written && ++request.attempts < ATTEMPTS) {
    if (FAULT == DOUBLE_DONE) set_done(request.key, MEDIUM_ERROR);
    post(write_task);
    return;
  }
  if (is_written || FAULT == CLAIMED_SLOT) slots[request.slot].key = request.key;
  request.is_active = false;
  if (is_written || FAULT != LOST_DONE) set_done(request.key, is_written ? OK : MEDIUM_ERROR);
}

static void read_task(void) {
  uint16_t value = 0;
  const bool is_read = medium_read(request.slot, &value);
  request.is_active = false;
  get_done(request.key, is_read ? OK : MEDIUM_ERROR, value);
}

static status_t begin(task_t task, uint8_t key, uint8_t slot) {
  request.is_active = true;
  request.key = key;
  request.slot = slot;
  request.attempts = 0;
  post(task);
  return OK;
}

/* After OK, and only then, set_done follows. */
VISIBLE status_t attribute_set(uint8_t key, uint16_t value) {
  if (request.is_active) return BUSY;
  const uint8_t slot = slot_of(key) < SLOTS ? slot_of(key) : slot_of(0);
  if (slot == SLOTS) return FULL;
  request.value = value;
  return begin(write_task, key, slot);
}

/* After OK, and only then, get_done follows. */
VISIBLE status_t attribute_get(uint8_t key) {
  if (request.is_active && FAULT != NO_BUSY_CHECK) return BUSY;
  return slot_of(key) == SLOTS ? UNKNOWN_KEY : begin(read_task, key, slot_of(key));
}

VISIBLE status_t attribute_remove(uint8_t key) {
  if (request.is_active) return BUSY;
  if (slot_of(key) == SLOTS) return UNKNOWN_KEY;
  slots[slot_of(key)].key = 0;
  return OK;
}

void boot(void) { leds_init(); }
