// Package review has an agent try to break a change, and runs the tests by which it claims to have done so.
package review

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/secret"
	"gate/domain/timeline"
	"gate/store/git"
	"gate/tools/proof"
)

// A Request asks for a change to be reviewed.
type Request struct {
	Repo         git.Repo
	Base, Commit string // the latter is empty for the user's checkout
	Subdir       string // in which the checks start
	// Copied lists what the settings bring from the user's checkout into a worktree.
	Copied []string

	Goal string
	Step *timeline.Node // nil without a plan
	// Answers are the human's, to the author's questions.
	Answers []run.Question
	// Proof is the change's, with the review of its earlier commits.
	Proof    run.Proof
	Criteria []run.Criterion
	Judged   []run.Criterion // as the last review left them
}

// A Reviewer is an agent, and what it is reached through.
type Reviewer struct {
	Name string
	// Start begins a fresh session.
	Start func(context.Context, proof.Workspace) (Session, error)
	// Call runs one of memory's tools on the change.
	Call func(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error)
	Note func(format string, args ...any)
	secret.Masker
}

// A Session is a conversation with a reviewer.
type Session interface {
	Say(ctx context.Context, prompt string) (string, error)
	Close() error
}

// A Result is a review, as far as it got.
type Result struct {
	run.Review
	Criteria []run.Criterion
	// Failure is why the reviewer did not read all of the code.
	Failure error
}

// Conduct has the reviewer read what it has not read yet, and gives each new finding its state.
func (r Reviewer) Conduct(ctx context.Context, work *proof.Rerun, request Request) (Result, error) {
	result := Result{Review: request.Proof.Review, Criteria: slices.Clone(request.Criteria)}
	result.Reviewer, result.Unreviewed = r.Name, ""
	layout, err := arrange(ctx, request, work.Files(), r.Mask)
	if err != nil {
		return result, err
	}
	common := brief{Request: request, Checks: work.Checks(), Files: layout.changed, Parts: len(layout.parts)}
	if common.Rules, err = rulesFor(ctx, request, layout.changed); err != nil {
		return result, err
	}
	progress := result.resume(request, layout)
	common.Proof.Findings = result.Findings[:progress.Earlier]
	var claims []claim
	read := progress.Parts
	for ; read < len(layout.parts); read++ {
		b := common
		b.Number, b.Part = read+1, r.withCallers(ctx, layout.parts[read])
		answer, err := r.ask(ctx, work, b)
		if ctx.Err() != nil {
			return result, context.Cause(ctx)
		} else if result.Failure = err; err != nil {
			break
		}
		claims = append(claims, answer.Findings...)
		if len(b.ToJudge()) > 0 {
			answer.judge(result.Criteria, r.Mask)
		}
	}
	result.Unread = layout.unread(read)
	if result.Failure == nil && layout.codeLeftOut {
		result.Failure = fault.New(fault.TooLarge,
			"the change has more code than %d sessions can read; divide it", maxParts)
	}
	if read == len(layout.parts) {
		result.Findings = withdrawClaims(result.Findings, progress.Earlier)
	}
	if progress.Parts = read; result.Failure == nil {
		result.Reviewed = request.Commit
	} else if read > 0 {
		result.Progress = progress
	}
	if result.Findings, err = withdrawMended(ctx, work, request.Commit, result.Findings); err != nil {
		return result, err
	}
	earlier := result.Findings
	found, err := r.confirm(ctx, work, request.Commit, admit(claims, earlier, r.Masker))
	for _, finding := range found {
		if finding.State == run.Refuted && hasTest(earlier, finding.Test, run.Refuted) {
			continue
		}
		finding.ID = fmt.Sprint("F", len(result.Findings)+1)
		result.Findings = append(slices.Clip(result.Findings), finding)
	}
	return result, err
}

// resume takes over from a review of the same request and change that was cut short, and returns where to begin.
func (r *Result) resume(request Request, l layout) run.Progress {
	last, digest := r.Progress, digestOf(request, l)
	r.Progress = run.Progress{}
	unjudged := func(c run.Criterion) bool { // only the first part can judge it
		return c.NeedsReviewer() && run.Find(request.Judged, c.Criterion).State == run.Unjudged
	}
	if last.Digest != digest || slices.ContainsFunc(r.Criteria, unjudged) {
		return run.Progress{Digest: digest, Earlier: len(r.Findings)}
	}
	for i, c := range r.Criteria {
		if judged := run.Find(request.Judged, c.Criterion); c.NeedsReviewer() {
			r.Criteria[i].State, r.Criteria[i].Reason = judged.State, judged.Reason
		}
	}
	return last
}

// digestOf leaves out the numbers of lines, which move when other work lands meanwhile.
func digestOf(request Request, l layout) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %d", request.Goal, len(request.Answers))
	if step := request.Step; step != nil {
		fmt.Fprintf(hash, "%q %q", step.Title, step.Description)
	}
	for i, p := range l.parts {
		for _, s := range p {
			fmt.Fprintf(hash, "%d %q %q", i, s.Path, s.change)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// ask has one part read, in a tree and a session of its own.
func (r Reviewer) ask(ctx context.Context, work *proof.Rerun, b brief) (a answer, err error) {
	workspace, err := work.Workspace(ctx, b.Copied)
	if err != nil {
		return a, err
	}
	b.Partial = workspace.Partial
	if b.Parts > 1 {
		r.Note("Starting %s to review part %d of %d.", r.Name, b.Number, b.Parts)
	} else {
		r.Note("Starting %s to review the work.", r.Name)
	}
	session, err := r.Start(ctx, workspace)
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	said, err := session.Say(ctx, b.String())
	if err != nil {
		return a, err
	}
	if a, err = readAnswer(said, r.Mask); err != nil {
		r.Note("Asking again: %v", err)
		if said, err = session.Say(ctx, askAgain(err)); err == nil {
			a, err = readAnswer(said, r.Mask)
		}
	}
	a.rootAt(workspace.Dir)
	return a, err
}

// withdrawClaims settles the earlier findings that no test backs and that the author took up.
// A reviewer who has read the repair was asked to repeat those that still hold.
func withdrawClaims(findings []run.Finding, earlier int) []run.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings[:earlier] {
		if isRepeatable(f) {
			findings[i].Blocking, findings[i].Remark = false, "The work has been changed since, and was read again."
		}
	}
	return findings
}

func isRepeatable(f run.Finding) bool {
	return f.Open() && f.State == run.Unconfirmed && f.Answer == ""
}
