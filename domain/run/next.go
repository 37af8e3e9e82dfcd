package run

import (
	"slices"
	"time"

	"gate/domain/fault"
)

// A Verb is a kind of thing that happens to a run.
type Verb string

// What makes a run.
const (
	Queue  Verb = "queue"  // an agent is to do the step
	Claim  Verb = "claim"  // the caller is
	Submit Verb = "submit" // what is in the worktree is to be checked
)

// What a worker reports.
const (
	Start      Verb = "start"
	HandOver   Verb = "hand over"
	Check      Verb = "check"
	Repair     Verb = "repair"   // the work goes back to its agent
	Hold       Verb = "hold"     // the agent has met a usage limit
	Postpone   Verb = "postpone" // the reviewer of a caller's work has
	Pass       Verb = "pass"
	NeedReview Verb = "doubt" // a human must look, for Event.Reasons
	Fail       Verb = "fail"
)

// What the landing queue does.
const (
	Overtake Verb = "overtake" // the plan's branch is not where the work was checked
	Move     Verb = "move"
	Land     Verb = "land"
	Lose     Verb = "lose"
)

// What comes from outside.
const (
	Approve   Verb = "approve"
	SendBack  Verb = "send back"
	Cancel    Verb = "cancel"
	Interrupt Verb = "interrupt"
)

// transitions lists every move that a run may make. A new run has no phase.
var transitions = map[Phase]map[Verb]Phase{
	"": {Queue: AwaitsAgent, Claim: Requested, Submit: Submitted, Overtake: Behind},

	AwaitsAgent: {Start: Working, Fail: GaveUp, Cancel: Stopped},
	Working: {
		Check: UnderCheck, Repair: Working, Hold: AwaitsAgent,
		Fail: GaveUp, Cancel: Stopped, Interrupt: Died,
	},
	Requested:  {Start: Preparing, Fail: GaveUp, Cancel: Stopped},
	Preparing:  {HandOver: WithCaller, Fail: GaveUp, Cancel: Stopped, Interrupt: Died},
	WithCaller: {Submit: Submitted, Cancel: Stopped, Interrupt: Died},
	Submitted:  {Start: UnderCheck, Fail: GaveUp, Cancel: Stopped},
	UnderCheck: {
		Check: UnderCheck, Repair: Working, Hold: AwaitsAgent, Postpone: Submitted, Pass: InLine, NeedReview: InReview,
		Fail: GaveUp, Cancel: Stopped, Interrupt: Died,
	},

	InLine:   {Move: Moving, Overtake: Behind, NeedReview: InReview, Fail: GaveUp, Cancel: Stopped},
	Approved: {Land: Landed, Overtake: Followed, NeedReview: InReview},
	Behind:   {Start: Merging, Fail: GaveUp, Cancel: Stopped},
	Merging: {
		Check: Merging, Overtake: Behind, Repair: AwaitsAgent, Pass: InLine, NeedReview: InReview,
		Fail: GaveUp, Cancel: Stopped, Interrupt: Died,
	},
	Moving: {Land: Landed, Overtake: Behind, NeedReview: InReview, Fail: GaveUp},

	InReview: {Approve: Approved, SendBack: SentBack, Cancel: Dropped},
	Landed:   {Lose: Lost},
}

// An Event is something that happens to a run.
type Event struct {
	Verb Verb
	At   time.Time

	Text    string    // the cause of an end or a hold, the brief of a HandOver, or the human's words
	Reasons []string  // of a NeedReview
	Until   time.Time // of a HandOver or a Hold
	// Reviewer is the agent that has met the limit of a Hold, if that is not the author.
	Reviewer string
	// Agent is the one that a Start gives the work to, if that is not settled.
	Agent string
}

// An Effect is something that must be stored together with a run's new phase.
type Effect string

// The effects.
const (
	Announce        Effect = "announce"         // its status has changed
	ExpireQuestions Effect = "expire questions" // nobody waits for their answers
	CountFailure    Effect = "count failure"
	HoldAgent       Effect = "hold agent" // all of its runs wait, so that its limit costs no step an attempt
	ReleaseAgent    Effect = "release agent"
	FollowUp        Effect = "follow up" // a new run merges what the human approved
)

// Can reports whether the run's phase allows a verb.
func (r *Run) Can(verb Verb) bool { return transitions[r.Phase][verb] != "" }

// Next returns the run as it is after an event, and what follows from that.
func Next(r Run, e Event) (Run, []Effect, error) {
	from, was := r.Phase, r.Status
	if !r.Can(e.Verb) {
		return r, nil, fault.New(fault.Conflict,
			"the run is %s, so it is too late or too early to %s it; run_get says what to do next", from, e.Verb)
	}
	r.Phase = transitions[from][e.Verb]
	r.Status = r.Phase.Status()
	effects := r.take(e, from)
	if r.Status != was {
		effects = append(effects, Announce)
	}
	if r.Status.Ended() && !was.Ended() {
		r.EndedAt, effects = e.At, append(effects, ExpireQuestions)
	}
	return r, effects, nil
}

// take keeps what the event brings.
func (r *Run) take(e Event, from Phase) []Effect {
	switch e.Verb {
	case Start:
		if e.Agent != "" && e.Agent != r.Provider {
			r.changeAgent(e.Agent)
		}
	case HandOver:
		r.Brief, r.ExpiresAt = e.Text, e.Until
	case Submit:
		r.Brief = ""
	case Repair:
		r.Repairs, r.PassedAt = r.Repairs+1, time.Time{}
		if r.Endorsed != "" {
			r.Doubts = Remark(r.Doubts, doubtReworked)
		}
	case Check:
		r.HeldReviewer = ""
	case Hold, Postpone:
		if r.Holds, r.HeldReviewer = r.Holds+1, e.Reviewer; e.Reviewer == "" {
			r.Prompts = max(0, r.Prompts-1)
		}
		return []Effect{HoldAgent}
	case Pass:
		if from != Merging { // which has kept its place
			r.PassedAt = e.At
		}
	case Approve:
		r.PassedAt = e.At
	case Overtake:
		if from == Approved {
			return []Effect{FollowUp}
		}
	case NeedReview:
		r.Review = slices.Clone(e.Reasons)
	case SendBack:
		r.Feedback, r.Draft = e.Text, Draft{}
	case Fail:
		r.Error = e.Text
		return []Effect{CountFailure}
	case Cancel, Interrupt:
		r.Error, r.StoppedIn = e.Text, from
		// Stopping a run that waits is how a human says that a usage limit no longer applies, as on another account.
		if (from == AwaitsAgent || from == Submitted) && r.Holds > 0 {
			return []Effect{ReleaseAgent}
		}
	case Lose:
		r.Error = e.Text
	}
	return nil
}

// changeAgent keeps the work and what it has cost. A session is of use only to the agent that began it.
func (r *Run) changeAgent(name string) {
	if r.Holds > 0 {
		r.TakenFrom = r.Provider
	}
	r.Notices = Remark(r.Notices, name+" took the step over from "+r.Provider+".")
	r.Provider, r.SessionID = name, ""
}
