package branch_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"gate/domain/fault"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/mocksite"
	"gate/store/state"
	"gate/tools/board"
	"gate/tools/decide"
	"gate/tools/engine"
	"gate/tools/jobs/jobstest"
)

var sites = map[string]func(*gatetest.User) *mocksite.Site{"GitHub": mocksite.GitHub, "GitLab": mocksite.GitLab}

// withoutAPI is a site for which there is no program.
func withoutAPI(r *jobstest.Rig) *mocksite.Site {
	return mocksite.Bare(r.User, "https://me:hunter2@bitbucket.example/me/shop.git")
}

func push(r *jobstest.Rig, plan timeline.Request) error {
	review := r.ReviewPlan(plan.ID)
	return review.OpenPullRequest(r.TB.Context(), review.PublicationDigest(), "")
}

func look(r *jobstest.Rig, plan timeline.Request) *decide.PlanReview {
	r.TB.Helper()
	r.Check(r.ReviewPlan(plan.ID).Look(r.TB.Context()))
	return r.ReviewPlan(plan.ID)
}

func take(r *jobstest.Rig, plan timeline.Request) {
	r.TB.Helper()
	review := look(r, plan)
	r.Check(review.TakeTheirCommits(r.TB.Context(), review.TheirTip()))
}

// later changes the record of a plan's request as time or a crash would, and has the next look be due.
func later(r *jobstest.Rig, plan timeline.Request, change func(*state.Tx) error) {
	r.TB.Helper()
	r.Check(r.Project().State.Write(r.TB.Context(), func(tx *state.Tx) error {
		r.Check(change(tx))
		record, err := state.Pulls.Get(tx, plan.Branch)
		r.Check(err)
		record.NextLook, record.Limited = tx.Now.Add(-time.Second), time.Time{}
		return state.Pulls.Put(tx, record)
	}))
	r.Reconcile()
}

func nothing(*state.Tx) error { return nil }

func TestOnlyCommitsThatWereListedArePushed(t *testing.T) {
	r := jobstest.New(t, "")
	r.Commit(files{"withdrawn": "1\n"})
	site := withoutAPI(r)
	r.Commit(files{"private": "1\n"})
	plan := oneStep(r)
	if listed := r.ReviewPlan(plan.ID).Publication; listed.Total != 2 || listed.Commits[1].Subject != "Step A" {
		t.Errorf("the list is %+v", listed.CommitList)
	}

	// The user has not fetched since a commit was taken off the remote.
	site.Remote.Git("update-ref", "refs/heads/main", r.Base)
	contains(t, r.Fails(push(r, plan), fault.Conflict), "were not listed")
	if r.ReviewPlan(plan.ID).Publication.Total != 3 || site.Remote.Git("branch", "--list", "gate*") != "" {
		t.Error("the commit is not listed now, or was pushed")
	}

	site.Remote.Executable("hooks/pre-receive", "echo Sign the agreement first; exit 1")
	r.Check(push(r, plan))
	contains(t, r.ReviewPlan(plan.ID).PullRequest.Problem, "Sign the agreement")
	r.Check(os.Remove(site.Remote.Repo + "/hooks/pre-receive"))
	r.Check(push(r, plan))
	shown := r.ReviewPlan(plan.ID).PullRequest
	contains(t, shown.Link, "https://bitbucket.example/me/shop/pull-requests/new?")
	gatetest.Lacks(t, fmt.Sprint(shown), "hunter2", "agreement")

	site.Squash(plan.Branch)
	r.Git("branch", "-D", plan.Branch)
	later(r, plan, nothing)
	if merged := r.Delivers(plan, run.DeliveryMerged); !merged.Pull.NextLook.IsZero() || r.Git("for-each-ref", "refs/gate/pulls") != "" {
		t.Errorf("it is still followed: %+v", merged.Pull)
	}
}

