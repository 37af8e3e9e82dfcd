//go:build cgo

#include "parse.h"

#include <stdlib.h>
#include <time.h>

// The binding keeps tree-sitter's header to itself, so the part of its API
// (version 0.25) that is needed here is declared again.
typedef struct { uint32_t row, column; } point;
typedef struct { uint32_t context[4]; const void *id, *tree; } node;
typedef struct { const void *tree, *id; uint32_t context[3]; } cursor;
typedef struct { void *payload; uint32_t offset; bool has_error; } parse_state;
typedef struct { void *payload; bool (*progress)(parse_state *); } parse_options;
typedef struct {
  void *payload;
  const char *(*read)(void *, uint32_t, point, uint32_t *);
  int encoding;
  void *decode;
} input;

extern void *ts_parser_new(void);
extern void ts_parser_delete(void *);
extern bool ts_parser_set_language(void *, const void *);
extern void *ts_parser_parse_with_options(void *, const void *, input, parse_options);
extern node ts_tree_root_node(const void *);
extern uint32_t ts_node_descendant_count(node);
extern bool ts_node_has_error(node);
extern bool ts_node_is_named(node);
extern uint16_t ts_node_symbol(node);
extern uint32_t ts_node_start_byte(node);
extern uint32_t ts_node_end_byte(node);
extern point ts_node_start_point(node);
extern cursor ts_tree_cursor_new(node);
extern void ts_tree_cursor_delete(cursor *);
extern node ts_tree_cursor_current_node(const cursor *);
extern uint16_t ts_tree_cursor_current_field_id(const cursor *);
extern bool ts_tree_cursor_goto_first_child(cursor *);
extern bool ts_tree_cursor_goto_next_sibling(cursor *);
extern bool ts_tree_cursor_goto_parent(cursor *);

typedef struct { const char *bytes; uint32_t length; } buffer;

static const char *read_buffer(void *payload, uint32_t offset, point position, uint32_t *length) {
  const buffer *b = payload;
  *length = offset < b->length ? b->length - offset : 0;
  return *length ? b->bytes + offset : "";
}

static bool is_late(parse_state *state) { return time(NULL) > *(time_t *)state->payload; }

static gate_tree flatten(node root) {
  gate_tree flat = {malloc(ts_node_descendant_count(root) * sizeof(gate_node)), 0, ts_node_has_error(root)};
  if (!flat.nodes) return flat;
  cursor c = ts_tree_cursor_new(root);
  for (uint32_t parent = 0;;) {
    node n = ts_tree_cursor_current_node(&c);
    uint32_t at = flat.count++;
    flat.nodes[at] = (gate_node){
        .start = ts_node_start_byte(n), .end = ts_node_end_byte(n), .row = ts_node_start_point(n).row,
        .parent = parent, .after = flat.count, .symbol = ts_node_symbol(n),
        .field = ts_tree_cursor_current_field_id(&c), .named = ts_node_is_named(n)};
    if (ts_tree_cursor_goto_first_child(&c)) {
      parent = at;
      continue;
    }
    while (!ts_tree_cursor_goto_next_sibling(&c)) {
      if (!ts_tree_cursor_goto_parent(&c)) {
        ts_tree_cursor_delete(&c);
        return flat;
      }
      flat.nodes[parent].after = flat.count;
      parent = flat.nodes[parent].parent;
    }
  }
}

gate_tree gate_parse(const void *language, const char *bytes, uint32_t length, int seconds) {
  buffer source = {bytes, length};
  time_t deadline = time(NULL) + seconds;
  gate_tree flat = {0};
  void *parser = ts_parser_new();
  ts_parser_set_language(parser, language);
  void *tree = ts_parser_parse_with_options(parser, NULL, (input){&source, read_buffer}, (parse_options){&deadline, is_late});
  if (tree) flat = flatten(ts_tree_root_node(tree));
  ts_parser_delete(parser); // a grammar's scanner allocates for itself
  gate_clear_arena();
  return flat;
}
