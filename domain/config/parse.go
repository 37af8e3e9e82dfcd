package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gate/domain/agent"
	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/text"
)

// MaxBytes is the largest config.toml that is read.
const MaxBytes = 1 << 20

// maxFaults keeps a message short enough to read.
const maxFaults = 10

// Parse reads the content of config.toml, whose path is only for messages.
func Parse(path string, content []byte) (Config, error) {
	c := Default()
	err := decode(path, content, &c, func() []string {
		return slices.Concat(c.faults(), c.sandboxFaults(), c.repeatedRemotes())
	})
	if err != nil {
		return Config{}, err
	}
	return c, nil
}

// decode reads a file into a struct, and then asks what else is wrong with that.
func decode[T any](path string, content []byte, into *T, validate func() []string) error {
	faults := []string{fmt.Sprintf("it is larger than %d bytes", MaxBytes)}
	if len(content) <= MaxBytes {
		root := reflect.TypeFor[T]()
		content = text.DecodeLines(content)
		if err := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(into); err != nil {
			faults = explain(root, err, content)
		} else {
			faults = slices.Concat(repeatedKeys(root, content), validate())
		}
	}
	if len(faults) > maxFaults {
		faults = append(faults[:maxFaults], fmt.Sprintf("and %d more", len(faults)-maxFaults))
	}
	if len(faults) == 0 {
		return nil
	}
	return fault.New(fault.ConfigInvalid, "%s: %s; correct the file and try again", path, text.Line(strings.Join(faults, "; ")))
}

func explain(root reflect.Type, err error, content []byte) []string {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var faults []string
		for _, unknown := range strict.Errors {
			line, _ := unknown.Position()
			faults = append(faults, fmt.Sprintf("line %d: unknown key %s", line, unknownKey(root, unknown.Key())))
		}
		return faults
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	located, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return []string{message}
	}
	line, _ := located.Position()
	if key := located.Key(); strings.HasPrefix(message, "cannot ") && len(key) > 0 { // the decoder's own words name Go types
		return []string{fmt.Sprintf("line %d: %s", line, wrongType(root, key))}
	}
	if !strings.Contains(message, " already ") { // a repeated key is well written
		message += hint(strings.Split(string(content), "\n")[line-1])
	}
	return []string{fmt.Sprintf("line %d: %s", line, message)}
}

// hint names the usual slips in a line that is not TOML. It does not quote the line, which may hold a key.
func hint(line string) string {
	switch {
	case strings.ContainsAny(line, "“”‘’"):
		return " (use straight quotes)"
	case strings.ContainsRune(line, '\u00a0'):
		return " (the line has a no-break space; type it again)"
	case strings.Contains(line, `\`):
		return ` (put a path with \ in single quotes)`
	case strings.Contains(line, "=") && !strings.ContainsAny(line, `"'`):
		return " (text needs quotes, and a number takes no unit or comma)"
	}
	return ""
}

func wrongType(root reflect.Type, key []string) string {
	wanted, rest := typeAt(root, key)
	name := strings.Join(key[:len(key)-len(rest)], ".")
	if strings.EqualFold(name, "provider") && len(rest) > 0 {
		return `provider is no table (did you mean "providers"?)`
	}
	return name + " must be " + describe(wanted)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text in quotes"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Struct {
			return "a list of tables, each under a heading in [[double brackets]]"
		}
		return `a list such as ["a", "b"]`
	}
	return "a [table]"
}

// typeAt follows a dotted key as far as a type has it, and returns the type there with the parts that are left.
func typeAt(t reflect.Type, key []string) (reflect.Type, []string) {
	for depth, part := range key {
		t = tableOf(t)
		if t.Kind() == reflect.Map {
			t = t.Elem()
		} else if i := slices.Index(keysOf(t), strings.ToLower(part)); i >= 0 {
			t = t.Field(i).Type
		} else {
			return t, key[depth:]
		}
	}
	return t, nil
}

// places say where the keys of each file belong.
var places = map[reflect.Type][]struct {
	table reflect.Type
	where string
}{
	reflect.TypeFor[Config](): {
		{reflect.TypeFor[Config](), "above the first [table]"},
		{reflect.TypeFor[Limits](), "under [limits]"},
		{reflect.TypeFor[Temporal](), "under [temporal]"},
		{reflect.TypeFor[Provider](), "under [providers.NAME]"},
		{reflect.TypeFor[Project](), `under [projects."PATH"]`},
		{reflect.TypeFor[Allow](), `under [providers.NAME.allow] or [projects."PATH".allow]`},
	},
	reflect.TypeFor[checks.Set](): {
		{reflect.TypeFor[checks.Set](), "above the first [[checks]]"},
		{reflect.TypeFor[checks.Check](), "under [[checks]]"},
	},
}