func TestAStaleTrackingBranchHidesNoCommit(t *testing.T) {
	r := jobstest.New(t, "")
	site := withoutAPI(r)
	r.Git("switch", "-qc", "never-pushed")
	r.Git("update-ref", "refs/remotes/origin/deleted", r.Commit(files{"private": "1\n"}))
	plan := oneStep(r)
	contains(t, r.Fails(push(r, plan), fault.Conflict), "git fetch --prune origin")
	if site.Remote.Git("branch", "--list", "gate*") != "" {
		t.Error("it was pushed")
	}
	r.Git("update-ref", "-d", "refs/remotes/origin/deleted")
	if total := r.ReviewPlan(plan.ID).Publication.Total; total != 2 {
		t.Errorf("%d commits are listed", total)
	}
	r.Check(push(r, plan))
	site.Remote.Adds(plan.Branch, "a", "private")
}

func TestWhatTheUserHasPushedAndTakenOutStaysOut(t *testing.T) {
	r := jobstest.New(t, "")
	site, plan := withoutAPI(r), oneStep(r)
	r.Check(push(r, plan))
	pushAndTakeOut := func(kept string) {
		r.Git("switch", "-q", plan.Branch)
		withJunk := r.Commit(files{"junk": "1\n", kept: "1\n"})
		git(r, "rm -q junk", "commit -q --amend --no-edit", "switch -q main")
		r.Delivers(plan, run.DeliveryReady)
		r.Git("push", "-q", "origin", withJunk+":"+plan.Branch) // after Gate's last look
	}
	pushAndTakeOut("b")
	contains(t, r.Fails(push(r, plan), fault.Conflict), "would replace")
	waits(r, board.PullRequest)
	r.Check(push(r, plan))
	site.Remote.Adds(plan.Branch, "a", "b")

	pushAndTakeOut("c")
	site.Push(plan.Branch, files{"suggested": "1\n"})
	take(r, plan)
	r.Delivers(plan, run.DeliveryReady)
	r.Check(push(r, plan))
	site.Remote.Adds(plan.Branch, "a", "b", "c", "suggested")

	site.Remote.Git("branch", "-f", plan.Branch, plan.Branch+"^")
	if !look(r, plan).PullRequest.Unpushed {
		t.Error("the remote has lost a commit, and is said to have the branch")
	}
}

func TestARequestComesFromTheUsersFork(t *testing.T) {
	for name, at := range sites {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, "")
			site, plan := at(r.User), oneStep(r)
			site.AddFork(r.User)
			r.Check(push(r, plan))
			r.Check(push(r, plan))
			site.Fork.Adds(plan.Branch, "a")
			if shown := r.Status(plan).Pull; len(site.Requests(plan.Branch)) != 1 || shown.Problem+shown.Unseen != "" {
				t.Fatalf("the request is %+v", shown)
			}
			site.Remote.Git("fetch", "-q", site.Fork.Repo, plan.Branch+":"+plan.Branch)
			site.Squash(plan.Branch)
			contains(t, look(r, plan).Delivery.Reason, "main on origin has its work")
		})
	}
}

func TestAShorthandLeadsToItsSite(t *testing.T) {
	r := jobstest.New(t, "")
	git(r, "remote add origin gh:me/shop", "config url.https://github.example/.insteadOf gh:")
	if address, err := r.Project().Repo.RemoteAddress(t.Context(), "origin"); address != "https://github.example/me/shop" {
		t.Error(address, err)
	}
}

func TestAPushThatACrashCutShortIsFinishedOnce(t *testing.T) {
	r := jobstest.New(t, "")
	site, plan := withoutAPI(r), oneStep(r)
	pub, record := r.ReviewPlan(plan.ID).Publication, r.Status(plan).Record
	order := func(tx *state.Tx) error { return engine.OrderPush(tx, &record, pub.Target, pub.Order) }
	later(r, plan, order)
	r.Crash(engine.LookID(plan.ID))
	r.Reconcile()
	later(r, plan, nothing)
	r.WorkAll()

	theirs := site.Push(plan.Branch, files{"suggested": "1\n"})
	later(r, plan, order)
	r.WorkAll()
	if moves := site.Remote.Git("log", "-g", "--format=%H", plan.Branch); moves != theirs+"\n"+pub.Commit {
		t.Errorf("the remote's branch was at:\n%s", moves)
	}
	contains(t, waits(r, board.PullRequest), "Somebody has pushed")
}

