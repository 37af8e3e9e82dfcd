#include <stdbool.h>
#include <stdint.h>

// A node of a tree laid out in source order. Its descendants lie between it and `after`.
typedef struct {
  uint32_t start, end, row, parent, after;
  uint16_t symbol, field;
  bool named;
} gate_node;

typedef struct {
  gate_node *nodes; // from malloc; NULL when parsing gave up
  uint32_t count;
  bool broken;
} gate_tree;

// From gate_use_arena on, all that tree-sitter allocates on a thread lasts until that thread's gate_clear_arena.
void gate_use_arena(void);
void gate_clear_arena(void);

gate_tree gate_parse(const void *language, const char *bytes, uint32_t length, int seconds);
