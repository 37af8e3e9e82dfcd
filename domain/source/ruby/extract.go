//go:build cgo

package ruby

import (
	"bytes"
	"path"
	"slices"
	"strings"

	grammars "github.com/tree-sitter/tree-sitter-ruby/bindings/go"

	"gate/domain/source"
	"gate/domain/source/syntax"
	"gate/domain/text"
)

var grammar = syntax.NewGrammar(grammars.Language())

// maxNesting bounds the depth of the syntax that is read.
const maxNesting = 400

type extractor struct {
	*source.Builder
	context
	methods map[string]source.DeclID
	calls   map[source.Decl]bool // those that are declared
	depth   int
}

// A context is what holds at a place in the file.
type context struct {
	from    source.DeclID
	nesting source.ExprID // where constants are sought
	owner   string        // the class or module that is open
	side    source.Flags  // where def puts a method; zero if that is unknown
	self    source.ExprID
	locals  *locals
	method  *method
}

// A method is the def that is being read.
type method struct {
	name     string
	includer string // the parameter of an included hook
	block    string // the parameter that takes a block
	params   []source.ExprID
	returns  []source.ExprID
	yields   []source.ExprID // by position
}

func extract(name string, content []byte) (*source.Facts, error) {
	if !strings.EqualFold(path.Ext(name), ".erb") {
		return extractCode(content)
	}
	code := erb(content)
	facts, err := extractCode(code.Bytes())
	if err == nil {
		code.Restore(facts)
	}
	return facts, err
}

// longHeredoc matches what the grammar would take for a heredoc with a name that is too long for
// it. That is a string which is appended: html<<"…".
var longHeredoc = text.Pattern(`<<("[^"]{250}|'[^']{250})`)

func extractCode(content []byte) (*source.Facts, error) {
	if bytes.Contains(content, []byte(`<<"`)) || bytes.Contains(content, []byte(`<<'`)) {
		content = longHeredoc().ReplaceAll(content, []byte("<< $1"))
	}
	root, broken, err := grammar.Parse(content)
	if err != nil {
		return nil, err
	}
	x := &extractor{Builder: source.NewBuilder(), methods: map[string]source.DeclID{}, calls: map[source.Decl]bool{}}
	x.context = context{from: source.TopLevel, side: onInstances, self: x.Expr(source.Expr{Op: opMain}), locals: &locals{}}
	x.Broken = broken
	x.children(root)
	return x.Finish(), nil
}

// enter returns the function that restores the present context.
func (x *extractor) enter() (leave func()) {
	outer := x.context
	return func() { x.context = outer }
}

func (x *extractor) declare(name string, kind source.Kind, flags source.Flags, n syntax.Node) source.DeclID {
	d := source.Decl{Name: name, Scope: scopeOf(name), Kind: kind, Flags: flags, DocLine: n.DocLine(), Line: n.Line(), EndLine: n.EndLine()}
	if kind == source.Method && d.Owner() == "" {
		d.Kind, d.Scope = source.Function, ""
	}
	if _, last := source.SplitName(name); last == "" {
		d.Flags |= source.Hidden // the parser made it up
	} else if flags.Has(onInstances|onClass) && isCommon(last) {
		x.Declare(source.Decl{Name: last, Scope: redefined, Kind: source.Field, Flags: source.Hidden, Line: d.Line, EndLine: d.Line})
	}
	return x.Declare(d)
}

// note adds a hidden member to the open class.
func (x *extractor) note(name string, flags source.Flags, value source.ExprID, n syntax.Node) {
	if x.owner != "" {
		name = qualify(x.owner, name)
		x.Declare(source.Decl{
			Name: name, Scope: scopeOf(name), Kind: source.Field, Flags: source.Hidden | flags,
			Line: n.Line(), EndLine: n.Line(), Type: value,
		})
	}
}

// constantName returns the whole name of the constant that n defines.
func (x *extractor) constantName(n syntax.Node) string {
	written := strings.ReplaceAll(strings.Join(strings.Fields(n.Text()), ""), "::", ".")
	if rooted, ok := strings.CutPrefix(written, "."); ok {
		return rooted
	}
	owner, written := x.Exprs[x.nesting].Name, strings.TrimPrefix(written, "self.")
	if first, _, compact := strings.Cut(written, "."); compact {
		// Inside Shop, Shop::Cart is not Shop::Shop::Cart.
		around := strings.Split(owner, ".")
		if i := slices.Index(around, first); i >= 0 {
			owner = strings.Join(around[:i], ".")
		}
	}
	return qualify(owner, written)
}

