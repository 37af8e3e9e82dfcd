package golang

import (
	"cmp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"gate/domain/source"
)

// extractManifest reads a go.mod or a go.work.
func extractManifest(name string, content []byte) *source.Facts {
	b := source.NewBuilder()
	if name == workFile {
		work, err := modfile.ParseWork(name, content, anyVersion)
		if b.Broken = err != nil; !b.Broken {
			for _, use := range work.Use {
				b.Set(useSetting, slashed(use.Path))
			}
			setReplacements(b, work.Replace)
		}
		return b.Finish()
	}
	mod, err := modfile.Parse(name, content, anyVersion)
	if b.Broken = err != nil || mod.Module == nil; b.Broken {
		b.Set(moduleSetting, modfile.ModulePath(content))
	} else {
		b.Set(moduleSetting, mod.Module.Mod.Path)
		setReplacements(b, mod.Replace)
	}
	return b.Finish()
}

// anyVersion stands in for every version, since a branch name or a hash is one only after a look-up.
func anyVersion(modulePath, _ string) (string, error) {
	_, major, _ := module.SplitPathVersion(modulePath)
	return cmp.Or(module.PathMajorPrefix(major), "v0") + ".0.0", nil
}

func setReplacements(b *source.Builder, replacements []*modfile.Replace) {
	for _, r := range replacements {
		dir := ""
		if r.New.Version == "" {
			dir = slashed(r.New.Path)
		}
		b.Set(replaceSetting, r.Old.Path+" "+dir)
	}
}

func slashed(dir string) string { return strings.ReplaceAll(dir, `\`, "/") }
