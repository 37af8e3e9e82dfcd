package pull

import (
	"cmp"
	"slices"
	"time"
)

// How often Gate looks.
const (
	lookInterval = time.Minute
	longestRetry = 15 * time.Minute
	// QuietAfter is how long after its last news a request keeps the page's server alive.
	QuietAfter = 3 * 24 * time.Hour
	// orderGrace is how long an order is left to the process that took it, before a job sees whether that has died.
	orderGrace = 3 * time.Second
)

// A Record exists from the human's first wish to push a plan's branch.
type Record struct {
	Branch    string `json:"id"`
	ProjectID string `json:"projectId"`
	PlanID    string `json:"planId"`
	Target

	Order   *Order `json:"order,omitempty"`
	Pushed  string `json:"pushed"`            // the commit
	Link    string `json:"link,omitempty"`    // the page on which a person can open the request
	Problem string `json:"problem,omitempty"` // why the last order was not carried out

	Request Request `json:"request,omitzero"` // it has no URL until there is one
	Written Text    `json:"written,omitzero"`
	Tips    Tips    `json:"tips,omitzero"`
	// Addressed are the items that the human has ticked for a step.
	Addressed []Addressed `json:"addressed,omitempty"`

	// NextLook is absent once the request is no longer followed.
	NextLook time.Time `json:"nextLook,omitzero"`
	LastNews time.Time `json:"lastNews,omitzero"`
	// Unseen says why the latest looks have failed, and Failures counts them.
	Unseen   string `json:"unseen,omitempty"`
	Failures int    `json:"failures,omitempty"`
	// Limited is when the site will answer again, after a rate limit.
	Limited time.Time `json:"limited,omitzero"`
}

// A Target is where a branch goes.
type Target struct {
	Remote string `json:"remote,omitempty"`
	Base   string `json:"base,omitempty"` // as it is named there
	// Fork is the remote that takes the push, if that is not the one with the base.
	Fork string `json:"fork,omitempty"`
}

// PushRemote returns the remote that has the plan's branch.
func (t Target) PushRemote() string { return cmp.Or(t.Fork, t.Remote) }

// An Order is a push that the human has asked for. It is stored first, so that it outlives the process that began it.
type Order struct {
	Commit string `json:"commit"`
	// Since is the commit of the remote's base beyond which the human was shown every commit.
	Since string `json:"since,omitempty"`
	// Replaces is the tip of the remote's branch, if the human was shown that the push takes commits of it away.
	Replaces string `json:"replaces,omitempty"`
	Text     Text   `json:"text"`
}

// Tips are the remote's branches, as Gate last fetched them. One that does not exist is empty.
type Tips struct {
	Head string `json:"head,omitempty"` // of the plan's branch
	Base string `json:"base,omitempty"`
	// Last is Head, or what it was before the branch was merged and deleted.
	Last string `json:"last,omitempty"`
	// Tracking is where the user's own copy of that base was then. Once that moves, it is the newer of the two.
	Tracking string `json:"tracking,omitempty"`
}

// Addressed is an item that a step was given.
type Addressed struct {
	ID     string `json:"id"` // of the check or the thread
	StepID string `json:"stepId"`
	// Read has the digest of each comment as the human ticked it, since its author can still edit it.
	Read []string `json:"read,omitempty"`
	// Reply is the answer that the human has asked for, and Answered says that the site has it.
	Reply    string `json:"reply,omitempty"`
	Answered bool   `json:"answered,omitempty"`
}

// Ordered notes that the human has asked for something, which a job does if the present process does not.
func (r *Record) Ordered(now time.Time) {
	r.Problem, r.LastNews, r.NextLook = "", now, now.Add(orderGrace)
}

// Looked sets the time of the next look, which is not before the site can afford it.
func (r *Record) Looked(now, affordable time.Time) {
	r.Unseen, r.Failures, r.NextLook = "", 0, now.Add(lookInterval)
	if affordable.After(r.NextLook) {
		r.NextLook = affordable
	}
}

