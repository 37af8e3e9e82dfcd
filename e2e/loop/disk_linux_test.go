package loop_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gate/domain/run"
	"gate/e2e/gatetest"
)

const smallDiskVariable = "GATE_TEST_SMALL_DISK"

// onASmallDisk runs the test again in a namespace in which temporary folders are on a disk of its own, and reports whether this is that run.
func onASmallDisk(t *testing.T) bool {
	if disk := os.Getenv(smallDiskVariable); disk != "" {
		gatetest.Binary(t)
		if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64m"); err != nil {
			t.Skipf("cannot mount a disk in a user namespace: %v", err)
		}
		t.Setenv("TMPDIR", disk)
		t.Setenv("GOTMPDIR", disk)
		return true
	}
	t.Parallel()
	again := exec.Command("/proc/self/exe", "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), smallDiskVariable+"="+t.TempDir())
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := again.CombinedOutput(); {
	case again.ProcessState == nil || strings.Contains(string(out), "--- SKIP"):
		t.Skipf("there are no user namespaces here: %v %s", err, out)
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func TestAFullDiskIsReportedAndCollected(t *testing.T) {
	if !onASmallDisk(t) {
		return
	}
	s := scene{gatetest.NewScene(t, "")}
	s.Commit(files{"large.txt": strings.Repeat("0123456789\n", 400_000)})
	s.Script(turns{"A": shell("echo 1 > a")})
	plan := s.Accept("Accept and run", step("A", "a", "test -s a"))
	s.Delivers(plan.ID, run.DeliveryReady)
	worktree := s.Run("A").Worktree
	gatetest.Until(t, "the last worker", func() bool { return len(s.ours("worker")) == 0 })
	s.KillAll()
	s.Gate("call", "issue_list") // the last to close the database gives back the room of its log

	if err := os.WriteFile(filepath.Join(s.Folder, "filler"), make([]byte, 64<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	report, _, _ := s.Try("doctor")
	contains(t, report, "is full", "gate gc")
	_, refusal, _ := s.Try("call", "note_create", `{"body": "No room."}`)
	contains(t, refusal, "DISK_FULL")

	contains(t, s.Gate("gc"), "removed "+worktree)
	s.Gate("call", "note_create", `{"body": "Room again."}`)
	s.Holds(plan.Branch+":a", "1")
}
