package forge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"gate/domain/fault"
	"gate/domain/secret"
	"gate/domain/text"
	"gate/store/proc"
)

const (
	// A list is read up to maxPages of pageSize.
	pageSize, maxPages = 100, 10
	maxAnswerBytes     = 64 << 20
	// A rate limit is waited out for at least and at most this long.
	leastLimit, longestLimit = time.Minute, time.Hour
)

// A client calls a site's API through gh or glab.
type client struct {
	program, host, dir string
	env                []string
	affordable         *time.Time
}

func (c client) Affordable() time.Time { return *c.affordable }

// call makes one request, and has read take the body of its answer.
func (c client) call(
	ctx context.Context, method, path string, input []byte, read func(io.Reader) error, options ...string,
) error {
	args := append([]string{"api", "--hostname", c.host, "--include", "--method", method, path}, options...)
	if input != nil {
		args = append(args, "--header", "Content-Type: application/json", "--input", "-")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.dir, bytes.NewReader(input), &stderr
	cmd.Env = append(slices.Clip(c.env), "NO_COLOR=1", "CLICOLOR_FORCE=0",
		"GH_FORCE_TTY=", "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GLAB_NO_PROMPT=1", "GLAB_CHECK_UPDATE=false")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return c.failure(err.Error())
	}
	// One that outlived Gate could post an answer after the next process has seen that there is none.
	tree, err := proc.Start(cmd)
	if err != nil {
		return c.failure(err.Error())
	}
	defer tree.Kill()
	defer context.AfterFunc(ctx, tree.Kill)()
	answer := bufio.NewReader(stdout)
	status, header := readHeader(answer)
	if at := affordable(header, time.Now().UTC()); at.After(*c.affordable) {
		*c.affordable = at
	}
	unread := read(answer)
	_, _ = io.Copy(io.Discard, answer) // or it would never end
	err = cmd.Wait()
	switch said := strings.TrimSpace(stderr.String()); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && (status == "429" || strings.Contains(strings.ToLower(said), "rate limit")):
		return c.limited(header)
	case err != nil:
		return c.failure(cmp.Or(said, err.Error()))
	case unread != nil:
		return c.failure("something that Gate cannot read: " + unread.Error())
	}
	return nil
}

// readHeader passes over the warnings that glab prints first. There is no header if the site was not reached.
func readHeader(answer *bufio.Reader) (status string, header textproto.MIMEHeader) {
	lines := textproto.NewReader(answer)
	for {
		line, err := lines.ReadLine()
		if err != nil {
			return "", nil
		}
		if fields := strings.Fields(line); len(fields) > 1 && strings.HasPrefix(line, "HTTP/") {
			header, _ = lines.ReadMIMEHeader() // reading the body then fails too
			return fields[1], header
		}
	}
}

func (c client) failure(said string) error {
	said = text.Tail(text.Line(secret.NewMasker(c.env).Mask(said)), 600)
	return fault.New(fault.GitFailed, "%s said: %s; put that right and try again", c.program, said)
}

// limited returns the fault of a rate limit, with the time at which the site says that it ends.
func (c client) limited(header textproto.MIMEHeader) error {
	var wait time.Duration
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		wait = time.Duration(seconds) * time.Second
	}
	wait = max(wait, time.Until(*c.affordable))
	limit := fault.From(fault.New(fault.GitFailed, "the rate limit of %s is reached", c.host))
	limit.RetryAt = time.Now().UTC().Add(min(max(wait, leastLimit), longestLimit))
	return limit
}

// affordable returns when to call again so that the user, whose other programs share it, never runs out of their
// allowance. Half of it is spent freely, and the rest is spread over the hour that it is for.
func affordable(header textproto.MIMEHeader, now time.Time) time.Time {
	field := func(name string) (int64, error) {
		return strconv.ParseInt(cmp.Or(header.Get("X-RateLimit-"+name), header.Get("RateLimit-"+name)), 10, 64)
	}
	reset, resetErr := field("Reset")
	left, leftErr := field("Remaining")
	limit, _ := field("Limit") // without it, only having none left counts
	if resetErr != nil || leftErr != nil || left != 0 && left >= limit/2 {
		return now
	}
	lasts := time.Duration(float64(longestLimit) * 2 * float64(left) / float64(max(limit, 1)))
	return now.Add(min(time.Unix(reset, 0).Sub(now)-lasts, longestLimit))
}

// send makes a request that has a body, and decodes its answer.
func send[Out, In any](ctx context.Context, c client, method, path string, in In) (out Out, err error) {
	input, _ := json.Marshal(in) // it has only strings and numbers
	err = c.call(ctx, method, path, input, decodeInto(&out))
	return out, err
}

func get[Out any](ctx context.Context, c client, path string) (out Out, err error) {
	err = c.call(ctx, "GET", path, nil, decodeInto(&out))
	return out, err
}

func decodeInto[Out any](out *Out) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(io.LimitReader(body, maxAnswerBytes)).Decode(out) }
}

// A reading gathers the lists of one request. Its first error ends it.
type reading struct {
	client
	truncated bool
	err       error
}

// list reads the pages of a list, whose items are the answer or a field of it.
func list[Page, Item any](ctx context.Context, r *reading, path string, items func(Page) []Item) (all []Item) {
	for number := 1; r.err == nil; number++ {
		var page Page
		page, r.err = get[Page](ctx, r.client, fmt.Sprintf("%s?per_page=%d&page=%d", path, pageSize, number))
		if all = append(all, items(page)...); len(items(page)) < pageSize {
			break
		}
		if number == maxPages {
			r.truncated = true
			break
		}
	}
	return all
}

// itself is the items of a page that is a plain list.
func itself[Item any](page []Item) []Item { return page }

// ignored is an answer of which only success matters.
type ignored struct{}

// A comment is sent to either site in this form.
type comment struct {
	Body string `json:"body"`
}
