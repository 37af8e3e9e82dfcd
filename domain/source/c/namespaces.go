//go:build cgo

package c

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// Macros that open, close or use namespaces are the only ones that are expanded, since names depend on them.
// A definition is kept as steps, with semicolons between them. Each is "}", the name of another macro, or
// "namespace a", which may follow "inline" or "using". $0 is the first argument.
// A file's prelude has a line NAME=steps, or NAME()=steps, for each such macro that it may use.

const (
	// opSteps is the type of a macro whose body is the steps in Name.
	opSteps source.Op = 255 - iota
	// opLeading is a Name in capitals that starts a statement somewhere in the file.
	opLeading
)

// maxNestedMacros bounds the macros that one expansion looks up, and maxGrowth the bytes that a file gains by all.
const (
	maxNestedMacros = 16
	maxGrowth       = 1 << 20
)

// stepsOf returns the steps of a macro's body, or "" if it holds anything else.
func stepsOf(body tokens, params []string) string {
	var steps []string
	for i := 0; i < len(body); i++ {
		switch token := body[i]; {
		case token.Is(";"):
		case token.Is("}"), isCapitals(token) && !body.at(i+1).Is("("):
			steps = append(steps, string(token))
		case (isCapitals(token) || token.Is("_Pragma __pragma")) && body.at(i+1).Is("("):
			i = body.afterArguments(i+1) - 1
		case token.Is("namespace"), token.Is("inline using") && body.at(i+1).Is("namespace"):
			step := "namespace "
			if !token.Is("namespace") {
				step, i = string(token)+" "+step, i+1
			}
			name, end := body.namespaceName(i+1, params)
			if !token.Is("using") && !body.at(end).Is("{") {
				return ""
			}
			steps, i = append(steps, step+name), end
		default:
			return ""
		}
	}
	return strings.Join(steps, ";")
}

// namespaceName reads the name at i, and finds the brace or semicolon after it and its attributes.
// A name that is computed has no end.
func (t tokens) namespaceName(i int, params []string) (name string, end int) {
	for ; t.at(i).Is(":") || isName(t.at(i)) && (name == "" || t.at(i-1).Is(":")); i++ {
		if position := slices.Index(params, string(t[i])); position >= 0 {
			name += "$" + strconv.Itoa(position)
		} else {
			name += string(t[i])
		}
	}
	if t.at(i).Is("# (") && !isConfigured(name) {
		return name, len(t)
	}
	for i < len(t) && !t[i].Is("{ ;") {
		i++
	}
	return name, i
}

// isConfigured reports whether the name of a namespace looks like a macro, whose value is up to the build.
func isConfigured(name string) bool { return isCapitals([]byte(name)) && strings.Contains(name, "_") }

// leadingNames returns an opLeading for each name that may be a macro with steps.
func leadingNames(content []byte) (names []source.Expr) {
	seen, leads := map[string]bool{}, true
	for _, token := range nominal.Tokens(content) {
		capitals := isCapitals(token)
		if leads && capitals && !seen[string(token)] {
			seen[string(token)] = true
			names = append(names, source.Expr{Op: opLeading, Name: string(token)})
		}
		leads = capitals || strings.IndexByte("#;{})", token[0]) >= 0
	}
	return names
}

// prelude lists the macros with steps that a file uses or defines.
func prelude(l *source.Linker) string {
	k := &linker{Resolver: &nominal.Resolver{Linker: l}, units: map[*source.File]map[*source.File]bool{}}
	lines := map[string]bool{}
	add := func(name string) {
		budget := maxNestedMacros
		if steps, callable := k.steps(name, &budget); len(steps) > 0 {
			if callable {
				name += "()"
			}
			lines[name+"="+strings.Join(steps, ";")] = true
		}
	}
	for _, e := range l.Self.Exprs {
		if e.Op == opLeading {
			add(e.Name)
		}
	}
	for _, d := range l.Self.Decls {
		if written := l.Self.Exprs[d.Type]; written.Op == opSteps && strings.Contains(written.Name, "namespace ") {
			add(d.Name)
		}
	}
	all := strings.Join(slices.Sorted(maps.Keys(lines)), "\n")
	if !strings.Contains(all, "namespace ") { // the braces close something else
		return ""
	}
	return all
}

