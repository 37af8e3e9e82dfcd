package source

// A Language knows one language, or a family whose files import each other.
// Its functions are pure and may run concurrently.
type Language struct {
	Name string

	// Claims reports whether a file with this base name is the language's
	// source, or a manifest that its resolution depends on.
	Claims func(name string) bool

	// Extract reads a claimed file, given its base name and its content as
	// UTF-8. It gives what it can for a file with syntax errors, and fails only
	// when it had to give up. It also gets the scripts whose first line names
	// the language. A failure that is context.DeadlineExceeded is not remembered.
	Extract func(name string, content []byte) (*Facts, error)

	// Prelude, which is optional, returns what other files define that changes how l.Self
	// is read, such as macros. If that is not empty, the file's facts are those of Reread.
	// It must give the same answer for the facts of either reading.
	Prelude func(l *Linker) string
	Reread  func(prelude string, content []byte) (*Facts, error)

	// Scopes names the groups that a file belongs to. The first is its home,
	// which holds its declarations unless they name a scope themselves. Scope
	// names are global, so they start with a prefix of the language's own.
	Scopes func(path string, facts *Facts) []string

	// Link resolves the imports and uses of l.Self.
	Link func(l *Linker)
}

const preludeKey = "prelude"

// Read extracts the facts of a file after a prelude, which may be empty.
func (l *Language) Read(name, prelude string, content []byte) (*Facts, error) {
	if prelude == "" || l.Reread == nil {
		return l.Extract(name, content)
	}
	facts, err := l.Reread(prelude, content)
	if err == nil {
		facts.Settings = append(facts.Settings, Setting{preludeKey, prelude})
	}
	return facts, err
}

// Prelude returns the one that the file at path needs, and whether its facts were read with another.
// Such a file must be read again before any is linked.
func (t *Tree) Prelude(path string) (prelude string, outdated bool) {
	l := &Linker{Self: t.catalog.File(path), tree: t}
	prelude = l.prelude()
	return prelude, prelude != l.Self.Setting(preludeKey)
}

func (l *Linker) prelude() string {
	if l.Self.Language == nil || l.Self.Language.Prelude == nil {
		return ""
	}
	return l.Self.Language.Prelude(l)
}
