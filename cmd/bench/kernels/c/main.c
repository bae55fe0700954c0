// The benchmark's string kernel.
#include "weft.h"

static const weft_column *in;
static weft_builder *out;

static void plan(void) {
  const char *column = weft_get_property("column")->text;
  in = weft_read(0, column, "string");
  out = weft_write(column, "string");
}

// What each byte becomes in a slug, or 0 for a separator.
static char folded[256];

static void process(uint32_t rows) {
  for (int c = 0; c < 256; c++) {
    bool kept = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c >= 0x80;
    folded[c] = kept ? c : c >= 'A' && c <= 'Z' ? c + 32 : 0;
  }
  for (uint32_t i = 0; i < rows; i++) {
    weft_text text = weft_get_text(in, i);
    char *slug = weft_reserve(out, text.size);
    uint32_t size = 0;
    bool in_word = false;
    for (uint32_t j = 0; j < text.size; j++) {
      char c = folded[(uint8_t)text.data[j]];
      slug[size] = c ? c : '-';
      size += c || in_word;
      in_word = c;
    }
    weft_commit(out, size - (size && !in_word));
  }
  weft_copy_nulls(out, in);
}

WEFT_PLUGIN(WEFT_CLASSES({"slug", .plan = plan, .process = process,
                          WEFT_PROPERTIES({"column", WEFT_PROPERTY_COLUMN, .required = true})}))
