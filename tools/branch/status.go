package branch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/project"
)

// A Status is all that is known of a plan's branch at one moment.
type Status struct {
	run.Delivery
	Record  run.Branch
	Plan    timeline.Request // the one that made the branch
	Steps   []timeline.Node  // that are approved on it, or on the branches that it takes over
	BaseTip string           // empty if the base is gone
	// Finishing is the step that is to put the final check right, while nobody is at work on it.
	Finishing *timeline.Node
	// Held says that the branch cannot move to what has passed its final check, since the user has it checked out.
	Held bool
	// Pull is its pull request, once the human has asked for a push, and Theirs the tip of what others have pushed.
	Pull   pull.Record
	Theirs string

	p       *project.Project
	gates   []timeline.Check // of the final check
	dropped []timeline.Node  // steps that it was to have
	needs   needs
	started timeline.Provenance // of the last plan on it that started from uncommitted work
	lacking []string            // of those needs, what the tip lacks
}

// StatusOf says how a plan's branch stands, for the page, the inbox, the tools and the command line alike.
func StatusOf(ctx context.Context, p *project.Project, name string) (status *Status, err error) {
	err = withStatus(ctx, p, name, func(b *locked, s *Status) error {
		status = s
		underWay := b.Due || s.isCurrent(b.Final) && b.Final.Pending()
		if s.State != run.DeliveryChecking || underWay {
			return nil
		}
		// Nothing told Gate that somebody has changed the branch.
		return b.write(ctx, func(tx *state.Tx) error { return engine.MarkDue(tx, name) })
	})
	return status, err
}

// withStatus is [withLock] with the branch's status.
func withStatus(ctx context.Context, p *project.Project, name string, f func(*locked, *Status) error) error {
	needs, err := needsOf(ctx, p, name, nil) // it takes the locks of other branches
	if err != nil {
		return err
	}
	return withLock(ctx, p, name, func(b *locked) (err error) {
		s := &Status{p: p, needs: needs}
		if s.Commit, err = b.sync(ctx); err != nil {
			return err
		}
		if err := p.State.Read(ctx, func(tx *state.Tx) error { return s.readRecords(tx, name) }); err != nil {
			return err
		}
		if err := s.findBase(ctx); err != nil {
			return err
		}
		if err := s.findTheirs(ctx); err != nil {
			return err
		}
		if s.State == "" {
			if err := s.readRepository(ctx, b); err != nil {
				return err
			}
		}
		return f(b, s)
	})
}

// isCurrent reports whether a final check is the one that the branch needs now.
func (s *Status) isCurrent(final run.FinalCheck) bool {
	return final.Onto == s.Commit && final.Digest == run.FinalDigest(s.gates, s.lacking)
}

func (s *Status) set(state run.DeliveryState, format string, args ...any) {
	s.State, s.Reason = state, fmt.Sprintf(format, args...)
}

// readRecords settles the states that the records alone decide.
func (s *Status) readRecords(tx *state.Tx, name string) error {
	family, err := engine.FamilyOf(tx, name)
	if err != nil {
		return err
	}
	s.Record, s.started = family.Branch, lastUncommitted(family.Plans)
	if s.Plan, err = state.Requests.Get(tx, s.Record.PlanID); err != nil {
		return err
	}
	if s.Pull, _, err = state.Pulls.Find(tx, name); err != nil {
		return err
	}
	nodes, err := family.Nodes(tx)
	if err != nil {
		return err
	}
	for _, n := range nodes {
		switch {
		case n.IsStep() && n.Status == timeline.Approved:
			s.Steps = append(s.Steps, n)
		case n.Dropped && !n.Finishing:
			s.dropped = append(s.dropped, n)
		}
	}
	s.gates = run.FinalGates(s.Steps, s.Record.Checks)

	ended, err := s.whyEnded(tx, nodes)
	if ended != "" {
		s.set(run.DeliveryEnded, "%s", ended)
	} else {
		s.findRemaining(nodes)
	}
	return err
}

// whyEnded says why the plan will not be finished, or returns "".
func (s *Status) whyEnded(tx *state.Tx, nodes []timeline.Node) (string, error) {
	successors, err := tx.SuccessorsOf(s.Record.Name)
	switch {
	case err != nil:
		return "", err
	case s.Record.Stopped:
		return "The plan was stopped." + s.omissions(), nil
	case len(successors) > 0:
		return fmt.Sprintf("The plan %s has taken its place, and its work.", successors[len(successors)-1].ID), nil
	}
	cutShort := slices.ContainsFunc(nodes, func(n timeline.Node) bool { return n.Withdrawn != "" && !n.Dropped })
	if s.Plan.FeatureID == "" || !cutShort {
		return "", nil
	}
	feature, err := state.Features.Get(tx, s.Plan.FeatureID)
	if err != nil || !feature.Final() {
		return "", err
	}
	return fmt.Sprintf("Its feature is %s, and not all of its steps were done.", feature.Status), nil
}

