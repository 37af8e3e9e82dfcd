package remote

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/tools/execute"
)

// How long a step waits for a coordinator that may be asleep.
const (
	targetTimeout = 10 * time.Second
	callTimeout   = 50 * time.Second // below the shortest time-out of a known agent
)

func messageOf(err error) string { return fault.From(err).Message() }

// move makes a target the one that the work must follow.
func (a *attempt) move(target run.Target) {
	if s := &a.spec; !target.Same(s.Target) {
		s.Earlier, s.Target = append(slices.Clip(s.Earlier), s.Target), target
	}
}

// Target asks where the work must go. While the coordinator is away the last target stands,
// and the landing queue makes up for that.
func (a *attempt) Target(ctx context.Context) (run.Target, error) {
	reply, err := a.mailbox.request(ctx, Request{}, targetTimeout)
	switch {
	case errors.Is(err, errCoordinatorAway):
		return a.spec.Target, nil
	case err != nil || reply.Target == nil:
		return a.spec.Target, err
	}
	a.move(*reply.Target)
	return a.spec.Target, a.obtain(ctx, a.spec.Target)
}

// Report sends news, and does not wait for the coordinator to read it.
func (a *attempt) Report(ctx context.Context, report execute.Report) error {
	if report.Repairing {
		a.checking.Store(false)
	}
	if commit := report.Checking; commit != "" {
		a.checking.Store(true)
		if err := a.retry(ctx, func() error { return a.push(ctx, commit, commit) }); err != nil {
			return err
		}
	}
	if report.Tally != nil && report.Summary == "" && a.mailbox.full() {
		return nil // the one at the end of the turn has the total
	}
	return a.mailbox.send(a.last, Message{Report: &report})
}

// Ask has the coordinator hold a question for the human.
func (a *attempt) Ask(ctx context.Context, question run.Question) (run.Reply, error) {
	timeout := a.spec.Limits.Permission.Duration() + targetTimeout
	reply, err := a.mailbox.request(ctx, Request{Question: &question}, timeout)
	if errors.Is(err, errCoordinatorAway) {
		return run.Reply{Answer: run.Expired}, nil
	}
	return reply.Answer, err
}

// Call has the coordinator run a tool, on a copy of the worktree as it is now.
func (a *attempt) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if a.mailbox.full() {
		return nil, fault.New(fault.TooLarge,
			"this step has exchanged all that Temporal has room for; go on without Gate's tools")
	}
	var named map[string]any // of any tool
	if len(arguments) > 0 && json.Unmarshal(arguments, &named) != nil {
		return nil, fault.New(fault.InvalidArgument, "the arguments of %s are no JSON object; send one", tool)
	}
	artifact, _ := named["artifact"].(string)
	var also []string
	if artifact != "" {
		inside, err := a.artifact(artifact)
		if err != nil {
			return nil, err
		}
		named["artifact"], also = inside, []string{inside}
	}
	delete(named, "project") // a path of this machine
	for name, value := range named {
		if s, isText := value.(string); isText {
			named[name] = a.machine.Log.Mask(s)
		}
	}
	call := Call{Tool: tool}
	var err error
	if call.Arguments, err = json.Marshal(named); err != nil {
		return nil, err
	}
	if call.Head, call.Files, err = a.pushSnapshot(ctx, also); err != nil {
		return nil, err
	}
	reply, err := a.mailbox.request(ctx, Request{Call: &call}, callTimeout)
	return reply.Result, err
}

// pushSnapshot sends the worktree's head, and a commit that also has what is not committed.
func (a *attempt) pushSnapshot(ctx context.Context, also []string) (head, files string, err error) {
	now, files, err := a.pack(ctx, also...)
	if err != nil {
		return "", "", err
	}
	if head, err = a.masked(ctx, now.Head); err != nil {
		return "", "", err
	}
	if files, err = a.masked(ctx, files); err != nil {
		return "", "", err
	}
	return head, files, a.push(ctx, "", head, files)
}

// artifact returns the path, from the top of the worktree, of a file that the agent submits.
func (a *attempt) artifact(name string) (string, error) {
	dir, err := filepath.EvalSymlinks(a.machine.Pool.Of(a.spec.Step.ID).Dir)
	if err != nil {
		return "", err
	}
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, _ = filepath.EvalSymlinks(path) // on failure it is "", which is inside nothing
	inside, _ := filepath.Rel(dir, path)
	info, err := os.Stat(path)
	switch {
	case err != nil || !filepath.IsLocal(inside) || !info.Mode().IsRegular():
		return "", fault.New(fault.InvalidArgument,
			"the artifact %q is no file inside the step's worktree; save it under %s", name, dir)
	case info.Size() > run.MaxArtifactBytes:
		return "", fault.New(fault.TooLarge,
			"an artifact may have %d bytes; submit a smaller one", run.MaxArtifactBytes)
	}
	return filepath.ToSlash(inside), nil
}
