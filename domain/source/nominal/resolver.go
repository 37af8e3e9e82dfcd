//go:build cgo

package nominal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gate/domain/source"
	"gate/domain/source/internal/memo"
)

// Rules are what a language adds to resolution. Only the first two are required.
type Rules struct {
	// Global finds a name that no enclosing type has.
	Global func(Query) Match
	// InNamespace finds a member of a namespace.
	InNamespace func(Value, Query) Match

	// Own lists the members with a name that a type has without inheriting them.
	Own func(Value, Query) []source.Symbol
	// Bases lists the bases that a type's declaration does not name.
	Bases func(Value) []Value
	// Extensions lists what is in scope to extend a receiver, nearest first.
	Extensions func(receiver Value, q Query) [][]source.Symbol
	// Associated finds a function by the type of an argument, when nothing in scope has its name.
	Associated func(argument Value, q Query) Match
	// Accessor gives another way to ask a type for a member that it lacks.
	Accessor func(q Query, t source.Symbol) (Query, bool)
	// Parts lists the declarations that make up a Partial type.
	Parts func(source.Symbol) []source.Symbol
	// Define returns the symbol that references to a declaration end at.
	Define func(source.Symbol) source.Symbol
	// Variants lists what else a reference to a symbol ends at, such as its definition for each platform.
	Variants func(source.Symbol) []source.Symbol
	// Fallback finds a member that a value neither declares nor inherits.
	Fallback func(Value, Query) Match
	// Result gives the value of a call that found no symbol, if it can tell.
	Result func(Invocation) (Value, bool)
	// Expects gives the type of the lambda among the arguments of a call that found no symbol, if it can tell.
	Expects func(Invocation) (Value, bool)
	// Functional gives the shape of a type of the repository that a lambda can have.
	Functional func(Value) Shape
	// Expand gives the value of a macro.
	Expand func(macro source.Symbol, args []Value) Value
	// Import links what [Walker.Import] recorded.
	Import func(written string, path source.ExprID, line int32)

	// Constructor names constructors, where they are not named as their type.
	Constructor string
	// Overloads says that parameters tell functions of one name apart.
	Overloads bool
	// Traits says that only the types of parameters do, and that a function can be passed by its name.
	Traits bool
	// Implicit says that extensions and the library's members apply to the receivers in
	// scope, that a lambda has its parameter without naming it, and that any value may be called.
	Implicit bool
	// Untyped says that what outside code returns may be anything.
	Untyped bool
	// Universal lists the members that any type may have without declaring them.
	Universal string
	// Copies lists those among them that give a value of the same type.
	Copies  string
	Library []Container
	// Iteration lists the ways from a type of the repository to its elements. Each is some members, one after another.
	Iteration []string
}

// A Query asks what a name means.
type Query struct {
	Name      string
	Role      Role
	File      *source.File  // where it is written
	Scope     source.ExprID // in that file
	Args      int           // how many arguments it is called with, or -1
	TypeArgs  int           // how many type arguments follow, where the language tells types apart by them
	Extension bool          // only extensions will do

	given arguments
}

// Namespace returns the namespace in which the name is written.
func (q Query) Namespace() string {
	scope := q.Scope
	for q.File.Exprs[scope].Op == opInside {
		scope = q.File.Exprs[scope].X
	}
	return q.File.Exprs[scope].Name
}

// Arity marks a name with its number of type arguments, for [Query].TypeArgs.
func Arity(name string, typeArgs int) string {
	if typeArgs == 0 {
		return name
	}
	return name + "`" + strconv.Itoa(typeArgs)
}

// A Match is what a name was found to mean. The zero Match is nothing.
type Match struct {
	Symbols []source.Symbol
	// Value is what the symbols were found in. Without symbols it is the meaning itself.
	Value Value

	open     bool // a base outside the repository may have a better overload
	accessor bool // the symbols are methods that stand for a property, or the reverse
	extended bool // the symbols are extensions of Value
	guessed  bool // and it is not known that Value has the type that they extend
	doubtful bool // a symbol of the repository may be meant that is not among these
	variants bool // the symbols are what different builds mean
}

// Found reports whether a search can stop.
func (m Match) Found() bool { return len(m.Symbols) > 0 || m.Value.Kind != Unknown }