// steps returns those of a macro and of the macros within it. It has none unless its definitions agree:
// where one configuration has no namespace, code must work without it.
func (k *linker) steps(name string, budget *int) (steps []string, callable bool) {
	written := func(s source.Symbol) source.Expr { return s.File.Exprs[s.Type] }
	all := k.Lookup(programScope, name)
	if *budget--; *budget < 0 || len(all) > maxDeclarations ||
		!slices.ContainsFunc(all, func(s source.Symbol) bool { return written(s).Op == opSteps }) {
		return nil, false
	}
	all = nominal.Keep(all, func(s source.Symbol) bool { return s.Kind == source.Macro })
	all = nominal.Prefer(all, func(s source.Symbol) bool { return k.unit(k.Self)[s.File] })
	if slices.ContainsFunc(all, func(s source.Symbol) bool { return written(s).Op != opSteps || written(s) != written(all[0]) }) {
		return nil, false
	}
	for step := range strings.SplitSeq(written(all[0]).Name, ";") {
		if step == "}" || strings.Contains(step, " ") {
			steps = append(steps, step)
		} else if inner, takesArguments := k.steps(step, budget); !takesArguments {
			steps = append(steps, inner...)
		}
	}
	return steps, all[0].Flags.Has(nominal.Callable)
}

// expansions holds the steps of a prelude's macros, by NAME or NAME().
type expansions map[string][]string

func readPrelude(prelude string) expansions {
	macros := expansions{}
	for line := range strings.SplitSeq(prelude, "\n") {
		if name, steps, ok := strings.Cut(line, "="); ok {
			macros[name] = strings.Split(steps, ";")
		}
	}
	return macros
}

// at returns the steps and the arguments of the macro at i, if there is one, and where it ends.
func (e expansions) at(t tokens, i int) (steps []string, args []tokens, end int) {
	if !isCapitals(t[i]) {
		return nil, nil, i + 1
	}
	if steps, ok := e[string(t[i])+"()"]; ok {
		if end := t.afterArguments(i + 1); end > i+1 {
			return steps, t[i+2 : end-1].split(','), end
		}
	}
	return e[string(t[i])], nil, i + 1
}

// expand replaces the macros in content, and mentions them. Every line stays where it was.
// If they leave a namespace open, what closes it is not known, and nothing is replaced.
func (e expansions) expand(content []byte) (out []byte, mentions []nominal.Mention) {
	if len(e) == 0 {
		return content, nil
	}
	var r rewriter
	r.tokenise(content)
	offset := func(i int) int { return cap(content) - cap(r.tokens[i]) }
	var open braces
	done := 0
	for i := 0; i < len(r.tokens); i++ {
		steps, args, end := e.at(r.tokens, i)
		if len(steps) == 0 || !open.follow(steps) {
			open.read(r.tokens, i)
			continue
		}
		out = append(out, content[done:offset(i)]...)
		for _, step := range steps {
			if out = append(out, spell(step, args)...); len(out) > len(content)+maxGrowth {
				return content, nil
			}
		}
		done = offset(end-1) + len(r.tokens[end-1])
		out = append(out, bytes.Repeat([]byte("\n"), int(r.lines[end-1]-r.lines[i]))...)
		for j := i; j < end; j++ {
			if isCapitals(r.tokens[j]) {
				mentions = append(mentions, nominal.Mention{Name: string(r.tokens[j]), Line: r.lines[j]})
			}
		}
		i = end - 1
	}
	if slices.Contains(open, expandedBrace) {
		return content, nil
	}
	return append(out, content[done:]...), mentions
}

// spell returns the code of a step. A namespace that the build names adds nothing to the names in it.
func spell(step string, args []tokens) string {
	for i, arg := range slices.Backward(args) {
		var text []byte
		for _, token := range arg {
			text = append(text, token...)
		}
		step = strings.ReplaceAll(step, "$"+strconv.Itoa(i), strings.ReplaceAll(string(text), "\n", " "))
	}
	switch _, name, _ := strings.Cut(step, "namespace "); {
	case step == "}":
		return "} "
	case strings.HasPrefix(step, "using "):
		return step + "; "
	case isConfigured(name):
		return `extern "C++" { `
	}
	return step + " { "
}

// braces are those that are open, the innermost last.
type braces []brace

type brace uint8

const (
	otherBrace brace = iota
	namespaceBrace
	expandedBrace
)

// read takes in the token at i.
func (b *braces) read(t tokens, i int) {
	switch {
	case t[i].Is("{") && (t.at(i-1).Is("namespace") || t.at(i-2).Is("namespace")):
		*b = append(*b, namespaceBrace)
	case t[i].Is("{"):
		*b = append(*b, otherBrace)
	case t[i].Is("}"):
		*b = (*b)[:max(0, len(*b)-1)]
	}
}

// follow takes in the steps of a macro, unless they would close what is no namespace.
func (b *braces) follow(steps []string) bool {
	kept, added := len(*b), 0
	for _, step := range steps {
		switch {
		case strings.HasPrefix(step, "using "):
		case step != "}":
			added++
		case added > 0:
			added--
		case kept == 0 || (*b)[kept-1] == otherBrace:
			return false
		default:
			kept--
		}
	}
	*b = append((*b)[:kept], slices.Repeat(braces{expandedBrace}, added)...)
	return true
}
