package branch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"gate/domain/fault"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/secret"
	"gate/domain/text"
	"gate/store/forge"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/project"
)

const (
	pushTimeout = 3 * time.Minute
	lookTimeout = time.Minute
	// maxLogs bounds the logs that one look reads. The next reads more.
	maxLogs      = 5
	maxFileBytes = 1 << 20
)

// A follower deals with a branch's remote and its site, while no other process may.
type follower struct {
	*Status
	env     []string             // of one of the project's clients, which has the user's logins
	masker  func() secret.Masker // is made only if needed, since it reads the project's files
	address forge.Address
	source  forge.Branch
	fetched bool
	found   bool // the site has shown the request
	// affordable is when the site's rate limit has room for another look.
	affordable time.Time
}

// Follow looks at a branch's pull request and its remote, if it has been pushed, and does what the human has ordered
// and a crash has cut short. What goes wrong out there is no error: it is in the request's record.
func Follow(ctx context.Context, p *project.Project, name string) error {
	pushed, err := state.Get(ctx, p.State, func(tx *state.Tx) (bool, error) {
		_, found, err := state.Pulls.Find(tx, name)
		return found, err
	})
	if pushed {
		_, err = follow(ctx, p, name, nil)
	}
	return err
}

// order stores a wish of the human's, and carries it out. It fails with CONFLICT if that is out of date.
func (s *Status) order(ctx context.Context, store func(*state.Tx) error) error {
	refusal, err := follow(context.WithoutCancel(ctx), s.p, s.Record.Name, store)
	if err == nil && fault.Is(refusal, fault.Conflict) {
		return refusal
	}
	return err
}

func follow(ctx context.Context, p *project.Project, name string, order func(*state.Tx) error) (refusal, err error) {
	// A second press waits for the first, and then finds its work done.
	unlock, err := p.Lock(ctx, fmt.Sprintf("pull-%.8x", sha256.Sum256([]byte(name))))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if order != nil {
		if err := p.State.Write(ctx, order); err != nil {
			return nil, err
		}
	}
	s, err := StatusOf(ctx, p, name)
	if err != nil || !s.followed() {
		return nil, err
	}
	f := &follower{Status: s, env: p.Environ(ctx, s.Plan.ID)}
	f.masker = sync.OnceValue(func() secret.Masker { return p.Scanner(f.env).Masker })
	missed := f.locate(ctx)
	if missed == nil {
		refusal, missed = f.visit(ctx)
	} else if f.Pull.Order != nil {
		refusal = missed
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // the orders stand
	}
	return refusal, f.end(ctx, f.masked(refusal), f.masked(missed))
}

func (s *Status) followed() bool { return !s.Pull.NextLook.IsZero() }

func (f *follower) locate(ctx context.Context) (err error) {
	if f.Pull.Remote == "" { // an earlier Gate pushed it
		if f.Pull.Remote, f.Pull.Base, err = f.p.Repo.RemoteFor(ctx, f.Base); err != nil {
			return err
		}
	}
	if f.source.Name = f.Record.Name; f.Pull.Fork != "" {
		if f.source.Fork, err = f.addressOf(ctx, f.Pull.Fork); err != nil {
			return err
		}
	}
	f.address, err = f.addressOf(ctx, f.Pull.Remote)
	return err
}

