package golang

import (
	"go/ast"
	"go/token"
)

func (x *extractor) statements(list []ast.Stmt) {
	for _, s := range list {
		x.statement(s)
	}
}

// statement records the uses within s, which may be nil, and binds what it declares.
func (x *extractor) statement(s ast.Stmt) {
	switch s := s.(type) {
	case nil, *ast.BranchStmt:
	case *ast.ExprStmt:
		x.exprs(s.X)
	case *ast.AssignStmt:
		x.assignment(s)
	case *ast.ReturnStmt:
		x.exprs(s.Results...)
	case *ast.IncDecStmt:
		x.expr(s.X)
	case *ast.SendStmt:
		x.exprs(s.Chan, s.Value)
	case *ast.GoStmt:
		x.expr(s.Call)
	case *ast.DeferStmt:
		x.expr(s.Call)
	case *ast.LabeledStmt:
		x.statement(s.Stmt)
	case *ast.DeclStmt:
		if group, ok := s.Decl.(*ast.GenDecl); ok {
			x.localGroup(group)
		}
	default:
		x.compound(s)
	}
}

// compound walks a statement that is a block of its own.
func (x *extractor) compound(s ast.Stmt) {
	defer x.discardFrom(len(x.nodes))
	defer x.leave(x.enter())
	switch s := s.(type) {
	case *ast.BlockStmt:
		x.statements(s.List)
	case *ast.IfStmt:
		x.statement(s.Init)
		x.expr(s.Cond)
		x.statement(s.Body)
		x.statement(s.Else)
	case *ast.ForStmt:
		x.statement(s.Init)
		x.expr(s.Cond)
		x.statement(s.Post)
		x.statement(s.Body)
	case *ast.RangeStmt:
		if ranged := x.expr(s.X); s.Tok == token.DEFINE {
			x.define(s.Key, x.add(opRange, "0", ranged, 0))
			x.define(s.Value, x.add(opRange, "1", ranged, 0))
		} else {
			x.exprs(s.Key, s.Value)
		}
		x.statement(s.Body)
	case *ast.SwitchStmt:
		x.statement(s.Init)
		x.expr(s.Tag)
		x.statement(s.Body)
	case *ast.TypeSwitchStmt:
		x.typeSwitch(s)
	case *ast.SelectStmt:
		x.statement(s.Body)
	case *ast.CaseClause:
		x.exprs(s.List...)
		x.statements(s.Body)
	case *ast.CommClause:
		x.statement(s.Comm)
		x.statements(s.Body)
	}
}

func (x *extractor) define(name ast.Expr, value draft) {
	if id, ok := name.(*ast.Ident); ok {
		x.bind(id.Name, value)
	}
}

func (x *extractor) assignment(s *ast.AssignStmt) {
	if s.Tok != token.DEFINE {
		x.exprs(s.Lhs...)
		x.exprs(s.Rhs...)
		return
	}
	for i, value := range x.assigned(make([]draft, 0, 4), len(s.Lhs), s.Rhs) {
		x.define(s.Lhs[i], value)
	}
}

// assigned walks the right side of a definition, and appends a value for each of n names.
func (x *extractor) assigned(to []draft, n int, right []ast.Expr) []draft {
	if len(right) == 1 && n > 1 {
		shared := x.expr(right[0])
		for i := range n {
			to = append(to, x.result(right[0], shared, i))
		}
		return to
	}
	for to = x.values(to, right); len(to) < n; {
		to = append(to, 0)
	}
	return to[:n]
}

func (x *extractor) typeSwitch(s *ast.TypeSwitchStmt) {
	x.statement(s.Init)
	var name ast.Expr
	var operand draft
	if guard, ok := s.Assign.(*ast.AssignStmt); ok {
		name, operand = guard.Lhs[0], x.expr(guard.Rhs[0])
	} else {
		x.statement(s.Assign)
	}
	for _, clause := range s.Body.List {
		clause, value := clause.(*ast.CaseClause), operand
		for _, e := range clause.List {
			id, _ := e.(*ast.Ident)
			if t := x.typeExpr(e); len(clause.List) == 1 && (id == nil || id.Name != "nil") {
				value = x.apply(opValue, t)
			}
		}
		outer := x.enter()
		x.define(name, value)
		x.statements(clause.Body)
		x.leave(outer)
	}
}

func (x *extractor) localGroup(g *ast.GenDecl) {
	var values []draft
	for _, spec := range g.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			x.localType(spec)
		case *ast.ValueSpec:
			declared := x.apply(opValue, x.typeExpr(spec.Type))
			// A constant without a value repeats the last that had one.
			if g.Tok == token.VAR || len(spec.Values) > 0 || len(values) != len(spec.Names) {
				values = x.assigned(values[:0], len(spec.Names), spec.Values)
			}
			for i, id := range spec.Names {
				if spec.Type != nil {
					values[i] = declared
				}
				x.bind(id.Name, values[i])
			}
		}
	}
}

func (x *extractor) localType(spec *ast.TypeSpec) {
	// An expression cannot contain itself, so the type is unknown within its own definition.
	outer := x.enter()
	x.bind(spec.Name.Name, 0)
	x.typeParameters(spec.TypeParams, "_")
	t := x.typeExpr(spec.Type)
	x.leave(outer)
	if op := x.nodes[t].op; !spec.Assign.IsValid() && op != opStruct {
		t = x.apply(opDefined, t)
	}
	x.bind(spec.Name.Name, t)
}
