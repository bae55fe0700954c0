// The source of the extension "privacy", which is already built and registered. To change it you need clang and lld:
//
//   weft plugin build plugins/privacy
//   weft plugin add plugins/privacy
#include "weft.h"

static const weft_column *in;
static weft_builder *out;

// Planning sees the schema but no rows, so "weft check" reports a column that is missing or is not text.
static void plan(void) {
  const char *column = weft_get_property("column")->text;
  in = weft_read(0, column, "string");
  out = weft_write(column, "string");
}

// orders@shop.example becomes o***@shop.example. Text that is no address becomes ***.
static void mask(weft_text email) {
  uint32_t after = email.size;
  while (after > 0 && email.data[after - 1] != '@') after--;
  uint32_t initial = 0, domain = 0;
  if (after > 1) {
    for (initial = 1; (email.data[initial] & 0xC0) == 0x80;) initial++; // a whole UTF-8 character
    domain = email.size - after + 1;
  }
  char *masked = weft_reserve(out, initial + 3 + domain);
  memcpy(masked, email.data, initial);
  memcpy(masked + initial, "***", 3);
  memcpy(masked + initial + 3, email.data + email.size - domain, domain);
  weft_commit(out, initial + 3 + domain);
}

static void process(uint32_t rows) {
  for (uint32_t i = 0; i < rows; i++) {
    if (weft_is_null(in, i)) weft_put_null(out);
    else mask(weft_get_text(in, i));
  }
}

WEFT_PLUGIN(WEFT_CLASSES({"mask_email", .plan = plan, .process = process,
                          WEFT_PROPERTIES({"column", WEFT_PROPERTY_COLUMN, .required = true})}))