// Is returns the match for a value that no symbol stands for.
func Is(kind Kind, name string) Match { return Match{Value: Value{Kind: kind, Name: name}} }

// Given returns the match for a member of the library that gives a value.
func Given(v Value) Match { return Match{Value: v, open: true} }

// Doubted returns the match as one that passed over a symbol which may be meant, if that is so.
// Its use is then counted as unresolved too.
func (m Match) Doubted(passedOver bool) Match {
	m.doubtful = m.doubtful || passedOver
	return m
}

// A meaning is an evaluated expression.
type meaning struct {
	value    Value
	symbols  []source.Symbol // what its last name refers to
	receiver Value           // what those were found in
	settled  bool            // the symbols are all there is to find, even if they are none
}

// noMeaning is that of an expression of which nothing is known.
var noMeaning = &meaning{}

type site struct {
	file *source.File
	expr source.ExprID
}

// A Resolver links one file.
type Resolver struct {
	*source.Linker
	Rules

	// Budget is shared with the tables of the language.
	Budget memo.Budget

	sequence   *Container // the one of the library that lists Sequence
	meanings   memo.Table[site, *meaning]
	ancestries memo.Table[*source.Decl, []Value]
	crowds     memo.Table[*source.Decl, []source.Symbol]
	used       map[string][]string // by scope, the files that references lead to
}

// NewResolver returns a resolver for l.Self.
func NewResolver(l *source.Linker, rules Rules) *Resolver {
	r := &Resolver{Linker: l, Rules: rules, meanings: memo.Sized[site, *meaning](len(l.Self.Exprs)), used: map[string][]string{}}
	r.sequence = r.containerNamed(Sequence)
	return r
}

// Value evaluates an expression of a file.
func (r *Resolver) Value(file *source.File, id source.ExprID) Value { return r.eval(file, id).value }

func (r *Resolver) values(file *source.File, list source.ExprID) []Value {
	var values []Value
	for _, id := range file.Elements(list) {
		values = append(values, r.Value(file, id))
	}
	return values
}

func (r *Resolver) typeArguments(file *source.File, list source.ExprID) []Value {
	args := r.values(file, list)
	return args[:min(len(args), maxTypeArgs)]
}

func (r *Resolver) eval(file *source.File, id source.ExprID) *meaning {
	if id == 0 {
		return noMeaning
	}
	return r.meanings.Get(&r.Budget, site{file, id}, noMeaning, func() *meaning { return new(r.compute(file, file.Exprs[id])) })
}

func (r *Resolver) compute(file *source.File, e source.Expr) meaning {
	switch e.Op {
	case opNamespace:
		return meaning{value: Value{Kind: Namespace, Name: e.Name}}
	case opBuiltin:
		return meaning{value: Value{Kind: Outside, Name: e.Name, Args: r.typeArguments(file, e.Y)}}
	case opParameter:
		return meaning{value: Value{Kind: Parameter, Name: e.Name, Args: r.typeArguments(file, e.Y)}}
	case opNothing:
		return meaning{}
	case opOptional, opVariadic, opNamed:
		return *r.eval(file, e.X)
	case opDeclared:
		return meaning{value: r.declared(file, e)}
	case opEither:
		return meaning{value: r.Common(r.Value(file, e.X), r.Value(file, e.Y))}
	case opJoined:
		return meaning{value: r.join(r.Value(file, e.X), r.Value(file, e.Y))}
	case opNarrowed:
		return meaning{value: r.narrow(r.Value(file, e.X), r.Value(file, e.Y))}
	case opKnown:
		return meaning{value: r.firstKnown(file, e)}
	case opSuper:
		return meaning{value: r.super(r.Value(file, e.X))}
	case opType:
		return meaning{value: instantiate(r.eval(file, e.X), r.typeArguments(file, e.Y))}
	case source.OpCall:
		return r.call(file, e, nil)
	case opExplicit:
		return r.call(file, file.Exprs[e.X], r.values(file, e.Y))
	case opNew:
		return r.construct(r.Value(file, e.X), r.arguments(file, e.Y))
	case opGiven:
		return meaning{value: r.given(file, e)}
	case opArgument:
		return meaning{value: r.expected(file, e)}
	case opResult:
		return meaning{value: r.part(r.Value(file, e.X), -1, func(shape Shape) Value { return shape.Result })}
	case opReceiver:
		return meaning{value: r.lambdaReceiver(r.Value(file, e.X))}
	case opOtherwise:
		return meaning{value: r.otherwise(file, e)}
	}
	return r.read(r.find(file, e, QueryOf(file, e)))
}

