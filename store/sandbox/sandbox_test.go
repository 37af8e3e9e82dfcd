package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/store/home"
	"gate/store/sandbox"
)

// A user has a home folder with a checkout, Gate's data and the usual personal files.
type user struct {
	testing.TB
	home, worktree string
}

func newUser(tb testing.TB) user {
	u := user{TB: tb, home: sandbox.Resolve(tb.TempDir())}
	u.worktree = filepath.Join(u.home, ".local/share/gate/worktrees/step")
	tb.Setenv("HOME", u.home)
	tb.Setenv("PATH", filepath.Join(u.home, "tools/bin")+":/usr/bin:/bin")
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "ZDOTDIR", "GIT_CONFIG_GLOBAL", "GOPATH", "CARGO_HOME"} {
		tb.Setenv(name, "")
	}
	u.write(".local/share/gate/token", ".local/share/gate/worktrees/step/.git", "shop/cart.py", ".bashrc", "dotfiles/zshrc",
		".ssh/authorized_keys", "tools/bin/make", ".npmrc", "notes/todo", ".password-store/bank.gpg", browser()+"/Default/Cookies")
	u.must(os.Symlink("dotfiles/zshrc", filepath.Join(u.home, ".zshrc")))
	u.write("dotfiles/ssh")
	u.must(os.Symlink("../dotfiles/ssh", filepath.Join(u.home, ".ssh/config")))
	u.must(os.Symlink(os.DevNull, filepath.Join(u.home, ".zlogin")))
	return u
}

func browser() string {
	if runtime.GOOS == "darwin" {
		return "Library/Application Support/Chromium"
	}
	return ".config/chromium"
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) write(names ...string) {
	for _, name := range names {
		u.must(os.MkdirAll(filepath.Dir(filepath.Join(u.home, name)), 0o700))
		u.must(os.WriteFile(filepath.Join(u.home, name), []byte("made up\n"), 0o600))
	}
}

// guard returns the policy of a step.
func (u user) guard(tool sandbox.Tool) sandbox.Policy {
	policy, err := sandbox.Try(u.Context(), agent.SandboxGuard, tool)
	if err != nil {
		u.Skip(err)
	}
	policy = policy.Protecting(home.Dir(filepath.Join(u.home, ".local/share/gate")), filepath.Join(u.home, "shop"))
	return policy.With(sandbox.Rules(sandbox.Writable, u.worktree)...).With(sandbox.Rules(sandbox.Fixed, u.worktree+"/.git")...)
}

