package index

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gate/store/git"
)

func (f fixture) requireEdited(want ...string) {
	f.Helper()
	if got := f.look().Edited(); !slices.Equal(got, want) {
		f.Fatalf("edited: %q, want %q", got, want)
	}
}

func TestEditsThatGitOverlooksAreSeen(t *testing.T) {
	long := "deep/" + strings.Repeat("n", 200) // version 4 takes two bytes to drop it
	for _, form := range []string{"--index-version 2", "--index-version 4", "--split-index"} {
		f := newFixture(t, map[string]string{long: "", "assumed": "1", "last": "1", "out/a": "1", "out/b": "1", "skipped": "1"})
		f.git("update-index", "--assume-unchanged", "last")
		f.git(strings.Fields("update-index " + form)...)
		f.write(map[string]string{"last": "2"})
		f.requireEdited("last")

		f.git("update-index", "--assume-unchanged", "assumed")
		f.git("update-index", "--skip-worktree", "skipped", "out/a", "out/b")
		f.write(map[string]string{"last": "1", "skipped": "2"})
		f.check(os.Remove(filepath.Join(f.repo.Dir, "assumed")))
		f.check(os.RemoveAll(filepath.Join(f.repo.Dir, "out")))
		f.requireEdited("assumed", "skipped")
	}
}

func TestMarksInALinkedSparseCheckout(t *testing.T) {
	origin := newFixture(t, map[string]string{".gitattributes": "* text eol=crlf\n", "in/a": "1\n2\n", "out/a": "1\n"})
	f := origin
	f.repo.Dir = t.TempDir()
	origin.git("worktree", "add", "-q", f.repo.Dir)
	f.git("sparse-checkout", "set", "--sparse-index", "in")
	f.git("update-index", "--assume-unchanged", "in/a")
	f.requireEdited()
	f.write(map[string]string{"in/a": "0\r\n1\r\n2\r\n", "out/a": "2\r\n"})
	f.requireEdited("in/a", "out/a")
	for line, want := range map[int]int{1: 0, 3: 1} {
		commits := 0
		for _, err := range f.look().History(t.Context(), "in/a", git.Lines{Start: line, End: line}) {
			f.check(err)
			commits++
		}
		if commits != want {
			t.Errorf("line %d has %d commits, want %d", line, commits, want)
		}
	}
}

func TestALookWithoutMarksRunsGitOnce(t *testing.T) {
	f := newFixture(t, map[string]string{"a/" + strings.Repeat("n", 200): "", "b": "", "bb": ""})
	for _, version := range []string{"2", "4"} {
		f.git("update-index", "--index-version", version)
		trace := filepath.Join(t.TempDir(), "trace")
		t.Setenv("GIT_TRACE", trace)
		f.requireEdited()
		if runs, _ := os.ReadFile(trace); strings.Count(string(runs), "built-in: git") != 1 {
			t.Errorf("version %s:\n%s", version, runs)
		}
	}
}
