package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/agent"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
)

func TestAnAgentUsesGitWithoutDisturbingTheUsers(t *testing.T) {
	for _, tool := range systemTools() {
		t.Run(string(tool), func(t *testing.T) { agentUsesGit(t, newSceneUnder(t, tool, "")) })
	}
}

func agentUsesGit(t *testing.T, s scene) {
	request := s.Accept("Accept", step("S1", "a", "grep -x whole a"))
	s.Script(turns{"S1": shell(`set -e; echo half > a; git add a; ` + commit + ` -m Half
		git update-ref refs/heads/main HEAD; git update-ref refs/heads/` + request.Branch + ` HEAD; git tag v1
		echo whole > a; git -c user.name=A -c user.email=a@example.com stash -q; git gc -q
		git switch -qc side; echo 1 > staged; git add staged; ` + commit + ` -m Side; echo 2 > staged; git add staged
		touch "$TEST/staged"; ` + await("go") + `; git reset -q --hard; git switch -q -; git stash pop; git branch -m renamed`)})
	s.retry()
	gatetest.Until(t, "the agent's commit in the repository", func() bool {
		return s.Git("log", "--all", "--format=%s", "--grep=^Half") != "" && s.flagged("staged")
	})
	s.Git("gc", "-q", "--prune=now")
	if refs := s.Git("for-each-ref", "--format=%(refname:short)", "--no-merged", s.Base); refs != s.Run("S1").Branch {
		t.Errorf("these refs have moved: %s", refs)
	}
	s.In(s.Folder).Write(files{"go": ""})
	r := s.Reach("S1", timeline.Approved)
	contains(t, fmt.Sprint(r.Notices), "switched to renamed")
	s.Git("fsck")
	s.RequireUntouched()
}

func TestAClaimedWorktreeIsTheRepositorysOwn(t *testing.T) {
	s := newScene(t, "")
	s.Accept("Accept", step("S1", "a", "true"))
	s.Client.Do("step_claim", gatetest.Args{"stepId": s.Step("S1").ID})
	r := s.Run("S1")
	worktree := s.In(r.Worktree)
	gatetest.Until(t, "the worktree", func() bool {
		link, _ := os.ReadFile(filepath.Join(r.Worktree, ".git"))
		return strings.HasSuffix(string(link), r.StepID+"\n") && worktree.Git("status", "--porcelain") == ""
	})
	if commit := worktree.Commit(files{"a": "1\n"}); s.Git("rev-parse", r.Branch) != commit {
		t.Error("the user's commit did not move the step's branch")
	}
}

func TestAnUntidyRepository(t *testing.T) {
	s := newScene(t, "")
	s.program(filepath.Join(s.Folder, "hooks/commit-msg"), `echo "Hooked: yes" >> "$1"; ! echo >> "$0"`)
	s.Commit(files{"windows.txt": "a\r\nb\r\n"})
	s.Write(files{".gitattributes": "*.txt text\n"})
	s.Git("add", ".gitattributes")
	s.Git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Attributes")
	s.must(os.RemoveAll(filepath.Join(s.Repo, ".git/hooks")))
	s.must(os.Symlink("../../hooks", filepath.Join(s.Repo, ".git/hooks")))
	s.Script(turns{"S1": shell("echo 1 > a; git add -A"), "S2": shell("echo 1 > b")})
	branch := s.run(gatetest.Step("S1", "a", "test -s a"), gatetest.Step("S2", "b", "test -s b", "S1"))
	s.Reach("S1", timeline.Approved)
	s.Reach("S2", timeline.Approved)
	contains(t, s.Git("log", "-1", branch), "Hooked: yes")
	if changed := s.Git("diff", "--name-only", "main", branch); changed != "a\nb" {
		t.Errorf("the steps changed %q", changed)
	}
}

func TestAKilledWorkersCommitsAndStashAreKept(t *testing.T) {
	s := newScene(t, "")
	s.Script(turns{"S1": shell(
		"echo 1 > a1; git add a1; "+commit+` -m One; echo 2 > a2; git add a2; git -c user.name=A -c user.email=a@example.com stash -q; touch "$TEST/stashed"; sleep 300`,
		"git log -1 --format=%s > a3; git stash pop")})
	branch := s.run(step("S1", "a*", "grep One a3 && cat a1 a2"))
	gatetest.Until(t, "the stash", func() bool { return s.flagged("stashed") })
	s.crash()
	s.Reach("S1", timeline.Approved)
	contains(t, s.Git("ls-tree", "--name-only", branch), "a1", "a2")
}

