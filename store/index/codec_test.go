package index

import (
	"fmt"
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"

	"gate/domain/source"
)

// Every field is filled in at random, so a new one that the codec lacks fails here.
func TestPackingLosesNothing(t *testing.T) {
	random, p, d := rand.New(rand.NewSource(1)), newPacker(), &db{}
	for range 20 {
		value, _ := quick.Value(reflect.TypeFor[struct {
			source.Facts
			source.Links
		}](), random)
		facts, links := value.Field(0).Interface().(source.Facts), value.Field(1).Interface().(source.Links)
		slices.Sort(links.Reads)

		gotFacts := d.unpack(p.facts(&facts)).facts(d.unpack(p.decls(facts.Decls)).decls())
		got := d.unpack(p.edges(&links)).edges()
		got.Shapes, got.Misses, got.Reads = d.unpack(p.shapes(links.Shapes)).shapes(), d.unpack(p.misses(links.Misses)).misses(), d.unpack(p.reads(links.Reads)).reads()
		// Printed, an empty list equals a nil one.
		if fmt.Sprint(*gotFacts, *got) != fmt.Sprint(facts, links) || d.err != nil {
			t.Fatalf("packed %+v %+v\ngot %+v %+v, %v", facts, links, gotFacts, got, d.err)
		}
	}
}
