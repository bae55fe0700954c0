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

// ---- Fields ----

WEFT__FN const char *weft_kind_name(weft_kind kind) {
  static const char *const names[] = {"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal",
    "string", "binary", "date", "timestamp", "timestamp_ntz", "array", "map", "struct"};
  return kind >= WEFT_VOID && kind <= WEFT_STRUCT ? names[kind - 1] : "unknown";
}
WEFT__COLD bool weft__eat(const char **s, char c) { while (**s == ' ') ++*s; return **s == c && ++*s; }
WEFT__COLD char *weft__word(const char **s) {
  while (**s == ' ') ++*s;
  const char *start = *s;
  for (char c; (c = weft__lower(**s)) == '_' || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c & 0x80;) ++*s;
  return weft_keep((weft_text){start, *s - start});
}
WEFT__FN uint32_t weft__number(const char **s) {
  uint32_t n = 0;
  while (**s == ' ') ++*s;
  while (**s >= '0' && **s <= '9' && n < 100) n = n * 10 + *(*s)++ - '0';
  return n;
}
static bool weft__parse(const char **s, weft_field *f);
WEFT__COLD bool weft__parse_children(const char **s, weft_field *f) {
  do {
    f->children = weft_resize(f->children, ++f->child_count * sizeof *f);
    weft_field *child = &f->children[f->child_count - 1];
    *child = (weft_field){0};
    if (f->kind == WEFT_STRUCT) child->name = weft__word(s), weft__eat(s, ':');
    if (!weft__parse(s, child)) return false;
  } while (weft__eat(s, ','));
  return f->kind == WEFT_STRUCT || f->child_count == (f->kind == WEFT_MAP ? 2 : 1);
}
WEFT__COLD bool weft__parse(const char **s, weft_field *f) {
  const char *word = weft__word(s);
  for (weft_kind k = WEFT_VOID; k <= WEFT_STRUCT; k++) if (weft__same_folded(word, weft_kind_name(k))) f->kind = k;
  if (f->kind >= WEFT_ARRAY) return weft__eat(s, '<') && weft__parse_children(s, f) && weft__eat(s, '>');
  if (f->kind != WEFT_DECIMAL) return f->kind;
  if (!weft__eat(s, '(')) return false;
  f->precision = weft__number(s);
  if (weft__eat(s, ',')) f->scale = weft__number(s);
  return weft__eat(s, ')');
}
// Parses a type such as "decimal(12,2)" or "array<struct<id:int,tags:map<string,string>>>".
WEFT__COLD const weft_field *weft_type(const char *text) {
  weft_field *f = weft_alloc(sizeof *f);
  const char *s = text ? text : "";
  if (!weft__parse(&s, f) || !weft__eat(&s, 0)) weft_fail("\"%s\" is not a type", text);
  return f;
}
WEFT__COLD bool weft__same_type(const weft_field *a, const weft_field *b) {
  bool same = a->kind == b->kind && a->precision == b->precision && a->scale == b->scale && a->child_count == b->child_count;
  for (uint32_t k = 0; same && k < a->child_count; k++) {
    const weft_field *x = &a->children[k], *y = &b->children[k];
    same = weft__same_type(x, y) && (a->kind != WEFT_STRUCT || weft__same_folded(x->name, y->name));
  }
  return same;
}
WEFT__COLD void weft__put_field(weft__bytes *m, uint32_t tag, const weft_field *f) {
  WEFT__NEST(m, tag) {
    weft__put_name(m, 1, f->name), weft__put_u32(m, 2, f->kind), weft__put_u32(m, 3, f->precision), weft__put_u32(m, 4, f->scale);
    for (uint32_t k = 0; k < f->child_count; k++) weft__put_field(m, 5, &f->children[k]);
  }
}
WEFT__COLD void weft__get_fields(weft_text m, uint32_t tag, weft_field *parent) {
  parent->child_count = weft__count(m, tag);
  if (parent->child_count) parent->children = weft_alloc(parent->child_count * sizeof *parent);
  for (uint32_t k = 0; k < parent->child_count; k++) {
    weft_text f = weft__next(&m, tag);
    parent->children[k] = (weft_field){weft__get_name(f, 1), weft__get_bits(f, 2), weft__get_bits(f, 3), weft__get_bits(f, 4), 0, NULL};
    weft__get_fields(f, 5, &parent->children[k]);
  }
}

