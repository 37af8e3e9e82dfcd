package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/source"
	"gate/domain/text"
)

const maxCandidates = 15

// Resolve returns the one node that a query means: an id, the end of a path, or
// a symbol's name with any of its owners. It never settles for a near match: an
// unknown or ambiguous query fails, with candidates.
func (g *Graph) Resolve(query string) (Node, error) {
	query = strings.TrimSpace(query)
	if n, ok := g.Node(query); ok {
		return n, nil
	}
	clean := strings.TrimPrefix(strings.NewReplacer(`\`, "/", "::", ".").Replace(query), "./")
	clean = strings.TrimSuffix(clean, "()")
	if n, ok := g.Node(clean); ok {
		return n, nil
	}
	// A bare word may be a symbol's name as well as a directory's.
	if n, ok := g.Node(clean + "/"); ok && (strings.Contains(clean, "/") || clean == ".") {
		return n, nil
	}
	shown := text.Head(text.Line(query), 200)
	found := g.named(clean, same)
	if len(found) == 0 {
		found = g.inModule(clean)
	}
	if len(found) == 0 {
		found = g.asCode(query)
	}
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		if near := g.near(clean); len(near) > 0 {
			return Node{}, fault.New(fault.NotFound, "no node is named %q; if you mean one of these, pass its id: %s", shown, g.list(near))
		}
		return Node{}, fault.New(fault.NotFound, "no node is named %q; look for it with memory_search, and see what was skipped in memory_status", shown)
	default:
		return Node{}, fault.New(fault.Ambiguous, "%d nodes are named %q; pass the id of one: %s", len(found), shown, g.list(found))
	}
}

func same(a, b string) bool { return a == b }

// inModule reads a query as code would write it: "cart.Total" is Total in the
// directory cart, or in a file of that name.
func (g *Graph) inModule(query string) (found []Node) {
	for dot := strings.LastIndexByte(query, '.'); dot > 0 && len(found) == 0 && strings.Count(query[dot:], ".") <= 3; dot = strings.LastIndexByte(query[:dot], '.') {
		module, name := "/"+strings.ReplaceAll(query[:dot], ".", "/"), query[dot+1:]
		for i, file := range g.files {
			full := "/" + file.Path
			if strings.HasSuffix(path.Dir(full), module) || strings.HasSuffix(strings.TrimSuffix(full, path.Ext(full)), module) {
				if decl, ok := g.outline(int32(i)).byName[name]; ok {
					found = append(found, Node{int32(i), decl})
				}
			}
		}
	}
	return found
}

// A packager is a [Source] that knows the package or namespace that a file declares.
type packager interface{ Package(file int) string }

// dotted rewrites App\Cart::total, Cart#total, Cart->total and (*Cart).Total.
var dotted = strings.NewReplacer(`\`, ".", "::", ".", "#", ".", "->", ".", "(*", "", "(", "", ")", "")

// asCode reads a name with a language's own separators, and after any package or namespace that its file declares.
func (g *Graph) asCode(query string) []Node {
	query = strings.TrimPrefix(dotted.Replace(query), ".")
	_, name := source.SplitName(query)
	return slices.DeleteFunc(g.named("#"+name, same), func(n Node) bool {
		full := "." + g.decl(n).Name
		if p, ok := g.source.(packager); ok && strings.HasSuffix(query, full) {
			full = "." + dotted.Replace(p.Package(int(n.file))) + full
		}
		return !strings.HasSuffix(full, "."+query) && !strings.HasSuffix(g.usualName(n), "."+query)
	})
}

// usualName returns a dot and a symbol's name, without the owners that code leaves out, such as inline namespaces.
func (g *Graph) usualName(n Node) (name string) {
	decls := g.source.Decls(int(n.file))
	for rest := g.decl(n).Name; rest != ""; {
		owner, last := source.SplitName(rest)
		if !slices.ContainsFunc(decls, func(d source.Decl) bool {
			return d.Kind == source.Module && d.Flags.Has(source.Implicit) && d.Name == rest
		}) {
			name = "." + last + name
		}
		rest = owner
	}
	return name
}

// list names nodes, production code first.
func (g *Graph) list(nodes []Node) string {
	var production, tests []string
	for _, n := range nodes {
		if IsTest(g.Path(n)) {
			tests = append(tests, g.ID(n))
		} else {
			production = append(production, g.ID(n))
		}
	}
	return text.List(append(production, tests...), maxCandidates)
}

// named returns the nodes whose path or name ends in the query, by the given equality.
func (g *Graph) named(query string, equal func(a, b string) bool) (found []Node) {
	endsIn := func(s, end string, separator byte) bool {
		cut := len(s) - len(end)
		return cut >= 0 && (cut == 0 || s[cut-1] == separator) && equal(s[cut:], end)
	}
	place, name, placed := strings.Cut(query, "#")
	if !placed {
		name = query
		for i, dir := range g.dirs {
			if endsIn(dir, strings.TrimSuffix(query, "/")+"/", '/') {
				found = append(found, Node{noFile, source.DeclID(i)})
			}
		}
	}
	_, last := source.SplitName(name)
	mayDeclare := g.source.MayDeclare(last)
	for i, file := range g.files {
		if !placed && endsIn(file.Path, query, '/') {
			found = append(found, fileNode(int32(i)))
		}
		if !mayDeclare(i) {
			continue
		}
		if placed && place != "" && !endsIn(file.Path, place, '/') && !endsIn(parentDir(file.Path), strings.TrimSuffix(place, "/")+"/", '/') {
			continue
		}
		decls := g.source.Decls(i)
		for d := range decls {
			if endsIn(decls[d].Name, name, '.') && g.nodeOf(int32(i), source.DeclID(d)).decl == source.DeclID(d) {
				found = append(found, Node{int32(i), source.DeclID(d)})
			}
		}
	}
	return found
}

// near returns what a query that names nothing may have been meant as.
func (g *Graph) near(query string) []Node {
	last := query[strings.LastIndexAny(query, "#/")+1:]
	_, member := source.SplitName(last)
	for _, part := range slices.Compact([]string{query, last, member}) {
		if found := g.named(part, strings.EqualFold); len(found) > 0 && part != "" {
			return found
		}
	}
	var names, files []string
	for i, file := range g.files {
		files = append(files, path.Base(file.Path))
		for _, d := range g.source.Decls(i) {
			if _, name := source.SplitName(d.Name); len(name) >= len(member)-2 && len(name) <= len(member)+2 {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	var file string
	if member != last {
		file = text.Nearest(last, files)
	}
	if nearest := cmp.Or(file, text.Nearest(member, slices.Compact(names))); nearest != "" {
		return g.named(nearest, strings.EqualFold)
	}
	return nil
}
