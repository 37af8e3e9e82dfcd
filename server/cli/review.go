package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/tools/everyday"
)

// reviewFlags are those of `gate check` that concern the reviewer.
type reviewFlags struct {
	asked bool
	everyday.Review
}

// review returns nil unless the reviewer was asked for.
func (a *app) review(flags reviewFlags, note func(string)) (*everyday.Review, error) {
	switch {
	case !flags.asked && (flags.Goal != "" || flags.WriteTests):
		return nil, fault.New(fault.InvalidArgument, "--goal and --write-tests are for the reviewer; add --review")
	case !flags.asked:
		return nil, nil
	case a.host.InRun != "":
		return nil, fault.New(fault.Forbidden, "an agent that Gate runs starts no other; leave out --review")
	}
	flags.Note = note
	flags.Call = func(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
		return a.call(ctx, tool, arguments)
	}
	return &flags.Review, nil
}

// printReview gives each finding that stands, with its test. One whose test passed troubles nobody.
func (a *app) printReview(result everyday.Result) {
	review := result.Proof.Review
	if review.Reviewer == "" {
		if review.Unreviewed != "" {
			a.printf("note: nobody reviewed, since %s\n", review.Unreviewed)
		}
		return
	}
	standing := slices.DeleteFunc(slices.Clone(review.Findings), func(f run.Finding) bool { return f.State == run.Refuted })
	cost := ""
	if usd := result.Reviewing.Usage.CostUSD; usd > 0 {
		cost = fmt.Sprintf(" and $%.2f", usd)
	}
	outcome := "reviewed"
	if review.Unreviewed != "" {
		outcome = "left unfinished"
	}
	a.printf("%s by %s in %s%s: %d found, %d blocking\n",
		outcome, text.Line(review.Reviewer), result.Reviewing.Took(), cost, len(standing), len(review.Open()))
	if len(review.Unread) > 0 {
		a.printf("note: it was not shown %s\n", text.Line(text.List(review.Unread, 10)))
	}
	for _, f := range standing {
		a.printFinding(f)
	}
	if len(result.Written) > 0 {
		a.printf("\nwrote %s\n", text.Line(text.List(result.Written, 10)))
	}
}

func (a *app) printFinding(f run.Finding) {
	label := string(f.State)
	if f.Preexisting {
		label += ", and there before the change"
	} else if !f.Blocking {
		label += ", not blocking"
	}
	a.printf("\n%s: %s\n", label, text.Line(f.String()))
	if f.State != run.Confirmed {
		if f.Remark != "" {
			a.printf("  %s\n", f.Remark)
		}
		return
	}
	a.printf("  its test, %s:\n%s\n  fails with:\n", text.Line(f.Test.Path), text.Indent(text.Visible(f.Test.Content)))
	for _, failure := range f.Failures {
		a.printf("%s\n", text.Indent(text.Visible(failure.Output)))
	}
}