// ---- Reading. The value under a NULL is arbitrary. A loop over column->data is the fastest way to read numbers. ----

WEFT__FN bool weft__bit(const void *bits, uint32_t i) { return ((const uint8_t *)bits)[i / 8] >> i % 8 & 1; }
WEFT__FN uint32_t weft__width(weft_kind kind) { return kind <= WEFT_STRUCT ? "\0\0\0\1\2\4\10\4\10\20\0\0\4\10\10\0\0"[kind] : 0; }
WEFT__FN bool weft__is_text(weft_kind kind) { return kind == WEFT_STRING || kind == WEFT_BINARY; }
WEFT__FN bool weft__is_list(weft_kind kind) { return kind == WEFT_ARRAY || kind == WEFT_MAP; }
WEFT__COLD void weft__misuse(const char *function, weft_kind kind) { weft_fail("%s does not take a column of type %s", function, weft_kind_name(kind)); }
WEFT__FN bool weft__fits(bool ok, const char *function, weft_kind kind) {
  if (__builtin_expect(!ok, 0)) weft__misuse(function, kind);
  return ok;
}
#define WEFT__FITS(column, ok) weft__fits(ok, __func__, (column)->kind)

WEFT__FN bool weft_is_null(const weft_column *c, uint32_t i) { return c->kind == WEFT_VOID || (c->validity && !weft__bit(c->validity, i)); }
WEFT__FN bool weft_get_bool(const weft_column *c, uint32_t i) { return WEFT__FITS(c, c->kind == WEFT_BOOLEAN) && weft__bit(c->data, i); }
// Reads any integer, a date in days or a timestamp in microseconds.
WEFT__FN int64_t weft_get_int(const weft_column *c, uint32_t i) {
  if (c->kind == WEFT_BIGINT || c->kind == WEFT_TIMESTAMP || c->kind == WEFT_TIMESTAMP_NTZ) return ((const int64_t *)c->data)[i];
  if (c->kind == WEFT_INT || c->kind == WEFT_DATE) return ((const int32_t *)c->data)[i];
  if (c->kind == WEFT_SMALLINT) return ((const int16_t *)c->data)[i];
  return WEFT__FITS(c, c->kind == WEFT_TINYINT) ? ((const int8_t *)c->data)[i] : 0;
}
WEFT__FN double weft_get_double(const weft_column *c, uint32_t i) {
  if (c->kind == WEFT_DOUBLE) return ((const double *)c->data)[i];
  return WEFT__FITS(c, c->kind == WEFT_FLOAT) ? ((const float *)c->data)[i] : 0;
}
// A decimal is its value times 10 to the power of its scale.
WEFT__FN __int128 weft_get_decimal(const weft_column *c, uint32_t i) { return WEFT__FITS(c, c->kind == WEFT_DECIMAL) ? ((const __int128 *)c->data)[i] : 0; }
WEFT__FN weft_text weft_get_text(const weft_column *c, uint32_t i) {
  if (!WEFT__FITS(c, weft__is_text(c->kind))) return (weft_text){"", 0};
  return (weft_text){(const char *)c->data + c->offsets[i], c->offsets[i + 1] - c->offsets[i]};
}
// Where the elements of an array or a map lie in the column's children.
WEFT__FN weft_range weft_get_range(const weft_column *c, uint32_t i) {
  return WEFT__FITS(c, weft__is_list(c->kind)) ? (weft_range){c->offsets[i], c->offsets[i + 1]} : (weft_range){0, 0};
}

// ---- Writing. Each call appends; a pointer into a builder lasts until its next call. ----

