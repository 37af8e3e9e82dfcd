package server

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/store/git"
	"gate/store/home"
	"gate/store/proc"
)

// The hidden commands that a Launcher starts.
const (
	WorkerCommand = "worker"
	PageCommand   = "page"
)

// A Launcher starts workers and the page as detached copies of this program.
type Launcher struct {
	Home home.Dir
	// Own is the address of the page that this process serves itself, if it does.
	Own string
}

// StartWorker implements [project.Launcher]. The worker carries the job's mark,
// so that all it starts is found by that, whoever has to end it.
func (l Launcher) StartWorker(jobID string, lock *proc.Lock) error {
	// An agent's git must never find a repository above the data folder, such as one of dotfiles.
	ceiling := "GIT_CEILING_DIRECTORIES=" + string(l.Home)
	return l.detach(lock, jobID, []string{agent.RunVariable + "=" + jobID, ceiling}, WorkerCommand, jobID)
}

func (l Launcher) detach(lock *proc.Lock, logName string, env []string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := l.Home.Log(logName)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Stderr = string(l.Home), log
	cmd.Env = append(proc.Without(git.Environ(), agent.RunVariable, agent.StepVariable, "PWD"), home.Variable+"="+string(l.Home))
	cmd.Env = append(cmd.Env, env...)
	return proc.Detach(cmd, lock)
}

// PageURL implements [project.Launcher].
func (l Launcher) PageURL(ctx context.Context) (string, error) {
	if l.Own != "" {
		return l.Own, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	address, err := l.findOrStartPage(ctx)
	if err != nil {
		return "", fault.New(fault.PageUnavailable, "the page did not start (%w); see %s, or run `gate serve`", err, l.Home.Log(PageCommand))
	}
	return address, nil
}

func (l Launcher) findOrStartPage(ctx context.Context) (string, error) {
	post := pagePost{l.Home}
	done, err := post.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	lock, err := post.take()
	if err == nil {
		err = l.detach(lock, PageCommand, nil, PageCommand)
		lock.Release()
	}
	if err != nil && !errors.Is(err, proc.ErrLocked) {
		return "", err
	}
	for post.held() {
		if address := post.address(); address != "" {
			return address, post.touch()
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		time.Sleep(5 * time.Millisecond)
	}
	return "", errors.New("its server exited")
}
