package worker

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"gate/domain/agent"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/project"
)

// maxQuestionBytes is the longest command that a human is asked to read.
const maxQuestionBytes = 20_000

// A doorkeeper answers an agent's requests for permission.
type doorkeeper struct {
	p        *project.Project
	log      *transcript
	runID    string
	mode     agent.Permissions
	worktree string
}

func (d doorkeeper) permit(ctx context.Context, request agent.Permission) bool {
	paths := make([]string, len(request.Paths))
	for i, path := range request.Paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(d.worktree, path)
		}
		paths[i] = followLinks(path)
	}
	request.Paths = paths
	verdict, reason := d.mode.Judge(request, followLinks(d.worktree))
	if verdict == agent.Hold {
		verdict, reason = d.hold(ctx, request)
	}
	if verdict != agent.Allow {
		d.log.note("Refused %q: %s.", d.log.excerpt(cmp.Or(request.Command, request.Title)), reason)
	}
	return verdict == agent.Allow
}

// followLinks returns where a path leads, even if its end does not exist yet.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	return path
}

// hold puts the request on the page, and waits until it is answered or expires.
func (d doorkeeper) hold(ctx context.Context, request agent.Permission) (agent.Verdict, string) {
	// A tool that is no shell has only its input to say what it would do.
	command := cmp.Or(request.Command, request.Input)
	if len(command) > maxQuestionBytes {
		return agent.Refuse, "the command is too long to show"
	}
	question := run.Question{
		ID: state.NewID("ask"), ProjectID: d.p.ID, RunID: d.runID,
		Title: text.Head(d.log.excerpt(request.Title), 500), Command: d.log.Mask(command),
	}
	err := d.p.State.Write(ctx, func(tx *state.Tx) error {
		if _, err := attempt.Active(tx, d.runID); err != nil {
			return err
		}
		question.ExpiresAt = tx.Now.Add(d.p.Config.Limits.Permission.Duration())
		if err := state.Questions.Put(tx, question); err != nil {
			return err
		}
		return tx.Record(d.p.ID, "permission.held", d.runID, question.Title)
	})
	d.log.note("Waiting for the human to allow %q at %s", cmp.Or(question.Command, question.Title), d.p.Host.Page(ctx).Run(d.runID))
	if err == nil {
		question, err = d.awaitAnswer(ctx, question)
	}
	switch {
	case err != nil:
		return agent.Refuse, err.Error()
	case question.Answer == run.Allowed:
		return agent.Allow, ""
	}
	return agent.Refuse, "the request was " + string(question.Answer)
}

func (d doorkeeper) awaitAnswer(ctx context.Context, asked run.Question) (run.Question, error) {
	read := func(tx *state.Tx) (run.Question, error) { return state.Questions.Get(tx, asked.ID) }
	for time.Now().Before(asked.ExpiresAt) && sleep(ctx, pollInterval) {
		if question, err := state.Get(ctx, d.p.State, read); err == nil && question.Answer != "" {
			return question, nil
		}
	}
	return state.Change(context.WithoutCancel(ctx), d.p.State, func(tx *state.Tx) (run.Question, error) {
		question, err := read(tx)
		if err != nil || question.Answer != "" {
			return question, err
		}
		question.Answer = run.Expired
		return question, attempt.Answer(tx, question, run.Expired)
	})
}
