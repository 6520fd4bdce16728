/* A chat between the motes 0, 1 and 2. A line goes to each of the others, again and again until it is acknowledged.
 * Specified in chat.lua. */
#include "../runtime/leds.h"
#include "../runtime/radio.h"
#include "example.h"

enum fault { NONE, ECHO, NEWEST_FIRST, FORGOTTEN_PEER };
enum { MEMBERS = 3, CHAT_MESSAGE = 20, OUTBOX_LENGTH = 8 };

typedef struct {
  uint8_t sender;
  uint8_t receiver;
  uint8_t serial; /* tells a repetition from a new line */
  uint8_t text;
} line_t;

static line_t outbox[OUTBOX_LENGTH];
static uint8_t waiting;
static bool is_sending;
static uint8_t in_flight;
static uint8_t last_serial[MEMBERS];

/* The client's. */
VISIBLE void chat_deliver(uint8_t sender, uint8_t text) { leds_show((uint8_t)(sender + text)); }

static void sent(void);

static void send_next(void) {
  if (is_sending || waiting == 0) return;
  in_flight = FAULT == NEWEST_FIRST ? (uint8_t)(waiting - 1) : 0;
  message_t message;
  message_fill(&message, outbox[in_flight].receiver, CHAT_MESSAGE, &outbox[in_flight], sizeof(line_t));
  is_sending = radio_send(&message, sent);
}

static void sent(void) {
  is_sending = false;
  if (radio_was_acknowledged()) {
    --waiting;
    for (uint8_t index = in_flight; index < waiting; ++index) outbox[index] = outbox[index + 1];
  }
  send_next();
}

/* Fails when the outbox is full. */
VISIBLE bool chat_say(uint8_t text) {
  if (waiting + MEMBERS - 1 > OUTBOX_LENGTH) return false;
  const uint8_t self = (uint8_t)TOS_LOCAL_ADDRESS;
  ++last_serial[self];
  for (uint8_t member = FAULT == FORGOTTEN_PEER; member < MEMBERS; ++member) {
    if (member != self) outbox[waiting++] = (line_t){self, member, last_serial[self], text};
    if (member == self && FAULT == ECHO) chat_deliver(self, text);
  }
  send_next();
  return true;
}

static void received(const message_t* message) {
  const line_t* line = (const line_t*)message->payload;
  if (message->type != CHAT_MESSAGE || message->length != sizeof(line_t) || line->sender >= MEMBERS) return;
  if (line->serial == last_serial[line->sender]) return;
  last_serial[line->sender] = line->serial;
  chat_deliver(line->sender, line->text);
}

void boot(void) {
  leds_init();
  radio_init(received);
}
