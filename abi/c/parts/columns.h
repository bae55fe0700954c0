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