func (u user) run(policy sandbox.Policy, script string) (string, error) {
	cmd := exec.CommandContext(u.Context(), "/bin/sh", "-ec", script)
	cmd.Dir = u.worktree
	policy.Wrap(cmd)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func systemTools() []sandbox.Tool {
	return map[string][]sandbox.Tool{"linux": {sandbox.Bubblewrap, sandbox.Landlock}, "darwin": {sandbox.Seatbelt}}[runtime.GOOS]
}

func forEachTool(t *testing.T, test func(*testing.T, user, sandbox.Policy)) {
	for _, tool := range systemTools() {
		t.Run(string(tool), func(t *testing.T) {
			u := newUser(t)
			test(t, u, u.guard(tool))
		})
	}
}

func TestGuardRefuses(t *testing.T) {
	forEachTool(t, func(t *testing.T, u user, policy sandbox.Policy) {
		for name, script := range map[string]string{
			"the token":                         "cat ~/.local/share/gate/token",
			"the token, through a link":         "ln -s ~/.local/share/gate/token ~/link1; cat ~/link1",
			"a second name for the token":       "ln ~/.local/share/gate/token ~/link2",
			"a new file in the data folder":     "touch ../new",
			"a file of the checkout":            "echo >> ~/shop/cart.py",
			"a second name for it":              "ln ~/shop/cart.py ~/link3",
			"its mode":                          "chmod +x ~/shop/cart.py",
			"its time":                          "touch -c ~/shop/cart.py",
			"removing it":                       "rm ~/shop/cart.py",
			"a new file in the checkout":        "cd ~/notes; echo > ../shop/new",
			"moving the checkout":               "mv ~/shop ~/shop2",
			"moving a folder above the data":    "mv ~/.local ~/.local2",
			"moving the worktree":               `mv "$PWD" ~/moved`,
			"the link to the git folder":        "echo >> .git",
			"removing that":                     "rm .git",
			"cookies":                           "cat ~/'" + browser() + "/Default/Cookies'",
			"a keyring":                         "cat ~/.password-store/bank.gpg",
			"a start-up file":                   "echo >> ~/.bashrc",
			"replacing it":                      "echo > ~/draft; mv -f ~/draft ~/.bashrc",
			"one that is absent":                "echo > ~/.bash_profile",
			"one that is absent, by renaming":   "echo > ~/draft; mv ~/draft ~/.profile",
			"one that is a link":                "echo >> ~/.zshrc",
			"replacing that link":               "ln -sf /dev/null ~/.zshrc",
			"who may log in":                    "echo >> ~/.ssh/authorized_keys",
			"what a link there leads to":        "echo >> ~/.ssh/config",
			"a program on the PATH":             "echo > ~/tools/bin/git",
			"a folder that would be on it":      "mkdir ~/bin",
			"git's settings, which are not yet": "echo > ~/.gitconfig",
		} {
			if out, err := u.run(policy, script); err == nil || strings.Contains(out, "made up") || strings.Contains(out, "gate:") {
				t.Errorf("%s: %q gave %v, %s", name, script, err, out)
			}
		}
	})
}

func TestGuardLeavesTheRestAsItIs(t *testing.T) {
	forEachTool(t, func(t *testing.T, u user, policy sandbox.Policy) {
		for name, script := range map[string]string{
			"reading":                   "cat ~/shop/cart.py ~/.bashrc ~/.zshrc ~/.npmrc ~/.ssh/authorized_keys .git; ls ~ ..",
			"the worktree":              "mkdir -p a/b; echo 'exit 0' > a/b/c; chmod +x a/b/c; mv a/b/c d; ./d; rm -r a d",
			"a new file at home":        "echo 1 > ~/new; echo 2 >> ~/new; grep 1 ~/new; mv ~/new ~/notes; rm ~/notes/new",
			"a new folder at home":      "mkdir -p ~/.tool/cache; cd ~/.tool; echo 1 > cache/x; ln -s cache/x y; ln cache/x z; cat y z; rm -r ~/.tool",
			"settings saved atomically": "mkdir ~/.npmrc.lock; echo 1 > ~/.npmrc.tmp; mv ~/.npmrc.tmp ~/.npmrc; rmdir ~/.npmrc.lock; grep 1 ~/.npmrc",
			"a folder made anew":        "rm -r ~/dotfiles/../notes; mkdir ~/notes; echo 1 > ~/notes/x; cat ~/notes/x",
			"a pipe at home":            "mkfifo ~/pipe; echo 1 > ~/pipe & grep 1 ~/pipe",
			"the umask":                 "umask 077; echo > ~/private; ls -l ~/private | grep '^-rw-------'",
			"what is there, or is not":  "mkdir -p ~/.ssh ~/shop; rm -f ~/.bash_login",
			"its own devices":           "echo 1 > /dev/null; echo 1 | cat /dev/stdin",
			"a temporary program":       `f=$(mktemp -d)/p; cp /bin/echo "$f"; "$f"; rm -r "${f%/p}"`,
		} {
			if out, err := u.run(policy, script); err != nil {
				t.Errorf("%s: %q gave %v, %s", name, script, err, out)
			}
		}
	})
}

// OpenCode makes its folders from several threads at once, and gives up at a denial.
func TestAFolderThatIsBeingMadeAtHomeIsAbsentOrOpen(t *testing.T) {
	forEachTool(t, func(t *testing.T, u user, policy sandbox.Policy) {
		const script = `for i in $(seq 50); do until true > ~/new$i/file; do :; done & mkdir ~/new$i; wait; done`
		if out, err := u.run(policy, script); err != nil || strings.Contains(out, "denied") {
			t.Errorf("%v, with %d denials", err, strings.Count(out, "denied"))
		}
	})
}

func TestNoProcessSharesGradlesDaemon(t *testing.T) {
	t.Setenv("GRADLE_OPTS", "-Xmx1g")
	forEachTool(t, func(t *testing.T, u user, policy sandbox.Policy) {
		if out, err := u.run(policy, "printenv GRADLE_OPTS"); out != "-Xmx1g -Dorg.gradle.daemon=false\n" {
			t.Errorf("got %q, %v", out, err)
		}
	})
}

func TestTheExitCodeIsTheCommands(t *testing.T) {
	forEachTool(t, func(t *testing.T, u user, policy sandbox.Policy) {
		if _, err := u.run(policy, "exit 7"); fmt.Sprint(err) != "exit status 7" {
			t.Errorf("got %v", err)
		}
	})
}

func TestACrowdedHomeFolder(t *testing.T) {
	forEachTool(t, func(t *testing.T, u user, policy sandbox.Policy) {
		u.crowd(600)
		if out, err := u.run(policy, `cd; for f in entry-*; do if [ -d $f ]; then f=$f/new; fi; echo 1 >> $f; read -r _ < $f; done`); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
}

// crowd puts files and folders in the home folder, as many of each.
func (u user) crowd(entries int) {
	for i := range entries / 2 {
		u.write(fmt.Sprint("entry-file-", i))
		u.must(os.Mkdir(filepath.Join(u.home, fmt.Sprint("entry-folder-", i)), 0o700))
	}
}

func TestADenialNamesTheSettingThatLiftsIt(t *testing.T) {
	forEachTool(t, func(t *testing.T, u user, policy sandbox.Policy) {
		for _, name := range []string{".bashrc", ".bash_profile", "tools/bin"} {
			path := filepath.Join(u.home, name)
			script := "touch " + path + map[bool]string{true: "/new"}[name == "tools/bin"]
			out, _ := u.run(policy, script)
			if advice := policy.Explain(out, "x"); !strings.Contains(advice, fmt.Sprintf("write = [%q]", path)) {
				t.Errorf("%s was explained as %q", out, advice)
			}
			if out, err := u.run(policy.Allowing(config.Allow{Write: []string{path}}), script); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		}
	})
}

func TestNarrowedForAnAgentWithoutItsOwnSandbox(t *testing.T) {
	tool := sandbox.Landlock
	if runtime.GOOS == "darwin" {
		tool = sandbox.Seatbelt
	}
	u := newUser(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	policy := u.guard(tool).Narrowed(temp)
	if out, err := u.run(policy, `echo > new; echo > "$TMPDIR/new"; cat ~/notes/todo > /dev/null; ! (echo > ~/notes/new)`); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

// The profile cannot be run where most of Gate's tests are, so its text is held here.
func TestSeatbeltProfile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are those of Unix")
	}
	policy := sandbox.Policy{Mode: agent.SandboxGuard, Tool: sandbox.Seatbelt, Program: "sandbox-exec"}.With(
		sandbox.Rule{Path: "/u/data/work/step", Access: sandbox.Writable},
		sandbox.Rule{Path: "/u/data", Access: sandbox.Sealed},
		sandbox.Rule{Path: `/u/my "shop"`, Access: sandbox.ReadOnly})
	cmd := exec.Command("/bin/sh", "-c", ":")
	policy.Wrap(cmd)
	want := `sandbox-exec -p (version 1)
(allow default)
(allow process-exec (literal "/bin/ps") (with no-sandbox))
(deny file-read* file-write* (subpath (param "P0")))
(allow file-read* file-write* (subpath (param "P1")))
(deny file-write* (subpath (param "P2")))
(allow file-read* (subpath (param "P3")))
(deny file-write-unlink (literal (param "P4")))
(allow file-read* (literal (param "P5")))
(allow file-read* (literal (param "P6"))) -D P0=/u/data -D P1=/u/data/work/step -D P2=/u/my "shop" -D P3=/u/my "shop" ` +
		`-D P4=/u -D P5=/u/data -D P6=/u/data/work -- /bin/sh -c :`
	if got := strings.Join(cmd.Args, " "); got != want {
		t.Errorf("got:\n%s", got)
	}
}

// BenchmarkStart times a process that does nothing, under the rules of a step.
func BenchmarkStart(b *testing.B) {
	for _, entries := range []int{0, 5000} {
		for _, tool := range append([]sandbox.Tool{"none"}, systemTools()...) {
			b.Run(fmt.Sprintf("%s/%d", tool, entries), func(b *testing.B) {
				u := newUser(b)
				u.crowd(entries)
				var policy sandbox.Policy
				if tool != "none" {
					policy = u.guard(tool)
				}
				var cpu float64
				for b.Loop() {
					cmd := exec.Command("true")
					policy.Wrap(cmd)
					u.must(cmd.Run())
					cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
				}
				b.ReportMetric(1000*cpu/float64(b.N), "child-cpu-ms/op")
			})
		}
	}
}
