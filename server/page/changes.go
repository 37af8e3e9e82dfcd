package page

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/timeline"
	"gate/store/git"
	"gate/tools/decide"
)

// What one page holds of a diff. The rest is behind links.
const (
	filesOnAPage    = 100
	filesShownOpen  = 20
	linesInAReview  = 1500
	linesOfOpenFile = 400
	linesOfPreview  = 25 // of a file with more changes than that, so that it does not bury the others
	linesInAPiece   = 2000
)

type changesView struct {
	Files                 []fileView
	Total, Added, Removed int
	Outside, Sensitive    []string
	NextFiles             int // the offset of the next page, if there is one
}

type fileView struct {
	git.FileChange
	RunID              string
	Outside, Sensitive bool
	Piece              *piece // nil where it is not shown at once
}

func changesOf(ctx context.Context, review *decide.RunReview, offset int) (view changesView, err error) {
	changes, err := review.Project.Repo.FileChanges(ctx, review.Run.Base, review.Run.Commit)
	var flagged, plain []fileView
	for _, change := range changes {
		file := describeFile(review, change)
		view.Total, view.Added, view.Removed = view.Total+1, view.Added+change.Added, view.Removed+change.Removed
		if file.Outside {
			view.Outside = append(view.Outside, file.Path)
		}
		if file.Sensitive {
			view.Sensitive = append(view.Sensitive, file.Path)
		}
		if file.Outside || file.Sensitive {
			flagged = append(flagged, file)
		} else {
			plain = append(plain, file)
		}
	}
	if view.Files = slices.Concat(flagged, plain)[min(offset, view.Total):]; len(view.Files) > filesOnAPage {
		view.Files, view.NextFiles = view.Files[:filesOnAPage], offset+filesOnAPage
	}
	for i, room, bytes := 0, linesInAReview, 0; err == nil && i < min(len(view.Files), filesShownOpen) && room > 0 && bytes < maxPieceBytes; i++ {
		file, lines := &view.Files[i], linesOfOpenFile
		if file.Added+file.Removed > linesOfOpenFile {
			lines = linesOfPreview
		}
		file.Piece, err = readPiece(ctx, review, file.Path, 0, min(room, lines))
		room, bytes = room-len(file.Piece.Lines), bytes+file.Piece.bytes
	}
	return view, err
}

func describeFile(review *decide.RunReview, change git.FileChange) fileView {
	return fileView{
		FileChange: change, RunID: review.Run.ID,
		Outside: !review.Step.Files.Covers(change.Path), Sensitive: shapesChecks(change.Path, &review.Step),
	}
}

// checkSettings are the starts of the names of files that decide what a check runs.
var checkSettings = []string{
	"makefile", "justfile", "package.json", "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "cargo.toml", "pom.xml",
	"build.gradle", "jest.config.", "vitest.config.", "playwright.config.", "tsconfig.", "eslint.config.", ".eslintrc", ".golangci.", "phpunit.xml", ".rspec",
}

// shapesChecks reports whether changing the file could make a check easier to pass.
func shapesChecks(file string, step *timeline.Node) bool {
	name := strings.ToLower(path.Base(file))
	return graph.IsTest(file) || slices.ContainsFunc(checkSettings, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		path.Ext(name) == ".sh" && slices.ContainsFunc(step.Gates, func(gate timeline.Check) bool { return strings.Contains(gate.Command, file) })
}

type diffView struct {
	frame
	*decide.RunReview
	File fileView
}

func (p *Page) diff(v visit) error {
	review, frame, err := p.review(v)
	if err != nil {
		return err
	}
	var changes []git.FileChange
	if review.Run.Commit != "" {
		if changes, err = review.Project.Repo.FileChanges(v.Context(), review.Run.Base, review.Run.Commit); err != nil {
			return err
		}
	}
	i := slices.IndexFunc(changes, func(change git.FileChange) bool { return change.Path == v.URL.Query().Get("file") })
	if i < 0 {
		return fault.New(fault.NotFound, "the run did not change that file; open its review")
	}
	file := describeFile(review, changes[i])
	if file.Piece, err = readPiece(v.Context(), review, file.Path, number(v, "from"), linesInAPiece); err != nil {
		return err
	}
	return render(v.w, http.StatusOK, "diff.html", diffView{frame, review, file})
}
