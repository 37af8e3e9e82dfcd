package git

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"gate/store/sandbox"
	"gate/store/sandbox/rule"
)

// Git runs what a worktree's files name: hooks, filters, and the settings of any repository
// nested there. So once a sandboxed step has had a worktree, all of Gate's git in it is sandboxed too.
// The policy is kept with the worktree, and found by whichever process opens that.

// In the folder in which the repository has registered a worktree. A step can write none of these but privateFolder.
const (
	guardFolder   = "gate"
	policyFile    = "gate/policy.json"
	privateFolder = "gate/common"
	lentMark      = "gate/lent"      // the worktree's .git leads to privateFolder
	publishedFile = "gate/published" // holds a publication
)

// A guard confines the git commands of a worktree.
type guard struct {
	policy sandbox.Policy
	rules  []sandbox.Rule // those of the policy that open the worktree
	gitDir string
	// trusted says that git reads no settings but the user's.
	trusted bool
	// What the user's settings have git do by itself: run filters on files, and fetch objects that it lacks.
	unfiltered, complete bool
	err                  error
}

// A step takes some thirty git commands, and a whole sandbox costs several times what most of them do.
var (
	// inert are the commands that only read, and run no program but a file monitor, or a fetch for a missing object.
	inert = []string{
		"cat-file", "config", "diff-tree", "for-each-ref", "ls-files", "ls-tree", "merge-base",
		"rev-list", "rev-parse", "var",
	}
	// active are the options with which those would run a filter.
	active = []string{"--modified", "-m", "--filters", "--textconv", "--ext-diff"}
	// hosts are the commands that run the user's hooks, merge drivers or signing program.
	hosts = []string{"commit", "commit-tree", "hook", "merge", "merge-tree"}
)

func (g *guard) wrap(cmd *exec.Cmd, args []string) {
	if g == nil {
		return
	}
	isActive := func(arg string) bool { return slices.Contains(active, arg) }
	isInert := slices.Contains(inert, args[0]) && !slices.ContainsFunc(args, isActive)
	switch {
	case isInert && (g.trusted && args[0] != "ls-files" || g.complete):
		if !g.trusted {
			configure(cmd, "core.fsmonitor=false")
			cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none") // the first is of git 2.39.4
		}
	case g.err != nil:
		cmd.Err = g.err
	case g.unfiltered && g.complete && !slices.Contains(hosts, args[0]):
		// Any program that it runs is the step's, and needs to write nothing else.
		cmd.Dir = "/" // this process may be in a hidden folder
		g.policy.Closed().Wrap(cmd)
	default:
		cmd.Dir = "/"
		g.policy.Wrap(cmd)
	}
}

// learn notes what the user's settings have git do. If git cannot say, it may be anything.
func (g *guard) learn(ctx context.Context, user Repo) {
	names, err := user.names(ctx, "config", "-z", "--name-only", "--get-regexp",
		`^(filter\.|extensions\.partialclone$|remote\..*\.promisor$)`)
	if err != nil && exitCode(err) != 1 {
		return
	}
	isFilter := func(name string) bool { return strings.HasPrefix(name, "filter.") }
	g.unfiltered, g.complete = !slices.ContainsFunc(names, isFilter), len(slices.DeleteFunc(names, isFilter)) == 0
}

// nested returns the guard for a repository whose settings a step may have written.
func (g *guard) nested() *guard {
	if g == nil {
		return nil
	}
	inner := *g
	inner.trusted, inner.unfiltered, inner.complete = false, false, false
	return &inner
}

// writing returns the guard with further folders open.
func (g *guard) writing(folders ...string) *guard {
	if g == nil {
		return nil
	}
	wider := *g
	for _, folder := range folders {
		// Not resolved: the sandbox drops the rule if a step has put a link there.
		wider.policy = wider.policy.With(sandbox.Rule{Path: folder, Access: sandbox.Writable})
	}
	return &wider
}

