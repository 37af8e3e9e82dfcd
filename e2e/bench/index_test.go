//go:build unix

package bench

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gate/e2e/gatetest"
)

// docs/performance.md has the method and the figures of these benchmarks.

// cloned returns a user who has a clone of the repository that GATE_BENCH_REPO names.
func cloned(b *testing.B) *gatetest.User {
	origin := os.Getenv("GATE_BENCH_REPO")
	if origin == "" {
		b.Skip("set GATE_BENCH_REPO to the absolute path of a git repository")
	}
	u := gatetest.NewUser(b, nil)
	clone := u.In(filepath.Join(u.Folder, "clone"))
	u.Git("clone", "-q", "--no-local", origin, clone.Repo)
	settle(clone)
	return clone
}

// settle lets git trust the times of new files, as it does in a checkout that has been used for a while.
func settle(u *gatetest.User) {
	time.Sleep(time.Second)
	u.Git("status")
}

// A cost is what runs of gate used, with the runs of git that they started.
type cost struct{ cpuSeconds, peakMB float64 }

func (c *cost) run(u *gatetest.User, args ...string) string {
	cmd := u.Command(args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		u.TB.Fatal(err)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes, where the others count KiB
		peak *= 1024
	}
	c.cpuSeconds += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	c.peakMB = max(c.peakMB, peak/1e6)
	return string(out)
}

func (c *cost) report(b *testing.B) { b.ReportMetric(c.cpuSeconds/float64(b.N), "cpu-s/op") }

func coldIndex(u *gatetest.User) func(*testing.B) {
	return func(b *testing.B) {
		var c cost
		for b.Loop() {
			c.run(u, "index", "--force")
		}
		b.ReportMetric(c.peakMB, "peak-MB")
		c.report(b)
	}
}

var additions = map[string]string{".go": "\nfunc %s() {}\n", ".py": "\ndef %s():\n    pass\n", ".ts": "\nexport function %s() {}\n"}

// sourceFile returns the middle one of a repository's source files.
func sourceFile(u *gatetest.User) string {
	files := slices.DeleteFunc(strings.Split(u.Git("ls-files", "-z", ":!*testdata/*", ":!*vendor/*"), "\x00"),
		func(name string) bool { return additions[path.Ext(name)] == "" })
	if len(files) == 0 {
		u.TB.Skip("the repository has no Go, Python or TypeScript")
	}
	return files[len(files)/2]
}

// addFunction edits a file, and returns the name of the function that it has gained.
func addFunction(u *gatetest.User, file string) string {
	content, err := os.ReadFile(filepath.Join(u.Repo, file))
	if err != nil {
		u.TB.Fatal(err)
	}
	name := fmt.Sprint("addedAt", len(content))
	u.Write(gatetest.Files{file: string(content) + fmt.Sprintf(additions[path.Ext(file)], name)})
	return name
}

// update times a new process that searches for a function which was just
// committed, so that work which indexing put off is counted too.
func update(u *gatetest.User) func(*testing.B) {
	return func(b *testing.B) {
		var c cost
		u.Gate("index")
		file := sourceFile(u)
		for b.Loop() {
			b.StopTimer()
			name := addFunction(u, file)
			u.Commit(nil)
			b.StartTimer()
			gatetest.Contains(b, c.run(u, "search", "--json", name), file+"#"+name)
		}
		c.report(b)
	}
}

func BenchmarkIndex(b *testing.B) {
	u := cloned(b)
	b.Run("cold", coldIndex(u))
	b.Run("update", update(u))
}

// BenchmarkGrowth indexes one copy of the repository, and then ten side by side.
func BenchmarkGrowth(b *testing.B) {
	origin := cloned(b)
	for _, copies := range []int{1, 10} {
		u := gatetest.NewUser(b, nil)
		for i := range copies {
			u.Write(distinctCopy(origin, i))
		}
		u.Commit(nil)
		u.Git("repack", "-a", "-d", "-q", "--window=0")
		settle(u)
		b.Run(fmt.Sprintf("%dx/cold", copies), coldIndex(u))
		b.Run(fmt.Sprintf("%dx/update", copies), update(u))
	}
}

// distinctCopy returns the files of a repository in a numbered directory. Each
// ends in white space of its own, since the index would read equal files only once.
func distinctCopy(u *gatetest.User, number int) gatetest.Files {
	files := gatetest.Files{}
	for name := range strings.SplitSeq(u.Git("ls-files", "-z"), "\x00") {
		if content, err := os.ReadFile(filepath.Join(u.Repo, name)); err == nil {
			files[fmt.Sprintf("copy%d/%s", number, name)] = string(content) + strings.Repeat("\n", number)
		}
	}
	return files
}