// QueryOf returns the question that a name or a selection asks.
func QueryOf(file *source.File, e source.Expr) Query {
	q := Query{Name: e.Name, Role: Role(e.Op-opName) % roles, File: file, Scope: e.Y, Args: -1}
	if name, arity, ok := strings.Cut(e.Name, "`"); ok {
		q.Name = name
		q.TypeArgs, _ = strconv.Atoi(arity)
	}
	return q
}

// Follow finds what a path means in the role of q, as when q meets an alias of it.
func (r *Resolver) Follow(file *source.File, path source.ExprID, q Query) Match {
	if !r.Budget.Enter() {
		return Match{}
	}
	defer r.Budget.Leave()
	e := file.Exprs[path]
	if !isName(e.Op) && !isSelect(e.Op) {
		return Match{Value: r.Value(file, path)}
	}
	target := QueryOf(file, e)
	target.Role, target.Args = q.Role, q.Args
	return r.find(file, e, target)
}

func (r *Resolver) find(file *source.File, e source.Expr, q Query) Match {
	switch {
	case isSelect(e.Op):
		return r.Member(r.Value(file, e.X), q)
	case isName(e.Op):
		return r.unqualified(q)
	}
	return Match{}
}

// Receivers lists the values whose members are in scope, innermost first.
func (r *Resolver) Receivers(q Query) []Value {
	var receivers []Value
	for e := q.File.Exprs[q.Scope]; e.Op == opInside; e = q.File.Exprs[e.X] {
		receivers = append(receivers, r.Value(q.File, e.Y))
	}
	return receivers
}

func (r *Resolver) unqualified(q Query) Match {
	var second Match // what is meant if nothing further out is
	doubtful := false
	for e := q.File.Exprs[q.Scope]; e.Op == opInside; e = q.File.Exprs[e.X] {
		receiver := r.Value(q.File, e.Y)
		m := r.Inherited(receiver, q)
		if receiver.Kind == Namespace {
			m = r.InNamespace(receiver, q)
		}
		if r.Implicit {
			m = r.orExtension(m, receiver, q)
		}
		switch {
		case len(m.Symbols) > 0 && (m.guessed || r.Implicit && !r.takes(m, q)):
			if len(second.Symbols) == 0 {
				second = m
			}
		case len(m.Symbols) > 0 || m.Value.File != nil:
			return m.Doubted(r.Implicit && r.hasRival(m, q, e.X))
		case receiver.Kind <= Ambiguous || m.doubtful:
			doubtful = q.Role != AsType
		case q.Args >= 0 && OneOf(q.Name, r.Universal):
			return Is(Outside, "")
		case r.Implicit && q.Role != AsType:
			if c, holder := r.holder(receiver, q.Name); c != noContainer {
				value, _ := c.yield(holder, q.Name)
				return Given(value)
			}
		}
	}
	m := r.Global(q)
	if len(second.Symbols) > 0 && (len(m.Symbols) == 0 || !r.takes(m, q)) {
		return second
	}
	return m.Doubted(doubtful && len(m.Symbols) == 0 && m.Value.Kind == Namespace && m.Value.File == nil)
}

// hasRival reports whether a function of an outer scope is meant, should the arguments not suit those that were found.
func (r *Resolver) hasRival(m Match, q Query, outer source.ExprID) bool {
	if len(q.given.values) == 0 || r.surelyTakes(m, q.given) {
		return false
	}
	q.Scope = outer
	rival := r.unqualified(q)
	isOther := func(s source.Symbol) bool { return !slices.Contains(m.Symbols, s) }
	return len(rival.Symbols) > 0 && (rival.doubtful || slices.ContainsFunc(rival.Symbols, isOther) && r.takes(rival, q))
}

// ValueOf returns the type or value that a match stands for.
func (r *Resolver) ValueOf(m Match) Value { return r.read(m).value }

