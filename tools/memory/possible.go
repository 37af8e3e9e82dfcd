package memory

import (
	"context"
	"fmt"
	"slices"

	"gate/domain/graph"
)

// addPossible quotes the lines that may mean a node, beside those that surely do, and notes why.
func (found *foundReferences) addPossible(
	ctx context.Context, q quoter, n graph.Node, certain []graph.Site, limit int,
) error {
	g := q.Graph()
	possible := g.PossibleSites(n)
	unread, err := g.Unread(q.Text(ctx), n)
	var mentions []graph.Site
	if err == nil && len(certain) == 0 { // it must not pass for unused
		mentions, err = g.Mentions(q.Text(ctx), n)
	}
	if err != nil {
		return err
	}
	listed, isCut := map[graph.Site]bool{}, false
	for _, site := range certain {
		listed[site] = true
	}
	for _, maybe := range []struct {
		sites []graph.Site
		why   string
	}{
		{possible.Dispatched, "use a method that it implements"},
		{possible.Unresolved, "use the same name, and could not be resolved"},
		{possible.Narrowed, "use a method that overrides it"},
		{possible.Members, "define its members in another file"},
		{unread, "name it in a file with syntax errors"},
		{mentions, "name it where uses are not resolved"},
	} {
		sites := slices.DeleteFunc(maybe.sites, func(site graph.Site) bool { return listed[site] })
		for _, site := range sites {
			listed[site] = true
		}
		quotes, total, err := q.quote(ctx, eachFileFirst(sites), 0, limit)
		if err != nil {
			return err
		} else if total == 0 {
			continue
		}
		slices.SortFunc(quotes, func(a, b quote) int { return a.Compare(b.Site) })
		found.possible, isCut = append(found.possible, quotes...), isCut || len(quotes) < total
		found.notes = append(found.notes, fmt.Sprintf("Possible: %d of %d lines that %s.", len(quotes), total, maybe.why))
	}
	if isCut && limit == fewPossible {
		found.notes = append(found.notes,
			fmt.Sprintf("For more of them, give memory_references a limit above %d.", shortList))
	}
	return nil
}

// eachFileFirst moves the first site of each file to the front, so that a few lines name as many files as they can.
func eachFileFirst(sites []graph.Site) []graph.Site {
	var first, others []graph.Site
	for i, site := range sites {
		if i == 0 || site.Path != sites[i-1].Path {
			first = append(first, site)
		} else {
			others = append(others, site)
		}
	}
	return append(first, others...)
}
