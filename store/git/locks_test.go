//go:build unix

package git

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheLockOfAReftableIsNamedAndLeft(t *testing.T) {
	if folder := os.Getenv("GATE_TEST_NEW_GIT"); folder != "" {
		t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	r := newRepo(t, "--ref-format=reftable")
	lock := filepath.Join(r.Common, tablesLock)
	if err := os.WriteFile(lock, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	move := configure(r.command(t.Context(), "update-ref", heads+"gate/a", "HEAD"), "reftable.lockTimeout=0")
	_, err := output(t.Context(), move)
	if err == nil || !strings.Contains(err.Error(), lock) || !strings.Contains(err.Error(), "delete it") {
		t.Errorf("the error is %v", err)
	}
	if _, err := os.Stat(lock); err != nil {
		t.Error(err)
	}
}

func TestAGitThatIsStoppedLeavesNoLock(t *testing.T) {
	r := newRepo(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	cmd := r.command(ctx, "update-ref", "--stdin")
	cmd.WaitDelay = 0 // however slow the machine is
	orders, _ := cmd.StdinPipe()
	answers, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(orders, "start\ncreate refs/heads/a HEAD\nprepare\n")
	for lines := bufio.NewScanner(answers); lines.Scan(); {
		if lines.Text() == "prepare: ok" {
			break
		}
	}
	_, before := os.Stat(r.lockOf("a"))
	stop()
	_ = cmd.Wait()
	if _, after := os.Stat(r.lockOf("a")); before != nil || after == nil {
		t.Errorf("looking for the lock gave %v before, and %v after", before, after)
	}
}
