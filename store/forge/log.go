package forge

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"gate/domain/pull"
	"gate/domain/secret"
	"gate/domain/text"
)

var (
	// stamp is the time before each line, after which GitLab names the stream.
	stamp = regexp.MustCompile(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z (\d\d[OE][ +])?`)
	// afterwards begins what a runner does once the job's own commands have ended.
	afterwards = regexp.MustCompile(`^Post job cleanup\.|section_start:\d+:(after_script|upload_artifacts|cleanup_file)`)
)

// Log implements [Site].
func (c client) Log(ctx context.Context, at string) (log string, err error) {
	read := func(body io.Reader) (err error) {
		log, err = endOf(body)
		return err
	}
	// A new gh prints no colours without this option, and an old one does not know it.
	const allowColours = "--allow-escape-sequences"
	if err = c.call(ctx, "GET", at, nil, read); err != nil && strings.Contains(err.Error(), allowColours) {
		err = c.call(ctx, "GET", at, nil, read, allowColours)
	}
	return text.Tail(text.Visible(secret.NewMasker(c.env).Mask(log)), pull.MaxTextBytes), err
}

// endOf returns a job's log up to the first step that GitHub has marked as failed, or else to the end of the job's own
// commands. It holds only that end, however long the log is.
func endOf(log io.Reader) (string, error) {
	const room = 2 * pull.MaxTextBytes
	var end string
	lines := bufio.NewReaderSize(log, 64<<10)
	for {
		piece, _, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return strings.TrimSpace(end), nil
		} else if err != nil {
			return "", err
		}
		line := text.Plain(stamp.ReplaceAllString(string(piece), ""))
		if afterwards.MatchString(line) {
			return strings.TrimSpace(end), nil
		}
		// A terminal shows only what follows the last return, which also hides the marks of GitLab's sections.
		line = line[strings.LastIndexByte(line, '\r')+1:]
		end = text.Tail(end+line+"\n", room)
		if strings.HasPrefix(line, "##[error]Process completed") {
			return strings.TrimSpace(end), nil
		}
	}
}
