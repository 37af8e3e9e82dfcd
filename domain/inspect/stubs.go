package inspect

import (
	"fmt"
	"slices"
	"strings"

	"gate/domain/text"
)

var (
	// givesUp matches a statement that ends a function, and notImplemented its reason in a stub.
	givesUp        = text.Pattern(`^(raise|throw|panic|return|fail|error|abort|assert|Err)\b`)
	notImplemented = text.Pattern(`NotImplemented(Error|Exception)\b|\b[Ee]rr(NotImplemented|Unimplemented)\b|` +
		"[\"'`]((?i:[^\"'`]*\\b(not (yet )?implemented|unimplemented|implement me)|todo[\"'`])|TODO\\b|FIXME\\b)")
	placeholder = text.Pattern(`^(todo!|unimplemented!|TODO\()`)
	// trivial matches a statement that does no work, which makes a stub if a comment puts the work off.
	trivial = text.Pattern(
		`^(pass|\.\.\.|(return)?(,?(None|nil|null|undefined|0|(?i:false|true)|""|''|\[\]|\{\}))*);?$`)
	putOff = text.Pattern(`\b(TODO|FIXME)\b|(?i:\b(not (yet )?implemented|implement (me|this|later))\b)`)

	// meant matches, in a function or its class, a sign that it is to do nothing, here or anywhere.
	meant = text.Pattern(`(?i:abstract|overload|subclass|overrid(e|den) (this|in|by|me)|\b(un)?support(s|ed)?\b|` +
		`deprecated|no.?op\b|nothing|mock|fake|dummy)|\b(ABC|ABCMeta|Protocol|Interface)\b`)
	baseName = text.Pattern(`^_?Base|(Base|Mixin|Interface)$|(?i:implemented)`)
)

// stubs finds the functions of the product whose whole body has become a stand-in for the work.
func (r *reader) stubs() []finding {
	found := r.added(func(o *outline) (found []finding) {
		// One platform's variant of a function may rightly have nothing to do.
		if r.IsTest(o.path) || strings.Contains(o.text, "//go:build ") {
			return nil
		}
		for _, f := range o.functions {
			if !f.inTests && o.isStub(f) {
				found = append(found, finding{
					path: o.path, line: f.line, name: f.qualifiedName(), shape: squeezed(f.body), function: f, in: o,
					message: fmt.Sprintf("The whole body of %s is a stub.", text.Head(f.qualifiedName(), 200)),
				})
			}
		}
		return found
	})
	return slices.DeleteFunc(found, func(f finding) bool {
		return f.in.raisesForAbstract && f.function.class.name != "" && r.hasHeirs(f.path, f.function.class.name)
	})
}

func (o *outline) isStub(f *function) bool {
	if f.statements > 1 || f.byCall {
		return false
	}
	// A function in Python cannot be empty, so one that is to come is written so. A method may be a hook.
	passes := (f.first == "pass" || f.first == "...") && f.class.name == "" && !f.nested && !f.decorated
	stands := passes || placeholder().MatchString(f.first) ||
		givesUp().MatchString(f.first) && notImplemented().MatchString(f.first) ||
		trivial().MatchString(squeezed(f.first)) && putOff().MatchString(o.proseOf(f))
	return stands && !meant().MatchString(f.class.head+f.class.name+f.head+f.body) &&
		!baseName().MatchString(f.class.name) && !baseName().MatchString(f.name)
}

var derives = text.Pattern(`\bclass\b.*(\(|<|\bextends\b)|\b(include|use) `)

// hasHeirs reports whether the product derives from a class, whose methods may then be left to others.
func (r *reader) hasHeirs(file, class string) bool {
	isProduct := func(other string) bool { return related(file, other) && !r.IsTest(other) }
	for _, content := range r.files(isProduct) {
		if slices.ContainsFunc(text.WordIndexes(content, class), func(at int) bool {
			return derives().MatchString(content[strings.LastIndexByte(content[:at], '\n')+1 : at])
		}) {
			return true
		}
	}
	return false
}