// Appends n values of a fixed width, for the caller to fill.
WEFT__FN void *weft_values(weft_builder *b, uint32_t n) {
  uint32_t width = weft__width(b->kind);
  b->length += n;
  return weft__extend(&b->data, (uint64_t)n * (WEFT__FITS(b, width) ? width : 16));
}
WEFT__FN void weft_put_int(weft_builder *b, int64_t v) {
  if (b->kind == WEFT_BIGINT || b->kind == WEFT_TIMESTAMP || b->kind == WEFT_TIMESTAMP_NTZ) *(int64_t *)weft_values(b, 1) = v;
  else if ((b->kind == WEFT_INT || b->kind == WEFT_DATE) && v == (int32_t)v) *(int32_t *)weft_values(b, 1) = v;
  else if (b->kind == WEFT_SMALLINT && v == (int16_t)v) *(int16_t *)weft_values(b, 1) = v;
  else if (b->kind == WEFT_TINYINT && v == (int8_t)v) *(int8_t *)weft_values(b, 1) = v;
  else weft_fail("weft_put_int cannot put %lld in a column of type %s", v, weft_kind_name(b->kind));
}
WEFT__FN void weft_put_double(weft_builder *b, double v) {
  if (b->kind == WEFT_DOUBLE) *(double *)weft_values(b, 1) = v;
  else if (WEFT__FITS(b, b->kind == WEFT_FLOAT)) *(float *)weft_values(b, 1) = v;
}
WEFT__FN void weft_put_decimal(weft_builder *b, __int128 v) { if (WEFT__FITS(b, b->kind == WEFT_DECIMAL)) *(__int128 *)weft_values(b, 1) = v; }
WEFT__FN void weft_put_bool(weft_builder *b, bool v) {
  if (!WEFT__FITS(b, b->kind == WEFT_BOOLEAN)) return;
  if (b->length % 8 == 0) *(char *)weft__extend(&b->data, 1) = 0;
  b->data.data[b->length / 8] |= v << b->length % 8;
  b->length++;
}
// Builds a string in place: reserve at least as many bytes as it will have, write them, and commit those that count.
WEFT__FN char *weft_reserve(weft_builder *b, uint64_t most) { return weft__room(&b->data, most); }
WEFT__FN void weft_commit(weft_builder *b, uint32_t size) {
  if (!WEFT__FITS(b, weft__is_text(b->kind))) return;
  uint32_t end = b->data.size += size;
  b->length++;
  *(uint32_t *)weft__extend(&b->offsets, 4) = end;
}
WEFT__FN void weft_put_text(weft_builder *b, weft_text text) {
  char *to = weft_reserve(b, text.size);
  uint32_t i = 0;
  if (text.size > 64) memcpy(to, text.data, i = text.size); // a bulk copy is slow to start
  for (; i + 8 <= text.size; i += 8) memcpy(to + i, text.data + i, 8);
  for (; i < text.size; i++) to[i] = text.data[i];
  weft_commit(b, text.size);
}
// Ends an array, a map or a struct, whose values have been appended to b->children.
WEFT__FN void weft_end(weft_builder *b) {
  if (weft__is_list(b->kind)) *(uint32_t *)weft__extend(&b->offsets, 4) = b->children->length;
  if (WEFT__FITS(b, b->kind >= WEFT_ARRAY)) b->length++;
}
WEFT__FN uint8_t *weft__validity(weft_builder *b, uint32_t length) {
  while (b->validity.size < (length + 7) / 8) *(uint64_t *)weft__extend(&b->validity, 8) = UINT64_MAX;
  return (uint8_t *)b->validity.data;
}
WEFT__FN void weft_set_null(weft_builder *b, uint32_t i) { weft__validity(b, i + 1)[i / 8] &= ~(1u << i % 8); }
WEFT__FN void weft_put_null(weft_builder *b) {
  weft_set_null(b, b->length);
  for (uint32_t k = 0; b->kind == WEFT_STRUCT && k < b->field->child_count; k++) weft_put_null(&b->children[k]);
  if (b->kind == WEFT_VOID) b->length++;
  else if (b->kind == WEFT_BOOLEAN) weft_put_bool(b, false);
  else if (weft__is_text(b->kind)) weft_commit(b, 0);
  else if (b->kind >= WEFT_ARRAY) weft_end(b);
  else memset(weft_values(b, 1), 0, weft__width(b->kind));
}
// Makes row i of the output NULL wherever row i of a column is.
WEFT__COLD void weft_copy_nulls(weft_builder *b, const weft_column *c) {
  if (!c->validity && c->kind != WEFT_VOID) return;
  uint8_t *bits = weft__validity(b, c->length);
  for (uint32_t i = 0; i < c->length / 8; i++) bits[i] &= c->kind == WEFT_VOID ? 0 : c->validity[i];
  for (uint32_t i = c->length & ~7u; i < c->length; i++) if (weft_is_null(c, i)) weft_set_null(b, i);
}
// Appends value i of a column of the same type, whatever that is.
WEFT__FN void weft_put_from(weft_builder *b, const weft_column *c, uint32_t i) {
  uint32_t width = weft__width(c->kind);
  if (!WEFT__FITS(c, b->kind == c->kind && b->field->child_count == c->child_count)) return;
  if (weft_is_null(c, i)) weft_put_null(b);
  else if (width) memcpy(weft_values(b, 1), (const char *)c->data + i * width, width);
  else if (c->kind == WEFT_BOOLEAN) weft_put_bool(b, weft_get_bool(c, i));
  else if (weft__is_text(c->kind)) weft_put_text(b, weft_get_text(c, i));
  else {
    weft_range r = c->kind == WEFT_STRUCT ? (weft_range){i, i + 1} : weft_get_range(c, i);
    for (uint32_t k = 0; k < c->child_count; k++)
      for (uint32_t j = r.start; j < r.end; j++) weft_put_from(&b->children[k], &c->children[k], j);
    weft_end(b);
  }
}
WEFT__COLD void weft__start(weft_builder *b, const weft_field *f) {
  *b = (weft_builder){.kind = f->kind, .field = f, .children = weft_alloc(f->child_count * sizeof *b)};
  b->sent_children = weft_alloc(f->child_count * sizeof(weft_column));
  *(uint32_t *)weft__extend(&b->offsets, 4) = 0;
  for (uint32_t k = 0; k < f->child_count; k++) weft__start(&b->children[k], &f->children[k]);
}
// Empties a builder into a column, which lasts until the builder is next written.
WEFT__COLD void weft__finish(weft_builder *b, weft_column *c) {
  for (uint32_t k = 0; k < b->field->child_count; k++) weft__finish(&b->children[k], &b->sent_children[k]);
  *c = (weft_column){b->kind, b->length, b->validity.size ? weft__validity(b, b->length) : NULL,
    weft__is_text(b->kind) || weft__is_list(b->kind) ? (int32_t *)b->offsets.data : NULL,
    b->data.data, b->data.size, b->field->child_count, b->sent_children};
  b->length = b->validity.size = b->data.size = 0;
  b->offsets.size = 4;
}

