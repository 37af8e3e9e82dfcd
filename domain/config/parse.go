package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/text"
)

// MaxBytes is the largest config.toml that is read.
const MaxBytes = 1 << 20

// Parse reads the content of config.toml, whose path is only for messages.
func Parse(path string, content []byte) (Config, error) {
	c := Default()
	faults := []string{fmt.Sprintf("it is larger than %d bytes", MaxBytes)}
	if len(content) <= MaxBytes {
		if err := toml.NewDecoder(bytes.NewReader(text.Decode(content))).DisallowUnknownFields().Decode(&c); err != nil {
			faults = explain(err)
		} else {
			faults = c.faults()
		}
	}
	if len(faults) > 0 {
		return Config{}, fault.New(fault.ConfigInvalid, "%s: %s; correct the file and try again", path, text.Line(strings.Join(faults, "; ")))
	}
	return c, nil
}

func explain(err error) []string {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var faults []string
		for _, unknown := range strict.Errors {
			line, _ := unknown.Position()
			faults = append(faults, fmt.Sprintf("line %d: unknown key %s", line, unknownKey(unknown.Key())))
		}
		return faults
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		message = fmt.Sprintf("line %d: %s", line, message)
	}
	return []string{message}
}

// unknownKey names a dotted key, with the nearest one that its table has.
func unknownKey(key []string) string {
	name, table := fmt.Sprintf("%q", strings.Join(key, ".")), reflect.TypeFor[Config]()
	for _, part := range key {
		if table.Kind() != reflect.Struct {
			if table.Kind() != reflect.Map {
				break
			}
			table = table.Elem()
			continue
		}
		known := keysOf(table)
		i := slices.Index(known, strings.ToLower(part))
		if i >= 0 {
			table = table.Field(i).Type
			continue
		}
		if slices.Contains(keysOf(reflect.TypeFor[Config]()), part) {
			return name + " (move it above the first [table])"
		}
		if suggestion := text.Suggest(part, known); suggestion != "" {
			return name + suggestion
		}
		return name + " (known there: " + strings.Join(known, ", ") + ")"
	}
	return name
}

func keysOf(table reflect.Type) []string {
	var keys []string
	for field := range table.Fields() {
		keys = append(keys, field.Tag.Get("toml"))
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
	permissions("", c.Permissions)
	require(c.Permissions != "", "permissions is empty")
	require(c.MaxParallel >= 1 && c.MaxParallel <= 64, "max_parallel must be from 1 to 64")
	for field, value := range reflect.ValueOf(c.Limits).Fields() {
		number := value.Convert(reflect.TypeFor[float64]()).Float()
		require(number <= 1e9 && (number > 0 || number == 0 && field.Name == "Repairs"),
			"limits.%s must be above 0 and at most 1,000,000,000", field.Tag.Get("toml"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		p := c.Providers[name]
		permissions("providers."+name+".", p.Permissions)
		require(p.ACP == nil || len(p.ACP) > 0 && p.ACP[0] != "", "providers.%s.acp must start with a program", name)
		require(slices.Contains([]agent.Transport{"", agent.ACP, agent.Headless}, p.Transport),
			"providers.%s.transport is %q, not acp or headless", name, p.Transport)
	}
	for _, root := range slices.Sorted(maps.Keys(c.Projects)) {
		p := c.Projects[root]
		permissions(fmt.Sprintf("projects.%q.", root), p.Permissions)
		require(filepath.IsAbs(root) || strings.HasPrefix(root, "~/"), "projects.%q must be an absolute path", root)
		for _, file := range p.Copy {
			require(filepath.IsLocal(file), "projects.%q.copy names %q, which is outside the repository", root, file)
		}
	}
	return faults
}
