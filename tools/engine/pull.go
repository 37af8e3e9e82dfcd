package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gate/domain/fault"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/state"
)

const lookPrefix = "look_"

// LookID returns the id of the job that looks at a plan's pull request. It is the same each time, and so is its transcript.
func LookID(planID string) string { return lookPrefix + planID }

// IsLookID reports whether [LookID] could have returned an id.
func IsLookID(id string) bool { return strings.HasPrefix(id, lookPrefix) }

// editPull changes the record of a branch's pull request as it is now.
func editPull(tx *state.Tx, name string, edit func(*pull.Record) error) error {
	record, err := state.Pulls.Get(tx, name)
	if err != nil {
		return err
	}
	if err := edit(&record); err != nil {
		return err
	}
	return state.Pulls.Put(tx, record)
}

// OrderPush stores the human's wish to push a branch.
func OrderPush(tx *state.Tx, branch *run.Branch, to pull.Target, order pull.Order) error {
	record, found, err := state.Pulls.Find(tx, branch.Name)
	if err != nil {
		return err
	}
	if !found || record.Remote != "" && (record.Remote != to.Remote || record.Fork != to.Fork) {
		record = pull.Record{Branch: branch.Name, ProjectID: branch.ProjectID, PlanID: branch.PlanID}
	}
	record.Target, record.Order = to, &order
	record.Ordered(tx.Now)
	return state.Pulls.Put(tx, record)
}

// SetPushed records that the remote has the commit of the order, and with it what others had pushed up to taken.
func SetPushed(tx *state.Tx, name, link, taken string) error {
	err := editBranch(tx, name, func(record *run.Branch) error {
		if record.Taken == taken {
			record.Taken = ""
		}
		return nil
	})
	if err != nil {
		return err
	}
	return editPull(tx, name, func(record *pull.Record) error {
		if record.Link = link; record.Pushed == record.Order.Commit {
			return nil
		}
		record.Pushed = record.Order.Commit
		return tx.Record(record.ProjectID, "plan.pushed", record.PlanID, record.PushRemote()+" "+record.Pushed)
	})
}

// SetWritten records that a branch has a request, which has the text of the order but for what people have edited.
func SetWritten(tx *state.Tx, name string, request pull.Request) error {
	return editPull(tx, name, func(record *pull.Record) error {
		record.Written = record.Order.Text
		if record.Request.Number == request.Number {
			return nil
		}
		record.Request = request
		return tx.Record(record.ProjectID, "pull.opened", record.PlanID, request.URL)
	})
}

// EndOrders ends all that the human has asked for, with the cause if not all was done. They may then ask again.
func EndOrders(tx *state.Tx, name string, cause error) error {
	return editPull(tx, name, func(record *pull.Record) error {
		record.Order = nil
		for i, a := range record.Addressed {
			if !a.Answered {
				record.Addressed[i].Reply = ""
			}
		}
		if cause != nil {
			record.Problem = fault.From(cause).Message()
		}
		return nil
	})
}

// SetTips records where the remote's branches are. Theirs says that the plan's has commits of others to take.
func SetTips(tx *state.Tx, name string, tips pull.Tips, theirs bool) error {
	return editPull(tx, name, func(record *pull.Record) error {
		moved := tips.Head != record.Tips.Head
		if record.Tips = tips; !moved || !theirs {
			return nil
		}
		return tell(tx, record, "pull.commits")
	})
}

// SetRequest records what the site has now, and tells of what is new.
// Of a plan that is over, and so can act on nothing, it tells only how the request has ended.
func SetRequest(tx *state.Tx, name string, request pull.Request, over bool) error {
	return editPull(tx, name, func(record *pull.Record) error {
		before := *record
		record.Request = request
		if before.Request.URL == "" && record.Order == nil {
			record.Problem = "" // if it was that the request could not be opened, somebody has
		}
		checks, threads := pull.Count(record.NewSince(&before))
		for _, news := range []struct {
			event string
			is    bool
		}{
			{"pull.check.failed", checks > 0 && !over},
			{"pull.commented", threads > 0 && !over},
			{"pull.conflicts", request.Conflicts && !before.Request.Conflicts && !over},
			{"pull." + string(request.State), request.State != before.Request.State && request.State != pull.Open},
		} {
			if !news.is {
				continue
			}
			if err := tell(tx, record, news.event); err != nil {
				return err
			}
		}
		return nil
	})
}

// tell logs news of a request. An event has none of its words, since agents read the log.
func tell(tx *state.Tx, record *pull.Record, event string) error {
	record.LastNews = tx.Now
	return announce(tx, &run.Branch{ProjectID: record.ProjectID, PlanID: record.PlanID}, event)
}

// EndLook sets the time of the next look, after one that failed for a cause or did not. After the last there is none.
func EndLook(tx *state.Tx, name string, last bool, affordable time.Time, cause error) error {
	return editPull(tx, name, func(record *pull.Record) error {
		if cause == nil {
			record.Looked(tx.Now, affordable)
		} else {
			known := fault.From(cause)
			record.Missed(tx.Now, text.Head(known.Problem, 1000), known.RetryAt)
		}
		if last {
			record.NextLook = time.Time{}
		}
		return nil
	})
}

// TakeCommits asks a plan's branch to take in a commit that others have pushed to it, as [RequestUpdate] does its base.
// Absorbed says that it has that work already, in other commits.
func TakeCommits(tx *state.Tx, name, commit string, absorbed bool) error {
	err := editPull(tx, name, func(record *pull.Record) error {
		record.Problem = "" // a push that they were in the way of
		return nil
	})
	if err != nil {
		return err
	}
	return editBranch(tx, name, func(record *run.Branch) error {
		if record.Taken = commit; absorbed {
			record.Absorbed = append(record.Absorbed, commit)
		}
		record.MarkDue()
		return tx.Record(record.ProjectID, "plan.update.asked", record.PlanID, commit)
	})
}

// Address adds a step for the items of a request that the human has ticked.
func Address(tx *state.Tx, name string, items []pull.Item, asked RequestedStep) error {
	step, err := AddRequestedStep(tx, name, asked)
	if err != nil {
		return err
	}
	return editPull(tx, name, func(record *pull.Record) error {
		for _, item := range items {
			record.Addressed = append(record.Addressed, record.Mark(item, step.ID))
		}
		return nil
	})
}

// OrderReplies stores the human's wish to answer threads. Each is named by its id and its step, and has its Reply.
func OrderReplies(tx *state.Tx, name string, replies []pull.Addressed) error {
	return editPull(tx, name, func(record *pull.Record) error {
		for _, reply := range replies {
			editAddressed(record, reply, func(a *pull.Addressed) { a.Reply = cmp.Or(a.Reply, reply.Reply) })
		}
		record.Ordered(tx.Now)
		return nil
	})
}

// SetAnswered records that a thread has its answer, or needs none any more.
func SetAnswered(tx *state.Tx, name string, reply pull.Addressed) error {
	return editPull(tx, name, func(record *pull.Record) error {
		editAddressed(record, reply, func(a *pull.Addressed) { a.Answered = true })
		return tx.Record(record.ProjectID, "pull.answered", record.PlanID, reply.Reply)
	})
}

func editAddressed(record *pull.Record, which pull.Addressed, edit func(*pull.Addressed)) {
	isIt := func(a pull.Addressed) bool { return a.ID == which.ID && a.StepID == which.StepID }
	if i := slices.IndexFunc(record.Addressed, isIt); i >= 0 {
		edit(&record.Addressed[i])
	}
}
