//go:build cgo

package javascript

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gate/domain/source"
)

// A receiver is what `this` and `super` mean.
type receiver struct {
	this, super exprID
	class       exprID // the base class, which super(…) constructs
	owner       string // gains the fields that are assigned through this
}

// selfType returns the type of the instances of a declaration, seen from within.
func (x *extractor) selfType(name string, typeParams exprID) exprID {
	return x.op(opType, x.Name(name), typeParams)
}

func (x *extractor) instanceReceiver(name string, typeParams exprID) receiver {
	return receiver{this: x.named(opThis, name, x.selfType(name, typeParams)), owner: name}
}

// constructed returns the receiver of a function that is, by JavaScript's
// convention of a capital letter, a constructor.
func (x *extractor) constructed(name string) receiver {
	if x.typed || name == "" || !unicode.IsUpper(rune(name[0])) {
		return receiver{}
	}
	return x.instanceReceiver(name, 0)
}

// class declares a class and its members.
func (x *extractor) class(n, outer node, name string, flags source.Flags) {
	id := x.declare(outer, name, source.Class, flags|isBoth)
	x.define(id, func() exprID {
		defer x.leave(x.enter())
		if own := n.Field("name"); own.Exists() && n.Kind() == "class" {
			x.bindMeanings(own.Text(), isBoth, binding{value: x.Name(name)})
		}
		x.decorators(n)
		if outer.Kind() == "export_statement" {
			x.decorators(outer)
		}
		typeParams := x.List(x.typeParameters(n)...)
		instance := x.instanceReceiver(name, typeParams)
		bases := x.heritage(n.Child("class_heritage"), &instance)
		x.Decls[id].TypeParams, x.Decls[id].Bases = typeParams, bases
		x.classBody(n.Field("body"), name, typeParams, instance)
		return instance.class
	})
}

func (x *extractor) decorators(n node) {
	for child := range n.Children() {
		if child.Kind() == "decorator" {
			x.expression(child.First(), 0)
		}
	}
}

// heritage returns the list of a class's bases, and sets what super means.
func (x *extractor) heritage(n node, instance *receiver) exprID {
	var bases []exprID
	for clause := range n.Children() {
		switch clause.Kind() {
		case "comment":
		case "implements_clause":
			for implemented := range clause.Children() {
				bases = append(bases, x.op(opImplements, x.typ(implemented), 0))
			}
		default:
			instance.class = x.expression(cmp.Or(clause.Field("value"), clause), 0)
			instance.super = x.op(opNew, x.instantiate(instance.class, clause), 0)
			bases = append(bases, instance.super)
		}
	}
	return x.List(bases...)
}

func (x *extractor) classBody(body node, owner string, typeParams exprID, instance receiver) {
	static := receiver{this: x.Name(owner), super: instance.class}
	var decorators []node // TypeScript puts those of a method before it
	for n := range body.Children() {
		self, flags := instance, source.Flags(0)
		if n.Has("static") || n.Has("static get") {
			self, flags = static, isStatic
		}
		switch n.Kind() {
		case "comment":
			continue
		case "decorator":
			decorators = append(decorators, n)
			continue
		case "class_static_block":
			x.within(&frame{receiver: static}, func() { x.statement(n.Field("body")) })
		case "ERROR":
			x.within(&frame{receiver: instance}, func() { x.expression(n, 0) })
		default:
			x.classMember(n, decorators, owner, typeParams, self, flags)
		}
		decorators = nil
	}
}

func (x *extractor) classMember(n node, decorators []node, owner string, typeParams exprID, self receiver, flags source.Flags) {
	name, kind, overload := x.describeMember(n)
	id := x.declareMember(n, owner, name, kind, flags|overload)
	if len(decorators) > 0 {
		x.Decls[id].DocLine = decorators[0].DocLine()
	}
	x.define(id, func() exprID {
		for _, decorator := range decorators {
			x.expression(decorator.First(), 0)
		}
		x.decorators(n)
		value := x.memberType(n, self)
		if e := x.Exprs[value]; name == constructorName && e.Op == opFunction {
			// A constructor infers the type parameters of its class.
			return x.op(opFunction, e.X, x.op(source.OpList, x.selfType(owner, typeParams), typeParams))
		}
		return value
	})
}

