package index

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// follows checks that a followed tree is what git says, and that git is then no longer needed.
func (f fixture) follows(after string) {
	f.Helper()
	path := os.Getenv("PATH")
	defer f.Setenv("PATH", path)
	want := f.look().Key()
	for i := range 3 { // the first may start a new watcher, which covers the second
		if i == 2 {
			f.Setenv("PATH", "")
		}
		tree, err := f.Follow(f.Context(), f.repo)
		if f.followers[f.repo.Dir].unwatched.Load() {
			f.Skip("the temporary folder's file system cannot be watched")
		}
		if err != nil || tree.Key() != want {
			f.Fatalf("look %d after %s: %q, %v", i+1, after, tree.Edited(), err)
		}
	}
}

func TestAFollowedTreeIsNeverStale(t *testing.T) {
	outside := fixture{T: t}
	outside.repo.Dir = t.TempDir()
	t.Setenv("HOME", outside.repo.Dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(outside.repo.Dir, ".gitconfig"))
	f := newFixture(t, map[string]string{".gitignore": "out/\n", "out/deep/a": "1", "src/a": "1", "linked": "1"})
	at := func(path string) string { return filepath.Join(f.repo.Dir, path) }
	f.check(os.Link(at("linked"), filepath.Join(outside.repo.Dir, "link")))
	write := func(in fixture, path, content string) func() {
		return func() { in.write(map[string]string{path: content}) }
	}
	git := func(args string) func() { return func() { f.git(strings.Fields(args)...) } }
	f.follows("the start")
	for _, change := range []struct {
		name string
		do   func()
	}{
		{"an edit", write(f, "src/a", "2")},
		{"another of the same size", write(f, "src/a", "3")},
		{"a commit", git("commit -qam Edit")},
		{"a mark that has git overlook a file", git("update-index --assume-unchanged .gitignore")},
		{"an edit under it", write(f, ".gitignore", "out/\nother/\n")},
		{"the mark's end", git("update-index --no-assume-unchanged .gitignore")},
		{"a branch moved by hand", git("update-ref refs/heads/main HEAD^")},
		{"a new branch", git("checkout -qb team/topic")},
		{"a commit on it", git("commit -qam Edit")},
		{"packing refs", git("pack-refs --all")},
		{"that branch moved by hand", git("update-ref refs/heads/team/topic HEAD^")},
		{"new folders", write(f, "new/deep/a", "1")},
		{"an edit in them", write(f, "new/deep/a", "2")},
		{"their renaming", func() { f.check(os.Rename(at("new"), at("moved"))) }},
		{"an edit in their new place", write(f, "moved/deep/b", "2")},
		{"a write through a hard link", write(outside, "link", "2")},
		{"adding an ignored file", git("add -f out/deep/a")},
		{"an edit of it", write(f, "out/deep/a", "2")},
		{"taking it from the index", git("rm -qf --cached out/deep/a")},
		{"a new rule in .gitignore", write(f, ".gitignore", "moved/\n")},
		{"an edit in what was ignored", write(f, "out/deep/a", "3")},
		{"a rule in the git folder", write(f, ".git/info/exclude", "out/\n")},
		{"its removal", write(f, ".git/info/exclude", "")},
		{"a rule of the user's", write(outside, ".config/git/ignore", "out/\n")},
		{"a setting that names another file", write(outside, ".gitconfig", "[include]\npath = more\n")},
		{"that file", write(outside, "more", "[core]\nexcludesFile = ~/rules\n")},
		{"the rules that it names", write(outside, "rules", "out/\n")},
		{"a nested repository", func() { f.git("init", "-q", "inner"); write(f, "inner/deep/a", "1")() }},
		{"its end", func() { f.check(os.RemoveAll(at("inner/.git"))) }},
		{"an edit in what it held", write(f, "inner/deep/a", "2")},
		{"a submodule", git("-c protocol.file.allow=always submodule add -q " + f.repo.Dir + " sub")},
		{"its commit", git("commit -qm Add")},
		{"an edit in it", write(f, "sub/src/a", "9")},
		{"a commit in it", git("-C sub commit -qam Edit")},
	} {
		change.do()
		f.follows(change.name)
	}
}

func TestLostEventsAreMadeUpFor(t *testing.T) {
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil || limit > 100_000 {
		t.Skip("the queue of events is too long to fill")
	}
	f := newFixture(t, map[string]string{"0": "", "1": ""})
	f.follows("the start")
	for i := range limit + 1 { // like events in a row count as one
		f.check(os.Chmod(filepath.Join(f.repo.Dir, fmt.Sprint(i%2)), 0o600))
	}
	f.write(map[string]string{"unreported/a": "1"})
	f.follows("an overflow")
	f.write(map[string]string{"unreported/a": "2"})
	f.follows("an edit in the folder that was not reported")
}

func TestAnotherWorktreeAtTheSamePath(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "parent")
	f := newFixture(t, module)
	origin := f
	f.repo.Dir = filepath.Join(parent, "linked")
	origin.git("worktree", "add", "-q", "-b", "other", f.repo.Dir)
	f.follows("the start")
	f.commit()
	f.follows("a commit in a linked worktree")
	f.check(os.Rename(parent, parent+".old"))
	origin.git("clone", "-q", ".", f.repo.Dir)
	f.follows("a clone in its place")
}

func TestAnEditThatKeepsTheSizeAndTheTime(t *testing.T) {
	f := newFixture(t, map[string]string{"a": "1"})
	keyWith := func(content string) string {
		time.Sleep(20 * time.Millisecond) // a tick of the kernel's clock for files
		f.write(map[string]string{"a": content})
		f.check(os.Chtimes(filepath.Join(f.repo.Dir, "a"), time.Time{}, time.Unix(1e9, 0)))
		f.look() // reading may change its time of access
		return f.look().Key()
	}
	if keyWith("2") == keyWith("3") {
		t.Error("the second edit was not seen")
	}
}
