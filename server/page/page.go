// Package page is the localhost page on which a human decides. It is plain
// HTML forms; its scripts only keep a page up to date, and guard what is typed and pressed.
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
type Page struct {
	host     *project.Host
	repeats  *repeats
	analyses *analyses
}

// New returns the page of a host.
func New(host *project.Host) *Page { return &Page{host, &repeats{}, &analyses{}} }

// Mount adds the page's routes. All that show or decide something answer only a paired browser.
func (p *Page) Mount(server *http.ServeMux) {
	server.Handle("GET /static/{file}", http.FileServerFS(files))
	server.HandleFunc("GET /pair/{secret}", p.pair)

	mux := pairedRoutes{p, server}
	mux.Handle("GET /{$}", p.shows(p.inbox))
	mux.Handle("GET /inbox", http.RedirectHandler("/", http.StatusSeeOther))
	mux.Handle("GET /plans/{id}", p.shows(p.plan))
	mux.Handle("GET /plans/{id}/diff", p.shows(p.planDiff))
	mux.Handle("GET /plans/{id}/log", p.shows(p.finalLog))
	mux.Handle("GET /runs/{id}", p.shows(p.run))
	mux.Handle("GET /runs/{id}/diff", p.shows(p.diff))
	mux.Handle("GET /runs/{id}/log", p.shows(p.log))
	mux.Handle("GET /runs/{id}/artifacts/{evidence}", p.shows(p.artifact))
	mux.Handle("GET /runs/{id}/outputs/{evidence}", p.shows(p.output))

	mux.Handle("POST /projects/{project}/planning/{id}/accept", p.decides(p.onPlan(accept)))
	mux.Handle("POST /plans/{id}/reject", p.decides(p.onPlan(reject)))
	mux.Handle("POST /plans/{id}/reground", p.decides(p.regroundPlan))
	mux.Handle("POST /plans/{id}/lock", p.decides(p.lock))
	mux.Handle("POST /plans/{id}/stop", p.decides(p.onPlan(stopPlan)))
	mux.Handle("POST /plans/{id}/changes", p.decides(p.onPlan(requestChanges)))
	mux.Handle("POST /plans/{id}/comment", p.decides(keepsComment(p.onPlan(commentOn))))
	p.mountDelivery(mux)
	mux.Handle("POST /runs/{id}/approve", p.decides(p.onRun(approve)))
	mux.Handle("POST /runs/{id}/changes", p.decides(p.onRun(requestChanges)))
	mux.Handle("POST /runs/{id}/comment", p.decides(keepsComment(p.onRun(commentOn))))
	mux.Handle("POST /runs/{id}/answer", p.decides(p.onRun(answer)))
	mux.Handle("POST /runs/{id}/retry", p.decides(p.onRun(tryAgain)))
	mux.Handle("POST /runs/{id}/check", p.decides(p.onRun(checkAgain)))
	mux.Handle("POST /runs/{id}/waive", p.decides(p.onRun(waive)))
	mux.Handle("POST /runs/{id}/drop", p.decides(p.onRun(drop)))
	mux.Handle("POST /runs/{id}/issue", p.decides(p.fileIssue))
	mux.Handle("POST /runs/{id}/stop", p.decides(p.onRun(stopRun)))
	mux.Handle("POST /inbox", p.decides(p.act))
}
