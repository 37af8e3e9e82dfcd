package everyday

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/home"
	"gate/tools/execute"
	"gate/tools/proof"
	"gate/tools/proof/review"
	"gate/tools/worktree"
)

// The kinds of problem that come from the reviewer.
const (
	Confirmed = "review_confirmed"
	Objection = "review_unconfirmed"
)

const maxGoalBytes = 100 << 10

// A Review asks for the reviewer, once the checks pass.
type Review struct {
	Goal       string // what the change was meant to do
	WriteTests bool   // those that fail go into the checkout
	// Call runs one of memory's tools.
	Call func(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error)
	Note func(words string) // is told how it goes
}

func (r *Review) validate() error {
	if r != nil && len(r.Goal) > maxGoalBytes {
		return fault.New(fault.TooLarge, "--goal has %d bytes, and may have %d; shorten it", len(r.Goal), maxGoalBytes)
	}
	return nil
}

// add has a judged checkout reviewed, and adds what is found to its result.
func (r *Review) add(
	ctx context.Context, result *Result, change proof.Change, gates []timeline.Check, judged proof.Outcome, local proof.Local,
) error {
	settings, err := local.Data.Config()
	if err != nil {
		return err
	}
	machine := execute.Machine{
		Pool:   worktree.Pool{Repo: change.Repo, Checkout: change.Repo.Root(), Home: local.Data},
		Config: settings, Settings: home.SettingsOf(settings, change.Repo.Root()),
	}
	machine.LogTo(notes{&text.Lines{Take: func(line string) {
		if words, isOurs := strings.CutPrefix(line, "[gate] "); isOurs {
			r.Note(words)
		}
	}}})
	defer machine.Log.Close()
	found, effort, err := machine.ReviewCheckout(ctx, execute.CheckoutReview{
		Goal: r.Goal, Change: change, Checks: gates, Judged: judged, Host: local.Host(), Call: r.Call,
	})
	if err != nil {
		return err
	}
	result.Proof.Review, result.Reviewing = found, effort
	for _, f := range found.Open() {
		problem := Problem{Kind: Objection, Message: f.Message, Path: f.Path, Line: f.Line}
		if f.State == run.Confirmed {
			problem.Kind, problem.Detail = Confirmed, f.Failures[0].Output
		}
		result.Problems = append(result.Problems, problem)
	}
	if r.WriteTests {
		result.Written, err = review.Place(change.Repo.Dir, found.Findings)
	}
	return err
}

// notes is a transcript of which nothing is kept.
type notes struct{ io.Writer }

func (notes) Close() error { return nil }

// reviewErr says why a review stands against the checkout, if it does.
func (r Result) reviewErr() error {
	switch review := r.Proof.Review; {
	case len(review.Open()) > 0:
		return fault.New(fault.CheckFailed,
			"the checks pass, but the reviewer %s objects; mend what it found, or judge it to be wrong", review.Reviewer)
	case review.Reviewer != "" && review.Unreviewed != "":
		return fault.New(fault.ProviderFailed,
			"the reviewer %s could not judge the work (%s); run it again", review.Reviewer, review.Unreviewed)
	}
	return nil
}
