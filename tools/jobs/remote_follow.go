package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"
	"sync"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/remote"
	"gate/tools/worktree"
)

// A follower reads one workflow's history.
type follower struct {
	*remoteJob
	attempt  int32 // the latest that has begun
	requests map[int]*request
	serving  sync.WaitGroup
}

// A request is one that a runner waits for.
type request struct {
	remote.Request
	cancel context.CancelFunc // nil until it is being served
}

// follow applies what the runner says, and answers it, until its result.
// Of a run that is over it takes only the transcript.
func (j *remoteJob) follow(ctx context.Context, over bool) (remote.Result, error) {
	f := &follower{remoteJob: j, requests: map[int]*request{}}
	defer f.serving.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !over {
		f.serving.Go(func() { j.watchQueue(ctx) })
	}
	entries := j.workflow.Follow(ctx)
	for entry := range entries {
		switch {
		case entry.Result != nil && entry.Result.Attempt < f.attempt && entry.Result.Fault == nil:
			return remote.Result{}, fault.New(fault.Conflict,
				"the result is that of a runner which had lost the step; start it again")
		case entry.Result != nil:
			return *entry.Result, nil
		case entry.Closed:
			return remote.Result{}, fault.New(fault.Interrupted,
				"the step's workflow was ended in Temporal, and its work is kept; call step_start to continue from it")
		}
		current := f.track(entry.Message)
		if current && entry.ID > j.row.Heard {
			if err := f.hear(ctx, entry, over); err != nil {
				return remote.Result{}, err
			}
		}
		// What is read again after a restart may have its answer further on.
		if !over && entry.ID >= j.row.Heard && len(entries) == 0 {
			f.serveAll(ctx)
		}
	}
	return remote.Result{}, cmp.Or(context.Cause(ctx), remote.ErrGone)
}

// track notes which requests are open, and reports whether the message is of the current attempt.
func (f *follower) track(m remote.Message) bool {
	if m.Runner != "" && m.Attempt > f.attempt {
		for id := range f.requests {
			f.close(id)
		}
		f.attempt = m.Attempt
	}
	switch {
	case m.Attempt != f.attempt:
		return false
	case m.Request != nil:
		f.requests[m.Request.ID] = &request{Request: *m.Request}
	case m.Reply != nil:
		f.close(m.Reply.ID)
	case m.GaveUp != 0:
		f.close(m.GaveUp)
	}
	return true
}

func (f *follower) close(id int) {
	if r := f.requests[id]; r != nil && r.cancel != nil {
		r.cancel()
	}
	delete(f.requests, id)
}

// hear stores a message together with the place that has been reached, so that no report counts twice.
func (f *follower) hear(ctx context.Context, entry remote.Entry, over bool) (err error) {
	if entry.Runner == "" && entry.Log == "" && entry.Report == nil && entry.Trouble == nil {
		return nil
	}
	runner := text.Head(text.Line(entry.Runner), 64)
	if runner != "" {
		f.log.Note("The runner %s has taken the step.", runner)
	}
	f.log.Append(entry.Log)
	store := func(*state.Tx) error { return nil }
	switch {
	case over:
	case runner != "":
		f.setWait(ctx, inQueue, "")
		f.setWait(ctx, onRunner, "")
		store = func(tx *state.Tx) error {
			return engine.Annotate(tx, f.run.ID, func(r *run.Run) { r.Runner = runner })
		}
	case entry.Report != nil:
		if commit := entry.Report.Checking; commit != "" {
			if err := f.fetch(ctx, commit); err != nil {
				return err
			}
		}
		if store, err = f.prepareReport(ctx, *entry.Report); err != nil {
			return err
		}
	case entry.Trouble != nil:
		f.setWait(ctx, onRunner, text.Head(text.Line(*entry.Trouble), 1000))
	}
	row := f.row
	row.Heard = entry.ID
	err = f.p.State.Write(ctx, func(tx *state.Tx) error {
		if err := store(tx); err != nil {
			return err
		}
		return state.Jobs.Put(tx, row)
	})
	if err == nil {
		f.row = row
	}
	return err
}

func (f *follower) serveAll(ctx context.Context) {
	for _, r := range f.requests {
		if r.cancel != nil {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		r.cancel = cancel
		attempt := f.attempt
		f.serving.Go(func() { f.serve(ctx, attempt, r.Request) })
	}
}

// serve answers a request. Once ctx has ended nobody waits, or the next worker answers.
func (j *remoteJob) serve(ctx context.Context, attempt int32, r remote.Request) {
	reply, err := j.replyTo(ctx, r)
	if err == nil && ctx.Err() == nil {
		err = j.workflow.Send(ctx, remote.Message{Attempt: attempt, Reply: &reply})
	}
	if err != nil && ctx.Err() == nil {
		reply = remote.Reply{ID: r.ID, Fault: fault.From(j.log.MaskFault(err))}
		_ = j.workflow.Send(ctx, remote.Message{Attempt: attempt, Reply: &reply}) // else the runner gives up waiting
	}
}

func (j *remoteJob) replyTo(ctx context.Context, r remote.Request) (reply remote.Reply, err error) {
	reply.ID = r.ID
	switch {
	case r.Question != nil:
		question := *r.Question
		question.Reply = run.Reply{} // whatever a runner says
		reply.Answer, err = j.Ask(ctx, question)
	case r.Call != nil:
		reply.Result, err = j.callInMirror(ctx, *r.Call)
	default:
		reply.Target, err = j.pushTarget(ctx)
	}
	return reply, err
}

// pushTarget returns the run's target, which it pushes unless the runner has had it.
func (j *remoteJob) pushTarget(ctx context.Context) (*run.Target, error) {
	j.pushing.Lock()
	defer j.pushing.Unlock()
	target, err := j.Target(ctx)
	if err != nil || target.Same(j.pushed) {
		return &target, err
	}
	if err := j.scanner().RequirePushable(ctx, target.Commits()...); err != nil {
		return nil, err
	}
	if err := j.retry(ctx, func() error { return j.refs.Push(ctx, 0, "", target.Commits()...) }); err != nil {
		return nil, err
	}
	j.pushed = target
	return &target, nil
}

// A snapshot is a runner's worktree at one moment: its head, and a commit that also has what is not committed.
type snapshot struct{ head, files string }

// callInMirror runs a tool in a copy of the runner's worktree.
func (j *remoteJob) callInMirror(ctx context.Context, call remote.Call) (json.RawMessage, error) {
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
		return nil, fault.New(fault.InvalidArgument, "the arguments are no JSON object; send one")
	}
	// A runner has no business with this machine's other projects.
	maps.DeleteFunc(arguments, func(name string, _ json.RawMessage) bool { return strings.EqualFold(name, "project") })
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	j.mirroring.Lock()
	defer j.mirroring.Unlock()
	if wanted := (snapshot{call.Head, call.Files}); j.mirrored != wanted {
		j.mirrored = snapshot{}
		if err := j.fetch(ctx, call.Head, call.Files); err != nil {
			return nil, err
		}
		// A checkout that is cut short would leave its lock.
		mirror := func(t *worktree.Tree) error { return t.Mirror(context.WithoutCancel(ctx), call.Head, call.Files) }
		if err := j.inWorktree(ctx, mirror); err != nil {
			return nil, err
		}
		j.mirrored = wanted
	}
	return j.Call(ctx, call.Tool, encoded)
}
