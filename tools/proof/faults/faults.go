// Package faults tries seeded faults, as a process of its own inside the sandbox that faulty code must stay in.
//
// It takes two runs in one scratch tree. In the first, the user's command builds the instrumented code, and each test
// runner that it starts is only recorded. In the second, the driver starts those runners itself: once to see which
// tests reach which site, and then for each fault with only those tests. Whatever else the command ran that
// reached a site, the driver has by running the whole command again.
package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"gate/domain/mutation"
)

// The program starts itself again under these names, by links in a [Folder].
const (
	driverName   = "gate-faults"
	recorderName = "gate-record" // as in hooks/record.sh
)

func init() {
	var err error
	switch filepath.Base(os.Args[0]) {
	case driverName:
		err = drive(Folder(filepath.Dir(filepath.Dir(os.Args[0]))))
	case recorderName:
		err = record(os.Args[1:])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "[gate]", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// A Folder holds all that Gate, the driver and the switches in the code tell each other.
type Folder string

const (
	planFile   = "plan.json"
	eventsFile = "events"
	tempFolder = "tmp"
)

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Programs is the folder for the PATH.
func (f Folder) Programs() string { return f.path("bin") }

// Driver is the program that carries out the plan.
func (f Folder) Driver() string { return filepath.Join(f.Programs(), driverName) }

// Units is the folder in which runners are recorded.
func (f Folder) Units() string { return f.path("units") }

// Reset empties the folder, and switches no fault on.
func (f Folder) Reset() error {
	if err := os.RemoveAll(string(f)); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(f.Units(), 0o700), f.begin(0))
}

// Install makes the folder's programs.
func (f Folder) Install() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(os.Mkdir(f.Programs(), 0o700), os.Mkdir(f.path(tempFolder), 0o700),
		os.Symlink(self, f.Driver()), os.Symlink(self, filepath.Join(f.Programs(), recorderName)))
}

// begin switches a fault on, and empties the journal.
func (f Folder) begin(fault int) error {
	// Ext4 writes a file to the disk at once if it is cut to nothing and written again, so the number has one width.
	file, err := os.OpenFile(f.path(mutation.FaultFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%09d", fault)
	return errors.Join(err, file.Close(), os.WriteFile(f.path(mutation.JournalFile), nil, 0o600))
}

// makeSwitchPrivate moves the number of the fault into the sandbox's own temporary folder. A command may have
// installed a copy of the code somewhere, and in that no fault must ever come on.
func (f Folder) makeSwitchPrivate() error {
	private, err := os.CreateTemp("", ".gate-fault-")
	if err != nil {
		return err
	}
	link := f.path(mutation.FaultFile)
	return errors.Join(private.Close(), os.Remove(link), os.Symlink(private.Name(), link))
}

// TakeReached returns the sites that have been reached since it was last called.
func (f Folder) TakeReached(read func(name string) ([]byte, error)) ([]int, error) {
	content, _ := read(mutation.JournalFile) // if the command has removed it, nothing was seen
	j := newJournal()
	for line := range strings.Lines(string(content)) {
		j.add(strings.TrimSpace(line))
	}
	return j.sites(), f.replace(mutation.JournalFile, nil)
}

// replace writes a file from outside the sandbox, where a command may have left a link in its place.
func (f Folder) replace(name string, content []byte) error {
	return atomic.WriteFile(f.path(name), bytes.NewReader(content))
}

// A Plan is what the driver is to do.
type Plan struct {
	Commands []Command
	Sites    []int // of which it is not yet known whether a test reaches them
	Trials   []mutation.Trial
	// Earlier has what came of faults in trees that got full.
	Earlier map[int]mutation.Outcome
	// Files are the absolute paths of the changed ones, and Tests the names of those that may need the change, or ""
	// if any may. They are run first.
	Files, Tests []string
	// NotPassing names the tests that fail or skip as the commands were written.
	NotPassing []string
	// Only, if set, has the tests to run, for their reach alone.
	Only     []Test
	Suite    time.Duration // that all tests take, if it is known
	Deadline time.Time
	Memory   uint64 // for each process that it starts, with its descendants
	// Careful has every failure followed by a run with no fault.
	Careful bool
}

// A Command is one of the user's, which reached some sites by other means than a recorded runner.
type Command struct {
	Argv    []string
	Dir     string
	Reached []int
	Took    time.Duration
}

// Write hands a plan to the driver.
func (f Folder) Write(plan Plan) error {
	content, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	return f.replace(planFile, content)
}

// An Event is one thing that the driver has seen. It is written at once, since the driver may be stopped.
type Event struct {
	Reached []int `json:",omitempty"`
	ByNew   bool  `json:",omitempty"` // one of Plan.Tests may have reached them
	// Absent are tests that passed as the command was written, and fail or skip here with no fault on.
	Absent []Test `json:",omitempty"`

	Fault   int              `json:",omitempty"`
	Outcome mutation.Outcome `json:",omitempty"`
	By      string           `json:",omitempty"` // the test that noticed it, if that is known

	// Complete says that all tests have run, or all that could matter.
	Complete bool `json:",omitempty"`
	// Spoiled says that tests which passed no longer do: a fault has damaged the tree.
	Spoiled bool `json:",omitempty"`
	// Full says that the tests have written too much for more of them to run in this tree.
	Full bool `json:",omitempty"`
	// Late says that the time has run out.
	Late bool `json:",omitempty"`
}

// A Test is one of a recorded runner's, or with no name all of them.
type Test struct{ Unit, Name string }

// Events returns what the driver has written.
func Events(read func(name string) ([]byte, error)) (events []Event) {
	content, _ := read(eventsFile) // there is none if it never started
	for line := range bytes.Lines(content) {
		var event Event
		if json.Unmarshal(line, &event) == nil {
			events = append(events, event)
		}
	}
	return events
}
