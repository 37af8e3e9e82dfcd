//go:build cgo

package javascript_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gate/domain/source"
	"gate/domain/source/javascript"
	"gate/domain/source/sourcetest"
)

func TestLinks(t *testing.T) { sourcetest.Run(t, javascript.Language) }

func catalog(t testing.TB, contents map[string][]byte) *sourcetest.Catalog {
	t.Helper()
	c, err := sourcetest.Extract(contents, javascript.Language)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSymbolsHaveKindsAndLines(t *testing.T) {
	const code = `import { a } from './a'
/** Sums. */
export const total = () => { const local = 1; class Local {} }
let { x, y: [z] } = a
@decorated
export default class Cart {
  constructor(private owner: string) {}
  // Empties it.
  @logged
  clear() {}
  [Symbol.iterator]() {}
}
interface Priced { (): void; price: number }
type Id = string
enum Size { Small }
namespace Shop { export function open() {} }
const fs = require('fs')
`
	want := []string{
		"function total 2 3-3", "variable x 4 4-4", "variable z 4 4-4", "class Cart 5 5-12",
		"method Cart.constructor 7 7-7", "field Cart.owner 7 7-7", "method Cart.clear 8 10-10",
		"interface Priced 13 13-13", "field Priced.price 13 13-13", "type Id 14 14-14",
		"enum Size 15 15-15", "constant Size.Small 15 15-15", "module Shop 16 16-16", "function Shop.open 16 16-16",
	}
	var got []string
	for _, d := range catalog(t, map[string][]byte{"a.ts": []byte(code)}).File("a.ts").Decls {
		if !d.Flags.Has(source.Hidden) {
			got = append(got, fmt.Sprintf("%s %s %d %d-%d", d.Kind, d.Name, d.DocLine, d.Line, d.EndLine))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("symbols = %q\nwant %q", got, want)
	}
}

func TestCarriageReturnsAloneEndLines(t *testing.T) {
	got := catalog(t, map[string][]byte{"a.js": []byte("// A comment.\rfunction f() {}\rconst g = f\r")}).Edges()
	if want := []string{"a.js#g -> a.js#f"}; !slices.Equal(got, want) {
		t.Errorf("edges = %q, want %q", got, want)
	}
}

func TestUnreadableFilesAreMarkedBroken(t *testing.T) {
	for _, c := range []struct {
		name, content string
		broken        bool
	}{
		{"package.json", `{"name": "a"`, true},
		{"package.json", `["a"]`, true},
		{"package.json", strings.Repeat("[", 1<<20), true},
		{"tsconfig.app.json", `{compilerOptions: {}}`, true},
		{"base.json", `{"compilerOptions": {`, true},
		{"pnpm-workspace.yaml", "packages: [a", true},
		{"a.ts", "export function f( {", true},
		{"tsconfig.json", "/* all defaults */ {}, ", true},
		{"tsconfig.json", "/* all defaults */ {} // done", false},
		{"tsconfig.json", "\n", false},
		{"fixture.json", "not JSON, and no manifest", false},
		{"a.ts", "export type * from './b'", false},
	} {
		if got := catalog(t, map[string][]byte{c.name: []byte(c.content)}).File(c.name).Broken; got != c.broken {
			t.Errorf("%s with %.40q: broken = %v", c.name, c.content, got)
		}
	}
}

// repeat joins n copies of a pattern, in which %[1]d counts and %[2]d is one ahead.
func repeat(n int, pattern string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, pattern+"%.0[3]s", i, i+1, "")
	}
	return b.String()
}

func TestExtremeCodeLeavesTheRestResolved(t *testing.T) {
	const n = 3000
	for name, code := range map[string]string{
		"nesting":      "const v = " + repeat(n, "[") + repeat(n, "]"),
		"chain":        "class C { m() { return this } }\nnew C()" + repeat(n, ".m()"),
		"aliases":      repeat(n, "type T%[1]d = T%[2]d\n") + "let v: T0; v.m()",
		"doubling":     repeat(60, "type T%[1]d<X> = T%[2]d<[X]> | T%[2]d<X[]>\n") + "let v: T0<1>; v.m()",
		"calls":        repeat(60, "function f%[1]d<X>(x: X) { return f%[2]d([x]) || f%[2]d({ x }) }\n") + "f0(1).m()",
		"diamonds":     repeat(300, "interface I%[1]d extends I%[2]d, J%[2]d { m%[1]d(): void }\ninterface J%[1]d extends I%[2]d, J%[2]d {}\n"),
		"merging":      repeat(n, "interface I extends J { m%[1]d(): I }\n"),
		"destructured": "const [" + repeat(n, "v%[1]d, ") + "] = [" + repeat(n, "w%[1]d, ") + "]",
	} {
		t.Run(name, func(t *testing.T) {
			code := "class Early { m() {} }\n" + code + "\nfunction late() { new Early().m() }\n"
			if edges := catalog(t, map[string][]byte{"a.ts": []byte(code)}).Edges(); !slices.Contains(edges, "a.ts#late -> a.ts#Early.m") {
				t.Error("the call after it is not resolved")
			}
		})
	}
}

func fixtures(t testing.TB) map[string][]byte {
	t.Helper()
	contents := map[string][]byte{}
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			contents[filepath.Base(name)+"/"+file.Name] = file.Data
		}
	}
	return contents
}

func TestDamagedCodeLinksAlikeEachTime(t *testing.T) {
	whole := fixtures(t)
	for seed := range uint64(20) {
		damaged := map[string][]byte{}
		for name, content := range whole {
			random := rand.New(rand.NewPCG(seed, uint64(len(content))))
			start := random.IntN(len(content) + 1)
			damaged[name] = slices.Concat(content[:start], content[min(len(content), start+random.IntN(40)):])
		}
		c := catalog(t, damaged)
		if first := c.Edges(); len(first) == 0 || !slices.Equal(first, c.Edges()) {
			t.Errorf("seed %d: the edges are missing or differ between runs", seed)
		}
	}
}

func BenchmarkExtractAndLink(b *testing.B) {
	contents := fixtures(b)
	for b.Loop() {
		catalog(b, contents).Link()
	}
}