// read gives the meaning of a match that is not called.
func (r *Resolver) read(m Match) meaning {
	if len(m.Symbols) == 0 {
		return meaning{value: m.Value, settled: (m.open || m.Value.Kind > Ambiguous) && !m.doubtful}
	}
	symbols := Prefer(m.Symbols, func(s source.Symbol) bool { return !IsFunction(s.Decl) })
	if m.variants && len(m.Symbols) > 1 {
		value := unite(symbols, func(s source.Symbol) Value { return r.ValueOf(Match{Symbols: []source.Symbol{s}, Value: m.Value}) })
		return meaning{value: value, symbols: m.Symbols, receiver: m.Value, settled: !m.doubtful}
	}
	if !OneNode(symbols) || symbols[0].Flags.Has(Partial) && len(symbols) > len(r.Parts(symbols[0])) {
		return meaning{}
	}
	result := meaning{symbols: symbols, receiver: m.Value, settled: !m.doubtful}
	switch s := symbols[0]; {
	case IsType(s.Decl) && s.Kind != source.Type:
		result.value = Value{Kind: Object, Parts: symbols}
	case m.extended && !IsFunction(s.Decl):
		result.value = r.Value(s.File, s.Type).apply(s, r.infer(s, arguments{values: []Value{m.Value}}, nil))
	case !IsFunction(s.Decl) || m.accessor:
		result.value = r.agreed(symbols, func(s source.Symbol) Value { return r.seen(s, s.Type, m.Value) })
	case r.Traits:
		result.value = Value{Kind: Outside, Name: Closure, Args: []Value{r.agreed(symbols, func(s source.Symbol) Value { return r.seen(s, s.Type, m.Value) })}}
	}
	return result
}

// firstKnown evaluates two expressions that have one type. None, for example, leaves its argument open.
func (r *Resolver) firstKnown(file *source.File, e source.Expr) Value {
	first := r.Value(file, e.X)
	if first.Kind > Ambiguous && (!first.outside() || len(first.Args) > 0 && first.Args[0].Kind > Ambiguous) {
		return first
	}
	if second := r.Value(file, e.Y); second.Kind > Ambiguous && (first.Kind <= Ambiguous || !second.Foreign()) {
		return second
	}
	return first
}

// OneNode reports whether symbols are one node of the graph, or the parts of one type.
func OneNode(symbols []source.Symbol) bool {
	return !slices.ContainsFunc(symbols, func(s source.Symbol) bool {
		return s.Name != symbols[0].Name || s.File != symbols[0].File && !(s.Flags&symbols[0].Flags).Has(Partial)
	})
}

// agreed returns the type that all the symbols have, or an unknown one.
func (r *Resolver) agreed(symbols []source.Symbol, typeOf func(source.Symbol) Value) Value {
	value := typeOf(symbols[0])
	for _, s := range symbols[1:] {
		if s.File == symbols[0].File && s.Type == symbols[0].Type {
			continue
		}
		other := typeOf(s)
		if value.foreign(0) && other.foreign(0) && !value.Same(other) {
			value = Value{Kind: Outside}
		} else if value = r.Common(value, other); value.Kind == Unknown {
			break
		}
	}
	return value
}

func (r *Resolver) declared(file *source.File, e source.Expr) Value {
	parts := Keep(r.Lookup(cmp.Or(file.Exprs[e.X].Name, file.Home()), e.Name), func(s source.Symbol) bool {
		return s.File == file && IsType(s.Decl) && s.Kind != source.Type && !s.Flags.Has(source.Hidden)
	})
	if len(parts) == 0 {
		return Value{}
	}
	if parts = Prefer(parts, func(s source.Symbol) bool { return s.TypeParams == e.Y }); parts[0].Flags.Has(Partial) {
		parts = r.Parts(parts[0])
	}
	return Value{Kind: Object, Parts: parts}
}

func instantiate(generic *meaning, args []Value) Value {
	value := generic.value
	switch {
	case len(generic.symbols) > 0 && generic.symbols[0].Kind == source.Type:
		return value.apply(generic.symbols[0], args)
	case value.outside():
		value.Kind, value.Args = Outside, args
	case value.Kind == Object:
		value.Args = args
	case value.Kind == Union:
		value.Args = slices.Clone(value.Args)
		for i, option := range value.Args {
			value.Args[i] = instantiate(&meaning{value: option}, args)
		}
	}
	return value
}
