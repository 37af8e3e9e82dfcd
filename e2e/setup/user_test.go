package setup

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gate/e2e/gatetest"
)

// A user has git on the PATH, and none of the agents of whoever runs the tests.
type user struct {
	*gatetest.User
	bin string
}

func newUser(t *testing.T) user {
	t.Helper()
	t.Parallel()
	u := user{User: gatetest.NewUser(t, gatetest.Shop)}
	u.bin = filepath.Join(u.Folder, "bin")
	git, err := exec.LookPath("git")
	u.check(err)
	u.check(os.Mkdir(u.bin, 0o700))
	u.check(os.Symlink(git, filepath.Join(u.bin, "git")))
	u.Env = append(u.Env, "PATH="+u.bin)
	return u
}

func (u user) check(err error) {
	u.TB.Helper()
	if err != nil {
		u.TB.Fatal(err)
	}
}

// program puts a shell script on the PATH. A child writes it, since a file
// that this process had open while another test forked could not be run.
func (u user) program(name, script string) {
	u.TB.Helper()
	u.check(exec.Command("sh", "-c", `rm -f "$1" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"`, "sh", filepath.Join(u.bin, name), script).Run())
}

// copied returns the user with a copy of gate at a path in their folder.
func (u user) copied(path string) user {
	u.TB.Helper()
	moved := u.In(u.Repo)
	moved.Exe = filepath.Join(u.Folder, path)
	u.check(os.MkdirAll(filepath.Dir(moved.Exe), 0o700))
	u.check(exec.Command("cp", u.Exe, moved.Exe).Run())
	return user{moved, u.bin}
}

// read returns a file of the user's home.
func (u user) read(name string) string {
	u.TB.Helper()
	content, err := os.ReadFile(filepath.Join(u.Home, name))
	u.check(err)
	return string(content)
}

// fails requires gate to exit with a code, and returns all that it printed.
func (u user) fails(want int, args ...string) string {
	u.TB.Helper()
	stdout, stderr, code := u.Try(args...)
	if code != want {
		u.TB.Errorf("gate %v exited with %d, want %d:\n%s%s", args, code, want, stdout, stderr)
	}
	return stdout + stderr
}

func decoded[T any](u user, args ...string) (result T) {
	u.TB.Helper()
	u.check(json.Unmarshal([]byte(u.Gate(append(args, "--json")...)), &result))
	return result
}
