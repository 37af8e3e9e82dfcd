package runs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gate/domain/agent"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/jobs"
	"gate/tools/project"
	"gate/tools/tool"
)

// A Result is a run as tools show it.
type Result struct {
	ID         string          `json:"id"`
	Status     run.Status      `json:"status"`
	Next       string          `json:"next"`
	StepID     string          `json:"stepId"`
	StepKey    string          `json:"stepKey,omitempty"`
	StepStatus timeline.Status `json:"stepStatus,omitempty"`
	ParentID   string          `json:"parentId,omitempty"`
	Provider   string          `json:"provider,omitempty"`
	Runner     string          `json:"runner,omitempty"`
	Branch     string          `json:"branch"`
	PlanBranch string          `json:"planBranch,omitempty"`
	Worktree   string          `json:"worktree"`
	ReviewURL  string          `json:"reviewUrl"`
	Error      string          `json:"error,omitempty"`
	Brief      string          `json:"brief,omitempty"`
	ExpiresAt  time.Time       `json:"expiresAt,omitzero"`

	Commit       string              `json:"commit,omitempty"`
	ChangedFiles []string            `json:"changedFiles"`
	Review       []string            `json:"review"` // why the human must look
	Proof        *run.Proof          `json:"proof,omitempty"`
	Criteria     []run.Criterion     `json:"criteria,omitempty"`
	Feedback     string              `json:"feedback,omitempty"`
	Notices      []string            `json:"notices"`
	Staleness    *timeline.Staleness `json:"staleness,omitempty"`
	Usage        agent.Usage         `json:"usage"`
	Reviewing    run.Effort          `json:"reviewing,omitzero"` // the reviewer's time, and its part of Usage
	Evidence     []jobs.Evidence     `json:"evidence"`
	Transcript   string              `json:"transcript"` // its tail
	Truncated    bool                `json:"truncated"`  // the page has the whole
}

const (
	transcriptTailBytes = 4 << 10
	evidenceTailBytes   = 3 << 10
	maxChangedFiles     = 100
	maxProofBytes       = 3 << 10 // for each of its lists
)

type getInput struct {
	RunID string `json:"runId"`
	jobs.Waiting
	tool.InProject
}

func runGet(ctx context.Context, p *project.Project, in getInput) (Result, error) {
	return await(ctx, p, in.RunID, in.WaitSeconds)
}

// await returns the run once it has ended or needs somebody, or when the time is up.
func await(ctx context.Context, p *project.Project, id string, seconds int) (Result, error) {
	err := jobs.Await(ctx, p, seconds, func(tx *state.Tx) (string, error) {
		r, err := state.Runs.In(tx, p.ID, id)
		if err != nil || r.Status.Ended() && r.Phase != run.Approved || r.Status == run.Claimed {
			return "", err
		}
		questions, err := tx.QuestionsOf(id)
		if len(questions) > 0 {
			return "", err
		}
		return "The run is " + string(r.Status), err
	})
	if err != nil {
		return Result{}, err
	}
	d, err := jobs.DescribeRun(ctx, p, id)
	if err != nil {
		return Result{}, err
	}
	result := resultOf(&d.Run)
	result.Next, result.ReviewURL = nextFor(d), p.Host.Page(ctx).Run(id)
	result.StepKey, result.StepStatus, result.PlanBranch = d.Step.Key, d.Step.Status, d.Plan.Branch
	result.Criteria = tool.Fit(d.Run.CriteriaOf(&d.Step), 2*maxProofBytes)
	result.Truncated = result.Truncated || len(result.Criteria) < len(d.Step.Criteria)
	if worktree := p.Worktrees().Of(d.Step.ID); worktree.Ready {
		result.Worktree = worktree.Dir
	}
	tail := jobs.ReadTranscript(p.Host.Home, id, -1, transcriptTailBytes)
	result.Transcript, result.Truncated = tail.Text, result.Truncated || tail.Start > 0
	result.addEvidence(d.Evidence)
	return result, nil
}