func (s *Status) findRemaining(nodes []timeline.Node) {
	line := timeline.New(nodes)
	var remaining []string
	for _, n := range nodes {
		switch {
		case n.Awaited() && n.Finishing && n.Status != timeline.Running && n.Status != timeline.Review:
			s.Finishing = &n
			problem := cmp.Or(s.Record.Final.Error, "The plan does not pass as a whole.")
			s.set(run.DeliveryFailing, "%s The step %s is to put that right.", problem, n.Key)
			return
		case n.Awaited():
			remaining = append(remaining, n.Key)
		case !n.IsStep() && n.Withdrawn == "" && len(line.StepsOf(n.ID)) == 0:
			remaining = append(remaining, "the empty milestone "+n.Key)
		}
	}
	switch {
	case len(remaining) > 0:
		s.set(run.DeliveryWorking, "Still to do: %s.", text.List(remaining, 5))
	case len(s.Steps) == 0:
		s.set(run.DeliveryEnded, "None of its steps is wanted any more.")
	}
}

// readRepository settles the states of a plan that has no step left.
func (s *Status) readRepository(ctx context.Context, b *locked) error {
	err := s.findMerge(ctx, b)
	switch {
	case err != nil || s.State != "":
		return err
	case s.Commit == "":
		s.set(run.DeliveryEnded, "Its branch was deleted without being merged.")
		return nil
	}
	if asks, err := s.questionBase(ctx); asks || err != nil {
		return err
	}
	if s.lacking, err = s.p.Repo.Beyond(ctx, s.Commit, s.needs.commits()); err != nil {
		return err
	}
	switch final := s.Record.Final; {
	case !s.isCurrent(final) || final.Pending():
		s.set(run.DeliveryChecking, "All of the plan's checks are being run on the whole.")
	case final.State == run.FinalFailed:
		s.set(run.DeliveryFailing, "%s", final.Error)
	case final.Commit != s.Commit:
		return s.awaitMove(ctx)
	default:
		return s.compareWithBase(ctx)
	}
	return nil
}

// maxUntested keeps a delivery within a tool's result. The record has them all.
const maxUntested = 50

// awaitMove settles the state of a branch that has yet to move to the merge that has passed.
func (s *Status) awaitMove(ctx context.Context) error {
	dir, err := s.p.Repo.CheckedOutAt(ctx, s.Record.Name)
	s.set(run.DeliveryChecking, "The final check has passed, and the branch is about to move.")
	if s.Held = dir != ""; s.Held {
		s.set(run.DeliveryChecking,
			"The final check has passed. The branch moves once it is no longer checked out or being rebased at %s.", dir)
	}
	return err
}

// compareWithBase settles the states of a branch that has passed its final check.
func (s *Status) compareWithBase(ctx context.Context) (err error) {
	untested := s.Record.Final.Untested
	s.Lines, s.Untested = s.Record.Final.Lines, untested[:min(len(untested), maxUntested)]
	upToDate := true
	if s.BaseTip != "" {
		if upToDate, err = s.p.Repo.Contains(ctx, s.Commit, s.BaseTip); err != nil {
			return err
		}
	}
	if upToDate {
		judgement, err := s.Judgement(ctx)
		if err != nil {
			return err
		}
		s.set(run.DeliveryReady, "%s", s.whyReady(judgement))
		s.Take, err = s.takeCommand(ctx)
		return err
	}
	_, conflicts, err := s.p.Repo.TryMerge(ctx, s.Commit, s.BaseTip)
	if len(conflicts) > 0 {
		s.set(run.DeliveryConflicts,
			"%s has moved, and conflicts with the plan in %s.%s", s.Base, text.List(conflicts, 5), s.omissions())
		return nil
	}
	s.set(run.DeliveryBehind, "%s has moved since the plan's checks ran.%s", s.Base, s.omissions())
	return err
}

// whyReady says what a branch that is ready holds and has passed, and no more.
func (s *Status) whyReady(judgement run.Judgement) string {
	holds, passed := "every step", "has passed every check"
	if len(s.dropped) > 0 {
		holds = "only part of the plan"
	}
	if len(s.Record.Final.Caveats) > 0 {
		passed = "no check has found anything new"
	}
	if passed += s.waivers(); len(s.gates) == 0 {
		passed = "there is no check to run on it"
	}
	reason := fmt.Sprintf("This commit has %s, and %s.%s", holds, passed, s.omissions())
	if s.Theirs != "" {
		reason += " It lacks the commits that others have pushed to its branch."
	}
	if s.Pull.Request.Fails() && !s.Unpushed() {
		reason += " But its pull request fails a check on the site."
	}
	if s.Base == "" {
		reason += " It has no base, since it was planned on no branch."
	}
	reason = strings.TrimSpace(reason + " " + judgement.String())
	return strings.TrimSpace(reason + " " + text.Head(strings.Join(s.Record.Final.Caveats, " "), 2000))
}

// omissions is a further sentence that names the dropped steps, if there are any.
func (s *Status) omissions() string {
	if len(s.dropped) == 0 {
		return ""
	}
	keys := make([]string, len(s.dropped))
	for i, step := range s.dropped {
		keys[i] = step.Key
	}
	return " Dropped: " + text.List(keys, 10) + "."
}

func (s *Status) waivers() string {
	count := 0
	for _, step := range s.Steps {
		count += len(step.Waived())
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" but %d waived", count)
}
