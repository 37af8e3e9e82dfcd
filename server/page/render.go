package page

import (
	"fmt"
	"html/template"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"gate/domain/fault"
	"gate/domain/text"
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"short":  func(commit string) string { return fmt.Sprintf("%.10s", commit) },
		"when":   func(t time.Time) string { return t.Local().Format("2 Jan 15:04") },
		"join":   strings.Join,
		"list":   text.List,
		"head":   text.Head,
		"plural": plural,
	}).ParseFS(files, "templates/*.html"))
})

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// A frame is what the layout needs of every view.
type frame struct {
	Title string
	CSRF  string
	// Live is set while the page can change by itself. When its value changes, the page reloads.
	Live string
}

func render[View any](w http.ResponseWriter, status int, name string, view View) error {
	var page strings.Builder
	if err := templates().ExecuteTemplate(&page, name, view); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	// Doing this to the whole page means that no template can forget it.
	_, _ = io.WriteString(w, text.Reveal(page.String(), "&lt;U+%04X&gt;")) // the browser may have left
	return nil
}

type faultView struct {
	frame
	Code    fault.Code
	Message []string // every second piece is a command
	Back    string
}

func fail(w http.ResponseWriter, err error, back string) {
	known := fault.From(err)
	message := known.Message()
	view := faultView{frame{Title: "That did not work"}, known.Code, strings.Split(strings.ToUpper(message[:1])+message[1:]+".", "`"), back}
	if known.Code == fault.Forbidden {
		view.Title = "Pair this browser"
	}
	if err := render(w, StatusOf(known.Code), "fault.html", view); err != nil {
		slog.Error("the page did not render", "cause", err)
	}
}