// open declares a class or module, and makes it the context. The expression
// base, if it exists, is its superclass.
func (x *extractor) open(name string, kind source.Kind, n, base syntax.Node) {
	if owner, _ := source.SplitName(name); x.nesting == 0 && strings.Count(owner, ".") < maxNesting {
		// An autoloader makes the modules of Admin::User, if no file does.
		for ; owner != ""; owner, _ = source.SplitName(owner) {
			x.declare(owner, source.Module, source.Hidden, n)
		}
	}
	x.from = x.declare(name, kind, 0, n)
	self := x.Expr(source.Expr{Op: opNesting, Name: name, X: x.nesting})
	var inherited source.ExprID
	if base.Kind() == "constant" {
		inherited = x.use(source.Expr{Op: opConstant, Name: base.Text(), X: x.nesting, Y: self}, base)
	} else {
		inherited = x.expr(base)
	}
	x.owner, x.self, x.side, x.method = name, self, onInstances, nil
	if base.Exists() {
		x.noteAncestor(superclass, inherited, n)
	}
}

func (x *extractor) class(n syntax.Node, kind source.Kind) {
	defer x.enter()()
	x.open(x.constantName(n.Field("name")), kind, n, n.Field("superclass").First())
	x.nesting, x.locals = x.self, &locals{}
	x.expr(n.Field("body"))
}

func (x *extractor) singletonClass(n syntax.Node) {
	defer x.enter()()
	x.side = 0
	if x.isOwner(n.Field("value")) {
		x.side = onClass
	}
	x.self, x.locals, x.method = 0, &locals{}, nil
	x.expr(n.Field("body"))
}

// isOwner reports whether n is the open class or module itself.
func (x *extractor) isOwner(n syntax.Node) bool {
	_, name := source.SplitName(x.owner)
	return n.Kind() == "self" && x.Exprs[x.self].Op == opNesting || n.Kind() == "constant" && n.Text() == name
}

// receiver returns self in a method on the given side of the open class.
func (x *extractor) receiver(side source.Flags) source.ExprID {
	switch {
	case side == 0:
		return 0
	case x.owner == "":
		return x.Expr(source.Expr{Op: opMain})
	}
	class := x.Expr(source.Expr{Op: opNesting, Name: x.owner})
	if side.Has(onClass) {
		return class
	}
	return x.Expr(source.Expr{Op: opInstance, X: class})
}

func (x *extractor) def(n syntax.Node) {
	defer x.enter()()
	name, side := n.Field("name").Text(), x.side
	if object := n.Field("object"); object.Exists() {
		side = 0
		if x.isOwner(object) {
			side = onClass
		}
	}
	if side != 0 {
		x.from = x.declare(qualify(x.owner, name), source.Method, side, n)
		x.methods[x.Decls[x.from].Name] = x.from
	}
	x.self, x.side, x.locals, x.method = x.receiver(side), 0, &locals{}, &method{name: name}
	if side == onClass && (name == "included" || name == "prepended") {
		x.method.includer = n.Field("parameters").First().Text()
	}
	x.method.block = n.Field("parameters").Child("block_parameter").Field("name").Text()
	x.method.params = x.methodParameters(n.Field("parameters"))
	result := x.expr(n.Field("body"))
	for _, returned := range x.method.returns {
		result = x.either(result, returned)
	}
	if side != 0 {
		x.Decls[x.from].Type, x.Decls[x.from].Params = result, x.List(x.method.yields...)
	}
}

func (x *extractor) assignConstant(n, target, right syntax.Node) {
	defer x.enter()()
	name, arguments := x.constantName(target), right.Field("arguments")
	switch right.Field("receiver").Text() + "." + right.Field("method").Text() {
	case "Class.new":
		x.open(name, source.Class, n, arguments.First())
	case "Module.new":
		x.open(name, source.Module, n, syntax.Node{})
	case "Struct.new", "Data.define":
		x.open(name, source.Class, n, right.Field("receiver"))
		x.attributes(arguments, "")
	default:
		id := x.declare(name, source.Constant, 0, n)
		x.from = id
		value := x.expr(right)
		x.Decls[id].Type = value
		return
	}
	x.expr(right.Field("block").Field("body"))
}
