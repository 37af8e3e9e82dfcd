package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/store/home"
	"gate/store/proc"
	"gate/tools/execute"
)

const (
	// maxRunners bounds how often one job is begun, since it may be the step that brings its runners down.
	maxRunners = 10
	// staleTarget is how long a step may have queued before it asks again where its work must go.
	staleTarget = 5 * time.Second
)

// An attempt is one runner's try at an order. To its execution, it stands for the coordinator.
type attempt struct {
	stepInput
	spec    execute.Spec
	machine execute.Machine
	refs    Refs
	mailbox *mailbox
	// last outlives the work by the time that it takes to keep it.
	last context.Context

	restored bool        // the step's worktree, if it has one, is this attempt's
	checking atomic.Bool // what changes in the worktree now is not the step's work
	pushing  sync.Mutex
	work     string          // as last pushed
	pushed   map[string]bool // the commits that have refs of their own
	masking  sync.Mutex
	given    []string          // the commits that came from the remote
	masks    map[string]string // for each commit that was scanned, the one to push in its place
}

// Step carries out the assignment that a runner writes to input, and writes how it ended to output.
func Step(ctx context.Context, data home.Dir, input io.Reader, output io.Writer) error {
	a := &attempt{pushed: map[string]bool{}, masks: map[string]string{}}
	if err := json.NewDecoder(input).Decode(&a.stepInput); err != nil {
		return fault.New(fault.InvalidArgument,
			"this command is started by `gate runner`, not by hand; see `gate --help`")
	}
	// A signal to this process alone is no decision on the step, which goes to another runner.
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cancel := func() { stop(fault.New(fault.Cancelled, "the step was stopped; its work is kept")) }
	go func() {
		_, _ = io.Copy(io.Discard, input) // only its end matters
		cancel()
	}()
	var end stepOutput
	var err error
	end.Result, err = a.run(work, data, cancel)
	if ctx.Err() != nil {
		err = fault.New(fault.Interrupted, "its process was told to stop")
	}
	if err != nil {
		end.Fault = fault.From(err)
	}
	end.Result.Attempt = a.Attempt
	end.Result = end.Result.Fit()
	return json.NewEncoder(output).Encode(end)
}

// run returns an error only if another runner might do better.
func (a *attempt) run(ctx context.Context, data home.Dir, stop func()) (result Result, err error) {
	if err := a.read(); err != nil {
		return Result{Fault: fault.From(err)}, nil
	}
	settings, err := data.Config()
	if err != nil {
		return result, err
	}
	client, err := NewClient(settings.Temporal, slog.DiscardHandler)
	if err != nil {
		return result, err
	}
	defer client.Close()
	var end context.CancelFunc
	a.last, end = context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	context.AfterFunc(ctx, func() { time.AfterFunc(StopGrace, end) })

	// An earlier attempt on this machine may not have heard yet that it is lost.
	unlock, err := proc.WaitLock(ctx, data.Lock(a.spec.Step.ID+".attempt"))
	if err != nil {
		return result, err
	}
	defer unlock()
	if err := a.configure(ctx, data, settings); err != nil {
		return result, err
	}
	defer a.cleanUp()
	wanted, err := a.fetch(ctx)
	if err != nil {
		return result, err
	}
	if !wanted {
		result.Fault = fault.From(fault.New(fault.Conflict, "the runner %s found none of the step's refs "+
			"on the remote; "+
			"see that the coordinator pushes to the same one, and start the step again", a.Runner))
		return result, nil
	}
	name := fmt.Sprint(a.Workflow, "-", a.Attempt)
	if err := a.machine.OpenTranscript(name); err != nil {
		return result, err
	}
	defer func() { _ = os.Remove(data.Log(name)) }() // the coordinator has it
	a.mailbox = newMailbox(Workflow{Client: client, ID: a.Workflow, Execution: a.Execution}, a.Attempt, data.Log(name))
	past, err := a.mailbox.open(a.last, a.Runner, stop)
	if err != nil {
		return result, err
	}

	result.Outcome, err = a.execute(ctx, past)
	if err != nil {
		result.Fault = fault.From(a.machine.Log.MaskFault(err))
		result.Fault.RetryAt = fault.From(err).RetryAt
	}
	err = a.keep(a.last)
	a.machine.Log.Close()
	result.Work = a.work
	return result, cmp.Or(err, a.mailbox.flush(a.last))
}

// read takes the spec from the order. Its names become paths and arguments here.
func (a *attempt) read() error {
	err := json.Unmarshal(a.Spec, &a.spec)
	s := &a.spec
	if err != nil || s.Task != execute.Work || !IsPrefix(a.Refs) || !IsCommit(s.Target.Base) ||
		!isID(s.JobID) || !isID(s.Step.ID) || !isID(a.Workflow) {
		return fault.New(fault.InvalidArgument,
			"the runner %s cannot read the order; run the same build of Gate on both sides", a.Runner)
	}
	return nil
}

func isID(id string) bool { return config.IsName(id) && !strings.Contains(id, ".") }

// configure gives the execution what is this machine's own.
func (a *attempt) configure(ctx context.Context, data home.Dir, settings config.Config) (err error) {
	key, project := settings.ForRemote(a.URL)
	project.CommitMessage = a.CommitMessage
	a.machine = execute.Machine{Config: settings, Settings: project, SettingsKey: key, Save: a.checkpoint}
	if a.machine.Pool, err = openPool(ctx, data, a.URL, a.spec.Target.Base, project.Checkout); err != nil {
		return err
	}
	a.refs = Refs{Repo: a.machine.Pool.Repo, URL: a.URL, Prefix: a.Refs}

	// The human accepted the agent, its model and its permissions. How it is started is the machine's affair.
	accepted, own := a.spec.Agent, settings.Profile(a.spec.Agent.Name, project)
	own.Model, own.Effort = cmp.Or(accepted.Model, own.Model), cmp.Or(accepted.Effort, own.Effort)
	own.Permissions = accepted.Permissions
	a.spec.Agent = own

	for _, entry := range os.Environ() {
		// With Temporal's keys, an agent could give orders to every runner.
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for name, value := range project.Env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	err = errors.Join(err, os.Setenv(agent.RunVariable, a.spec.JobID))
	return errors.Join(err, os.Setenv("GIT_CEILING_DIRECTORIES", a.machine.Pool.Ceiling()))
}

func (a *attempt) execute(ctx context.Context, past []Message) (outcome execute.Outcome, err error) {
	begun := a.resume(past)
	if begun >= maxRunners {
		return outcome, fault.New(fault.Interrupted, "%d runners were lost while they had the step, "+
			"and its work is kept; see whether it exhausts their memory, and start it again", begun)
	}
	if err := a.obtain(ctx, a.spec.Target); err != nil {
		return outcome, err
	}
	if begun > 0 || a.Queued > staleTarget {
		target, err := a.Target(ctx)
		if err != nil {
			return outcome, err
		}
		a.move(target)
	}
	if err := a.restoreWork(ctx); err != nil {
		return outcome, err
	}
	a.restored = true
	return execute.Run(ctx, a.spec, a.machine, a)
}

// resume brings the spec up to what earlier attempts have spent and been told, and counts them.
func (a *attempt) resume(past []Message) (begun int) {
	for _, m := range past {
		switch {
		case m.Runner != "":
			begun++
		case m.Reply != nil && m.Reply.Target != nil:
			a.move(*m.Reply.Target)
		case m.Report != nil && m.Report.Tally != nil:
			a.spec.Spent = *m.Report.Tally
		case m.Report != nil && m.Report.Repairing:
			a.spec.Repairs++
		}
	}
	return begun
}
