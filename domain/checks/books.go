package checks

import (
	"encoding/json"
	"maps"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/ini.v1"

	"gate/domain/text"
)

// A book is the recipes of one file, by name.
type book map[string]recipe

// A recipe is what a name stands for in a Makefile, a package.json or the like.
type recipe struct {
	needs []string // the recipes that run with it
	lines []string // for a shell
	// opaque says that what it runs could not be read.
	opaque bool
}

// book reads the first of some files that a folder has.
func (f *finder) book(dir string, read func(file string) book, names ...string) book {
	file := f.first(dir, names...)
	if _, known := f.books[file]; !known && file != "" {
		f.books[file] = read(file)
	}
	return f.books[file]
}

var (
	makefiles = []string{"GNUmakefile", "makefile", "Makefile"}
	justfiles = []string{"justfile", "Justfile", ".justfile"}
	toxFiles  = []string{"tox.ini", "tox.toml", "pyproject.toml"}

	assignment   = text.Pattern(`^(?:export\s+|override\s+)?([\w.-]+)\s*([:?+!]*)=\s*(.*)$`)
	ruleHead     = text.Pattern(`^@?([^\s:#=][^:#=]*(?:=[^:#]*)?)::?(?:\s+|$|\b)([^#;]*)(?:;(.*))?`)
	makeVariable = text.Pattern(`\$\$|\$[({][\w.-]+[)}]|\{\{\s*[\w-]+\s*\}\}`)
)

// rules reads a Makefile or a justfile, which are alike: a name, a colon and what it needs, then indented lines.
// Conditions are not decided, so a recipe has the lines of all of its branches.
func (f *finder) rules(file string) book {
	b, vars := book{}, map[string]string{"MAKE": "make"}
	isMake := strings.Contains(strings.ToLower(path.Base(file)), "makefile")
	var current []string
	for line := range strings.Lines(strings.ReplaceAll(f.withIncludes(file), "\\\n", " ")) {
		trimmed := strings.TrimSpace(line)
		if line[0] == '\t' || line[0] == ' ' && !isMake {
			for _, name := range current {
				b[name] = recipe{needs: b[name].needs, lines: append(b[name].lines, trimmed)}
			}
		} else if set := assignment().FindStringSubmatch(trimmed); set != nil {
			if _, known := vars[set[1]]; !known {
				vars[set[1]] = strings.Trim(set[3], `"'`)
			}
		} else if head := ruleHead().FindStringSubmatch(trimmed); head != nil {
			current = strings.Fields(head[1])
			if !isMake {
				current = current[:1] // the others are its parameters
			}
			for _, name := range current {
				b[name] = recipe{
					needs: append(b[name].needs, strings.Fields(head[2])...), lines: append(b[name].lines, head[3]),
				}
			}
			if _, known := b[""]; !known && !strings.HasPrefix(current[0], ".") {
				b[""] = recipe{needs: current[:1]}
			}
		}
	}
	for name, r := range b {
		lines := make([]string, len(r.lines))
		for i, line := range r.lines {
			lines[i] = strings.TrimLeft(substitute(line, vars), "@-+ ")
		}
		b[name] = recipe{needs: strings.Fields(substitute(strings.Join(r.needs, " "), vars)), lines: lines}
	}
	return b
}

var includeLine = text.Pattern(`(?m)^(?:-?include|import\??)\s+['"]?([^\s'"]+)['"]?$`)

func (f *finder) withIncludes(file string) string {
	return includeLine().ReplaceAllStringFunc(f.text(file), func(line string) string {
		return f.text(path.Join(path.Dir(file), includeLine().FindStringSubmatch(line)[1]))
	})
}

// substitute expands variables a few times over, since one may name another.
// Those that the file does not set are empty.
func substitute(line string, vars map[string]string) string {
	const rounds = 3
	for n := 0; n < rounds && len(line) < MaxCommandBytes; n++ {
		line = makeVariable().ReplaceAllStringFunc(line, func(reference string) string {
			name := strings.Trim(reference, "$(){} ")
			switch value, known := vars[name]; {
			case reference == "$$":
				return reference
			case !known && secretName().MatchString(name):
				return "$$" + name
			default:
				return value
			}
		})
	}
	return strings.ReplaceAll(line, "$$", "$")
}