// resultOf is what is known of a run from its record alone.
func resultOf(r *run.Run) Result {
	result := Result{
		ID: r.ID, Status: r.Status, Next: "Call run_get.", StepID: r.StepID,
		ParentID: r.ParentID, Provider: r.Provider, Runner: r.Runner, Branch: r.Branch,
		Error: r.Error, Commit: r.Commit, ChangedFiles: r.Changed[:min(len(r.Changed), maxChangedFiles)],
		Truncated: len(r.Changed) > maxChangedFiles,
		Review:    r.Review, Feedback: r.Feedback, Notices: r.Notices, Usage: r.Usage, Reviewing: r.Reviewing,
	}
	if r.Status == run.Claimed {
		result.Brief, result.ExpiresAt = r.Brief, r.ExpiresAt
	}
	if proof := r.Proof; proof.Level != "" {
		proof.Runs, proof.Findings = tool.Fit(proof.Runs, maxProofBytes), result.fitFindings(proof.Findings)
		proof.Unread, proof.Untouched = tool.Fit(proof.Unread, maxProofBytes/4), tool.Fit(proof.Untouched, maxProofBytes/4)
		proof.Untested, proof.Tested = tool.Fit(proof.Untested, maxProofBytes), nil
		result.Truncated = result.Truncated || len(proof.Untested) < len(r.Proof.Untested)
		result.Proof = &proof
		cut := len(proof.Runs) < len(r.Proof.Runs) || len(proof.Findings) < len(r.Proof.Findings)
		result.Truncated = result.Truncated || cut
	}
	if r.Staleness.State != "" {
		result.Staleness = &r.Staleness
	}
	return result
}

// fitFindings would rather cut the tests and their output than leave out a finding.
func (r *Result) fitFindings(findings []run.Finding) []run.Finding {
	const room = 2 * maxProofBytes
	if fit := tool.Fit(findings, room); len(fit) == len(findings) {
		return fit
	}
	findings, r.Truncated = slices.Clone(findings), true
	for i, f := range findings {
		if findings[i].Failures = nil; f.Test != nil {
			findings[i].Test = &run.TestFile{Path: f.Test.Path, Content: text.Head(f.Test.Content, room/4/len(findings))}
		}
	}
	return tool.Fit(findings, room)
}

// addEvidence keeps the latest that fits, in its order.
func (r *Result) addEvidence(all []jobs.Evidence) {
	slices.Reverse(all)
	for i := range all {
		r.Truncated = r.Truncated || len(all[i].Output) > evidenceTailBytes
		all[i].Output = text.Tail(all[i].Output, evidenceTailBytes)
		for j, test := range all[i].Failures {
			all[i].Failures[j].Output = text.Tail(test.Output, evidenceTailBytes/len(all[i].Failures))
		}
		if files := tool.Fit(all[i].Files, evidenceTailBytes); len(files) < len(all[i].Files) {
			all[i].Files, r.Truncated = files, true
		}
	}
	r.Evidence = tool.Fit(all, tool.MaxListBytes/2)
	r.Truncated = r.Truncated || len(r.Evidence) < len(all)
	slices.Reverse(r.Evidence)
}

func nextFor(d *jobs.RunDetails) string {
	switch r := d.Run; {
	case d.Step.RunID != r.ID:
		return fmt.Sprintf("A later attempt has followed. Call run_get with %s.", d.Step.RunID)
	case len(d.Questions) > 0 && d.Questions[0].InWords:
		return fmt.Sprintf("The agent asks %q. Only the human can answer: show them reviewUrl.",
			text.Head(d.Questions[0].Title, 500))
	case len(d.Questions) > 0:
		return "The agent waits for a permission. Show the human reviewUrl."
	case r.Status == run.Claimed:
		return "Follow brief, editing only inside worktree (pass it as project to memory tools). Then call step_submit."
	case d.Waiting != "":
		return d.Waiting + " Call run_get to wait."
	case !r.Status.Ended():
		return "It is under way. Call run_get to wait."
	case d.Step.Status == timeline.Review:
		return "The step waits for the human. Show them reviewUrl."
	case d.Step.Status == timeline.Approved:
		return fmt.Sprintf("The step is approved and on %s. timeline_get shows what is left.", d.Plan.Branch)
	case d.Blocker != "":
		return fmt.Sprintf("See error. The step may not start again, because %s.", d.Blocker)
	case callerFailed(&r) && r.Commit != "":
		return "See error. Put it right in worktree, and call step_submit again."
	case r.Phase == run.SentBack:
		return "The human asked for changes; see feedback. Call step_claim to make them."
	}
	return "See error. step_start or step_claim makes a new attempt, which continues from the kept work."
}
