//go:build cgo

package c

import (
	"bytes"
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
	"gate/domain/text"
)

func (w *walker) conditional(n syntax.Node) {
	outer, absent, onRequest := w.onPlatform, w.absent, w.onRequest
	w.onPlatform = outer || testsPlatform(n)
	if n.Has("#ifndef") {
		w.absent = append(w.absent, n.Field("name").Text())
	}
	for _, match := range notDefined().FindAllSubmatch(n.Field("condition").Bytes(), maxLookahead) {
		w.absent = append(w.absent, string(match[1]))
	}
	if isGuard(n) {
		w.WalkExcept(n, n.Field("name"))
	} else {
		w.onRequest = onRequest || requiredMacro(n) != ""
		w.WalkExcept(n, n.Field("alternative"))
		w.onRequest = onRequest || n.Has("#ifndef")
		w.Visit(n.Field("alternative"))
	}
	w.onPlatform, w.absent, w.onRequest = outer, absent, onRequest
}

// isGuard reports whether n is an include guard: an #ifndef that defines its name, and holds the rest of the file.
// One that holds only the definition gives a default, and so uses what another file may have defined.
func isGuard(n syntax.Node) bool {
	define := n.Child("preproc_def")
	return n.Has("#ifndef") && define.Field("name").Text() == n.Field("name").Text() &&
		!n.Parent().Parent().Exists() && nominal.Last(n) != define && nominal.Last(n.Parent()) == n &&
		!n.Field("alternative").Exists()
}

var notDefined = text.Pattern(`!\s*defined[\s(]+(\w+)`)

// testsPlatform reports whether n is an #if without #else that asks for a macro of a compiler, such as __MVS__ or _WIN32.
func testsPlatform(n syntax.Node) bool {
	name := requiredMacro(n)
	return strings.HasPrefix(name, "_") && name != "__cplusplus" && !n.Field("alternative").Exists()
}

// requiredMacro returns the one whose definition is all that an #if asks for, or "".
func requiredMacro(n syntax.Node) string {
	if condition := n.Field("condition"); condition.Kind() == "preproc_defined" {
		return condition.First().Text()
	} else if n.Has("#ifdef") {
		return n.Field("name").Text()
	}
	return ""
}

var continuations = strings.NewReplacer("\\\r\n", "   ", "\\\n", "  ") // offsets stay

// macro declares a macro, which belongs to no namespace, and finds the names in its body.
func (w *walker) macro(n syntax.Node) {
	defer w.Leave(w.Enter())
	w.Owner, w.Local = "", false
	name := n.Field("name").Text()
	define := w.Open(n, name, source.Macro, nominal.When(n.Has("preproc_params"), nominal.Callable)|nominal.When(w.isFallback(name), fallback))
	var params []string
	for p := range n.Field("parameters").Children() {
		w.Bind(p, 0)
		params = append(params, p.Text())
	}
	body, lines := bodyOf(n.Field("value"))
	for i, word := range body {
		use := func(e source.ExprID) { w.Use(w.From, e, lines[i]) }
		earlier, before, token := body.at(i-2), body.at(i-1), body.at(i+1)
		_, local := w.Bound(nominal.AsAny, string(word))
		switch {
		case !isName(word) || local || before.Is("# namespace") || token.Is("#"):
		case before.Is(".") || before.Is(">") && earlier.Is("-") || before.Is(":") && earlier.Is(":"):
			use(w.Dot(nominal.AsAny, 0, string(word))) // what it is a member of depends on where the macro is used
		case before.Is("struct union enum"):
			use(w.Free(nominal.AsType, string(word)))
		case (isName(before) || before.Is(typeWords)) && (token == nil || token.Is("= ;")):
			w.BindAs(nominal.AsValue, string(word), 0)
		default:
			use(w.Free(nominal.AsAny, string(word)))
		}
	}
	if text := n.Field("value").Bytes(); bytes.Contains(text, []byte("##")) {
		w.countPasted(n, text)
	}
	if len(body) <= maxArguments {
		typ := w.result(body)
		if steps := stepsOf(body, params); steps != "" && typ == 0 {
			typ = w.Expr(source.Expr{Op: opSteps, Name: steps})
		}
		define(nominal.Signature{Type: typ})
		w.openNamespaces(n, body, w.expanded[name] != nil || w.expanded[name+"()"] != nil)
	}
}

