// The benchmark's string kernel, 16 bytes at a time.
#include <wasm_simd128.h>

#include "weft.h"

typedef uint8_t bytes __attribute__((vector_size(16)));

static const weft_column *in;
static weft_builder *out;
// For each choice among 8 bytes, the positions of the chosen ones.
static uint8_t chosen[256][8];

static void plan(void) {
  const char *column = weft_get_property("column")->text;
  in = weft_read(0, column, "string");
  out = weft_write(column, "string");
  for (int choice = 0; choice < 256; choice++)
    for (int bit = 0, n = 0; bit < 8; bit++)
      if (choice >> bit & 1) chosen[choice][n++] = bit;
}

// Writes the chosen bytes among the first 8, and returns their end.
static char *pack(char *to, v128_t v, uint8_t choice) {
  v128_t packed = wasm_i8x16_swizzle(v, wasm_v128_load64_zero(chosen[choice]));
  memcpy(to, &(uint64_t){wasm_i64x2_extract_lane(packed, 0)}, 8);
  return to + __builtin_popcount(choice);
}

static void process(uint32_t rows) {
  for (uint32_t i = 0; i < rows; i++) {
    weft_text text = weft_get_text(in, i);
    char *slug = weft_reserve(out, text.size + 16), *end = slug;
    uint32_t in_word = 0;
    for (uint32_t j = 0; j < text.size; j += 16) {
      uint32_t size = text.size - j < 16 ? text.size - j : 16;
      bytes c = (bytes)wasm_v128_load(text.data + j), letter = (c | 32) - 'a' < 26;
      bytes kept = letter | (c - '0' < 10) | (c >= 0x80);
      v128_t folded = wasm_v128_bitselect((v128_t)(c | (letter & 32)), wasm_i8x16_splat('-'), (v128_t)kept);
      // A separator counts only right after a word.
      uint32_t words = wasm_i8x16_bitmask((v128_t)kept), choice = (words | words << 1 | in_word) & ((1 << size) - 1);
      end = pack(pack(end, folded, choice), wasm_i64x2_shuffle(folded, folded, 1, 1), choice >> 8);
      in_word = words >> (size - 1) & 1;
    }
    weft_commit(out, end - slug - (end > slug && !in_word));
  }
  weft_copy_nulls(out, in);
}

WEFT_PLUGIN(WEFT_CLASSES({"slug", .plan = plan, .process = process,
                          WEFT_PROPERTIES({"column", WEFT_PROPERTY_COLUMN, .required = true})}))
