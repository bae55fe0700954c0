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
