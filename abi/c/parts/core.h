// The C SDK for weft plugins (ABI 1). It needs clang 14 or later with wasm-ld, and no libc.
// Any number of files may include it; one of them ends with WEFT_PLUGIN. Names that start with weft__ are private.
#ifndef WEFT_H
#define WEFT_H
#if !defined(__wasm32__) || !defined(__wasm_bulk_memory__)
#error "build with \"weft plugin build\", or with clang --target=wasm32 -mbulk-memory -ffreestanding -nostdlib"
#endif
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WEFT__FN static inline __attribute__((unused))
#define WEFT__COLD static __attribute__((unused, noinline))
#define WEFT__PRINTF(n) __attribute__((format(printf, n, n + 1)))

// ---- Types and declarations ----

typedef enum {
  WEFT_VOID = 1, WEFT_BOOLEAN, WEFT_TINYINT, WEFT_SMALLINT, WEFT_INT, WEFT_BIGINT, WEFT_FLOAT, WEFT_DOUBLE, WEFT_DECIMAL,
  WEFT_STRING, WEFT_BINARY, WEFT_DATE, WEFT_TIMESTAMP, WEFT_TIMESTAMP_NTZ, WEFT_ARRAY, WEFT_MAP, WEFT_STRUCT
} weft_kind;
typedef enum {
  WEFT_PROPERTY_STRING = 1, WEFT_PROPERTY_INTEGER, WEFT_PROPERTY_FLOAT, WEFT_PROPERTY_BOOLEAN, WEFT_PROPERTY_COLUMN,
  WEFT_PROPERTY_STRINGS, WEFT_PROPERTY_COLUMNS
} weft_property_type;
typedef enum { WEFT_COLUMNS = 1, WEFT_ROWS, WEFT_INDEXED } weft_shape;
typedef enum { WEFT_DEBUG, WEFT_INFO, WEFT_WARNING, WEFT_ERROR } weft_level;
enum { WEFT_DESCENDING = 1, WEFT_NULLS_LAST = 2 };

typedef struct { const char *data; uint32_t size; } weft_text; // has no terminator
typedef struct { uint32_t start, end; } weft_range;
// A large group comes in parts: first and last tell whether this part starts it and ends it.
typedef struct { uint32_t start, end; bool first, last; } weft_group;
typedef struct { const char *pipeline, *domain, *node, *run_id, *time_zone; int64_t run_time; } weft_context;
// A name with a type. A schema is a field too: its children are the columns.
typedef struct weft_field { const char *name; weft_kind kind; uint32_t precision, scale, child_count; struct weft_field *children; } weft_field;
// A column of the current batch. The next batch overwrites its buffers.
typedef struct weft_column {
  weft_kind kind; uint32_t length; const uint8_t *validity; const int32_t *offsets; const void *data;
  uint32_t data_size, child_count; const struct weft_column *children;
} weft_column;
typedef struct { char *data; uint32_t size, capacity; } weft__bytes;
// An output column, to which values are appended.
typedef struct weft_builder {
  weft_kind kind; uint32_t length; const weft_field *field; struct weft_builder *children;
  weft__bytes validity, offsets, data, sources; weft_column *sent_children;
} weft_builder;

// A property's value. A string or a column is in text; a list of them is in texts, which ends with NULL.
typedef struct { const char *name, *text, **texts; uint32_t count; int64_t integer; double number; bool flag, present; } weft_value;
typedef struct { const char *name; weft_property_type type; const char *description; bool required, secret; const weft_value *fallback; } weft_property;
typedef struct {
  const char *name, *description;
  const weft_property *properties;
  uint32_t least_inputs, most_inputs;
  bool needs_output;
  weft_shape shape;                            // WEFT_COLUMNS unless given
  void (*plan)(void);                          // says what is read and written, and resets the class's state
  void (*side)(uint32_t input, uint32_t rows); // for each batch of a side input
  void (*process)(uint32_t rows);              // for each batch of input 0
  void (*group)(weft_group group);             // after process, for each key in the batch
  void (*flush)(void);                         // after the last batch
} weft_class;
typedef struct {
  const char *name, *args, *result; // such as "net", "price double, discount double", "double"
  void (*call)(uint32_t rows, const weft_column *args, weft_builder *out);
  const char *description;
  bool is_volatile;
} weft_function;
typedef struct { const char *description; const weft_class *classes; const weft_function *functions; } weft_plugin;

