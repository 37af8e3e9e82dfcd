package server

import (
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gate/domain/fault"
	"gate/server/page"
	"gate/tools/project"
)

// baseRoutes are those of every server.
func baseRoutes(review *page.Page) *http.ServeMux {
	mux := http.NewServeMux()
	review.Mount(mux)
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, struct {
			Status  string `json:"status"`
			Version string `json:"version"`
		}{"ok", Version()})
	})
	return mux
}

func fullHandler(host *project.Host) (http.Handler, error) {
	token, err := host.Home.Token()
	if err != nil {
		return nil, err
	}
	tools, err := Select(Selection{InRun: host.InRun != ""})
	if err != nil {
		return nil, err
	}
	mux, server := baseRoutes(page.New(host)), NewMCP(host, tools)
	// Without sessions one handler serves old and new protocol versions, and a restart loses no client.
	mux.Handle("/mcp", requireToken(token, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, MaxRequestBodyBytes: MaxMessageBytes, PropagateRequestCancellation: true})))
	return mux, nil
}

func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(token)) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="gate"`)
			writeFault(w, fault.New(fault.Unauthorized, "the bearer token is missing or wrong; `gate token` prints it"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// guard refuses, on every route, what a web site could make a browser send.
// Any port is allowed in Host, since the user may come through a forwarded one.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", page.ContentSecurityPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		origin := r.Header.Get("Origin")
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) || origin != "" && origin != "http://"+r.Host {
			writeFault(w, fault.New(fault.Forbidden, "Gate answers only requests to loopback from its own page; use the address that `gate open` gives"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// A faultBody is an error as the HTTP routes send it.
type faultBody struct {
	Error struct {
		Code    fault.Code `json:"code"`
		Message string     `json:"message"`
	} `json:"error"`
}

func writeFault(w http.ResponseWriter, err error) {
	known := fault.From(err)
	var body faultBody
	body.Error.Code, body.Error.Message = known.Code, known.Error()
	writeJSON(w, page.StatusOf(known.Code), body)
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}
