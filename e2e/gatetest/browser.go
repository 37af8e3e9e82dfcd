package gatetest

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A Browser is one without JavaScript.
type Browser struct {
	*http.Client
	TB testing.TB
	// LeavesTicks says that its user leaves ticked boxes so. Otherwise a test runs only the checks that it names.
	LeavesTicks bool
}

// NewBrowser returns a browser that is not paired.
func NewBrowser(tb testing.TB) *Browser {
	return &Browser{Client: &http.Client{Jar: must(cookiejar.New(nil))(tb), Transport: &http.Transport{DisableKeepAlives: true}}, TB: tb}
}

// PairingLink runs `gate open --print` at a terminal.
func (u *User) PairingLink() string {
	u.TB.Helper()
	ours, terminal, err := pty.Open()
	check(u.TB, err)
	defer ours.Close()
	var stderr strings.Builder
	open := u.Command("open", "--print")
	open.Stdout, open.Stderr = terminal, &stderr
	if err := open.Run(); err != nil {
		u.TB.Fatalf("gate open: %v: %s", err, &stderr)
	}
	defer terminal.Close()
	return strings.TrimSpace(must(bufio.NewReader(ours).ReadString('\n'))(u.TB))
}

// Pair returns a paired browser.
func (u *User) Pair() *Browser {
	u.TB.Helper()
	b := NewBrowser(u.TB)
	b.Read(u.PairingLink())
	return b
}

// Send makes a request, and returns the status and the body.
// A page waits only briefly for memory, so one that came without it is reloaded until it is whole.
func (b *Browser) Send(request *http.Request) (status int, page string) {
	b.TB.Helper()
	Until(b.TB, "the whole page", func() bool {
		b.TB.Helper()
		reply, err := b.Do(request)
		check(b.TB, err)
		defer reply.Body.Close()
		status, page = reply.StatusCode, string(must(io.ReadAll(reply.Body))(b.TB))
		request = must(http.NewRequest(http.MethodGet, reply.Request.URL.String(), nil))(b.TB)
		return !strings.Contains(page, `data-pending="true"`)
	})
	return status, page
}

// Open gets a page.
func (b *Browser) Open(link string) (int, string) {
	b.TB.Helper()
	return b.Send(must(http.NewRequest(http.MethodGet, link, nil))(b.TB))
}

// Read gets a page that must be there.
func (b *Browser) Read(link string) string {
	b.TB.Helper()
	status, page := b.Open(link)
	if status != http.StatusOK {
		b.TB.Fatalf("%s gave %d:\n%s", link, status, page)
	}
	return page
}

// The page is ours and regular, so patterns are enough to read its forms.
var (
	forms     = regexp.MustCompile(`(?s)<form[^>]* action="([^"]*)">(.*?)</form>`)
	actions   = regexp.MustCompile(` formaction="([^"]*)"`)
	hidden    = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)
	ticked    = regexp.MustCompile(`<input type="checkbox" name="(\w+)" value="([^"]*)" checked>`)
	textareas = regexp.MustCompile(`<textarea[^>]* name="(\w+)"`)
	buttons   = regexp.MustCompile(`<button[^>]*?(?: name="(\w+)" value="([^"]*)")?(?: aria-label="([^"]*)"[^>]*| disabled)?>([^<]*)</button>`)
)

// A Submission is what pressing a button would send.
type Submission struct {
	URL    *url.URL
	Fields url.Values
}

// Submission finds the button with a label, and fills in the text of its form.
func (b *Browser) Submission(link, label, text string) Submission {
	b.TB.Helper()
	page := b.Read(link)
	for _, form := range forms.FindAllStringSubmatch(page, -1) {
		for _, button := range buttons.FindAllStringSubmatch(form[2], -1) {
			if button[3] != label && button[4] != label {
				continue
			}
			action := form[1]
			if own := actions.FindStringSubmatch(button[0]); own != nil {
				action = own[1]
			}
			s := Submission{must(must(url.Parse(link))(b.TB).Parse(action))(b.TB), url.Values{}}
			for _, field := range hidden.FindAllStringSubmatch(form[2], -1) {
				s.Fields.Set(field[1], html.UnescapeString(field[2]))
			}
			for _, box := range ticked.FindAllStringSubmatch(form[2], -1) {
				if b.LeavesTicks {
					s.Fields.Add(box[1], html.UnescapeString(box[2]))
				}
			}
			for _, area := range textareas.FindAllStringSubmatch(form[2], -1) {
				s.Fields.Set(area[1], text)
			}
			if button[1] != "" {
				s.Fields.Set(button[1], button[2])
			}
			return s
		}
	}
	b.TB.Fatalf("no button %q on:\n%s", label, page)
	return Submission{}
}

// Request returns the submission as the page itself would send it.
func (s Submission) Request() *http.Request {
	request, _ := http.NewRequest(http.MethodPost, s.URL.String(), strings.NewReader(s.Fields.Encode())) // the URL was parsed
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Origin", "http://"+s.URL.Host)
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	return request
}

// Press presses a button, requires success, and returns the page that follows.
func (b *Browser) Press(link, label, text string) string {
	b.TB.Helper()
	status, page := b.Send(b.Submission(link, label, text).Request())
	if status != http.StatusOK {
		b.TB.Fatalf("pressing %q gave %d:\n%s", label, status, page)
	}
	return page
}
