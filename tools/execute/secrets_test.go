package execute_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/domain/secret"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/store/git"
	"gate/tools/execute"
	"gate/tools/leak"
)

const apiKey = "zebrafish-0123"

// A scanRig is a repository whose user has apiKey in the environment.
type scanRig struct {
	*gatetest.User
	leak.Scanner
}

func newScanRig(t *testing.T) scanRig {
	u := gatetest.BecomeUser(t, files{"old": "zebrafish-in-the-base\n"})
	masker := secret.NewMasker([]string{"API_KEY=" + apiKey, "OLD_KEY=zebrafish-in-the-base"})
	return scanRig{u, leak.Scanner{Repo: git.Repo{Dir: u.Repo}, Masker: masker}}
}

func TestWorkIsMaskedWhereverItsSecretIs(t *testing.T) {
	wide := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	for name, c := range map[string]struct {
		work func(*gatetest.User)
		want string // in the file a
	}{
		"in a file":    {func(u *gatetest.User) { u.Commit(files{"a": "key " + apiKey}) }, "key [masked]"},
		"in UTF-16":    {func(u *gatetest.User) { u.Commit(files{"a": wide("key " + apiKey)}) }, wide("key [masked]")},
		"taken out":    {func(u *gatetest.User) { u.Commit(files{"a": apiKey}); u.Commit(files{"a": "clean"}) }, "clean"},
		"renamed":      {func(u *gatetest.User) { u.Commit(files{"b": apiKey}); u.Git("mv", "b", "a"); u.Commit(nil) }, "[masked]"},
		"in a message": {func(u *gatetest.User) { u.Commit(files{"a": "clean"}); u.Git("commit", "--amend", "-m", apiKey) }, "clean"},
		"on a side branch": {func(u *gatetest.User) {
			u.Git("switch", "-qc", "side")
			u.Commit(files{"b": apiKey})
			u.Git("switch", "-q", "main")
			u.Commit(files{"a": "clean"})
			u.Git("merge", "-s", "ours", "-m", "Merge", "side")
		}, "clean"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newScanRig(t)
			c.work(r.User)
			masked, leaks, err := r.Masked(t.Context(), r.Git("rev-parse", "HEAD"), r.Base)
			if err != nil || len(leaks) == 0 || r.Git("rev-parse", masked+"^@") != r.Base {
				t.Fatalf("got %s, %v, %v", masked, leaks, err)
			}
			r.Holds(masked+":a", c.want)
			gatetest.Lacks(t, r.Git("log", "-p", "--text", masked)+fmt.Sprint(leaks), apiKey)
		})
	}
}

func TestWorkWithNoNewSecretTravelsAsItIs(t *testing.T) {
	r := newScanRig(t)
	tip := r.Commit(files{"copy": "it is zebrafish-in-the-base\n"})
	if masked, leaks, err := r.Masked(t.Context(), tip, r.Base); masked != tip || leaks != nil || err != nil {
		t.Errorf("got %s, %v, %v", masked, leaks, err)
	}
	if _, _, err := r.Masked(t.Context(), r.Commit(files{apiKey: ""}), r.Base); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a secret as a file's name gave %v", err)
	}
}

func TestTheUsersOwnSecretIsNotPushedForThem(t *testing.T) {
	r := newScanRig(t)
	r.Git("update-ref", "refs/remotes/origin/main", r.Base)
	leaky := r.Commit(files{"a": apiKey})
	tip := r.Commit(files{"a": "clean"})
	err := r.RequirePushable(t.Context(), tip)
	if !fault.Is(err, fault.Forbidden) {
		t.Fatalf("got %v", err)
	}
	contains(t, err.Error(), "a:1 has the value of API_KEY")
	r.Git("update-ref", "refs/remotes/origin/main", leaky)
	if err := r.RequirePushable(t.Context(), tip); err != nil {
		t.Errorf("once they have pushed it: %v", err)
	}
}

func TestAFailedAgentsSecretLeavesTheStepsBranch(t *testing.T) {
	r := newRig(t, noRepairs, "a", "true")
	t.Setenv("API_KEY", apiKey)
	r.agent(script.Turn{Shell: "echo $API_KEY > a; git add a; " + commit + " -m Oops", Fail: "the model has gone"})
	if _, err := r.execute(execute.Work); err == nil {
		t.Fatal("the run did not fail")
	}
	gatetest.Lacks(t, r.Git("log", "-p", "--all"), apiKey)
	if kept, _ := os.ReadFile(filepath.Join(r.Data, "worktrees", r.step.ID, "a")); string(kept) != apiKey+"\n" {
		t.Errorf("the worktree has %q", kept)
	}
}
