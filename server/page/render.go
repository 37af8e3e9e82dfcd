package page

import (
	"errors"
	"fmt"
	"html/template"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"gate/domain/fault"
	"gate/domain/text"
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"short":      func(commit string) string { return fmt.Sprintf("%.10s", commit) },
		"when":       when,
		"quoted":     func(s string) []string { return strings.Split(s, "`") },
		"forPeople":  forPeople,
		"unadvised":  withoutAgentAdvice,
		"transcript": transcriptForPeople,
		"brief":      briefOutput,
		"clock":      func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"join":       strings.Join,
		"line":       text.Line,
		"list":       text.List,
		"head":       text.Head,
		"tail":       text.Tail,
		"dollars":    func(amount float64) string { return fmt.Sprintf("$%.2f", amount) },
		"plural":     plural,
		"sentence":   sentence,
		"exact":      exact,
		"task":       taskOf,
	}).ParseFS(files, "templates/*.html"))
})

func when(t time.Time) string { return t.Local().Format("2\u00a0Jan\u00a015:04") }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// exact spells out what looks like a space or a line break in a command, and is neither to a shell.
func exact(command string) string {
	var b strings.Builder
	for _, r := range command {
		if r == '\r' || r > unicode.MaxASCII && unicode.IsSpace(r) {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// A frame is what the layout needs of every view.
type frame struct {
	Title      string
	Repository string // as [labelOf] names it
	CSRF       string
	Live       bool // the page can change by itself
	Pending    bool // memory has yet to add to it
}

// await keeps a page live until memory has added to its changes.
func (f *frame) await(changes *changesView) {
	f.Pending = changes.analysis != nil && changes.Analysis == nil
	f.Live = f.Live || f.Pending
}

func render[View any](w http.ResponseWriter, status int, name string, view View) error {
	var page strings.Builder
	if err := templates().ExecuteTemplate(&page, name, view); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	// Doing this to the whole page means that no template can forget it.
	_, _ = io.WriteString(w, text.Reveal(aimForms(w, page.String()), "&lt;U+%04X&gt;")) // the browser may have left
	return nil
}

type faultView struct {
	frame
	Unpaired bool
	Message  string
	Back     string
	Words    string // what the human wrote, so that it is not lost
}

// ServeFault answers a browser with a page that explains an error.
func ServeFault(w http.ResponseWriter, err error) { fail(w, err, faultView{}) }

func fail(w http.ResponseWriter, err error, view faultView) {
	known := fault.From(err)
	view.Title, view.Message = "That did not work", forPeople(known.Message())
	if errors.Is(err, errUnpaired) || errors.Is(err, errUsedLink) {
		view.Title, view.Unpaired = "Pair this browser", true
	}
	if err := render(w, StatusOf(known.Code), "fault.html", view); err != nil {
		slog.Error("the page did not render", "cause", err)
	}
}

func sentence(s string) string {
	_, first := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:first]) + s[first:]
}
