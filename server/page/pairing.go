package page

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"gate/domain/fault"
	"gate/store/state"
	"gate/tools/project"
)

const (
	cookieName  = "gate_pairing"
	linkLife    = 10 * time.Minute
	pairingLife = 90 * 24 * time.Hour
	// maxFormBytes has room for the most that a human may write, percent-encoded.
	maxFormBytes = 512 << 10
)

// PairingLink returns a link that pairs the first browser to open it.
func PairingLink(ctx context.Context, host *project.Host) (string, error) {
	store, err := host.State(ctx)
	if err != nil {
		return "", err
	}
	address, err := host.Launcher.PageURL(ctx)
	if err != nil {
		return "", err
	}
	secret, err := state.Change(ctx, store, func(tx *state.Tx) (string, error) { return tx.IssuePass(state.PairingLink, linkLife) })
	return address + "/pair/" + secret, err
}

func (p *Page) pair(w http.ResponseWriter, r *http.Request) {
	if err := p.exchange(w, r, state.PairingLink, r.PathValue("secret")); err != nil {
		fail(w, err, faultView{})
		return
	}
	http.Redirect(w, r, p.ownPath()+"/", http.StatusSeeOther)
}

// exchange uses up a pass, and gives the browser a cookie for it.
func (p *Page) exchange(w http.ResponseWriter, r *http.Request, kind state.PassKind, pass string) error {
	secret, err := p.redeem(r.Context(), kind, pass)
	if err != nil {
		return err
	}
	// Lax lets a review link open from another application, and sends nothing with a foreign form.
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: secret, Path: p.ownPath() + "/",
		MaxAge: int(pairingLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	return nil
}

func (p *Page) redeem(ctx context.Context, kind state.PassKind, pass string) (string, error) {
	store, err := p.host.State(ctx)
	if err != nil {
		return "", err
	}
	return state.Change(ctx, store, func(tx *state.Tx) (string, error) {
		valid, err := tx.HasPass(kind, pass)
		if err == nil && !valid {
			err = errUsedLink
		}
		if err == nil {
			err = tx.RevokePass(kind, pass)
		}
		if err != nil {
			return "", err
		}
		return tx.IssuePass(state.Browser, pairingLife)
	})
}

var (
	errUnpaired = fault.New(fault.Forbidden, "this browser is not paired; run `gate open` in a terminal, and then open this link again")
	errUsedLink = fault.New(fault.Forbidden, "this link was used already or has expired; run `gate open` for a new one")
)

// csrfToken returns the token of a paired browser. It is derived from the cookie, so nothing more is stored.
func (p *Page) csrfToken(r *http.Request) (string, error) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return "", errUnpaired
	}
	store, err := p.host.State(r.Context())
	if err != nil {
		return "", err
	}
	paired, err := state.Get(r.Context(), store, func(tx *state.Tx) (bool, error) { return tx.HasPass(state.Browser, cookie.Value) })
	if err == nil && !paired {
		err = errUnpaired
	}
	mac := hmac.New(sha256.New, []byte(cookie.Value))
	mac.Write([]byte("csrf"))
	return fmt.Sprintf("%x", mac.Sum(nil)), err
}

// A visit is a request of a paired browser.
type visit struct {
	*http.Request
	w    http.ResponseWriter
	csrf string
}

func (p *Page) shows(show func(visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		csrf, err := p.csrfToken(r)
		if err == nil {
			err = show(visit{r, w, csrf})
		}
		if err != nil {
			fail(w, err, faultView{})
		}
	})
}

// A decision acts on a form. Even if it fails, it returns the page to go to next.
type decision func(*http.Request) (next string, err error)

func (p *Page) decides(decide decision) http.Handler {
	return p.shows(func(v visit) error {
		v.Body = http.MaxBytesReader(v.w, v.Body, maxFormBytes)
		if err := v.ParseForm(); err != nil {
			return fault.New(fault.TooLarge, "the form could not be read (%w); go back and shorten what you wrote", err)
		}
		site := v.Header.Get("Sec-Fetch-Site")
		ownOrigin := v.Header.Get("Origin") == "http://"+v.Host && (site == "" || site == "same-origin")
		if !ownOrigin || !hmac.Equal([]byte(v.PostForm.Get("csrf")), []byte(v.csrf)) {
			return fault.New(fault.Forbidden, "the decision did not come from Gate's own page; open the review and decide there")
		}
		if next, err := p.repeats.once(v.Request, decide); err != nil {
			words := v.PostForm.Get("reason") + v.PostForm.Get("words") + "\n\n" + v.PostForm.Get("comment")
			fail(v.w, err, faultView{Back: next, Words: strings.TrimSpace(words)})
		} else {
			http.Redirect(v.w, v.Request, next, http.StatusSeeOther)
		}
		return nil
	})
}
