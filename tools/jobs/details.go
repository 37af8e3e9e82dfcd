package jobs

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/project"
)

// RunDetails are everything that is known about a run.
type RunDetails struct {
	Run       run.Run
	Step      timeline.Node
	Plan      timeline.Request
	Evidence  []Evidence
	Questions []run.Question // that wait for an answer
	Waiting   string         // why it stands still
	Blocker   string         // why no attempt may follow one that failed

	latest string // the last commit of any of the step's attempts
}

// Evidence is a run's evidence, judged against the step's latest commit.
type Evidence struct {
	run.Evidence
	Stale bool `json:"stale"`
}

// DescribeRun gathers the details of one of a project's runs.
func DescribeRun(ctx context.Context, p *project.Project, runID string) (*RunDetails, error) {
	d := new(RunDetails)
	if err := p.State.Read(ctx, func(tx *state.Tx) error { return d.read(tx, p, runID) }); err != nil {
		return nil, err
	}
	needsWorker := d.Run.Can(run.Start) || d.Run.Queue != "" && d.Run.Phase.HasWorker()
	if needsWorker && !p.Host.HasEnv(ctx, p.ID) {
		d.Waiting = "It waits for a call from its project, " +
			"whose environment it needs: run `gate status` in the repository."
	}
	for i, e := range d.Evidence {
		d.Evidence[i].Stale = d.isStale(ctx, p.Repo, e.Evidence)
	}
	return d, nil
}

func (d *RunDetails) read(tx *state.Tx, p *project.Project, runID string) (err error) {
	if d.Run, err = state.Runs.In(tx, p.ID, runID); err != nil {
		return err
	}
	if d.Step, err = state.Nodes.Get(tx, d.Run.StepID); err != nil {
		return err
	}
	if d.Plan, err = state.Requests.Get(tx, d.Run.PlanID); err != nil {
		return err
	}
	if d.Questions, err = tx.QuestionsOf(runID); err != nil {
		return err
	}
	if d.Waiting, err = whyWaiting(tx, &d.Run); err != nil {
		return err
	}
	if d.Step.Status == timeline.Failed || d.Step.Status == timeline.Cancelled {
		line, err := tx.Unfinished(p.ID)
		if err != nil {
			return err
		}
		d.Blocker = engine.Blocker(line, &d.Step, p.Config.Limits.Attempts)
	}
	return d.readEvidence(tx)
}

func (d *RunDetails) readEvidence(tx *state.Tx) error {
	attempts, err := tx.RunsOfStep(d.Run.StepID)
	if err != nil {
		return err
	}
	for _, r := range attempts {
		d.latest = cmp.Or(r.Commit, d.latest)
	}
	evidence, err := tx.EvidenceOfStep(d.Run.StepID)
	for _, e := range evidence {
		// A run that only merges what the human approved rests on the evidence of that approval.
		if e.RunID == d.Run.ID || d.Run.Endorsed != "" && e.RunID == d.Run.ParentID {
			d.Evidence = append(d.Evidence, Evidence{Evidence: e})
		}
	}
	return err
}

func whyWaiting(tx *state.Tx, r *run.Run) (string, error) {
	switch {
	case r.Phase == run.InLine || r.Phase == run.Approved:
		return "It has passed, and waits for its turn to land.", nil
	case r.Waiting != "" && r.Phase.HasWorker():
		return "It stands still, and loses nothing: " + r.Waiting + ".", nil
	case r.Status != run.Queued && (r.HeldReviewer == "" || r.Phase != run.Submitted):
		return "", nil
	}
	holds, err := tx.HoldsInForce()
	if hold, held := holds[r.AwaitedAgent()]; held {
		return "It is held until " + hold.Until.Format(time.RFC3339) + ": " + hold.Reason, err
	}
	if r.Queue != "" {
		return "It waits for a free place among the steps that temporal.max_steps allows.", err
	}
	return "It waits for a free place among the runs that max_parallel allows.", err
}

// isStale ties evidence to its commit. What an agent said of uncommitted work
// holds for as long as the files in its scope are what they were.
func (d *RunDetails) isStale(ctx context.Context, repo git.Repo, e run.Evidence) bool {
	if d.latest == "" {
		return false
	}
	if e.Snapshot == "" {
		return e.Commit != d.latest
	}
	if d.Run.CommitsNext() {
		return false // the latest commit is older than the work that it speaks of
	}
	differences, err := repo.Differences(ctx, e.Snapshot, d.latest)
	if err != nil {
		return true // git has pruned the snapshot
	}
	return slices.ContainsFunc(differences, func(file git.Difference) bool {
		// The agent is told to delete an artifact once it is submitted.
		if !file.New.Exists() && d.hasArtifact(path.Base(file.Path)) {
			return false
		}
		return len(e.Files) == 0 || e.Files.Covers(file.Path)
	})
}

func (d *RunDetails) hasArtifact(name string) bool {
	return slices.ContainsFunc(d.Evidence, func(e Evidence) bool { return e.Artifact == name })
}