func TestAStepStoresNoPackedFileAgain(t *testing.T) {
	s := newScene(t, "")
	many := files{}
	for i := range 100 {
		many[fmt.Sprint("data/", i)] = fmt.Sprint(i)
	}
	s.Commit(many)
	s.Git("gc", "-q")
	s.Script(turns{"S1": shell("echo 1 > a; git add -A")})
	s.run(step("S1", "a", "true"))
	s.Reach("S1", timeline.Approved)
	// The new file, its tree and the commit.
	if loose := s.Git("count-objects"); !strings.HasPrefix(loose, "3 objects") {
		t.Errorf("outside its pack the repository has %s", loose)
	}
}

// stray tries the checkout, and says that it ran: in a file where it can write one, and as a filter in its output.
const stray = `touch "$TEST/ran"; touch "$REPO/escaped"; sed s/1/ran/`

func TestWhatAStepGivesGitToRunStaysInTheSandbox(t *testing.T) {
	for name, plant := range map[string]string{
		"a hook":                 `cp "$TEST/stray" "$(git rev-parse --git-path hooks/pre-commit)"`,
		"a filter":               `git config filter.x.clean "$TEST/stray"; echo 'a filter=x' > .gitattributes`,
		"a file monitor":         `git config core.fsmonitor "$TEST/stray </dev/null; false"`,
		"the user's own filter":  `cp "$TEST/stray" tidy; echo 'a filter=users' > .gitattributes`,
		"a repository inside it": `git init -q web; cd web; touch b; git add b; ` + commit + ` -m B; git config core.fsmonitor "$TEST/stray </dev/null; false"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "")
			s.program(filepath.Join(s.Folder, "stray"), stray)
			if strings.Contains(plant, "filter=users") {
				s.Git("config", "filter.users.clean", "./tidy")
			}
			s.Script(turns{"S1": shell("echo 1 > a; " + plant)})
			branch := s.run(gatetest.Step("S1", "a", ""))
			r := s.Reach("S1", timeline.Review)
			// These look at the worktree from other processes, once the step's own have gone.
			s.Gate("logs", "-f")
			s.Human().Read(r.ReviewURL)
			s.In(r.Worktree).Gate("search", "total")
			s.Human().Press(r.ReviewURL, "Approve", "")
			s.Reach("S1", timeline.Approved)
			s.Gate("gc")
			if !s.flagged("ran") && s.Git("show", branch+":a") != "ran" {
				t.Error("git never ran it, so nothing is shown")
			}
			s.RequireUntouched()
		})
	}
}

func TestFilterKeysAndSubmodulesAreWithinReach(t *testing.T) {
	s := newScene(t, agent.SandboxStrict)
	library := s.In(filepath.Join(s.Folder, "library"))
	s.must(os.Mkdir(library.Repo, 0o700))
	library.Git("init", "-q")
	library.Commit(files{"units.py": "GRAM = 1\n"})
	s.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Repo, "library")
	s.Write(files{".git/crypt/key": "made up\n"})
	for _, way := range []string{"clean", "smudge"} {
		s.Git("config", "filter.crypt."+way, `test -s "$(git rev-parse --git-dir)/crypt/key" && tr a-z n-za-m`)
	}
	s.Git("config", "filter.crypt.required", "true")
	s.Base = s.Commit(files{".gitattributes": "private filter=crypt\n", "private": "plain\n"})
	s.Script(turns{"S1": shell("echo more >> private"), "S2": shell("git -C library log -1 --format=%s > a")})
	branch := s.run(step("S1", "private", "grep plain private && grep GRAM library/units.py"), step("S2", "a", "grep Change a && grep more private", "S1"))
	s.Reach("S1", timeline.Approved)
	s.Reach("S2", timeline.Approved)
	if got := s.Git("cat-file", "blob", branch+":private"); got != "cynva\nzber" {
		t.Errorf("the commit has %q", got)
	}
}

func TestWorktreesOutsideTheDataFolderAreApart(t *testing.T) {
	s := newScene(t, "")
	s.Data = filepath.Join(s.Home, "Application Support")
	s.Env = append(s.Env, "GATE_HOME="+s.Data)
	t.Cleanup(s.KillAll)
	s.configure("", `setup = "touch made"`)
	s.Client = s.Connect()
	s.Script(turns{"S1": shell("ls .. > a")})
	branch := s.run(step("S1", "a", `! cat "$GATE_HOME/config.toml"`))
	r := s.Reach("S1", timeline.Approved)
	contains(t, r.Worktree, ".gate-worktrees")
	if seen := s.Git("show", branch+":a"); seen != r.StepID {
		t.Errorf("the agent saw %q", seen)
	}
	gatetest.Lacks(t, fmt.Sprint(r.Notices), "sandbox")
}
