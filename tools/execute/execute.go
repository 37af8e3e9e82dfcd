// Package execute takes a step from its [Spec] to a checked commit: worktree,
// agent, commit, checks. It decides nothing and knows no database. All that it
// has to say or ask goes through a [Coordinator], so it can run anywhere.
package execute

import (
	"cmp"
	"context"
	"encoding/json"
	"sync/atomic"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/tools/proof"
	"gate/tools/proof/review"
	"gate/tools/worktree"
)

// A Task is what an execution is asked for.
type Task string

// The tasks.
const (
	Work    Task = "work"    // an agent does the step, and repairs it until it passes
	Prepare Task = "prepare" // the worktree is made ready for the caller
	Check   Task = "check"   // what is in the worktree is committed and checked
	Merge   Task = "merge"   // Commit, which has passed before, is put on the target base and checked there
	Verify  Task = "verify"  // Commit is checked as it is, in a worktree of its own
	Try     Task = "try"     // the same, only to learn how its checks stand before any work
)

// A Spec is all that an execution needs to know of its step. It is plain data, and holds no secret.
type Spec struct {
	Task       Task
	JobID      string
	Step       timeline.Node
	Branch     string // the step's own
	PlanBranch string

	Target  run.Target   // where the work must go, for now
	Earlier []run.Target // what the step was told before, the latest last
	Commit  string       // the last one that Gate made of the work
	// StoppedInChecks says that the attempt before was stopped while its checks ran.
	StoppedInChecks bool
	// Accepted are the doubts with which the human approved Commit.
	Accepted []run.Doubt

	Brief   prompt.Brief // its Problem has the checks that failed on Commit
	Agent   agent.Profile
	Resume  string // a session of that agent
	Spent   Tally  // by this run so far
	Repairs int    // that this run has had
	Limits  config.Limits

	Reviewing Reviewing

	// Accepted with the plan, for a project whose settings have none:
	Setup, CommitMessage string
	// Account is what the commit says of the work, until the agent gives another.
	Account string
	// Start is the commit before all of the plan's work, if the project has checks.
	Start string
	// Whole asks a final check for the tested lines of the whole branch.
	Whole Whole
}

// A Whole is all of a plan's work, with all of its checks.
type Whole struct {
	Since  string // the commit before it
	Checks []timeline.Check
}

// Given lists the commits that the step has been told to follow, now or before. They are no work of its own.
func (s Spec) Given() []string {
	commits := s.Target.Commits()
	for _, target := range s.Earlier {
		commits = append(commits, target.Commits()...)
	}
	return commits
}

// A Machine is where an execution runs, and has what is its own: agents, logins and settings.
type Machine struct {
	Pool     worktree.Pool
	Config   config.Config
	Settings config.Project
	// SettingsKey is that of their table in config.toml, if it is not the checkout's path.
	SettingsKey string
	Log         *Transcript
	// Sandbox is the least that must hold here, whatever the settings say. It is off only if a human has accepted that.
	Sandbox agent.Sandbox
	// Save, if set, is called now and then while an agent works, on a machine that may be lost with its worktrees.
	Save func(context.Context)

	worktree  *worktree.Tree   // in which its agents work; a draft has none
	workspace *proof.Workspace // in which a reviewer works instead
}

// A Coordinator keeps the record of a run. Each of its methods fails once the run has ended.
type Coordinator interface {
	// Target says where the work must go now.
	Target(ctx context.Context) (run.Target, error)
	Report(ctx context.Context, report Report) error
	// Ask holds a question for the human until it is answered or expires.
	Ask(ctx context.Context, question run.Question) (run.Reply, error)
	// Call runs one of Gate's tools for the step's agent.
	Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error)
}

// A Report is news of an execution. Only what is set applies.
type Report struct {
	Repairing bool       // the work goes back to the agent
	Checking  string     // the commit whose checks begin
	On        run.Target // what that commit follows
	Pristine  bool       // the worktree has only that commit, and what was copied in
	Tally     *Tally     // of the agent
	Summary   string     // its last words
	Account   string     // those, if they are of the whole work
	Evidence  *run.Evidence
	Proof     *run.Proof
	Criteria  []run.Criterion // with Proof
	Reviewing *run.Effort
	Notices   []string // for the human; they stop nothing
	Doubts    []string // a human must look, whatever else happens
}

// An Outcome is how an execution ended, if nothing went wrong with it.
type Outcome struct {
	Problem  prompt.Problem // what is still wrong with the work
	Checks   []run.Evidence // of the last commit
	Doubts   []string       // about that commit
	Limited  *Limited
	Coverage run.Coverage // of Spec.Whole
}

// Limited says that the reviewer has met a usage limit. If the run cannot wait, the outcome stands, with a doubt.
type Limited struct {
	Reviewer string
	Fault    *fault.Error
}

// An execution is one Spec being carried out.
type execution struct {
	Spec
	Machine
	coordinator Coordinator

	tree  *worktree.Tree
	agent *Conversation
	tools *channel
	// speaker is agent, for its own tool calls, which may come before it has started.
	speaker   atomic.Pointer[Conversation]
	questions *questions
	port      string // for portVariable
	// overspent is why the agent's last turn was cut short. It can have no other.
	overspent   error
	sentBack    sentBack
	settled     review.Settled // the reviewer's tests, in the latest commit
	failedSetup *proof.Ended   // the latest run of setup that failed
	// failedBesideOther says that the latest command failed while another step's check ran.
	failedBesideOther bool
	committed         committed
	extras            extras
}

// The extras of a worktree are what its checks can see, and neither a commit nor a fresh setup would bring.
type extras struct {
	edited, added []string // of what setup made
	ignored       bool     // any other file that git ignores
}

func (e extras) none() bool { return len(e.edited)+len(e.added) == 0 && !e.ignored }

// Run carries out a Spec. The work is kept whatever happens.
func Run(ctx context.Context, spec Spec, machine Machine, coordinator Coordinator) (outcome Outcome, err error) {
	x := &execution{Spec: spec, Machine: machine, coordinator: coordinator, port: freePort(ctx)}
	x.questions = newQuestions(ctx)
	defer x.questions.close()
	if spec.Task == Verify || spec.Task == Try {
		return x.verify(ctx)
	}
	done, err := x.lockWorktree(ctx, spec.Step.ID)
	if err != nil {
		return Outcome{}, err
	}
	defer done()
	defer x.watchCheckout(ctx)()
	defer func() { x.explainFault(ctx, err) }()
	if err := x.prepare(ctx); err != nil {
		return Outcome{}, err
	}
	defer func() {
		x.stopAgent()
		if err == nil && !outcome.Problem.Exists() {
			return
		}
		if err := x.takeBackSecrets(context.WithoutCancel(ctx)); err != nil {
			x.Log.Note("The step's branch was not searched for secrets: %v", err)
		}
	}()
	if spec.Task == Work && !spec.Reviewing.Held || spec.Task == Prepare {
		if err := x.preflight(ctx); err != nil {
			return Outcome{}, err
		}
		problem, err := x.catchUp(ctx)
		if err == nil {
			problem, err = x.withFindings(problem)
		}
		if err != nil || spec.Task == Prepare {
			return Outcome{Problem: problem}, err
		}
		if err := x.ask(ctx, problem); err != nil {
			return Outcome{}, err
		}
	}
	return x.checkAndRepair(ctx)
}

// checkAndRepair checks the work, and has the agent repair it for as long as it may.
func (x *execution) checkAndRepair(ctx context.Context) (Outcome, error) {
	for {
		outcome, err := x.commitAndCheck(ctx, nil)
		if err == nil {
			outcome, err = x.leaveOutTests(ctx, outcome)
		}
		if err != nil || !outcome.Problem.Exists() {
			return outcome, err
		}
		if x.Task != Work || x.Repairs >= x.Limits.Repairs || x.overspent != nil {
			// A caller resolves a conflict where it is. An agent's next turn meets it again.
			if x.tree.Merging() && x.Agent.Name != "" && len(outcome.Problem.Conflicts) > 0 {
				err = x.tree.AbortMerge(ctx)
			}
			return outcome, cmp.Or(err, x.overspent)
		}
		x.Repairs++
		x.Log.Note("Repair %d of %d.", x.Repairs, x.Limits.Repairs)
		if err := x.coordinator.Report(ctx, Report{Repairing: true}); err != nil {
			return outcome, err
		}
		if err := x.ask(ctx, outcome.Problem); err != nil {
			return outcome, err
		}
	}
}

// commitAndCheck makes one commit of the work, on the plan's branch as it is now, and checks it.
// The reviewer's tests in leftOut are not put back.
func (x *execution) commitAndCheck(ctx context.Context, leftOut []string) (outcome Outcome, err error) {
	if x.Task != Merge {
		if err := x.settleFindings(ctx, leftOut); err != nil {
			return outcome, err
		}
		if outcome.Problem, err = x.commitWork(ctx); err != nil || outcome.Problem.Exists() {
			return outcome, err
		}
		target, err := x.coordinator.Target(ctx)
		if err != nil {
			return outcome, err
		}
		x.Earlier, x.Target = append(x.Earlier, x.Target), target
	}
	if outcome.Problem, err = x.rebase(ctx); err != nil || outcome.Problem.Exists() {
		return outcome, err
	}
	record := x.tree.Setup()
	x.extras.edited, x.extras.added = x.tree.Edited(record), x.tree.Added(record)
	// Whatever setup or a hook has made was made from an earlier commit.
	pristine := x.extras.none() && x.setupCommand() == "" && len(record.Stamps) == len(record.Copied)
	if err := x.coordinator.Report(ctx, Report{Checking: x.Commit, On: x.Target, Pristine: pristine}); err != nil {
		return outcome, err
	}
	return x.check(ctx)
}
