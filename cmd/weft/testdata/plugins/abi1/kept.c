// The source of kept.wasm, which stands for every plugin that was built for ABI 1. Never build it again or change
// kept.toml: if the test fails, weft has broken them. It was built by clang 14, with the first weft.h and these flags:
// --target=wasm32 -Oz -mbulk-memory -ffreestanding -nostdlib -Wl,--no-entry,--strip-all
#include "weft.h"

static const weft_column *in, *side;
static weft_builder *out;
static int64_t number, total;

// The shape columns, with no state.
static void plan_scale(void) {
  const char *column = weft_get_property("column")->text;
  number = weft_get_property("by")->integer;
  in = weft_read(0, column, "bigint");
  out = weft_write(column, "bigint");
}
static void scale(uint32_t rows) {
  for (uint32_t i = 0; i < rows; i++) {
    if (!weft_is_null(in, i) && weft_get_int(in, i) < 0) weft_fail_row(0, i, "a negative number");
    weft_put_int(out, weft_get_int(in, i) * number);
  }
  weft_copy_nulls(out, in);
}

// The shape indexed, per key: keeps the row with the greatest n.
static void plan_top(void) {
  weft_key_by(0, weft_get_property("key")->text);
  weft_order_by(0, "n", WEFT_DESCENDING | WEFT_NULLS_LAST);
}
static void top(weft_group group) {
  if (group.first && group.start < group.end) weft_pick(group.start);
}

// The shape rows, global, with a side input: counts the rows of both.
static void plan_count(void) {
  weft_global();
  total = 0;
  in = weft_read(0, "n", NULL), side = weft_read(1, "n", NULL);
  out = weft_write(weft_get_context()->node, "bigint");
}
static void count(uint32_t rows) { total += rows; }
static void count_side(uint32_t input, uint32_t rows) { total += 100 * rows; }
static void report(void) { weft_put_int(out, total); }

static void initial(uint32_t rows, const weft_column *args, weft_builder *result) {
  for (uint32_t i = 0; i < rows; i++) {
    weft_text text = weft_get_text(args, i);
    uint32_t size = text.size > 0;
    while (size < text.size && (text.data[size] & 0xc0) == 0x80) size++;
    weft_put_text(result, (weft_text){text.data, size});
  }
  weft_copy_nulls(result, args);
}

WEFT_PLUGIN(WEFT_CLASSES({"scale", .plan = plan_scale, .process = scale,
                          WEFT_PROPERTIES({"column", WEFT_PROPERTY_COLUMN, .required = true},
                                          {"by", WEFT_PROPERTY_INTEGER, WEFT_DEFAULT(.integer = 10)})},
                         {"top", .shape = WEFT_INDEXED, .plan = plan_top, .group = top,
                          WEFT_PROPERTIES({"key", WEFT_PROPERTY_COLUMN, .required = true})},
                         {"count", .shape = WEFT_ROWS, .least_inputs = 2, .plan = plan_count, .side = count_side,
                          .process = count, .flush = report}),
            WEFT_FUNCTIONS({"initial", "text string", "string", initial}))