// describeMember classifies a member of a class, an interface or an object type.
func (x *extractor) describeMember(n node) (name string, kind source.Kind, flags source.Flags) {
	switch n.Kind() {
	case "call_signature":
		return callMember, source.Method, isOverload | source.Hidden
	case "construct_signature":
		return newMember, source.Method, isOverload | source.Hidden
	case "index_signature":
		return indexMember, source.Field, source.Hidden
	case "method_signature", "abstract_method_signature":
		if !isAccessor(n) {
			flags = isOverload
		}
	}
	kind = source.Field
	if n.Field("parameters").Exists() || isFunction(n.Field("value")) {
		kind = source.Method
	}
	return x.key(cmp.Or(n.Field("name"), n.Field("property"))), kind, flags
}

func isAccessor(n node) bool { return n.Has("get") || n.Has("set") || n.Has("static get") }

// memberType walks a member, and returns the type of selecting it.
func (x *extractor) memberType(n node, self receiver) (value exprID) {
	switch {
	case n.Kind() == "index_signature":
		return x.indexSignature(n)
	case !n.Field("parameters").Exists():
		x.within(&frame{receiver: self}, func() { value = x.initializer(n) })
		if value == x.nothing && n.Kind() == "property_signature" {
			return 0
		}
		return value
	}
	value = x.function(n, 0, self)
	switch signature := x.Exprs[value]; {
	case n.Has("set"):
		return x.Element(signature.X, 0)
	case isAccessor(n):
		return x.Element(signature.Y, 0)
	}
	return value
}

// declareMember declares owner.name. One that no identifier can select is hidden.
func (x *extractor) declareMember(n node, owner, name string, kind source.Kind, flags source.Flags) source.DeclID {
	if name == "" || strings.Contains(name, ".") || x.Decls[x.declared[owner]].Flags.Has(source.Hidden) {
		flags |= source.Hidden
	}
	enclosing := x.level
	x.level = level{}
	id := x.declare(n, owner+"."+name, kind, flags|isValue)
	x.level = enclosing
	return id
}

// typeDeclaration declares an interface or an alias. An alias of an object
// type has members as an interface does.
func (x *extractor) typeDeclaration(n, outer node, kind source.Kind, flags source.Flags) {
	name := x.qualify(n.Field("name").Text())
	id := x.declare(outer, name, kind, flags|isType)
	x.define(id, func() exprID {
		defer x.leave(x.enter())
		typeParams := x.List(x.typeParameters(n)...)
		bases := x.typeList(n.Child("extends_type_clause"))
		x.Decls[id].TypeParams, x.Decls[id].Bases = typeParams, bases
		body := cmp.Or(n.Field("body"), n.Field("value"))
		if kind == source.Type && body.Kind() != "object_type" {
			x.Decls[id].Flags |= isSynonym
			return x.typ(body)
		}
		self := receiver{this: x.instanceReceiver(name, typeParams).this}
		for member := range body.Children() {
			if member.Kind() == "ERROR" {
				x.typ(member)
			} else if member.Kind() != "comment" {
				x.classMember(member, nil, name, typeParams, self, 0)
			}
		}
		return 0
	})
}

// assignField notes `this.name = value`, which may be all that declares the field.
func (x *extractor) assignField(name string, value exprID, at node) {
	if owner := x.frame.owner; owner != "" {
		x.assigned = append(x.assigned, source.Decl{
			Name: owner + "." + name, Kind: source.Field, Type: value, Line: at.Line(), EndLine: at.Line(),
			Flags: isValue | isImplied | x.Decls[x.declared[owner]].Flags&source.Hidden,
		})
	}
}

// declareAssigned gives each field without a type that of the values assigned
// to it, and in JavaScript declares those that have no declaration.
func (x *extractor) declareAssigned() {
	values := map[source.DeclID][]exprID{}
	var untyped []source.DeclID
	for _, field := range x.assigned {
		id, ok := x.declared[field.Name]
		if !ok && !x.typed {
			id, ok = x.Declare(field), true
			x.declared[field.Name], x.Decls[id].Type = id, x.nothing
		}
		if ok && x.Decls[id].Type == x.nothing {
			untyped, values[id] = append(untyped, id), append(values[id], field.Type)
		}
	}
	slices.Sort(untyped)
	for _, id := range slices.Compact(untyped) {
		x.Decls[id].Type = x.union(values[id]...)
	}
}
