package proof

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"gate/domain/text"
	"gate/store/home"
	"gate/store/sandbox"
	"gate/store/sandbox/rule"
)

// cargoTarget returns the folder in which cargo builds for a command in dir, if anything names one.
// Builds of old code must not reach it: the user's next build would take them for fresh.
func cargoTarget(dir string) string {
	if named := cmp.Or(os.Getenv("CARGO_TARGET_DIR"), os.Getenv("CARGO_BUILD_TARGET_DIR")); named != "" {
		return absolute(dir, named)
	}
	var folders []string
	for above := dir; !slices.Contains(folders, filepath.Join(above, ".cargo")); above = filepath.Dir(above) {
		folders = append(folders, filepath.Join(above, ".cargo"))
	}
	for _, folder := range append(folders, home.Expand(sandbox.CargoHome())) {
		for _, name := range []string{"config", "config.toml"} {
			var settings struct {
				Build struct {
					TargetDir string `toml:"target-dir"`
				} `toml:"build"`
			}
			content, _ := os.ReadFile(filepath.Join(folder, name)) // cargo itself reports one that is faulty
			if toml.Unmarshal(text.Decode(content), &settings) == nil && settings.Build.TargetDir != "" {
				return absolute(filepath.Dir(folder), settings.Build.TargetDir)
			}
		}
	}
	return ""
}

func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// outsideCargoTarget returns that folder for the user's own checkout, if it lies elsewhere, and sees that it exists.
// A step's settings are its agent's, and may name nothing for a scratch tree to show.
func (j *judge) outsideCargoTarget() (folder string, err error) {
	dir := j.path(j.Subdir)
	hasManifest := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "Cargo.toml"))
		return err == nil
	}
	if j.Commit != "" || !hasManifest(dir) && !hasManifest(j.Repo.Dir) {
		return "", nil
	}
	if folder = cargoTarget(dir); folder == "" || rule.Within(sandbox.Resolve(folder), j.Repo.Dir) {
		return "", nil
	}
	return sandbox.Resolve(folder), os.MkdirAll(folder, 0o777)
}