// Missed is Looked for a look that failed. RetryAt is when the site said to come back, if it did.
func (r *Record) Missed(now time.Time, why string, retryAt time.Time) {
	r.Unseen, r.Limited = why, retryAt
	r.Failures++
	r.NextLook = now.Add(min(time.Second<<min(r.Failures, 20), longestRetry))
	if retryAt.After(r.NextLook) {
		r.NextLook = retryAt
	}
}

// Mark returns the record of an item that is given to a step as it is now. Gate's own answers are no part of it.
func (r *Record) Mark(item Item, stepID string) Addressed {
	if item.Check != nil {
		return Addressed{ID: item.Check.ID, StepID: stepID}
	}
	mark := Addressed{ID: item.Thread.ID, StepID: stepID}
	for _, c := range item.Thread.Comments {
		if !slices.ContainsFunc(r.Addressed, func(a Addressed) bool { return a.Reply != "" && a.Reply == c.Body }) {
			mark.Read = append(mark.Read, c.digest())
		}
	}
	return mark
}

// covers reports whether a later mark is of the same item, and has no other words.
func (a Addressed) covers(later Addressed) bool {
	return a.ID == later.ID && !slices.ContainsFunc(later.Read, func(c string) bool { return !slices.Contains(a.Read, c) })
}

// Waiting lists the failed checks and the threads that no step was given as they are now.
// Steps that were dropped do not count.
func (r *Record) Waiting(dropped []string) (items []Item) {
	if r.Request.State != Open {
		return nil
	}
	for i, check := range r.Request.Checks {
		if check.State == Failed {
			items = append(items, Item{Check: &r.Request.Checks[i]})
		}
	}
	for i := range r.Request.Threads {
		item := Item{Thread: &r.Request.Threads[i]}
		item.Own = r.isSettled(item.byOthers(), dropped)
		items = append(items, item)
	}
	return slices.DeleteFunc(items, func(item Item) bool { return r.isSettled(item, dropped) })
}

// isSettled reports whether an item has nothing that a step has yet to be given.
func (r *Record) isSettled(item Item, dropped []string) bool {
	now := r.Mark(item, "")
	return item.Thread != nil && len(now.Read) == 0 || slices.ContainsFunc(r.Addressed, func(a Addressed) bool {
		return a.covers(now) && !slices.Contains(dropped, a.StepID)
	})
}

// Count returns how many of some items are checks, and how many are threads that call for somebody.
func Count(items []Item) (checks, threads int) {
	for _, item := range items {
		if item.Check != nil {
			checks++
		} else if !item.Thread.Bot && !item.Own {
			threads++
		}
	}
	return checks, threads
}

// NewSince lists the items that wait, and did not in an earlier record or have had a comment of others since.
func (r *Record) NewSince(before *Record) []Item {
	known := map[string]Addressed{}
	for _, item := range before.Waiting(nil) {
		mark := before.Mark(item, "")
		known[mark.ID] = mark
	}
	return slices.DeleteFunc(r.Waiting(nil), func(item Item) bool {
		mark := r.Mark(item.byOthers(), "")
		return known[mark.ID].covers(mark)
	})
}

// Thread returns the open thread with an id, or nil.
func (r *Request) Thread(id string) *Thread {
	if i := slices.IndexFunc(r.Threads, func(t Thread) bool { return t.ID == id }); i >= 0 {
		return &r.Threads[i]
	}
	return nil
}

// HasReply reports whether the site has an answer to a thread already.
func (r *Request) HasReply(thread *Thread, reply string) bool {
	return slices.ContainsFunc(r.Threads, func(t Thread) bool {
		says := func(c Comment) bool { return c.Body == reply }
		return (t.ID == thread.ID || thread.Single) && slices.ContainsFunc(t.Comments, says)
	})
}