// ---- Planning. Inputs are numbered from 0, the primary one. ----

WEFT__FN const weft_context *weft_get_context(void) { return &weft__.node.context; }
WEFT__FN const weft_field *weft_declared(void) { return &weft__.node.declared; } // the node's "output" key
WEFT__FN uint32_t weft_input_count(void) { return weft__.node.input_count; }
WEFT__COLD weft__input *weft__input_at(uint32_t input) {
  if (input < weft_input_count()) return &weft__.node.inputs[input];
  weft_fail("the node has no input %u", input);
  return weft_alloc(sizeof(weft__input));
}
// An input's columns, under the name of its node.
WEFT__FN const weft_field *weft_schema(uint32_t input) { return &weft__input_at(input)->schema; }
// Never NULL: a property with no value and no default is not present, and is zero or empty.
WEFT__COLD const weft_value *weft_get_property(const char *name) {
  static const char *none[] = {NULL};
  static const weft_value absent = {.text = "", .texts = none};
  for (uint32_t i = 0; i < weft__.node.value_count; i++) if (weft__same(name, weft__.node.values[i].name)) return &weft__.node.values[i];
  const weft_property *p = weft__.node.class ? weft__.node.class->properties : NULL;
  while (p && p->name && !weft__same(name, p->name)) p++;
  if (!p || !p->name) weft_fail("the class declares no property \"%s\"", name);
  return &absent;
}
WEFT__COLD uint32_t weft__find(uint32_t input, const char *name) {
  const weft_field *schema = weft_schema(input);
  for (uint32_t k = 0; k < schema->child_count; k++) if (weft__same_folded(name, schema->children[k].name)) return k;
  weft_fail("the input \"%s\" has no column \"%s\"", schema->name, name);
  return 0;
}
WEFT__COLD const weft_field *weft_field_of(uint32_t input, const char *name) {
  uint32_t k = weft__find(input, name);
  return weft__.failed ? weft_type("void") : &weft_schema(input)->children[k];
}
// Asks for a column, which must have the type unless that is NULL. The result shows each batch in turn.
WEFT__COLD const weft_column *weft_read(uint32_t input, const char *name, const char *type) {
  const weft_field *f = weft_field_of(input, name);
  if (type && !weft__same_type(f, weft_type(type))) weft_fail("the column \"%s\" must be %s, not this %s", name, type, weft_kind_name(f->kind));
  weft__input *in = weft__input_at(input);
  struct { uint32_t number; weft_column *column; } *reads = (void *)in->reads.data, read = {weft__find(input, name), NULL};
  for (uint32_t i = 0; i < in->reads.size / 8; i++) if (reads[i].number == read.number) return reads[i].column;
  read.column = weft_alloc(sizeof(weft_column));
  read.column->kind = f->kind;
  weft__append(&in->reads, &read, 8), weft__put_u32(&in->use, 1, read.number);
  return read.column;
}
// Adds an output with the type of a field. It replaces the column of that name, if there is one.
WEFT__COLD weft_builder *weft_write_like(const char *name, const weft_field *type) {
  weft_field *f = memcpy(weft_alloc(sizeof *f), type, sizeof *f);
  weft_builder *b = weft_alloc(sizeof *b);
  f->name = weft_keep(weft_text_of(name));
  weft__start(b, f), weft__append(&weft__.node.outputs, &b, 4);
  return b;
}
WEFT__FN weft_builder *weft_write(const char *name, const char *type) { return weft_write_like(name, weft_type(type)); }
// For lineage: an output derives from the columns named so, or else from all that are read.
WEFT__COLD void weft_derive(weft_builder *b, uint32_t input, const char *name) {
  WEFT__NEST(&b->sources, 2) weft__put_u32(&b->sources, 1, input), weft__put_u32(&b->sources, 2, weft__find(input, name));
}
WEFT__FN void weft_key_by(uint32_t input, const char *name) { weft__put_u32(&weft__input_at(input)->use, 2, weft__find(input, name)); weft__.node.state |= 1; }
WEFT__COLD void weft_order_by(uint32_t input, const char *name, uint32_t flags) {
  weft__bytes *m = &weft__input_at(input)->use;
  WEFT__NEST(m, 3) weft__put_u32(m, 1, weft__find(input, name)), weft__put_u32(m, 2, flags & 1), weft__put_u32(m, 3, flags >> 1 & 1);
}
WEFT__FN void weft_whole_groups(void) { weft__.node.whole_groups = true; }
WEFT__FN void weft_global(void) { weft__.node.state |= 2; }

