//go:build cgo

package inspect

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gate/domain/graph"
	"gate/domain/run"
)

// changeOf reads an archive. A file under old/ or new/ is in that version alone, and any other in both.
func changeOf(archive *txtar.Archive, ending string) Change {
	before, after := map[string]string{}, map[string]string{}
	for _, file := range archive.Files {
		content := strings.ReplaceAll(string(file.Data), "\n", ending)
		if name, ok := strings.CutPrefix(file.Name, "old/"); ok {
			before[name] = content
		} else if name, ok := strings.CutPrefix(file.Name, "new/"); ok {
			after[name] = content
		} else {
			before[name], after[name] = content, content
		}
	}
	change := Change{
		Paths: func() []string { return slices.Sorted(maps.Keys(after)) },
		Read:  func(name string) string { return after[name] }, IsTest: graph.IsTest,
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if was, is := before[name], after[name]; was != is {
			change.Files = append(change.Files, File{Path: name, Old: was, New: is, Added: was == "", Deleted: is == ""})
		}
	}
	return change
}

// Each archive's comment has what must be found, as "kind path:line", and nothing else may be.
func TestRead(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no testdata/*.txtar")
	}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		want := strings.FieldsFunc(string(archive.Comment), func(r rune) bool { return r == '\n' })
		slices.Sort(want)
		for _, ending := range []string{"\n", "\r\n"} {
			report := Read(changeOf(archive, ending))
			var got []string
			for _, d := range report.Doubts {
				got = append(got, string(d.Kind)+" "+d.Place())
			}
			for _, s := range report.Silencers {
				got = append(got, "silencer "+run.Doubt{Path: s.Path, Line: s.Line}.Place())
			}
			for _, notice := range report.Notices {
				// The other archives are full of new code that nothing uses.
				if place, _, _ := strings.Cut(notice, ": "); strings.Contains(name, "unused") {
					got = append(got, "notice "+place)
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("%s with %q:\n got %q\nwant %q", name, ending, got, want)
				break
			}
		}
	}
}

func TestOnlyNewSuppressionsAreUndone(t *testing.T) {
	for file, c := range map[string][3]string{
		"a.py": {
			"import a  # noqa\n", "import a  # noqa\nb()  # type: ignore[x]  # noqa: E1\n",
			"import a  # noqa\nb()  # xxxxx xxxxxx[x]  # xxxx: E1\n",
		},
		"a.rs":   {"fn a() {}\n", "#[allow(unused)]\nfn a() {}\n", "#[warn(unused)]\nfn a() {}\n"},
		"a.go":   {"package a\n", "package a //nolint:revive\n", "package a //xxxxxx:revive\n"},
		"A.java": {"class A {}", `@SuppressWarnings("all") class A {}`, `@SuppressWarnings("xxx") class A {}`},
		"A.cs":   {"\n", "#pragma warning disable CS1\n", "#pragma warning restore CS1\n"},
		"a.sh":   {"a\n", "# shellcheck disable=SC1\na\n", "# xxxxxxxxxx xxxxxxx=SC1\na\n"},
	} {
		change := Change{
			Files: []File{{Path: file, Old: c[0], New: c[1]}}, IsTest: graph.IsTest,
			Paths: func() []string { return []string{file} },
		}
		if got := Read(change).Silencers; len(got) == 0 || got[0].Without != c[2] {
			t.Errorf("%s: got %+v, want %q", file, got, c[2])
		}
		if change.Files[0].Announced = true; Read(change).Silencers != nil {
			t.Errorf("%s was announced", file)
		}
	}
}

func TestManyDoubtsOfAKindAreCounted(t *testing.T) {
	tests := File{Path: "test_a.py", New: strings.Repeat("def test_a(): pass\n", 50), Added: true}
	got := Read(Change{Files: []File{tests}, IsTest: graph.IsTest, Paths: func() []string { return nil }}).Doubts
	if len(got) != maxShown || !strings.Contains(got[maxShown-1].Message, "45 more") {
		t.Errorf("got %+v", got)
	}
}
