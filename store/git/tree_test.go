package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// newRepo returns a repository with an empty commit. It skips the test if git does not know an option.
func newRepo(t *testing.T, options ...string) Repo {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	if out, err := exec.Command("git", append([]string{"init", "-q", dir}, options...)...).CombinedOutput(); err != nil {
		t.Skipf("set GATE_TEST_NEW_GIT to the folder of a newer git: %.60s", out)
	}
	r := Repo{Dir: dir, Common: filepath.Join(dir, ".git")}
	r.must(t, "commit", "--allow-empty", "-m", "First")
	return r
}

func (r Repo) must(t *testing.T, args ...string) string {
	t.Helper()
	out, err := trimmed(output(t.Context(), r.asAuthor(t.Context(), args...)))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestAPartialCloneFetchesItsBlobsAtOnce(t *testing.T) {
	remote, dir := newRepo(t), t.TempDir()
	for _, name := range []string{"a", "b", "c"} {
		if err := os.WriteFile(filepath.Join(remote.Dir, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	remote.must(t, "add", ".")
	remote.must(t, "commit", "-m", "Second")
	remote.must(t, "config", "uploadpack.allowFilter", "true")
	remote.must(t, "clone", "--no-local", "--no-checkout", "--filter=blob:none", "-c", "maintenance.auto=false", ".", dir)

	clone, read := Repo{Dir: dir, Common: filepath.Join(dir, ".git")}, ""
	hashes := strings.Fields(remote.must(t, "rev-parse", "HEAD:a", "HEAD:b", "HEAD:c"))
	trace := filepath.Join(dir, "trace")
	t.Setenv("GIT_TRACE", trace)
	err := clone.Blobs(t.Context(), hashes, 10, func(_, _ int, content []byte) error {
		read += string(content)
		return nil
	})
	ran, _ := os.ReadFile(trace)
	if fetches := strings.Count(string(ran), "built-in: git fetch "); err != nil || read != "abc" || fetches != 1 {
		t.Errorf("read %q by %d fetches: %v", read, fetches, err)
	}
}