#define WEFT_CLASSES(...) .classes = (const weft_class[]){__VA_ARGS__, {0}}
#define WEFT_FUNCTIONS(...) .functions = (const weft_function[]){__VA_ARGS__, {0}}
#define WEFT_PROPERTIES(...) .properties = (const weft_property[]){__VA_ARGS__, {0}}
#define WEFT_DEFAULT(...) .fallback = &(const weft_value){__VA_ARGS__}
#define WEFT_TEXTS(...) .texts = (const char *[]){__VA_ARGS__, NULL}

typedef struct { uint32_t input, rows, column_count; const weft_column *columns; const int32_t *groups, *source_rows; } weft__batch;
typedef struct { uint32_t size, function, flags, group_count, batch_count; const weft__batch *batches; } weft__call;
typedef struct { weft_field schema; weft__bytes use, reads; const int32_t *groups; } weft__input;
typedef struct weft__block { struct weft__block *older, *next_free; uint32_t order, scoped; } weft__block;
typedef struct {
  const weft_class *class;
  weft__input *inputs; weft_value *values; weft_field declared; weft_context context;
  uint32_t input_count, value_count, shape, state, group;
  bool whole_groups;
  weft__bytes outputs, columns, picks;
} weft__node;
// Weak, so that all the files of a plugin share one.
__attribute__((weak)) struct weft__globals {
  weft__block *newest, *free[32];
  uint64_t top, end;
  bool scoped, failed;
  void *request;
  weft_builder *results;
  weft__node node;
} weft__;

__attribute__((import_module("weft"), import_name("send"))) void weft__send(int what, const void *data, uint32_t size);

// ---- Memory, and the little of libc that is given ----

#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset
__attribute__((weak, no_builtin)) size_t strlen(const char *s) { size_t n = 0; while (s[n]) n++; return n; }
__attribute__((weak, no_builtin)) int memcmp(const void *a, const void *b, size_t size) {
  for (const uint8_t *x = a, *y = b; size--; x++, y++) if (*x != *y) return *x - *y;
  return 0;
}

// Blocks hold a power of two of bytes. Running out traps, which the host reports with the memory limit.
WEFT__COLD void *weft__take(uint64_t size, bool scoped) {
  if (size > 1u << 31) { __builtin_wasm_memory_grow(0, 65536); __builtin_trap(); }
  uint32_t order = size <= 16 ? 4 : 32 - __builtin_clz((uint32_t)size - 1);
  weft__block *block = weft__.free[order];
  if (block) {
    weft__.free[order] = block->next_free;
  } else {
    uint64_t need = sizeof *block + (1ull << order);
    if (weft__.end - weft__.top <= need + 16) { // a 128-bit load may run past the last block
      size_t pages = need / 65536 + 1, first = __builtin_wasm_memory_grow(0, pages);
      if (first == SIZE_MAX) __builtin_trap();
      if (first * 65536ull != weft__.end) weft__.top = first * 65536ull;
      weft__.end = (first + pages) * 65536ull;
    }
    block = (weft__block *)(uintptr_t)weft__.top;
    weft__.top += need;
    *block = (weft__block){.older = weft__.newest, .order = order};
    weft__.newest = block;
  }
  block->scoped = scoped;
  return block + 1;
}
// Returns zeroed memory at a multiple of 16. What a class allocates is freed before the next plan.
WEFT__COLD void *weft_alloc(uint64_t size) { return memset(weft__take(size, weft__.scoped), 0, size); }
WEFT__COLD void weft_free(void *memory) {
  if (!memory) return;
  weft__block *block = (weft__block *)memory - 1;
  block->scoped = false;
  block->next_free = weft__.free[block->order];
  weft__.free[block->order] = block;
}
// As realloc: the new bytes are not zeroed.
WEFT__COLD void *weft_resize(void *memory, uint64_t size) {
  if (!memory) return weft__take(size, weft__.scoped);
  weft__block *block = (weft__block *)memory - 1;
  if (size <= 1u << block->order) return memory;
  void *moved = memcpy(weft__take(size, block->scoped), memory, 1u << block->order);
  weft_free(memory);
  return moved;
}
// Copies text, to keep it beyond its batch, and adds a terminator.
WEFT__COLD char *weft_keep(weft_text text) { return memcpy(weft_alloc(text.size + 1ull), text.data, text.size); }
WEFT__FN bool weft_equal(weft_text a, weft_text b) { return a.size == b.size && !memcmp(a.data, b.data, a.size); }
WEFT__FN weft_text weft_text_of(const char *s) { return (weft_text){s, s ? strlen(s) : 0}; }
WEFT__COLD bool weft__same(const char *a, const char *b) { return weft_equal(weft_text_of(a), weft_text_of(b)); }
WEFT__FN char weft__lower(char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }
WEFT__COLD bool weft__same_folded(const char *a, const char *b) {
  while (*a && weft__lower(*a) == weft__lower(*b)) a++, b++;
  return *a == *b;
}