// visit returns why an order was not carried out, and why the look failed.
func (f *follower) visit(ctx context.Context) (refusal, missed error) {
	if order := f.Pull.Order; order != nil {
		bounded, cancel := context.WithTimeoutCause(ctx, pushTimeout, fault.New(fault.GitFailed,
			"the push took more than %v, perhaps waiting for a passphrase; push %s yourself", pushTimeout, f.Record.Name))
		defer cancel()
		refusal = f.push(bounded, *order)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lookTimeout,
		fault.New(fault.GitFailed, "%s did not answer in %v", f.Pull.Remote, lookTimeout))
	defer cancel()
	unread := f.atSite(func(site forge.Site) error { return f.read(ctx, site) })
	if f.address.Unnamed() && f.Pull.Request.URL == "" {
		unread = nil // it may be a site of another kind, for which git is enough
	}
	if slices.ContainsFunc(f.Pull.Addressed, func(a pull.Addressed) bool { return a.Reply != "" && !a.Answered }) {
		if refusal = cmp.Or(refusal, unread); unread == nil {
			refusal = cmp.Or(f.atSite(func(site forge.Site) error { return f.reply(ctx, site) }), refusal)
		}
	}
	// Git may ask for a key each time, so it is spared while the site says that nothing has moved.
	request := f.Pull.Request
	if unread == nil && request.State == pull.Open && request.Head == f.Pull.Tips.Head && f.hasCopies(ctx) ||
		f.fetched && request.State != pull.Merged {
		return refusal, unread
	}
	return refusal, cmp.Or(unread, f.fetch(ctx))
}

// end stores how the visit went, and when the next one is.
func (f *follower) end(ctx context.Context, refusal, missed error) error {
	name := f.Record.Name
	// A branch that was deleted here may have been merged there, which only a look that succeeds can tell.
	unsure := f.State == run.DeliveryEnded && missed != nil && !f.Record.Stopped
	// Git alone would never see a request end.
	awaited := f.Pull.Request.State == pull.Open && (f.found || missed != nil)
	over := f.Over() && !unsure && !awaited
	last := over || f.Pull.Pushed == ""
	err := f.p.State.Write(ctx, func(tx *state.Tx) error {
		return errors.Join(engine.EndOrders(tx, name, refusal), engine.EndLook(tx, name, last, f.affordable, missed))
	})
	if err != nil || !over {
		return err
	}
	return f.p.Repo.SetRefs(ctx, map[string]string{f.copy("head"): "", f.copy("base"): "", f.copy("request"): ""})
}

// masked keeps a token that git or a hook has printed out of the record.
func (f *follower) masked(err error) error {
	if err == nil {
		return nil
	}
	known := *fault.From(err)
	known.Problem = f.masker().Mask(known.Problem)
	return &known
}

// write runs a transaction, and keeps f's copy of the request's record current.
func (f *follower) write(ctx context.Context, change func(*state.Tx) error) error {
	// What has happened out there is recorded, even if the time is up.
	return f.p.State.Write(context.WithoutCancel(ctx), func(tx *state.Tx) (err error) {
		if err := change(tx); err != nil {
			return err
		}
		target := f.Pull.Target
		f.Pull, err = state.Pulls.Get(tx, f.Record.Name)
		f.Pull.Target = target
		return err
	})
}

// atSite does something at the remote's site, through the first program that succeeds. With none, it does nothing.
func (f *follower) atSite(do func(forge.Site) error) (first error) {
	if time.Now().Before(f.Pull.Limited) {
		limit := fault.From(fault.New(fault.GitFailed, "the site's rate limit is reached"))
		limit.RetryAt = f.Pull.Limited
		return limit
	}
	for _, program := range f.address.Programs(f.Pull.Request.URL) {
		site := f.address.Site(program, f.p.Root, f.env)
		err := do(site)
		if err == nil {
			f.affordable = site.Affordable()
			return nil
		}
		if limit := fault.From(err).RetryAt; !limit.IsZero() {
			f.Pull.Limited = limit
		}
		first = cmp.Or(first, err)
	}
	return first
}

// read records the request as the site has it. That may be one which a person has opened.
func (f *follower) read(ctx context.Context, site forge.Site) (err error) {
	request := f.Pull.Request
	if request.Number == 0 || request.State != pull.Open {
		if request, err = site.Find(ctx, f.source); err != nil || request.Number == 0 {
			return err
		}
	}
	if request, err = site.Read(ctx, request.Number); err != nil {
		return err
	}
	f.found = true
	request.Bound()
	f.addLogs(ctx, site, request.Checks)
	for i, thread := range request.Threads {
		if thread.Commit != "" {
			request.Threads[i].Code = f.codeOf(ctx, thread)
		}
	}
	return f.write(ctx, func(tx *state.Tx) error { return engine.SetRequest(tx, f.Record.Name, request, f.Over()) })
}

