package golang

import (
	"cmp"
	"path"
	"strings"

	"gate/domain/source"
)

func (l *linker) linkImports() {
	for i, imported := range l.Self.Imports {
		switch p := l.imported(l.self, i); p.outcome {
		case source.Resolved:
			l.Imported(p.path+"/", imported.Line)
		case source.External:
			l.ImportedExternal(imported.Path, imported.Line)
		case source.Unresolved:
			l.ImportUnresolved(imported.Path, imported.Line)
		}
	}
}

func (l *linker) imported(u *unit, position int) *pkg {
	if u.imported[position] == nil {
		u.imported[position] = l.importOf(u, u.Imports[position].Path)
	}
	return u.imported[position]
}

// plainlyNamed returns the import that is renamed to name, or is called as its
// path ends, or nil. That covers most, and spares resolving the others.
func (l *linker) plainlyNamed(u *unit, name string) *pkg {
	if u.likely == nil && len(u.Imports) > 0 {
		u.likely = make(map[string]int, len(u.Imports))
		for i, imported := range u.Imports {
			if imported.Alias == "" {
				u.likely[lastElement(imported.Path)] = i
			}
		}
		for i, imported := range u.Imports {
			if imported.Alias != "" {
				u.likely[imported.Alias] = i
			}
		}
	}
	i, ok := u.likely[name]
	if !ok {
		return nil
	}
	if p := l.imported(u, i); u.Imports[i].Alias == name || p.outcome != source.Resolved || p.name == name {
		return p
	}
	return nil
}

// An importTable holds the imports of a file that are not renamed.
type importTable struct {
	named  map[string]*pkg
	dotted []*pkg
}

func (l *linker) importsOf(u *unit) *importTable {
	if u.imports != nil {
		return u.imports
	}
	table := &importTable{named: map[string]*pkg{}}
	for i, imported := range u.Imports {
		switch p := l.imported(u, i); {
		case imported.Alias == "." && len(table.dotted) < maxDotted:
			table.dotted = append(table.dotted, p)
		case imported.Alias != "":
		case p.outcome == source.Resolved:
			table.named[p.name] = p
		default:
			for _, name := range possibleNames(p.path) {
				table.named[name] = cmp.Or(table.named[name], p)
			}
		}
	}
	u.imports = table
	return table
}

// possibleNames guesses what a package without source is called, as "yaml" for
// "go-yaml.v3". That only keeps its uses from counting as misses.
func possibleNames(importPath string) []string {
	words := strings.FieldsFunc(strings.ToLower(lastElement(importPath)), func(r rune) bool { return r == '-' || r == '.' })
	joined := strings.Join(words, "")
	return append(words, joined, strings.TrimPrefix(joined, "go"), strings.TrimSuffix(joined, "go"), path.Base(importPath))
}

// lastElement returns the end of an import path, before any major version.
func lastElement(importPath string) string {
	dir, last := path.Split(importPath)
	if dir != "" && len(last) > 1 && last[0] == 'v' && strings.Trim(last[1:], "0123456789") == "" {
		return path.Base(dir)
	}
	return last
}
