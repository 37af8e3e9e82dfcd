package capsule

// A Profile says what a kind of capsule favours.
type Profile struct {
	// Files is the most files that are taken for matching the goal, and
	// TestedFiles how many of the first bring their nearest test along.
	Files, TestedFiles int

	excerpts     int // for each file
	excerptLines int
	symbols      int // named in the outline of each file
	related      int // dependents, and tests, named for each file
	// The worth of an outline and of a file's dependents, where its best excerpt is worth 1.
	structure float64
}

// Profile returns what k favours. An unknown kind is taken for Context.
func (k Kind) Profile() Profile {
	switch k {
	case Planning:
		return Profile{Files: 14, TestedFiles: 2, excerpts: 2, excerptLines: 30, symbols: 14, related: 8, structure: 2}
	case Execution:
		return Profile{Files: 6, TestedFiles: 3, excerpts: 10, excerptLines: 200, symbols: 8, related: 4, structure: 0.6}
	}
	return Profile{Files: 10, TestedFiles: 1, excerpts: 4, excerptLines: 80, symbols: 8, related: 4, structure: 0.8}
}
