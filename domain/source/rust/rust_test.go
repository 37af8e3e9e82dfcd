//go:build cgo

package rust_test

import (
	"slices"
	"testing"

	"gate/domain/source"
	"gate/domain/source/rust"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, rust.Language) }

func TestOnlyTestItemsAreMarked(t *testing.T) {
	facts, err := rust.Language.Extract("lib.rs", []byte(`
		#[cfg(not(test))] fn live() {}
		#[cfg(test)] mod tests { struct Fake; impl Fake { fn new() {} } }
		#[tokio::test] async fn check() {}
		#[cfg(any(test, unix))] fn both() {}`))
	if err != nil {
		t.Fatal(err)
	}
	var marked []string
	for _, d := range facts.Decls {
		if d.Flags.Has(source.Test) && !d.Flags.Has(source.Hidden) {
			marked = append(marked, d.Name)
		}
	}
	if want := []string{"tests", "tests.Fake", "tests.Fake.new", "check"}; !slices.Equal(marked, want) {
		t.Errorf("marked %q, want %q", marked, want)
	}
}