// packageScripts reads a package.json or a composer.json.
func (f *finder) packageScripts(file string) book {
	var manifest struct{ Scripts map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(f.text(file)), &manifest) // one that cannot be read has no scripts
	b := book{}
	for name, raw := range manifest.Scripts {
		r, lines := recipe{needs: []string{"pre" + name, "post" + name}}, []string{""}
		if json.Unmarshal(raw, &lines[0]) != nil {
			_ = json.Unmarshal(raw, &lines)
		}
		for _, line := range lines {
			if other, is := strings.CutPrefix(line, "@"); is && manifest.Scripts[other] != nil {
				r.needs = append(r.needs, other)
			} else {
				r.lines = append(r.lines, strings.TrimPrefix(line, "@"))
			}
		}
		b[name] = r
	}
	return b
}

var toxSubstitution = text.Pattern(`\{posargs:?([^{}]*)\}|\{[^{}]*\}/?|^[\w!,{}-]+:\s|^-\s`)

// toxEnvironments reads tox's settings. The environment that the others inherit from is "py".
func (f *finder) toxEnvironments(file string) book {
	b := book{}
	add := func(name string, lines ...string) {
		r := b[name]
		for _, line := range lines {
			line = strings.ReplaceAll(strings.TrimSpace(line), "{envpython}", "python")
			r.lines = append(r.lines, toxSubstitution().ReplaceAllString(line, "$1"))
		}
		b[name] = r
	}
	if path.Ext(file) == ".ini" {
		options := ini.LoadOptions{
			AllowPythonMultilineValues: true, SkipUnrecognizableLines: true, IgnoreInlineComment: true,
		}
		settings, err := ini.LoadSources(options, []byte(f.text(file)))
		if err != nil {
			return b
		}
		for _, section := range settings.Sections() {
			if name, is := strings.CutPrefix(section.Name(), "testenv"); is && section.HasKey("commands") {
				lines := strings.Split(strings.ReplaceAll(section.Key("commands").Value(), "\\\n", " "), "\n")
				add(toxName(strings.TrimPrefix(name, ":")), lines...)
			}
		}
		return b
	}
	type environment struct{ Commands [][]any } // a word, or a table that stands for some
	type settings struct {
		Base environment `toml:"env_run_base"`
		Env  map[string]environment
	}
	var top struct {
		settings
		Tool struct{ Tox settings }
	}
	_ = toml.Unmarshal([]byte(f.text(file)), &top) // one that cannot be read has no environments
	for _, s := range []settings{top.settings, top.Tool.Tox} {
		environments := map[string]environment{"": s.Base}
		maps.Copy(environments, s.Env)
		for name, e := range environments {
			for _, command := range e.Commands {
				var words []string
				for _, word := range command {
					if s, is := word.(string); is {
						words = append(words, s)
					}
				}
				add(toxName(name), strings.Join(words, " "))
			}
		}
	}
	return b
}

var pythonVersion = text.Pattern(`^(py(py)?[\d.]*t?|\d\.\d+t?)?$`)

func toxName(name string) string {
	if pythonVersion().MatchString(name) {
		return "py"
	}
	return name
}

var (
	noxSession = text.Pattern(`(?s)^(?:nox\.)?session\b(.*?)\ndef (\w+)\(`)
	noxName    = text.Pattern(`\bname=["']([^"']+)`)
	noxRun     = text.Pattern(`(?s)\.run\((.*?)\)`)
	quoted     = text.Pattern(`"([^"]*)"|'([^']*)'`)
)

// noxSessions reads the calls of session.run in each session of a noxfile.
func (f *finder) noxSessions(file string) book {
	b := book{}
	for part := range strings.SplitSeq(strings.ReplaceAll(f.text(file), "\n@nox.session", "\n@session"), "\n@session") {
		head := noxSession().FindStringSubmatch("session" + part)
		if head == nil || strings.HasPrefix(f.text(file), part) {
			continue
		}
		name, r := head[2], recipe{}
		if given := noxName().FindStringSubmatch(head[1]); given != nil {
			name = given[1]
		}
		for _, call := range noxRun().FindAllStringSubmatch(part, -1) {
			r.lines = append(r.lines, strings.Join(quoted().FindAllString(call[1], -1), " "))
		}
		r.opaque = len(r.lines) == 0
		b[name] = r
	}
	return b
}