func TestTheirCommitsAreTakenWhoeverHasRewrittenTheBranch(t *testing.T) {
	withoutJunk := func(u *gatetest.User, branch string) {
		u.Git("switch", "-q", branch)
		u.Git("rm", "-q", "a.junk")
		u.Git("commit", "-q", "--amend", "--no-edit")
		u.Git("switch", "-q", "--detach", "main")
	}
	for name, rewrite := range map[string]func(r *jobstest.Rig, site *mocksite.Site, branch string){
		"the user": func(r *jobstest.Rig, _ *mocksite.Site, branch string) { withoutJunk(r.User, branch) },
		"they": func(r *jobstest.Rig, site *mocksite.Site, branch string) {
			clone := r.In(r.TB.TempDir())
			clone.Git("clone", "-q", site.Remote.Repo, ".")
			withoutJunk(clone, branch)
			clone.Git("push", "-qf", "origin", branch)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, "")
			site := withoutAPI(r)
			r.Script(turns{"A": shell("echo 1 > a; echo oops > a.junk"), "B": shell("echo 1 > b")})
			plan := r.RunPlan(step("A", "a*", "test -s a"))
			r.Check(push(r, plan))
			r.AcceptAndRun(r.Amend(plan.ID, timeline.Amendment{Add: []timeline.Step{step("B", "b", "test -s b")}}))
			r.WorkAll()
			rewrite(r, site, plan.Branch)
			r.Delivers(plan, run.DeliveryReady)

			shown := r.ReviewPlan(plan.ID)
			theirs := site.Push(plan.Branch, files{"suggested": "1\n"})
			r.Fails(shown.OpenPullRequest(t.Context(), shown.PublicationDigest(), ""), fault.Conflict)
			site.Remote.Holds(theirs+":suggested", "1")
			take(r, plan)
			tip := r.Delivers(plan, run.DeliveryReady).Commit
			r.Check(push(r, plan))
			site.Remote.Adds(plan.Branch, "a", "b", "suggested")
			contains(t, site.Remote.Git("log", "--format=%H %an", plan.Branch), tip, "Colleague")
			waits(r)
		})
	}
}

func TestTheirConflictingCommitIsResolvedByAStep(t *testing.T) {
	r := jobstest.New(t, "")
	site, plan := withoutAPI(r), oneStep(r)
	r.Check(push(r, plan))
	site.Push(plan.Branch, files{"a": "theirs\n"})
	r.Script(turns{"B": shell("echo ours > a"), "finish": shell("echo both > a")})
	r.AcceptAndRun(r.Amend(plan.ID, timeline.Amendment{Add: []timeline.Step{step("B", "a", "test -s a")}}))
	contains(t, r.Delivers(plan, run.DeliveryReady).Reason, "others have pushed")
	take(r, plan)
	r.WorkAll()
	contains(t, r.Step("finish").Title, "commits of others")
	r.Approve("finish")
	r.Delivers(plan, run.DeliveryReady)
	r.Check(push(r, plan))
	site.Remote.Holds(plan.Branch+":a", "both")
}

func TestAPlanBecomesOneCommitThatSaysWhatWasDone(t *testing.T) {
	r := jobstest.New(t, "")
	r.ConfigureProject(`commit_message = "feat: {title}"`)
	r.Commit(files{".github/PULL_REQUEST_TEMPLATE.md": "## Summary\n\n## Checklist\n- [ ] I have read it\n"})
	withoutAPI(r)
	r.Script(turns{
		"A": {{Shell: "echo pear > fruit", Say: "Done. We sell apples.\nNote on fruit: It is a list."}, {Shell: "echo apple > fruit", Say: "Mended."}},
		"B": {{Shell: "echo banana > fruit", Say: "And bananas."}}, "finish": shell("echo apple >> fruit"),
	})
	plan := r.RunPlan(step("A", "fruit", "grep -q apple fruit"), step("B", "fruit", "grep -q banana fruit", "A"))
	before := r.Delivers(plan, run.DeliveryReady).Commit
	contains(t, r.Git("log", "-1", "--format=%B", r.Step("A").Commit), "feat: Step A\n\nWe sell apples.\n\nGate-Step: A\n")

	r.Check(r.ReviewPlan(plan.ID).Squash(t.Context(), before))
	r.Delivers(plan, run.DeliveryReady)
	message, review := r.Git("log", "--format=%B", "main.."+plan.Branch), r.ReviewPlan(plan.ID)
	contains(t, message, "feat: Change the cart total\n\n* feat: Step A\n\nWe sell apples.\n\n* feat: Step B\n\nAnd bananas.\n\nGate-Step")
	if s := review.Summary; s.Commits != 1 || len(s.Steps) != 3 || len(s.Others) > 0 || review.CanSquash() || r.Git("diff", before, plan.Branch) != "" {
		t.Errorf("the branch is %+v", s)
	}
	text := review.Publication.Text
	contains(t, text.Title+"\n"+text.Body, "feat: Change the cart total\n## Summary\n\n- **Step A**\n\n  We sell apples.", "- [ ] I have read it")
	gatetest.Lacks(t, message+text.Body, "feat: Make the whole", "Mended", "Note on")
}

