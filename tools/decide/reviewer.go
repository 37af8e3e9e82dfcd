package decide

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gate/domain/board"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/project"
)

// A Reviewer is who would review a plan's steps.
type Reviewer struct {
	Name  string
	Named bool // by the settings; otherwise it is each step's own agent
	// Nobody says why there is none.
	Nobody string
	// Unticked says that the human does without it. It is their answer, which Accept and Try read.
	Unticked bool
}

func (r *PlanReview) findReviewer(ctx context.Context) error {
	r.Reviewer.Unticked = r.Request.Trial.Unreviewed
	unreviewed := r.Request.Unreviewed
	if r.Request.Amends != "" {
		amended, err := state.Requests.Load(ctx, r.Project.State, r.Request.Amends)
		if unreviewed = amended.Unreviewed; err != nil {
			return err
		}
	}
	switch setting := r.Project.Config.ReviewerOf(r.Project.Settings()); {
	case unreviewed:
		r.Reviewer.Nobody = "you accepted the plan without one"
	case setting == config.NoReviewer:
		r.Reviewer.Nobody = "your settings switch it off"
	case setting != "":
		r.Reviewer.Name, r.Reviewer.Named = setting, true
	case r.Agent.Name == "" || r.Request.Status == timeline.Proposed && r.AgentProblem != "":
		r.Reviewer.Nobody = "no agent is installed"
	default:
		r.Reviewer.Name = r.Agent.Name
	}
	return nil
}

// FileIssue makes an issue of a finding that is not the step's to mend, unless it has one.
func (r *RunReview) FileIssue(ctx context.Context, findingID string) error {
	i := slices.IndexFunc(r.Run.Proof.Findings, func(f run.Finding) bool { return f.ID == findingID })
	if i < 0 {
		return fault.New(fault.NotFound, "the run has no finding %q; reload the page", text.Head(findingID, 40))
	}
	return r.Project.State.Write(ctx, func(tx *state.Tx) error {
		if filed, err := filedIssues(tx, r.Project.ID, r.Run.Proof.Findings); err != nil || filed[findingID] != "" {
			return err
		}
		issue := issueOf(r.Run.Proof.Findings[i])
		issue.ID, issue.ProjectID, issue.CreatedAt, issue.UpdatedAt = state.NewID("iss"), r.Project.ID, tx.Now, tx.Now
		return errors.Join(state.Issues.Put(tx, issue), tx.Record(issue.ProjectID, "issue.created", issue.ID, issue.Title))
	})
}

// FiledIssues returns the ids of the issues that were made of some findings, by the finding's.
func FiledIssues(ctx context.Context, p *project.Project, findings []run.Finding) (map[string]string, error) {
	if len(findings) == 0 {
		return nil, nil
	}
	return state.Get(ctx, p.State, func(tx *state.Tx) (map[string]string, error) {
		return filedIssues(tx, p.ID, findings)
	})
}

func filedIssues(tx *state.Tx, projectID string, findings []run.Finding) (map[string]string, error) {
	issues, err := state.Issues.Of(tx, projectID)
	filed := map[string]string{}
	for _, f := range findings {
		title := issueOf(f).Title
		if i := slices.IndexFunc(issues, func(issue board.Issue) bool { return issue.Title == title }); i >= 0 {
			filed[f.ID] = issues[i].ID
		}
	}
	return filed, err
}

func issueOf(f run.Finding) board.Issue {
	body := "A reviewing agent found this: " + f.String()
	if f.State == run.Confirmed {
		body += fmt.Sprintf("\n\nIts test, %s, fails:\n\n%s", f.Test.Path, text.Indent(f.Test.Content))
	}
	return board.Issue{Title: text.Head(f.String(), 200), Body: body, Status: board.IssueOpen}
}