// ---- Running ----

// In the shape WEFT_INDEXED, adds an output row that copies its other columns from a row of the batch, or NULLs for -1.
WEFT__FN void weft_pick(int32_t row) { *(int32_t *)weft__extend(&weft__.node.picks, 4) = row; }
// The rows that a keyed input has for the current group.
WEFT__FN weft_range weft_group_rows(uint32_t input) {
  const int32_t *groups = weft__input_at(input)->groups;
  return groups ? (weft_range){groups[weft__.node.group], groups[weft__.node.group + 1]} : (weft_range){0, 0};
}
WEFT__COLD void weft__emit(uint32_t rows) {
  weft__node *n = &weft__.node;
  weft_builder **outputs = (weft_builder **)n->outputs.data;
  uint32_t count = n->outputs.size / 4;
  if (n->shape == WEFT_ROWS) rows = count ? outputs[0]->length : 0;
  if (n->shape == WEFT_INDEXED) rows = n->picks.size / 4;
  else if (n->picks.size) weft_fail("weft_pick needs the shape WEFT_INDEXED");
  weft_column *columns = weft__room(&n->columns, count * sizeof *columns);
  for (uint32_t k = 0; k < count; k++) {
    if (outputs[k]->length != rows) weft_fail("the output \"%s\" has %u values for %u rows", outputs[k]->field->name, outputs[k]->length, rows);
    weft__finish(outputs[k], &columns[k]);
  }
  if (rows && !weft__.failed) weft__send(2, &(weft__batch){0, rows, count, columns, NULL, (int32_t *)n->picks.data}, sizeof(weft__batch));
  n->picks.size = 0;
}
// Sends the rows written so far and empties the outputs, to bound memory. Not in the shape WEFT_COLUMNS.
WEFT__FN void weft_emit(void) { weft__emit(0); }

