/* Atomic sections and indirect calls: short tasks that post each other, in TinyOS's manner. */
#include <util/atomic.h>

#include "report.h"

typedef void (*task_t)(void);

static task_t volatile queue[8];
static volatile uint8_t head, tail;
static volatile uint16_t samples[4];
static uint32_t sum, rounds_left = 120000UL * SCALE;

static __attribute__((noinline)) void post(task_t task) {
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { queue[tail++ & 7] = task; }
}

static void sample(void);

static void send(void) { sum = (sum << 8 | sum >> 24) ^ samples[0]; }

static void filter(void) {
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { samples[0] = (samples[0] + samples[1] + samples[2] + samples[3]) / 2; }
  if (samples[0] & 1) post(send);
  if (--rounds_left > 0) post(sample);
}

static void sample(void) {
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { samples[rounds_left & 3] += (uint16_t)sum + 7; }
  post(filter);
}

int main(void) {
  sei();
  post(sample);
  while (head != tail) {
    task_t task = 0;
    ATOMIC_BLOCK(ATOMIC_FORCEON) { task = queue[head++ & 7]; }
    task();
  }
  report(sum + samples[0]);
}
