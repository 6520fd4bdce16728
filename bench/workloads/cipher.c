/* Table look-ups, swaps and 32-bit mixing: RC4's key stream, whitened by XTEA. */
#include "report.h"

static uint8_t box[256];

static void encipher(uint32_t block[2], const uint32_t key[4]) {
  uint32_t left = block[0], right = block[1], sum = 0;
  for (uint8_t round = 0; round < 32; ++round) {
    left += ((right << 4 ^ right >> 5) + right) ^ (sum + key[sum & 3]);
    sum += 0x9e3779b9;
    right += ((left << 4 ^ left >> 5) + left) ^ (sum + key[sum >> 11 & 3]);
  }
  block[0] = left;
  block[1] = right;
}

int main(void) {
  static const uint32_t key[4] = {1, 20, 300, 4000};
  union {
    uint32_t words[2];
    uint8_t bytes[8];
  } block = {{0, 0}};
  uint8_t i = 0, j = 0;
  for (uint16_t each = 0; each < sizeof box; ++each) box[each] = (uint8_t)(each * 167);
  for (uint32_t round = 0; round < 3000UL * SCALE; ++round) {
    for (uint8_t count = 0; count < 128; ++count) {
      const uint8_t taken = box[++i];
      j = (uint8_t)(j + taken);
      box[i] = box[j];
      box[j] = taken;
      block.bytes[count & 7] ^= box[(uint8_t)(box[i] + taken)];
    }
    encipher(block.words, key);
  }
  report(block.words[0] ^ block.words[1]);
}
