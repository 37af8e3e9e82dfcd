package everyday

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/natefinch/atomic"

	"gate/domain/checks"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/store/git"
	"gate/store/home"
	"gate/tools/proof"
)

// Known is what the user has seen of a repository's checks, in `gate init` or in their own settings.
type known struct {
	Commands []string       `json:"commands"` // all that they have ever seen, since branches differ
	Checks   []checks.Check `json:"checks"`   // those that they saw last

	repo     git.Repo
	file     string
	settings config.Project
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// readConfig returns the defaults where there can be no data folder, or it is closed, as inside a step's sandbox.
func readConfig(data home.Dir) (config.Config, error) {
	settings, err := data.Config()
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return config.Default(), nil
	}
	return settings, err
}

// readKnown finds nothing inside a step's sandbox either.
func readKnown(data home.Dir, repo git.Repo) (*known, error) {
	k := &known{repo: repo, file: data.SeenChecks(digest(repo.Common))}
	settings, err := data.Config()
	if errors.Is(err, fs.ErrPermission) {
		return k, nil
	} else if err != nil {
		return nil, err
	}
	k.settings = home.SettingsOf(settings, repo.Root())
	return k, readJSON(k.file, k)
}

// readJSON leaves the value alone if there is no file. One that is damaged counts as none, and is written anew.
func readJSON[T any](file string, value *T) error {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if read := *value; err == nil && json.Unmarshal(content, &read) == nil {
		*value = read
	}
	return err
}

func writeJSON[T any](file string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(file, bytes.NewReader(content))
}

// see records that the user has seen some checks.
func (k *known) see(list []checks.Check) error {
	for _, check := range list {
		if !slices.Contains(k.Commands, check.Command) {
			k.Commands = append(k.Commands, check.Command)
		}
	}
	k.Checks = list
	return writeJSON(k.file, k)
}

func (k *known) isEmpty() bool { return len(k.Commands) == 0 && len(k.settings.Checks) == 0 }

func (k *known) hasSeen(list []checks.Check) bool {
	unseen := func(c checks.Check) bool { return !slices.Contains(k.Commands, c.Command) }
	return k.settings.Checks != nil || !slices.ContainsFunc(list, unseen)
}

// checksAt returns the checks as a commit has them, so that no change can loosen its own.
// Until their file is committed, those that the user saw last come before any that Gate finds.
func (k *known) checksAt(ctx context.Context, commit string) ([]checks.Check, error) {
	set, err := proof.ChecksAt(ctx, k.repo, commit)
	if set.Found && len(k.Checks) > 0 {
		set.Checks = k.Checks
	}
	return k.settings.Over(set).Checks, err
}

// readGateFile reads the checkout's own gate.toml, and fails with [fs.ErrNotExist] if it has none.
func readGateFile(repo git.Repo) (checks.Set, error) {
	path := filepath.Join(repo.Dir, checks.File)
	info, err := os.Lstat(path)
	if err != nil {
		return checks.Set{}, err
	}
	if !info.Mode().IsRegular() {
		return checks.Set{}, fault.New(fault.ConfigInvalid,
			"%s is a link or a folder; put the file itself in its place", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return checks.Set{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, config.MaxBytes+1))
	if err != nil {
		return checks.Set{}, err
	}
	return config.ParseGateFile(content)
}

// editsGateFile reports whether the checkout's gate.toml no longer lists the checks that came from that file.
func editsGateFile(repo git.Repo, list []checks.Check) bool {
	now, _ := readGateFile(repo) // one that is gone or broken lists none
	return slices.ContainsFunc(list, func(c checks.Check) bool {
		return c.Source == checks.File && !slices.Contains(now.Checks, c)
	})
}
