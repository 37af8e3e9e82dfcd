//go:build cgo

package ruby

import (
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/source/syntax"
)

// A parameter holds what callers pass. So each call with an argument worth following is declared, hidden, under
// the name that it calls. Its Type is the receiver, if that is self or a constant, and its Params are the arguments.

// callKey returns the name under which a call is declared. That of a constructor has the class in it.
func callKey(method, class string) string {
	if method != "new" && method != "initialize" {
		return method
	}
	_, class = source.SplitName(class)
	return "new " + class
}

// arguments reads those of a call. After a splat their positions are not known.
func (x *extractor) arguments(n syntax.Node) (args []source.ExprID, flags source.Flags) {
	for argument := range n.Children() {
		switch argument.Kind() {
		case "comment", "block_argument":
		case "splat_argument", "forward_argument":
			flags = spread
			x.expr(argument)
		case "pair":
			name := strings.TrimPrefix(argument.Field("key").Text(), ":")
			if value := x.expr(argument); x.isWorthFollowing(value) {
				args = append(args, x.Expr(source.Expr{Op: opKeyword, Name: name, X: value}))
			}
		default:
			if value := x.expr(argument); flags == 0 && argument.Kind() != "hash_splat_argument" {
				args = append(args, value)
			}
		}
	}
	return args, flags
}

func (x *extractor) isWorthFollowing(id source.ExprID) bool {
	e := x.Exprs[id]
	return id != 0 && e.Op != opNil && (e.Op != opInstance || !coreClasses()[x.Exprs[e.X].Name])
}

// noteCall declares a call, for the parameters of what it may reach. Assertions take anything, and are too many.
func (x *extractor) noteCall(receiver source.ExprID, method string, args []source.ExprID, flags source.Flags, at syntax.Node) {
	if !slices.ContainsFunc(args, x.isWorthFollowing) || universal()[method] || strings.HasPrefix(method, "assert") {
		return
	}
	class := x.Exprs[receiver].Name
	switch x.Exprs[receiver].Op {
	case opInstance:
		class = x.Exprs[x.Exprs[receiver].X].Name
	case opNesting, opMain, opConstant, opScoped:
	default:
		if receiver, class = 0, ""; collectionMethods()[method] || givesElement()[method] {
			return
		}
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if !x.isWorthFollowing(arg) {
			args[i] = 0
		}
	}
	key := callKey(method, class)
	d := source.Decl{Name: key, Scope: callsPrefix + key, Kind: source.Field, Flags: source.Hidden | flags, Type: receiver, Params: x.List(args...)}
	if !x.calls[d] {
		x.calls[d] = true
		d.Line, d.EndLine = at.Line(), at.Line()
		x.Declare(d)
	}
}

// A slot says which argument a parameter takes.
type slot struct {
	keyword                  string
	position, required, most int
}

// String packs the numbers, which are small, into a byte each.
func (s slot) String() string {
	return string([]byte{byte(s.position), byte(min(s.required, many)), byte(min(s.most, many))}) + s.keyword
}

func parseSlot(text string) slot { return slot{text[3:], int(text[0]), int(text[1]), int(text[2])} }

// many stands for any number of arguments.
const many = 100

// parameter returns what callers pass to a method of the present self.
func (x *extractor) parameter(self source.ExprID, method string, s slot) source.ExprID {
	if self == 0 {
		return 0
	}
	return x.Expr(source.Expr{Op: opParameter, Name: method, X: self, Y: x.Name(s.String())})
}

// methodParameters binds those of a def, and returns them as super would pass them on.
func (x *extractor) methodParameters(list syntax.Node) (args []source.ExprID) {
	var s slot
	for p := range list.Children() {
		switch p.Kind() {
		case "identifier":
			s.required, s.most = s.required+1, s.most+1
		case "optional_parameter":
			s.most++
		case "splat_parameter", "forward_parameter":
			s.most += many
		}
	}
	for p := range list.Children() {
		name, initial := p.Field("name"), x.expr(p.Field("value"))
		var value source.ExprID
		switch kind := p.Kind(); {
		case kind == "keyword_parameter":
			value = x.parameter(x.self, x.method.name, slot{name.Text(), 0, s.required, s.most})
			args = append(args, x.Expr(source.Expr{Op: opKeyword, Name: name.Text(), X: value}))
		case kind == "splat_parameter":
			s.position = many
		case kind == "destructured_parameter":
			x.blockParameters(p, 0)
			s.position++
		case (kind == "identifier" || kind == "optional_parameter") && s.position < many:
			value = x.parameter(x.self, x.method.name, s)
			args = append(args, value)
			s.position++
		}
		if p.Kind() == "identifier" {
			name = p
		}
		if x.isWorthFollowing(initial) {
			value = x.either(initial, value)
		}
		x.locals.add(name, variable{value: value})
	}
	return args
}

// Bounds on the search for what one parameter holds.
const (
	maxParameters = 40  // that it leads through
	maxCalls      = 100 // that are looked at for each of those
	maxCallers    = 24  // among them that may reach its method
)

type parameterKey struct {
	file *source.File
	expr source.Expr
}

var parameters source.Memo[parameterKey, values]

// parameter returns what the calls of a method pass.
func (r *resolver) parameter(file *source.File, e source.Expr) values {
	if r.task != linking {
		return r.passedTo(file, e)
	}
	return parameters.Get(r.Linker, parameterKey{file, e}, func() values {
		return r.start(findingArguments, file).passedTo(file, e)
	})
}