WEFT__COLD void weft__describe_property(weft__bytes *m, const weft_property *p) {
  weft__put_name(m, 1, p->name), weft__put_name(m, 2, p->description);
  weft__put_u32(m, 3, p->type), weft__put_u32(m, 4, p->required), weft__put_u32(m, 5, p->secret);
  const weft_value *v = p->fallback;
  if (v) WEFT__NEST(m, 6) {
    weft__put_name(m, 1, p->name), weft__put_name(m, 2, v->text);
    for (const char **text = v->texts; text && *text; text++) weft__put_name(m, 2, *text);
    weft__put(m, 3, &v->integer, 8), weft__put(m, 4, &v->number, 8), weft__put_u32(m, 5, v->flag);
  }
}
WEFT__COLD void weft__describe(const weft_plugin *plugin) {
  weft__bytes m = {0};
  for (const weft_class *c = plugin->classes; c && c->name; c++) WEFT__NEST(&m, 1) {
    weft__put_name(&m, 1, c->name), weft__put_name(&m, 2, c->description);
    for (const weft_property *p = c->properties; p && p->name; p++) WEFT__NEST(&m, 3) weft__describe_property(&m, p);
    weft__put_u32(&m, 4, c->least_inputs), weft__put_u32(&m, 5, c->most_inputs), weft__put_u32(&m, 6, c->needs_output);
  }
  for (const weft_function *f = plugin->functions; f && f->name; f++) WEFT__NEST(&m, 2) {
    weft_field args = {.kind = WEFT_STRUCT};
    const char *s = f->args;
    if (s && *s && !(weft__parse_children(&s, &args) && weft__eat(&s, 0))) weft_fail("\"%s\" is not a list like \"a int, b string\"", f->args);
    weft__put_name(&m, 1, f->name), weft__put_name(&m, 2, f->description);
    for (uint32_t k = 0; k < args.child_count; k++) weft__put_field(&m, 3, &args.children[k]);
    weft__put_field(&m, 4, weft_type(f->result)), weft__put_u32(&m, 5, f->is_volatile);
  }
  weft__put_name(&m, 3, plugin->description), weft__post(1, &m);
}
WEFT__COLD void weft__get_value(weft_text m, weft_value *v) {
  *v = (weft_value){.name = weft__get_name(m, 1), .text = weft__get_name(m, 2), .count = weft__count(m, 2),
    .integer = weft__get_bits(m, 3), .flag = weft__get_bits(m, 5), .present = true};
  memcpy(&v->number, &(uint64_t){weft__get_bits(m, 4)}, 8);
  v->texts = weft_alloc((v->count + 1) * sizeof *v->texts);
  for (uint32_t i = 0; i < v->count; i++) {
    weft_text text = weft__next(&m, 2);
    if (strlen(v->texts[i] = weft_keep(text)) != text.size) weft_fail_property(v->name, "a plugin in C takes no U+0000 in a property");
  }
}
WEFT__COLD void weft__plan(const weft_plugin *plugin, weft_text m) {
  for (weft__block *block = weft__.newest; block; block = block->older) if (block->scoped) weft_free(block + 1);
  weft__node *n = &weft__.node;
  weft_text values = m, inputs = m, c = weft__get(m, 5);
  *n = (weft__node){.value_count = weft__count(m, 2), .input_count = weft__count(m, 3), .context = {weft__get_name(c, 1),
    weft__get_name(c, 2), weft__get_name(c, 3), weft__get_name(c, 4), weft__get_name(c, 6), weft__get_bits(c, 5)}};
  n->values = weft_alloc(n->value_count * sizeof *n->values), n->inputs = weft_alloc(n->input_count * sizeof *n->inputs);
  for (uint32_t i = 0; i < n->value_count; i++) weft__get_value(weft__next(&values, 2), &n->values[i]);
  for (uint32_t i = 0; i < n->input_count; i++) {
    weft_text input = weft__next(&inputs, 3);
    n->inputs[i].schema = (weft_field){.name = weft__get_name(input, 1), .kind = WEFT_STRUCT};
    weft__get_fields(input, 2, &n->inputs[i].schema);
  }
  n->declared.kind = WEFT_STRUCT, weft__get_fields(m, 4, &n->declared);
  const char *name = weft__get_name(m, 1);
  for (const weft_class *k = plugin->classes; k && k->name; k++) if (weft__same(k->name, name)) n->class = k;
  if (!n->class || !n->class->plan) { weft_fail("there is no class \"%s\" with a plan", name); return; }
  n->shape = n->class->shape ? n->class->shape : WEFT_COLUMNS;
  n->class->plan();
  if (n->state == 3) weft_fail("a plan cannot call both weft_key_by and weft_global");
  if (n->class->group && !n->class->process && n->state != 1) weft_fail("a class with a group function must call weft_key_by");
}
WEFT__COLD void weft__reply_plan(const weft__node *n) {
  weft__bytes m = {0};
  weft__put_u32(&m, 1, n->shape), weft__put_u32(&m, 2, n->state), weft__put_u32(&m, 5, n->whole_groups);
  for (uint32_t i = 0; i < n->input_count; i++) weft__put(&m, 3, n->inputs[i].use.data, n->inputs[i].use.size);
  for (uint32_t k = 0; k < n->outputs.size / 4; k++) WEFT__NEST(&m, 4) {
    const weft_builder *b = ((weft_builder **)n->outputs.data)[k];
    weft__put_field(&m, 1, b->field), weft__append(&m, b->sources.data, b->sources.size);
  }
  weft__post(1, &m);
}
WEFT__COLD void weft__bind(const weft__call *call) {
  for (const weft__batch *b = call->batches; b < call->batches + call->batch_count; b++) {
    weft__input *in = weft__input_at(b->input);
    in->groups = b->groups;
    for (uint32_t k = 0; k < b->column_count; k++) *((weft_column **)in->reads.data)[2 * k + 1] = b->columns[k];
  }
}
WEFT__COLD void weft__process(weft__node *n, const weft__call *call) {
  const int32_t *groups = call->batches->groups;
  if (n->class->process) n->class->process(call->batches->rows);
  for (uint32_t g = 0; n->class->group && g < call->group_count && !weft__.failed; g++) {
    n->group = g;
    n->class->group((weft_group){groups[g], groups[g + 1], g > 0 || !(call->flags & 1), g + 1 < call->group_count || !(call->flags & 2)});
  }
  weft__emit(call->batches->rows);
}
WEFT__COLD void weft__function(const weft_function *functions, const weft__call *call) {
  uint32_t count = 0, rows = call->batches->rows;
  while (functions[count].name) count++;
  if (!weft__.results) weft__.results = weft_alloc(count * sizeof *weft__.results);
  const weft_function *f = &functions[call->function];
  weft_builder *b = &weft__.results[call->function];
  if (!b->field) weft__start(b, weft_type(f->result));
  f->call(rows, call->batches->columns, b);
  if (b->length != rows) weft_fail("the result has %u values for %u rows", b->length, rows);
  weft_column column;
  weft__finish(b, &column);
  if (!weft__.failed) weft__send(2, &(weft__batch){0, rows, 1, &column, NULL, NULL}, sizeof(weft__batch));
}
WEFT__FN int weft__dispatch(const weft_plugin *plugin, int op, const void *request, uint32_t size) {
  weft__node *n = &weft__.node;
  const weft__call *call = request;
  weft__.scoped = op != 7;
  switch (op) {
  case 1: weft__describe(plugin); break;
  case 2: weft__plan(plugin, (weft_text){request, size}), weft__reply_plan(n); break;
  case 3: weft__plan(plugin, (weft_text){request, size}); break;
  case 4: weft__bind(call); if (n->class->side) n->class->side(call->batches->input, call->batches->rows); break;
  case 5: weft__bind(call), weft__process(n, call); break;
  case 6: if (n->class->flush) n->class->flush(); weft__emit(0); break;
  case 7: weft__function(plugin->functions, call); break;
  default: return 2;
  }
  return weft__.failed;
}

// Declares the plugin, from the members of weft_plugin: WEFT_PLUGIN(WEFT_CLASSES(...), WEFT_FUNCTIONS(...))
#define WEFT_PLUGIN(...) \
  static const weft_plugin weft__plugin = {__VA_ARGS__}; \
  __attribute__((export_name("weft_abi_version"))) int weft__version(void) { return 1; } \
  __attribute__((export_name("weft_buffer"))) void *weft__buffer(uint32_t size) { \
    weft_free(weft__.request); \
    return weft__.request = weft__take(size, false); \
  } \
  __attribute__((export_name("weft_call"))) int weft__entry(int op, const void *request, uint32_t size) { \
    return weft__dispatch(&weft__plugin, op, request, size); \
  }
#endif
