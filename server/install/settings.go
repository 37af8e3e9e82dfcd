package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/natefinch/atomic"

	"gate/domain/fault"
	"gate/domain/text"
	"gate/store/home"
)

// maxBytes is the largest settings file that is read. Claude's holds history, and grows to megabytes.
const maxBytes = 64 << 20

// A settings is one of a client's files.
type settings struct {
	client  Client
	format  format
	path    string
	stored  []byte // nil if there is no such file
	content []byte
	entry   *Entry // whatever has Gate's name, or nil
	// plain reports that the client's own command has nothing to lose or to misread in it.
	plain bool
}

// read returns the last file that holds an entry of Gate's name, or else the one that should.
func (c Client) read() (*settings, error) {
	var found []*settings
	for _, name := range c.files {
		s, err := c.readFile(name)
		if err != nil {
			return nil, fault.New(fault.ConfigInvalid, "cannot read %s (%w); correct the file and try again", s.path, err)
		}
		found = append(found, s)
	}
	first := found[0]
	if found = slices.DeleteFunc(found, func(s *settings) bool { return s.stored == nil }); len(found) == 0 {
		return first, nil
	}
	s := found[0]
	for _, later := range found[1:] {
		if later.entry != nil {
			s = later
		}
	}
	s.plain = s.plain && len(found) == 1 // among several, the client might write another
	return s, nil
}

func (c Client) readFile(name string) (*settings, error) {
	s := &settings{client: c, format: formatOf(name), path: filepath.Join(c.dir, name)}
	info, err := os.Stat(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.content, s.plain = s.format.empty(), true
		return s, nil
	case err != nil:
		return s, err
	case !info.Mode().IsRegular() || info.Size() > maxBytes:
		return s, fmt.Errorf("it is not a file of at most %d MB", maxBytes>>20)
	}
	if s.stored, err = os.ReadFile(s.path); err != nil {
		return s, err
	}
	if s.content = text.Decode(s.stored); isBlank(s.content) {
		s.content = s.format.empty()
	}
	s.plain = bytes.Equal(s.content, s.stored) && s.format.plain(s.content)
	return s, s.parse()
}

func (s *settings) entryPath(keys ...string) []string {
	return append([]string{s.client.servers, serverName}, keys...)
}

func (s *settings) parse() error {
	encoded, err := s.format.get(s.content, s.entryPath())
	if s.entry = nil; encoded != nil {
		s.entry = s.client.decode(encoded)
	}
	return err
}

// register changes the content so that its entry starts Gate as want does.
func (s *settings) register(want Entry) (err error) {
	for _, f := range s.client.changes(s.entry, want) {
		if s.content, err = s.format.set(s.content, s.entryPath(f.path...), f.value); err != nil {
			break
		}
	}
	if err != nil || s.parse() != nil || len(s.client.changes(s.entry, want)) > 0 {
		return fault.New(fault.ConfigInvalid, "%s is laid out in a way that Gate cannot edit; add the entry yourself, as `gate install --print %s` shows it",
			s.path, s.client.Name)
	}
	return nil
}

// unregister takes the entry out of the content.
func (s *settings) unregister() (err error) {
	if s.content, err = s.format.remove(s.content, s.entryPath()); err != nil || s.parse() != nil || s.entry != nil {
		return fault.New(fault.ConfigInvalid, "%s is laid out in a way that Gate cannot edit; remove the entry %q yourself", s.path, serverName)
	}
	return nil
}

// backUp copies the file, if there is one, into the data folder. It may hold keys, so only its owner can read the copy.
func (s *settings) backUp(data home.Dir) (string, error) {
	if s.stored == nil {
		return "", nil
	}
	if err := os.MkdirAll(data.BackupDir(), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(data.BackupDir(), s.client.Name+time.Now().Format("-20060102-150405-*")+filepath.Ext(s.path))
	if err != nil {
		return "", err
	}
	_, err = file.Write(s.stored)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}

// save replaces the file in one step. A link stays one, since settings often live in a repository of dotfiles.
func (s *settings) save() error {
	path, err := s.path, error(nil)
	if _, absent := os.Lstat(path); absent == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(s.content))
	}
	if err != nil && !fault.Is(err, fault.DiskFull) {
		return fault.New(fault.ConfigInvalid, "cannot write %s (%w); make it writable, or edit it yourself", s.path, err)
	}
	return err
}
