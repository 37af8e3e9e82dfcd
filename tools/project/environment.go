package project

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"

	"gate/store/proc"
	"gate/tools/leak"
)

// WorkerVariable marks a job's worker, as agent.RunVariable does all that the worker starts.
const WorkerVariable = "GATE_WORKER"

// RegisterClient makes this process a client of the project, whose jobs may then run in its environment.
// A job never runs in that of another project's client, whoever starts it.
func (p *Project) RegisterClient() {
	p.Host.mu.Lock()
	defer p.Host.mu.Unlock()
	if p.Host.clientOf == nil {
		p.Host.clientOf = map[string]bool{}
	}
	p.Host.clientOf[p.ID] = true
}

func (h *Host) clientProjects() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.clientOf))
}

func (h *Host) isClientOf(projectID string) bool {
	return slices.Contains(h.clientProjects(), projectID)
}

// ShareEnv has the jobs of some projects, plans or steps, given by their ids, run in this process's environment.
func (h *Host) ShareEnv(ctx context.Context, ids ...string) {
	if h.InRun != "" || len(ids) == 0 {
		return
	}
	if err := h.Launcher.SaveEnv(ctx, os.Environ(), ids...); err != nil {
		slog.Warn("the environment was not kept", "cause", err)
	}
}

// HasEnv reports whether a project's jobs have an environment to run in.
func (h *Host) HasEnv(ctx context.Context, projectID string) bool {
	return h.isClientOf(projectID) || h.Launcher.SavedEnv(ctx, projectID) != nil
}

// StartWorker starts a job in the environment that was shared with the first of the
// ids that has one, or else in that of any client of its project.
func (h *Host) StartWorker(ctx context.Context, jobID string, lock *proc.Lock, projectID string, ids ...string) error {
	isClient := h.isClientOf(projectID)
	if !isClient {
		ids = append(ids, projectID)
	}
	env := h.Launcher.SavedEnv(ctx, ids...)
	if env == nil && isClient {
		env = os.Environ()
	}
	if env == nil {
		return errors.New("the environment of its project is no longer known")
	}
	return h.Launcher.StartWorker(jobID, env, lock)
}

// Scanner returns one for the secrets that the project's steps can see, when they start in an environment.
func (p *Project) Scanner(env []string) leak.Scanner {
	return leak.Scanner{Repo: p.Repo, Masker: leak.Masker(env, p.Config, p.Settings(), p.Root)}
}

// Environ returns the environment of a client of the project, preferably one that was
// shared with one of the ids. With none, it is this process's own.
func (p *Project) Environ(ctx context.Context, ids ...string) []string {
	if env := p.Host.Launcher.SavedEnv(ctx, append(ids, p.ID)...); env != nil {
		return env
	}
	return os.Environ()
}
