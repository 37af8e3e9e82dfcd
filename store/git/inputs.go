package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gate/store/home"
)

// Inputs are what [Repo.Changes] depends on, beside the worktree's own files. Some may not exist.
type Inputs struct {
	Folders []string // those that have HEAD, the index and the packed refs
	Refs    []string // the folders below which branches are kept
	Files   []string // settings and ignore rules
}

// Inputs asks git where it keeps them.
func (r Repo) Inputs(ctx context.Context) (Inputs, error) {
	out, err := r.line(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
	if err != nil {
		return Inputs{}, err
	}
	own, common, _ := strings.Cut(out, "\n")
	settings, err := r.settingFiles(ctx)
	return Inputs{
		Folders: []string{own, common},
		Refs: []string{
			filepath.Join(common, "refs/heads"),
			filepath.Join(common, reftableFolder), filepath.Join(own, reftableFolder),
		},
		Files: append(settings, filepath.Join(common, "info/exclude")),
	}, err
}

// settingFiles lists the files that git reads settings and the user's ignore rules from, or would if they existed.
func (r Repo) settingFiles(ctx context.Context) ([]string, error) {
	// The defaults are in git-config(1), under FILES and core.excludesFile.
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home.Expand("~/.config"))
	files := []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), home.Expand("~/.gitconfig")),
		filepath.Join(xdg, "git/config"), filepath.Join(xdg, "git/ignore"),
	}
	from := func(dir, path string) string {
		if path = home.Expand(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	// A setting is two fields: its origin, and its key with any value on a second line.
	fields, err := r.names(ctx, "config", "--list", "--show-origin", "-z")
	for ; len(fields) >= 2; fields = fields[2:] {
		origin, inFile := strings.CutPrefix(fields[0], "file:")
		if origin = from(r.Dir, origin); inFile {
			files = append(files, origin)
		}
		switch key, value, _ := strings.Cut(fields[1], "\n"); {
		case key == "core.excludesfile":
			files = append(files, from(r.Dir, value))
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			files = append(files, from(filepath.Dir(origin), value))
		}
	}
	slices.Sort(files)
	return slices.Compact(files), err
}
