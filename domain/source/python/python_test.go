//go:build cgo

package python_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gate/domain/source/python"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, python.Language) }

func TestTangledCodeSparesTheRest(t *testing.T) {
	var code strings.Builder
	code.WriteString("from b import *\nfrom b import loop\nloop.x, absent\nclass C0: pass\nclass C1: pass\n")
	for i := 2; i < 1000; i++ {
		fmt.Fprintf(&code, "class C%d(C%d, C%d):\n def m(self): return super().m().m()\n", i, i-1, i-2)
		fmt.Fprintf(&code, "T%d = (T%d, T%d)\ndef f%[1]d(x: T%[1]d): return f%[4]d().a or x.a\n", i, i-1, i-2, i+1)
	}
	fmt.Fprintf(&code, "%s1%s\ndef last(): C2().m()\n", strings.Repeat("[", 5000), strings.Repeat("]", 5000))
	catalog, err := sourcetest.Extract(map[string][]byte{
		"a.py": []byte(code.String()),
		"b.py": []byte("from a import *\nfrom a import loop\n"),
	}, python.Language)
	if err != nil {
		t.Fatal(err)
	}
	if want := "a.py#last -> a.py#C2.m"; !slices.Contains(catalog.Edges(), want) {
		t.Errorf("missing: %s", want)
	}
}
