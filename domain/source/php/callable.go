//go:build cgo

package php

import (
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
	"gate/domain/text"
)

// opComputed is a method of X whose name is computed. It lies beyond the operations of package nominal.
const opComputed source.Op = 255

// takesCallbacks has the usual functions, of PHP and WordPress, to which a string is the name of a function.
var takesCallbacks = source.Words(`array_filter array_map array_reduce array_walk array_walk_recursive call_user_func
	call_user_func_array forward_static_call function_exists is_callable ob_start preg_replace_callback
	register_shutdown_function set_error_handler set_exception_handler spl_autoload_register uasort uksort usort
	add_action add_filter add_menu_page add_meta_box add_options_page add_settings_field add_settings_section add_shortcode
	add_submenu_page register_activation_hook register_deactivation_hook register_uninstall_hook remove_action remove_filter`)

// namedInString matches a class, a function, "Class::method" or Laravel's "Class@method".
var namedInString = text.Pattern(`^\\?((?:[A-Za-z_]\w*\\)*[A-Za-z_]\w*)(?:(::|@)([A-Za-z_]\w*))?$`)

// spelled returns the parts of the name in a string literal, if it holds one.
func spelled(n syntax.Node) (name, separator, method string) {
	text := n.Bytes()
	if kind := n.Kind(); kind != "string" && kind != "encapsed_string" || len(text) < 3 || len(text) > 200 {
		return "", "", ""
	}
	if m := namedInString().FindStringSubmatch(strings.ReplaceAll(string(text[1:len(text)-1]), `\\`, `\`)); m != nil {
		return m[1], m[2], m[3]
	}
	return "", "", ""
}

// stringLiteral records the class or the method that a string names in full.
func (w *walker) stringLiteral(n syntax.Node) {
	if !strings.ContainsAny(n.Text(), `\:@`) {
		return
	}
	switch class, separator, method := spelled(n); {
	case separator == "@" && !strings.Contains(class, `\`): // the router adds a namespace
		w.Call(n, w.Dot(nominal.AsCallee, 0, method), nil)
	case method != "":
		w.Call(n, w.Dot(nominal.AsCallee, w.Record(n, w.qualified(nominal.AsType, class)), method), nil)
	case strings.Contains(class, `\`):
		w.Record(n, w.qualified(nominal.AsType, class))
	}
}

// callback records the function that a string names where a callable is expected.
func (w *walker) callback(n syntax.Node) {
	if function, separator, _ := spelled(n); function != "" && separator == "" {
		w.Call(n, w.qualified(nominal.AsCallee, function), nil)
	}
}

// array walks an array, which is a callable if it holds an object or a class, and then a name.
func (w *walker) array(n syntax.Node) source.ExprID {
	var parts []syntax.Node
	for element := range n.Children() {
		if element.Kind() != "array_element_initializer" {
			continue
		}
		if key, _ := literal(element.First()); element.Has("=>") && strings.HasSuffix(key, "callback") {
			w.callback(nominal.Last(element))
		}
		if len(parts) < 3 {
			parts = append(parts, element)
		}
	}
	if len(parts) != 2 || parts[0].Has("=>") || parts[1].Has("=>") {
		return w.elements(n)
	}
	method, separator, _ := spelled(parts[1].First())
	if method == "" || separator != "" || strings.Contains(method, `\`) {
		return w.elements(n)
	}
	if owner, ok := w.callableOwner(parts[0].First()); ok {
		w.Call(parts[1], w.Dot(nominal.AsCallee, owner, method), nil)
	}
	return 0
}

// maxKeys bounds the keys of an array that are told apart.
const maxKeys = 10

// elements walks an array, and returns its type: a record if all its keys are written out, else a list.
func (w *walker) elements(n syntax.Node) source.ExprID {
	values := w.Each(n)
	if len(values) > maxKeys || !slices.ContainsFunc(values, func(v source.ExprID) bool { return v != 0 && v != w.Null() }) {
		return w.arrayOf(w.Shared(values))
	}
	var keys []string
	for element := range n.Children() {
		if key, ok := literal(element.First()); ok && element.Has("=>") && !strings.Contains(key, ",") {
			keys = append(keys, keyName(key))
		}
	}
	if len(keys) == len(values) {
		return w.Builtin(nominal.Fields(keys), values...)
	}
	return w.arrayOf(w.Shared(values))
}

// callableOwner walks the first element of a pair, and reports whether it may have methods.
func (w *walker) callableOwner(n syntax.Node) (owner source.ExprID, ok bool) {
	switch class, _, _ := spelled(n); {
	case class != "":
		return w.Record(n, w.qualified(nominal.AsType, class)), true
	case n.Kind() == "class_constant_access_expression" && strings.EqualFold(nominal.Last(n).Text(), "class"):
		return w.className(n.First()), true
	case strings.EqualFold(n.Text(), "__CLASS__"):
		return w.Self, true
	}
	return w.Visit(n), nominal.OneOf(n.Kind(), "variable_name member_access_expression object_creation_expression member_call_expression function_call_expression")
}

// countMagic counts the calls that may reach the repository without naming a method that it
// declares there: computed ones, and those that __call or a library's base class passes on, as a facade does.
func (k *linker) countMagic() {
	counted := map[source.ExprID]bool{}
	for _, use := range k.Self.Uses {
		switch e := k.Self.Exprs[use.Expr]; {
		case counted[use.Expr]:
		case e.Op == opComputed:
			counted[use.Expr] = true
			for _, class := range k.Value(k.Self, e.X).Parts {
				for _, s := range k.Members(class.Scope(), class.Name) {
					if s.Kind == source.Method && strings.HasPrefix(nominal.LastName(s.Name), e.Name) {
						k.Miss(use, nominal.LastName(s.Name))
					}
				}
			}
		case e.Op == source.OpCall:
			callee := k.Self.Exprs[e.X]
			owner := k.Value(k.Self, callee.X)
			if owner.Kind != nominal.Object || k.Member(owner, nominal.QueryOf(k.Self, callee)).Found() {
				continue
			}
			if owner.Parts[0].File != k.Self || k.inherits(owner, "__call") || k.inherits(owner, "__callStatic") {
				k.Miss(use, callee.Name)
			}
		}
	}
}

func (k *linker) inherits(class nominal.Value, method string) bool {
	return k.Inherited(class, nominal.Query{Name: method, Role: nominal.AsCallee, File: k.Self, Args: -1}).Found()
}
