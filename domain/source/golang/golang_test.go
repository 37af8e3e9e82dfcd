package golang_test

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gate/domain/source"
	"gate/domain/source/golang"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, golang.Language) }

func catalogOf(t testing.TB, archive string) *sourcetest.Catalog {
	t.Helper()
	contents := map[string][]byte{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		contents[file.Name] = file.Data
	}
	catalog, err := sourcetest.Extract(contents, golang.Language)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func declarations(f *source.File) (lines []string) {
	for _, d := range f.Decls {
		if !d.Flags.Has(source.Hidden) {
			lines = append(lines, fmt.Sprintf("%s %s %d %d-%d", d.Kind, d.Name, d.DocLine, d.Line, d.EndLine))
		}
	}
	return lines
}

func TestDeclarations(t *testing.T) {
	file := catalogOf(t, `-- a.go --
package a

// List is documented.
type List[T any] struct {
	// So is this.
	head, tail *T
	sync.Mutex
	_ int
}

//line other.y:100
func (l *List[T]) Len() int {
	type local int
	return 0
}

// This is about the group.
const (
	A = iota
	B
)

var _, V = 1, 2

type I interface{ M() }
type Alias = I
`).File("a.go")
	want := []string{
		"struct List 3 4-9", "field List.head 5 6-6", "field List.tail 5 6-6", "field List.Mutex 7 7-7",
		"method List.Len 11 12-15", "constant A 19 19-19", "constant B 20 20-20", "variable V 23 23-23",
		"interface I 25 25-25", "method I.M 25 25-25", "type Alias 26 26-26",
	}
	if got := declarations(file); !slices.Equal(got, want) || file.Broken {
		t.Errorf("got %q, broken %v\nwant %q", got, file.Broken, want)
	}
}

func TestSyntaxErrorSparesOtherDeclarations(t *testing.T) {
	file := catalogOf(t, "-- a.go --\npackage a\n\nfunc Open() {\n\tif x {\n}\n\n// Doc.\nfunc After() {\n\t_ = `\nfunc Quoted() {}`\n}\n").File("a.go")
	want := []string{"function Open 3 3-5", "function After 7 8-11"}
	if got := declarations(file); !slices.Equal(got, want) || !file.Broken {
		t.Errorf("got %q, broken %v\nwant %q", got, file.Broken, want)
	}
}

func TestShapesMatchAsTypesSatisfyInterfaces(t *testing.T) {
	links := catalogOf(t, `-- go.mod --
module m
-- api/api.go --
package api
import ("io/fs"; "io")
type User struct{}
type Saver interface{ Save(*User, []byte, ...any) (fs.FileInfo, error) }
type Store[T any] interface{ Get(id int) T }
var _ Store[User]
type Flusher interface{ Flush(); Close() error }
type Syncer interface{ io.Writer; Sync() }
type sealed interface{ seal() }
-- impl/impl.go --
package impl
import (model "m/api"; "io"; "os")
type User struct{}
type Bytes = []uint8
type Disk struct{}
func (*Disk) Save(u *model.User, b Bytes, rest ...interface{}) (os.FileInfo, error)
func (Disk) Get(int) model.User
func (Disk) seal()
type ByValue struct{}
func (ByValue) Save(model.User, []byte, ...any) (os.FileInfo, error)
type OtherUser struct{}
func (OtherUser) Save(*User, []byte, ...any) (os.FileInfo, error)
func (OtherUser) Get(int) User
type Half struct{}
func (Half) Flush()
type Whole struct{ Half; io.Closer }
type Short struct{}
func (Short) Flush()
type Shadowed struct{ Short; Close int; io.Closer }
type Log struct{ *os.File }
func (Log) Sync()
`).Link()
	var got []string
	for _, abstract := range links["api/api.go"].Shapes {
		for _, concrete := range links["impl/impl.go"].Shapes {
			var pairs []string
			for _, wanted := range abstract.Methods {
				for _, m := range concrete.Methods {
					if m.Signature == wanted.Signature {
						pairs = append(pairs, m.Target.Name+" as "+wanted.Target.Name)
					}
				}
			}
			if abstract.Interface && !concrete.Interface && len(pairs) == len(abstract.Methods) {
				got = append(got, pairs...)
			}
		}
	}
	slices.Sort(got)
	want := []string{
		"Disk.Get as Store.Get", "Disk.Save as Saver.Save", "Half.Flush as Flusher.Flush",
		"Log.Sync as Syncer.Sync", "Whole as Flusher.Close",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// Each of these would take exponential or unbounded time if it were followed to its end.
func TestRunawayDeclarationsEnd(t *testing.T) {
	repeat := func(n int, format string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format+"\n", i, i+1)
		}
		return b.String()
	}
	for name, code := range map[string]string{
		"cycles":   "type A B; type B A; type C = C; type D struct{ *D }; var v = w; var w = v\nfunc g[T T](a A, c C, d D, t T) { a.X(); c.X(); d.X(); t.X(); v.X() }",
		"growing":  "type G[T any] struct{ *G[[]T] }; func g(x G[int]) { x.X() }",
		"doubling": "type P[A, B any] struct{}; func p[T any](T) P[T, T]\nvar v0 int\n" + repeat(200, "var v%[2]d = p(v%[1]d)") + "var _ = v200.X",
		"diamonds": repeat(60, "type T%[1]d struct{ L%[1]d; R%[1]d }; type L%[1]d struct{ T%[2]d }; type R%[1]d struct{ T%[2]d }") + "var _ = T0{}.X",
		"chain":    repeat(5000, "var v%d = v%d") + "var _ = v0.X",
		"callback": "type F[T any] func(func(F[T])); type G func(func(G)); func h[T any](F[T]) T; var _ = h(func(G) {}).X",
	} {
		edges := catalogOf(t, "-- a.go --\npackage a\n"+code).Edges()
		if !slices.ContainsFunc(edges, func(edge string) bool { return strings.HasSuffix(edge, " ? X") }) {
			t.Errorf("%s: X is not reported as a miss", name)
		}
	}
}

func FuzzLink(f *testing.F) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		archive, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(archive))
	}
	f.Fuzz(func(t *testing.T, archive string) {
		for _, file := range txtar.Parse([]byte(archive)).Files {
			if !filepath.IsLocal(file.Name) || filepath.ToSlash(filepath.Clean(file.Name)) != file.Name {
				t.Skip("not a path that git would list")
			}
		}
		if first, second := catalogOf(t, archive).Edges(), catalogOf(t, archive).Edges(); !slices.Equal(first, second) {
			t.Errorf("linked twice:\n%q\n%q", first, second)
		}
	})
}

// BenchmarkStandardLibrary extracts and links the source of the Go distribution.
func BenchmarkStandardLibrary(b *testing.B) {
	root, contents := filepath.Join(build.Default.GOROOT, "src"), map[string][]byte{}
	err := filepath.WalkDir(root, func(name string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && golang.Language.Claims(entry.Name()) {
			contents[filepath.ToSlash(name[len(root)+1:])], err = os.ReadFile(name)
		}
		return err
	})
	if err != nil {
		b.Skip(err)
	}
	var catalog *sourcetest.Catalog
	extract := func(b *testing.B) {
		if catalog, err = sourcetest.Extract(contents, golang.Language); err != nil {
			b.Fatal(err)
		}
	}
	extract(b)
	b.Run("extract", func(b *testing.B) {
		for b.Loop() {
			extract(b)
		}
	})
	b.Run("link", func(b *testing.B) {
		for b.Loop() {
			catalog.Link()
		}
	})
}