// bodyOf returns the tokens of a macro's value, and the line of each.
func bodyOf(value syntax.Node) (body tokens, lines []int32) {
	// On one line and after a sign, a # starts no directive.
	written, line, last := ";"+value.Text(), value.Line(), 0
	for at, token := range nominal.Tokens([]byte(continuations.Replace(written))) {
		line, last = line+int32(strings.Count(written[last:at], "\n")), at
		body, lines = append(body, token), append(lines, line)
	}
	return body[1:], lines[1:]
}

func (w *walker) isFallback(macro string) bool {
	return standardMacros()[macro] && slices.ContainsFunc(w.absent, func(name string) bool { return standardMacros()[name] })
}

// result returns the value of a macro whose body ends in one call or cast.
func (w *walker) result(body tokens) source.ExprID {
	if parts := body.split('='); len(parts) == 2 {
		body = parts[1]
	}
	for len(body) > 0 && body.afterArguments(0) == len(body) {
		body = body[1 : len(body)-1]
	}
	if end := body.afterArguments(0); end > 0 { // (T *)(p)
		typ := slices.DeleteFunc(slices.Clone(body[1:end-1]), func(t nominal.Token) bool { return t.Is("struct union const") })
		if len(typ) != 2 || !typ[1].Is("*") || body.afterArguments(end) != len(body) {
			return 0
		}
		return w.Builtin(pointer, w.spelled(nominal.AsType, typ[:1]))
	}
	open := slices.IndexFunc(body, func(t nominal.Token) bool { return t.Is("(") })
	if open < 0 || body.afterArguments(open) != len(body) {
		return 0
	}
	callee := w.spelled(nominal.AsAny, body[:open])
	if callee == 0 {
		return 0
	}
	return w.Expr(source.Expr{Op: source.OpCall, X: callee, Y: w.List(make([]source.ExprID, len(body[open+1:len(body)-1].split(',')))...)})
}

// spelled returns the name that some tokens are, which may be qualified, or else zero.
func (w *walker) spelled(role nominal.Role, name tokens) (path source.ExprID) {
	if name.isScope(0) {
		path, name = w.Namespace(""), name[2:]
	}
	for i := 0; i < len(name); i += 3 {
		part, partRole := string(name[i]), nominal.AsType
		if i == len(name)-1 {
			partRole = role
		} else if !name.isScope(i + 1) {
			return 0
		}
		switch _, isParameter := w.Bound(nominal.AsAny, part); {
		case isParameter || !isName(name[i]):
			return 0
		case path == 0:
			path = w.Free(partRole, part)
		default:
			path = w.Dot(partRole, path, part)
		}
	}
	return path
}

// openNamespaces declares those that a macro leaves open. Unless an expansion names them,
// what is written after the macro seems to be global, so each is given all that is.
func (w *walker) openNamespaces(macro syntax.Node, body tokens, isExpanded bool) {
	for i, token := range body {
		name := body.at(i + 1)
		if !token.Is("namespace") || body.at(i-1).Is("inline") || !isName(name) || name.Is("std") || !body.at(i+2).Is("{") || body.afterPair(i+2, '{', '}') > i+2 {
			continue
		}
		w.Open(macro, opened, source.Type, source.Hidden|using)(nominal.Signature{Type: w.Namespace(string(name))})
		if isExpanded && !isConfigured(string(name)) {
			continue
		}
		w.Open(macro, string(name), source.Module, source.Hidden)
		w.Open(macro, nominal.Join(string(name), directive), source.Type, source.Hidden|using)(nominal.Signature{Type: w.Namespace("")})
	}
}

var pasted = text.Pattern(`\w+(\s*##\s*\w+)+`)

// countPasted counts the names that a macro makes of a parameter and some letters: do_##n is "do_…".
func (w *walker) countPasted(macro syntax.Node, body []byte) {
	isParameter := func(part string) bool {
		_, bound := w.Bound(nominal.AsAny, part)
		return bound || part == "__VA_ARGS__"
	}
	for _, match := range pasted().FindAll(body, -1) {
		parts := strings.Fields(strings.ReplaceAll(string(match), "##", " "))
		name := strings.Join(parts, "")
		if first := slices.IndexFunc(parts, isParameter); first >= 0 {
			end := len(parts)
			for !isParameter(parts[end-1]) {
				end--
			}
			name = strings.Join(parts[:first], "") + source.Wildcard + strings.Join(parts[end:], "")
		}
		if len(strings.Trim(name, "_"+source.Wildcard)) > 1 { // less would fit too many names
			w.Count(macro, name)
		}
	}
}
