package gatetest

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"gate/store/proc"
)

// Files maps paths in a repository to their content.
type Files map[string]string

// Shop is a small repository to start from.
var Shop = Files{
	".gitignore":       "__pycache__/\n.env\n",
	"AGENTS.md":        "Money is always held in whole cents.\n",
	"cart.py":          "def total(prices):\n    return sum(prices)\n",
	"checkout.py":      "from cart import total\n\n\ndef pay(prices):\n    return total(prices)\n",
	"test_checkout.py": "from checkout import pay\n\nassert pay([1, 2]) == 3\n",
	"weather.py":       "def forecast():\n    return 'rain'\n",
}

// A User has a home, a repository and no setting or credential of the real user.
type User struct {
	TB     testing.TB
	Folder string // holds everything else
	Home   string
	Data   string // GATE_HOME
	Repo   string // where commands run
	Base   string // the first commit
	Env    []string
	Exe    string
	// Sandboxed leaves the scripted agent's sandbox to Gate's default. Otherwise it is off unless the
	// settings name one: not every machine has a sandbox, and it doubles the cost of a step.
	Sandboxed bool
}

// NewUser returns a user whose repository has one commit of files, or none for nil.
// Every process that the user's commands leave behind ends with the test.
func NewUser(tb testing.TB, files Files) *User {
	tb.Helper()
	u := NewUserWithoutGate(tb, files)
	u.Exe = Binary(tb)
	return u
}

// BecomeUser is NewUser for a test that calls Gate's packages itself, and so needs no binary.
// This process has the user's environment until the test ends, so the test cannot be parallel.
func BecomeUser(tb testing.TB, files Files) *User {
	tb.Helper()
	ScriptedAgent(tb) // while the go command still finds its caches
	u := NewUserWithoutGate(tb, files)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "" && name != "TMPDIR" {
			tb.Setenv(name, "") // so that it is put back
			check(tb, os.Unsetenv(name))
		}
	}
	for _, entry := range u.Env {
		name, value, _ := strings.Cut(entry, "=")
		tb.Setenv(name, value)
	}
	return u
}

// NewUserWithoutGate is NewUser for a test that runs none of Gate's commands.
func NewUserWithoutGate(tb testing.TB, files Files) *User {
	tb.Helper()
	folder := must(filepath.EvalSymlinks(tb.TempDir()))(tb)
	u := &User{TB: tb, Folder: folder, Home: filepath.Join(folder, "home"), Repo: filepath.Join(folder, "my shop")}
	u.Data = filepath.Join(u.Home, "gate")
	u.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + u.Home, "GATE_HOME=" + u.Data, "LANG=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1", watchRaces(tb, folder),
		// What a runner does on starting that no test needs.
		"npm_config_update_notifier=false", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
		nodeCacheVariable + "=" + os.Getenv(nodeCacheVariable),
	}
	tb.Cleanup(u.KillAll)
	check(tb, os.MkdirAll(u.Home, 0o700))
	check(tb, os.MkdirAll(u.Repo, 0o700))
	u.Git("init", "-q", "-b", "main")
	if files != nil {
		u.Base = u.Commit(files)
	}
	return u
}

// watchRaces returns the variable with which a data race in any process fails the test.
// Nothing sees the exit of a detached one, so the reports go to files.
func watchRaces(tb testing.TB, folder string) string {
	tb.Cleanup(func() {
		for _, name := range must(fs.Glob(os.DirFS(folder), "race.*"))(tb) {
			tb.Errorf("%s", must(os.ReadFile(filepath.Join(folder, name)))(tb))
		}
	})
	return fmt.Sprintf("GORACE=atexit_sleep_ms=0 log_path=%q", filepath.Join(folder, "race"))
}

// In returns the same user at work in another folder.
func (u *User) In(dir string) *User {
	moved := *u
	moved.Repo = dir
	return &moved
}

// KillAll kills every process that the user started, without warning.
func (u *User) KillAll() { proc.KillMarked("GATE_HOME=" + u.Data) }

// Alive reports whether a process still runs.
func Alive(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && status[0] != process.Zombie
}

// Git runs git in the repository and returns its trimmed output.
func (u *User) Git(args ...string) string {
	u.TB.Helper()
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}
	git := exec.Command("git", append(settings, args...)...)
	git.Dir, git.Env = u.Repo, u.Env
	out, err := git.CombinedOutput()
	if err != nil {
		u.TB.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write writes files into the repository.
func (u *User) Write(files Files) {
	u.TB.Helper()
	for name, content := range files {
		path := filepath.Join(u.Repo, name)
		check(u.TB, os.MkdirAll(filepath.Dir(path), 0o700))
		check(u.TB, os.WriteFile(path, []byte(content), 0o600))
	}
}

// Commit writes files, commits everything and returns the commit.
func (u *User) Commit(files Files) string {
	u.TB.Helper()
	u.Write(files)
	u.Git("add", "-A")
	u.Git("commit", "-q", "--allow-empty", "-m", "Change")
	return u.Git("rev-parse", "HEAD")
}

// Program puts a shell script first on the user's PATH.
func (u *User) Program(name, script string) {
	u.TB.Helper()
	bin := filepath.Join(u.Folder, "bin")
	// A file that this process had open for writing may be "busy" in a child of a parallel test.
	write := exec.Command("sh", "-c",
		`mkdir -p "$0" && printf '#!/bin/sh\n%s\n' "$2" >"$0/$1" && chmod +x "$0/$1"`, bin, name, script)
	check(u.TB, write.Run())
	u.Env = append(u.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// Executable writes a shell script into the repository, such as a hook.
func (u *User) Executable(name, script string) {
	u.TB.Helper()
	u.Write(Files{name: "#!/bin/sh\n" + script + "\n"})
	check(u.TB, os.Chmod(filepath.Join(u.Repo, name), 0o700))
}

// Holds requires a file, named as REVISION:PATH, to have some text.
func (u *User) Holds(file, want string) {
	u.TB.Helper()
	if got := u.Git("show", file); got != want {
		u.TB.Errorf("%s is %q, want %q", file, got, want)
	}
}

// Adds requires a branch to change exactly these files of main.
func (u *User) Adds(branch string, want ...string) {
	u.TB.Helper()
	if got := strings.Fields(u.Git("diff", "--name-only", "main..."+branch)); !slices.Equal(got, want) {
		u.TB.Errorf("%s adds %q, want %q", branch, got, want)
	}
}

// Configure replaces config.toml.
func (u *User) Configure(toml string) { u.In(u.Data).Write(Files{"config.toml": toml}) }

// Command returns a gate command that is ready to start.
func (u *User) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(u.Exe, args...)
	cmd.Dir, cmd.Env = u.Repo, u.Env
	return cmd
}

// Try runs gate and returns its output and exit code.
func (u *User) Try(args ...string) (stdout, stderr string, code int) {
	u.TB.Helper()
	var out, errs bytes.Buffer
	cmd := u.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.TB.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// Gate runs gate, requires success and returns its output.
func (u *User) Gate(args ...string) string {
	u.TB.Helper()
	stdout, stderr, code := u.Try(args...)
	if code != 0 {
		u.TB.Fatalf("gate %v exited with %d: %s", args, code, stderr)
	}
	return stdout
}