// tempDir makes a folder that both this process and git can write.
func (r Repo) tempDir() (string, error) {
	if r.guard == nil {
		return os.MkdirTemp("", "gate-index")
	}
	return os.MkdirTemp(r.guard.gitDir, "gate-index")
}

// guarded returns r with the guard that its worktree was left with, if any.
// It then reads what the step has published, and never the step's private repository.
func (r Repo) guarded() Repo {
	g := &guard{gitDir: r.registered(""), trusted: true}
	content, err := os.ReadFile(r.registered(policyFile))
	if err == nil {
		g.err, r.guard, r.pinned = json.Unmarshal(content, &g.policy), g, g.gitDir
	}
	return r
}

// registered returns a path in the folder in which the repository has registered one of Gate's worktrees.
func (r Repo) registered(name string) string {
	return filepath.Join(r.Common, "worktrees", filepath.Base(r.Dir), name)
}

// Confine returns the worktree, which is registered, with its git held to a policy. Of the
// repository, a process under [Worktree.Rules] can change only branch, which may be empty.
// The caller calls [Worktree.Publish] before others read that branch, and [Worktree.Reclaim] when it has done.
func (w Worktree) Confine(ctx context.Context, policy sandbox.Policy, branch string) (Worktree, error) {
	w = w.Worktree(w.Dir)
	if err := w.Reclaim(ctx); err != nil {
		return w, err
	}
	w.guard = nil
	if !policy.Holds() {
		return w, os.RemoveAll(w.registered(policyFile))
	}
	if err := errors.Join(os.MkdirAll(w.registered(privateFolder), 0o700), w.linkLFSStore(ctx)); err != nil {
		return w, err
	}
	// Not resolved: the sandbox drops a rule if a step has put a link there.
	rule := func(access rule.Access, folder, name string) sandbox.Rule {
		return sandbox.Rule{Path: filepath.Join(sandbox.Resolve(folder), name), Access: access}
	}
	files := []sandbox.Rule{rule(sandbox.Writable, w.Dir, ""), rule(sandbox.Fixed, w.Dir, ".git")}
	afterwards := policy.With(files...).With(rule(sandbox.Writable, w.pinned, ""))
	for _, store := range []string{filepath.Join(w.Common, "objects"), w.lfsStore()} {
		afterwards = afterwards.With(sandbox.Rules(sandbox.Writable, store)...)
	}
	for _, name := range []string{"commondir", "gitdir", "config.worktree", guardFolder} {
		afterwards = afterwards.With(rule(sandbox.Fixed, w.pinned, name))
	}
	if err := w.storePolicy(afterwards); err != nil {
		return w, err
	}

	// The user's own `git submodule update` in the worktree keeps its repositories in modules.
	rules := slices.Concat(files, []sandbox.Rule{
		rule(sandbox.Writable, w.pinned, privateFolder), rule(sandbox.Writable, w.pinned, "modules"),
	})
	private := w
	private.pinned = w.registered(privateFolder)
	private.guard = &guard{policy: policy.With(rules...), rules: rules, gitDir: private.pinned}
	private.guard.learn(ctx, w.Repo)
	return private, w.lend(ctx, private, branch)
}

func (w Worktree) storePolicy(policy sandbox.Policy) error {
	// A mount covers only what exists.
	settings, err := os.OpenFile(w.registered("config.worktree"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(policy)
	return errors.Join(err, settings.Close(), atomic.WriteFile(w.registered(policyFile), bytes.NewReader(encoded)))
}

// Hooks lists the folder of the user's hooks, which a link or a setting may have put outside the repository.
func (r Repo) Hooks(ctx context.Context) []string {
	folder, err := r.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if info, absent := os.Stat(folder); err != nil || absent != nil || !info.IsDir() {
		return nil
	}
	return []string{folder}
}

// Rules returns what a sandbox must add so that a process can work in the confined worktree.
func (w Worktree) Rules() []sandbox.Rule {
	if w.guard == nil {
		return nil
	}
	return w.guard.rules
}