// start returns a new resolver that looks from a file.
func (r *resolver) start(t task, from *source.File) *resolver {
	return &resolver{Linker: r.Linker, task: t, from: from, area: area(from.Path)}
}

func (r *resolver) passedTo(file *source.File, e source.Expr) values {
	if r.followed++; r.followed > maxParameters || r.task != findingArguments {
		return values{}
	}
	s := parseSlot(file.Exprs[e.Y].Name)
	var passing []source.Symbol
	for _, call := range r.callersOf(file, r.meaning(file, e.X).only(), e.Name) {
		if len(passing) < maxCallers && s.argument(call) != 0 {
			passing = append(passing, call)
		}
	}
	passed := anyOf(passing, func(call source.Symbol) values { return r.meaning(call.File, s.argument(call)).values })
	passed.partial = true
	return passed
}

type methodKey struct {
	file  *source.File
	owner value
	name  string
}

var callers source.Memo[methodKey, []source.Symbol]

// callersOf lists the calls that may reach a method of a file.
func (r *resolver) callersOf(file *source.File, owner value, method string) []source.Symbol {
	return callers.Get(r.Linker, methodKey{file, owner, method}, func() []source.Symbol {
		finder := r.start(findingCallers, file)
		isOfAnother := func(call source.Symbol) bool { return !finder.mayReach(call, owner, method) }
		return slices.DeleteFunc(finder.callsOf(owner, method), isOfAnother)
	})
}

// callsOf lists the calls that name a method, those of tests last.
func (r *resolver) callsOf(owner value, method string) (calls []source.Symbol) {
	classes := []value{owner}
	if method == "initialize" {
		classes = slices.Concat(r.lineage(owner), r.heirs(owner))
	}
	for _, class := range classes {
		key := callKey(method, class.name)
		calls = append(calls, r.Lookup(callsPrefix+key, key)...)
	}
	if len(calls) > maxCallers {
		calls = slices.Concat(keep(calls, maxCalls, true), keep(calls, maxCalls, false))
	}
	return calls[:min(len(calls), maxCalls)]
}

// keep returns the first calls that are in the program proper, or else those that are not.
func keep(calls []source.Symbol, limit int, proper bool) (kept []source.Symbol) {
	for _, call := range calls {
		if len(kept) < limit && (area(call.File.Path) == "") == proper {
			kept = append(kept, call)
		}
	}
	return kept
}

// argument returns what a call passes for the slot, if it has the right number of arguments.
func (s slot) argument(call source.Symbol) (found source.ExprID) {
	count := 0
	for _, id := range call.File.Elements(call.Params) {
		if e := call.File.Exprs[id]; e.Op == opKeyword {
			if e.Name == s.keyword {
				found = e.X
			}
			continue
		}
		if count == s.position && s.keyword == "" {
			found = id
		}
		count++
	}
	if count > s.most || count < s.required-1 && !call.Flags.Has(spread) { // keywords may fill the last
		return 0
	}
	return found
}

// mayReach reports whether a call may be one of a method. With a receiver that is not known, the name decides.
func (r *resolver) mayReach(call source.Symbol, owner value, method string) bool {
	written := call.File.Exprs[call.Type].Op
	if owner.name == "" {
		return written == opMain || written == opInstance
	}
	if call.Type == 0 {
		return true
	}
	receiver := r.meaning(call.File, call.Type).only()
	if method == "initialize" {
		receiver.side = onInstances
	}
	ancestors := r.lineage(receiver)
	if call.Flags.Has(upward) && len(ancestors) > 0 {
		ancestors = r.inherited(receiver)
	} else if (written == opInstance || written == opNesting) && slices.Contains(r.lineage(owner), receiver) {
		return true // self may be of a subclass
	}
	first := slices.IndexFunc(ancestors, func(ancestor value) bool { return len(r.members(ancestor, method)) > 0 })
	return first >= 0 && ancestors[first].name == owner.name
}

// maxHeirs bounds the classes that are searched for what a base or a mixin leaves to them.
const maxHeirs = 16

// heirs lists the classes that name a class as their superclass, or that mix a module in.
func (r *resolver) heirs(of value) (found []value) {
	_, name := source.SplitName(of.name)
	if name == "" {
		return nil
	}
	all := r.Lookup(heirsPrefix+name, name)
	for _, heir := range all[:min(len(all), maxHeirs)] {
		for _, side := range []source.Flags{onInstances, onClass} {
			class := value{name: heir.File.Exprs[heir.Type].Name, side: side}
			if r.sees(heir.File) && class != of && slices.Contains(r.lineage(class), of) && !slices.Contains(found, class) {
				found = append(found, class)
			}
		}
	}
	return found
}

// noteAncestor records how the open class stands to another, so that each can be found from the other.
func (x *extractor) noteAncestor(how string, ancestor source.ExprID, at syntax.Node) {
	x.note(how, 0, ancestor, at)
	if e := x.Exprs[ancestor]; (e.Op == opConstant || e.Op == opScoped) && x.owner != "" {
		x.Declare(source.Decl{
			Name: e.Name, Scope: heirsPrefix + e.Name, Kind: source.Field, Flags: source.Hidden,
			Line: at.Line(), EndLine: at.Line(), Type: x.Name(x.owner),
		})
	}
}
