// Package page is the localhost page on which a human decides. It is plain
// HTML forms; its one script only keeps a running job's page up to date.
package page

import (
	"embed"
	"net/http"

	"gate/tools/project"
)

// ContentSecurityPolicy lets a page load only Gate's own files, and keeps it out of frames.
const ContentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed static templates
var files embed.FS

// A Page serves the inbox and the reviews.
type Page struct{ host *project.Host }

// New returns the page of a host.
func New(host *project.Host) *Page { return &Page{host} }

// Mount adds the page's routes. All but the first two answer only a paired browser.
func (p *Page) Mount(mux *http.ServeMux) {
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /pair/{secret}", p.pair)

	mux.Handle("GET /{$}", p.shows(p.inbox))
	mux.Handle("GET /plans/{id}", p.shows(p.plan))
	mux.Handle("GET /runs/{id}", p.shows(p.run))
	mux.Handle("GET /runs/{id}/diff", p.shows(p.diff))
	mux.Handle("GET /runs/{id}/log", p.shows(p.log))
	mux.Handle("GET /runs/{id}/artifacts/{evidence}", p.shows(p.artifact))
	mux.Handle("GET /runs/{id}/outputs/{evidence}", p.shows(p.output))

	mux.Handle("POST /projects/{project}/planning/{id}/accept", p.decides(p.onPlan(accept)))
	mux.Handle("POST /plans/{id}/reject", p.decides(p.onPlan(reject)))
	mux.Handle("POST /plans/{id}/lock", p.decides(p.lock))
	mux.Handle("POST /runs/{id}/approve", p.decides(p.onRun(approve)))
	mux.Handle("POST /runs/{id}/changes", p.decides(p.onRun(requestChanges)))
	mux.Handle("POST /runs/{id}/answer", p.decides(p.onRun(answer)))
	mux.Handle("POST /inbox", p.decides(p.act))
}
