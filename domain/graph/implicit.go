package graph

import (
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

// protocols has, for each language, the methods that it or its standard library
// calls on an object that it is given. Such a call is written nowhere.
var protocols = [...]struct {
	extensions string
	methods    func() map[string]bool
}{
	{".go ", source.Words(`As Error Format GoString Is Len Less LogValue MarshalBinary MarshalJSON MarshalText MarshalXML
		MarshalYAML RoundTrip ServeHTTP String Swap UnmarshalBinary UnmarshalJSON UnmarshalText UnmarshalXML UnmarshalYAML Unwrap`)},
	{".js .jsx .mjs .cjs .ts .tsx .mts .cts ", source.Words(`handleEvent then toJSON toString valueOf`)},
	{".rb ", source.Words(`! != % & * ** + +@ - -@ / < << <= <=> == === =~ > >= >> ^ | ~ as_json coerce const_missing each eql?
		extended hash included inherited initialize_copy inspect method_missing prepended respond_to_missing? to_a to_ary
		to_hash to_int to_json to_param to_proc to_s to_str`)},
	{".php ", source.Words(`count current getIterator jsonSerialize key next offsetExists offsetGet offsetSet offsetUnset rewind valid
		__call __callStatic __clone __destruct __get __invoke __isset __serialize __set __toString __unserialize __unset`)},
}

func (g *Graph) calledImplicitly(n Node) bool {
	if !n.isSymbol() {
		return false
	}
	if g.decl(n).Flags.Has(source.Implicit) && slices.ContainsFunc(append(g.bases(n), n), g.startsImplicit) {
		return true
	}
	if g.decl(n).Kind != source.Method {
		return g.isInit(n)
	}
	_, name := source.SplitName(g.decl(n).Name)
	if !strings.HasPrefix(name, "_") && g.extendsOutside(g.holder(n)) {
		return true
	}
	for _, p := range protocols {
		if hasExtension(g.Path(n), p.extensions) {
			return p.methods()[name]
		}
	}
	return false
}

func (g *Graph) extendsOutside(class Node) bool {
	return slices.ContainsFunc(g.source.Edges(int(class.file)).Relations, func(r source.Relation) bool {
		return r.Kind == source.ExtendsOutside && g.nodeOf(class.file, r.From) == class
	})
}

// startsImplicit reports whether its language marked a declaration, and no base in the repository explains that.
func (g *Graph) startsImplicit(n Node) bool {
	return g.decl(n).Flags.Has(source.Implicit) && len(g.bases(n)) == 0
}

// renderedByName reports whether any of the files is a template, which code names in a string if at all.
func renderedByName(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		return hasExtension(file, ".erb .jbuilder .builder .phtml ") || strings.HasSuffix(file, ".blade.php")
	})
}

var (
	// decorator captures the mark and the last name of @app.route, #[get] or [HttpGet].
	decorator = text.Pattern(`^\s*(@|#\[|\[)(?:\w+(?:\.|::?|\\))*(\w+)`)
	// inert are the decorators, annotations and attributes that hand their subject to nobody.
	inert = source.Words(`abstractmethod asynccontextmanager atomic cache cached_property classmethod contextmanager dataclass define
		deleter deprecated final frozen getter lru_cache overload override property runtime_checkable setter singledispatch
		staticmethod total_ordering unique wraps
		AllArgsConstructor Builder CanIgnoreReturnValue CheckForNull Composable Data Deprecated EqualsAndHashCode Getter JvmInline
		JvmName JvmOverloads JvmStatic NoArgsConstructor NonNull Nonnull NotNull Nullable OptIn Override RequiredArgsConstructor
		SafeVarargs Setter Slf4j SneakyThrows Suppress SuppressWarnings Synchronized Throws ToString Transactional Value VisibleForTesting
		Conditional DebuggerStepThrough MethodImpl Obsolete Pure ReturnTypeWillChange SuppressMessage
		allow cfg cfg_attr cold deny doc expect inline instrument must_use skip target_feature track_caller warn`)
)

// registered lists the nodes that a decorator or the like may hand to a framework, each with that decorator.
func (g *Graph) registered(t Text, nodes []Node) (found []string, err error) {
	var paths []string
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool {
		return !n.isSymbol() || g.isTest(n) || !slices.Contains([]source.Kind{source.Function, source.Method, source.Class}, g.decl(n).Kind)
	})
	for _, n := range nodes {
		paths = append(paths, g.Path(n))
	}
	files, err := t.Lines(slices.Compact(paths)...)
	for _, n := range nodes {
		for _, d := range g.Declarations(n) {
			if by := registrar(files[d.Path], d); by != "" {
				found = append(found, d.Name+" ("+by+")")
			}
		}
	}
	return found, err
}

// registrar returns the first decorator of a declaration that is not inert, or "".
func registrar(lines []string, d Declaration) string {
	_, name := source.SplitName(d.Name)
	for i := max(d.Start, 1); i <= min(d.End, len(lines)); i++ {
		switch m := decorator().FindStringSubmatch(lines[i-1]); {
		case m != nil && !inert()[m[2]] && (m[1] != "[" || hasExtension(d.Path, ".cs ")):
			return m[2]
		case i >= d.Line && (m == nil || text.WordIndexes(lines[i-1], name) != nil):
			return ""
		}
	}
	return ""
}