func TestALookCopesWithItsSite(t *testing.T) {
	for name, at := range sites {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, "")
			site, plan := at(r.User), oneStep(r)
			r.Check(push(r, plan))
			head := r.Status(plan).Commit
			site.Change(plan.Branch, func(request *mocksite.Request) {
				request.Body, request.Conflicts = "Edited by a person.", true
				for id := 1000; id < 1100; id++ {
					request.Checks = append(request.Checks, mocksite.Check{ID: id, Name: "fine", Commit: head})
					request.Threads = append(request.Threads, &mocksite.Thread{
						ID: id, Path: "a", Line: 1, Resolved: true, Comments: []mocksite.Comment{{ID: id, Body: "Old"}},
					})
				}
			})
			r.Write(files{".env": "DB_PASSWORD=plum-orchard-4471\n"})
			site.Check(plan.Branch, "last", strings.Repeat("noise\n", 20_000)+"the cause is plum-orchard-4471")
			site.Comment(plan.Branch, "a", 1, "On the second page\u202e")
			seen := look(r, plan)
			items := seen.PullRequest.Waiting
			if len(items) != 2 || len(items[0].Check.Log) > pull.MaxTextBytes+10 {
				t.Fatalf("these wait: %+v, and %s", items, seen.PullRequest.Unseen)
			}
			contains(t, items[0].Check.Log+items[1].Thread.Comments[0].Body, "the cause", "second page<U+202E>")
			gatetest.Lacks(t, items[0].Check.Log, "plum-orchard")
			contains(t, waits(r, board.PullRequest), "conflicts with main on origin")
			contains(t, seen.Delivery.Reason, "fails a check on the site")

			site.Trouble(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			if offline := look(r, plan).PullRequest; offline.Unseen == "" || len(offline.Waiting) != 2 {
				t.Errorf("offline, the request is %+v", offline)
			}
			site.Trouble(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "1200")
				w.WriteHeader(http.StatusTooManyRequests)
			})
			limited, calls := look(r, plan).PullRequest, site.Trouble(nil)
			if look(r, plan); time.Until(limited.NextLook) < 19*time.Minute || site.Trouble(nil) != calls {
				t.Errorf("the limit is not kept: %s, until %v", limited.Unseen, limited.NextLook)
			}

			site.Change(plan.Branch, func(request *mocksite.Request) { request.Threads[100].Comments[0].Body = "Edited since" })
			later(r, plan, nothing)
			r.WorkAll()
			r.Fails(r.ReviewPlan(plan.ID).Address(t.Context(), []string{items[1].Token()}), fault.Conflict)

			r.Script(turns{"address": shell("echo 2 > a")})
			r.Check(r.ReviewPlan(plan.ID).Address(t.Context(), []string{items[0].Token()}))
			r.Delivers(plan, run.DeliveryReady)
			r.Check(push(r, plan))
			site.Change(plan.Branch, func(request *mocksite.Request) {
				contains(t, request.Body, "Edited by a person.")
				request.State = "closed"
			})
			look(r, plan)
			contains(t, waits(r, board.PullRequest), "closed without being merged")
		})
	}
}
