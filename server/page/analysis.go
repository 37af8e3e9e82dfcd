package page

import (
	"context"
	"slices"
	"sync"
	"time"

	"gate/domain/graph"
	"gate/domain/source"
	"gate/tools/grounding"
	"gate/tools/project"
)

const (
	// analysisPatience is how long a page waits for memory, which may have to index the commit first.
	analysisPatience = 120 * time.Millisecond
	keptAnalyses     = 8
	impactRows       = 25
)

// An analysis is what memory knows of a change. It is worked out once, since its commits never change.
type analysis struct {
	subject
	done chan struct{}

	decls  map[string][]source.Decl
	Impact *graph.Impact
	err    error
}

// A subject is a commit, with the base of its impact if that is wanted.
type subject struct{ projectID, base, commit string }

// analyses holds the latest, and those that are being worked out.
type analyses struct {
	mu     sync.Mutex
	latest []*analysis
}

// ask has an analysis of the files of a comparison worked out, unless it has been.
// The function that it returns waits a little, and gives nil if that is not enough.
func (all *analyses) ask(ctx context.Context, p *project.Project, base string, c *comparison) (await func() *analysis) {
	all.mu.Lock()
	defer all.mu.Unlock()
	wanted := subject{p.ID, base, c.To}
	if !slices.ContainsFunc(all.latest, func(a *analysis) bool { return a.subject == wanted }) {
		fresh := &analysis{subject: wanted, done: make(chan struct{})}
		all.latest = append(all.latest[max(0, len(all.latest)+1-keptAnalyses):], fresh)
		go fresh.compute(context.WithoutCancel(ctx), p, c.paths())
	}
	a := all.latest[slices.IndexFunc(all.latest, func(a *analysis) bool { return a.subject == wanted })]
	timeUp := time.After(analysisPatience)
	return func() *analysis {
		select {
		case <-a.done:
		case <-timeUp:
		}
		return all.take(a)
	}
}

// take returns an analysis if it is done. One that has failed is forgotten, so that the next look tries again.
func (all *analyses) take(a *analysis) *analysis {
	select {
	case <-a.done:
	default:
		return nil
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.latest = slices.DeleteFunc(all.latest, func(other *analysis) bool { return other == a && a.err != nil })
	return a
}

func (a *analysis) compute(ctx context.Context, p *project.Project, paths []string) {
	defer close(a.done)
	if a.decls, a.err = grounding.Declarations(ctx, p, a.commit, paths); a.err != nil || a.base == "" {
		return
	}
	impact, err := grounding.ImpactBetween(ctx, p, a.base, a.commit, impactRows)
	if a.err = err; err == nil {
		a.Impact = &impact
	}
}

// declarations returns none while memory is at work.
func (a *analysis) declarations(path string) []source.Decl {
	if a == nil {
		return nil
	}
	return a.decls[path]
}
