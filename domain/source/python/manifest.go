//go:build cgo

package python

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gate/domain/source"
)

// pyproject holds the settings with which build and test tools move the import root.
type pyproject struct {
	Tool struct {
		Setuptools struct {
			PackageDir map[string]string `toml:"package-dir"`
			Packages   any               // a list of names, or {find = {where = [...]}}
		}
		Poetry struct {
			Packages []struct{ From string }
		}
		Maturin struct {
			PythonSource string `toml:"python-source"`
		}
		Pytest struct {
			Pythonpath any
			Options    struct{ Pythonpath any } `toml:"ini_options"`
		}
		Pyright struct{ ExtraPaths []string }
	}
}

func extractPyproject(content []byte) *source.Facts {
	var project pyproject
	b := source.NewBuilder()
	b.Broken = toml.Unmarshal(content, &project) != nil
	tool := project.Tool
	roots := slices.Concat(
		[]string{tool.Setuptools.PackageDir[""], tool.Maturin.PythonSource}, tool.Pyright.ExtraPaths,
		folders(tool.Pytest.Pythonpath), folders(tool.Pytest.Options.Pythonpath), searched(tool.Setuptools.Packages))
	for _, included := range tool.Poetry.Packages {
		roots = append(roots, included.From)
	}
	for _, root := range roots {
		if root != "" {
			b.Set(rootKey, root)
		}
	}
	return b.Finish()
}

// folders reads a setting that is either a list or words in a string.
func folders(setting any) (all []string) {
	switch setting := setting.(type) {
	case string:
		return strings.Fields(setting)
	case []any:
		for _, element := range setting {
			if folder, ok := element.(string); ok {
				all = append(all, folder)
			}
		}
	}
	return all
}

func searched(packages any) []string {
	table, _ := packages.(map[string]any)
	find, _ := table["find"].(map[string]any)
	return folders(find["where"])
}