// addLogs reads each failed check's log once. One that the site no longer has, or has yet to store, is asked for again.
func (f *follower) addLogs(ctx context.Context, site forge.Site, checks []pull.Check) {
	asked := 0
	for i, check := range checks {
		j := slices.IndexFunc(f.Pull.Request.Checks, func(old pull.Check) bool {
			return old.ID == check.ID && old.State == check.State && old.LogAt == ""
		})
		switch {
		case check.LogAt == "":
		case j >= 0:
			checks[i] = f.Pull.Request.Checks[j]
		case asked < maxLogs:
			asked++
			if log, err := site.Log(ctx, check.LogAt); err == nil {
				// The site knows nothing of the secrets in the project's files.
				checks[i].Log, checks[i].LogAt = f.masker().Mask(log), ""
			}
		}
	}
}

// codeOf returns the lines of a thread whose site only names their commit.
func (f *follower) codeOf(ctx context.Context, thread pull.Thread) string {
	if old := f.Pull.Request.Thread(thread.ID); old != nil && old.Commit == thread.Commit && old.Code != "" {
		return old.Code
	}
	lines := strings.Split(string(text.Decode(f.p.Repo.ReadFile(ctx, thread.Commit, thread.Path, maxFileBytes))), "\n")
	if thread.Line < 1 || thread.Line > len(lines) {
		return ""
	}
	return pull.LastLines(strings.Join(lines[:thread.Line], "\n"))
}

func (f *follower) remote(name string) git.Remote {
	return git.Remote{Repo: f.p.Repo, Name: name, Env: f.env, Upstream: name != f.Pull.PushRemote()}
}

// copy names the ref under which Gate keeps one of the remote's.
func (f *follower) copy(name string) string { return git.CopyRefs + f.Plan.ID + "/" + name }

// hasCopies reports false in a repository that was cloned afresh.
func (f *follower) hasCopies(ctx context.Context) bool {
	existing, _ := f.p.Repo.Existing(ctx, []string{f.Pull.Tips.Head}) // fetching then says what is wrong
	return len(existing) > 0
}

// fetch records where the remote's branches are, and whether its base has the work.
func (f *follower) fetch(ctx context.Context) error {
	head, base, kept := "refs/heads/"+f.Record.Name, "refs/heads/"+f.Pull.Base, ""
	copies := map[string]map[string]string{f.Pull.Remote: {}, f.Pull.PushRemote(): {}} // by remote
	copies[f.Pull.PushRemote()][head], copies[f.Pull.Remote][base] = f.copy("head"), f.copy("base")
	if request := f.Pull.Request; request.State == pull.Merged {
		kept = forge.HeadRef(request)
		copies[f.Pull.Remote][kept] = f.copy("request")
	}
	there := map[string]string{}
	for name, refs := range copies {
		copied, err := f.remote(name).Copy(ctx, refs)
		if err != nil {
			return err
		}
		maps.Copy(there, copied)
	}
	tracking, err := f.p.Repo.FindBranch(ctx, f.Pull.Remote+"/"+f.Pull.Base)
	if err != nil {
		return err
	}
	before := f.Pull.Tips
	tips := pull.Tips{
		Head: there[head], Base: there[base], Last: cmp.Or(there[kept], there[head], before.Last), Tracking: tracking.Tip,
	}
	f.fetched = true
	return withStatus(ctx, f.p, f.Record.Name, func(b *locked, s *Status) error {
		s.Pull.Target, s.Pull.Tips, f.Status = f.Pull.Target, tips, s
		if err := errors.Join(s.findTheirs(ctx), s.noteMergedThere(ctx, b)); err != nil {
			return err
		}
		waits := s.Theirs != "" && !s.Over()
		return f.write(ctx, func(tx *state.Tx) error { return engine.SetTips(tx, b.Name, tips, waits) })
	})
}