WEFT__COLD void weft__grow(weft__bytes *b, uint64_t more) {
  b->data = weft_resize(b->data, b->size + more);
  b->capacity = 1u << ((weft__block *)b->data - 1)->order;
}
WEFT__FN void *weft__room(weft__bytes *b, uint64_t more) {
  if (__builtin_expect(more > b->capacity - b->size, 0)) weft__grow(b, more);
  return b->data + b->size;
}
WEFT__FN void *weft__extend(weft__bytes *b, uint64_t more) { void *at = weft__room(b, more); b->size += more; return at; }
WEFT__COLD void weft__append(weft__bytes *b, const void *data, uint32_t size) { memcpy(weft__extend(b, size), data, size); }
WEFT__COLD void weft__print(weft__bytes *b, const char *s) { weft__append(b, s, weft_text_of(s).size); }

// ---- Messages, logs and errors ----

WEFT__COLD void weft__put(weft__bytes *m, uint32_t tag, const void *data, uint32_t size) {
  weft__append(m, (uint32_t[]){tag, size}, 8);
  weft__append(m, data, size);
}
WEFT__COLD void weft__put_u32(weft__bytes *m, uint32_t tag, uint32_t value) { weft__put(m, tag, &value, 4); }
WEFT__COLD void weft__put_name(weft__bytes *m, uint32_t tag, const char *s) { if (s) weft__put(m, tag, s, strlen(s)); }
WEFT__COLD uint32_t weft__open(weft__bytes *m, uint32_t tag) { weft__put(m, tag, "", 0); return m->size; }
WEFT__COLD void weft__close(weft__bytes *m, uint32_t start) { memcpy(m->data + start - 4, &(uint32_t){m->size - start}, 4); }
// Runs the statement after it with m inside a nested message.
#define WEFT__NEST(m, tag) for (uint32_t weft__at = weft__open(m, tag); weft__at; weft__close(m, weft__at), weft__at = 0)
WEFT__COLD void weft__post(int what, weft__bytes *m) {
  if (!weft__.failed) weft__send(what, m->data, m->size);
  weft__.failed |= what == 4;
  weft_free(m->data);
}
// Takes the next field with a tag off the front of a message. Its data is NULL when there is none.
WEFT__COLD weft_text weft__next(weft_text *m, uint32_t tag) {
  while (m->size >= 8) {
    uint32_t head[2];
    memcpy(head, m->data, 8);
    weft_text body = {m->data + 8, head[1]};
    *m = (weft_text){body.data + body.size, m->size - 8 - body.size};
    if (head[0] == tag) return body;
  }
  return (weft_text){0};
}
WEFT__FN weft_text weft__get(weft_text m, uint32_t tag) { return weft__next(&m, tag); }
WEFT__COLD char *weft__get_name(weft_text m, uint32_t tag) { return weft_keep(weft__get(m, tag)); }
WEFT__COLD uint32_t weft__count(weft_text m, uint32_t tag) { uint32_t n = 0; while (weft__next(&m, tag).data) n++; return n; }
WEFT__COLD uint64_t weft__get_bits(weft_text m, uint32_t tag) {
  uint64_t bits = 0;
  weft_text body = weft__get(m, tag);
  memcpy(&bits, body.data, body.size < 8 ? body.size : 8);
  return bits;
}

