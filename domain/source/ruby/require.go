//go:build cgo

package ruby

import (
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

var gemFolders source.Memo[struct{}, []string]

func (r *resolver) linkImport(i source.Import) {
	var file *source.File
	outside := false
	switch {
	case i.Flags.Has(computed):
	case i.Flags.Has(relative), strings.HasPrefix(i.Path, "."):
		file = r.feature(path.Dir(r.Self.Path), i.Path)
	default:
		file, outside = r.onLoadPath(i.Path)
	}
	switch {
	case file != nil:
		r.required = append(r.required, file)
		r.Imported(file.Path, i.Line)
	case outside:
		r.ImportedExternal(i.Path, i.Line)
	default:
		r.ImportUnresolved(i.Path, i.Line)
	}
}

func (r *resolver) feature(folder, name string) *source.File {
	return r.File(path.Join(folder, strings.TrimSuffix(name, ".rb")+".rb"))
}

// onLoadPath finds a file in the lib, spec and test folders around this one,
// else in the one gem of the repository that has it.
func (r *resolver) onLoadPath(name string) (found *source.File, outside bool) {
	for folder := r.Self.Path; folder != "."; {
		folder = path.Dir(folder)
		root := path.Join(folder, "lib")
		if base := path.Base(folder); (base == "spec" || base == "test") && r.feature(folder, name) != nil {
			root = folder
		}
		if file := r.feature(root, name); file != nil && file != r.Self {
			return file, false
		}
	}
	first, _, nested := strings.Cut(name, "/")
	outside = true
	for _, lib := range r.gemFolders() {
		switch file := r.feature(lib, name); {
		case file == nil || file == r.Self:
			outside = outside && (!nested || !r.HasDir(path.Join(lib, first)))
		case found != nil:
			return nil, false
		default:
			found = file
		}
	}
	return found, outside
}

func (r *resolver) gemFolders() []string {
	return gemFolders.Get(r.Linker, struct{}{}, func() (folders []string) {
		for _, gemspec := range r.Files(gems) {
			if area(gemspec.Path) == "" {
				folders = append(folders, path.Join(path.Dir(gemspec.Path), "lib"))
			}
		}
		return slices.Compact(folders)
	})
}
