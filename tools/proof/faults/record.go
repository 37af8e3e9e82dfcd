package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gate/store/disk"
)

// unitsVariable names the folder in which runners are recorded. Without it they run.
const unitsVariable = "GATE_UNITS"

// A unit is a runner as the command started it. The hooks for Python and Node write these too.
type unit struct {
	Kind unitKind `json:"kind"`
	Argv []string `json:"argv"`
	Dir  string   `json:"dir"`
	Env  []string `json:"env"`
}

// id is the same each time that a command starts the runner.
func (u unit) id() string {
	if u.Kind == goTest { // whose program has another name each time
		return u.Dir
	}
	return fmt.Sprintf("%s %q", u.Dir, u.Argv)
}

type unitKind string

const (
	goTest   unitKind = "go"      // a test binary of Go's
	rustTest unitKind = "libtest" // one of Rust's
	server   unitKind = "server"  // loads its tests once, and runs them on request
	program  unitKind = "program" // has only an exit code
)

// maxKeptBytes bounds the test binaries that are kept. Further ones run at once, as part of the command.
const maxKeptBytes = 4 << 30

// record stands between go or cargo and each program that those run, and records the ones that are tests.
func record(argv []string) error {
	if len(argv) == 0 {
		return errors.New("no program to run")
	}
	folder := os.Getenv(unitsVariable)
	name := filepath.Join(folder, fmt.Sprint(time.Now().UnixNano(), "-", os.Getpid()))
	u := unit{Argv: argv, Env: os.Environ()}
	switch {
	case folder == "" || os.Getenv("NEXTEST") != "": // which reads what its tests print
	case strings.HasSuffix(argv[0], ".test") && sizeOf(folder) < maxKeptBytes:
		// Go removes it as soon as this has ended.
		if os.Link(argv[0], name) == nil || disk.Copy(argv[0], name, nil) == nil {
			u.Kind, u.Argv = goTest, append([]string{name}, argv[1:]...)
		}
	case filepath.Base(filepath.Dir(argv[0])) == "deps":
		u.Kind = rustTest
	}
	if u.Kind == "" {
		return passOn(argv)
	}
	var err error
	if u.Dir, err = os.Getwd(); err != nil {
		return err
	}
	content, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return os.WriteFile(name+".json", content, 0o600)
}

func passOn(argv []string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		os.Exit(exit.ExitCode())
	}
	return err
}

func sizeOf(folder string) (size int64) {
	entries, _ := os.ReadDir(folder) // writing there fails too
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// units returns the recorded runners, in the order in which they were started.
func (f Folder) units() (units []unit, err error) {
	entries, err := os.ReadDir(f.Units())
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		var u unit
		if err := readJSON(filepath.Join(f.Units(), entry.Name()), &u); err != nil {
			return nil, err
		}
		units = append(units, u)
	}
	return units, nil
}

// HasUnits reports whether a runner has been recorded.
func (f Folder) HasUnits() bool { return sizeOf(f.Units()) > 0 }

func readJSON[T any](file string, value *T) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}
