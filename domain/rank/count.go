package rank

import (
	"iter"

	"gate/domain/source"
)

// A Counter counts the terms of one file after another. It remembers how words
// split, since files share most of them. The zero value is ready for use.
type Counter struct {
	split   map[string]span // word → its terms in termsOf
	termsOf []int32
	ids     map[string]int32
	terms   []string
	counts  []int32
	seen    []int32
}

type span struct{ start, end int32 }

// A Counter forgets everything at this many words, which bounds its memory.
const maxRemembered = 50_000

// Count yields each term of a file once, and how often the file holds it. A
// term has no ASCII but letters, digits and a leading "=".
func (c *Counter) Count(content []byte, decls []source.Decl) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		c.reset()
		for _, word := range words(content) {
			for _, id := range c.lookup(word) {
				c.add(id)
			}
		}
		var buffer [maxWordBytes]byte
		for _, decl := range symbols(decls) {
			_, name := source.SplitName(decl.Name)
			for _, word := range words([]byte(name)) {
				c.add(c.id(nameTerm(buffer[:0], word)))
			}
		}
		for _, id := range c.seen {
			if !yield(c.terms[id], int(c.counts[id])) {
				return
			}
		}
	}
}

func (c *Counter) reset() {
	if c.split == nil || len(c.split) > maxRemembered {
		*c = Counter{split: map[string]span{}, ids: map[string]int32{}}
	}
	for _, id := range c.seen {
		c.counts[id] = 0
	}
	c.seen = c.seen[:0]
}

func (c *Counter) add(id int32) {
	if c.counts[id]++; c.counts[id] == 1 {
		c.seen = append(c.seen, id)
	}
}

func (c *Counter) lookup(word []byte) []int32 {
	s, known := c.split[string(word)]
	if !known {
		s.start = int32(len(c.termsOf))
		for term := range terms(word) {
			c.termsOf = append(c.termsOf, c.id(term))
		}
		s.end = int32(len(c.termsOf))
		c.split[string(word)] = s
	}
	return c.termsOf[s.start:s.end]
}

func (c *Counter) id(term []byte) int32 {
	id, known := c.ids[string(term)]
	if !known {
		id = int32(len(c.terms))
		c.terms, c.counts = append(c.terms, string(term)), append(c.counts, 0)
		c.ids[c.terms[id]] = id
	}
	return id
}

// symbols lists the declarations that are nodes of the graph.
func symbols(decls []source.Decl) []*source.Decl {
	visible := make([]*source.Decl, 0, len(decls))
	for i := range decls {
		if !decls[i].Flags.Has(source.Hidden) {
			visible = append(visible, &decls[i])
		}
	}
	return visible
}