WEFT__COLD void weft__digits(weft__bytes *m, uint64_t n, int least) {
  if (n >= 10 || least > 1) weft__digits(m, n / 10, least - 1);
  weft__append(m, &"0123456789"[n % 10], 1);
}
WEFT__COLD void weft__fraction(weft__bytes *m, double x) {
  if (x < 0) weft__print(m, "-"), x = -x;
  if (!__builtin_isfinite(x)) { weft__print(m, x > 0 ? "inf" : "nan"); return; }
  uint32_t exponent = 0;
  if (x >= 1e12) while (x >= 10) x /= 10, exponent++;
  uint64_t millionths = x * 1e6 + 0.5;
  weft__digits(m, millionths / 1000000, 1), weft__print(m, "."), weft__digits(m, millionths % 1000000, 6);
  if (exponent) weft__print(m, "e+"), weft__digits(m, exponent, 1);
}
// Knows %s, %.*s, %c, %f, %%, and %d and %u with z, l or ll. From any other on, the format is written as it stands.
WEFT__COLD void weft__format(weft__bytes *m, const char *f, va_list args) {
  for (; *f; f++) {
    if (*f != '%') { weft__append(m, f, 1); continue; }
    const char *start = f++;
    int longs = 0;
    for (; *f == 'l' || *f == 'z'; f++) longs++;
    if (*f == 'd') {
      int64_t n = longs > 1 ? va_arg(args, int64_t) : va_arg(args, int32_t);
      weft__print(m, n < 0 ? "-" : ""), weft__digits(m, n < 0 ? -(uint64_t)n : (uint64_t)n, 1);
    } else if (!memcmp(f, ".*s", 3)) {
      int size = va_arg(args, int);
      weft__append(m, va_arg(args, const char *), size), f += 2;
    } else if (*f == 'u') weft__digits(m, longs > 1 ? va_arg(args, uint64_t) : va_arg(args, uint32_t), 1);
    else if (*f == 's') weft__print(m, va_arg(args, const char *));
    else if (*f == 'f') weft__fraction(m, va_arg(args, double));
    else if (*f == 'c' || *f == '%') weft__append(m, &(char){*f == 'c' ? va_arg(args, int) : '%'}, 1);
    else { weft__print(m, start); return; }
  }
}
#define WEFT__SAY(what, tag, head) do { \
    weft__bytes m = {0}; va_list args; va_start(args, format); \
    head; WEFT__NEST(&m, tag) weft__format(&m, format, args); \
    va_end(args); weft__post(what, &m); \
  } while (0)
WEFT__COLD WEFT__PRINTF(2) void weft_log(weft_level level, const char *format, ...) { WEFT__SAY(3, 2, weft__put_u32(&m, 1, level)); }
// These fail the run. They do return, and so should their caller; only the first failure is reported.
WEFT__COLD WEFT__PRINTF(1) void weft_fail(const char *format, ...) { WEFT__SAY(4, 1, (void)0); }
WEFT__COLD WEFT__PRINTF(2) void weft_fail_property(const char *name, const char *format, ...) { WEFT__SAY(4, 1, weft__put_name(&m, 4, name)); }
WEFT__COLD WEFT__PRINTF(3) void weft_fail_row(uint32_t input, uint32_t row, const char *format, ...) {
  WEFT__SAY(4, 1, (weft__put_u32(&m, 2, row), weft__put_u32(&m, 3, input)));
}
WEFT__FN bool weft_failed(void) { return weft__.failed; }

__attribute__((import_module("weft"), import_name("read_file"))) int32_t weft__read_file(const char *, uint32_t, void *, uint32_t);
// Returns a file of the granted folder, from weft_alloc and with a terminator. Its data is NULL if it cannot be read.
WEFT__COLD weft_text weft_read_file(const char *name) {
  for (int32_t room = 0;;) {
    char *data = weft_alloc(room + 1ull);
    int32_t size = weft__read_file(name, strlen(name), data, room);
    if (size >= 0 && size <= room) return (weft_text){data, size};
    weft_free(data);
    if (size < 0) return (weft_text){0};
    room = size;
  }
}
