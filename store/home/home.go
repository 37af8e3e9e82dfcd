// Package home lays out Gate's data folder.
package home

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gate/domain/config"
	"gate/domain/fault"
)

// Variable names the data folder in the environment.
const Variable = "GATE_HOME"

// A Dir is the absolute path of the data folder, which may not exist yet.
type Dir string

// Locate returns $GATE_HOME, or else Gate's folder in the user's data directory.
func Locate() (Dir, error) {
	dir := os.Getenv(Variable)
	if dir == "" {
		data, err := userData()
		if err != nil {
			return "", fault.New(fault.ConfigInvalid, "there is no data folder (%w); set %s", err, Variable)
		}
		dir = filepath.Join(data, "gate")
	}
	dir, err := filepath.Abs(Expand(dir))
	return Dir(dir), err
}

// Moved reports whether Locate depends on a variable that a client may strip.
func Moved() bool { return os.Getenv(Variable) != "" || os.Getenv("XDG_DATA_HOME") != "" }

func userData() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	user, err := os.UserHomeDir()
	return cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(user, ".local", "share")), err
}

// Expand replaces a leading "~/" by the user's home folder.
func Expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, rest)
		}
	}
	return path
}

// SameFile reports whether two paths lead to one file or folder. It sees
// through links, trailing slashes and letter case.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Create makes the folder, for its owner alone.
func (d Dir) Create() error {
	err := os.MkdirAll(string(d), 0o700)
	if err != nil && !fault.Is(err, fault.DiskFull) {
		return fault.New(fault.ConfigInvalid,
			"cannot create the data folder (%w); set %s to a folder that you can write", err, Variable)
	}
	return err
}

func (d Dir) path(parts ...string) string {
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// ConfigFile is the user's settings.
func (d Dir) ConfigFile() string { return d.path("config.toml") }

// StateFile is the database of everything that cannot be rebuilt.
func (d Dir) StateFile() string { return d.path("state.db") }

// TokenFile holds the bearer token.
func (d Dir) TokenFile() string { return d.path("token") }

// IndexDir holds a project's memory.
func (d Dir) IndexDir(projectID string) string { return d.path("index", projectID) }

// CacheDir holds what is known about the installed agents.
func (d Dir) CacheDir() string { return d.path("cache") }

// WorktreeDir holds the worktrees. Ordinary Makefiles break on a space in their path, which
// the data folder has on macOS, so there they are kept in the user's home folder.
func (d Dir) WorktreeDir() string {
	user, err := os.UserHomeDir()
	if err != nil || !strings.Contains(string(d), " ") || strings.Contains(user, " ") {
		return d.path("worktrees")
	}
	return filepath.Join(user, ".gate-worktrees", fmt.Sprintf("%.4x", sha256.Sum256([]byte(d))))
}

// Worktree is where a step's attempts work. One that is in the data folder stays there.
func (d Dir) Worktree(stepID string) string {
	if _, err := os.Stat(d.path("worktrees", stepID)); err == nil {
		return d.path("worktrees", stepID)
	}
	return filepath.Join(d.WorktreeDir(), stepID)
}

// MirrorDir keeps the scratch trees of machines that have no overlays. Its path has no space either.
func (d Dir) MirrorDir() string { return filepath.Join(d.WorktreeDir(), ".mirrors") }

// SpareDir has a file for each of a project's worktrees that may be used again.
func (d Dir) SpareDir(projectID string) string { return d.path("spare", projectID) }

// Clone is a runner's copy of a repository.
func (d Dir) Clone(id string) string { return d.path("clones", id) }

// Scratch is a folder that lasts as long as a job.
func (d Dir) Scratch(jobID string) string { return d.path("scratch", jobID) }

// SeenChecks is the file that lists the commands which the user has seen in a repository, and so lets hooks run.
func (d Dir) SeenChecks(id string) string { return d.path("checks", id+".json") }

// Session is the folder in which a hook remembers how an agent's session began.
func (d Dir) Session(id string) string { return d.path("sessions", id) }

// Lock is the file of a named lock.
func (d Dir) Lock(name string) string { return d.path("locks", name) }

// Log is the transcript of a job, or the page server's output.
func (d Dir) Log(name string) string { return filepath.Join(d.LogDir(), name+".log") }

// LogDir holds the logs.
func (d Dir) LogDir() string { return d.path("logs") }

// Artifact is a file that was submitted as evidence.
func (d Dir) Artifact(evidenceID string) string { return d.path("artifacts", evidenceID) }

// BackupDir holds copies of the database, and of clients' settings from before Gate changed them.
func (d Dir) BackupDir() string { return d.path("backups") }

// PageAddress is the file that says where the page listens.
func (d Dir) PageAddress() string { return d.path("page.addr") }

// SparePort is the file that says where the page listened when its own port was last taken.
func (d Dir) SparePort() string { return d.path("page.spare") }

// Notified is the file that says which event the human was last told of.
func (d Dir) Notified() string { return d.path("notified") }

// PageKey holds the secret by which Gate's own processes speak to the page's server.
func (d Dir) PageKey() string { return d.path("page.key") }

// Config reads the user's settings.
func (d Dir) Config() (config.Config, error) {
	content, err := readAtMost(d.ConfigFile(), config.MaxBytes+1)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Default(), nil
	} else if err != nil {
		return config.Config{}, fault.New(fault.ConfigInvalid, "%w; make it a readable file, or remove it", err)
	}
	return config.Parse(d.ConfigFile(), content)
}

// SettingsOf returns the part of the user's settings that is for the project at root.
func SettingsOf(all config.Config, root string) config.Project {
	for written, settings := range all.Projects {
		if SameFile(Expand(written), root) {
			return settings
		}
	}
	return config.Project{}
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Token returns the bearer token, which is made on first use.
func (d Dir) Token() (string, error) {
	path := d.TokenFile()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := d.createToken(path); err != nil {
			return "", fmt.Errorf("create the token: %w", err)
		}
	}
	content, err := os.ReadFile(path)
	token := strings.TrimSpace(string(content))
	if err == nil && token == "" {
		err = fault.New(fault.ConfigInvalid, "%s is empty; remove it to get a new token", path)
	}
	return token, err
}

// createToken links a finished file into place, so that processes which race agree on one token.
func (d Dir) createToken(path string) error {
	if err := d.Create(); err != nil {
		return err
	}
	draft := path + "." + rand.Text()
	defer func() { _ = os.Remove(draft) }()
	if err := os.WriteFile(draft, []byte(rand.Text()+rand.Text()+"\n"), 0o600); err != nil {
		return err
	}
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