// unknownKey names a dotted key, with the place where it belongs or the nearest one that its table has.
func unknownKey(root reflect.Type, key []string) string {
	name := fmt.Sprintf("%q", text.Head(strings.Join(key, "."), 200))
	table, rest := typeAt(root, key)
	if len(rest) == 0 {
		return name
	}
	suggestion := text.Suggest(rest[0], keysOf(table))
	if suggestion != "" && len(rest) > 1 { // a misspelt table
		return name + suggestion
	}
	for _, place := range places[root] {
		if slices.Contains(keysOf(place.table), rest[0]) {
			return name + " (move it " + place.where + ")"
		}
	}
	return name + cmp.Or(suggestion, " (known there: "+strings.Join(keysOf(table), ", ")+")")
}

// repeatedKeys finds keys that differ only in letter case, of which the decoder would silently keep the last.
func repeatedKeys(root reflect.Type, content []byte) []string {
	var faults []string
	var visit func(table map[string]any, at []string)
	visit = func(table map[string]any, at []string) {
		t, _ := typeAt(root, at)
		seen := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(table)) {
			path := slices.Concat(at, []string{key})
			if first, ok := seen[strings.ToLower(key)]; ok && t.Kind() == reflect.Struct {
				faults = append(faults, fmt.Sprintf("%s is also given as %s", strings.Join(path, "."), first))
			}
			seen[strings.ToLower(key)] = key
			if inner, ok := table[key].(map[string]any); ok {
				visit(inner, path)
			}
		}
	}
	var top map[string]any
	_ = toml.Unmarshal(content, &top) // it has been decoded before
	visit(top, nil)
	return faults
}

// tableOf returns the type of each table in a list of them, and any other type as it is.
func tableOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
		return t.Elem()
	}
	return t
}

// keysOf lists a table's keys, in the order of its fields. Those that no file has come last.
func keysOf(table reflect.Type) []string {
	if table.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for field := range table.Fields() {
		if key := field.Tag.Get("toml"); key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c Config) faults() []string {
	var faults []string
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	permissions := func(table string, p agent.Permissions) {
		require(slices.Contains([]agent.Permissions{"", agent.Standard, agent.Ask, agent.Bypass}, p),
			"%spermissions is %q, not standard, ask or bypass", table, p)
	}
	variables := func(table string, env map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			before, _, joined := strings.Cut(name, "=") // what follows may be a key
			require(name != "" && !joined, `%senv has a wrong name at %q; write NAME = "value"`, table, before)
		}
	}
	permissions("", c.Permissions)
	require(len(c.Notify) == 0 || isAbsolute(c.Notify[0]) || c.Notify[0] != "" && filepath.Base(c.Notify[0]) == c.Notify[0],
		"notify must start with a program on the PATH, or its absolute path")
	require(c.Permissions != "", "permissions is empty")
	require(c.MaxParallel >= 1 && c.MaxParallel <= 64, "max_parallel must be from 1 to 64")
	faults = append(faults, c.Temporal.faults()...)
	for field, value := range reflect.ValueOf(c.Limits).Fields() {
		number := value.Convert(reflect.TypeFor[float64]()).Float()
		require(number <= 1e9 && (number > 0 || number == 0 && (field.Name == "Repairs" || field.Name == "Faults")),
			"limits.%s must be above 0 and at most 1,000,000,000", field.Tag.Get("toml"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		p := c.Providers[name]
		permissions("providers."+name+".", p.Permissions)
		variables("providers."+name+".", p.Env)
		require(p.ACP != nil || name == strings.ToLower(name), "providers.%s has no acp command, and built-in names are in lower case", name)
		// A relative path would lead into the repository: to a program that it supplies, or to a login that a step commits.
		require(p.ACP == nil || len(p.ACP) > 0 && (isAbsolute(p.ACP[0]) || filepath.Base(p.ACP[0]) == p.ACP[0]),
			"providers.%s.acp must start with a program on the PATH, or its absolute path", name)
		require(p.Home == "" || isAbsolute(p.Home), "providers.%s.home must be an absolute path, or start with ~/", name)
		require(slices.Contains([]agent.Transport{"", agent.ACP, agent.Headless}, p.Transport),
			"providers.%s.transport is %q, not acp or headless", name, p.Transport)
	}
	for _, root := range slices.Sorted(maps.Keys(c.Projects)) {
		p := c.Projects[root]
		permissions(fmt.Sprintf("projects.%q.", root), p.Permissions)
		variables(fmt.Sprintf("projects.%q.", root), p.Env)
		require(isAbsolute(root) || IsURL(root), "projects.%q must be an absolute path", root)
		faults = append(faults, p.runnerFaults(root)...)
		for _, wrong := range checks.Complete(p.Checks, "config.toml") {
			faults = append(faults, fmt.Sprintf("projects.%q: %s", root, wrong))
		}
		for _, file := range p.Copy {
			require(filepath.IsLocal(file), "projects.%q.copy names %q, which is outside the repository", root, file)
		}
	}
	return faults
}

func isAbsolute(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }
