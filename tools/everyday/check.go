// Package everyday judges the user's own checkout, with no plan: `gate init`, `gate check` and the agents' hooks.
// It opens no database, so that a hook with nothing to do costs little.
package everyday

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/timeline"
	"gate/tools/proof"
)

// A Result is the judgement of a checkout.
type Result struct {
	// ExitCode and Before are those of the first check that failed, or else of the first test.
	ExitCode int              `json:"exitCode"`
	Before   run.Verdict      `json:"before"`
	Failures []run.FailedTest `json:"failures,omitempty"`
	Proof    run.Proof        `json:"proof"`
	Checks   []Checked        `json:"checks"`
	Problems []Problem        `json:"problems"`
	Notes    []string         `json:"notes,omitempty"`
	Reused   bool             `json:"reused,omitempty"` // nothing was run, since these very files have passed

	Reviewing run.Effort `json:"reviewing,omitzero"`
	Written   []string   `json:"written,omitempty"` // the reviewer's tests that were put in the checkout
}

// Checked is how one check ended.
type Checked struct {
	Name      string `json:"name,omitempty"` // none for a command that the user gave
	Type      string `json:"type"`
	Command   string `json:"command"`
	ExitCode  int    `json:"exitCode"`
	Passed    bool   `json:"passed"`
	Excused   string `json:"excused,omitempty"`
	CannotRun string `json:"cannotRun,omitempty"`
}

func checkedOf(gate timeline.Check, e run.Evidence) Checked {
	return Checked{gate.Title, gate.Type, gate.Command, e.ExitCode, e.Passed, e.Excused, e.CannotRun}
}

// Failed names the checks that failed.
func (r Result) Failed() (names []string) {
	for _, c := range r.Checks {
		if !c.Passed {
			names = append(names, cmp.Or(c.Name, "the command"))
		}
	}
	return names
}

// Err says why the checkout does not pass, if it does not.
func (r Result) Err() error {
	blind := slices.IndexFunc(r.Checks, func(c Checked) bool { return c.CannotRun != "" && c.Type == checks.Test })
	switch failed := r.Failed(); {
	case len(failed) == 1:
		return fault.New(fault.CheckFailed, "%s exited with %d; make it pass", failed[0], r.ExitCode)
	case len(failed) > 1:
		return fault.New(fault.CheckFailed, "%s failed; make them pass", strings.Join(failed, ", "))
	case len(r.Proof.Doubts) > 0:
		return fault.New(fault.CheckFailed, "the checks pass, but with doubt; mend the code and not the tests, "+
			"or name with --changes-tests those that are meant to expect something else")
	case blind >= 0:
		return fault.New(fault.SetupFailed,
			"the tests of %s cannot run here; install what they need", r.Checks[blind].Name)
	case !slices.ContainsFunc(r.Checks, func(c Checked) bool { return c.CannotRun == "" }):
		return fault.New(fault.SetupFailed, "none of the checks can run here; install what they need")
	}
	return r.reviewErr()
}

// Check judges a checkout by a command, which is a program and its arguments or one line for sh.
// With no command it runs the project's checks. Review may be nil.
func Check(
	ctx context.Context, checkout proof.Checkout, command []string, local proof.Local, review *Review,
) (Result, error) {
	if err := review.validate(); err != nil {
		return Result{}, err
	}
	if len(command) > 0 && strings.TrimSpace(strings.Join(command, "")) == "" {
		return Result{}, fault.New(fault.InvalidArgument,
			"the command is empty; give one that runs the tests, as in `gate check -- go test ./...`")
	}
	change, err := checkout.Change(ctx)
	if err != nil {
		return Result{}, err
	}
	if len(command) > 0 {
		given := timeline.Check{Type: checks.Test, Command: command[0], Blocking: true}
		if len(command) > 1 {
			given.Command = script.Join(command)
		}
		return judge(ctx, change, []timeline.Check{given}, local, review)
	}
	known, err := readKnown(local.Data, change.Repo)
	if err != nil {
		return Result{}, err
	}
	list, err := known.checksAt(ctx, change.Base)
	if err != nil {
		return Result{}, err
	}
	if len(list) == 0 {
		return Result{}, fault.New(fault.NotFound, "this project has no checks that Gate can find; "+
			"give a command, as in `gate check -- make test`, or list them in %s", checks.File)
	}
	return judgeProject(ctx, change, list, local, review)
}

// judgeProject runs a project's checks, which start at its top.
func judgeProject(
	ctx context.Context, change proof.Change, list []checks.Check, local proof.Local, review *Review,
) (Result, error) {
	change.Subdir = "."
	result, err := judge(ctx, change, gatesOf(list), local, review)
	if editsGateFile(change.Repo, list) {
		result.Notes = append(result.Notes, checks.File+" has been changed. "+
			"The checks were run as it had them before; commit it to use the new ones.")
	}
	return result, err
}

func gatesOf(list []checks.Check) (gates []timeline.Check) {
	for _, check := range list {
		gates = append(gates, timeline.ProjectCheck(check))
	}
	return gates
}

func judge(
	ctx context.Context, change proof.Change, gates []timeline.Check, local proof.Local, review *Review,
) (Result, error) {
	settings, err := readConfig(local.Data)
	if err != nil {
		return Result{}, err
	}
	change.FaultTime = settings.Limits.Faults.Duration()
	outcome, reused, err := local.Judge(ctx, change, gates)
	if err != nil {
		return Result{}, err
	}
	r := Result{Proof: outcome.Proof, Notes: slices.Clone(outcome.Proof.Notices), Reused: reused}
	for i, e := range outcome.Checks {
		r.Checks = append(r.Checks, checkedOf(gates[i], e))
		r.Failures, r.Before = append(r.Failures, e.Failures...), cmp.Or(r.Before, e.Before)
	}
	r.Failures = append(r.Failures, outcome.Failures...)
	if len(outcome.Failed) > 0 {
		r.ExitCode, r.Before = outcome.Failed[0].ExitCode, outcome.Failed[0].Before
	}
	r.Problems, err = problemsOf(ctx, change, gates, outcome)
	switch {
	case err != nil || review == nil:
	case len(outcome.Failed) > 0:
		r.Proof.Unreviewed = "a check fails"
	default:
		err = review.add(ctx, &r, change, gates, outcome, local)
	}
	return r, err
}
